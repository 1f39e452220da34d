//! What a store keeps of a task's webhooks.

use a2a_types::Json;

use super::ReplicaId;

/// A webhook, as a cursor over its task's log. Until it is `done`, the store must neither compact
/// that log nor drop it of its own accord.
#[derive(Clone, Debug, PartialEq)]
pub struct Hook {
    /// Unique within the task. It may hold any text.
    pub id: String,
    /// Where and how to post. It is the runtime's own, and holds the receiver's credentials.
    pub config: Json,
    /// Tells this hook from an earlier one with the same id.
    pub serial: i64,
    /// The replica that delivers it, under its lease.
    pub holder: ReplicaId,
    /// The number of the last event that was delivered.
    pub cursor: u64,
    /// When deliveries began to fail, in microseconds since the Unix epoch, or zero.
    pub failing_since: i64,
    /// Whether nothing more is owed.
    pub done: bool,
}

/// A change to one of a task's webhooks.
#[derive(Clone, Debug)]
pub enum HookChange {
    /// Adds it, unless there is no such task or that would make more than `limit`. One with the same
    /// id is replaced, but if that one is not done, its cursor stays and so does what it is owed.
    Put {
        /// The webhook.
        hook: Hook,
        /// How many the task may have.
        limit: usize,
    },
    /// Sets `cursor`, `failing_since` and `done`, if `id`, `serial` and `holder` are still these.
    Advance(Hook),
    /// Removes the one with this id.
    Delete(String),
}
