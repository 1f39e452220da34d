//! Serves an agent over A2A: the runtime, a tower service, and the layers that it is made of.
//!
//! ```no_run
//! use a2a_server::{MemoryStore, Outcome, Server, Turn, agent_fn, types::AgentCard};
//!
//! # async fn serve() -> Result<(), Box<dyn std::error::Error>> {
//! let echo = agent_fn(async |turn: Turn| Ok(Outcome::reply(turn.text())));
//! let card = AgentCard::new("Echo", "Says it back");
//! Server::new(card, echo, MemoryStore::new())?.serve("127.0.0.1:3000").await?;
//! # Ok(()) }
//! ```
//!
//! You write an [`Agent`]. Each message gives it a [`Turn`], and its [`Outcome`] ends that turn.
//! The [`Server`] keeps tasks in a [`Store`] and does the rest of the protocol.

mod agent;
pub mod auth;
mod builder;
mod cards;
pub mod extension;
mod handler;
mod http;
mod limits;
mod mount;
mod offer;
mod runtime;
mod server;
mod stats;
pub mod store;
mod telemetry;
#[cfg(feature = "webhooks")]
mod webhooks;

pub use a2a_types as types;

pub use crate::agent::{
    Agent, AgentError, ArtifactWriter, Conversation, Exchange, Outcome, Turn, TurnError, agent_fn,
};
pub use crate::builder::ServerBuilder;
pub use crate::handler::{Call, Handler, Reply};
pub use crate::http::Body;
#[cfg(feature = "tls")]
pub use crate::http::Tls;
pub use crate::limits::Limits;
pub use crate::mount::Mount;
pub use crate::runtime::{Entry, EventStream};
pub use crate::server::Server;
pub use crate::stats::Stats;
pub use crate::store::{MemoryStore, Store};
#[cfg(feature = "webhooks")]
pub use crate::webhooks::Webhooks;

/// Any error.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

type BoxFuture<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Locks a mutex, even after a panic: one failed request must not fail all later ones.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
