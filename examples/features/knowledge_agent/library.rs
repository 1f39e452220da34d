//! Reads a folder's text files into paragraphs.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

const MAX_BYTES: u64 = 1 << 20;

#[derive(Debug, PartialEq)]
pub(crate) struct Passage {
    pub(crate) file: String,
    pub(crate) text: String,
}

/// Replaces what could start an escape sequence, move the cursor or reorder a line.
fn printable(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(|c: char| c.is_control() || reorders(c), "\u{fffd}")
}

fn paragraphs(file: &str, text: &str) -> Vec<Passage> {
    let text = text.replace("\r\n", "\n");
    let lines: Vec<_> = text.split(['\n', '\r']).map(str::trim).collect();
    let blocks = lines.split(|line| line.is_empty()).filter(|block| !block.is_empty());
    blocks
        .map(|block| {
            let words: Vec<_> = block.iter().flat_map(|line| line.split_whitespace()).collect();
            Passage { file: file.into(), text: printable(&words.join(" ")) }
        })
        .collect()
}

fn read_text(path: &Path) -> Result<String> {
    // A link could publish a file from outside the folder, and opening a pipe would hang.
    ensure!(fs::symlink_metadata(path)?.is_file(), "not a regular file");
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "larger than 1 MiB");
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!malformed && !text.contains('\0'), "binary, or neither UTF-8 nor UTF-16 with a BOM");
    Ok(text.into_owned())
}

/// Gives the passages, and a message for each entry that was skipped. Hidden files are left out.
pub(crate) fn read(folder: &Path) -> Result<(Vec<Passage>, Vec<String>)> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot read {folder:?}"))?;
    let mut entries = entries.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    let (mut passages, mut skipped) = (Vec::new(), Vec::new());
    for entry in entries {
        let name = printable(&entry.file_name().to_string_lossy());
        if name.starts_with('.') {
            continue;
        }
        match read_text(&entry.path()) {
            Ok(text) => passages.extend(paragraphs(&name, &text)),
            Err(why) => skipped.push(format!("Skipped {name}: {why}")),
        }
    }
    Ok((passages, skipped))
}

pub(crate) fn samples() -> Vec<Passage> {
    let files = [
        ("expenses.txt", include_str!("samples/expenses.txt")),
        ("holidays.txt", include_str!("samples/holidays.txt")),
        ("security.txt", include_str!("samples/security.txt")),
    ];
    files.into_iter().flat_map(|(name, text)| paragraphs(name, text)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_one(bytes: &[u8]) -> (Vec<Passage>, Vec<String>) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a.txt"), bytes).unwrap();
        read(folder.path()).unwrap()
    }

    #[test]
    fn files_from_windows_read_like_clean_ones() {
        let clean = read_one("The café\nopens.\n\nIt shuts.\n".as_bytes());
        assert_eq!(clean.0.len(), 2);
        let windows = "\u{feff}The café\r\nopens.\r\n\r\nIt shuts.\r\n";
        assert_eq!(read_one(windows.as_bytes()), clean);
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            assert_eq!(
                read_one(&windows.encode_utf16().flat_map(order).collect::<Vec<_>>()),
                clean
            );
        }
    }

    #[test]
    fn binary_and_oversized_files_are_skipped_with_the_reason() {
        let large = vec![b'a'; MAX_BYTES as usize + 1];
        for (bytes, why) in [(&b"a\0b"[..], "binary"), (b"\x89PNG", "binary"), (&large, "larger")] {
            let (passages, skipped) = read_one(bytes);
            assert!(passages.is_empty() && skipped[0].contains(why), "{skipped:?}");
        }
    }

    #[test]
    fn text_cannot_drive_the_terminal() {
        assert_eq!(read_one("a\x1b[2J\u{9b}\u{202e}b".as_bytes()).0[0].text, "a�[2J��b");
    }
}
