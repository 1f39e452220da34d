//! Tasks, messages and events as fields and blocks.

use a2a_types::{Artifact, Content, Event, Message, Metadata, Part, Role, Task, TaskStatus};

use super::{Output, escape};
use crate::failure::Result;

impl Output {
    pub(crate) fn event(&self, event: &Event) -> Result {
        self.json(event)?;
        match event {
            Event::Task(task) => self.task_text(task, false),
            Event::Message(message) => {
                self.fields("Task ID", &message.task_id)?;
                self.fields("Context ID", &message.context_id)?;
                self.message("Message", message)
            }
            Event::Status(update) => {
                self.status(&update.task_id, &update.context_id, &update.status)?;
                self.metadata(&update.metadata)
            }
            Event::Artifact(update) => self.artifact(&update.artifact, update.append),
        }
    }

    pub(crate) fn task_text(&self, task: &Task, history: bool) -> Result {
        self.status(&task.id, &task.context_id, &task.status)?;
        self.metadata(&task.metadata)?;
        for message in task.history.iter().filter(|_| history || self.verbose) {
            self.message("History", message)?;
        }
        task.artifacts.iter().try_for_each(|artifact| self.artifact(artifact, false))?;
        self.end_block()
    }

    pub(crate) fn status(&self, task: &str, context: &str, status: &TaskStatus) -> Result {
        self.field("Task ID", task)?;
        self.field("Context ID", context)?;
        self.field("State", status.state.as_str().to_uppercase().replace('-', "_"))?;
        self.fields("Updated", status.timestamp.filter(|_| self.verbose))?;
        status.message.iter().try_for_each(|message| self.message("Message", message))
    }

    fn message(&self, label: &str, message: &Message) -> Result {
        self.field(label, if message.role == Role::User { "user" } else { "agent" })?;
        self.fields("Message ID", self.verbose.then_some(&message.message_id))?;
        self.metadata(&message.metadata)?;
        for part in &message.parts {
            self.part(part)?;
            self.end_block()?;
        }
        Ok(())
    }

    /// Leaves a last block of text open, for the next chunk.
    fn artifact(&self, artifact: &Artifact, append: bool) -> Result {
        let id = &artifact.artifact_id;
        if !append || self.artifact.take().as_ref() != Some(id) {
            let name = artifact.name.as_deref().filter(|name| !name.is_empty());
            self.field("Artifact", name.unwrap_or(id))?;
            self.fields("Artifact ID", self.verbose.then_some(id))?;
            self.fields("Description", &artifact.description)?;
        }
        self.metadata(&artifact.metadata)?;
        artifact.parts.iter().try_for_each(|part| self.part(part))?;
        self.artifact.set(Some(id.clone()));
        Ok(())
    }

    fn part(&self, part: &Part) -> Result {
        self.fields("Part", self.verbose.then(|| part.media_type().unwrap_or("untyped")))?;
        self.metadata(part.metadata())?;
        match part.content() {
            Content::Text(text) => self.block("Text", text),
            Content::Data(_) => {
                self.end_block()?;
                self.block("Data", &describe(part))?;
                self.end_block()
            }
            Content::Raw(_) | Content::Url(_) => self.field("File", describe(part)),
        }
    }

    fn metadata(&self, metadata: &Metadata) -> Result {
        self.fields("Metadata", metadata.as_json().filter(|_| self.verbose))
    }
}

/// A part for people to read, not yet escaped.
pub(crate) fn describe(part: &Part) -> String {
    let name = part.filename().unwrap_or("unnamed");
    let media_type = part.media_type().unwrap_or("untyped");
    match part.content() {
        Content::Text(text) => text.clone(),
        Content::Data(data) => escape::json(data.as_str(), true),
        Content::Raw(bytes) => format!("{name} ({media_type}, {} bytes)", bytes.len()),
        Content::Url(url) => format!("{name} ({media_type}) at {url}"),
    }
}
