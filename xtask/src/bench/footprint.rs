//! What it takes to build each SDK's smallest server, from nothing and in release mode.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use tempfile::TempDir;

use super::servers::PEERS;
use crate::consumer::{Consumer, crates};
use crate::process::{cargo, root, succeed};

pub(super) fn run() -> Result<()> {
    let server = root().join("crates/a2a-server");
    // The peers cannot leave HTTP/2 out.
    for (name, features) in [("ours", &[][..]), ("ours with HTTP/2", &["http2"])] {
        let dependency = format!(
            "a2a-server = {{ path = {server:?}, default-features = false, features = {features:?} }}"
        );
        let ours = Consumer::new(&dependency, include_str!("../../../examples/echo.rs"))?;
        measure(name, &ours.manifest(), "consumer")?;
    }
    for peer in ["official", "protocol-sdk"] {
        measure(peer, &root().join(PEERS).join("Cargo.toml"), peer)?;
    }
    Ok(())
}

fn measure(name: &str, manifest: &Path, package: &str) -> Result<()> {
    let on = |command: &str| {
        let mut command = cargo(command);
        command
            .args(["--no-default-features", "--package", package, "--manifest-path"])
            .arg(manifest);
        command
    };
    // This also downloads them, so that the build's time is its own.
    let crates = crates(&mut on("tree"))?;
    let is_program =
        |line: &&String| [package, "script"].contains(&line.split(' ').next().unwrap_or_default());
    let count = crates.len() - crates.iter().filter(is_program).count();
    let (dir, started) = (TempDir::with_prefix("a2a-footprint-")?, Instant::now());
    let mut build = on("build --quiet --release --config profile.release.strip=true");
    succeed(build.arg("--target-dir").arg(dir.path()))?;
    let bytes = dir.path().join("release").join(package).metadata()?.len();
    let (time, megabytes) = (started.elapsed(), bytes as f64 / 1e6);
    println!("footprint  {name}: {count} crates, {time:.0?}, {megabytes:.1} MB stripped");
    Ok(())
}
