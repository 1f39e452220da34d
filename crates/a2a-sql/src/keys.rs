//! How names become keys, and what a task's row says. All of it is part of the stored format.
//!
//! Each key is a digest of the agent's name, the scope and an id. So keys have one small size
//! whatever callers send, and no query can reach across agents or scopes.

use a2a_server::store::{Digest, Head, Scope, TaskKey, digest};
use a2a_types::{ContextId, TaskId, TaskState};

use crate::database::{Result, Row, damaged, json};

#[derive(Clone, Copy)]
pub(crate) struct Keys {
    pub(crate) agent: Digest,
}

impl Keys {
    pub(crate) fn new(agent: &str) -> Self {
        Self { agent: digest([agent.as_bytes()]) }
    }

    pub(crate) fn scope(&self, scope: &Scope) -> Digest {
        self.of(scope, "scope", &[])
    }

    pub(crate) fn task(&self, key: &TaskKey) -> Digest {
        self.of(&key.scope, "task", key.id.as_bytes())
    }

    pub(crate) fn context(&self, scope: &Scope, id: &ContextId) -> Digest {
        self.of(scope, "context", id.as_bytes())
    }

    pub(crate) fn claim(&self, scope: &Scope, key: Digest) -> Digest {
        self.of(scope, "claim", &key)
    }

    fn of(&self, scope: &Scope, kind: &str, id: &[u8]) -> Digest {
        digest([&self.agent, scope.tenant.as_bytes(), scope.owner.as_bytes(), kind.as_bytes(), id])
    }
}

/// The `names` column: what the keys were made from, as JSON.
pub(crate) fn write_names(key: &TaskKey, context: &ContextId) -> Vec<u8> {
    json(&(&key.scope.tenant, &key.scope.owner, &key.id, context))
}

pub(crate) fn read_names(row: &(dyn Row + 'static), column: usize) -> Result<(TaskKey, ContextId)> {
    let (tenant, owner, id, context): (_, _, TaskId, _) = row.json(column)?;
    Ok((TaskKey { scope: Scope { tenant, owner }, id }, context))
}

pub(crate) fn read_state(row: &dyn Row, column: usize) -> Result<TaskState> {
    let state = i32::try_from(row.int(column)?).ok().and_then(TaskState::from_number);
    state.ok_or_else(|| damaged("an unknown task state"))
}

/// The `phase` column: what upkeep may have to do for a task.
#[derive(Clone, Copy)]
pub(crate) enum Phase {
    Running = 0,
    Paused = 1,
    /// Finished, with a log to compact.
    Finished = 2,
    Compact = 3,
}

impl Phase {
    pub(crate) fn of(head: &Head, seq: u64) -> Self {
        match head.state {
            // Folding a handful of events saves less than it costs.
            state if state.is_terminal() && seq <= 8 => Self::Compact,
            state if state.is_terminal() => Self::Finished,
            state if state.is_paused() => Self::Paused,
            _ => Self::Running,
        }
    }
}
