//! The order in which one scope's records are listed.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::ops::Bound;

use a2a_types::{ContextId, TaskId};

use crate::store::{Head, Query};

/// A set of records that sort together: the hash of their context (zero for the whole scope), and
/// their state's number (`HIDDEN` if they are not visible).
type Group = (u64, u8);

const HIDDEN: u8 = 9;

/// A group of more than this many records has its size remembered once it has been counted.
const WORTH_REMEMBERING: u64 = 64;

#[derive(Default)]
pub(super) struct Index {
    order: BTreeSet<(Group, i64, TaskId)>,
    sizes: HashMap<Group, u64>,
    hasher: RandomState,
}

impl Index {
    pub(super) fn insert(&mut self, id: &TaskId, head: &Head) {
        for group in self.groups_of(head) {
            self.order.insert((group, head.updated, id.clone()));
            if let Some(size) = self.sizes.get_mut(&group) {
                *size += 1;
            }
        }
    }

    pub(super) fn remove(&mut self, id: &TaskId, head: &Head) {
        for group in self.groups_of(head) {
            self.order.remove(&(group, head.updated, id.clone()));
            match self.sizes.get_mut(&group) {
                Some(size) if *size > WORTH_REMEMBERING => *size -= 1,
                Some(_) => drop(self.sizes.remove(&group)),
                None => {}
            }
        }
    }

    /// The ids of one page. Contexts whose hashes collide are mixed; the caller tells them apart.
    pub(super) fn page(&self, query: &Query) -> Vec<&TaskId> {
        let newest =
            |group| self.range(group, query.since, query.after.as_ref()).rev().take(query.limit);
        let mut page: Vec<_> = self.groups_in(query).flat_map(newest).collect();
        page.sort_by(|a, b| (b.1, &b.2).cmp(&(a.1, &a.2)));
        page.into_iter().take(query.limit).map(|(_, _, id)| id).collect()
    }

    pub(super) fn total(&mut self, query: &Query) -> u64 {
        let mut total = 0;
        for group in self.groups_in(query) {
            let remembered = self.sizes.get(&group).copied().filter(|_| query.since.is_none());
            let size =
                remembered.unwrap_or_else(|| self.range(group, query.since, None).count() as u64);
            if query.since.is_none() && size > WORTH_REMEMBERING {
                self.sizes.insert(group, size);
            }
            total += size;
        }
        total
    }

    fn range(
        &self,
        group: Group,
        since: Option<i64>,
        after: Option<&(i64, TaskId)>,
    ) -> impl DoubleEndedIterator<Item = &(Group, i64, TaskId)> + use<'_> {
        let from = (group, since.unwrap_or(i64::MIN), TaskId::default());
        let (time, id) = after.cloned().unwrap_or((i64::MAX, TaskId::default()));
        let to = (group, time, id).max(from.clone());
        self.order.range((Bound::Included(from), Bound::Excluded(to)))
    }

    fn hash(&self, context: Option<&ContextId>) -> u64 {
        context.map_or(0, |context| self.hasher.hash_one(context) | 1)
    }

    fn groups_of(&self, head: &Head) -> impl Iterator<Item = Group> + use<> {
        let class = if head.visible { head.state as u8 } else { HIDDEN };
        let in_scope = head.visible.then_some((0, class));
        in_scope.into_iter().chain([(self.hash(Some(&head.context_id)), class)])
    }

    fn groups_in(&self, query: &Query) -> impl Iterator<Item = Group> + use<> {
        let context = self.hash(query.context_id.as_ref());
        let classes = match query.state {
            Some(state) => state as u8..=state as u8,
            None => 0..=HIDDEN - u8::from(!query.conversation),
        };
        classes.map(move |class| (context, class))
    }
}
