//! The long runs of the testbed's tests, which need Linux.

use std::process::Command;

use anyhow::Result;

use crate::process::{cargo, succeed};

const TESTS: &str = "test --workspace --test testbed -- --include-ignored --nocapture";

#[derive(clap::Args)]
pub(crate) struct Soak {
    /// Only this store. By default all three run at once.
    #[arg(value_parser = ["memory", "sqlite", "postgres"])]
    store: Option<String>,
    /// How long to run.
    #[arg(long, default_value_t = 600, value_parser = clap::value_parser!(u64).range(6..=86_400))]
    seconds: u64,
    /// Chooses what each caller does, and when connections are cut and replicas killed.
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub(crate) fn soak(Soak { store, seconds, seed }: Soak) -> Result<()> {
    let mut tests = cargo(TESTS);
    tests.args(["--test-threads=4", &format!("soak::{}", store.unwrap_or_default())]);
    succeed(
        tests.env("A2A_SOAK_SECONDS", seconds.to_string()).env("A2A_SOAK_SEED", seed.to_string()),
    )
}

pub(crate) fn capacity() -> Result<()> {
    succeed(Command::new("prlimit").args([
        "--nofile=16384:",
        "--pid",
        &std::process::id().to_string(),
    ]))?;
    succeed(cargo(TESTS).arg("capacity::"))
}
