//! Everything that CI checks.

use std::process::Command;

use crate::interop;
use crate::process::{cargo, succeed, target};

pub(crate) fn run() -> anyhow::Result<()> {
    succeed(&mut cargo("fmt --all --check"))?;
    succeed(&mut cargo("test --workspace"))?;
    // It starts copies of itself, so it cannot be a test. The tests have built it.
    succeed(&mut Command::new(target().join("debug/examples/durable")))?;
    succeed(&mut cargo("test --workspace --test testbed -- --ignored postgres::"))?;
    succeed(&mut cargo("clippy --workspace --all-targets --all-features -- -D warnings"))?;
    succeed(
        cargo("doc --workspace --lib --no-deps --all-features").env("RUSTDOCFLAGS", "-D warnings"),
    )?;
    // Advisories are left out: they need the network, and change without a commit.
    succeed(&mut cargo("deny check bans licenses sources"))?;
    interop::lint()?;
    interop::run("")
}
