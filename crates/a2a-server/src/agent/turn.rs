//! The agent's view of one turn.

use std::fmt;
use std::sync::Arc;

use a2a_types::{
    Artifact, ArtifactUpdate, ContextId, Json, Message, Metadata, StatusUpdate, Task, TaskId,
    TaskState, TaskStatus,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{ArtifactWriter, Conversation};
use crate::auth::Principal;
use crate::runtime::TurnState;
use crate::store::{StoreError, TaskKey};

/// One message, and the means to report on the work that it starts.
///
/// The task appears with the first update. Updates are committed in order and in the background;
/// the methods wait only when the agent outruns the store. Clones are the same turn.
#[derive(Clone)]
pub struct Turn(pub(crate) Arc<TurnState>);

/// Why a [`Turn`] could not do something. Pass it on with `?`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TurnError {
    /// The turn has ended, was canceled, or was taken from this replica.
    #[error("the turn is over")]
    Over,
    /// The conversation could not be read.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The checkpoint does not fit the type.
    #[error("the checkpoint could not be encoded or decoded")]
    Checkpoint(#[from] serde_json::Error),
}

impl Turn {
    /// The caller's message.
    pub fn message(&self) -> &Message {
        self.0.message()
    }

    /// The text parts of the caller's message, one per line.
    pub fn text(&self) -> String {
        self.message().text()
    }

    /// The task as it was when this turn began, with the caller's message in its history.
    pub fn task(&self) -> &Task {
        &self.0.task
    }

    /// The task's id.
    pub fn task_id(&self) -> &TaskId {
        &self.0.task.id
    }

    /// The conversation's id.
    pub fn context_id(&self) -> &ContextId {
        &self.0.task.context_id
    }

    /// The task's id with its tenant and owner, as [`Server::resume`](crate::Server::resume) takes.
    pub fn key(&self) -> &TaskKey {
        &self.0.key
    }

    /// The authenticated caller.
    pub fn principal(&self) -> Option<&Principal> {
        self.0.input.principal.as_ref()
    }

    /// The request's metadata. The message has its own.
    pub fn metadata(&self) -> &Metadata {
        &self.0.input.metadata
    }

    /// The media types that the caller can take. Empty means any.
    pub fn accepted_output_modes(&self) -> &[String] {
        &self.0.input.accepted_output_modes
    }

    /// The URIs of the extensions that the caller requested and the card declares.
    pub fn active_extensions(&self) -> &[String] {
        &self.0.input.extensions
    }

    /// What tower layers attached to the request, or what was given to
    /// [`Server::resume`](crate::Server::resume). These are never stored, so a rerun has none.
    pub fn http_extensions(&self) -> &http::Extensions {
        &self.0.http
    }

    /// 1, or more when this is a [rerun](crate::ServerBuilder::reruns) of an interrupted turn.
    pub fn attempt(&self) -> u32 {
        self.0.attempt
    }

    /// The earlier turns of this conversation.
    pub fn conversation(&self) -> Conversation<'_> {
        Conversation(self)
    }

    /// What was last given to [`save`](Self::save) or [`Outcome::save`](crate::Outcome::save), by this turn or an earlier one of the task.
    pub fn checkpoint<T: DeserializeOwned>(&self) -> Result<Option<T>, TurnError> {
        Ok(self.0.outbox.checkpoint().map(|json| json.parse()).transpose()?)
    }

    /// Stores a checkpoint for the task's next turn or rerun. When it returns, the checkpoint and
    /// all earlier updates are committed. Callers never see it.
    pub async fn save(&self, checkpoint: &(impl Serialize + ?Sized)) -> Result<(), TurnError> {
        let checkpoint = Json::new(checkpoint)?;
        self.0.outbox.save(checkpoint).await
    }

    /// Says that work has begun, which makes the task appear.
    pub fn working(&self) -> impl Future<Output = Result<(), TurnError>> + Send {
        self.status(None, Metadata::default())
    }

    /// Says how the work is going.
    pub fn progress(
        &self,
        message: impl Into<Message>,
    ) -> impl Future<Output = Result<(), TurnError>> + Send {
        self.status(Some(message.into()), Metadata::default())
    }

    /// Adds entries to the task's metadata.
    pub fn add_metadata(
        &self,
        metadata: Metadata,
    ) -> impl Future<Output = Result<(), TurnError>> + Send {
        self.status(None, metadata)
    }

    /// Starts an artifact that is written a chunk at a time.
    pub fn artifact(&self, name: impl Into<String>) -> ArtifactWriter {
        ArtifactWriter::new(self.clone(), name.into())
    }

    /// Adds a whole artifact, or replaces the one with the same id.
    pub fn add_artifact(
        &self,
        mut artifact: Artifact,
    ) -> impl Future<Output = Result<(), TurnError>> + Send {
        if let Some((id, _)) = self.0.outbox.take_leftover(artifact.name.as_deref(), false) {
            artifact.artifact_id = id;
        }
        self.update_artifact(ArtifactUpdate { artifact, last_chunk: true, ..Default::default() })
    }

    /// Sends an artifact update with the flags and metadata that you set, as when passing on
    /// another agent's. The task's ids are filled in.
    pub fn update_artifact(
        &self,
        update: ArtifactUpdate,
    ) -> impl Future<Output = Result<(), TurnError>> + Send {
        self.0.outbox.push(a2a_types::Event::Artifact(update))
    }

    /// Waits until the agent should stop: the task was canceled, or the turn was taken from it.
    pub async fn cancelled(&self) {
        self.0.outbox.stopped().await;
    }

    /// Whether the agent should stop.
    pub fn is_cancelled(&self) -> bool {
        self.0.outbox.is_stopped()
    }

    /// Waits for the task to end, in this turn or a later one and on any replica, as to undo what
    /// a paused task has set going. It gives `None` if the task is deleted or this server stops.
    pub fn task_ended(&self) -> impl Future<Output = Option<TaskState>> + Send + use<> {
        self.0.runtime.end_of(&self.0.key)
    }

    /// These are no `async fn`, each of which would add a copy of the event to the agent's future.
    fn status(
        &self,
        message: Option<Message>,
        metadata: Metadata,
    ) -> impl Future<Output = Result<(), TurnError>> + Send {
        let status = TaskStatus { state: TaskState::Working, message, timestamp: None };
        let update = StatusUpdate { metadata, ..StatusUpdate::new(self.task(), status) };
        self.0.outbox.push(a2a_types::Event::Status(update))
    }
}

impl fmt::Debug for Turn {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Turn").field("task_id", self.task_id()).finish_non_exhaustive()
    }
}
