//! Sets up all that surrounds the app on this machine, and plays the callers against it.

mod balancer;
mod callers;
mod inbox;
#[expect(dead_code, reason = "the notary's own clients are not used here")]
#[path = "../../features/secure_agent/issuer.rs"]
mod issuer;
pub(crate) mod replica;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::net::TcpListener;
use tokio::time::timeout;

use self::replica::Replica;

/// A proxy from the environment could not reach this machine's loopback.
fn http() -> Result<reqwest::Client> {
    Ok(reqwest::Client::builder().no_proxy().build()?)
}

async fn fetch(url: &str) -> Result<String> {
    Ok(http()?.get(url).send().await?.error_for_status()?.text().await?)
}

fn database_url(folder: &Path) -> String {
    if let Ok(url) = std::env::var("DATABASE_URL") {
        // The rest may hold a password.
        println!("Store: DATABASE_URL ({})", url.split_once(':').unwrap_or_default().0);
        return url;
    }
    println!("Store: a temporary SQLite file. Set DATABASE_URL to use PostgreSQL.");
    format!("sqlite:{}", folder.join("tasks.db").display())
}

pub(crate) async fn run() -> Result<()> {
    timeout(Duration::from_secs(90), play()).await.context("the demo did not finish")?
}

async fn play() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let issuer = issuer::start_for(crate::app::AUDIENCE, callers::CLIENTS).await?;
    let front = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", front.local_addr()?);
    let variables = [
        ("DATABASE_URL", &*database_url(folder.path())),
        ("PUBLIC_URL", &url),
        ("OIDC_ISSUER", &issuer),
        ("WEBHOOK_KEY", &rcgen::KeyPair::generate()?.serialize_pem()),
        ("WEBHOOK_NETWORK", "127.0.0.1"),
        // Short, so that the takeover is quick to watch.
        ("LEASE_SECONDS", "2"),
    ];
    let mut replicas =
        vec![Replica::start("east", &variables).await?, Replica::start("west", &variables).await?];
    tokio::spawn(balancer::serve(front, replicas.iter().map(|replica| replica.address).collect()));
    println!("Two replicas behind {url}; /health says {}", fetch(&format!("{url}/health")).await?);

    callers::Callers { url, issuer }.play(&mut replicas).await?;
    for replica in replicas {
        replica.stop().await?;
    }
    println!("Nothing was lost.");
    Ok(())
}
