//! The testbed's agent on the official Rust SDK's gRPC binding.

#[path = "../../official/src/agent.rs"]
mod agent;

use std::sync::Arc;

use a2a_pb::a2a_service_server::A2aServiceServer;
use a2a_server::{DefaultRequestHandler, InMemoryTaskStore};

#[tokio::main]
async fn main() -> Result<(), tonic::transport::Error> {
    let handler = Arc::new_cyclic(|handler| {
        DefaultRequestHandler::new(agent::Scripted(handler.clone()), InMemoryTaskStore::new())
    });
    let service = A2aServiceServer::new(a2a_grpc::GrpcHandler::new(handler));
    let address = ([127, 0, 0, 1], script::port()).into();
    tonic::transport::Server::builder().tcp_nodelay(true).serve(address, service).await
}
