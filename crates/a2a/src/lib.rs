//! Serves agents over A2A, and calls them. This crate gathers the others behind features.
//!
//! ```
//! use a2a::prelude::*;
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let shout = agent_fn(async |turn: Turn| Ok(Outcome::reply(turn.text().to_uppercase())));
//! let agent = a2a::test::client(shout);
//! assert_eq!(agent.send("hello").await?.text(), "HELLO");
//! # Ok(()) }
//! ```

#[cfg(all(feature = "server", feature = "client"))]
pub mod delegate;
#[cfg(all(feature = "server", feature = "client"))]
pub mod test;

#[cfg(feature = "client")]
pub use a2a_client as client;
#[cfg(feature = "timestamp")]
pub use a2a_ext_timestamp as timestamp;
#[cfg(feature = "grpc")]
pub use a2a_grpc as grpc;
#[cfg(feature = "rig")]
pub use a2a_rig as rig;
#[cfg(feature = "server")]
pub use a2a_server as server;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub use a2a_sql as sql;
pub use a2a_types as types;

/// The names that most programs use.
pub mod prelude {
    #[cfg(feature = "client")]
    pub use a2a_client::{Client, Directory, Reply, Run};
    #[cfg(feature = "server")]
    pub use a2a_server::{Agent, AgentError, MemoryStore, Outcome, Server, Turn, agent_fn};
    pub use a2a_types::{
        AgentCard, AgentSkill, Artifact, ErrorKind, Event, Json, Message, Part, Task, TaskState,
    };
}
