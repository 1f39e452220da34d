//! The committed end of one task's log, shared by everybody on this replica who follows it.
//!
//! A feed is a chain of batches, and holds only the last link. Each reader holds the link that it
//! has reached, so a batch lives until the slowest reader has passed it, and nobody waits for that.

use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Context, Waker};
use std::time::Duration;

use a2a_types::{Error, Event, Fold, Json, Task, TaskState};
use slab::Slab;

use super::hub::Hub;
use super::launch::spawn;
use crate::lock;
use crate::store::TaskKey;

/// The number of readers from which it pays to encode an event once for all of them.
const SEVERAL: usize = 3;

pub(super) struct Feed {
    pub(super) key: TaskKey,
    hub: Arc<Hub>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    fold: Fold,
    seq: u64,
    /// Whether readers have been given the task.
    shown: bool,
    /// Whether the log was compacted while this feed was in the middle of it.
    overtaken: bool,
    deleted: bool,
    tail: Arc<Link>,
    readers: Slab<Option<Waker>>,
    /// The running turn, which must stop when somebody else appends.
    writer: Option<Waker>,
    /// `Some` while the store is being read, and true if it must then be read again.
    refreshing: Option<bool>,
}

#[derive(Default)]
pub(super) struct Link(pub(super) OnceLock<(Result<Batch, Error>, Arc<Link>)>);

impl Drop for Link {
    /// Frees a long chain in a loop, where the default would overflow the stack.
    fn drop(&mut self) {
        let mut next = self.0.take();
        while let Some((_, link)) = next {
            next = Arc::into_inner(link).and_then(|mut link| link.0.take());
        }
    }
}

/// Events as readers get them.
#[derive(Clone)]
pub(super) struct Batch {
    pub(super) events: Arc<[Event]>,
    /// The number of the last one.
    pub(super) seq: u64,
    /// False if they were made from a compacted task, so that only the last has a number.
    pub(super) numbered: bool,
    /// If there are several readers, a place for each event's JSON, which the first of them fills.
    pub(super) json: Option<Arc<[OnceLock<Json>]>>,
}

impl Batch {
    pub(super) fn new(events: impl Into<Arc<[Event]>>, seq: u64) -> Self {
        Self { events: events.into(), seq, numbered: true, json: None }
    }
}

impl State {
    fn link(&mut self, mut batch: Result<Batch, Error>) {
        if let (Ok(batch), SEVERAL..) = (&mut batch, self.readers.len()) {
            batch.json = Some(batch.events.iter().map(|_| OnceLock::new()).collect());
        }
        let tail = Arc::<Link>::default();
        let _ = std::mem::replace(&mut self.tail, tail.clone()).0.set((batch, tail));
        self.readers.iter_mut().filter_map(|(_, waker)| waker.take()).for_each(Waker::wake);
    }

    /// Takes in the events that end with number `seq`. False if some before them are missing.
    fn absorb(&mut self, events: &Arc<[Event]>, seq: u64, visible: bool, own: bool) -> bool {
        let new = seq.saturating_sub(self.seq) as usize;
        let batch = match &**events {
            _ if new == 0 => return true,
            [Event::Task(task)] if self.shown => {
                self.overtaken = true;
                Batch { numbered: false, ..Batch::new(self.fold.missed(task), seq) }
            }
            [Event::Task(_)] => Batch::new(events.clone(), seq),
            all if new == all.len() => Batch::new(events.clone(), seq),
            all if new < all.len() => Batch::new(&all[all.len() - new..], seq),
            _ => return false,
        };

        // A task that ends in the commit that shows it has no later reader or webhook to fold for.
        let ends = batch.events.last().and_then(Event::state).is_some_and(TaskState::is_terminal);
        let whole = own && ends && !self.shown;
        // A record that may yet be a direct reply is held back until that is settled.
        if visible && !self.shown && !matches!(batch.events.first(), Some(Event::Task(_))) {
            let task = if whole {
                std::mem::take(&mut self.fold).into_task()
            } else {
                self.fold.task().clone()
            };
            self.link(Ok(Batch::new([Event::Task(task)], self.seq)));
        }
        self.fold.extend(&batch.events[if whole { batch.events.len() - 1 } else { 0 }..]);
        (self.seq, self.shown) = (seq, visible);
        let status = &self.fold.task().status;
        if visible {
            self.link(Ok(batch));
        } else if let Some(reply) = status.message.as_ref().filter(|_| status.state.is_terminal()) {
            self.link(Ok(Batch::new([Event::Message(reply.clone())], seq)));
        }
        true
    }
}

