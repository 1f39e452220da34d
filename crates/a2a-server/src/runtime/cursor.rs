//! A reader's position in a task's log.

use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};

use a2a_types::{Error, ErrorKind, Event, Fold, Json, Task, TaskState};

use super::feed::{Batch, Feed, Link};
use crate::stats::Gauge;
use crate::store::TaskKey;

/// Where a stream ends, besides at a direct reply or at the end of the task.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Until {
    /// At any pause, as for a blocking call.
    Pause,
    /// At a question. A wait for authorization may end without the caller, so the stream stays.
    Question,
    /// Nowhere else.
    End,
}

/// The committed events of one task, in order. It has no buffer, and may be read at any pace.
pub struct EventStream {
    feed: Arc<Feed>,
    slot: usize,
    link: Arc<Link>,
    /// The batch being read, and the position in it.
    batch: Option<(Batch, usize)>,
    /// Events up to this number are already covered.
    covered: u64,
    until: Until,
    history_length: Option<usize>,
    ended: bool,
    /// Whether it answers a repeated send, whose caller may have missed what the first one began.
    pub(crate) joined: bool,
    /// The count of open streams, and the span of the call.
    held: Option<(Gauge, tracing::Span)>,
}

/// One event of an [`EventStream`].
#[derive(Clone, Debug)]
pub struct Entry {
    events: Arc<[Event]>,
    json: Option<Arc<[OnceLock<Json>]>>,
    index: usize,
    id: Option<u64>,
    last: bool,
}

impl Entry {
    /// The event.
    pub fn event(&self) -> &Event {
        &self.events[self.index]
    }

    /// The event in protocol 1.0, if other readers share the work of encoding it.
    pub(crate) fn shared_json(&self) -> Option<&Json> {
        let encode = || Json::new(self.event()).expect("events always encode");
        Some(self.json.as_ref()?[self.index].get_or_init(encode))
    }

    /// Its number in the log, from which a subscription can resume.
    pub fn id(&self) -> Option<u64> {
        self.id
    }

    /// Whether the stream ends with it.
    pub fn is_last(&self) -> bool {
        self.last
    }
}

impl EventStream {
    /// Everything that reaches the feed from now on.
    pub(super) fn new(feed: Arc<Feed>) -> Self {
        let (slot, link) = feed.join();
        let (until, history_length) = (Until::End, None);
        Self {
            feed,
            slot,
            link,
            batch: None,
            covered: 0,
            until,
            history_length,
            ended: false,
            joined: false,
            held: None,
        }
    }

    pub(super) fn feed(&self) -> &Arc<Feed> {
        &self.feed
    }

    /// Opens with `events`, which stand for the log up to number `seq`.
    pub(super) fn opening(mut self, events: impl Into<Arc<[Event]>>, seq: u64) -> Self {
        self.batch = Some((Batch::new(events, seq), 0));
        self.covering(seq)
    }

    /// Leaves out the log up to number `seq`.
    pub(super) fn covering(mut self, seq: u64) -> Self {
        self.covered = seq;
        self
    }

    pub(crate) fn until(mut self, until: Until) -> Self {
        self.until = until;
        self
    }

    pub(crate) fn hold(&mut self, gauge: &Gauge, span: tracing::Span) {
        self.held = Some((gauge.clone(), span));
    }

    pub(crate) fn key(&self) -> &TaskKey {
        &self.feed.key
    }

    pub(crate) fn history_length(mut self, length: Option<usize>) -> Self {
        self.history_length = length;
        self
    }

    /// The next event, or `None` after the last.
    pub async fn next(&mut self) -> Option<Result<Entry, Error>> {
        poll_fn(|cx| self.poll_entry(cx)).await
    }

