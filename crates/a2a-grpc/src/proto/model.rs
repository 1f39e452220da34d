//! Messages, tasks and events.

use a2a_types as a2a;
use bytes::Bytes;
use prost_types::{Struct, Timestamp, Value};

use super::{Result, Wire, within, wrong};

message! {
    Message for a2a::Message {
        message_id: String = [string, tag = "1"],
        context_id: String = [string, tag = "2"],
        task_id: String = [string, tag = "3"],
        role: i32 = [int32, tag = "4"],
        parts: Vec<Part> = [message, repeated, tag = "5"],
        metadata: Option<Struct> = [message, optional, tag = "6"],
        extensions: Vec<String> = [string, repeated, tag = "7"],
        reference_task_ids: Vec<String> = [string, repeated, tag = "8"],
    }
}

message! {
    Artifact for a2a::Artifact {
        artifact_id: String = [string, tag = "1"],
        name: String = [string, tag = "2"],
        description: String = [string, tag = "3"],
        parts: Vec<Part> = [message, repeated, tag = "4"],
        metadata: Option<Struct> = [message, optional, tag = "5"],
        extensions: Vec<String> = [string, repeated, tag = "6"],
    }
}

message! {
    TaskStatus for a2a::TaskStatus {
        state: i32 = [int32, tag = "1"],
        message: Option<Message> = [message, optional, tag = "2"],
        timestamp: Option<Timestamp> = [message, optional, tag = "3"],
    }
}

message! {
    Task for a2a::Task {
        id: String = [string, tag = "1"],
        context_id: String = [string, tag = "2"],
        status: Option<TaskStatus> = [message, optional, tag = "3"],
        artifacts: Vec<Artifact> = [message, repeated, tag = "4"],
        history: Vec<Message> = [message, repeated, tag = "5"],
        metadata: Option<Struct> = [message, optional, tag = "6"],
    }
}

message! {
    StatusUpdate for a2a::StatusUpdate {
        task_id: String = [string, tag = "1"],
        context_id: String = [string, tag = "2"],
        status: Option<TaskStatus> = [message, optional, tag = "3"],
        metadata: Option<Struct> = [message, optional, tag = "4"],
    }
}

message! {
    ArtifactUpdate for a2a::ArtifactUpdate {
        task_id: String = [string, tag = "1"],
        context_id: String = [string, tag = "2"],
        artifact: Option<Artifact> = [message, optional, tag = "3"],
        append: bool = [bool, tag = "4"],
        last_chunk: bool = [bool, tag = "5"],
        metadata: Option<Struct> = [message, optional, tag = "6"],
    }
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct Part {
    #[prost(oneof = "Content", tags = "1, 2, 3, 4")]
    content: Option<Content>,
    #[prost(message, optional, tag = "5")]
    metadata: Option<Struct>,
    #[prost(string, tag = "6")]
    filename: String,
    #[prost(string, tag = "7")]
    media_type: String,
}

#[derive(Clone, PartialEq, prost::Oneof)]
enum Content {
    #[prost(string, tag = "1")]
    Text(String),
    #[prost(bytes = "bytes", tag = "2")]
    Raw(Bytes),
    #[prost(string, tag = "3")]
    Url(String),
    #[prost(message, tag = "4")]
    Data(Value),
}

impl Wire<Part> for a2a::Part {
    fn to_wire(&self) -> Result<Part> {
        let content = match self.content() {
            a2a::Content::Text(text) => Content::Text(text.clone()),
            a2a::Content::Raw(bytes) => Content::Raw(bytes.clone()),
            a2a::Content::Url(url) => Content::Url(url.clone()),
            a2a::Content::Data(data) => Content::Data(data.to_wire().map_err(within("data"))?),
        };
        Ok(Part {
            content: Some(content),
            metadata: self.metadata().to_wire().map_err(within("metadata"))?,
            filename: self.filename().unwrap_or_default().into(),
            media_type: self.media_type().unwrap_or_default().into(),
        })
    }

    fn from_wire(wire: Part) -> Result<Self> {
        let content =
            match wire.content.ok_or_else(|| wrong("expected one of text, raw, url and data"))? {
                Content::Text(text) => a2a::Content::Text(text),
                // A copy, so that a small file does not keep the whole request in memory.
                Content::Raw(bytes) => a2a::Content::Raw(Bytes::copy_from_slice(&bytes)),
                Content::Url(url) => a2a::Content::Url(url),
                Content::Data(data) => {
                    a2a::Content::Data(Wire::from_wire(data).map_err(within("data"))?)
                }
            };
        let metadata = Wire::from_wire(wire.metadata).map_err(within("metadata"))?;
        Ok(Self::new(content, wire.filename, wire.media_type, metadata))
    }
}

/// `StreamResponse`, and `SendMessageResponse`, which has only its first two members.
#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct Event {
    #[prost(oneof = "Payload", tags = "1, 2, 3, 4")]
    payload: Option<Payload>,
}

#[derive(Clone, PartialEq, prost::Oneof)]
enum Payload {
    #[prost(message, tag = "1")]
    Task(Task),
    #[prost(message, tag = "2")]
    Message(Message),
    #[prost(message, tag = "3")]
    Status(StatusUpdate),
    #[prost(message, tag = "4")]
    Artifact(ArtifactUpdate),
}

impl Wire<Event> for a2a::Event {
    fn to_wire(&self) -> Result<Event> {
        let payload = match self {
            Self::Task(task) => Payload::Task(task.to_wire()?),
            Self::Message(message) => Payload::Message(message.to_wire()?),
            Self::Status(update) => Payload::Status(update.to_wire()?),
            Self::Artifact(update) => Payload::Artifact(update.to_wire()?),
        };
        Ok(Event { payload: Some(payload) })
    }

    fn from_wire(wire: Event) -> Result<Self> {
        Ok(match wire.payload.ok_or_else(|| wrong("expected a task, a message or an update"))? {
            Payload::Task(task) => Self::Task(Wire::from_wire(task)?),
            Payload::Message(message) => Self::Message(Wire::from_wire(message)?),
            Payload::Status(update) => Self::Status(Wire::from_wire(update)?),
            Payload::Artifact(update) => Self::Artifact(Wire::from_wire(update)?),
        })
    }
}
