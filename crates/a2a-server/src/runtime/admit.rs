//! Turns a message into a turn: of a new task, of a paused one, or of none if it is a repeat.

use std::sync::Arc;

use a2a_types::{
    ContextId, Error, ErrorKind, Event, Fold, Message, Task, TaskId, TaskState, Version,
};
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};

use super::drive::Start;
use super::launch::start_here;
use super::notes::{Input, Live, Mark, Notes, messages};
use super::writer::Writer;
use super::{Config, EventStream, Runtime, Until};
use crate::BoxFuture;
use crate::store::{Claim, Head, Record, Scope, StoreError, TaskKey, weight};
use crate::telemetry::Parent;

/// A message that has passed the handler's checks.
#[derive(Clone)]
pub(crate) struct Admission {
    pub(crate) scope: Scope,
    pub(crate) message: Message,
    pub(crate) input: Input,
    pub(crate) http: http::Extensions,
    pub(crate) claim: Option<Claim>,
    pub(crate) version: Version,
    pub(crate) webhook: Option<Box<Config>>,
    /// Whether the caller cannot take a direct reply.
    pub(crate) needs_task: bool,
    pub(crate) streamed: bool,
    /// Whether the caller hears nothing until the turn ends.
    pub(crate) awaited: bool,
}

/// The caller's events, and the turn to run unless the message was a repeat.
type Admitted = Result<(EventStream, Option<Box<Start>>), Error>;

impl Runtime {
    /// Starts a turn, and returns its events.
    pub(crate) async fn send(
        self: &Arc<Self>,
        admission: Box<Admission>,
    ) -> Result<EventStream, Error> {
        // A caller who waits for the turn's end loses nothing by lending it a thread.
        let (runtime, here) = (self.clone(), admission.awaited);
        self.launch(
            here,
            Box::pin(async move {
                match admission.message.task_id.clone() {
                    Some(id) if admission.version == Version::V0_1 => {
                        Box::pin(runtime.create_or_continue(id, admission)).await
                    }
                    Some(id) => {
                        Box::pin(runtime.follow_up(admission.scope.key(id), admission)).await
                    }
                    None => runtime.create(TaskId::random(), admission).await,
                }
            }),
        )
        .await
    }

    /// Runs the last turn of a task that waits for authorization again.
    pub(crate) async fn resume(
        self: &Arc<Self>,
        key: TaskKey,
        http: http::Extensions,
    ) -> Result<(), Error> {
        let runtime = self.clone();
        let resumed = self.launch(
            false,
            Box::pin(async move {
                let deadline = Instant::now() + runtime.limits.follow_up_wait;
                loop {
                    let (record, events) = runtime.await_pause(&key, deadline).await?;
                    if record.head.state != TaskState::AuthRequired {
                        return Err(unsupported(&key.id, record.head.state, "be resumed"));
                    }
                    let writer = Writer::after(&runtime, events.feed(), &record)?;
                    match continue_task(writer, record, None, None).await {
                        Ok(start) => return Ok((events, Some(Box::new(Start { http, ..start })))),
                        Err(StoreError::Conflict) => {}
                        Err(error) => return Err(error.into()),
                    }
                }
            }),
        );
        resumed.await.map(drop)
    }

    /// Runs `admit` and then its turn in a task of their own: if the request were to carry them, a
    /// caller who leaves could strand a task that is committed and never run.
    async fn launch(
        self: &Arc<Self>,
        here: bool,
        admit: BoxFuture<'static, Admitted>,
    ) -> Result<EventStream, Error> {
        let permit = self.permit()?;
        if !self.leased.initialized() {
            Box::pin(self.lease()).await?;
        }
        let (answer, answered) = oneshot::channel();
        let parent = Parent::current();
        let work: BoxFuture<()> = Box::pin(async move {
            let _permit = permit;
            let turn = {
                let (events, start) = match admit.await {
                    Ok((events, start)) => (Ok(events), start),
                    Err(error) => (Err(error), None),
                };
                drop(answer.send(events));
                start.map(|start| Box::pin(start.run(parent)))
            };
            if let Some(turn) = turn {
                turn.await;
            }
        });
        if here {
            start_here(work)
        } else {
            drop(tokio::spawn(work))
        }
        answered.await.map_err(|_| Error::new(ErrorKind::Internal, "the turn could not start"))?
    }

    /// In 0.1 the caller names the task, and an id that is not known creates it.
    async fn create_or_continue(
        self: &Arc<Self>,
        id: TaskId,
        mut admission: Box<Admission>,
    ) -> Admitted {
        let key = admission.scope.key(&id);
        let exists =
            async || self.store.read(&key, u64::MAX - 1).await.map(|record| record.is_some());
        if !exists().await? {
            // A reader may still hold the feed of an earlier task of this name that has been dropped.
            self.hub
                .find(&key)
                .filter(|feed| feed.is_finished())
                .inspect(|feed| self.hub.forget(feed));
            match self.create(id, admission.clone()).await {
                Err(error) if error.kind() == ErrorKind::UnsupportedOperation => {}
                result => return result,
            }
        }
        // 0.1 clients make up a new session for each message unless they are given one.
        admission.message.context_id = None;
        self.follow_up(key, admission).await
    }