    /// Whether this is the unread stream of a new task, and its first turn has ended the task.
    pub(crate) fn has_finished(&self) -> bool {
        let links = std::iter::successors(self.link.0.get(), |(_, next)| next.0.get());
        let events =
            links.map_while(|(batch, _)| batch.as_ref().ok()).flat_map(|batch| &*batch.events);
        let end = events.filter_map(Event::state).find(|state| state.ends_turn());
        self.batch.is_none() && end.is_some_and(TaskState::is_terminal)
    }

    /// The direct reply, or the task as it is when it pauses or ends or, if not `wait`, at once.
    pub(crate) fn result(&mut self, wait: bool) -> impl Future<Output = Result<Event, Error>> {
        self.until = Until::Pause;
        let mut fold = Box::<Fold>::default();
        poll_fn(move |cx| {
            while let Some(entry) = ready!(self.poll_entry(cx)).transpose()? {
                match entry.event() {
                    reply @ Event::Message(_) => return Poll::Ready(Ok(reply.clone())),
                    event => fold.apply(event),
                }
                if entry.last || !wait {
                    let task = std::mem::take(&mut *fold).into_task();
                    return Poll::Ready(Ok(Event::Task(self.trimmed(task))));
                }
            }
            Poll::Ready(Err(Error::new(ErrorKind::Internal, "the turn ended without a result")))
        })
    }

    fn trimmed(&self, mut task: Task) -> Task {
        task.trim_history(self.history_length.unwrap_or(usize::MAX));
        task
    }

    fn poll_entry(&mut self, cx: &Context) -> Poll<Option<Result<Entry, Error>>> {
        loop {
            if self.ended {
                return Poll::Ready(None);
            }
            if let Some(entry) = self.take() {
                return Poll::Ready(Some(Ok(entry)));
            }
            match ready!(self.poll_batch(cx)) {
                Ok(batch) => {
                    let new = batch.seq.saturating_sub(self.covered) as usize;
                    let covered = batch.events.len().saturating_sub(new);
                    let from = if batch.numbered || new == 0 { covered } else { 0 };
                    self.batch = Some((batch, from));
                }
                Err(error) => {
                    self.ended = true;
                    return Poll::Ready(Some(Err(error)));
                }
            }
        }
    }

    fn poll_batch(&mut self, cx: &Context) -> Poll<Result<Batch, Error>> {
        if self.link.0.get().is_none() {
            self.feed.wake_on_next(self.slot, cx);
        }
        // Looking again, after the waker is in place, leaves no gap for a batch to slip through.
        let Some((batch, next)) = self.link.0.get().cloned() else { return Poll::Pending };
        self.link = next;
        Poll::Ready(batch)
    }

    /// The next event of the current batch.
    fn take(&mut self) -> Option<Entry> {
        self.batch.take_if(|(batch, at)| *at >= batch.events.len());
        let (batch, at) = self.batch.as_mut()?;
        let (mut events, mut json, mut index) = (batch.events.clone(), batch.json.clone(), *at);
        *at += 1;
        let left = (events.len() - *at) as u64;
        let id = (batch.numbered || left == 0).then(|| batch.seq - left);

        let event = &events[index];
        self.ended = match event.state() {
            None => matches!(event, Event::Message(_)),
            Some(TaskState::InputRequired) => self.until != Until::End,
            Some(TaskState::AuthRequired) => self.until == Until::Pause,
            Some(state) => state.is_terminal(),
        };
        if let (Event::Task(task), Some(_)) = (event, self.history_length) {
            (events, json, index) = ([Event::Task(self.trimmed(task.clone()))].into(), None, 0);
        }
        Some(Entry { events, json, index, id, last: self.ended })
    }
}

impl futures_core::Stream for EventStream {
    type Item = Result<Entry, Error>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Option<Self::Item>> {
        self.poll_entry(cx)
    }
}

impl Drop for EventStream {
    fn drop(&mut self) {
        self.feed.leave(self.slot);
    }
}

impl fmt::Debug for EventStream {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("EventStream").field("task", &self.feed.key.id).finish_non_exhaustive()
    }
}
