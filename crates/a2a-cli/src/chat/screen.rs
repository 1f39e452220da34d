//! One turn in the terminal: text as it arrives, and a spinner while there is none.

use std::time::Duration;

use a2a_types::{Artifact, Event, Part};
use indicatif::{ProgressBar, ProgressStyle};

use crate::failure::Result;
use crate::output::{describe, escape, write};

pub(super) struct Screen {
    spinner: Option<ProgressBar>,
    unfinished_line: bool,
    /// How many of the task's artifacts earlier turns have shown.
    shown: usize,
}

impl Screen {
    pub(super) fn new(shown: usize) -> Self {
        Self { spinner: Some(spinner("waiting")), unfinished_line: false, shown }
    }

    /// Shows all but the message that the turn ends with.
    pub(super) fn show(&mut self, event: &Event) -> Result {
        match event {
            Event::Task(task) => {
                task.artifacts.iter().skip(self.shown).try_for_each(|a| self.artifact(a, false))?
            }
            Event::Artifact(update) => self.artifact(&update.artifact, update.append)?,
            Event::Status(_) | Event::Message(_) => {}
        }
        // A spinner takes a whole line, so only a status with words may break into one.
        if let Some(status) = event.status().filter(|status| !status.state.ends_turn())
            && (status.message.is_some() || !self.unfinished_line)
        {
            self.end_line()?;
            let words = status.message.as_ref().map(|message| message.text());
            self.spinner = Some(spinner(&words.unwrap_or_else(|| status.state.to_string())));
        }
        Ok(())
    }

    fn artifact(&mut self, artifact: &Artifact, append: bool) -> Result {
        if !append {
            self.end_line()?;
        }
        artifact.parts.iter().try_for_each(|part| self.part(part))
    }

    pub(super) fn part(&mut self, part: &Part) -> Result {
        if let Some(text) = part.as_text() {
            return self.print(text);
        }
        self.end_line()?;
        self.print(&(describe(part) + "\n"))
    }

    /// Also takes the spinner away.
    pub(super) fn end_line(&mut self) -> Result {
        self.print(if self.unfinished_line { "\n" } else { "" })
    }

    fn print(&mut self, text: &str) -> Result {
        self.spinner.take().inspect(|spinner| spinner.finish_and_clear());
        if !text.is_empty() {
            self.unfinished_line = !text.ends_with('\n');
        }
        write(&escape::lines(text))
    }
}

fn spinner(status: &str) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {wide_msg}").expect("a valid template");
    let spinner = ProgressBar::new_spinner().with_style(style).with_message(escape::line(status));
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}
