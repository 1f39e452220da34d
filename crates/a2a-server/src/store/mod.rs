//! Where tasks are kept.
//!
//! A task is an append-only log of events, numbered from 1. The first is the task itself, and the
//! [`Fold`](a2a_types::Fold) of them all is the task as it is now. A [`Store`] keeps logs and knows
//! nothing of the protocol's rules.

#[cfg(feature = "conformance")]
pub mod conformance;
mod erased;
mod hook;
mod memory;
mod record;
mod weight;

use std::time::Duration;

use a2a_types::{Error, TaskId};
pub(crate) use erased::DynStore;
pub use hook::{Hook, HookChange};
pub use memory::MemoryStore;
pub use record::*;
pub(crate) use weight::weight;

use crate::BoxError;
pub use crate::runtime::Wakeups;

/// Keeps one agent's tasks. Every key has a [`Scope`], and other scopes' records do not exist.
#[diagnostic::on_unimplemented(
    note = "try `MemoryStore::new()`, or a store of the `a2a-sql` crate"
)]
pub trait Store: Send + Sync + 'static {
    /// Applies all of `commit` or none of it. Once that is as durable as the store is, it returns
    /// the number of the log's last event.
    ///
    /// It fails with [`StoreError::Conflict`] unless the log ends at `commit.after`, and with
    /// [`StoreError::Duplicate`] if its claim is taken. Whoever takes a task from a replica appends
    /// to the log, so the first check also refuses a replica that has lost its lease.
    fn commit(&self, commit: &Commit) -> impl Future<Output = Result<u64, StoreError>> + Send;

    /// The record, with its events after number `after`.
    fn read(
        &self,
        key: &TaskKey,
        after: u64,
    ) -> impl Future<Output = Result<Option<Record>, StoreError>> + Send;

    /// The matching records with their whole logs, the most recently updated first.
    fn list(&self, query: &Query) -> impl Future<Output = Result<Page, StoreError>> + Send;

    /// The task and the message digest that this key was claimed for, within [`Claim::LIFE`].
    fn claimed(
        &self,
        scope: &Scope,
        key: Digest,
    ) -> impl Future<Output = Result<Option<(TaskId, Digest)>, StoreError>> + Send;

    /// Removes records, with all that belongs to them, and returns their ids.
    fn delete(
        &self,
        scope: &Scope,
        selection: &Selection,
    ) -> impl Future<Output = Result<Vec<TaskId>, StoreError>> + Send;

    /// Makes `replica`'s lease end `lease` from now, by the store's clock.
    fn renew(
        &self,
        replica: ReplicaId,
        lease: Duration,
    ) -> impl Future<Output = Result<(), StoreError>> + Send;

    /// Tasks that nobody will move on, each with the number of its last event: see [`Overdue`].
    fn overdue(
        &self,
        overdue: &Overdue,
    ) -> impl Future<Output = Result<Vec<(TaskKey, u64)>, StoreError>> + Send;

    /// A task's webhooks. This and the next two are needed only by a server that sends webhooks.
    fn hooks(&self, key: &TaskKey) -> impl Future<Output = Result<Vec<Hook>, StoreError>> + Send {
        let _ = key;
        async { Err(keeps_no_webhooks()) }
    }

    /// Changes a webhook. Returns it as it now is, or was until deleted; `None` if nothing changed.
    fn change_hook(
        &self,
        key: &TaskKey,
        change: &HookChange,
    ) -> impl Future<Output = Result<Option<Hook>, StoreError>> + Send {
        let _ = (key, change);
        async { Err(keeps_no_webhooks()) }
    }

    /// Makes `replica` the holder of up to `limit` webhooks that are not done, and whose holder is
    /// another replica whose lease has ended.
    fn adopt_hooks(
        &self,
        replica: ReplicaId,
        limit: usize,
    ) -> impl Future<Output = Result<Vec<(TaskKey, Hook)>, StoreError>> + Send {
        let _ = (replica, limit);
        async { Err(keeps_no_webhooks()) }
    }

    /// Runs for as long as the server does, and tells `wakeups` of other replicas' commits. A store
    /// that one server has to itself needs none of this.
    fn watch(&self, wakeups: Wakeups) -> impl Future<Output = ()> + Send {
        drop(wakeups);
        async {}
    }

    /// A visible, finished task as protocol 1.0 JSON, if the store has that at hand. It saves
    /// decoding the task only to encode it again; given `None`, the server uses [`read`](Self::read).
    fn task_json(&self, key: &TaskKey) -> Option<String> {
        let _ = key;
        None
    }

    /// The same shortcut for [`list`](Self::list).
    fn page_json(&self, query: &Query) -> Option<JsonPage> {
        let _ = query;
        None
    }

    /// Whether new work may start.
    fn has_room(&self) -> bool {
        true
    }
}

fn keeps_no_webhooks() -> StoreError {
    StoreError::Failed("this store keeps no webhooks".into())
}

/// Why a store could not do something.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The log does not end where the commit expected.
    #[error("the task has changed")]
    Conflict,
    /// The commit's claim is taken.
    #[error("the duplicate key is taken")]
    Duplicate,
    /// The store cannot be reached now. A commit may or may not have been applied.
    #[error("the store is unavailable: {0}")]
    Unavailable(#[source] BoxError),
    /// The store refused, and trying again will not help.
    #[error("the store failed: {0}")]
    Failed(#[source] BoxError),
}

impl From<StoreError> for Error {
    /// Logs the cause, which is not for the caller to see.
    fn from(error: StoreError) -> Self {
        tracing::error!(%error, "a request failed in the task store");
        Self::unavailable("the task store is unavailable")
    }
}
