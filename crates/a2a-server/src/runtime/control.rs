//! What callers do to a task from outside its turn: follow it, cancel it, delete it.

use std::sync::Arc;

use a2a_types::{Error, ErrorKind, Event, Task, TaskState};

use super::admit::unsupported;
use super::launch::uninterrupted;
use super::writer::Writer;
use super::{EventStream, Runtime, shutting_down};
use crate::store::{Record, Scope, Selection, StoreError, TaskKey};

impl Runtime {
    /// The whole record, and a stream that holds every event after it (and perhaps some of it).
    pub(super) async fn open(
        &self,
        key: &TaskKey,
    ) -> Result<Option<(Record, EventStream)>, StoreError> {
        loop {
            // The stream comes first, so that nothing falls between it and the read.
            let events = EventStream::new(self.hub.feed(key));
            let Some(record) = self.store.read(key, 0).await? else { return Ok(None) };
            let feed = events.feed();
            // A turn here is about to pass on the very events that the store has just compacted.
            let compacted = record.head.state.is_terminal() && record.events.len() == 1;
            if feed.following().is_none_or(|seq| seq < record.seq)
                && !(compacted && feed.is_driven())
            {
                feed.publish(
                    &record.events.as_slice().into(),
                    record.seq,
                    record.head.visible,
                    false,
                );
            }
            if !feed.skipped_past(record.seq) {
                return Ok(Some((record, events)));
            }
        }
    }

    pub(super) async fn open_visible(&self, key: &TaskKey) -> Result<(Record, EventStream), Error> {
        let opened = self.open(key).await?.filter(|(record, _)| record.head.visible);
        opened.ok_or_else(|| Error::task_not_found(&key.id))
    }

    /// The task as it is now, or as it was at event `from`, and then what follows.
    pub(crate) async fn subscribe(
        &self,
        key: &TaskKey,
        from: Option<u64>,
    ) -> Result<EventStream, Error> {
        let (mut record, events) = self.open_visible(key).await?;
        if record.head.state.is_terminal() {
            return Err(unsupported(&key.id, record.head.state, "be subscribed to"));
        } else if *self.closed.borrow() {
            return Err(shutting_down());
        }
        let seq = record.seq;
        let from = from.filter(|from| (1..seq).contains(from)).unwrap_or(seq);
        let missed = record.events.split_off(record.events.len().min(from as usize));
        let opening = std::iter::once(Event::Task(record.into_task())).chain(missed);
        Ok(events.opening(opening.collect::<Arc<[_]>>(), seq))
    }

    /// The state that a task ends in, unless it is deleted or this server stops first.
    pub(crate) fn end_of(&self, key: &TaskKey) -> impl Future<Output = Option<TaskState>> + use<> {
        let (feed, mut closed) = (self.hub.feed(key), self.closed.subscribe());
        // The turn that made this feed may be over, so that it has yet to be filled.
        feed.refresh();
        async move {
            while !feed.is_finished() {
                // A stream is held only to wait on, and an error on it may pass.
                let mut news = EventStream::new(feed.clone());
                tokio::select! {
                    _ = news.next(), if !feed.is_finished() => {}
                    _ = closed.wait_for(|closed| *closed), if !feed.is_finished() => return None,
                    else => {}
                }
            }
            Some(feed.state()).filter(|state| state.is_terminal())
        }
    }

    /// Cancels a task. One that is already canceled is returned only if `idempotent`.
    pub(crate) async fn cancel(
        self: &Arc<Self>,
        key: TaskKey,
        idempotent: bool,
    ) -> Result<Task, Error> {
        let runtime = self.clone();
        uninterrupted(async move { runtime.commit_cancel(&key, idempotent).await }).await
    }

    async fn commit_cancel(
        self: &Arc<Self>,
        key: &TaskKey,
        idempotent: bool,
    ) -> Result<Task, Error> {
        let (mut force, mut canceled) = (false, false);
        loop {
            let (mut record, events) = self.open_visible(key).await?;
            match record.head.state {
                TaskState::Canceled if idempotent || canceled => return Ok(record.into_task()),
                state if state.is_terminal() => {
                    let message = format!("task {:?} is already {state}", key.id);
                    return Err(Error::new(ErrorKind::TaskNotCancelable, message));
                }
                _ => {}
            }
            let mut writer = Writer { force, ..Writer::after(self, events.feed(), &record)? };
            match writer.append(vec![writer.status(TaskState::Canceled, None)], None).await {
                Ok(_) if force => canceled = true,
                Ok(event) => {
                    record.events.extend_from_slice(&event);
                    return Ok(record.into_task());
                }
                Err(StoreError::Conflict) => force = true,
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// Deletes records, stops their turns and ends their streams. Returns how many there were.
    pub(crate) async fn delete(
        self: &Arc<Self>,
        scope: Scope,
        selection: Selection,
    ) -> Result<usize, StoreError> {
        let runtime = self.clone();
        uninterrupted(async move {
            let deleted = runtime.store.delete(&scope, &selection).await?;
            deleted
                .iter()
                .filter_map(|id| runtime.hub.find(&scope.key(id)))
                .for_each(|feed| feed.deleted());
            Ok(deleted.len())
        })
        .await
    }
}
