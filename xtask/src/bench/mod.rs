//! Our server beside other SDKs', under the same load in one run.

mod chart;
mod cli;
mod clients;
mod connection;
mod contest;
mod footprint;
mod host;
mod inbox;
mod load;
mod operation;
mod other_wires;
mod report;
mod servers;
mod wire;
mod workloads;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use self::servers::{Launcher, Server};
use self::workloads::{Suite, Workload};
use crate::process::{cargo, succeed};

/// Set for the release build that the debug build hands over to.
const OPTIMIZED: &str = "XTASK_BENCH_OPTIMIZED";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run only the workloads whose name contains one of these, or is what follows an `=`.
    filters: Vec<String>,
    /// The suites to run.
    #[arg(long, value_delimiter = ',', default_value = "core")]
    suite: Vec<Suite>,
    /// The servers to measure.
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "ours,plain,official,official-grpc,protocol-sdk,python,js,floor"
    )]
    servers: Vec<Server>,
    /// Worker threads in each server, and the cores that it is pinned to.
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    threads: u16,
    /// Measured rounds for each server, after one that warms it up.
    #[arg(long, default_value_t = 21, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// How long a round starts new operations for [default: 100 on memory, 500 on SQL].
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..))]
    round_ms: Option<u64>,
    /// The numbers of stored tasks at which the `stores` suite measures reads.
    #[arg(long, value_delimiter = ',', default_value = "10000,1000000")]
    #[arg(value_parser = clap::value_parser!(u64).range(operation::PAGE_SIZE as u64..))]
    stored: Vec<u64>,
    /// Measure this binary (a path from the workspace's root) as ours, and build no testbed.
    #[arg(long)]
    testbed: Option<PathBuf>,
    /// Also measure this other build of the testbed, and say what ours costs beside it.
    #[arg(long)]
    baseline: Option<PathBuf>,
    /// Measure this binary as the `a2a` command in the `cli` suite, and build none.
    #[arg(long)]
    cli: Option<PathBuf>,
    /// Also draw the ratios against the best peer, as this SVG file.
    #[arg(long)]
    chart: Option<PathBuf>,
    /// Print the names of the chosen workloads, and stop.
    #[arg(long)]
    list: bool,
}

impl Args {
    fn names(&self, workload: &str) -> bool {
        self.filters.is_empty()
            || self.filters.iter().any(|filter| {
                filter
                    .strip_prefix("=")
                    .map_or(workload.contains(filter), |whole| workload == whole)
            })
    }
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let workloads = choose(args);
    let mut commands = cli::WORKLOADS.to_vec();
    commands.retain(|name| args.suite.contains(&Suite::Cli) && args.names(name));
    if args.list {
        workloads.iter().for_each(|workload| println!("{}", workload.name));
        commands.iter().for_each(|name| println!("{name}"));
        return Ok(());
    }
    // These need no optimized load, so they are measured before the handover.
    let mut measured = false;
    for suite in args.suite.iter().filter(|_| std::env::var_os(OPTIMIZED).is_none()) {
        match suite {
            Suite::Rig => {
                succeed(&mut cargo("bench --quiet --package a2a-rig --bench first_token"))?
            }
            Suite::Cli if !commands.is_empty() => cli::run(args, &commands)?,
            Suite::Clients => clients::run(args)?,
            Suite::Footprint => footprint::run()?,
            _ => continue,
        }
        measured = true;
    }
    if workloads.is_empty() {
        ensure!(measured, "no workload fits these filters, suites and servers");
        return Ok(());
    }
    // An unoptimized load cannot keep a server busy.
    if std::env::var_os(OPTIMIZED).is_none() {
        let mut again = cargo("run --quiet --release --package xtask --");
        return succeed(again.args(std::env::args_os().skip(1)).env(OPTIMIZED, "1"));
    }

    let launcher = Launcher::prepare(args, &workloads)?;
    // Only now, since the builds and PostgreSQL would inherit the load's single core.
    launcher.cores.become_the_load()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut rows = Vec::new();
    for group in workloads.chunk_by(Workload::shares_servers_with) {
        rows.extend(runtime.block_on(contest::run(args, &launcher, group)));
    }
    print!("{}", report::render(args, &launcher, &rows)?);
    if let Some(file) = &args.chart {
        std::fs::write(file, chart::render(&rows)?)?;
    }
    ensure!(!rows.iter().any(contest::Row::ours_failed), "our server failed a workload");
    Ok(())
}

fn choose(args: &Args) -> Vec<Workload> {
    let mut chosen: Vec<_> =
        args.suite.iter().flat_map(|suite| suite.workloads(&args.stored)).collect();
    chosen.retain_mut(|workload| {
        workload.servers.retain(|server| args.servers.contains(server));
        // Next to ours in the order of play, on the other side from the plain one.
        workload.servers.splice(..0, args.baseline.as_ref().map(|_| Server::Baseline));
        args.names(&workload.name) && !workload.servers.is_empty()
    });
    chosen
}
