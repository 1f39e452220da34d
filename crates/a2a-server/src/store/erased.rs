//! A [`Store`] behind a pointer, so that `Server` and `Turn` need no type parameter.

use std::time::Duration;

use a2a_types::TaskId;

use super::*;
use crate::BoxFuture;

macro_rules! erase {
    (
        $(async fn $name:ident($($arg:ident: $ty:ty),*) -> $output:ty;)* ---
        $(fn $plain:ident($($plain_arg:ident: $plain_ty:ty),*) -> $plain_output:ty;)*
    ) => {
        pub(crate) trait DynStore: Send + Sync {
            $(fn $name<'a>(&'a self, $($arg: $ty),*) -> BoxFuture<'a, $output>;)*
            $(fn $plain(&self, $($plain_arg: $plain_ty),*) -> $plain_output;)*
        }

        impl<S: Store> DynStore for S {
            $(fn $name<'a>(&'a self, $($arg: $ty),*) -> BoxFuture<'a, $output> {
                Box::pin(Store::$name(self, $($arg),*))
            })*

            $(fn $plain(&self, $($plain_arg: $plain_ty),*) -> $plain_output {
                Store::$plain(self, $($plain_arg),*)
            })*
        }
    };
}

type Result<T> = std::result::Result<T, StoreError>;

erase! {
    async fn commit(commit: &'a Commit) -> Result<u64>;
    async fn read(key: &'a TaskKey, after: u64) -> Result<Option<Record>>;
    async fn list(query: &'a Query) -> Result<Page>;
    async fn claimed(scope: &'a Scope, key: Digest) -> Result<Option<(TaskId, Digest)>>;
    async fn delete(scope: &'a Scope, selection: &'a Selection) -> Result<Vec<TaskId>>;
    async fn renew(replica: ReplicaId, lease: Duration) -> Result<()>;
    async fn overdue(overdue: &'a Overdue) -> Result<Vec<(TaskKey, u64)>>;
    async fn hooks(key: &'a TaskKey) -> Result<Vec<Hook>>;
    async fn change_hook(key: &'a TaskKey, change: &'a HookChange) -> Result<Option<Hook>>;
    async fn adopt_hooks(replica: ReplicaId, limit: usize) -> Result<Vec<(TaskKey, Hook)>>;
    async fn watch(wakeups: Wakeups) -> ();
    ---
    fn task_json(key: &TaskKey) -> Option<String>;
    fn page_json(query: &Query) -> Option<JsonPage>;
    fn has_room() -> bool;
}
