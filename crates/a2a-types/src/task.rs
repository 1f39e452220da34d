//! Tasks, their states and their artifacts.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::part::join_text;
use crate::protojson::{Field, Scalar};
use crate::{ArtifactId, ContextId, Message, Metadata, Part, Role, TaskId, Timestamp};

/// Where a task is in its life.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum TaskState {
    /// The peer did not say.
    #[default]
    Unspecified = 0,
    /// Accepted, and not started.
    Submitted = 1,
    /// In progress.
    Working = 2,
    /// Finished with success.
    Completed = 3,
    /// Finished with an error.
    Failed = 4,
    /// Stopped before it finished.
    Canceled = 5,
    /// Paused until the caller answers.
    InputRequired = 6,
    /// The agent will not do it.
    Rejected = 7,
    /// Paused until the agent is authorized.
    AuthRequired = 8,
}

/// Each state, by number, with its name in 1.0 and its plain name.
const STATES: [(TaskState, &str, &str); 9] = [
    (TaskState::Unspecified, "TASK_STATE_UNSPECIFIED", "unknown"),
    (TaskState::Submitted, "TASK_STATE_SUBMITTED", "submitted"),
    (TaskState::Working, "TASK_STATE_WORKING", "working"),
    (TaskState::Completed, "TASK_STATE_COMPLETED", "completed"),
    (TaskState::Failed, "TASK_STATE_FAILED", "failed"),
    (TaskState::Canceled, "TASK_STATE_CANCELED", "canceled"),
    (TaskState::InputRequired, "TASK_STATE_INPUT_REQUIRED", "input-required"),
    (TaskState::Rejected, "TASK_STATE_REJECTED", "rejected"),
    (TaskState::AuthRequired, "TASK_STATE_AUTH_REQUIRED", "auth-required"),
];

impl TaskState {
    /// Whether the task has ended for good.
    pub fn is_terminal(self) -> bool {
        matches!(self, Self::Completed | Self::Failed | Self::Canceled | Self::Rejected)
    }

    /// Whether the task waits for input or authorization.
    pub fn is_paused(self) -> bool {
        matches!(self, Self::InputRequired | Self::AuthRequired)
    }

    /// Whether the agent's turn is over: the task has ended or is paused.
    pub fn ends_turn(self) -> bool {
        self.is_terminal() || self.is_paused()
    }

    /// The state with this number in the protocol's protobuf definition.
    pub fn from_number(number: i32) -> Option<Self> {
        Some(STATES.get(usize::try_from(number).ok()?)?.0)
    }

    /// The plain name, such as `input-required`.
    pub fn as_str(self) -> &'static str {
        STATES[self as usize].2
    }
}

impl fmt::Display for TaskState {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for TaskState {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(STATES[*self as usize].1)
    }
}

impl<'de> Deserialize<'de> for TaskState {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let named = |name: &str| match name {
            "TASK_STATE_CANCELLED" | "cancelled" => Some(Self::Canceled),
            name => Some(STATES.iter().find(|s| s.1 == name || s.2 == name)?.0),
        };
        Scalar::new("a task state such as TASK_STATE_WORKING", named, Self::from_number).read(input)
    }
}

impl Field for TaskState {
    fn is_blank(&self) -> bool {
        *self == Self::Unspecified
    }
}

record! {
    /// A task's state, with what the agent said about it.
    pub struct TaskStatus {
        /// The state.
        pub state: TaskState = "state" [required],
        /// Progress, a question, a reason or a short answer.
        pub message: Option<Message> = "message" | "update",
        /// When the task got this status.
        pub timestamp: Option<Timestamp> = "timestamp",
    }
}

impl From<TaskState> for TaskStatus {
    fn from(state: TaskState) -> Self {
        Self { state, ..Self::default() }
    }
}

record! {
    /// A result of a task.
    pub struct Artifact {
        /// Unique within the task.
        pub artifact_id: ArtifactId = "artifactId" [required],
        /// A name for people.
        pub name: Option<String> = "name",
        /// A description for people.
        pub description: Option<String> = "description",
        /// The content: at least one part.
        pub parts: Vec<Part> = "parts" [required],
        /// Extra facts.
        pub metadata: Metadata = "metadata",
        /// The URIs of the extensions that contributed to it.
        pub extensions: Vec<String> = "extensions",
    }
}

impl Artifact {
    /// An artifact of one part, with a random id.
    pub fn new(name: impl Into<String>, part: impl Into<Part>) -> Self {
        let name = Some(name.into()).filter(|name| !name.is_empty());
        Self {
            artifact_id: ArtifactId::random(),
            name,
            parts: vec![part.into()],
            ..Self::default()
        }
    }

    /// Adds a part.
    #[must_use]
    pub fn part(mut self, part: impl Into<Part>) -> Self {
        self.parts.push(part.into());
        self
    }

    /// The first data part as a `T`, if there is one.
    pub fn data<T: serde::de::DeserializeOwned>(&self) -> serde_json::Result<Option<T>> {
        self.parts.iter().find_map(Part::as_data).map(crate::Json::parse).transpose()
    }

    /// The bytes of the inline files among the parts, joined, since they may be a stream's chunks.
    pub fn bytes(&self) -> Vec<u8> {
        self.parts
            .iter()
            .filter_map(Part::as_bytes)
            .map(|bytes| &bytes[..])
            .collect::<Vec<_>>()
            .concat()
    }

    /// The text parts with nothing between them, since they are often a stream's chunks.
    pub fn text(&self) -> String {
        join_text(&self.parts, "")
    }
}

record! {
    /// A unit of work, with its results so far.
    pub struct Task {
        /// Chosen by the server.
        pub id: TaskId = "id" [required],
        /// The conversation that it belongs to.
        pub context_id: ContextId = "contextId",
        /// Where it stands.
        pub status: TaskStatus = "status" [required],
        /// Its results.
        pub artifacts: Vec<Artifact> = "artifacts",
        /// The messages before the one in `status`, oldest first.
        pub history: Vec<Message> = "history",
        /// Extra facts.
        pub metadata: Metadata = "metadata",
    }
}

impl Task {
    /// The task's state.
    pub fn state(&self) -> TaskState {
        self.status.state
    }

    /// The newest artifact with this name.
    pub fn artifact(&self, name: &str) -> Option<&Artifact> {
        self.artifacts.iter().rfind(|artifact| artifact.name.as_deref() == Some(name))
    }

    /// The answer, wherever the agent put it: the text of each artifact on its own line or, if
    /// there is none, the text of the agent's last message.
    pub fn text(&self) -> String {
        let texts = self.artifacts.iter().map(Artifact::text).filter(|text| !text.is_empty());
        texts.reduce(|all, text| all + "\n" + &text).unwrap_or_else(|| {
            let last = self.status.message.as_ref().or(self.history.last());
            last.filter(|message| message.role != Role::User).map(Message::text).unwrap_or_default()
        })
    }

    /// Keeps only the newest `length` messages of the history.
    pub fn trim_history(&mut self, length: usize) {
        self.history.drain(..self.history.len().saturating_sub(length));
    }
}
