//! Makes an agent's text harmless to a terminal, a JSON reader and a shell.

use std::fmt::Write;

/// Control characters, and those that reorder or break a line.
pub(crate) fn is_hostile(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text on one line, with what is hostile spelled out.
pub(crate) fn line(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hostile(c) && c != '\t' { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    safe
}

/// The same, keeping line breaks.
pub(crate) fn lines(text: &str) -> String {
    let lines = text.split('\n').map(|text| line(text.trim_end_matches('\r')));
    lines.collect::<Vec<_>>().join("\n")
}

/// One word of a shell command.
pub(crate) fn word(text: &str) -> String {
    if text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:/".contains(c)) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Lays out valid JSON, indented or on one line. It works on the text, so numbers stay exact.
pub(crate) fn json(text: &str, indented: bool) -> String {
    let mut out = String::with_capacity(text.len());
    let (mut depth, mut quoted, mut escaped, mut last) = (0, false, false, ' ');
    for c in text.chars() {
        if quoted {
            (quoted, escaped) = (escaped || c != '"', !escaped && c == '\\');
            if is_hostile(c) { _ = write!(out, "\\u{:04x}", c as u32) } else { out.push(c) }
        } else if !c.is_whitespace() {
            let (opened, closes) = (matches!(last, '{' | '['), matches!(c, '}' | ']'));
            depth = depth + usize::from(opened) - usize::from(closes);
            if indented && (opened != closes || last == ',') {
                out.push('\n');
                // Bounded, or deep nesting would cost the square of its size.
                out.extend(std::iter::repeat_n("  ", depth.min(64)));
            } else if indented && last == ':' {
                out.push(' ');
            }
            out.push(c);
            (quoted, last) = (c == '"', c);
        }
    }
    out
}
