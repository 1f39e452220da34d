//! The order of play. Servers take turns round by round, so that the machine's noise falls on
//! all of them alike.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::Args;
use super::load::{Load, Sample};
use super::servers::{Launcher, Replicas, Server, Store};
use super::workloads::{Figure, Workload};

/// How the servers did on one workload: each one's rounds, or why it failed.
pub(super) struct Row<'a> {
    pub(super) workload: &'a Workload,
    pub(super) results: Vec<(Server, Result<Vec<Sample>, String>)>,
}

impl Row<'_> {
    pub(super) fn samples(&self, wanted: Server) -> Option<&[Sample]> {
        self.results.iter().find(|(server, _)| *server == wanted)?.1.as_deref().ok()
    }

    pub(super) fn ours_failed(&self) -> bool {
        self.results.iter().any(|(server, result)| *server == Server::Ours && result.is_err())
    }
}

/// Runs workloads that share their servers.
pub(super) async fn run<'a>(
    args: &Args,
    launcher: &Launcher,
    group: &'a [Workload],
) -> Vec<Row<'a>> {
    let mut entrants = Vec::new();
    for &server in &group[0].servers {
        let group = Vec::from_iter(group.iter().map(|workload| workload.run_by(server)));
        entrants.push((server, Entrant::start(launcher, server, &group).await));
    }
    let mut rows = Vec::new();
    for workload in group {
        eprintln!("{}", workload.name);
        let mut samples: Vec<_> = entrants.iter().map(|_| Vec::new()).collect();
        // Memory is free of noise, and later rounds would reuse what the first one freed.
        let rounds = if workload.figure == Figure::Memory { 1 } else { args.rounds };
        for round in 0..rounds {
            for ((server, entrant), samples) in
                in_turn(round, entrants.iter_mut().zip(&mut samples))
            {
                let Ok(running) = entrant else { continue };
                match running.measure(args, &workload.run_by(*server), round).await {
                    Ok(sample) => samples.push(sample),
                    // This also stops it, or its leftover work would take the others' core.
                    Err(error) => *entrant = Err(error),
                }
            }
        }
        let results = entrants.iter().zip(samples).map(|((server, entrant), samples)| {
            (*server, entrant.as_ref().map(|_| samples).map_err(|error| format!("{error:#}")))
        });
        rows.push(Row { workload, results: results.collect() });
    }
    rows
}

/// Back and forth, so that none always runs on what another has left in the caches.
pub(super) fn in_turn<T>(round: u16, players: impl Iterator<Item = T>) -> Vec<T> {
    let mut turns: Vec<_> = players.collect();
    if round % 2 == 1 {
        turns.reverse();
    }
    turns
}

/// A running server, and the ids of the tasks that it was filled with.
struct Entrant {
    replicas: Replicas,
    stored: Vec<String>,
}

impl Entrant {
    async fn start(launcher: &Launcher, server: Server, group: &[Workload]) -> Result<Self> {
        let replicas = launcher.start(server, group)?;
        let mut stored = Vec::new();
        if group[0].stored > 0 {
            eprintln!("storing {} tasks in {}", group[0].stored, server.name());
            let fill =
                Workload { operation: group[0].fill.clone(), callers: 64, ..group[0].clone() };
            let mut load = Load::connect(&replicas, &fill, &[]).await?;
            all_of(&mut load, fill.stored).await?;
            stored = load.into_finished();
        }
        Ok(Self { replicas, stored })
    }

    async fn measure(&self, args: &Args, workload: &Workload, round: u16) -> Result<Sample> {
        // New connections for each round, since a server may close those that sat idle.
        let mut load = Load::connect(&self.replicas, workload, &self.stored).await?;
        if workload.figure == Figure::Memory {
            // What is allocated once, or once for each caller, should not count.
            all_of(&mut load, workload.most / 10).await?;
            return all_of(&mut load, workload.most).await;
        }
        let usual = if workload.store == Store::Memory { 100 } else { 500 };
        let time = Duration::from_millis(args.round_ms.unwrap_or(usual));
        if round == 0 {
            load.round(workload.most, time).await?;
        }
        load.round(workload.most, time).await
    }
}

/// A round of exactly `count` requests.
async fn all_of(load: &mut Load<'_>, count: u64) -> Result<Sample> {
    let time = Duration::from_secs(60 + count / 200);
    let sample = load.round(count, time).await?;
    let done = sample.latencies.len() as u64;
    ensure!(done == count, "only {done} of {count} requests were done after {time:?}");
    Ok(sample)
}
