//! The store that keeps tasks in this process, within a budget.

mod hooks;
mod index;
mod log;
mod shelf;

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::sync::Mutex;
use std::time::Duration;

use a2a_types::TaskId;
use tokio::time::Instant;

use self::hooks::Hooks;
use self::log::Log;
use self::shelf::Shelf;
use super::{
    Commit, Digest, Hook, HookChange, Overdue, Page, Query, Record, ReplicaId, Scope, Selection,
    Store, StoreError, TaskKey,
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
    shelves: HashMap<Scope, Shelf>,
    /// Tasks that are running or paused, with their last writer.
    unfinished: HashMap<TaskKey, ReplicaId>,
    /// In the order that they finished. A deleted record stays here until its turn comes.
    finished: VecDeque<TaskKey>,
    hooks: Hooks,
    leases: HashMap<ReplicaId, Instant>,
    bytes: usize,
}

/// What a key in `finished` costs once its record has gone.
const QUEUED_BYTES: usize = size_of::<TaskKey>() + 64;

impl MemoryStore {
    /// A store with a budget of 512 MiB.
    pub fn new() -> Self {
        Self::with_budget(512 << 20)
    }

    /// A store that holds about this many bytes.
    pub fn with_budget(bytes: usize) -> Self {
        Self { budget: bytes, state: Mutex::default() }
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
    fn entry(&self, key: &TaskKey) -> Option<&shelf::Entry> {
        self.shelves.get(&key.scope)?.get(&key.id)
    }

    /// Changes a shelf, and keeps the total size right.
    fn change<T>(&mut self, scope: &Scope, change: impl FnOnce(&mut Shelf) -> T) -> T {
        let shelf = self.shelves.entry(scope.clone()).or_default();
        self.bytes -= shelf.bytes(scope);
        let result = change(shelf);
        self.bytes += shelf.bytes(scope);
        if shelf.is_empty() {
            self.shelves.remove(scope);
        }
        result
    }

    fn evict(&mut self, budget: usize) {
        while self.size() > budget
            && let Some(key) = self.finished.pop_front()
        {
            self.bytes -= QUEUED_BYTES;
            // The id may have been deleted and used again. One that is owed is queued again later.
            if !self.unfinished.contains_key(&key) && !self.hooks.are_owed(&key) {
                self.change(&key.scope, |shelf| shelf.remove(&key.id));
                self.hooks.remove(&key);
            }
        }
    }

    fn size(&self) -> usize {
        self.bytes + self.hooks.bytes
    }

    fn queue(&mut self, key: &TaskKey) {
        self.finished.push_back(key.clone());
        self.bytes += QUEUED_BYTES;
    }
}

fn is_alive(leases: &HashMap<ReplicaId, Instant>, replica: ReplicaId) -> bool {
    leases.get(&replica).is_some_and(|end| *end > Instant::now())
}

impl Store for MemoryStore {
    async fn commit(&self, commit: &Commit) -> Result<u64, StoreError> {
        let Commit { key, head, .. } = commit;
        // Folding a long log takes a while, so it happens outside the lock; if the log moves on
        // meanwhile, the commit is refused below. A forced commit must not be, and keeps the lock.
        let held = commit.force.then(|| lock(&self.state));
        let compacted = head.state.is_terminal().then(|| {
            let log = |state: &State| state.entry(key).map(|entry| entry.log.after(0));
            let earlier = match &held {
                Some(state) => log(state),
                None if commit.after > 0 => log(&lock(&self.state)),
                None => None,
            };
            Log::compact(earlier.unwrap_or_default(), &commit.events)
        });

        let mut state = held.unwrap_or_else(|| lock(&self.state));
        // The log stays as it is while a webhook has a place in it.
        let compacted = compacted.filter(|_| !state.hooks.are_owed(key));
        let (seq, replaced) = state.change(&key.scope, |shelf| shelf.commit(commit, compacted))?;
        if head.state.is_terminal() {
            if commit.after > 0 {
                state.unfinished.remove(key);
            }
            state.queue(key);
        } else if commit.notes.is_some() {
            // A new holder always starts a turn or an attempt, and so writes notes.
            state.unfinished.insert(key.clone(), commit.replica);
        }
        state.evict(self.budget);
        drop((state, replaced));
        Ok(seq)
    }

    async fn read(&self, key: &TaskKey, after: u64) -> Result<Option<Record>, StoreError> {
        let entry = lock(&self.state).entry(key).map(|entry| entry.share(after));
        entry.map(|entry| entry.into_record(&key.id, after, true)).transpose()
    }

    async fn list(&self, query: &Query) -> Result<Page, StoreError> {
        let listed = lock(&self.state).shelves.get_mut(&query.scope).map(|shelf| shelf.list(query));
        let (entries, total) = listed.unwrap_or_default();
        let records =
            entries.into_iter().map(|(id, entry)| entry.into_record(&id, 0, query.artifacts));
        Ok(Page { records: records.collect::<Result<_, _>>()?, total })
    }

    async fn claimed(
        &self,
        scope: &Scope,
        key: Digest,
    ) -> Result<Option<(TaskId, Digest)>, StoreError> {
        Ok(lock(&self.state).shelves.get(scope).and_then(|shelf| shelf.claimed(key)))
    }

    async fn delete(
        &self,
        scope: &Scope,
        selection: &Selection,
    ) -> Result<Vec<TaskId>, StoreError> {
        let mut state = lock(&self.state);
        let deleted = state.change(scope, |shelf| shelf.delete(selection));
        for id in &deleted {
            state.unfinished.remove(&scope.key(id));
            state.hooks.remove(&scope.key(id));
        }
        Ok(deleted)
    }

    async fn renew(&self, replica: ReplicaId, lease: Duration) -> Result<(), StoreError> {
        lock(&self.state).leases.insert(replica, Instant::now() + lease);
        Ok(())
    }

    async fn overdue(&self, overdue: &Overdue) -> Result<Vec<(TaskKey, u64)>, StoreError> {
        let state = lock(&self.state);
        let alive =
            |holder: &ReplicaId| *holder == overdue.replica || is_alive(&state.leases, *holder);
        let tasks = state.unfinished.iter().filter_map(|(key, holder)| {
            let shelf::Entry { head, seq, .. } = state.entry(key)?;
            let paused_too_long = head.updated < overdue.paused_before;
            let late = if head.state.is_paused() { paused_too_long } else { !alive(holder) };
            late.then(|| (key.clone(), *seq))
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
        let Some(finished) = state.entry(key).map(|entry| entry.head.state.is_terminal()) else {
            return Ok(None);
        };
        let was_owed = state.hooks.are_owed(key);
        let changed = state.hooks.change(key, change);
        if finished && was_owed && !state.hooks.are_owed(key) {
            state.change(&key.scope, |shelf| shelf.compact(&key.id));
            state.queue(key);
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
