//! How a turn ends.

use std::fmt;

use a2a_types::{Json, Message, TaskState};
use serde::Serialize;

use crate::{BoxError, TurnError};

/// How a turn ends. Text, a part, or a whole [`Message`] will do wherever a message is asked for.
#[derive(Clone, Debug)]
#[must_use = "return it from the agent"]
pub struct Outcome {
    pub(crate) state: TaskState,
    pub(crate) message: Option<Message>,
    pub(crate) checkpoint: Option<Json>,
}

impl Outcome {
    /// The task is complete, and its artifacts are the result.
    pub fn done() -> Self {
        Self { state: TaskState::Completed, message: None, checkpoint: None }
    }

    /// Answers with a message. Before any update it is a direct reply, with no task, unless the
    /// caller needs one. Otherwise it completes the task.
    pub fn reply(message: impl Into<Message>) -> Self {
        Self::new(TaskState::Completed, message)
    }

    /// Pauses the task until the caller answers. The answer starts a new turn.
    pub fn ask(question: impl Into<Message>) -> Self {
        Self::new(TaskState::InputRequired, question)
    }

    /// Pauses the task until the caller sends a message or the application calls
    /// [`Server::resume`](crate::Server::resume). Streams stay open.
    pub fn auth_required(instructions: impl Into<Message>) -> Self {
        Self::new(TaskState::AuthRequired, instructions)
    }

    /// Declines the task.
    pub fn reject(reason: impl Into<Message>) -> Self {
        Self::new(TaskState::Rejected, reason)
    }

    /// Fails the task with a reason that the caller sees.
    pub fn fail(reason: impl Into<Message>) -> Self {
        Self::new(TaskState::Failed, reason)
    }

    /// Stores a checkpoint in the same commit as this outcome. So a turn that finds it knows that
    /// the question was asked, where a rerun may find one from [`Turn::save`](crate::Turn::save).
    pub fn save(self, checkpoint: &(impl Serialize + ?Sized)) -> Result<Self, TurnError> {
        Ok(Self { checkpoint: Some(Json::new(checkpoint)?), ..self })
    }

    /// The state that the task ends the turn in.
    pub fn state(&self) -> TaskState {
        self.state
    }

    fn new(state: TaskState, message: impl Into<Message>) -> Self {
        Self { state, message: Some(message.into()), checkpoint: None }
    }
}

/// Fails the task. Any error converts into this with `?`: the cause is logged, and the caller sees
/// only generic text.
pub struct AgentError {
    pub(crate) cause: BoxError,
    pub(crate) public: Option<String>,
}

impl AgentError {
    /// An error whose text the caller sees.
    pub fn public(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { cause: text.clone().into(), public: Some(text) }
    }
}

impl<E: Into<BoxError>> From<E> for AgentError {
    fn from(cause: E) -> Self {
        Self { cause: cause.into(), public: None }
    }
}

impl fmt::Display for AgentError {
    /// The cause, followed by its own causes.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.cause)?;
        std::iter::successors(self.cause.source(), |cause| cause.source())
            .try_for_each(|cause| write!(f, ": {cause}"))
    }
}

impl fmt::Debug for AgentError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&self.cause, f)
    }
}
