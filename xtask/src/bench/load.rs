//! One round: many callers repeat an operation while the server's CPU and memory are read.

use std::cell::Cell;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use futures_util::future::try_join_all;
use tokio::time::{sleep, timeout};

use super::host::CpuClock;
use super::operation::{Caller, Operation};
use super::servers::Replicas;
use super::workloads::Workload;
use crate::process::resident;

/// The longest that one request may take.
const PATIENCE: Duration = Duration::from_secs(20);

/// What one round measured. Times are in seconds.
pub(super) struct Sample {
    pub(super) cpu_per_operation: f64,
    pub(super) bytes_per_operation: f64,
    pub(super) per_second: f64,
    /// The server's CPU time over the round's length. Well under 1, something else set the pace.
    pub(super) busy: f64,
    /// Of each request, which for a stream is all of its chunks.
    pub(super) latencies: Vec<f64>,
}

/// Callers connected to one server.
pub(super) struct Load<'a> {
    callers: Vec<Caller<'a>>,
    pids: Vec<u32>,
    operation: &'a Operation,
    stored: &'a [String],
}

impl<'a> Load<'a> {
    pub(super) async fn connect(
        replicas: &'a Replicas,
        workload: &'a Workload,
        stored: &'a [String],
    ) -> Result<Self> {
        let callers = (0..workload.callers)
            .map(|_| Caller::connect(replicas, workload.wire, &workload.operation));
        let callers = patiently(try_join_all(callers)).await.context("cannot connect")?;
        Ok(Self { callers, pids: replicas.pids(), operation: &workload.operation, stored })
    }

    /// Starts requests until there have been `most` or `time` is up, and waits for them all.
    pub(super) async fn round(&mut self, most: u64, time: Duration) -> Result<Sample> {
        let cpu_before = settle(&self.pids).await?;
        let memory_before = resident(&self.pids)?;
        let (start, started) = (Instant::now(), Cell::new(0));
        let repeat = async |caller: &mut Caller<'a>| {
            let mut latencies = Vec::new();
            while started.get() == 0 || (started.get() < most && start.elapsed() < time) {
                started.update(|count| count + 1);
                let latency = patiently(caller.run(self.operation, scatter(self.stored))).await?;
                latencies.push(latency.as_secs_f64());
            }
            anyhow::Ok(latencies)
        };
        let latencies = try_join_all(self.callers.iter_mut().map(&repeat)).await?;
        let elapsed = start.elapsed().as_secs_f64();
        let cpu = settle(&self.pids).await?.since(&cpu_before).as_secs_f64();
        let grown = resident(&self.pids)?.saturating_sub(memory_before);
        let operations = (started.get() * self.operation.units()) as f64;
        Ok(Sample {
            cpu_per_operation: cpu / operations,
            bytes_per_operation: grown as f64 / operations,
            per_second: operations / elapsed,
            busy: cpu / elapsed,
            latencies: latencies.concat(),
        })
    }

    /// The ids of all the tasks that the callers ran.
    pub(super) fn into_finished(self) -> Vec<String> {
        self.callers.into_iter().flat_map(|caller| caller.finished).collect()
    }
}

async fn patiently<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    timeout(PATIENCE, work).await.map_err(|_| anyhow!("not finished after {PATIENCE:?}"))?
}

/// An id at random, so that reads do not stay within a cache.
fn scatter(ids: &[String]) -> Option<&str> {
    let random = RandomState::new().hash_one(()) as usize;
    Some(&ids[random.checked_rem(ids.len())?])
}

/// Reads the CPU clock once the server has gone quiet, or after a second. Work that a server
/// puts off until after its reply is then charged to it, and does not slow the next server.
async fn settle(pids: &[u32]) -> Result<CpuClock> {
    let mut clock = CpuClock::read(pids)?;
    for _ in 0..100 {
        sleep(Duration::from_millis(10)).await;
        let earlier = std::mem::replace(&mut clock, CpuClock::read(pids)?);
        if clock.since(&earlier) < Duration::from_micros(500) {
            break;
        }
    }
    Ok(clock)
}
