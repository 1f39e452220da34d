//! Runs libFuzzer on the targets in `xtask/fuzz`. It needs a C++ compiler, and no nightly Rust.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::consumer::Consumer;
use crate::process::{output, root, succeed, target};

const MAIN: &str = r#"#![no_main]
static TARGET: std::sync::LazyLock<xtask_fuzz::Target> =
    std::sync::LazyLock::new(|| xtask_fuzz::target(&std::env::var("TARGET").unwrap()));
libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
"#;

const COVERAGE: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares -Copt-level=1 -Cdebuginfo=0";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run only these targets, each the name of a file in `xtask/fuzz/seeds`.
    targets: Vec<String>,
    /// How long to run each.
    #[arg(long, default_value_t = 180, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
}

pub(crate) fn run(Args { mut targets, seconds }: Args) -> Result<()> {
    let (sources, home) = (root().join("xtask/fuzz"), target().join("fuzz"));
    let project = Consumer::new(
        &format!("libfuzzer-sys = \"0.4\"\nxtask-fuzz = {{ path = {sources:?} }}"),
        MAIN,
    )?;
    // With a named target, build scripts are left without coverage.
    let host = output(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let mut build = project.cargo(&format!("build --quiet --target {host} --target-dir"));
    succeed(build.arg(&home).env("RUSTFLAGS", COVERAGE).env("CARGO_INCREMENTAL", "0"))?;

    if targets.is_empty() {
        let files = fs::read_dir(sources.join("seeds"))?.flatten();
        targets.extend(files.map(|file| file.file_name().to_string_lossy().into()));
    }
    for name in targets {
        let seeds = fs::read_to_string(sources.join("seeds").join(&name));
        let (seeds, corpus) = (
            seeds.with_context(|| format!("there is no target {name}"))?,
            home.join("corpus").join(&name),
        );
        fs::create_dir_all(&corpus)?;
        for (number, seed) in seeds.split("\n---\n").enumerate() {
            fs::write(corpus.join(format!("seed-{number}")), seed)?;
        }
        let mut fuzzer = Command::new(home.join(host.trim()).join("debug/consumer"));
        fuzzer
            .current_dir(&home)
            .env("TARGET", &name)
            .arg(&corpus)
            .args(["-timeout=10", "-max_len=4096"]);
        let ran = fuzzer
            .args([format!("-max_total_time={seconds}"), format!("-artifact_prefix={name}-")])
            .output()?;
        let log = String::from_utf8_lossy(&ran.stderr);
        let mut end: Vec<_> =
            log.lines().rev().take(if ran.status.success() { 1 } else { 30 }).collect();
        end.reverse();
        println!("{name}: {}", end.join("\n"));
        ensure!(
            ran.status.success(),
            "{name} failed on an input that is now in {}",
            home.display()
        );
    }
    Ok(())
}
