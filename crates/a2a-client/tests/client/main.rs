//! The client, against scripted peers.

mod calls;
mod credentials;
mod discovery;
mod mock;
mod peers;
mod sse;