    async fn create(self: &Arc<Self>, id: TaskId, mut admission: Box<Admission>) -> Admitted {
        let (claim, webhook) = (admission.claim, admission.webhook.take());
        // A follow-up is let in all the same, since it may finish a task and so make room.
        if !self.store.has_room() {
            let repeat = Box::pin(self.join(&admission.scope, claim, webhook.as_deref())).await?;
            let full =
                || Error::unavailable("the task store is at its limit with unfinished tasks");
            return Ok((repeat.ok_or_else(full)?, None));
        }
        let mut start = self.first_turn(id, *admission);
        let Start { writer, opening, .. } = &mut *start;
        writer.notes.webhook_pending = claim.is_some() && webhook.is_some();
        let events = EventStream::new(writer.feed.clone());
        if writer.head.visible || claim.is_some() {
            match writer
                .append(opening.take().map(|event| *event).into_iter().collect(), claim)
                .await
            {
                Ok(_) => {}
                Err(StoreError::Duplicate) => {
                    let scope = &writer.feed.key.scope;
                    let repeat = Box::pin(self.join(scope, claim, webhook.as_deref())).await?;
                    return Ok((repeat.ok_or(StoreError::Duplicate)?, None));
                }
                Err(StoreError::Conflict) => {
                    return Err(unsupported(
                        &writer.feed.key.id,
                        writer.head.state,
                        "be created again",
                    ));
                }
                Err(error) => return Err(error.into()),
            }
            if let Some(webhook) = &webhook {
                Box::pin(self.first_webhook(writer, webhook)).await?;
            }
        }
        Ok((events, Some(start)))
    }

