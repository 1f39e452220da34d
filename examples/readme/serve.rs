//! The README's server.

use a2a::prelude::*;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let echo = agent_fn(async |turn: Turn| Ok(Outcome::reply(turn.text())));
    let card = AgentCard::new("Echo", "Says it back");
    Server::new(card, echo, MemoryStore::new())?.serve("127.0.0.1:3000").await?;
    Ok(())
}
