//! A rig agent on any OpenAI-compatible endpoint, served over A2A.
//!
//! `cargo run --example llm_agent` holds a short conversation with it, and
//! `cargo run --example llm_agent -- 127.0.0.1:3000` keeps serving it there.
//!
//! Set `OPENAI_MODEL`, and `OPENAI_BASE_URL` or `OPENAI_API_KEY`, for a real model.

mod common;

use a2a::prelude::*;
use a2a_rig::{AskUser, RigAgent};
use anyhow::Result;
use scripted_model::Step;
use serde_json::json;

fn server(model: rig::AgentBuilder) -> Result<Server> {
    let agent = model.preamble("You write two-line poems.").tool(AskUser).default_max_turns(4);
    let card = AgentCard::new("Poet", "Writes short poems");
    Ok(Server::new(card, RigAgent::new(agent.build()), MemoryStore::new())?)
}

fn script() -> [Step; 2] {
    [
        Step::call("ask_user", json!({"question": "Which animal is it?"})),
        Step::say(
            "A flicker of red at the edge of the wood,\nand only the snow to show where it stood.",
        ),
    ]
}

async fn converse(server: Server) -> Result<Reply> {
    let poet = Client::connect(common::spawn(server).await?).await?;
    let reply = common::say(&poet, "Write a poem on my favourite animal.").await?;
    // This continues the task if the model asked, and the conversation if it did not.
    common::say(&poet, reply.follow_up("It is the fox.")).await
}

#[tokio::main]
async fn main() -> Result<()> {
    let (model, _stand_in) = common::model(script()).await?;
    match std::env::args().nth(1) {
        Some(address) => Ok(server(model)?.serve(address).await?),
        None => converse(server(model)?).await.map(drop),
    }
}

#[tokio::test]
async fn the_conversation_ends_with_a_poem() -> Result<()> {
    let (model, _stand_in) = common::model(script()).await?;
    assert!(converse(server(model)?).await?.text().starts_with("A flicker of red"));
    Ok(())
}
