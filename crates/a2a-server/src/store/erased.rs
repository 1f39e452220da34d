//! A [`Store`] behind a pointer, so that `Server` and `Turn` need no type parameter.

use std::time::Duration;

use a2a_types::TaskId;

use super::*;
use crate::BoxFuture;

macro_rules! erase {
    ($(fn $name:ident($($arg:ident: $ty:ty),*) -> $output:ty;)*) => {
        pub(crate) trait DynStore: Send + Sync {
            $(fn $name<'a>(&'a self, $($arg: $ty),*) -> BoxFuture<'a, $output>;)*
            fn has_room(&self) -> bool;
        }

        impl<S: Store> DynStore for S {
            $(fn $name<'a>(&'a self, $($arg: $ty),*) -> BoxFuture<'a, $output> {
                Box::pin(Store::$name(self, $($arg),*))
            })*

            fn has_room(&self) -> bool {
                Store::has_room(self)
            }
        }
    };
}

type Result<T> = std::result::Result<T, StoreError>;

erase! {
    fn commit(commit: &'a Commit) -> Result<u64>;
    fn read(key: &'a TaskKey, after: u64) -> Result<Option<Record>>;
    fn list(query: &'a Query) -> Result<Page>;
    fn claimed(scope: &'a Scope, key: Digest) -> Result<Option<(TaskId, Digest)>>;
    fn delete(scope: &'a Scope, selection: &'a Selection) -> Result<Vec<TaskId>>;
    fn renew(replica: ReplicaId, lease: Duration) -> Result<()>;
    fn overdue(overdue: &'a Overdue) -> Result<Vec<(TaskKey, u64)>>;
    fn hooks(key: &'a TaskKey) -> Result<Vec<Hook>>;
    fn change_hook(key: &'a TaskKey, change: &'a HookChange) -> Result<Option<Hook>>;
    fn adopt_hooks(replica: ReplicaId, limit: usize) -> Result<Vec<(TaskKey, Hook)>>;
    fn watch(wakeups: Wakeups) -> ();
}
