//! Hands part of a turn to another agent: its updates and questions go up, and answers and
//! cancellation go down.
//!
//! ```
//! use a2a::delegate::{Delegation, outcome};
//! use a2a::prelude::*;
//!
//! async fn front_desk(turn: Turn, painter: Client) -> Result<Outcome, AgentError> {
//!     let mut painting: Delegation = turn.checkpoint()?.unwrap_or_default();
//!     let reply = painting.relay(&turn, &painter, format!("Paint {}", turn.text())).await?;
//!     Ok(outcome(&reply).save(&painting)?)
//! }
//! ```

use std::collections::BTreeMap;

use a2a_client::{Client, Error, Reply, Run};
use a2a_server::{AgentError, Outcome, Turn, TurnError};
use a2a_types::{ArtifactId, ArtifactUpdate, ContextId, Event, Message, TaskId, TaskState};
use serde::{Deserialize, Serialize};
use tracing::Instrument;

/// One agent's work for one task. Keep it in the task's checkpoint, alone or as a field of your
/// own, and an answer finds the delegated task again after a restart or on another replica.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Delegation {
    context: Option<ContextId>,
    /// The delegated task, while it waits for an answer.
    paused: Option<TaskId>,
    /// Our ids for its artifacts, since two agents may well choose the same ones.
    artifacts: BTreeMap<ArtifactId, ArtifactId>,
}

impl Delegation {
    /// Sends `message` to `agent`, and repeats its progress and artifacts in `turn` until it has
    /// ended or paused. If it paused last time, it gets the turn's own message, which is the
    /// caller's answer, in place of `message`. Later calls go on in the same conversation.
    ///
    /// If the turn is stopped, the stream is lost or this future is dropped, the delegated task is
    /// canceled as soon as the agent has named it; so is one that has paused, if this task is
    /// canceled while this server still runs. A task that ends badly is a [`Reply`] like any
    /// other, and an error means that the agent could not be called or followed.
    pub async fn relay(
        &mut self,
        turn: &Turn,
        agent: &Client,
        message: impl Into<Message>,
    ) -> Result<Reply, AgentError> {
        let mut message = message.into();
        if let Some(task) = &self.paused {
            message = content(turn.message()).task(task);
        } else {
            self.artifacts.clear();
        }
        message.context_id = self.context.clone().or(message.context_id);
        turn.working().await?;
        let reply = tokio::select! {
            reply = self.follow(turn, agent.clone(), message) => reply?,
            () = turn.cancelled() => return Err(TurnError::Over.into()),
        };
        self.context = reply.context_id().cloned();
        self.paused = reply.task().filter(|task| task.state().is_paused()).map(|t| t.id.clone());
        if let Some(task) = self.paused.clone() {
            // No turn runs while both tasks wait, so something else must pass a cancel on.
            let (ended, agent) = (turn.task_ended(), agent.clone());
            tokio::spawn(async move {
                if ended.await == Some(TaskState::Canceled) {
                    cancel(agent, task).await;
                }
            });
        }
        Ok(reply)
    }

    async fn follow(
        &mut self,
        turn: &Turn,
        agent: Client,
        message: Message,
    ) -> Result<Reply, AgentError> {
        // Spawned, so that a task whose id is still on its way is canceled too.
        let (mut run, mut unfinished) =
            tokio::spawn(open(agent, message).in_current_span()).await??;
        if let Some(task) = run.task() {
            for artifact in &task.artifacts {
                let ours = self.artifacts.get(&artifact.artifact_id);
                let mut relayed = turn.task().artifacts.iter();
                if !relayed.any(|a| Some(&a.artifact_id) == ours && a.parts == artifact.parts) {
                    self.pass_up(turn, ArtifactUpdate::new(task, artifact.clone())).await?;
                }
            }
        }
        // A task that is being answered may open with the pause that the answer ends.
        let mut over = self.paused.is_none() && run.task().is_some_and(|t| t.state().ends_turn());
        while !over && let Some(event) = run.next().await.transpose()? {
            over = event.state().is_some_and(TaskState::ends_turn);
            if let Event::Artifact(update) = event {
                self.pass_up(turn, update).await?;
            } else if !over && let Some(said) = event.status().and_then(|s| s.message.as_ref()) {
                // The answer comes back as a status too.
                if said.role != a2a_types::Role::User {
                    turn.progress(content(said)).await?;
                }
            }
        }
        let reply = run.finish().await?;
        unfinished.task = None;
        Ok(reply)
    }

    async fn pass_up(&mut self, turn: &Turn, mut update: ArtifactUpdate) -> Result<(), TurnError> {
        let id = &mut update.artifact.artifact_id;
        *id = self.artifacts.entry(id.clone()).or_insert_with(ArtifactId::random).clone();
        (update.task_id, update.context_id) = (turn.task_id().clone(), turn.context_id().clone());
        turn.update_artifact(update).await
    }
}

/// Ends a turn as the other agent ended its own: with its answer, its question or its reason.
pub fn outcome(reply: &Reply) -> Outcome {
    let said = reply.message().map(content);
    let or = |text: &str| said.clone().unwrap_or_else(|| text.into());
    match reply.state() {
        TaskState::Completed => said.map_or_else(Outcome::done, Outcome::reply),
        TaskState::InputRequired => Outcome::ask(or("The delegated task needs more input.")),
        TaskState::AuthRequired => {
            Outcome::auth_required(or("The delegated task needs authorization."))
        }
        TaskState::Rejected => Outcome::reject(or("The delegated task was rejected.")),
        state => Outcome::fail(or(&format!("The delegated task ended as {state}."))),
    }
}

/// What a message says, without the ids that mean something only where it came from.
fn content(message: &Message) -> Message {
    Message { metadata: message.metadata.clone(), ..message.parts.clone().into() }
}

/// Sends the message, and reads the first event, which is the task or a direct reply.
async fn open(agent: Client, message: Message) -> Result<(Run, Unfinished), Error> {
    let mut run = agent.stream(message).await?;
    run.next().await.transpose()?;
    let task = run.task().map(|task| task.id.clone());
    Ok((run, Unfinished { agent, task }))
}

/// Cancels its task when it is dropped.
struct Unfinished {
    agent: Client,
    task: Option<TaskId>,
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        let Some(task) = self.task.take() else { return };
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        runtime.spawn(cancel(self.agent.clone(), task).in_current_span());
    }
}

async fn cancel(agent: Client, task: TaskId) {
    if let Err(error) = agent.cancel(&task).await
        && error.kind() != Some(a2a_types::ErrorKind::TaskNotCancelable)
    {
        tracing::warn!(task_id = ?task, %error, "a delegated task was not canceled");
    }
}
