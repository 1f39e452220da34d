//! The log of `--debug`, with secrets hidden.

use http::HeaderMap;

use crate::args::Options;
use crate::output::note;

/// The most that is logged of one line of a body.
const SHOWN_BYTES: usize = 4096;
/// Any other header may hold a credential.
const SHOWN_HEADERS: [&str; 16] = [
    "a2a-extensions",
    "a2a-version",
    "accept",
    "cache-control",
    "content-length",
    "content-type",
    "date",
    "etag",
    "grpc-status",
    "last-event-id",
    "last-modified",
    "retry-after",
    "server",
    "transfer-encoding",
    "vary",
    "x-a2a-extensions",
];

/// Whether the log may show bodies. Those about webhooks hold secrets that are not known here.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Bodies {
    Shown,
    Hidden,
}

#[derive(Clone)]
pub(crate) struct Log {
    pub(super) debug: bool,
    bodies: Bodies,
    secrets: Vec<String>,
}

impl Log {
    pub(super) fn new(options: &Options, bodies: Bodies) -> Self {
        let values = options.svc_param.iter().filter_map(|param| Some(param.split_once(':')?.1));
        let given = [&options.bearer, &options.api_key].into_iter().flatten().map(String::as_str);
        // The last word of `Bearer abc` is a secret by itself, and JSON may escape any of them.
        let secrets =
            values.flat_map(|value| [value.trim()].into_iter().chain(value.rsplit(' ').next()));
        let secrets = given.chain(secrets).filter(|secret| !secret.is_empty());
        let secrets = secrets.flat_map(|s| [s.escape_debug().to_string(), s.into()]).collect();
        Self { debug: options.debug, bodies, secrets }
    }

    pub(crate) fn line(&self, line: std::fmt::Arguments) {
        if self.debug {
            let hide = |line: String, secret: &String| line.replace(secret, "[hidden]");
            let line = self.secrets.iter().fold(line.to_string(), hide);
            match line.floor_char_boundary(SHOWN_BYTES) {
                end if end < line.len() => {
                    note(format!("{}... ({} bytes)", &line[..end], line.len()))
                }
                _ => note(line),
            }
        }
    }

    pub(super) fn headers(&self, arrow: char, headers: &HeaderMap) {
        for (name, value) in headers {
            let shown = SHOWN_HEADERS.contains(&name.as_str()) && !value.is_sensitive();
            let value = value.to_str().ok().filter(|_| shown).unwrap_or("[hidden]");
            self.line(format_args!("{arrow} {name}: {value}"));
        }
    }

    pub(super) fn body(&self, arrow: char, headers: &HeaderMap) -> BodyLog {
        let media_type = headers.get(http::header::CONTENT_TYPE);
        let binary =
            media_type.is_some_and(|value| value.as_bytes().starts_with(b"application/grpc"));
        let shown = self.bodies == Bodies::Shown && !binary;
        BodyLog { log: self.clone(), arrow, shown, line: Vec::new() }
    }
}

/// Logs a body by whole lines, so that a secret is hidden even when it arrives in two pieces.
pub(super) struct BodyLog {
    log: Log,
    arrow: char,
    shown: bool,
    line: Vec<u8>,
}

impl BodyLog {
    pub(super) fn add(&mut self, data: &[u8]) {
        if !self.log.debug || data.is_empty() {
            return;
        }
        if !self.shown {
            return self.log.line(format_args!("{} ({} bytes)", self.arrow, data.len()));
        }
        for piece in data.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                self.flush();
            }
        }
    }

    fn flush(&mut self) {
        let line = std::mem::take(&mut self.line);
        if !line.trim_ascii().is_empty() {
            let text = String::from_utf8_lossy(line.trim_ascii_end());
            self.log.line(format_args!("{} {text}", self.arrow));
        }
    }
}

impl Drop for BodyLog {
    fn drop(&mut self) {
        self.flush();
    }
}
