//! Every record, kept in one place and found by its key or through its scope's [`Shelf`].

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use a2a_types::TaskId;
use slab::Slab;

use super::claims::Claims;
use super::entry::Entry;
use super::log::Log;
use super::order::{Order, Slot};
use super::shelf::{Members, Shelf};
use super::table::Table;
use crate::store::{Commit, Digest, Query, Scope, StoreError, TaskKey};

/// What a scope costs besides its records.
const SHELF_BYTES: usize = 1024;

#[derive(Default)]
pub(super) struct Records {
    entries: Slab<Entry>,
    keys: Table,
    claims: Claims,
    /// Boxed, since a table has room for more than it holds.
    shelves: HashMap<Scope, (Arc<Scope>, Box<Shelf>)>,
    hasher: RandomState,
    bytes: usize,
}

fn shelf_bytes(scope: &Scope) -> usize {
    SHELF_BYTES + scope.tenant.len() + scope.owner.len()
}

impl Records {
    pub(super) fn bytes(&self) -> usize {
        self.bytes + self.claims.bytes()
    }

    pub(super) fn at(&self, slot: Slot) -> Option<&Entry> {
        self.entries.get(slot as usize)
    }

    pub(super) fn get(&self, key: &TaskKey) -> Option<&Entry> {
        self.at(self.slot(key)?)
    }

    pub(super) fn slot(&self, key: &TaskKey) -> Option<Slot> {
        self.find(key, self.hash(key))
    }

    fn hash(&self, key: &TaskKey) -> u32 {
        self.hasher.hash_one(key) as u32
    }

    fn find(&self, key: &TaskKey, hash: u32) -> Option<Slot> {
        self.keys.find(hash).find(|slot| self.entries[*slot as usize].has(key))
    }

    pub(super) fn claimed(&self, scope: &Scope, key: Digest) -> Option<(TaskId, Digest)> {
        self.claims.on(self.claim_hash(scope, key), key).find_map(|(slot, message)| {
            Some((self.at(slot).filter(|entry| *entry.scope == *scope)?.id().into(), message))
        })
    }

    fn claim_hash(&self, scope: &Scope, key: Digest) -> u32 {
        self.hasher.hash_one((scope, key)) as u32
    }

    /// Applies a commit. It returns the record's slot, and the log that `compacted` replaced, to be
    /// freed outside the lock.
    pub(super) fn commit(
        &mut self,
        commit: &Commit,
        compacted: Option<Log>,
    ) -> Result<(Slot, Option<Log>), StoreError> {
        let key = &commit.key;
        if commit.claim.is_some_and(|claim| self.claimed(&key.scope, claim.key).is_some()) {
            return Err(StoreError::Duplicate);
        }
        let hash = self.hash(key);
        let (slot, replaced) = match self.find(key, hash) {
            Some(slot) if self.entries[slot as usize].takes(commit) => {
                (slot, self.append(slot, commit, compacted))
            }
            None if commit.after == 0 => (self.create(commit, hash, compacted)?, None),
            _ => return Err(StoreError::Conflict),
        };
        if let Some(claim) = commit.claim {
            let hash = self.claim_hash(&key.scope, claim.key);
            self.claims.add(hash, claim, slot, &mut self.entries[slot as usize].claim);
        }
        Ok((slot, replaced))
    }

    fn append(&mut self, slot: Slot, commit: &Commit, compacted: Option<Log>) -> Option<Log> {
        let entry = &mut self.entries[slot as usize];
        let old = entry.rank(slot);
        self.bytes -= entry.bytes();
        let replaced = entry.apply(commit, compacted);
        self.bytes += entry.bytes();
        if old != entry.rank(slot)
            && let Some((_, shelf)) = self.shelves.get_mut(&commit.key.scope)
        {
            shelf.reorder(self.hasher.hash_one(entry.context_id()), old, entry.rank(slot));
        }
        replaced
    }

    fn create(
        &mut self,
        commit: &Commit,
        hash: u32,
        compacted: Option<Log>,
    ) -> Result<Slot, StoreError> {
        let key = &commit.key;
        let slot = Slot::try_from(self.entries.vacant_key());
        let slot = slot.map_err(|_| StoreError::Failed("the store has too many records".into()))?;
        let (scope, shelf) = self.shelves.entry(key.scope.clone()).or_insert_with(|| {
            self.bytes += shelf_bytes(&key.scope);
            (key.scope.clone().into(), Box::default())
        });
        let entry =
            Entry::new(scope.clone(), hash, commit, compacted.unwrap_or_else(|| Log::new(commit)));
        let rank_of = |other: Slot| self.entries[other as usize].rank(other);
        shelf.insert(self.hasher.hash_one(entry.context_id()), entry.rank(slot), rank_of);
        self.keys.insert(hash, slot);
        self.bytes += entry.bytes();
        self.entries.insert(entry);
        Ok(slot)
    }

    /// Compacts a finished task's log, if that was put off.
    pub(super) fn compact(&mut self, slot: Slot) {
        let entry = &mut self.entries[slot as usize];
        self.bytes -= entry.bytes();
        entry.log.compact();
        self.bytes += entry.bytes();
    }

    pub(super) fn remove(&mut self, slot: Slot) -> TaskKey {
        let entry = self.entries.remove(slot as usize);
        self.bytes -= entry.bytes();
        self.keys.remove(entry.hash, slot);
        self.claims.remove(entry.claim);
        if let Some((_, shelf)) = self.shelves.get_mut(&*entry.scope) {
            shelf.remove(self.hasher.hash_one(entry.context_id()), entry.rank(slot));
            if shelf.is_empty() {
                self.shelves.remove(&*entry.scope);
                self.bytes -= shelf_bytes(&entry.scope);
            }
        }
        entry.key()
    }

    /// One page, and how many records match in all.
    pub(super) fn list(&self, query: &Query) -> (Vec<(Slot, &Entry)>, u64) {
        let Some((_, shelf)) = self.shelves.get(&query.scope) else { return Default::default() };
        let context = query.context_id.as_ref();
        let order = match context.map(|id| shelf.context(self.hasher.hash_one(id.as_str()))) {
            None => &shelf.tasks,
            Some(Some(Members::Many(order))) => order,
            Some(Some(Members::One(slot))) => &Order::of(self.entries[*slot as usize].rank(*slot)),
            Some(None) => return Default::default(),
        };
        let before = query.after.as_ref().map_or((i64::MAX, 0, 0), |(updated, id)| {
            (*updated, self.hash(&query.scope.key(id)), 0)
        });
        let page = order.page(query, before).map(|slot| (slot, &self.entries[slot as usize]));
        let page = page.filter(|(_, entry)| context.is_none_or(|id| *id == entry.context_id()));
        (page.collect(), if query.conversation { 0 } else { order.total(query) })
    }
}
