//! The store that keeps tasks in this process, within a budget.

mod claims;
mod entry;
mod hooks;
mod log;
mod order;
mod packed;
mod records;
mod shelf;
mod table;

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::sync::Mutex;
use std::time::Duration;

use a2a_types::TaskId;
use tokio::time::Instant;

use self::hooks::Hooks;
use self::log::Log;
use self::order::Slot;
use self::records::Records;
use super::{
    Commit, Digest, Hook, HookChange, JsonPage, Overdue, Page, Query, Record, ReplicaId, Scope,
    Selection, Store, StoreError, TaskKey,
};
use crate::lock;

/// Keeps tasks in memory, so they end with the process.
///
/// Past its budget it drops the records that finished first. It never drops a running or paused
/// task; when only those are left, the server refuses new work.
pub struct MemoryStore {
    budget: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    records: Records,
    /// Tasks that are running or paused, with their last writer.
    unfinished: HashMap<Slot, ReplicaId>,
    /// In the order that they finished. A deleted record stays here until its turn comes, and its
    /// slot may be used again, so each has its key's hash.
    finished: VecDeque<(Slot, u32)>,
    hooks: Hooks,
    leases: HashMap<ReplicaId, Instant>,
}

impl MemoryStore {
    /// A store with a budget of 512 MiB.
    pub fn new() -> Self {
        Self::with_budget(512 << 20)
    }

    /// A store that holds about this many bytes.
    pub fn with_budget(bytes: usize) -> Self {
        Self { budget: bytes, state: Mutex::default() }
    }

    fn page(&self, query: &Query) -> (Vec<entry::Entry>, u64) {
        let state = lock(&self.state);
        let (page, total) = state.records.list(query);
        (page.iter().map(|(_, entry)| entry.share(0)).collect(), total)
    }
}

impl Default for MemoryStore {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for MemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("MemoryStore").field("budget", &self.budget).finish_non_exhaustive()
    }
}

impl State {
    fn evict(&mut self, budget: usize) {
        while self.size() > budget
            && let Some((slot, hash)) = self.finished.pop_front()
        {
            // One that is owed is queued again later.
            let entry = self.records.at(slot).filter(|entry| entry.hash == hash);
            if entry.is_some_and(|e| e.state.is_terminal() && !self.hooks.are_owed(&e.key())) {
                self.hooks.remove(&self.records.remove(slot));
            }
        }
    }

    fn size(&self) -> usize {
        self.records.bytes() + self.hooks.bytes + self.finished.len() * size_of::<(Slot, u32)>()
    }

    fn queue(&mut self, slot: Slot) {
        self.finished.extend(self.records.at(slot).map(|entry| (slot, entry.hash)));
    }
}

fn is_alive(leases: &HashMap<ReplicaId, Instant>, replica: ReplicaId) -> bool {
    leases.get(&replica).is_some_and(|end| *end > Instant::now())
}

impl Store for MemoryStore {
    async fn commit(&self, commit: &Commit) -> Result<u64, StoreError> {
        let Commit { key, head, .. } = commit;
        // Folding a long log takes a while, so it happens outside the lock; if the log moves on
        // meanwhile, the commit is refused below. A forced commit must not be, and keeps the lock,
        // and a short log is quicker to fold than to copy.
        let short = commit.after > 0 && commit.after + commit.events.len() as u64 <= 8;
        let held = (commit.force || short).then(|| lock(&self.state));
        let compacted = head.state.is_terminal().then(|| match &held {
            Some(state) => Log::ending(state.records.get(key).map(|entry| &entry.log), commit),
            None if commit.after == 0 => Log::ending(None, commit),
            None => {
                let earlier = lock(&self.state).records.get(key).map(|entry| entry.log.after(0));
                Log::ending(earlier.as_ref(), commit)
            }
        });

        let mut state = held.unwrap_or_else(|| lock(&self.state));
        // The log stays as it is while a webhook has a place in it.
        let compacted = compacted.filter(|_| !state.hooks.are_owed(key));
        let (slot, replaced) = state.records.commit(commit, compacted)?;
        let seq = state.records.at(slot).map_or(0, |entry| entry.seq);
        if head.state.is_terminal() {
            if commit.after > 0 {
                state.unfinished.remove(&slot);
            }
            state.queue(slot);
        } else if commit.notes.is_some() {
            // A new holder always starts a turn or an attempt, and so writes notes.
            state.unfinished.insert(slot, commit.replica);
        }
        state.evict(self.budget);
        drop((state, replaced));
        Ok(seq)
    }

