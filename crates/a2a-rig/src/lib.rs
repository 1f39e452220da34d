//! Serves [rig](https://docs.rs/rig) agents over A2A, and gives them A2A agents as tools.
//!
//! | Feature | Gives |
//! |---|---|
//! | `server` | `RigAgent`, which serves a rig agent, and `AskUser`, its way to ask a question |
//! | `client` | `agent_tool`, which makes a rig tool of a remote agent |
//! | always | [`to_rig`] and [`from_rig`], which convert messages |
//!
//! ```no_run
//! use a2a_server::{MemoryStore, Server, types::AgentCard};
//!
//! # async fn serve(model: rig::AgentBuilder) -> Result<(), Box<dyn std::error::Error>> {
//! let painter = a2a_client::Client::connect("http://127.0.0.1:3001").await?;
//! let agent = a2a_rig::RigAgent::new(model.dynamic_tool(a2a_rig::agent_tool(painter)).build());
//! let card = AgentCard::new("Studio", "Has pictures made");
//! Server::new(card, agent, MemoryStore::new())?.serve("127.0.0.1:3000").await?;
//! # Ok(()) }
//! ```

mod convert;
#[cfg(feature = "server")]
mod serve;
#[cfg(feature = "client")]
mod tool;

pub use crate::convert::{ConvertError, from_rig, to_rig};
#[cfg(feature = "server")]
pub use crate::serve::{AskUser, RigAgent};
#[cfg(feature = "client")]
pub use crate::tool::agent_tool;
