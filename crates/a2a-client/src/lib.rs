//! Calls A2A agents: finds one by its card, sends it messages, and follows its tasks.
//!
//! ```no_run
//! # async fn call() -> Result<(), a2a_client::Error> {
//! let agent = a2a_client::Client::connect("http://127.0.0.1:3000").await?;
//!
//! let mut reply = agent.send("Draw a fox").await?;
//! if reply.question().is_some() {
//!     reply = reply.answer("In ink").await?;
//! }
//! println!("{}", reply.text());
//!
//! let mut run = agent.stream("Tell me a fox story").await?;
//! while let Some(text) = run.next_text().await? {
//!     print!("{text}");
//! }
//! # Ok(()) }
//! ```

mod builder;
mod call;
mod client;
mod credentials;
mod directory;
mod discovery;
mod error;
mod follow;
mod http;
mod limits;
mod reply;
mod retry;
mod run;
mod target;
mod telemetry;
mod text;
mod transport;
#[cfg(feature = "webhooks")]
pub mod webhooks;

pub use a2a_types as types;

pub use crate::builder::ClientBuilder;
pub use crate::call::{Answer, Call, Events, Interceptor, Next, Payload, Received, interceptor_fn};
pub use crate::client::Client;
pub use crate::credentials::{Bearer, Credentials, OAuthClient, Token};
pub use crate::directory::Directory;
pub use crate::error::Error;
pub use crate::limits::Limits;
pub use crate::reply::Reply;
pub use crate::retry::Retry;
pub use crate::run::Run;
pub use crate::transport::Transport;

/// Any error.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;
