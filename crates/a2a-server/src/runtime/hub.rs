//! The feeds that are open on this replica, and how a store wakes them.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, Weak};

use super::feed::Feed;
use crate::lock;
use crate::store::{DynStore, ReplicaId, TaskKey};

pub(super) struct Hub {
    pub(super) store: Arc<dyn DynStore>,
    feeds: Mutex<HashMap<TaskKey, Weak<Feed>>>,
}

impl Hub {
    pub(super) fn new(store: Arc<dyn DynStore>) -> Self {
        Self { store, feeds: Mutex::default() }
    }

    /// The task's feed, which lives for as long as somebody holds it.
    pub(super) fn feed(self: &Arc<Self>, key: &TaskKey) -> Arc<Feed> {
        let mut feeds = lock(&self.feeds);
        let slot = feeds.entry(key.clone()).or_default();
        slot.upgrade().unwrap_or_else(|| {
            let feed = Arc::new(Feed::new(self.clone(), key.clone()));
            *slot = Arc::downgrade(&feed);
            feed
        })
    }

    pub(super) fn find(&self, key: &TaskKey) -> Option<Arc<Feed>> {
        lock(&self.feeds).get(key)?.upgrade()
    }

    pub(super) fn all(&self) -> Vec<Arc<Feed>> {
        lock(&self.feeds).values().filter_map(Weak::upgrade).collect()
    }

    /// Takes a feed out, unless a newer one has its place.
    pub(super) fn forget(&self, feed: &Feed) {
        let mut feeds = lock(&self.feeds);
        if let Some((key, other)) = feeds.remove_entry(&feed.key)
            && !std::ptr::eq(other.as_ptr(), feed)
        {
            feeds.insert(key, other);
        }
    }
}

/// How a [`Store`](crate::Store) tells a server that another replica has changed a task.
///
/// A wake-up carries no events: the server reads them. So a needless one costs only a read, and a
/// lost one is made good by the next.
#[derive(Clone)]
pub struct Wakeups {
    pub(super) hub: Weak<Hub>,
    pub(super) replica: ReplicaId,
}

impl Wakeups {
    /// This server, which needs no wake-up for its own commits.
    pub fn replica(&self) -> ReplicaId {
        self.replica
    }

    /// Says that a task has changed, or was deleted. It costs nothing if nobody here follows it.
    pub fn wake(&self, key: &TaskKey) {
        if let Some(feed) = self.hub.upgrade().and_then(|hub| hub.find(key)) {
            feed.refresh();
        }
    }

    /// The tasks that are followed here, each with the number of the last event seen, for a store
    /// to compare with its own now and then.
    pub fn followed(&self) -> Vec<(TaskKey, u64)> {
        let feeds = self.hub.upgrade().map(|hub| hub.all()).unwrap_or_default();
        feeds.iter().filter_map(|feed| Some((feed.key.clone(), feed.following()?))).collect()
    }
}

impl fmt::Debug for Wakeups {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Wakeups").field("replica", &self.replica).finish_non_exhaustive()
    }
}
