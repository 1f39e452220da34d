//! One scope's indexes: its tasks in order, and its conversations.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::order::{Order, Rank, Slot};

#[derive(Default)]
pub(super) struct Shelf {
    /// The visible records.
    pub(super) tasks: Order,
    /// By a keyed hash of the context's id. Whoever reads one tells a collision apart.
    contexts: HashTable<(u64, Members)>,
}

/// Most conversations have one record, which needs no order.
pub(super) enum Members {
    One(Slot),
    Many(Box<Order>),
}

impl Shelf {
    pub(super) fn is_empty(&self) -> bool {
        self.contexts.is_empty()
    }

    pub(super) fn context(&self, hash: u64) -> Option<&Members> {
        self.contexts.find(hash, |(known, _)| *known == hash).map(|(_, members)| members)
    }

    /// Adds a record. `rank_of` gives the rank of one that is already here.
    pub(super) fn insert(&mut self, context: u64, rank: Rank, rank_of: impl FnOnce(Slot) -> Rank) {
        if rank.is_visible() {
            self.tasks.insert(rank);
        }
        let members = match self.contexts.entry(context, |e| e.0 == context, |e| e.0) {
            Entry::Vacant(entry) => {
                entry.insert((context, Members::One(rank.place.2)));
                return;
            }
            Entry::Occupied(entry) => &mut entry.into_mut().1,
        };
        if let Members::One(first) = members {
            *members = Members::Many(Order::of(rank_of(*first)).into());
        }
        if let Members::Many(order) = members {
            order.insert(rank);
        }
    }

    pub(super) fn reorder(&mut self, context: u64, old: Rank, new: Rank) {
        if old.is_visible() {
            self.tasks.remove(old);
        }
        if new.is_visible() {
            self.tasks.insert(new);
        }
        if let Some((_, Members::Many(order))) = self.contexts.find_mut(context, |e| e.0 == context)
        {
            order.remove(old);
            order.insert(new);
        }
    }

    pub(super) fn remove(&mut self, context: u64, rank: Rank) {
        self.tasks.remove(rank);
        let Ok(mut entry) = self.contexts.find_entry(context, |e| e.0 == context) else { return };
        if let Members::Many(order) = &mut entry.get_mut().1 {
            order.remove(rank);
            if !order.is_empty() {
                return;
            }
        }
        entry.remove();
    }
}
