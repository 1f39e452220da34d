//! Everything that CI checks.

use crate::interop;
use crate::process::{cargo, succeed};

pub(crate) fn run() -> anyhow::Result<()> {
    succeed(&mut cargo("fmt --all --check"))?;
    succeed(&mut cargo("test --workspace"))?;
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
