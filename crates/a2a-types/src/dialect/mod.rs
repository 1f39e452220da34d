//! The JSON of older protocol versions, read into the 1.0 model and written from it.
//!
//! ```
//! use a2a_types::{Event, Message, Response, dialect::Dialect};
//!
//! let reply = Response::Event(Event::Message(Message::agent("Hello")));
//! let json = serde_json::to_value(Dialect::V0_3.response(&reply))?;
//! assert_eq!(json["parts"], serde_json::json!([{"kind": "text", "text": "Hello"}]));
//! # Ok::<(), serde_json::Error>(())
//! ```

/// Serializes an object from `"key" => value;` entries, each of which may end in `, if condition`.
macro_rules! object {
    ($output:expr; $($key:expr => $value:expr $(, if $condition:expr)?;)*) => {{
        use serde::ser::SerializeMap;
        let mut map = $output.serialize_map(None)?;
        $(if true $(&& $condition)? {
            map.serialize_entry($key, &$value)?;
        })*
        map.end()
    }};
}

mod parts;
mod read;
mod stream;
mod write;

use serde::de::DeserializeSeed;
use serde::{Deserializer, Serialize, Serializer};
pub use stream::{EventWriter, Frame, Indexes};

use crate::{Error, ErrorKind, Op, Operation, Response, Version};

/// The id of a webhook that was set without one, before 1.0.
pub const DEFAULT_WEBHOOK: &str = "default";

/// One way to write the protocol as JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Protocol 0.1.
    V0_1,
    /// Protocols 0.2 and 0.3 over JSON-RPC.
    V0_3,
    /// Protocol 0.3 over REST, which is its protobuf definition as JSON.
    Rest0_3 {
        /// Whether a file's bytes are base64-encoded twice, as the official Python SDK has them.
        twice: bool,
    },
    /// Protocol 1.0.
    V1_0,
}

impl From<Version> for Dialect {
    /// The version's JSON-RPC dialect.
    fn from(version: Version) -> Self {
        match version {
            Version::V0_1 => Self::V0_1,
            Version::V0_3 => Self::V0_3,
            Version::V1_0 => Self::V1_0,
        }
    }
}

impl Dialect {
    /// The protocol version.
    pub fn version(self) -> Version {
        match self {
            Self::V0_1 => Version::V0_1,
            Self::V0_3 | Self::Rest0_3 { .. } => Version::V0_3,
            Self::V1_0 => Version::V1_0,
        }
    }

    /// Refuses a request that this dialect cannot express, rather than send less than was asked.
    pub fn check(self, operation: &Operation) -> Result<(), Error> {
        let oldest = self == Self::V0_1;
        let missing = match operation {
            _ if self == Self::V1_0 => return Ok(()),
            _ if operation.tenant().is_some() => "tenants",
            Operation::List(_) => Op::List.name(),
            Operation::ListWebhooks(_)
            | Operation::DeleteWebhook(_)
            | Operation::ExtendedCard(_)
                if oldest =>
            {
                operation.op().name()
            }
            Operation::Send(send)
                if oldest && send.configuration.as_ref().is_some_and(|c| c.return_immediately) =>
            {
                "returnImmediately"
            }
            Operation::Send(send) | Operation::Stream(send)
                if self != Self::V0_3 && !send.message.reference_task_ids.is_empty() =>
            {
                "referenceTaskIds on this binding"
            }
            _ => return Ok(()),
        };
        let message =
            format!("the agent speaks protocol {}, which has no {missing}", self.version());
        Err(Error::new(ErrorKind::UnsupportedOperation, message))
    }

    /// An operation's parameters, to serialize. [`check`](Self::check) it first.
    pub fn request(self, operation: &Operation) -> impl Serialize {
        As(self, operation)
    }

    /// A result, to serialize. A stream's events need an [`EventWriter`].
    pub fn response(self, response: &Response) -> impl Serialize {
        As(self, response)
    }

    /// Reads the parameters of `op`.
    pub fn request_reader(self, op: Op) -> RequestReader {
        RequestReader(self, op)
    }

    /// Reads the result of `op`, or one event of its stream.
    pub fn response_reader(self, op: Op) -> ResponseReader {
        ResponseReader(self, op)
    }
}

/// Reads an operation's parameters: see [`read_json`](crate::read_json).
#[derive(Clone, Copy, Debug)]
pub struct RequestReader(Dialect, Op);

impl<'de> DeserializeSeed<'de> for RequestReader {
    type Value = Operation;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Operation, D::Error> {
        match self {
            Self(Dialect::V1_0, op) => op.read(input),
            Self(dialect, op) => read::request(dialect, op, input),
        }
    }
}

/// Reads an operation's result: see [`read_json`](crate::read_json).
#[derive(Clone, Copy, Debug)]
pub struct ResponseReader(Dialect, Op);

impl<'de> DeserializeSeed<'de> for ResponseReader {
    type Value = Response;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Response, D::Error> {
        match self {
            Self(Dialect::V1_0, op) => op.read_response(input),
            Self(dialect, op) => read::response(dialect, op, input),
        }
    }
}

/// A value of the model, as a dialect writes it.
struct As<'a, T: ?Sized>(Dialect, &'a T);

/// An object with one entry.
struct Only<V>(&'static str, V);

impl<V: Serialize> Serialize for Only<V> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        object!(output; self.0 => self.1;)
    }
}
