//! Serves the scripted agent on loopback, with the library's defaults.

use std::time::Duration;

use a2a_ext_timestamp::TimestampExtension;
use a2a_grpc::Grpc;
use a2a_server::auth::{ApiKeys, Oidc};
use a2a_server::types::jws::KeySet;
use a2a_server::types::{AgentExtension, Version};
use a2a_server::{Agent, MemoryStore, Server, ServerBuilder, Webhooks};
use a2a_sql::SqlStore;
use a2a_testbed::{Script, Tck, card};
use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};

/// A scripted A2A agent on 127.0.0.1. TOKIO_WORKER_THREADS sets its number of threads.
#[derive(Parser)]
struct Args {
    /// The port to listen on
    #[arg(long)]
    port: u16,
    /// Where tasks are kept: memory, memory:BYTES, sqlite:PATH or postgres://...
    #[arg(long, default_value = "memory")]
    store: String,
    /// How long this server may be silent before its turns count as interrupted
    #[arg(long)]
    lease_ms: Option<u64>,
    /// Require one of these keys in X-API-Key
    #[arg(long, value_name = "OWNER=KEY")]
    api_key: Vec<String>,
    /// Require a JWT that one of these keys signed, with the issuer and audience "testbed"
    #[arg(long, value_name = "JSON", conflicts_with = "api_key")]
    jwks: Option<String>,
    /// Treat all anonymous callers as one user, who may list every task
    #[arg(long)]
    open_listing: bool,
    /// Behave as the official conformance kits expect
    #[arg(long)]
    tck: Option<Mode>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Mode {
    /// Protocol 1.0 with everything on
    Full,
    /// Protocol 1.0 without streaming, webhooks or an extended card
    Bare,
    /// Protocol 1.0 with an extension that callers must request
    RequiredExtension,
    /// Every version
    #[value(name = "v0.3")]
    Older,
}

async fn builder(args: &Args, agent: impl Agent) -> Result<ServerBuilder> {
    let mut card = card();
    card.capabilities.streaming = Some(args.tck != Some(Mode::Bare));
    if args.tck == Some(Mode::RequiredExtension) {
        let extension = AgentExtension::new("urn:a2a:tck:required-extension", "Does nothing");
        card.capabilities.extensions.push(AgentExtension { required: true, ..extension });
    }
    Ok(match args.store.split_once(':').unwrap_or((&args.store, "")) {
        ("memory", "") => Server::builder(card, agent, MemoryStore::new()),
        ("memory", bytes) => Server::builder(card, agent, MemoryStore::with_budget(bytes.parse()?)),
        _ => Server::builder(card, agent, SqlStore::open(&args.store, "testbed").await?),
    })
}

#[tokio::main]
async fn main() -> Result<()> {
    let args = Args::parse();
    let warnings = tracing_subscriber::filter::LevelFilter::WARN;
    tracing_subscriber::fmt().with_max_level(warnings).with_writer(std::io::stderr).init();

    let mut server = match args.tck {
        None => builder(&args, Script).await?.mount(Grpc::new()),
        Some(Mode::Older) => builder(&args, Tck).await?.mount(Grpc::new()),
        // The 1.0 kit refuses a card with older fields, and a gRPC address with a scheme.
        Some(_) => {
            let grpc = Grpc::at(format!("127.0.0.1:{}", args.port));
            builder(&args, Tck).await?.mount(grpc).versions([Version::V1_0]).single_user()
        }
    };
    server = server.extension(TimestampExtension::new());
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
    if let Some(jwks) = &args.jwks {
        server = server.auth(Oidc::with_keys("testbed", "testbed", KeySet::from_jwks(jwks)?));
    }
    if matches!(args.tck, Some(Mode::Full)) {
        server = server.extended_card(|card, _| card);
    }
    if args.tck != Some(Mode::Bare) {
        let local =
            Webhooks::new().allow("127.0.0.1").only(|url| url.host_str() == Some("127.0.0.1"));
        server = server.webhooks(local);
    }
    if args.open_listing {
        server = server.single_user();
    }
    // Accepting on a worker thread keeps each new connection on that thread.
    Ok(tokio::spawn(server.build()?.serve(("127.0.0.1", args.port))).await??)
}
