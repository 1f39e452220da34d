//! The updates that an agent has made and its driver has not yet taken.
//!
//! Whatever is here when the driver looks goes into one commit, so a burst is batched without any
//! timer. The outbox also keeps the events legal: it fills in ids and roles, and takes nothing
//! after the turn's last status.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::task::{Context, Waker};
use std::time::Duration;

use a2a_types::{
    Artifact, ArtifactId, ArtifactUpdate, ContextId, Event, Json, Message, MessageId, Role,
    StatusUpdate, Task, TaskId, TaskState, TaskStatus,
};
use tokio::sync::Notify;
use tokio::time::Instant;

use super::rerun::Leftover;
use crate::store::weight;
use crate::{Outcome, TurnError, lock};

/// With this much waiting, the agent waits too.
const FULL_BYTES: usize = 256 << 10;

/// An agent that took this long over an update may be computing without ever yielding, so it is
/// made to yield, and the update leaves at once.
const SLOW: Duration = Duration::from_micros(500);

pub(crate) struct Outbox {
    task_id: TaskId,
    context_id: ContextId,
    limit: usize,
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) pending: Pending,
    /// The weight of the whole log, with what is pending.
    pub(super) log_bytes: usize,
    pub(super) checkpoint: Option<Json>,
    pub(super) leftovers: Vec<Leftover>,
    /// Whether the task is known to be working.
    pub(super) working: bool,
    /// Whether the turn may still end with a direct reply.
    pub(super) may_reply: bool,
    /// When the agent last made an update. Without a time, the next one counts as slow.
    pub(super) last_push: Option<Instant>,
    open: BTreeSet<ArtifactId>,
    saves: u64,
    saved: u64,
    ended: bool,
    stopped: bool,
    driver: Option<Waker>,
}

/// What the driver commits next.
#[derive(Default)]
pub(super) struct Pending {
    pub(super) events: Vec<Event>,
    bytes: usize,
    /// A checkpoint, how many of `events` it covers, and its number among the turn's saves.
    pub(super) save: Option<(Json, usize, u64)>,
    /// Whether `events` is one status that holds a direct reply.
    pub(super) direct: bool,
}

impl State {
    /// Returns the checkpoint's number among the turn's saves.
    fn save(&mut self, checkpoint: Json) -> u64 {
        self.saves += 1;
        self.checkpoint = Some(checkpoint.clone());
        self.pending.save = Some((checkpoint, self.pending.events.len(), self.saves));
        self.driver.take().into_iter().for_each(Waker::wake);
        self.saves
    }

    fn queue(&mut self, event: Event, bytes: usize) {
        self.log_bytes += bytes;
        self.pending.bytes += bytes;
        self.pending.events.push(event);
        self.driver.take().into_iter().for_each(Waker::wake);
    }
}

impl Outbox {
    pub(super) fn new(task: &Task, limit: usize, setup: impl FnOnce(&mut State)) -> Self {
        let mut state = State::default();
        setup(&mut state);
        let (task_id, context_id) = (task.id.clone(), task.context_id.clone());
        Self { task_id, context_id, limit, state: state.into(), changed: Notify::new() }
    }

    pub(crate) async fn push(&self, event: Event) -> Result<(), TurnError> {
        let (full, slow) = {
            let mut state = lock(&self.state);
            self.admit(&mut state, event)?;
            let now = Instant::now();
            let slow = state.last_push.replace(now).is_none_or(|last| now - last > SLOW);
            (state.pending.bytes >= FULL_BYTES, slow)
        };
        if full {
            self.wait(|state| state.pending.bytes < FULL_BYTES || state.stopped).await;
        } else if slow {
            tokio::task::yield_now().await;
        } else {
            return Ok(());
        }
        // Time spent waiting here is not the agent's.
        lock(&self.state).last_push = Some(Instant::now());
        Ok(())
    }

    pub(crate) async fn save(&self, checkpoint: Json) -> Result<(), TurnError> {
        let number = {
            let mut state = lock(&self.state);
            self.begin_work(&mut state, checkpoint.as_str().len())?;
            state.save(checkpoint)
        };
        self.wait(|state| state.saved >= number || state.stopped).await;
        if lock(&self.state).saved >= number { Ok(()) } else { Err(TurnError::Over) }
    }

    pub(crate) fn checkpoint(&self) -> Option<Json> {
        lock(&self.state).checkpoint.clone()
    }

    /// The id of an artifact of this name that an interrupted attempt left, and whether to go on
    /// from its end. One that must be continued is only given to a caller that `can_continue`.
    pub(crate) fn take_leftover(
        &self,
        name: Option<&str>,
        can_continue: bool,
    ) -> Option<(ArtifactId, bool)> {
        let leftovers = &mut lock(&self.state).leftovers;
        let fits = |left: &Leftover| left.name.as_deref() == name && (can_continue || !left.begun);
        let Leftover { id, begun, .. } = leftovers.remove(leftovers.iter().position(fits)?);
        Some((id, begun))
    }

    pub(crate) async fn stopped(&self) {
        self.wait(|state| state.stopped).await;
    }

    pub(crate) fn is_stopped(&self) -> bool {
        lock(&self.state).stopped
    }

