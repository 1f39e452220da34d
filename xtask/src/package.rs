//! Proves that the crates work as users get them: as packages, and from a git URL.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::consumer::{Consumer, crates};
use crate::process::{cargo, output, root, succeed, target};
use crate::workspace::libraries;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Serves an agent on a socket, from SQLite, and calls it over gRPC.
const PROGRAM: &str = r#"
use a2a::prelude::*;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let shout = agent_fn(async |turn: Turn| Ok(Outcome::reply(turn.text().to_uppercase())));
    let store = a2a::sql::SqlStore::open("sqlite:tasks.db", "shout").await?;
    let server = Server::builder(AgentCard::new("Shout", "Says it louder"), shout, store);
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?.to_string();
    tokio::spawn(server.mount(a2a::grpc::Grpc::new()).build()?.serve_on(listener));
    let builder = Client::builder().transport(a2a::grpc::Grpc::new());
    let agent = builder.binding(a2a::types::Binding::Grpc).connect(address).await?;
    print!("{}", agent.send("packaged").await?.text());
    Ok(())
}
"#;

pub(crate) fn run() -> Result<()> {
    let names: Vec<_> = libraries()?.into_keys().chain(["a2a-cli".into()]).collect();
    // The consumer builds them together, where cargo would build each alone.
    succeed(
        cargo("package --allow-dirty --no-verify").args(names.iter().flat_map(|name| ["-p", name])),
    )?;
    let unpacked = TempDir::with_prefix("a2a-packages-")?;
    let mut patches = String::new();
    for name in &names {
        let package = target().join(format!("package/{name}-{VERSION}.crate"));
        succeed(Command::new("tar").arg("-xf").arg(package).current_dir(&unpacked))?;
        let dir = unpacked.path().join(format!("{name}-{VERSION}"));
        ensure!(dir.join("README.md").exists(), "{name} has no README");
        let lock = fs::read_to_string(dir.join("Cargo.lock"))?;
        for entry in lock.split("[[package]]\nname = \"").filter(|entry| entry.starts_with("a2a")) {
            ensure!(
                entry.contains(&format!("version = \"{VERSION}\"")),
                "{name} locks a stranger's {entry}"
            );
        }
        if name != "a2a-cli" {
            patches += &format!("{name} = {{ path = {dir:?} }}\n");
        }
    }
    // The patches stand for a registry that has the packages.
    let from_registry = format!("version = \"={VERSION}\"");
    consume(
        &from_registry,
        &format!("[patch.crates-io]\n{patches}"),
        &unpacked.path().to_string_lossy(),
    )?;

    let url = format!("file://{}", root().display());
    consume(&format!("git = {url:?}"), "", &url)?;
    let home = TempDir::with_prefix("a2a-install-")?;
    let mut install = cargo("install --quiet --debug --locked a2a-cli");
    succeed(
        install
            .args(["--git", &url, "--root"])
            .arg(home.path())
            .arg("--target-dir")
            .arg(target().join("consumer")),
    )?;
    let said = output(Command::new(home.path().join("bin/a2a")).arg("--version"))?;
    ensure!(said.contains(VERSION), "the installed command said {said:?}");
    println!(
        "package: {} packages work together, and so does the last commit by its git URL",
        names.len()
    );
    Ok(())
}

/// Runs a program on the facade with every feature. All of our crates must come from `source`.
fn consume(dependency: &str, patches: &str, source: &str) -> Result<()> {
    let libraries = libraries()?;
    let features = &libraries["a2a"];
    let consumer = Consumer::new(
        &format!("a2a = {{ {dependency}, features = {features:?} }}\n{patches}"),
        PROGRAM,
    )?;
    let ours = Vec::from_iter(
        crates(&mut consumer.cargo("tree"))?.into_iter().filter(|name| name.starts_with("a2a")),
    );
    let complete = ours.len() == libraries.len();
    ensure!(
        complete && ours.iter().all(|name| name.contains(source)),
        "not all are from {source}: {ours:#?}"
    );
    let said = output(
        consumer
            .cargo("run --quiet --config profile.dev.debug=false --target-dir")
            .arg(target().join("consumer")),
    )?;
    ensure!(said == "PACKAGED", "the consumer said {said:?}");
    Ok(())
}
