//! Messages, and who sent them.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::part::join_text;
use crate::protojson::{Field, Scalar};
use crate::{ContextId, MessageId, Metadata, Part, TaskId};

/// Who sent a message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// Not said yet. Our client and server fill in their own role when they send the message.
    #[default]
    Unspecified = 0,
    /// The caller.
    User = 1,
    /// The agent.
    Agent = 2,
}

impl Role {
    /// The role with this number in the protocol's protobuf definition.
    pub fn from_number(number: i32) -> Option<Self> {
        [Self::Unspecified, Self::User, Self::Agent].into_iter().find(|role| *role as i32 == number)
    }
}

impl Serialize for Role {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(["ROLE_UNSPECIFIED", "ROLE_USER", "ROLE_AGENT"][*self as usize])
    }
}

impl<'de> Deserialize<'de> for Role {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let named = |name: &str| match name {
            "ROLE_USER" | "user" => Some(Self::User),
            "ROLE_AGENT" | "agent" => Some(Self::Agent),
            "ROLE_UNSPECIFIED" => Some(Self::Unspecified),
            _ => None,
        };
        Scalar::new("ROLE_USER or ROLE_AGENT", named, Self::from_number).read(input)
    }
}

impl Field for Role {}

record! {
    /// One thing said by the caller or the agent.
    ///
    /// Text, a [`Part`] and a `Vec<Part>` all convert into a message.
    pub struct Message {
        /// Chosen by the sender.
        pub message_id: MessageId = "messageId" [required],
        /// The conversation that it belongs to.
        pub context_id: Option<ContextId> = "contextId",
        /// The task that it continues or comes from.
        pub task_id: Option<TaskId> = "taskId",
        /// Who sent it.
        pub role: Role = "role" [required],
        /// The content: at least one part.
        pub parts: Vec<Part> = "parts" | "content" [required],
        /// Extra facts.
        pub metadata: Metadata = "metadata",
        /// The URIs of the extensions that contributed to it.
        pub extensions: Vec<String> = "extensions",
        /// Other tasks that it refers to.
        pub reference_task_ids: Vec<TaskId> = "referenceTaskIds",
    }
}

impl Message {
    /// A message from the caller, with a random id.
    pub fn user(content: impl Into<Self>) -> Self {
        Self { role: Role::User, ..content.into() }
    }

    /// A message from the agent, with a random id.
    pub fn agent(content: impl Into<Self>) -> Self {
        Self { role: Role::Agent, ..content.into() }
    }

    /// Adds a part.
    #[must_use]
    pub fn part(mut self, part: impl Into<Part>) -> Self {
        self.parts.push(part.into());
        self
    }

    /// Makes it part of a conversation.
    #[must_use]
    pub fn context(self, id: impl Into<ContextId>) -> Self {
        Self { context_id: Some(id.into()), ..self }
    }

    /// Makes it continue a task.
    #[must_use]
    pub fn task(self, id: impl Into<TaskId>) -> Self {
        Self { task_id: Some(id.into()), ..self }
    }

    /// The text parts, one per line.
    pub fn text(&self) -> String {
        join_text(&self.parts, "\n")
    }
}

impl From<Vec<Part>> for Message {
    fn from(parts: Vec<Part>) -> Self {
        Self { message_id: MessageId::random(), parts, ..Self::default() }
    }
}

impl<P: Into<Part>> From<P> for Message {
    fn from(part: P) -> Self {
        vec![part.into()].into()
    }
}
