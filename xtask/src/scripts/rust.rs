//! Builds and starts the Rust peers, unoptimized since that is several times quicker.

use std::process::Command;

use anyhow::Result;

use crate::process::{cargo, succeed, target};

pub(super) fn build(name: &str) -> Result<()> {
    let packages = format!("--package {name} --package {name}-client");
    let build = format!("build --locked --manifest-path xtask/peers/rust/Cargo.toml {packages}");
    succeed(cargo(&build).arg("--target-dir").arg(target().join("peers")))
}

pub(super) fn program(name: &str, role: &str) -> Command {
    let file = if role == "server" { name.into() } else { format!("{name}-{role}") };
    Command::new(target().join("peers/debug").join(file))
}
