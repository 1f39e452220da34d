//! The testbed's agent on `a2a-protocol-sdk`, with its caps lifted and a choice of store.
//!
//! On SQL it promises less than we do: a stream sends each event before it is stored, and waits
//! for the store only at the final state.

mod agent;

use std::error::Error;
use std::sync::Arc;

use a2a_protocol_sdk::server::{
    HandlerLimits, InMemoryTaskStore, JsonRpcDispatcher, PostgresTaskStore, RequestHandlerBuilder,
    SqliteTaskStore, TaskStore, TaskStoreConfig, serve,
};
use clap::Parser;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};

#[derive(Parser)]
struct Args {
    #[arg(long)]
    port: u16,
    /// `memory`, `sqlite:PATH` or `postgres://...`
    #[arg(long, default_value = "memory")]
    store: String,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let args = Args::parse();
    let store = open(&args.store).await?;
    let limits = HandlerLimits::default().with_max_parts_per_artifact(usize::MAX);
    let handler = RequestHandlerBuilder::new(agent::Scripted(store.clone()))
        .with_task_store_arc(store)
        .with_handler_limits(limits)
        .with_max_concurrent_streams(usize::MAX)
        .without_agent_card()
        .build()?;
    Ok(serve(("127.0.0.1", args.port), JsonRpcDispatcher::new(Arc::new(handler))).await?)
}

async fn open(store: &str) -> Result<Arc<dyn TaskStore>, Box<dyn Error>> {
    if store == "memory" {
        // A reader that lags catches up from the event log, so a capped log would cut streams.
        let config = TaskStoreConfig::default()
            .with_max_capacity(None)
            .with_task_ttl(None)
            .with_max_events_per_task(None);
        return Ok(Arc::new(InMemoryTaskStore::with_config(config)));
    }
    let Some(path) = store.strip_prefix("sqlite:") else {
        return Ok(Arc::new(PostgresTaskStore::new(store).await?));
    };
    // Its own pool runs at `synchronous=NORMAL`, where a power cut loses commits.
    let options = SqliteConnectOptions::new()
        .filename(path)
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full);
    // The size of its own pool. Smaller ones are no faster.
    let pool = SqlitePoolOptions::new().max_connections(8).connect_with(options).await?;
    Ok(Arc::new(SqliteTaskStore::from_pool(pool).await?))
}
