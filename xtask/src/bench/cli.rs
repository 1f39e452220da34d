//! The `a2a` command from start to exit, against the testbed on loopback.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::Args;
use super::servers::testbed;
use crate::process::{Served, cargo, root, succeed, target};

pub(super) const WORKLOADS: [&str; 2] = ["cli/send", "cli/file"];
const SENDS_PER_ROUND: usize = 20;
const SEND_TARGET: Duration = Duration::from_millis(20);
const FILE_BYTES: usize = 20_000_000;

pub(super) fn run(args: &Args, workloads: &[&str]) -> Result<()> {
    let binary = root().join(args.cli.clone().map_or_else(build, Ok)?);
    let served = Served::start(&mut Command::new(testbed(args)?))?;
    let dir = TempDir::with_prefix("a2a-bench-")?;
    let cli = Cli { binary, url: served.url(), dir: dir.path() };
    fs::write(cli.dir.join(".env"), "")?;
    if workloads.contains(&WORKLOADS[0]) {
        cli.send(usize::from(args.rounds) * SENDS_PER_ROUND)?;
    }
    if workloads.contains(&WORKLOADS[1]) {
        cli.file()?;
    }
    Ok(())
}

fn build() -> Result<PathBuf> {
    succeed(&mut cargo("build --release --package a2a-cli"))?;
    Ok(target().join("release/a2a"))
}

struct Cli<'a> {
    binary: PathBuf,
    url: String,
    dir: &'a Path,
}

impl Cli<'_> {
    fn send(&self, count: usize) -> Result<()> {
        let times = (0..count).map(|_| Ok(self.time("send hello")?.0));
        let mut times = times.collect::<Result<Vec<_>>>()?;
        times.sort();
        let median = times[count / 2];
        let verdict = if median < SEND_TARGET { "met" } else { "MISSED" };
        println!("cli/send  median {median:.1?} of {count} runs; target {SEND_TARGET:?} {verdict}");
        Ok(())
    }

    fn file(&self) -> Result<()> {
        // Every byte value, in no short cycle.
        let byte = |i: usize| ((i as u32).wrapping_mul(2_654_435_761) >> 24) as u8;
        let bytes: Vec<_> = (0..FILE_BYTES).map(byte).collect();
        fs::write(self.dir.join("large.bin"), &bytes)?;
        let (up, sent) = self.time("send parts --file large.bin")?;
        let id = sent.lines().find_map(|line| line.strip_prefix("Task ID: ")).context("no task")?;
        let (down, _) = self.time(&format!("task download {id} --dir back"))?;
        ensure!(fs::read(self.dir.join("back/large.bin"))? == bytes, "the file came back changed");
        println!("cli/file  {FILE_BYTES} bytes intact; send {up:.0?}, download {down:.0?}");
        Ok(())
    }

    /// Runs a command whose task must complete, with none of the user's settings.
    fn time(&self, line: &str) -> Result<(Duration, String)> {
        let mut command = Command::new(&self.binary);
        command.env_clear().env("HOME", self.dir).current_dir(self.dir);
        command.args(["-a", &self.url]).args(line.split(' '));
        let started = Instant::now();
        let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
        let (time, text) = (started.elapsed(), String::from_utf8(output.stdout)?);
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success() && text.contains("State: COMPLETED"), "{line}: {said}");
        Ok((time, text))
    }
}
