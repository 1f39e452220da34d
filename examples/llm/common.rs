//! What these examples share: the choice of a model, and serving on loopback.

use std::env::var;

use a2a::prelude::*;
use anyhow::Result;
use rig::AgentBuilder;
use rig::providers::openai::OpenAIConfig;
use scripted_model::{ScriptedModel, Step};
use tokio::net::TcpListener;

/// Starts an agent on the model that `OPENAI_MODEL` names, at `OPENAI_BASE_URL` and with
/// `OPENAI_API_KEY`. With no model named, and in tests, a stand-in says `script` while it is kept.
pub(crate) async fn model(
    script: impl IntoIterator<Item = Step>,
) -> Result<(AgentBuilder, Option<ScriptedModel>)> {
    let name = var("OPENAI_MODEL").ok().filter(|name| !name.is_empty() && !cfg!(test));
    let Some(name) = name else {
        println!("OPENAI_MODEL is not set, so the model's lines come from a script.");
        let stand_in = ScriptedModel::start(script).await?;
        let provider = OpenAIConfig::new("").with_base_url(stand_in.url()).client();
        return Ok((AgentBuilder::new(provider.chat("scripted")), Some(stand_in)));
    };
    let mut config = OpenAIConfig::new(var("OPENAI_API_KEY").unwrap_or_default());
    if let Ok(url) = var("OPENAI_BASE_URL") {
        config = config.with_base_url(url);
    }
    Ok((AgentBuilder::new(config.client().chat(name)), None))
}

/// Serves in the background on a free port, and returns the URL.
pub(crate) async fn spawn(server: Server) -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    println!("{} is at {url}", server.card(&url).name);
    tokio::spawn(server.serve_on(listener));
    Ok(url)
}

/// Sends a message, and prints the agent's progress, text and question as they come.
pub(crate) async fn say(agent: &Client, message: impl Into<Message>) -> Result<Reply> {
    let message = message.into();
    println!("> {}", message.text());
    let mut run = agent.stream(message).await?;
    while let Some(event) = run.next().await.transpose()? {
        match event {
            Event::Artifact(update) => {
                print!("{}{}", update.artifact.text(), if update.last_chunk { "\n" } else { "" });
                std::io::Write::flush(&mut std::io::stdout())?;
            }
            Event::Status(update) => {
                let said = update.status.message.filter(|m| m.role == a2a::types::Role::Agent);
                said.inspect(|said| println!("[{}] {}", update.status.state, said.text()));
            }
            _ => {}
        }
    }
    Ok(run.finish().await?.error_for_state()?)
}
