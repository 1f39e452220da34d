//! One scope's records and claims.

use std::collections::HashMap;
use std::collections::hash_map::Entry as Slot;

use a2a_types::{Json, TaskId};
use tokio::time::Instant;

use super::index::Index;
use super::log::Log;
use crate::store::{Claim, Commit, Digest, Head, Query, Record, Scope, Selection, StoreError};

/// What the maps and indexes add to a record, to a claim and to a scope.
const ENTRY_BYTES: usize = size_of::<Entry>() + 300;
const CLAIM_BYTES: usize = 128;
const SHELF_BYTES: usize = 1024;

#[derive(Default)]
pub(super) struct Shelf {
    entries: HashMap<TaskId, Box<Entry>>,
    claims: HashMap<Digest, (TaskId, Digest, Instant)>,
    index: Index,
    bytes: usize,
}

pub(super) struct Entry {
    pub(super) head: Head,
    pub(super) seq: u64,
    pub(super) log: Log,
    log_bytes: usize,
    notes: Json,
    claims: Vec<Digest>,
}

impl Entry {
    /// A copy that is quick to make under the lock, and can be decoded outside it.
    pub(super) fn share(&self, after: u64) -> Self {
        let log = if after < self.seq { self.log.after(after) } else { Log::default() };
        Self {
            head: self.head.clone(),
            notes: self.notes.clone(),
            log,
            claims: Vec::new(),
            ..*self
        }
    }

    pub(super) fn into_record(
        self,
        id: &TaskId,
        after: u64,
        artifacts: bool,
    ) -> Result<Record, StoreError> {
        let Self { head, seq, log, notes, .. } = self;
        Ok(Record {
            events: log.into_events(after, (id, &head.context_id), artifacts)?,
            head,
            notes,
            seq,
        })
    }

    fn takes(&self, commit: &Commit) -> bool {
        !self.head.state.is_terminal() && (commit.force || self.seq == commit.after)
    }

    fn bytes(&self, id: &TaskId) -> usize {
        let texts = id.len() + self.head.context_id.len() + self.notes.as_str().len();
        ENTRY_BYTES + self.log_bytes + texts + self.claims.len() * CLAIM_BYTES
    }
}

impl Shelf {
    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn bytes(&self, scope: &Scope) -> usize {
        let own = SHELF_BYTES + scope.tenant.len() + scope.owner.len();
        if self.is_empty() { 0 } else { self.bytes + own }
    }

    pub(super) fn get(&self, id: &TaskId) -> Option<&Entry> {
        self.entries.get(id).map(|entry| &**entry)
    }

    pub(super) fn claimed(&self, key: Digest) -> Option<(TaskId, Digest)> {
        let (id, message, at) = self.claims.get(&key)?;
        (at.elapsed() < Claim::LIFE).then(|| (id.clone(), *message))
    }

    /// Applies a commit. It returns the last event's number, and the log that `compacted` replaced,
    /// to be freed outside the lock.
    pub(super) fn commit(
        &mut self,
        commit: &Commit,
        compacted: Option<(Log, usize)>,
    ) -> Result<(u64, Option<Log>), StoreError> {
        let (id, head) = (&commit.key.id, &commit.head);
        if commit.claim.is_some_and(|claim| self.claimed(claim.key).is_some()) {
            return Err(StoreError::Duplicate);
        }
        let entry = match self.entries.entry(id.clone()) {
            Slot::Occupied(slot) if slot.get().takes(commit) => {
                let entry = slot.into_mut();
                self.bytes -= entry.bytes(id);
                if entry.head != *head {
                    self.index.remove(id, &std::mem::replace(&mut entry.head, head.clone()));
                    self.index.insert(id, head);
                }
                if let Some(notes) = &commit.notes {
                    entry.notes = notes.clone();
                }
                entry
            }
            Slot::Vacant(slot) if commit.after == 0 => {
                self.index.insert(id, head);
                let (notes, log) = (commit.notes.clone().unwrap_or_default(), Log::default());
                let head = head.clone();
                slot.insert(Entry { head, seq: 0, log, log_bytes: 0, notes, claims: vec![] }.into())
            }
            _ => return Err(StoreError::Conflict),
        };

        if let Some(claim) = commit.claim {
            entry.claims.reserve_exact(1);
            entry.claims.push(claim.key);
            self.claims.insert(claim.key, (id.clone(), claim.message, Instant::now()));
        }
        let mut replaced = None;
        match compacted {
            Some((log, bytes)) => {
                replaced = Some(std::mem::replace(&mut entry.log, log));
                entry.log_bytes = bytes;
            }
            None => entry.log_bytes += entry.log.push(entry.seq, &commit.events),
        }
        entry.seq += commit.events.len() as u64;
        self.bytes += entry.bytes(id);
        Ok((entry.seq, replaced))
    }

    /// Compacts a finished task's log, if that was put off.
    pub(super) fn compact(&mut self, id: &TaskId) {
        if let Some(entry) =
            self.entries.get_mut(id).filter(|entry| matches!(entry.log, Log::Batches(_)))
        {
            self.bytes -= entry.log_bytes;
            (entry.log, entry.log_bytes) = Log::compact(std::mem::take(&mut entry.log), &[]);
            self.bytes += entry.log_bytes;
        }
    }

    pub(super) fn remove(&mut self, id: &TaskId) -> bool {
        let Some(entry) = self.entries.remove(id) else { return false };
        self.index.remove(id, &entry.head);
        self.bytes -= entry.bytes(id);
        for key in &entry.claims {
            // A claim that expired may have passed to another record.
            if self.claims.get(key).is_some_and(|claim| claim.0 == *id) {
                self.claims.remove(key);
            }
        }
        true
    }

    pub(super) fn delete(&mut self, selection: &Selection) -> Vec<TaskId> {
        let mut ids = match selection {
            Selection::Task(id) => vec![id.clone()],
            Selection::Context(id) => {
                let (context_id, limit) = (Some(id.clone()), usize::MAX);
                let query = Query { context_id, limit, conversation: true, ..Query::default() };
                self.page(&query).map(|(id, _)| id.clone()).collect()
            }
        };
        ids.retain(|id| self.remove(id));
        ids
    }

    pub(super) fn list(&mut self, query: &Query) -> (Vec<(TaskId, Entry)>, u64) {
        let total = if query.conversation { 0 } else { self.index.total(query) };
        (self.page(query).map(|(id, entry)| (id.clone(), entry.share(0))).collect(), total)
    }

    fn page<'a>(&'a self, query: &'a Query) -> impl Iterator<Item = (&'a TaskId, &'a Entry)> {
        let entries = self.index.page(query).into_iter().filter_map(|id| Some((id, self.get(id)?)));
        let context = query.context_id.as_ref();
        entries.filter(move |(_, entry)| context.is_none_or(|id| *id == entry.head.context_id))
    }
}
