//! The fold: how events add up to a task. The server, the stores and the client all use this one.

use std::collections::HashMap;

use crate::{
    Artifact, ArtifactId, ArtifactUpdate, ContextId, Event, Message, Role, StatusUpdate, Task,
    TaskId, TaskStatus,
};

/// A task being built from its events, at a constant cost per event.
///
/// - A new status moves the old status's message into the history. A caller's message in a status
///   goes there at once.
/// - A chunk with `append` extends its artifact, or starts it. Any other replaces it.
/// - The first terminal state wins: a later status is ignored.
///
/// ```
/// use a2a_types::{Artifact, ArtifactUpdate, Event, Fold};
///
/// let mut fold = Fold::default();
/// let chunk = ArtifactUpdate { artifact: Artifact::new("laugh", "ha"), append: true, ..Default::default() };
/// fold.extend([&Event::Artifact(chunk.clone()), &Event::Artifact(chunk)]);
/// assert_eq!(fold.task().text(), "haha");
/// ```
#[derive(Clone, Debug, Default)]
pub struct Fold {
    task: Task,
    /// Positions in `task.artifacts`, filled only once a scan would be slower.
    index: HashMap<ArtifactId, usize>,
    indexed: usize,
}

impl Fold {
    /// The task so far.
    pub fn task(&self) -> &Task {
        &self.task
    }

    /// The task so far.
    pub fn into_task(self) -> Task {
        self.task
    }

    /// Adds one event.
    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::Task(task) => *self = task.clone().into(),
            Event::Message(message) => self.remember(message.clone()),
            Event::Status(update) => {
                self.identify(&update.task_id, &update.context_id);
                self.set_status(update);
            }
            Event::Artifact(update) => {
                self.identify(&update.task_id, &update.context_id);
                self.add_chunk(update);
            }
        }
    }

    /// The updates that lead from this fold to `newer`, a later form of the same task. A reader
    /// that missed some events catches up with these, and sees no text twice.
    pub fn missed(&self, newer: &Task) -> Vec<Event> {
        let mut events = Vec::new();
        let mut status = |status: TaskStatus| Event::Status(StatusUpdate::new(newer, status));

        // Messages that have passed through the status in the meantime.
        let passed = self.unseen(&newer.history);
        let working = |message: &Message| TaskStatus {
            state: crate::TaskState::Working,
            message: Some(message.clone()),
            timestamp: None,
        };
        let current = newer.status.message.as_ref();
        events.extend(passed.iter().filter(|m| Some(*m) != current).map(working).map(&mut status));
        let status_changed = !events.is_empty()
            || newer.status != self.task.status
            || newer.metadata != self.task.metadata;

        let known: HashMap<_, _> =
            self.task.artifacts.iter().map(|a| (&a.artifact_id, a)).collect();
        for artifact in &newer.artifacts {
            let old = known.get(&artifact.artifact_id);
            if old == Some(&artifact) {
                continue;
            }
            let grown = old.and_then(|old| growth(old, artifact));
            let append = grown.is_some();
            let update = ArtifactUpdate::new(newer, grown.unwrap_or_else(|| artifact.clone()));
            let last_chunk = newer.state() == crate::TaskState::Completed;
            events.push(Event::Artifact(ArtifactUpdate { append, last_chunk, ..update }));
        }

        if status_changed {
            let update = StatusUpdate::new(newer, newer.status.clone());
            events.push(Event::Status(StatusUpdate { metadata: newer.metadata.clone(), ..update }));
        }
        events
    }

    /// The end of `history` that this fold has not met, as far as its own history tells.
    fn unseen<'a>(&self, history: &'a [Message]) -> &'a [Message] {
        let Some(last) = self.task.status.message.as_ref().or(self.task.history.last()) else {
            return &[];
        };
        let expected = self.task.history.len() - usize::from(self.task.status.message.is_none());
        // In protocol 0.1, messages have no ids.
        let same = |m: &Message| {
            m.message_id == last.message_id && (!m.message_id.is_empty() || m == last)
        };
        // It is elsewhere if either history was trimmed.
        let at = history.get(expected).is_some_and(same).then_some(expected);
        at.or_else(|| history.iter().rposition(same)).map_or(&[], |at| &history[at + 1..])
    }

    /// Some peers open a stream with an update rather than with the task.
    fn identify(&mut self, task: &TaskId, context: &ContextId) {
        if self.task.id.is_empty() {
            (self.task.id, self.task.context_id) = (task.clone(), context.clone());
        }
    }

    fn set_status(&mut self, update: &StatusUpdate) {
        if self.task.state().is_terminal() {
            return;
        }
        let old = std::mem::replace(&mut self.task.status, update.status.clone());
        if let Some(message) = old.message.filter(|m| Some(m) != update.status.message.as_ref()) {
            self.remember(message);
        }
        if let Some(message) = self.task.status.message.take_if(|m| m.role == Role::User) {
            self.task.history.push(message);
        }
        self.task.metadata.merge(&update.metadata);
    }

    fn remember(&mut self, message: Message) {
        // Some peers list the status's message in the history too, before the caller's answer.
        if !self.task.history.iter().rev().take(2).any(|known| *known == message) {
            self.task.history.push(message);
        }
    }

    fn add_chunk(&mut self, update: &ArtifactUpdate) {
        let chunk = &update.artifact;
        let Some(at) = self.position(&chunk.artifact_id) else {
            return self.task.artifacts.push(chunk.clone());
        };
        let artifact = &mut self.task.artifacts[at];
        if !update.append {
            return artifact.clone_from(chunk);
        }
        artifact.parts.extend(chunk.parts.iter().filter(|part| !part.is_filler()).cloned());
        artifact.metadata.merge(&chunk.metadata);
        for (known, given) in
            [(&mut artifact.name, &chunk.name), (&mut artifact.description, &chunk.description)]
        {
            if given.is_some() && known != given {
                known.clone_from(given);
            }
        }
        for uri in &chunk.extensions {
            if !artifact.extensions.contains(uri) {
                artifact.extensions.push(uri.clone());
            }
        }
    }

    fn position(&mut self, id: &ArtifactId) -> Option<usize> {
        let artifacts = &self.task.artifacts;
        if artifacts.len() <= 8 {
            return artifacts.iter().rposition(|artifact| artifact.artifact_id == *id);
        }
        let new = artifacts.iter().enumerate().skip(self.indexed);
        self.index.extend(new.map(|(at, artifact)| (artifact.artifact_id.clone(), at)));
        self.indexed = artifacts.len();
        self.index.get(id).copied()
    }
}

/// The chunk that turns `old` into `new`, if `new` only goes on from it.
fn growth(old: &Artifact, new: &Artifact) -> Option<Artifact> {
    let mut parts = match new.parts.strip_prefix(&*old.parts) {
        Some(parts) => parts.to_vec(),
        // Some peers join the text of the chunks that they store.
        None if old.parts.iter().chain(&new.parts).all(|part| part.as_text().is_some()) => {
            vec![new.text().strip_prefix(&old.text())?.into()]
        }
        None => return None,
    };
    if parts.is_empty() {
        parts.push("".into());
    }
    Some(Artifact { parts, ..new.clone() })
}

impl From<Task> for Fold {
    fn from(task: Task) -> Self {
        Self { task, index: HashMap::new(), indexed: 0 }
    }
}

impl<'a> Extend<&'a Event> for Fold {
    fn extend<I: IntoIterator<Item = &'a Event>>(&mut self, events: I) {
        events.into_iter().for_each(|event| self.apply(event));
    }
}
