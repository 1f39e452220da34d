//! What Linux knows about this machine and its processes: cores, CPU time and memory.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::process::{field, first_number, succeed};

/// Which cores the servers and the load run on.
pub(super) struct Cores {
    pub(super) servers: Vec<usize>,
    pub(super) load: usize,
}

impl Cores {
    /// The first cores for the servers and the last for the load. With too few, they overlap.
    pub(super) fn divide(threads: usize) -> Result<Self> {
        let mut servers = Vec::new();
        for range in field("/proc/self/status", "Cpus_allowed_list")?.split(',') {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            servers.extend(first.parse::<usize>()?..=last.parse()?);
        }
        let load = *servers.last().context("no cores")?;
        servers.truncate(threads);
        Ok(Self { servers, load })
    }

    pub(super) fn server_list(&self) -> String {
        self.servers.iter().map(usize::to_string).collect::<Vec<_>>().join(",")
    }

    /// The same command, on the servers' cores.
    pub(super) fn pinned(&self, program: &Command) -> Command {
        let mut command = Command::new("taskset");
        command
            .args(["--cpu-list", &self.server_list()])
            .arg(program.get_program())
            .args(program.get_args());
        command.current_dir(program.get_current_dir().unwrap_or(crate::process::root()));
        command
    }

    /// Pins this process, and lets it and its later children hold thousands of streams.
    pub(super) fn become_the_load(&self) -> Result<()> {
        let (pid, core) = (std::process::id().to_string(), self.load.to_string());
        succeed(Command::new("taskset").args(["-cp", &core, &pid]).stdout(Stdio::null()))?;
        succeed(Command::new("prlimit").args(["--nofile=12288:", "--pid", &pid]))
    }
}

/// The nanoseconds that each thread of some processes has run for. A process's own total is
/// published only in ticks of 10 ms.
#[derive(Default)]
pub(super) struct CpuClock(HashMap<OsString, u64>);

impl CpuClock {
    pub(super) fn read(pids: &[u32]) -> Result<Self> {
        let mut threads = HashMap::new();
        for pid in pids {
            for thread in fs::read_dir(format!("/proc/{pid}/task"))?.flatten() {
                // The thread may have ended since it was listed.
                let Ok(stat) = fs::read_to_string(thread.path().join("schedstat")) else {
                    continue;
                };
                threads.insert(thread.file_name(), first_number(&stat)?);
            }
        }
        anyhow::ensure!(!threads.is_empty(), "this kernel has no /proc/PID/schedstat");
        Ok(Self(threads))
    }

    /// Thread by thread, so that one that ended in between does not take its past off the total.
    pub(super) fn since(&self, earlier: &Self) -> Duration {
        let before = |thread| earlier.0.get(thread).copied().unwrap_or(0);
        let spent = self.0.iter().map(|(thread, now)| now.saturating_sub(before(thread)));
        Duration::from_nanos(spent.sum())
    }
}

pub(super) fn cpu_model() -> String {
    field("/proc/cpuinfo", "model name").unwrap_or_else(|_| std::env::consts::ARCH.into())
}
