//! Standard output as fields and blocks, or as JSON. Each method prints only in its own format.

pub(crate) mod escape;
mod render;

use std::cell::Cell;
use std::fmt::Display;
use std::io::{self, Write};

use serde::Serialize;

pub(crate) use self::render::describe;
use crate::args::Format;
use crate::failure::{Code, Failure, Result};

pub(crate) struct Output {
    pub(crate) format: Format,
    /// Whether each JSON document takes one line.
    lines: bool,
    pub(crate) verbose: bool,
    /// While a block is open, whether its last line is unfinished.
    block: Cell<Option<bool>>,
    /// The artifact that was printed last, unless a field has come since.
    artifact: Cell<Option<a2a_types::ArtifactId>>,
}

impl Output {
    pub(crate) fn new(format: Format, lines: bool, verbose: bool) -> Self {
        Self { format, lines, verbose, block: None.into(), artifact: None.into() }
    }

    pub(crate) fn json(&self, value: &impl Serialize) -> Result {
        if self.format != Format::Json {
            return Ok(());
        }
        let text = serde_json::to_string(value).map_err(|e| Failure::internal(e.to_string()))?;
        write(&(escape::json(&text, !self.lines) + "\n"))
    }

    pub(crate) fn field(&self, label: &str, value: impl Display) -> Result {
        if self.format != Format::Text {
            return Ok(());
        }
        self.end_block()?;
        self.artifact.set(None);
        write(&format!("{label}: {}\n", escape::line(&value.to_string())))
    }

    /// A field for each value, and so none for `None`.
    pub(crate) fn fields(&self, label: &str, values: impl IntoIterator<Item: Display>) -> Result {
        values.into_iter().try_for_each(|value| self.field(label, value))
    }

    /// Adds to the open block, or opens one. Its lines are indented, so that none of them can pass
    /// for a field or for the blank line that ends the block.
    fn block(&self, label: &str, text: &str) -> Result {
        if self.format != Format::Text {
            return Ok(());
        }
        let mut unfinished = self.block.get().unwrap_or_default();
        let mut out = self.block.get().map_or_else(|| format!("{label}:\n"), |_| String::new());
        for line in escape::lines(text).split_inclusive('\n') {
            out.extend([if unfinished { "" } else { "  " }, line]);
            unfinished = !line.ends_with('\n');
        }
        self.block.set(Some(unfinished));
        write(&out)
    }

    pub(crate) fn end_block(&self) -> Result {
        self.block.take().map_or(Ok(()), |unfinished| write(if unfinished { "\n\n" } else { "\n" }))
    }
}

/// Writes text that is already safe, at once.
pub(crate) fn write(text: &str) -> Result {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()).map_err(|error| {
        let closed = error.kind() == io::ErrorKind::BrokenPipe;
        let code = if closed { Code::PipeClosed } else { Code::Internal };
        Failure::new(code, format!("cannot write the output: {error}")).hint("")
    })
}

/// Writes a line to standard error.
pub(crate) fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", escape::lines(&text.to_string()));
}
