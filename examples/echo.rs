//! Serves an agent with `a2a-server` alone: `cargo run --example echo -- [ADDRESS]`.

use std::process::ExitCode;

use a2a_server::types::AgentCard;
use a2a_server::{BoxError, MemoryStore, Outcome, Server, Turn, agent_fn};

#[tokio::main]
async fn main() -> ExitCode {
    let address = std::env::args().nth(1).unwrap_or_else(|| "127.0.0.1:3000".into());
    println!("Starting Echo at http://{address}. Ctrl-C stops it.");
    println!("Call it with: cargo run --example client -- http://{address} Hello");
    if let Err(error) = serve(&address).await {
        eprintln!("error: cannot serve at {address}: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

async fn serve(address: &str) -> Result<(), BoxError> {
    let echo = agent_fn(async |turn: Turn| Ok(Outcome::reply(turn.text())));
    let card = AgentCard::new("Echo", "Says it back");
    Ok(Server::new(card, echo, MemoryStore::new())?.serve(address).await?)
}
