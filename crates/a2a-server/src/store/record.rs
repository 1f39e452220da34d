//! What a store is given, and what it gives back.

use std::sync::Arc;
use std::time::Duration;

use a2a_types::{ContextId, Event, Fold, Json, Task, TaskId, TaskState};
use serde::{Deserialize, Serialize};

/// Whose tasks these are. Both names may hold any text, NUL included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scope {
    /// The tenant that the request named, or empty.
    pub tenant: Arc<str>,
    /// The caller's [`Principal::owner`](crate::auth::Principal::owner), or empty if anonymous.
    pub owner: Arc<str>,
}

impl Scope {
    /// The key of a task in this scope.
    pub fn key(&self, id: impl Into<TaskId>) -> TaskKey {
        TaskKey { scope: self.clone(), id: id.into() }
    }
}

/// Names a task within one agent's store.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TaskKey {
    /// Whose it is.
    pub scope: Scope,
    /// Its id.
    pub id: TaskId,
}

/// Names one run of one server.
pub type ReplicaId = i64;

/// The first half of a SHA-256 hash.
pub type Digest = [u8; 16];

/// Hashes a list of fields, so that no two lists give the same input.
pub fn digest<'a>(fields: impl IntoIterator<Item = &'a [u8]>) -> Digest {
    use sha2::Digest as _;
    let mut hash = sha2::Sha256::new();
    for field in fields {
        hash.update((field.len() as u64).to_le_bytes());
        hash.update(field);
    }
    let hash = hash.finalize();
    std::array::from_fn(|i| hash[i])
}

/// The facts about a record that stores filter and sort by.
#[derive(Clone, Debug, PartialEq)]
pub struct Head {
    /// The conversation. It never changes.
    pub context_id: ContextId,
    /// The task's state.
    pub state: TaskState,
    /// When the status last changed, in microseconds since the Unix epoch.
    pub updated: i64,
    /// False for a direct reply, and for a turn that may still become one.
    pub visible: bool,
}

/// One atomic write.
#[derive(Clone, Debug)]
pub struct Commit {
    /// The record.
    pub key: TaskKey,
    /// The number of the log's last event. Zero creates the record.
    pub after: u64,
    /// Appends wherever the log ends, unless the task has finished. A cancel needs this, or an agent
    /// that never stops writing would win every race.
    pub force: bool,
    /// The events to append. There may be none.
    pub events: Arc<[Event]>,
    /// The head from now on.
    pub head: Head,
    /// The notes from now on, if they change. Always given when the record is created.
    pub notes: Option<Json>,
    /// A duplicate key to claim for this record.
    pub claim: Option<Claim>,
    /// The writer. Unless the head's state ends the turn, it now holds the task under its lease.
    pub replica: ReplicaId,
}

/// Marks a send as seen, so that a repeat finds its task.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Claim {
    /// Unique within the scope.
    pub key: Digest,
    /// The digest of the message.
    pub message: Digest,
}

impl Claim {
    /// How long a claim lasts, unless its record goes first.
    pub const LIFE: Duration = Duration::from_hours(24);
}

/// A task's log, or its end.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// The head that was committed last.
    pub head: Head,
    /// The notes that were committed last. They are the runtime's own, and a store only keeps them.
    /// It may leave them out when only the end of the log is asked for, and from a list that is not
    /// of a conversation.
    pub notes: Json,
    /// The number of the log's last event.
    pub seq: u64,
    /// The events that were asked for, ending with number `seq`. A store may compact a finished
    /// task's log to one [`Event::Task`], and then returns that in place of any events.
    pub events: Vec<Event>,
}

impl Record {
    /// The fold of a whole log.
    pub fn into_task(self) -> Task {
        let mut events = self.events.into_iter();
        let mut fold = match events.next() {
            Some(Event::Task(task)) => Fold::from(task),
            _ => Fold::default(),
        };
        fold.extend(events.as_slice());
        fold.into_task()
    }
}

/// Which records to list.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// Whose.
    pub scope: Scope,
    /// Only those of this conversation.
    pub context_id: Option<ContextId>,
    /// Only those in this state.
    pub state: Option<TaskState>,
    /// Only those updated at this time or later, in microseconds since the Unix epoch.
    pub since: Option<i64>,
    /// Only those that sort after this record: its head's `updated`, and its id. Records with equal
    /// times sort in any fixed order.
    pub after: Option<(i64, TaskId)>,
    /// At most this many.
    pub limit: usize,
    /// Reads a conversation: `context_id` is the only filter, records that are not visible are
    /// included, and no total is needed.
    pub conversation: bool,
    /// Whether artifacts are wanted. If not, a store may leave them and their updates out.
    pub artifacts: bool,
}

/// The result of a [`Query`].
#[derive(Clone, Debug, Default)]
pub struct Page {
    /// The records.
    pub records: Vec<Record>,
    /// How many match when `after` and `limit` are left out.
    pub total: u64,
}

/// The result of a [`Query`], with each task as protocol 1.0 JSON.
#[derive(Clone, Debug, Default)]
pub struct JsonPage {
    /// Each task's value for [`Query::after`], and its JSON, with artifacts only if they are wanted.
    pub tasks: Vec<((i64, TaskId), String)>,
    /// How many match when `after` and `limit` are left out.
    pub total: u64,
}

/// Which records to delete.
#[derive(Clone, Debug)]
pub enum Selection {
    /// One task.
    Task(TaskId),
    /// A whole conversation.
    Context(ContextId),
}

/// Asks for the tasks that are held by another replica whose lease has ended, and for those that
/// have been paused for too long.
#[derive(Clone, Debug)]
pub struct Overdue {
    /// The asker, whose own tasks are not overdue since it is evidently alive.
    pub replica: ReplicaId,
    /// A task paused before this time is overdue, in microseconds since the Unix epoch.
    pub paused_before: i64,
    /// At most this many.
    pub limit: usize,
}