    /// Queues the turn's last events, unless it has already ended.
    pub(super) fn finish(&self, outcome: Outcome) {
        let mut state = lock(&self.state);
        let Outcome { state: end, message, checkpoint } = outcome;
        let (reply, mut last) = (message.is_some(), self.status(end, message));
        let bytes = weight(&last) + checkpoint.as_ref().map_or(0, |json| json.as_str().len());
        if end != TaskState::Failed && self.check(&mut state, bytes).is_err() {
            return;
        }
        if end == TaskState::Completed || end.is_paused() {
            self.close_artifacts(&mut state);
        }
        if state.may_reply && reply && end == TaskState::Completed {
            state.pending.direct = true;
            if let Event::Status(StatusUpdate { status, .. }) = &mut last {
                status.message.iter_mut().for_each(|message| message.task_id = None);
            }
        }
        if !std::mem::replace(&mut state.ended, true) {
            state.queue(last, 0);
            checkpoint.into_iter().for_each(|checkpoint| _ = state.save(checkpoint));
        }
    }

    /// Takes what is pending. If there is nothing, `cx` is woken when there is.
    pub(super) fn poll_take(&self, cx: &Context) -> Option<Pending> {
        let mut state = lock(&self.state);
        if state.pending.events.is_empty() && state.pending.save.is_none() {
            state.driver = Some(cx.waker().clone());
            return None;
        }
        let pending = std::mem::take(&mut state.pending);
        drop(state);
        if pending.bytes >= FULL_BYTES {
            self.changed.notify_waiters();
        }
        Some(pending)
    }

    pub(super) fn saved(&self, number: u64) {
        lock(&self.state).saved = number;
        self.changed.notify_waiters();
    }

    /// Tells the agent to stop, and takes nothing more from it.
    pub(super) fn stop(&self) {
        let mut state = lock(&self.state);
        (state.ended, state.stopped, state.driver) = (true, true, None);
        drop(state);
        self.changed.notify_waiters();
    }

    async fn wait(&self, ready: impl Fn(&State) -> bool) {
        loop {
            let changed = self.changed.notified();
            if ready(&lock(&self.state)) {
                return;
            }
            changed.await;
        }
    }

    fn admit(&self, state: &mut State, mut event: Event) -> Result<(), TurnError> {
        self.address(&mut event);
        let bytes = weight(&event);
        state.working |= matches!(event, Event::Status(_));
        self.begin_work(state, bytes)?;
        if let Event::Artifact(ArtifactUpdate { artifact, last_chunk, .. }) = &event {
            if *last_chunk {
                state.open.remove(&artifact.artifact_id);
            } else if !state.open.contains(&artifact.artifact_id) {
                state.open.insert(artifact.artifact_id.clone());
            }
        }
        state.queue(event, bytes);
        Ok(())
    }

    /// Makes sure that the task is working before anything else is said of it.
    fn begin_work(&self, state: &mut State, bytes: usize) -> Result<(), TurnError> {
        self.check(state, bytes)?;
        state.may_reply = false;
        if !std::mem::replace(&mut state.working, true) {
            state.queue(self.status(TaskState::Working, None), 0);
        }
        Ok(())
    }

    /// Whether the log can take this much more. If it cannot, the task fails.
    fn check(&self, state: &mut State, bytes: usize) -> Result<(), TurnError> {
        if !state.ended && state.log_bytes + bytes > self.limit {
            let reason = format!("The task passed the limit of {} bytes for its log.", self.limit);
            state.queue(self.status(TaskState::Failed, Some(reason.into())), 0);
            state.ended = true;
        }
        if state.ended { Err(TurnError::Over) } else { Ok(()) }
    }

    fn close_artifacts(&self, state: &mut State) {
        if let Some(Event::Artifact(last)) = state.pending.events.last_mut() {
            last.last_chunk = true;
            state.open.remove(&last.artifact.artifact_id);
        }
        for artifact_id in std::mem::take(&mut state.open) {
            let artifact = Artifact { artifact_id, ..Artifact::default() };
            let update =
                ArtifactUpdate { artifact, append: true, last_chunk: true, ..Default::default() };
            let mut event = Event::Artifact(update);
            self.address(&mut event);
            state.queue(event, 0);
        }
    }

    fn status(&self, state: TaskState, message: Option<Message>) -> Event {
        let status = TaskStatus { state, message, timestamp: None };
        let mut event = Event::Status(StatusUpdate { status, ..Default::default() });
        self.address(&mut event);
        event
    }

    /// Fills in what the specification requires and the agent need not bother with.
    fn address(&self, event: &mut Event) {
        let ids = (self.task_id.clone(), self.context_id.clone());
        let parts = match event {
            Event::Status(update) => {
                (update.task_id, update.context_id) = ids;
                let Some(message) = &mut update.status.message else { return };
                message.role = Role::Agent;
                message.task_id = Some(self.task_id.clone());
                message.context_id = Some(self.context_id.clone());
                if message.message_id.is_empty() {
                    message.message_id = MessageId::random();
                }
                &mut message.parts
            }
            Event::Artifact(update) => {
                (update.task_id, update.context_id) = ids;
                if update.artifact.artifact_id.is_empty() {
                    update.artifact.artifact_id = ArtifactId::random();
                }
                &mut update.artifact.parts
            }
            Event::Task(_) | Event::Message(_) => return,
        };
        if parts.is_empty() {
            parts.push("".into());
        }
    }
}
