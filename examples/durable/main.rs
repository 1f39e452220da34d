//! A task that outlives its server: this program starts one, kills it mid-task, and starts another.
//!
//! `cargo run --example durable [STORE_URL]`, with a temporary SQLite file by default.

use std::process::Stdio;
use std::time::Duration;

use a2a::prelude::*;
use a2a_sql::SqlStore;
use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;
use tokio::process::{Child, Command};

/// Counts to six, and saves its place after each number.
async fn count(turn: Turn) -> Result<Outcome, AgentError> {
    let mut numbers = turn.artifact("numbers");
    for number in turn.checkpoint()?.unwrap_or(1)..=6 {
        tokio::time::sleep(Duration::from_millis(200)).await;
        numbers.append(format!("{number} (attempt {})\n", turn.attempt())).await?;
        turn.save(&(number + 1)).await?;
    }
    Ok(Outcome::done())
}

async fn serve(store: &str, address: &str) -> Result<()> {
    let store = SqlStore::open(store, "counter").await?;
    let server =
        Server::builder(AgentCard::new("Counter", "Counts to six"), agent_fn(count), store)
            .reruns(1)
            // Short, so that the takeover is quick to watch.
            .limits(|limits| limits.lease = Duration::from_secs(1))
            .build()?;
    let listener = TcpListener::bind(address).await?;
    println!("{}", listener.local_addr()?);
    Ok(server.serve_on(listener).await?)
}

/// Runs this program again as a server, and returns the address that it listens on.
async fn spawn(store: &str, address: &str) -> Result<(Child, String)> {
    let mut command = Command::new(std::env::current_exe()?);
    let mut server =
        command.args([store, address]).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
    let mut lines = BufReader::new(server.stdout.take().context("no pipe")?).lines();
    Ok((server, lines.next_line().await?.context("the server did not start")?))
}

#[tokio::main]
async fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let store = match (args.next(), args.next()) {
        (Some(store), Some(address)) => return serve(&store, &address).await,
        (store, _) => store,
    };
    let folder = tempfile::tempdir()?;
    let store = store.unwrap_or(format!("sqlite:{}", folder.path().join("tasks.db").display()));
    let (mut server, address) = spawn(&store, "127.0.0.1:0").await?;

    // The stream reconnects by itself, so this loop never learns of the crash.
    let mut run = Client::connect(&address).await?.stream("count").await?;
    let mut killed = false;
    while let Some(text) = run.next_text().await? {
        print!("{text}");
        if text.starts_with('3') && !std::mem::replace(&mut killed, true) {
            tokio::time::sleep(Duration::from_millis(100)).await;
            println!("-- killing the server, and starting another --");
            server.kill().await?;
            server = spawn(&store, &address).await?.0;
        }
    }
    let result = run.finish().await?;
    ensure!(result.text().lines().count() == 6, "a number was lost or doubled");
    println!("{}, with each number once", result.state());
    Ok(())
}
