//! Shows progress, without letting the user's text drive the terminal.

use std::io::{self, IsTerminal, Write};

const PREVIEW_LINES: usize = 24;
const PREVIEW_COLUMNS: usize = 110;

/// Replaces what could start an escape sequence, move the cursor or reorder a line.
pub(crate) fn printable(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace('\t', "    ").replace(|c: char| c.is_control() || reorders(c), "\u{fffd}")
}

/// Unlike `print!`, survives `| head`: the files matter more than the progress.
fn show(text: &str) {
    let mut out = io::stdout().lock();
    let _ = out.write_all(text.as_bytes()).and_then(|()| out.flush());
}

pub(crate) fn heading(text: &str) {
    let (bold, plain) = if io::stdout().is_terminal() { ("\x1b[1m", "\x1b[0m") } else { ("", "") };
    show(&format!("\n{bold}{}{plain}\n", printable(text)));
}

pub(crate) fn line(text: &str) {
    show(&format!("  {}\n", printable(text).trim_end()));
}

pub(crate) fn is_interactive() -> bool {
    io::stdin().is_terminal()
}

/// What the user types, unless that is nothing.
pub(crate) async fn ask(prompt: &str) -> io::Result<Option<String>> {
    show(&format!("  {prompt}"));
    let answer = tokio::task::spawn_blocking(|| io::stdin().lines().next().transpose()).await??;
    Ok(answer.filter(|answer| !answer.trim().is_empty()))
}

/// Shows a stream's first lines as they arrive, and counts the rest.
#[derive(Default)]
pub(crate) struct Preview {
    lines: usize,
    chunks: usize,
}

impl Preview {
    pub(crate) fn push(&mut self, chunk: &str) {
        self.chunks += 1;
        for text in chunk.lines() {
            self.lines += 1;
            if self.lines <= PREVIEW_LINES {
                match text.char_indices().nth(PREVIEW_COLUMNS) {
                    Some((cut, _)) => line(&format!("│ {}…", &text[..cut])),
                    None => line(&format!("│ {text}")),
                }
            }
        }
        if self.lines > PREVIEW_LINES && io::stdout().is_terminal() {
            show(&format!("  … {} lines\r", self.lines));
        }
    }

    pub(crate) fn finish(self) {
        let more = if self.lines > PREVIEW_LINES { "… " } else { "" };
        line(&format!("{more}{} lines, streamed in {} chunks", self.lines, self.chunks));
    }
}

#[test]
fn text_cannot_drive_the_terminal() {
    assert_eq!(printable("a\x1b[2J\u{9b}\r\u{202e}b 🦊"), "a�[2J���b 🦊");
}
