//! What can go wrong with a call.

use std::time::Duration;

use a2a_types::{ErrorKind, Task, TaskId};

use crate::BoxError;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The agent answered with an error.
    #[error(transparent)]
    Agent(#[from] a2a_types::Error),
    /// No connection could be made, so nothing was sent.
    #[error("cannot connect to {origin}")]
    Connect {
        /// The scheme, host and port.
        origin: String,
        /// Why not.
        source: BoxError,
    },
    /// The connection broke. The agent may have got the request.
    #[error("the connection to the agent broke")]
    Transport(#[source] BoxError),
    /// The agent was silent for the idle limit, or the call passed its own time limit.
    #[error("the call passed its time limit of {0:?}")]
    Timeout(Duration),
    /// Something answered with an HTTP status and no A2A error.
    #[error("the server answered with HTTP {status}: {excerpt:?}")]
    Http {
        /// The status.
        status: http::StatusCode,
        /// The start of the body.
        excerpt: String,
    },
    /// The answer breaks the protocol.
    #[error("the agent's answer is not valid: {0}")]
    InvalidResponse(String),
    /// A reply, an event or a card is larger than this client reads.
    #[error("the agent's answer is past the limit of {0} bytes")]
    TooLarge(usize),
    /// No usable card was found.
    #[error("cannot use the agent at {url}: {reason}")]
    Discovery {
        /// Where it was looked for, without the query.
        url: String,
        /// What is wrong.
        reason: String,
    },
    /// The client's own settings do not allow the call, and nothing was sent.
    #[error("{0}")]
    Config(String),
    /// A task could not be followed to its end. It may still be running.
    #[error("lost track of task {task_id:?}")]
    Interrupted {
        /// The task, to get or subscribe to later.
        task_id: TaskId,
        /// The last failure.
        source: Box<Error>,
    },
    /// From [`Reply::error_for_state`](crate::Reply::error_for_state): the task ended badly.
    #[error("the task ended as {}: {:?}", .0.state(), .0.status.message.as_ref().map(|m| m.text()).unwrap_or_default())]
    Failed(Box<Task>),
    /// An interceptor's or a custom transport's own error.
    #[error(transparent)]
    Other(BoxError),
}

impl Error {
    /// The kind of error that the agent answered with, if it answered with one.
    pub fn kind(&self) -> Option<ErrorKind> {
        if let Self::Agent(error) = self { Some(error.kind()) } else { None }
    }

    /// Whether the same call may work later. For a send, that does not make a retry safe.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Connect { .. } | Self::Transport(_) | Self::Timeout(_))
            || self.kind() == Some(ErrorKind::Unavailable)
    }

    pub(crate) fn retry_after(&self) -> Option<Duration> {
        if let Self::Agent(error) = self { error.retry_after() } else { None }
    }

    pub(crate) fn invalid(problem: impl ToString) -> Self {
        Self::InvalidResponse(problem.to_string())
    }

    pub(crate) fn cut() -> Self {
        Self::Transport("the stream ended early".into())
    }
}
