//! Serves the scripted agent on loopback, with the library's defaults.

use std::time::Duration;

use a2a_server::auth::ApiKeys;
use a2a_server::{MemoryStore, Server};
use a2a_sql::SqlStore;
use a2a_testbed::{Script, card};
use anyhow::{Context, Result};
use clap::Parser;

/// A scripted A2A agent on 127.0.0.1. TOKIO_WORKER_THREADS sets its number of threads.
#[derive(Parser)]
struct Args {
    /// The port to listen on
    #[arg(long)]
    port: u16,
    /// Where tasks are kept: memory, sqlite:PATH or postgres://...
    #[arg(long, default_value = "memory")]
    store: String,
    /// How long this server may be silent before its turns count as interrupted
    #[arg(long)]
    lease_ms: Option<u64>,
    /// Require one of these keys in X-API-Key
    #[arg(long, value_name = "OWNER=KEY")]
    api_key: Vec<String>,
    /// Treat all anonymous callers as one user, who may list every task
    #[arg(long)]
    open_listing: bool,
}

#[tokio::main]
async fn main() -> Result<()> {
    let args = Args::parse();
    let warnings = tracing_subscriber::filter::LevelFilter::WARN;
    tracing_subscriber::fmt().with_max_level(warnings).with_writer(std::io::stderr).init();

    let mut server = match &*args.store {
        "memory" => Server::builder(card(), Script, MemoryStore::new()),
        url => Server::builder(card(), Script, SqlStore::open(url, "testbed").await?),
    };
    if let Some(lease) = args.lease_ms {
        server = server.limits(|limits| limits.lease = Duration::from_millis(lease));
    }
    if !args.api_key.is_empty() {
        let mut keys = ApiKeys::header("X-API-Key");
        for pair in &args.api_key {
            let (owner, key) = pair.split_once('=').context("--api-key takes OWNER=KEY")?;
            keys = keys.key(key, owner);
        }
        server = server.auth(keys);
    }
    if args.open_listing {
        server = server.single_user();
    }
    // Accepting on a worker thread keeps each new connection on that thread.
    Ok(tokio::spawn(server.build()?.serve(("127.0.0.1", args.port))).await??)
}