    async fn read(&self, key: &TaskKey, after: u64) -> Result<Option<Record>, StoreError> {
        let entry = lock(&self.state).records.get(key).map(|entry| entry.share(after));
        entry.map(|entry| entry.into_record(after, true)).transpose()
    }

    async fn list(&self, query: &Query) -> Result<Page, StoreError> {
        let (entries, total) = self.page(query);
        let records = entries.into_iter().map(|entry| entry.into_record(0, query.artifacts));
        Ok(Page { records: records.collect::<Result<_, _>>()?, total })
    }

    fn task_json(&self, key: &TaskKey) -> Option<String> {
        lock(&self.state).records.get(key).filter(|entry| entry.visible)?.log.json(true)
    }

    fn page_json(&self, query: &Query) -> Option<JsonPage> {
        let (entries, total) = self.page(query);
        let tasks = entries.into_iter().map(|entry| entry.into_json(query.artifacts).ok());
        Some(JsonPage { tasks: tasks.collect::<Option<_>>()?, total })
    }

    async fn claimed(
        &self,
        scope: &Scope,
        key: Digest,
    ) -> Result<Option<(TaskId, Digest)>, StoreError> {
        Ok(lock(&self.state).records.claimed(scope, key))
    }

    async fn delete(
        &self,
        scope: &Scope,
        selection: &Selection,
    ) -> Result<Vec<TaskId>, StoreError> {
        let State { records, unfinished, hooks, .. } = &mut *lock(&self.state);
        let slots: Vec<_> = match selection {
            Selection::Task(id) => records.slot(&scope.key(id)).into_iter().collect(),
            Selection::Context(id) => {
                let (scope, context_id, limit) = (scope.clone(), Some(id.clone()), usize::MAX);
                let all =
                    Query { scope, context_id, limit, conversation: true, ..Query::default() };
                records.list(&all).0.iter().map(|(slot, _)| *slot).collect()
            }
        };
        let delete = |slot| {
            let key = records.remove(slot);
            unfinished.remove(&slot);
            hooks.remove(&key);
            key.id
        };
        Ok(slots.into_iter().map(delete).collect())
    }

    async fn renew(&self, replica: ReplicaId, lease: Duration) -> Result<(), StoreError> {
        lock(&self.state).leases.insert(replica, Instant::now() + lease);
        Ok(())
    }

    async fn overdue(&self, overdue: &Overdue) -> Result<Vec<(TaskKey, u64)>, StoreError> {
        let state = lock(&self.state);
        let alive =
            |holder: &ReplicaId| *holder == overdue.replica || is_alive(&state.leases, *holder);
        let tasks = state.unfinished.iter().filter_map(|(slot, holder)| {
            let entry = state.records.at(*slot)?;
            let paused_too_long = entry.updated < overdue.paused_before;
            let late = if entry.state.is_paused() { paused_too_long } else { !alive(holder) };
            late.then(|| (entry.key(), entry.seq))
        });
        Ok(tasks.take(overdue.limit).collect())
    }

    async fn hooks(&self, key: &TaskKey) -> Result<Vec<Hook>, StoreError> {
        Ok(lock(&self.state).hooks.of(key))
    }

    async fn change_hook(
        &self,
        key: &TaskKey,
        change: &HookChange,
    ) -> Result<Option<Hook>, StoreError> {
        let mut state = lock(&self.state);
        let Some(slot) = state.records.slot(key) else { return Ok(None) };
        let finished = state.records.at(slot).is_some_and(|entry| entry.state.is_terminal());
        let was_owed = state.hooks.are_owed(key);
        let changed = state.hooks.change(key, change);
        if finished && was_owed && !state.hooks.are_owed(key) {
            state.records.compact(slot);
            state.queue(slot);
        }
        state.evict(self.budget);
        Ok(changed)
    }

    async fn adopt_hooks(
        &self,
        replica: ReplicaId,
        limit: usize,
    ) -> Result<Vec<(TaskKey, Hook)>, StoreError> {
        let State { hooks, leases, .. } = &mut *lock(&self.state);
        Ok(hooks.adopt(limit, |hook| {
            let left = hook.holder != replica && !is_alive(leases, hook.holder);
            hook.holder = if left { replica } else { hook.holder };
            left
        }))
    }

    fn has_room(&self) -> bool {
        lock(&self.state).size() <= self.budget
    }
}
