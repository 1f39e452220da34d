//! The order in which a set of records is listed.

use std::collections::BTreeSet;

use a2a_types::TaskState;

use crate::store::Query;

/// Where a record is kept.
pub(super) type Slot = u32;

/// When a record was updated, the hash of its key, which settles a tie, and where it is kept.
pub(super) type Place = (i64, u32, Slot);

/// The class of records that are not visible. Any other's is its state's number.
const HIDDEN: usize = 9;

/// What a record is filtered and sorted by.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Rank {
    class: usize,
    pub(super) place: Place,
}

impl Rank {
    /// Only a visible record has a state.
    pub(super) fn new(state: Option<TaskState>, place: Place) -> Self {
        Self { class: state.map_or(HIDDEN, |state| state as usize), place }
    }

    pub(super) fn is_visible(self) -> bool {
        self.class != HIDDEN
    }
}

#[derive(Default)]
pub(super) struct Order([BTreeSet<Place>; HIDDEN + 1]);

impl Order {
    pub(super) fn of(rank: Rank) -> Self {
        let mut order = Self::default();
        order.insert(rank);
        order
    }

    pub(super) fn insert(&mut self, rank: Rank) {
        self.0[rank.class].insert(rank.place);
    }

    pub(super) fn remove(&mut self, rank: Rank) {
        self.0[rank.class].remove(&rank.place);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.iter().all(BTreeSet::is_empty)
    }

    /// One page, newest first, of the records that sort below `before`.
    pub(super) fn page(&self, query: &Query, before: Place) -> impl Iterator<Item = Slot> + use<> {
        let from = (query.since.unwrap_or(i64::MIN), 0, 0);
        let mut page = Vec::new();
        for class in self.classes(query) {
            page.extend(class.range(from..before.max(from)).rev().take(query.limit));
        }
        page.sort_unstable_by(|a: &Place, b| b.cmp(a));
        page.into_iter().take(query.limit).map(|(.., slot)| slot)
    }

    pub(super) fn total(&self, query: &Query) -> u64 {
        let count = |class: &BTreeSet<Place>| {
            query.since.map_or(class.len(), |since| class.range((since, 0, 0)..).count())
        };
        self.classes(query).iter().map(count).sum::<usize>() as u64
    }

    fn classes(&self, query: &Query) -> &[BTreeSet<Place>] {
        match query.state {
            Some(state) => std::slice::from_ref(&self.0[state as usize]),
            None => &self.0[..HIDDEN + usize::from(query.conversation)],
        }
    }
}
