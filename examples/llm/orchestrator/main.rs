//! A workflow over several agents as ordinary async Rust, which outlives its server.
//!
//! `cargo run --example orchestrator`. It takes a model as `llm_agent` does.
//!
//! The workflow is in `editor`, and the agents that it calls are in `team`.

#[path = "../common.rs"]
mod common;
mod editor;
mod team;

use std::path::Path;
use std::sync::Arc;

use a2a::prelude::*;
use a2a_sql::SqlStore;
use anyhow::{Result, ensure};
use scripted_model::Step;

use crate::editor::Editor;

fn script() -> [Step; 2] {
    [
        Step::say("Our tea is the very finest tea that you will ever drink in your life!"),
        Step::say("Slow down. Steep well."),
    ]
}

/// Starts an editor that knows only what is in the database.
async fn start(team: &Arc<Directory>, database: &Path) -> Result<(Server, Client)> {
    let card = AgentCard::new("Editor", "Has a slogan written, reviewed and printed");
    let store = SqlStore::sqlite(database, "editor").await?;
    let server = Server::new(card, Editor(team.clone()), store)?;
    let client = Client::connect(common::spawn(server.clone()).await?).await?;
    Ok((server, client))
}

async fn run(model: rig::AgentBuilder) -> Result<Reply> {
    let team = Arc::new(team::start(model).await?);
    let folder = tempfile::tempdir()?;
    let database = folder.path().join("tasks.db");

    let (server, editor) = start(&team, &database).await?;
    let asked = common::say(&editor, "A tea shop").await?;
    ensure!(asked.question().is_some(), "the printer did not ask");

    println!("-- stopping the editor, and starting another --");
    server.shutdown().await;
    let (server, editor) = start(&team, &database).await?;
    let printed = common::say(&editor, asked.follow_up("A mug")).await;
    server.shutdown().await;
    printed
}

#[tokio::main]
async fn main() -> Result<()> {
    let (model, _stand_in) = common::model(script()).await?;
    run(model).await.map(drop)
}

#[tokio::test]
async fn the_second_draft_is_printed_after_a_restart_and_nothing_is_done_twice() -> Result<()> {
    let (model, stand_in) = common::model(script()).await?;
    let reply = run(model).await?;
    assert_eq!(reply.text(), "A mug that says: Slow down. Steep well.");
    assert!(reply.task().unwrap().history.iter().any(|m| m.text().starts_with("Old Press failed")));
    let requests = stand_in.unwrap().requests();
    assert_eq!(requests.len(), 2);
    let notes = requests[1]["messages"][3].to_string();
    assert!(notes.contains("eight words") && notes.contains("exclamation"), "{notes}");
    Ok(())
}
