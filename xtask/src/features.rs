//! Builds each library alone, with no features and with each one, and checks what that pulls in.

use anyhow::{Result, ensure};

use crate::consumer::crates;
use crate::process::{cargo, succeed};
use crate::workspace::libraries;

/// A package with some features, and what a user of just that must not have to compile.
const SPARED: [(&str, &[&str]); 6] = [
    ("a2a-types", &["tokio", "hyper"]),
    ("a2a-jsonrpc", &["tokio", "hyper"]),
    ("a2a-server", &["h2", "axum", "reqwest"]),
    (
        "a2a -F server,server-tls,signing,sqlite,postgres,grpc,timestamp,otel",
        &["reqwest", "a2a-client"],
    ),
    ("a2a -F client,tls,signing,webhooks,grpc,timestamp,otel,rig", &["a2a-server", "axum", "sqlx"]),
    (
        "a2a -F server,client",
        &["sqlx", "tonic", "jsonwebtoken", "rustls", "opentelemetry", "rig-core"],
    ),
];

pub(crate) fn run() -> Result<()> {
    for (choice, spared) in SPARED {
        let compiled = crates(&mut cargo(&format!("tree --no-default-features -p {choice}")))?;
        let heavy = compiled
            .iter()
            .find(|line| spared.iter().any(|name| line.starts_with(&format!("{name} "))));
        ensure!(heavy.is_none(), "{choice} compiles {heavy:?}");
    }
    for (name, features) in libraries()? {
        for feature in [String::new()].iter().chain(&features) {
            println!("{name} [{feature}]");
            let mut clippy = cargo("clippy --quiet --no-default-features");
            succeed(clippy.args(["-p", &name, "--features", feature, "--", "-D", "warnings"]))?;
        }
    }
    Ok(())
}
