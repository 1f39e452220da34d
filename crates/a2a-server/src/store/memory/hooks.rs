//! The memory store's webhooks.

use std::collections::{HashMap, HashSet};

use crate::store::{Hook, HookChange, TaskKey};

#[derive(Default)]
pub(super) struct Hooks {
    all: HashMap<TaskKey, Vec<Hook>>,
    /// The tasks that have a webhook which is not done.
    owed: HashSet<TaskKey>,
    pub(super) bytes: usize,
}

fn bytes(hooks: &[Hook]) -> usize {
    hooks.iter().map(|hook| 256 + hook.id.len() + hook.config.as_str().len()).sum()
}

impl Hooks {
    pub(super) fn of(&self, key: &TaskKey) -> Vec<Hook> {
        self.all.get(key).cloned().unwrap_or_default()
    }

    pub(super) fn are_owed(&self, key: &TaskKey) -> bool {
        self.owed.contains(key)
    }

    /// The webhook as it now is, or was before it was deleted. `None` if nothing changed.
    pub(super) fn change(&mut self, key: &TaskKey, change: &HookChange) -> Option<Hook> {
        let mut hooks = self.remove(key);
        let id = match change {
            HookChange::Put { hook: Hook { id, .. }, .. }
            | HookChange::Advance(Hook { id, .. })
            | HookChange::Delete(id) => id,
        };
        let result = match (change, hooks.iter().position(|hook| hook.id == *id)) {
            (HookChange::Put { hook, .. }, Some(at)) => {
                let old = std::mem::replace(&mut hooks[at], hook.clone());
                if !old.done {
                    (hooks[at].cursor, hooks[at].done) = (old.cursor, false);
                }
                Some(hooks[at].clone())
            }
            (HookChange::Put { hook, limit }, None) if hooks.len() < *limit => {
                Some(hooks.push_mut(hook.clone()).clone())
            }
            (HookChange::Advance(hook), Some(at))
                if (hooks[at].serial, hooks[at].holder) == (hook.serial, hook.holder) =>
            {
                hooks[at] = hook.clone();
                Some(hook.clone())
            }
            (HookChange::Delete(_), Some(at)) => Some(hooks.remove(at)),
            _ => None,
        };
        if hooks.iter().any(|hook| !hook.done) {
            self.owed.insert(key.clone());
        }
        if !hooks.is_empty() {
            self.bytes += bytes(&hooks);
            self.all.insert(key.clone(), hooks);
        }
        result
    }

    pub(super) fn remove(&mut self, key: &TaskKey) -> Vec<Hook> {
        self.owed.remove(key);
        self.all.remove(key).inspect(|hooks| self.bytes -= bytes(hooks)).unwrap_or_default()
    }

    /// Gives `take` each webhook that is not done, until it has returned true `limit` times.
    pub(super) fn adopt(
        &mut self,
        limit: usize,
        take: impl Fn(&mut Hook) -> bool,
    ) -> Vec<(TaskKey, Hook)> {
        let mut taken = Vec::new();
        for key in &self.owed {
            let owed = self.all.get_mut(key).into_iter().flatten().filter(|hook| !hook.done);
            let room = limit - taken.len();
            taken.extend(
                owed.filter_map(|hook| take(hook).then(|| (key.clone(), hook.clone()))).take(room),
            );
        }
        taken
    }
}
