//! Appends to one task's log: commit first, then tell the feed.

use std::sync::Arc;
use std::time::Duration;

use a2a_types::{Event, Message, Role, StatusUpdate, TaskState, TaskStatus, Timestamp};
use tokio::time::Instant;

use super::feed::Feed;
use super::{Notes, Runtime};
use crate::lock;
use crate::store::{Claim, Commit, Head, Record, StoreError};

pub(super) struct Writer {
    pub(super) runtime: Arc<Runtime>,
    pub(super) feed: Arc<Feed>,
    /// The number of the last event that this writer knows to be committed.
    pub(super) seq: u64,
    pub(super) head: Head,
    pub(super) notes: Notes,
    /// Whether the next commit must carry the notes.
    pub(super) notes_changed: bool,
    /// Whether this is the running turn's writer.
    pub(super) driving: bool,
    /// See [`Commit::force`].
    pub(super) force: bool,
}

impl Writer {
    /// A writer that goes on from the end of `record`.
    pub(super) fn after(
        runtime: &Arc<Runtime>,
        feed: &Arc<Feed>,
        record: &Record,
    ) -> Result<Self, StoreError> {
        Ok(Self {
            runtime: runtime.clone(),
            feed: feed.clone(),
            seq: record.seq,
            head: Head { visible: true, ..record.head.clone() },
            notes: Notes::read(&record.notes)?,
            notes_changed: true,
            driving: false,
            force: false,
        })
    }

    /// A status update of this task. Plain text is a message from the agent.
    pub(super) fn status(&self, state: TaskState, message: Option<Message>) -> Event {
        let (task_id, context_id) = (self.feed.key.id.clone(), self.head.context_id.clone());
        let message = message.map(|message| Message {
            task_id: Some(task_id.clone()),
            context_id: Some(context_id.clone()),
            role: if message.role == Role::Unspecified { Role::Agent } else { message.role },
            ..message
        });
        let status = TaskStatus { state, message, timestamp: None };
        Event::Status(StatusUpdate { task_id, context_id, status, ..Default::default() })
    }

    /// Commits `events`, and returns them as they were committed.
    pub(super) async fn append(
        &mut self,
        mut events: Vec<Event>,
        claim: Option<Claim>,
    ) -> Result<Arc<[Event]>, StoreError> {
        let attempt = self.notes.live.as_ref().map(|live| live.started);
        let active = self.notes.live.as_ref().map_or(&[][..], |live| &live.input.extensions);
        // The runtime's own events go on without the extension, or its task could never end.
        let spoiled = !self.runtime.extensions.on_events(active, &mut events) && self.driving;
        self.stamp(&mut events);
        if self.head.state.is_terminal() {
            self.notes_changed |= self.notes.live.take().is_some();
        }
        let resumable = self.head.state == TaskState::AuthRequired;
        self.notes_changed |= resumable;
        let commit = Commit {
            key: self.feed.key.clone(),
            after: self.seq,
            force: self.force,
            events: events.into(),
            head: self.head.clone(),
            // A forced commit may follow others that this writer has not seen, with newer notes.
            notes: (std::mem::take(&mut self.notes_changed) && !self.force)
                .then(|| self.notes.write(resumable || self.runtime.reruns > 0)),
            claim,
            replica: self.runtime.replica,
        };
        let panicked = || Err(StoreError::Failed("an extension panicked".into()));
        match if spoiled { panicked() } else { self.commit(&commit).await } {
            Ok(seq) => {
                self.seq = seq;
                self.feed.publish(&commit.events, self.seq, self.head.visible, self.driving);
                Ok(commit.events)
            }
            Err(error @ (StoreError::Conflict | StoreError::Duplicate)) => Err(error),
            Err(error) => {
                // The task may be left running under this replica's lease, which stays valid.
                let held = self.driving || !self.head.state.ends_turn();
                let orphan = attempt.filter(|_| held).map(|attempt| (commit.key, attempt));
                lock(&self.runtime.orphans).extend(orphan);
                Err(error)
            }
        }
    }

    /// Gives the statuses among `events` the time, and brings the head up to date with them.
    fn stamp(&mut self, events: &mut [Event]) {
        let mut timestamp = None;
        for event in events {
            let status = match event {
                Event::Task(task) => &mut task.status,
                Event::Status(update) => &mut update.status,
                Event::Message(_) | Event::Artifact(_) => continue,
            };
            if timestamp.is_none() {
                // Replicas' clocks differ a little, but a task's own times never go back.
                self.head.updated = self.runtime.tick().max(self.head.updated + 1);
                timestamp = Timestamp::from_nanos(i128::from(self.head.updated / 1000) * 1_000_000);
            }
            (status.timestamp, self.head.state) = (timestamp, status.state);
        }
    }

    /// Rides out a short outage, such as a database's restart.
    async fn commit(&self, commit: &Commit) -> Result<u64, StoreError> {
        match self.runtime.store.commit(commit).await {
            failed @ Err(StoreError::Unavailable(_)) => Box::pin(self.retry(commit, failed)).await,
            result => result,
        }
    }

    async fn retry(
        &self,
        commit: &Commit,
        mut result: Result<u64, StoreError>,
    ) -> Result<u64, StoreError> {
        let store = &self.runtime.store;
        let (mut deadline, mut pause) = (None, Duration::from_millis(20));
        while let Err(StoreError::Unavailable(_)) = result {
            let patience = self.runtime.limits.lease / 2;
            if Instant::now() + pause > *deadline.get_or_insert_with(|| Instant::now() + patience) {
                break;
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(500));
            result = match store.commit(commit).await {
                // The first try may have landed after all, and be what is now in the way.
                Err(refusal @ (StoreError::Conflict | StoreError::Duplicate)) => {
                    let record = store.read(&commit.key, commit.after).await;
                    record.and_then(|record| landed(commit, record).ok_or(refusal))
                }
                result => result,
            };
        }
        result
    }
}

/// The number of the commit's last event, if `record` shows that it was applied.
fn landed(commit: &Commit, record: Option<Record>) -> Option<u64> {
    let (record, seq) = (record?, commit.after + commit.events.len() as u64);
    let listed = !commit.events.is_empty() && record.events.starts_with(&commit.events);
    // The second form also holds if the task has been compacted since.
    (listed || (record.seq == seq && record.head == commit.head)).then_some(seq)
}
