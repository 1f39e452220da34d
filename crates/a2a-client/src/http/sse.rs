//! Reads server-sent events from bytes that may be cut anywhere.

use bytes::{Buf, Bytes};

use crate::Error;

#[derive(Default)]
pub(crate) struct Parser {
    limit: usize,
    input: Bytes,
    /// The start of a line that the input ended in.
    partial: Vec<u8>,
    /// Whether the last line ended in CR, so that an LF may still belong to it.
    after_cr: bool,
    started: bool,
    event: Frame,
    complete: bool,
}

/// One event.
#[derive(Default)]
pub(crate) struct Frame {
    /// Its `data` lines, each followed by a line break.
    pub(crate) data: Vec<u8>,
    pub(crate) id: Option<String>,
    /// Whether it came as `event: error`.
    pub(crate) is_error: bool,
}

impl Parser {
    /// A parser for events of at most `limit` bytes.
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    /// Gives more input, once [`next`](Self::next) has returned `None`.
    pub(crate) fn feed(&mut self, input: Bytes) {
        self.input = input;
    }

    pub(crate) fn next(&mut self) -> Result<Option<&mut Frame>, Error> {
        if std::mem::take(&mut self.complete) {
            self.event.reset();
        }
        while !self.input.is_empty() {
            if std::mem::take(&mut self.after_cr) && self.input[0] == b'\n' {
                self.input.advance(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', &self.input);
            let piece = &self.input[..end.unwrap_or(self.input.len())];
            if self.event.data.len() + self.partial.len() + piece.len() > self.limit {
                return Err(Error::TooLarge(self.limit));
            }
            let Some(end) = end else {
                self.partial.extend_from_slice(&std::mem::take(&mut self.input));
                break;
            };

            let mut line = piece;
            if !self.partial.is_empty() {
                self.partial.extend_from_slice(piece);
                line = &self.partial;
            }
            if !std::mem::replace(&mut self.started, true) {
                line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
            }
            self.complete = self.event.add(line);
            self.partial.clear();
            self.after_cr = self.input[end] == b'\r';
            self.input.advance(end + 1);
            if self.complete {
                return Ok(Some(&mut self.event));
            }
        }
        Ok(None)
    }

    /// Whether the input stops inside an event.
    pub(crate) fn is_cut(&self) -> bool {
        !self.partial.is_empty() || (!self.complete && !self.event.data.is_empty())
    }
}

impl Frame {
    /// Takes in one line, and says whether it completes the event.
    fn add(&mut self, line: &[u8]) -> bool {
        if line.is_empty() {
            // An event with no data is a keep-alive.
            let complete = !self.data.trim_ascii().is_empty();
            if !complete {
                self.reset();
            }
            return complete;
        }
        let (name, value) = line.split_at(memchr::memchr(b':', line).unwrap_or(line.len()));
        let value = value.strip_prefix(b": ").or(value.strip_prefix(b":")).unwrap_or_default();
        match name {
            b"data" => {
                self.data.extend_from_slice(value);
                self.data.push(b'\n');
            }
            b"id" => self.id = Some(String::from_utf8_lossy(value).into()),
            b"event" => self.is_error = value == b"error",
            _ => {}
        }
        false
    }

    fn reset(&mut self) {
        self.data.clear();
        (self.id, self.is_error) = (None, false);
    }
}
