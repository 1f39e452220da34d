//! The testbed's agent on `a2a-protocol-sdk`, with its caps lifted and a choice of store.
//!
//! On SQL it promises less than we do: a stream sends each event before it is stored, and waits
//! for the store only at the final state.

mod agent;
#[cfg(feature = "wide")]
mod wide;

use std::sync::Arc;

use a2a_protocol_sdk::server::{
    HandlerLimits, InMemoryTaskStore, JsonRpcDispatcher, RequestHandlerBuilder, TaskStore,
    TaskStoreConfig, serve,
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[tokio::main]
async fn main() -> Result<()> {
    // A reader that lags catches up from the event log, so a capped log would cut streams.
    let config = TaskStoreConfig::default()
        .with_max_capacity(None)
        .with_task_ttl(None)
        .with_max_events_per_task(None);
    let store: Arc<dyn TaskStore> = Arc::new(InMemoryTaskStore::with_config(config));
    #[cfg(feature = "wide")]
    let store = wide::store().await?.unwrap_or(store);
    let limits = HandlerLimits::default().with_max_parts_per_artifact(usize::MAX);
    let builder = RequestHandlerBuilder::new(agent::Scripted(store.clone()))
        .with_task_store_arc(store)
        .with_handler_limits(limits)
        .with_max_concurrent_streams(usize::MAX)
        .without_agent_card();
    #[cfg(feature = "wide")]
    let builder = wide::authenticate(builder)?;
    let (handler, address) = (Arc::new(builder.build()?), ("127.0.0.1", script::port()));
    #[cfg(feature = "wide")]
    if let Some(binding) = script::option("--binding") {
        return wide::serve(&binding, handler, address).await;
    }
    Ok(serve(address, JsonRpcDispatcher::new(handler)).await?)
}