    /// Stores the webhook of a task that has just been stored.
    async fn first_webhook(
        self: &Arc<Self>,
        writer: &mut Writer,
        webhook: &Config,
    ) -> Result<(), Error> {
        if let Err(error) = self.put_webhook(&writer.feed.key, webhook, 0, false).await {
            // The task is stored and will not run, so it is left to be failed.
            let attempt =
                writer.notes.live.as_ref().map(|live| (writer.feed.key.clone(), live.started));
            crate::lock(&self.orphans).extend(attempt);
            return Err(error);
        }
        // From here on, a repeat of the send does not bring back a webhook that was deleted.
        if std::mem::take(&mut writer.notes.webhook_pending) {
            writer.notes_changed = true;
            match writer.append(Vec::new(), None).await {
                // The turn finds out that it has been canceled.
                Ok(_) | Err(StoreError::Conflict) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// A new task's turn, of which nothing is stored yet.
    fn first_turn(self: &Arc<Self>, id: TaskId, admission: Admission) -> Box<Start> {
        let Admission { scope, mut message, input, http, needs_task, streamed, .. } = admission;
        let opens_context = message.context_id.is_none();
        let context_id = message.context_id.get_or_insert_with(ContextId::random).clone();
        message.task_id = Some(id.clone());
        let (state, at) = (TaskState::Submitted, self.tick());
        let live = Live { input, started: at, attempt: 1, began: 1, saved: 1, ..Live::default() };
        let turns = vec![Mark { at, message: 0, artifacts: 0 }];
        let writer = Box::new(Writer {
            runtime: self.clone(),
            feed: self.hub.feed(&TaskKey { scope, id: id.clone() }),
            seq: 0,
            head: Head { context_id: context_id.clone(), state, updated: at, visible: needs_task },
            notes: Notes {
                turns,
                origin: admission.version,
                webhook_pending: false,
                live: Some(live),
            },
            notes_changed: true,
            driving: false,
            force: false,
        });
        let task = Task {
            id,
            context_id,
            status: state.into(),
            history: vec![message],
            ..Task::default()
        };
        let opening = Box::new(Event::Task(task.clone()));
        let start = Start::new(writer, task, weight(&opening));
        Box::new(Start { opening: Some(opening), http, opens_context, streamed, ..start })
    }

    async fn follow_up(self: &Arc<Self>, key: TaskKey, admission: Box<Admission>) -> Admitted {
        let Admission { message, input, http, claim, streamed, webhook, .. } = *admission;
        let deadline = Instant::now() + self.limits.follow_up_wait;
        loop {
            // The claim is looked up after the task is read, so that a repeat never takes the
            // state that its own first copy caused for somebody else's.
            let (record, events) = self.open_visible(&key).await?;
            if let Some(repeat) = self.join(&key.scope, claim, None).await? {
                return Ok((repeat, None));
            }
            let Head { context_id, state, .. } = &record.head;
            if message.context_id.as_ref().is_some_and(|named| named != context_id) {
                return Err(Error::invalid("message.contextId", "is not the context of this task"));
            } else if state.is_terminal() {
                return Err(unsupported(&key.id, *state, "take more messages"));
            } else if !state.is_paused() {
                self.await_turn(events.covering(record.seq), deadline).await?;
                continue;
            }

            if let Some(webhook) = &webhook {
                self.put_webhook(&key, webhook, record.seq, false).await?;
            }
            let writer = Writer::after(self, events.feed(), &record)?;
            match continue_task(writer, record, Some((message.clone(), input.clone())), claim).await
            {
                Ok(start) => {
                    let events =
                        events.opening([Event::Task(start.task.clone())], start.writer.seq);
                    return Ok((events, Some(Box::new(Start { http, streamed, ..start }))));
                }
                Err(StoreError::Conflict | StoreError::Duplicate) => {}
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// The events of the send that first made this claim, if there was one.
    async fn join(
        self: &Arc<Self>,
        scope: &Scope,
        claim: Option<Claim>,
        webhook: Option<&Config>,
    ) -> Result<Option<EventStream>, Error> {
        let Some(claim) = claim else { return Ok(None) };
        let Some((id, message)) = self.store.claimed(scope, claim.key).await? else {
            return Ok(None);
        };
        if message != claim.message {
            return Err(Error::invalid("Idempotency-Key", "was already used for another message"));
        }
        let Some((record, mut events)) = self.open(&scope.key(id)).await? else { return Ok(None) };
        events.joined = true;
        // The first send may have been cut off between storing its task and its webhook.
        let key = &events.feed().key;
        if let Some(webhook) = webhook
            && Notes::read(&record.notes)?.webhook_pending
            && self.store.hooks(key).await?.is_empty()
        {
            self.put_webhook(key, webhook, 0, false).await?;
        }
        let (Record { seq, .. }, Head { visible, state, .. }) = (&record, &record.head);
        Ok(Some(match (*visible, state.is_terminal(), *seq) {
            (true, _, seq) => events.opening([Event::Task(record.into_task())], seq),
            (false, true, seq) => {
                let reply = record.into_task().status.message.unwrap_or_default();
                events.opening([Event::Message(reply)], seq)
            }
            (false, false, _) => events,
        }))
    }

    /// The task once no turn is running on it.
    async fn await_pause(
        &self,
        key: &TaskKey,
        deadline: Instant,
    ) -> Result<(Record, EventStream), Error> {
        loop {
            // A turn can hand out its key before its task is stored.
            let unstored = self.hub.find(key).map(EventStream::new);
            let running = match self.open(key).await? {
                Some((record, events)) if record.head.state.ends_turn() => {
                    return Ok((record, events));
                }
                Some((record, events)) => events.covering(record.seq),
                None => unstored.ok_or_else(|| Error::task_not_found(&key.id))?,
            };
            self.await_turn(running, deadline).await?;
        }
    }

    async fn await_turn(&self, events: EventStream, deadline: Instant) -> Result<(), Error> {
        let mut events = events.until(Until::Pause);
        let end = async {
            while events.next().await.transpose()?.is_some() {}
            Ok(())
        };
        timeout_at(deadline, end).await.map_err(|_| {
            let wait = self.limits.follow_up_wait;
            let message =
                format!("the task is still working after the follow-up limit of {wait:?}");
            Error::new(ErrorKind::UnsupportedOperation, message)
        })?
    }
}

/// Commits the start of a paused task's next turn. Without a message, the last one is run again.
async fn continue_task(
    mut writer: Writer,
    record: Record,
    sent: Option<(Message, Input)>,
    claim: Option<Claim>,
) -> Result<Start, StoreError> {
    let (message, input) = sent.unzip();
    let working = writer.status(TaskState::Working, message);
    let log_bytes = record.events.iter().chain([&working]).map(weight).sum();
    let mut fold = Fold::from(record.into_task());
    fold.apply(&working);
    let mut task = fold.into_task();

    let (at, began) = (writer.runtime.tick().max(writer.head.updated + 1), writer.seq + 1);
    writer.head.updated = at;
    let live = writer.notes.live.get_or_insert_default();
    (live.started, live.attempt, live.began, live.saved) = (at, 1, began, began);
    if let Some(input) = input {
        live.input = input;
        let (message, artifacts) = (messages(&task).count() - 1, task.artifacts.len());
        writer.notes.turns.push(Mark { at, message, artifacts });
    }
    let committed = writer.append(vec![working], claim).await?;
    task.status.timestamp = committed[0].status().and_then(|status| status.timestamp);
    Ok(Start::new(writer.into(), task, log_bytes))
}

pub(super) fn unsupported(id: &TaskId, state: TaskState, action: &str) -> Error {
    let message = format!("task {id:?} is {state}, so it cannot {action}");
    Error::new(ErrorKind::UnsupportedOperation, message)
}
