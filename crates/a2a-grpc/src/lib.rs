//! A2A 1.0 over gRPC, for both sides. Building it needs no `protoc`.
//!
//! ```no_run
//! # #[cfg(all(feature = "server", feature = "client"))]
//! # async fn run(builder: a2a_server::ServerBuilder) -> Result<(), Box<dyn std::error::Error>> {
//! use a2a_grpc::Grpc;
//! use a2a_types::Binding;
//!
//! // On the same port as JSON-RPC and REST, and behind the same layers.
//! tokio::spawn(builder.mount(Grpc::new()).build()?.serve("127.0.0.1:3000"));
//!
//! let builder = a2a_client::Client::builder().transport(Grpc::new()).binding(Binding::Grpc);
//! let agent = builder.connect("http://127.0.0.1:3000").await?;
//! # Ok(()) }
//! ```
#![cfg_attr(not(all(feature = "server", feature = "client")), allow(unused))]

#[cfg(test)]
#[path = "../../a2a-types/tests/types/arbitrary.rs"]
mod arbitrary;
#[cfg(feature = "client")]
mod client;
mod codec;
mod proto;
#[cfg(feature = "server")]
mod server;
mod status;

#[cfg(feature = "server")]
pub use server::Service;

/// The service's full name.
const SERVICE: &str = "lf.a2a.v1.A2AService";

/// The gRPC binding: a server's mount, and a client's transport.
#[derive(Clone, Debug, Default)]
pub struct Grpc {
    address: Option<String>,
}

impl Grpc {
    /// The binding, which a card lists at the server's own URL.
    pub fn new() -> Self {
        Self::default()
    }

    /// The binding, which a card lists at this address: that of your own tonic server, or a bare
    /// `host:port` for clients that take no URL.
    pub fn at(address: impl Into<String>) -> Self {
        Self { address: Some(address.into()) }
    }
}
