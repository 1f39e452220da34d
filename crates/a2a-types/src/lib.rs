//! The data model of A2A 1.0, its errors, and the fold that turns events into a task. No I/O.
//!
//! [`dialect`] has the JSON of older versions, and [`rest`] the REST binding.
//!
//! Every type reads all that ProtoJSON allows and writes the canonical form. Fields are public:
//! start from a constructor or from `Default`, and set the rest.
//!
//! ```
//! use a2a_types::{Message, Part};
//!
//! let message = Message::user("Summarise this").part(Part::file("notes.md", "text/markdown", "# Hi"));
//! let json = serde_json::to_string(&message)?;
//! assert_eq!(serde_json::from_str::<Message>(&json)?, message);
//! # Ok::<(), serde_json::Error>(())
//! ```

#[macro_use]
mod record;

mod card;
pub mod dialect;
mod error;
mod event;
mod fold;
mod id;
mod json;
#[cfg(feature = "jws")]
pub mod jws;
mod message;
mod operation;
mod part;
mod protocol;
mod protojson;
mod read;
mod request;
pub mod rest;
mod task;
mod text;
mod timestamp;
mod webhook;

pub use card::*;
pub use error::{Error, ErrorKind};
pub use event::{ArtifactUpdate, Event, StatusUpdate};
pub use fold::Fold;
pub use id::{ArtifactId, ContextId, MessageId, TaskId};
pub use json::{Json, Metadata};
pub use message::{Message, Role};
pub use operation::{Op, Operation, Response};
pub use part::{Content, Part};
pub use protocol::{Binding, IDEMPOTENCY_EXTENSION, Version, header};
pub use read::read_json;
pub use request::*;
pub use task::{Artifact, Task, TaskState, TaskStatus};
pub use timestamp::Timestamp;
pub use webhook::*;
