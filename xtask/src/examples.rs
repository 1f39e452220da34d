//! Runs the examples that no test runs, after `cargo test`.

use std::net::TcpListener;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::postgres::Postgres;
use crate::process::{Served, cargo, free_port, output, root, succeed, target};
use crate::workspace::packages;

const RUN_HERE: [&str; 6] =
    ["blog_pipeline", "client", "durable", "echo", "readme_call", "readme_serve"];

fn example(name: &str) -> Command {
    Command::new(target().join("debug/examples").join(name))
}

/// Runs it on each store.
fn production() -> Result<()> {
    succeed(example("production").env_remove("DATABASE_URL"))?;
    let postgres = Postgres::start()?;
    succeed(example("production").env("DATABASE_URL", postgres.url()))
}

pub(crate) fn run() -> Result<()> {
    for target in packages()?.into_iter().flat_map(|package| package.targets) {
        let runs = target.test || RUN_HERE.contains(&&*target.name);
        ensure!(runs || target.kind != ["example"], "nothing runs the example {}", target.name);
    }
    // Of an example that has tests, `cargo test` builds only those.
    succeed(&mut cargo("build --workspace --example blog_pipeline --example production"))?;
    // These start copies of themselves.
    succeed(&mut example("durable"))?;
    production()?;
    let folder = TempDir::with_prefix("a2a-example-")?;
    let mut pipeline = example("blog_pipeline");
    succeed(
        pipeline.arg(root().join("README.md")).args(["--style", "ink", "--out"]).arg(folder.path()),
    )?;

    let port = free_port()?;
    let echo = Served::spawn(example("echo").arg(format!("127.0.0.1:{port}")), port)?;
    let said = output(example("client").args([&echo.url(), "Hello"]))?;
    ensure!(said == "Echo says:\nHello\n", "the client said {said:?}");

    TcpListener::bind("127.0.0.1:3000").context("the README's programs need port 3000")?;
    let _server = Served::spawn(&mut example("readme_serve"), 3000)?;
    let said = output(&mut example("readme_call"))?;
    ensure!(said == "Tell me about foxes", "the README's client said {said:?}");
    Ok(())
}
