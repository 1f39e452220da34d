//! The testbed's agent on the official Rust SDK: JSON-RPC, REST and a card on one port.
//!
//! It holds 32 events for each reader, with no setting for more. A longer burst ends the stream
//! with "Internal error".

mod agent;

use std::sync::Arc;

use a2a::{
    AgentCapabilities, AgentCard, AgentInterface, AgentSkill, TRANSPORT_PROTOCOL_HTTP_JSON,
    TRANSPORT_PROTOCOL_JSONRPC,
};
use a2a_server::agent_card::agent_card_router;
use a2a_server::jsonrpc::jsonrpc_router;
use a2a_server::rest::rest_router;
use a2a_server::{DefaultRequestHandler, InMemoryTaskStore, StaticAgentCard};
use axum::serve::ListenerExt;

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let port = script::port();
    let handler = Arc::new_cyclic(|handler| {
        DefaultRequestHandler::new(agent::Scripted(handler.clone()), InMemoryTaskStore::new())
    });
    let app = jsonrpc_router(handler.clone())
        .merge(rest_router(handler))
        .merge(agent_card_router(Arc::new(StaticAgentCard::new(card(port)))));
    // axum leaves Nagle's algorithm on, which stalls every short stream.
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?.tap_io(|socket| {
        let _ = socket.set_nodelay(true);
    });
    // Given a bare router, axum rebuilds its routes for each connection, and an idle stream
    // would be charged for that copy.
    axum::serve(listener, app.with_state(()).into_make_service()).await
}

fn card(port: u16) -> AgentCard {
    let url = format!("http://127.0.0.1:{port}");
    let description = "Acts out the behaviour that a message's first text part names";
    AgentCard {
        name: "Official Rust testbed".into(),
        description: description.into(),
        version: "1.0.0".into(),
        supported_interfaces: [TRANSPORT_PROTOCOL_JSONRPC, TRANSPORT_PROTOCOL_HTTP_JSON]
            .map(|binding| AgentInterface::new(&url, binding))
            .into(),
        capabilities: AgentCapabilities { streaming: Some(true), ..Default::default() },
        default_input_modes: vec!["*/*".into()],
        default_output_modes: vec!["text/plain".into()],
        skills: vec![AgentSkill {
            id: "script".into(),
            name: "Script".into(),
            description: description.into(),
            tags: vec!["test".into()],
            examples: None,
            input_modes: None,
            output_modes: None,
            security_requirements: None,
        }],
        provider: None,
        documentation_url: None,
        icon_url: None,
        security_schemes: None,
        security_requirements: None,
        signatures: None,
    }
}
