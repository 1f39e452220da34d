//! One record.

use std::sync::Arc;

use a2a_types::{TaskId, TaskState};

use super::log::Log;
use super::order::{Rank, Slot};
use crate::store::{Commit, Head, Record, Scope, StoreError, TaskKey};

/// What the allocator and the indexes add to a record.
const ENTRY_BYTES: usize = size_of::<Entry>() + 128;

pub(super) struct Entry {
    pub(super) scope: Arc<Scope>,
    /// Of its key.
    pub(super) hash: u32,
    pub(super) state: TaskState,
    pub(super) updated: i64,
    pub(super) visible: bool,
    pub(super) seq: u64,
    pub(super) log: Log,
    /// Its newest claim.
    pub(super) claim: Option<Slot>,
}

impl Entry {
    /// A record whose `log` already holds the commit.
    pub(super) fn new(scope: Arc<Scope>, hash: u32, commit: &Commit, log: Log) -> Self {
        let Head { state, updated, visible, .. } = commit.head;
        Self {
            scope,
            hash,
            state,
            updated,
            visible,
            seq: commit.events.len() as u64,
            log,
            claim: None,
        }
    }

    pub(super) fn id(&self) -> &str {
        self.log.ids()[0]
    }

    pub(super) fn context_id(&self) -> &str {
        self.log.ids()[1]
    }

    pub(super) fn has(&self, key: &TaskKey) -> bool {
        key.id == self.id() && *self.scope == key.scope
    }

    pub(super) fn key(&self) -> TaskKey {
        self.scope.key(self.id())
    }

    pub(super) fn rank(&self, slot: Slot) -> Rank {
        Rank::new(self.visible.then_some(self.state), (self.updated, self.hash, slot))
    }

    pub(super) fn bytes(&self) -> usize {
        ENTRY_BYTES + self.log.bytes()
    }

    pub(super) fn takes(&self, commit: &Commit) -> bool {
        !self.state.is_terminal() && (commit.force || self.seq == commit.after)
    }

    /// Returns the log that `compacted`, which already holds the commit, replaced.
    pub(super) fn apply(&mut self, commit: &Commit, compacted: Option<Log>) -> Option<Log> {
        Head { state: self.state, updated: self.updated, visible: self.visible, .. } = commit.head;
        if compacted.is_none() {
            self.log.push(self.seq, commit);
        }
        self.seq += commit.events.len() as u64;
        compacted.map(|log| std::mem::replace(&mut self.log, log))
    }

    /// A copy with at least the events after number `after`. It is quick to make under the lock,
    /// and is decoded outside it.
    pub(super) fn share(&self, after: u64) -> Self {
        Self { scope: self.scope.clone(), log: self.log.after(after), ..*self }
    }

    pub(super) fn into_record(self, after: u64, artifacts: bool) -> Result<Record, StoreError> {
        let Self { state, updated, visible, seq, .. } = self;
        let head = Head { context_id: self.context_id().into(), state, updated, visible };
        let failed = |error: serde_json::Error| StoreError::Failed(error.into());
        let events = if after < seq {
            self.log.events(after, artifacts).map_err(failed)?
        } else {
            Vec::new()
        };
        Ok(Record { head, seq, events, notes: self.log.into_notes().map_err(failed)? })
    }

    /// As an item of a [`JsonPage`](crate::store::JsonPage).
    pub(super) fn into_json(self, artifacts: bool) -> Result<((i64, TaskId), String), StoreError> {
        let place = (self.updated, self.id().into());
        if let Some(json) = self.log.json(artifacts) {
            return Ok((place, json));
        }
        let mut task = self.into_record(0, artifacts)?.into_task();
        task.artifacts.retain(|_| artifacts);
        Ok((place, serde_json::to_string(&task).expect("tasks always encode")))
    }
}
