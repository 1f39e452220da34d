//! The result of a turn.

use a2a_types::{ContextId, Event, Message, Task, TaskId, TaskState};

use crate::{Client, Error};

/// What an agent made of a message: a direct reply, or a task.
#[derive(Clone, Debug)]
pub struct Reply {
    client: Client,
    result: Outcome,
    extensions: Vec<String>,
}

#[derive(Clone, Debug)]
enum Outcome {
    Task(Task),
    Message(Message),
}

impl Reply {
    pub(crate) fn new(
        client: &Client,
        event: Event,
        extensions: Vec<String>,
    ) -> Result<Self, Error> {
        let result = match event {
            Event::Task(task) if !task.id.is_empty() => Outcome::Task(task),
            Event::Message(message) => Outcome::Message(message),
            _ => return Err(Error::invalid("expected a message, or a task with an id")),
        };
        Ok(Self { client: client.clone(), result, extensions })
    }

    /// The answer as text, wherever the agent put it: see [`Task::text`].
    pub fn text(&self) -> String {
        match &self.result {
            Outcome::Task(task) => task.text(),
            Outcome::Message(message) => message.text(),
        }
    }

    /// The task, unless the agent replied directly.
    pub fn task(&self) -> Option<&Task> {
        if let Outcome::Task(task) = &self.result { Some(task) } else { None }
    }

    /// The task's id, unless the agent replied directly.
    pub fn task_id(&self) -> Option<&TaskId> {
        self.task().map(|task| &task.id)
    }

    /// The task's newest artifact with this name.
    pub fn artifact(&self, name: &str) -> Option<&a2a_types::Artifact> {
        self.task()?.artifact(name)
    }

    /// The direct reply, or the message in the task's status.
    pub fn message(&self) -> Option<&Message> {
        match &self.result {
            Outcome::Task(task) => task.status.message.as_ref(),
            Outcome::Message(message) => Some(message),
        }
    }

    /// The task's state. A direct reply counts as completed.
    pub fn state(&self) -> TaskState {
        self.task().map_or(TaskState::Completed, Task::state)
    }

    /// The conversation, if the agent named one.
    pub fn context_id(&self) -> Option<&ContextId> {
        match &self.result {
            Outcome::Task(task) => Some(&task.context_id).filter(|id| !id.is_empty()),
            Outcome::Message(message) => message.context_id.as_ref(),
        }
    }

    /// The text of the agent's question, if it waits for an answer.
    pub fn question(&self) -> Option<String> {
        let asking = self.state() == TaskState::InputRequired;
        asking.then(|| self.message().map_or_else(|| self.text(), Message::text))
    }

    /// The URIs of the extensions that the agent activated.
    pub fn extensions(&self) -> &[String] {
        &self.extensions
    }

    /// Turns a task that failed, was rejected or was canceled into [`Error::Failed`].
    pub fn error_for_state(self) -> Result<Self, Error> {
        match self.result {
            Outcome::Task(task) if ended_badly(&task) => Err(Error::Failed(task.into())),
            _ => Ok(self),
        }
    }

    /// Addresses the next message: to this task unless it has ended, and to this conversation.
    pub fn follow_up(&self, message: impl Into<Message>) -> Message {
        let task_id =
            self.task().filter(|task| !task.state().is_terminal()).map(|task| task.id.clone());
        Message { task_id, context_id: self.context_id().cloned(), ..message.into() }
    }

    /// Sends a [follow-up](Self::follow_up), and waits for its result.
    pub async fn answer(&self, message: impl Into<Message>) -> Result<Self, Error> {
        self.client.send(self.follow_up(message)).await
    }
}

pub(crate) fn ended_badly(task: &Task) -> bool {
    task.state().is_terminal() && task.state() != TaskState::Completed
}
