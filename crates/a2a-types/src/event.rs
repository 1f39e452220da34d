//! Events: what a stream, a webhook and a task's log are made of.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};

use crate::protojson::Name;
use crate::record::{Fill, Record};
use crate::{Artifact, ContextId, Message, Metadata, Task, TaskId, TaskState, TaskStatus};

record! {
    /// A task has a new status.
    pub struct StatusUpdate {
        /// The task.
        pub task_id: TaskId = "taskId" [required],
        /// Its conversation.
        pub context_id: ContextId = "contextId" [required],
        /// The new status.
        pub status: TaskStatus = "status" [required],
        /// Extra facts, which the fold adds to the task's.
        pub metadata: Metadata = "metadata",
    }
}

record! {
    /// A task has a new artifact, or more of one.
    pub struct ArtifactUpdate {
        /// The task.
        pub task_id: TaskId = "taskId" [required],
        /// Its conversation.
        pub context_id: ContextId = "contextId" [required],
        /// The artifact, or its next chunk.
        pub artifact: Artifact = "artifact" [required],
        /// Whether the parts go after those of the artifact with this id, rather than replace it.
        pub append: bool = "append",
        /// Whether the artifact is now whole.
        pub last_chunk: bool = "lastChunk",
        /// Extra facts about this event.
        pub metadata: Metadata = "metadata",
    }
}

impl StatusUpdate {
    /// An update of `task`.
    pub fn new(task: &Task, status: impl Into<TaskStatus>) -> Self {
        let (task_id, context_id) = (task.id.clone(), task.context_id.clone());
        Self { task_id, context_id, status: status.into(), metadata: Metadata::default() }
    }
}

impl ArtifactUpdate {
    /// An update that adds an artifact to `task`, or replaces the one with the same id.
    pub fn new(task: &Task, artifact: Artifact) -> Self {
        let (task_id, context_id) = (task.id.clone(), task.context_id.clone());
        Self { task_id, context_id, artifact, ..Self::default() }
    }
}

/// One item of a stream: the specification's `StreamResponse`. The result of a send is one too,
/// and is then a task or a message.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Event {
    /// The whole task.
    #[serde(rename = "task")]
    Task(Task),
    /// A direct reply.
    #[serde(rename = "message")]
    Message(Message),
    /// A new status.
    #[serde(rename = "statusUpdate")]
    Status(StatusUpdate),
    /// A new artifact, or more of one.
    #[serde(rename = "artifactUpdate")]
    Artifact(ArtifactUpdate),
}

impl Event {
    /// The status that this event gives its task, if it gives one.
    pub fn status(&self) -> Option<&TaskStatus> {
        match self {
            Self::Task(Task { status, .. }) | Self::Status(StatusUpdate { status, .. }) => {
                Some(status)
            }
            Self::Message(_) | Self::Artifact(_) => None,
        }
    }

    /// The state that this event gives its task, if it gives one.
    pub fn state(&self) -> Option<TaskState> {
        self.status().map(|status| status.state)
    }
}

impl<'de> Deserialize<'de> for Event {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let mut found = None;
        input.deserialize_map(OneOf(&mut found))?;
        found.ok_or_else(not_one)
    }
}

fn not_one<E: de::Error>() -> E {
    E::custom("expected exactly one of task, message, statusUpdate and artifactUpdate")
}

/// Holds one event while it reads, where a record would hold room for all four.
struct OneOf<'a>(&'a mut Option<Event>);

impl OneOf<'_> {
    fn read<'de, M: de::MapAccess<'de>, R: Record>(
        &mut self,
        map: &mut M,
        event: impl FnOnce(R) -> Event,
    ) -> Result<(), M::Error> {
        let mut record = R::default();
        match (map.next_value_seed(Fill(&mut record))?, &self.0) {
            (true, Some(_)) => return Err(not_one()),
            (true, None) => *self.0 = Some(event(record)),
            (false, _) => {}
        }
        Ok(())
    }
}

impl<'de> de::Visitor<'de> for OneOf<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: de::MapAccess<'de>>(mut self, mut map: M) -> Result<(), M::Error> {
        while let Some(Name(key)) = map.next_key()? {
            match &*key {
                "task" => self.read(&mut map, Event::Task),
                "message" | "msg" => self.read(&mut map, Event::Message),
                "statusUpdate" | "status_update" => self.read(&mut map, Event::Status),
                "artifactUpdate" | "artifact_update" => self.read(&mut map, Event::Artifact),
                _ => map.next_value().map(|de::IgnoredAny| ()),
            }?;
        }
        // Raised here, the error gets its place in the text.
        self.0.as_ref().map(drop).ok_or_else(not_one)
    }
}
