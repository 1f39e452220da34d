//! Calls an agent in a test: the real server, the real client and real JSON, with no socket.

use a2a_client::{Client, ClientBuilder};
use a2a_server::{Agent, MemoryStore, Server};
use a2a_types::AgentCard;

/// A client for `agent`, served from memory with a card that takes any media type.
pub fn client(agent: impl Agent) -> Client {
    let card = AgentCard::new("Test", "An agent under test").input_modes(["*/*"]);
    let server = Server::new(card, agent, MemoryStore::new()).expect("this card is valid");
    connect(&server, Client::builder())
}

/// A client with the settings of `builder`, for a server that you have configured.
///
/// # Panics
/// If the builder's settings are not valid, or fit none of the server's interfaces.
pub fn connect(server: &Server, builder: ClientBuilder) -> Client {
    let builder = builder.service(server.clone().local());
    builder.from_card(server.card("http://localhost")).expect("the client cannot use this server")
}