impl Feed {
    pub(super) fn new(hub: Arc<Hub>, key: TaskKey) -> Self {
        Self { key, hub, state: Mutex::default() }
    }

    /// Passes on committed events, which end with number `seq`. `own` says that the running turn
    /// wrote them itself.
    pub(super) fn publish(
        self: &Arc<Self>,
        events: &Arc<[Event]>,
        seq: u64,
        visible: bool,
        own: bool,
    ) {
        let mut state = lock(&self.state);
        let complete = state.absorb(events, seq, visible, own);
        state.writer.take_if(|_| !own).into_iter().for_each(Waker::wake);
        drop(state);
        if !complete {
            self.refresh();
        }
    }

    /// Ends the streams that are open now. The task itself may go on.
    pub(super) fn fault(&self, error: Error) {
        lock(&self.state).link(Err(error));
    }

    /// Ends the streams and the turn of a task that is no longer stored.
    pub(super) fn deleted(&self) {
        self.hub.forget(self);
        lock(&self.state).deleted = true;
        self.fault(Error::task_not_found(&self.key.id));
        self.wake_writer();
    }

    /// Reads what is new in the store, in the background.
    pub(super) fn refresh(self: &Arc<Self>) {
        let mut state = lock(&self.state);
        let busy = state.refreshing.is_some();
        state.refreshing = Some(busy);
        if !busy {
            spawn(self.clone().catch_up());
        }
    }

    async fn catch_up(self: Arc<Self>) {
        loop {
            let after = lock(&self.state).seq;
            match self.hub.store.read(&self.key, after).await {
                Ok(Some(record)) => {
                    self.publish(&record.events.into(), record.seq, record.head.visible, false);
                }
                Ok(None) if after > 0 => self.deleted(),
                Ok(None) => {}
                // Once only this read holds the feed, nobody is left to read for.
                Err(_) if Arc::strong_count(&self) == 1 => {}
                Err(error) => {
                    tracing::debug!(%error, "cannot read a followed task yet");
                    tokio::time::sleep(Duration::from_millis(250)).await;
                    continue;
                }
            }
            let mut state = lock(&self.state);
            state.refreshing = state.refreshing.filter(|again| *again).map(|_| false);
            if state.refreshing.is_none() {
                return;
            }
        }
    }

    /// The number of the last event seen, if the task is stored and more may come.
    pub(super) fn following(&self) -> Option<u64> {
        let state = lock(&self.state);
        Some(state.seq).filter(|seq| *seq > 0 && !state.fold.task().state().is_terminal())
    }

    pub(super) fn state(&self) -> TaskState {
        lock(&self.state).fold.task().state()
    }

    /// Whether no event can follow.
    pub(super) fn is_finished(&self) -> bool {
        let state = lock(&self.state);
        state.deleted || state.fold.task().state().is_terminal()
    }

    /// The task, and the number of its last event.
    pub(super) fn snapshot(&self) -> (Task, u64) {
        let state = lock(&self.state);
        (state.fold.task().clone(), state.seq)
    }

    /// Whether readers were given a summary in place of the events that follow number `seq`.
    pub(super) fn skipped_past(&self, seq: u64) -> bool {
        let state = lock(&self.state);
        state.overtaken && state.seq > seq
    }

    /// Whether somebody has gone past number `seq`. If not, `cx` is woken when that may change.
    pub(super) fn poll_passed(&self, seq: u64, cx: &Context) -> bool {
        let mut state = lock(&self.state);
        let passed = state.seq > seq || state.deleted;
        if !passed && !state.writer.as_ref().is_some_and(|waker| waker.will_wake(cx.waker())) {
            state.writer = Some(cx.waker().clone());
        }
        passed
    }

    /// Whether the last word on the task came from a turn on this replica that is still running.
    pub(super) fn is_driven(&self) -> bool {
        let state = lock(&self.state);
        state.writer.is_some() && !state.fold.task().state().ends_turn()
    }

    pub(super) fn wake_writer(&self) {
        lock(&self.state).writer.take().into_iter().for_each(Waker::wake);
    }

    /// Adds a reader, and returns its slot and the link that comes next.
    pub(super) fn join(&self) -> (usize, Arc<Link>) {
        let mut state = lock(&self.state);
        (state.readers.insert(None), state.tail.clone())
    }

    pub(super) fn wake_on_next(&self, slot: usize, cx: &Context) {
        lock(&self.state).readers[slot] = Some(cx.waker().clone());
    }

    pub(super) fn leave(&self, slot: usize) {
        lock(&self.state).readers.remove(slot);
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.hub.forget(self);
    }
}
