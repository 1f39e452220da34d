//! The duplicate keys that records have claimed.

use slab::Slab;
use tokio::time::Instant;

use super::order::Slot;
use super::table::Table;
use crate::store::{Claim, Digest};

/// They are kept together: many small, lasting allocations would scatter all the passing ones.
#[derive(Default)]
pub(super) struct Claims {
    all: Slab<Claimed>,
    /// By the hash of scope and key.
    table: Table,
}

struct Claimed {
    claim: Claim,
    at: Instant,
    hash: u32,
    record: Slot,
    /// The same record's claim before this one.
    earlier: Option<Slot>,
}

impl Claims {
    /// The live claims on a key, in whichever scope: each one's record, and its message's digest.
    pub(super) fn on(&self, hash: u32, key: Digest) -> impl Iterator<Item = (Slot, Digest)> {
        let claims = self.table.find(hash).map(|slot| &self.all[slot as usize]);
        let live =
            claims.filter(move |known| known.claim.key == key && known.at.elapsed() < Claim::LIFE);
        live.map(|known| (known.record, known.claim.message))
    }

    /// Adds a claim, and makes it the `newest` of its record.
    pub(super) fn add(&mut self, hash: u32, claim: Claim, record: Slot, newest: &mut Option<Slot>) {
        let slot =
            self.all.insert(Claimed { claim, at: Instant::now(), hash, record, earlier: *newest })
                as Slot;
        self.table.insert(hash, slot);
        *newest = Some(slot);
    }

    /// Removes all of a record's claims.
    pub(super) fn remove(&mut self, mut newest: Option<Slot>) {
        while let Some(slot) = newest {
            let claimed = self.all.remove(slot as usize);
            self.table.remove(claimed.hash, slot);
            newest = claimed.earlier;
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.all.len() * (size_of::<Claimed>() + 16)
    }
}
