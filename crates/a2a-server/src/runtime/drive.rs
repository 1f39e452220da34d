//! Runs one turn to its end: polls the agent, and commits what it says.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::Poll;
use std::time::Duration;

use a2a_types::{Event, Message, Task};
use tokio::time::Instant;
use tracing::Instrument;

use super::notes::{Input, Mark, messages};
use super::outbox::{Outbox, Pending};
use super::rerun::Leftover;
use super::writer::Writer;
use super::{Runtime, upkeep};
use crate::store::{StoreError, TaskKey};
use crate::telemetry::{Parent, turn_span};
use crate::{AgentError, Outcome, Turn, TurnError};

/// What a [`Turn`] holds.
pub(crate) struct TurnState {
    pub(crate) runtime: Arc<Runtime>,
    pub(crate) key: TaskKey,
    pub(crate) task: Task,
    pub(crate) mark: Mark,
    pub(crate) input: Input,
    pub(crate) attempt: u32,
    pub(crate) http: http::Extensions,
    /// Whether the context was made for this turn, and so has no earlier ones.
    pub(crate) opens_context: bool,
    pub(crate) outbox: Outbox,
}

impl TurnState {
    pub(crate) fn message(&self) -> &Message {
        let said = messages(&self.task).nth(self.mark.message);
        said.expect("a mark points at a message of its task")
    }
}

/// A turn that has been accepted.
pub(super) struct Start {
    pub(super) writer: Box<Writer>,
    pub(super) task: Task,
    pub(super) log_bytes: usize,
    /// The event that creates the task, if it waits for the agent's first update.
    pub(super) opening: Option<Box<Event>>,
    pub(super) http: http::Extensions,
    pub(super) opens_context: bool,
    /// Whether the caller is waiting for each event.
    pub(super) streamed: bool,
    pub(super) leftovers: Vec<Leftover>,
}

impl Start {
    pub(super) fn new(writer: Box<Writer>, task: Task, log_bytes: usize) -> Self {
        let (opening, http, leftovers) = Default::default();
        Self {
            writer,
            task,
            log_bytes,
            opening,
            http,
            opens_context: false,
            streamed: false,
            leftovers,
        }
    }

    /// Sets the turn up, and returns the future that runs it. That holds only what it needs, since
    /// there is one for each running turn.
    pub(super) fn run(self, parent: Parent) -> impl Future<Output = ()> {
        let Self { mut writer, task, opening, .. } = self;
        let runtime = writer.runtime.clone();
        let live = writer.notes.live.clone().unwrap_or_default();
        let span = turn_span(parent, &task, live.attempt);
        writer.driving = true;
        let outbox = Outbox::new(&task, runtime.limits.task_bytes, |state| {
            state.log_bytes = self.log_bytes;
            state.checkpoint = live.checkpoint.map(|[json]| json);
            state.leftovers = self.leftovers;
            state.working = task.state() == a2a_types::TaskState::Working;
            state.may_reply = !writer.head.visible;
            state.last_push = (!self.streamed).then(Instant::now);
        });
        let turn = Turn(Arc::new(TurnState {
            runtime: runtime.clone(),
            key: writer.feed.key.clone(),
            task,
            mark: writer.notes.turns.last().copied().unwrap_or_default(),
            input: live.input,
            attempt: live.attempt,
            http: self.http,
            opens_context: self.opens_context,
            outbox,
        }));
        drive(writer, turn, opening).instrument(span)
    }
}

async fn drive(mut writer: Box<Writer>, turn: Turn, opening: Option<Box<Event>>) {
    let TurnState { outbox, runtime, .. } = &*turn.0;
    let mut agent = pin!(async { outbox.finish(outcome(&turn).await) });
    let mut agent_done = false;
    let result = {
        let mut pump = pin!(pump(&mut writer, &turn.0, opening));
        // The agent goes first, so that all it has ready shares a commit.
        poll_fn(|cx| {
            agent_done = agent_done || agent.as_mut().poll(cx).is_ready();
            pump.as_mut().poll(cx)
        })
        .await
    };
    outbox.stop();
    match result {
        Ok(()) => {}
        Err(StoreError::Conflict) => writer.feed.refresh(),
        Err(error) => writer.feed.fault(error.into()),
    }
    let (state, began) = (writer.feed.state(), turn.0.mark.at);
    tracing::Span::current().record("state", state.as_str());
    runtime.metrics.turn(state, || Duration::from_micros((runtime.tick() - began).max(0) as u64));
    drop(writer);
    if !agent_done {
        let _ = Box::pin(tokio::time::timeout(runtime.limits.cancel_grace, agent)).await;
    }
}

/// Runs the agent. Its errors and panics go to the log, and the caller learns only that it failed.
async fn outcome(turn: &Turn) -> Outcome {
    let mut run = (turn.0.runtime.agent)(turn.clone());
    let result = poll_fn(|cx| {
        catch_unwind(AssertUnwindSafe(|| run.as_mut().poll(cx))).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("(no text)");
            Poll::Ready(Err(format!("panic: {text}").into()))
        })
    });
    result.await.unwrap_or_else(|error: AgentError| {
        if !matches!(error.cause.downcast_ref(), Some(TurnError::Over)) {
            tracing::error!(task_id = ?turn.task_id(), %error, "the agent failed");
        }
        Outcome::fail(error.public.unwrap_or_else(|| "The agent failed.".into()))
    })
}

/// Commits what the agent says until the turn ends, or is taken from this replica.
async fn pump(
    writer: &mut Writer,
    turn: &TurnState,
    mut opening: Option<Box<Event>>,
) -> Result<(), StoreError> {
    let runtime = &turn.runtime;
    loop {
        let next = poll_fn(|cx| {
            if writer.feed.poll_passed(writer.seq, cx) {
                return Poll::Ready(None);
            }
            let halted = runtime.halted.load(Ordering::SeqCst);
            // A task that is stored and has a rerun left is not failed: another replica takes it.
            let leave = halted && writer.seq > 0 && turn.attempt <= runtime.reruns;
            if halted && !leave {
                turn.outbox.finish(Outcome::fail(upkeep::INTERRUPTED));
            }
            match turn.outbox.poll_take(cx) {
                None if !leave => Poll::Pending,
                pending => Poll::Ready(pending.map(|pending| (pending, leave))),
            }
        });
        let Some((Pending { mut events, save, direct, .. }, leave)) = next.await else {
            return Ok(());
        };

        let opened = u64::from(opening.is_some());
        if let Some(opening) = opening.take() {
            events.insert(0, *opening);
        }
        let mut saved = None;
        if let (Some((checkpoint, covered, number)), Some(live)) = (save, &mut writer.notes.live) {
            (live.checkpoint, live.saved) =
                (Some([checkpoint]), writer.seq + opened + covered as u64);
            (writer.notes_changed, saved) = (true, Some(number));
        }
        writer.head.visible = !direct;
        writer.append(events, None).await?;
        saved.into_iter().for_each(|number| turn.outbox.saved(number));
        if leave || writer.head.state.ends_turn() {
            return Ok(());
        }
    }
}
