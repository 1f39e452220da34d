//! Keeps an A2A server's tasks in SQLite or PostgreSQL, so that they survive a crash and can be
//! served by many replicas.
//!
//! ```no_run
//! use a2a_server::{Outcome, Server, Turn, agent_fn, types::AgentCard};
//!
//! # async fn serve() -> Result<(), Box<dyn std::error::Error>> {
//! let store = a2a_sql::SqlStore::open("sqlite:tasks.db", "echo").await?;
//! let echo = agent_fn(async |turn: Turn| Ok(Outcome::reply(turn.text())));
//! Server::new(AgentCard::new("Echo", "Says it back"), echo, store)?.serve("127.0.0.1:3000").await?;
//! # Ok(()) }
//! ```
#![cfg_attr(not(all(feature = "sqlite", feature = "postgres")), allow(unused))]

mod commit;
mod database;
mod hooks;
mod keys;
mod log;
mod read;
mod schema;
mod store;
mod upkeep;
mod writer;

/// The version of sqlx that [`SqlStore::from_pool`] takes a pool of.
pub use sqlx;
pub use store::{OpenError, SqlStore};
