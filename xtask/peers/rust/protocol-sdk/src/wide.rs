//! SQL stores, credentials and other bindings, chosen by the testbed's options.

use std::sync::Arc;

use a2a_protocol_sdk::server::auth::ApiKeyAuthInterceptor;
use a2a_protocol_sdk::server::auth::jwt::{Jwks, JwtAuthInterceptor, JwtValidator};
use a2a_protocol_sdk::server::dispatch::grpc::{GrpcConfig, GrpcDispatcher};
use a2a_protocol_sdk::server::{
    PostgresTaskStore, RequestHandler, RequestHandlerBuilder, RestDispatcher, SqliteTaskStore,
    TaskStore,
};
use script::option;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};

use crate::Result;

pub async fn store() -> Result<Option<Arc<dyn TaskStore>>> {
    let Some(url) = option("--store") else { return Ok(None) };
    let Some(path) = url.strip_prefix("sqlite:") else {
        return Ok(Some(Arc::new(PostgresTaskStore::new(&url).await?)));
    };
    // Its own pool runs at `synchronous=NORMAL`, where a power cut loses commits.
    let options = SqliteConnectOptions::new()
        .filename(path)
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full);
    // The size of its own pool. Smaller ones are no faster.
    let pool = SqlitePoolOptions::new().max_connections(8).connect_with(options).await?;
    Ok(Some(Arc::new(SqliteTaskStore::from_pool(pool).await?)))
}

pub fn authenticate(builder: RequestHandlerBuilder) -> Result<RequestHandlerBuilder> {
    // Its cheapest way, though ours keeps callers apart.
    let builder = builder.share_tasks_across_callers();
    if let Some((_, key)) = option("--api-key").as_ref().and_then(|pair| pair.split_once('=')) {
        return Ok(builder.with_interceptor(ApiKeyAuthInterceptor::new([key])));
    }
    let Some(jwks) = option("--jwks") else { return Ok(builder) };
    let validator = JwtValidator::new().with_issuer("testbed").with_audience("testbed");
    Ok(builder
        .with_interceptor(JwtAuthInterceptor::new(validator, Jwks::from_json(jwks.as_bytes())?)))
}

pub async fn serve(
    binding: &str,
    handler: Arc<RequestHandler>,
    address: (&str, u16),
) -> Result<()> {
    Ok(match binding {
        "grpc" => GrpcDispatcher::new(handler, GrpcConfig::default()).serve(address).await,
        _ => a2a_protocol_sdk::server::serve(address, RestDispatcher::new(handler)).await,
    }?)
}
