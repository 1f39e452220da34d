//! Slots by hash, in eight bytes each. The caller tells apart those whose hashes are equal.

use hashbrown::HashTable;

use super::order::Slot;

#[derive(Default)]
pub(super) struct Table(HashTable<(u32, Slot)>);

/// hashbrown uses both ends of a hash.
fn wide(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Table {
    pub(super) fn find(&self, hash: u32) -> impl Iterator<Item = Slot> {
        self.0.iter_hash(wide(hash)).filter(move |listed| listed.0 == hash).map(|listed| listed.1)
    }

    pub(super) fn insert(&mut self, hash: u32, slot: Slot) {
        self.0.insert_unique(wide(hash), (hash, slot), |(hash, _)| wide(*hash));
    }

    pub(super) fn remove(&mut self, hash: u32, slot: Slot) {
        if let Ok(listed) = self.0.find_entry(wide(hash), |listed| *listed == (hash, slot)) {
            listed.remove();
        }
    }
}
