//! Everything that CI checks.

use crate::process::{cargo, succeed};
use crate::{examples, features, interop};

pub(crate) fn run() -> anyhow::Result<()> {
    succeed(&mut cargo("fmt --all --check"))?;
    succeed(&mut cargo("test --workspace"))?;
    examples::run()?;
    succeed(&mut cargo("test --workspace --test testbed -- --ignored postgres::"))?;
    succeed(&mut cargo("clippy --workspace --all-targets --all-features -- -D warnings"))?;
    succeed(
        cargo("doc --workspace --lib --no-deps --all-features").env("RUSTDOCFLAGS", "-D warnings"),
    )?;
    features::run()?;
    // Advisories are left out: they need the network, and change without a commit.
    succeed(&mut cargo("deny check bans licenses sources"))?;
    interop::lint()?;
    interop::run("")
}
