//! A project outside the checkout that depends on ours, as a user's would.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use crate::process::{cargo, output, root};

pub(crate) struct Consumer(TempDir);

impl Consumer {
    /// A program on tokio. `more` goes on from its manifest's `[dependencies]`.
    pub(crate) fn new(more: &str, main: &str) -> Result<Self> {
        let consumer = Self(TempDir::with_prefix("a2a-consumer-")?);
        let manifest = format!(
            "[package]\nname = \"consumer\"\nedition = \"2024\"\n\n[dependencies]\n\
             tokio = {{ version = \"1\", features = [\"macros\", \"rt-multi-thread\"] }}\n{more}\n"
        );
        let dir = consumer.0.path();
        fs::write(consumer.manifest(), manifest)?;
        fs::create_dir(dir.join("src"))?;
        fs::write(dir.join("src/main.rs"), main)?;
        // Other people's crates stay at the versions that are tested.
        fs::copy(root().join("Cargo.lock"), dir.join("Cargo.lock"))?;
        Ok(consumer)
    }

    /// A cargo command in its folder.
    pub(crate) fn cargo(&self, args: &str) -> Command {
        let mut command = cargo(args);
        command.current_dir(&self.0);
        command
    }

    pub(crate) fn manifest(&self) -> PathBuf {
        self.0.path().join("Cargo.toml")
    }
}

/// What a `cargo tree` command finds to compile, each as `name version`, with `(source)` after it
/// unless that is the public registry.
pub(crate) fn crates(tree: &mut Command) -> Result<BTreeSet<String>> {
    let listing = output(tree.args(["--quiet", "--edges", "no-dev", "--prefix", "none"]))?;
    Ok(listing.lines().map(|line| line.trim_end_matches(" (*)").into()).collect())
}
