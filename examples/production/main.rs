//! Three agents in an axum app, behind OIDC, on two replicas of which one is killed mid-stream.
//!
//! `cargo run --example production`, on `DATABASE_URL` or else a temporary SQLite file.
//!
//! `app` is the part to copy. `demo` stands in for all that surrounds it: the identity provider,
//! the process manager, the load balancer and the callers.

mod app;
mod demo;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    match std::env::args().nth(1).as_deref() {
        None => demo::run().await,
        Some(demo::replica::ARGUMENT) => demo::replica::main().await,
        Some(other) => anyhow::bail!("unexpected argument {other:?}: set DATABASE_URL instead"),
    }
}
