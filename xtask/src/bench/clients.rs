//! Each SDK's client making the same calls to our server, and the CPU that it takes.

use std::io::read_to_string;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::Args;
use super::contest::in_turn;
use super::host::{Cores, CpuClock};
use super::report::{duration, quantile};
use super::servers::{build_peer, testbed};
use crate::process::{Served, cargo, succeed, target};

const CALLERS: usize = 16;

/// Each workload's name, its text, the calls of each caller, and a call's operations and bytes.
const WORKLOADS: [(&str, &str, usize, usize, usize); 2] =
    [("client-task", "hello", 1_000, 1, 5), ("client-chunk", "stream:1000", 10, 1_000, 32_000)];

pub(super) fn run(args: &Args) -> Result<()> {
    succeed(&mut cargo("build --release --package xtask-caller"))?;
    let programs = [
        ("ours", target().join("release/xtask-caller")),
        ("official", build_peer("official-client", "official-caller")?),
        ("protocol-sdk", build_peer("protocol-sdk-client", "protocol-sdk-caller")?),
        ("floor", build_peer("floor", "floor-caller")?),
    ];
    let (testbed, cores) = (Command::new(testbed(args)?), Cores::divide(1)?);
    let served = Served::start(cores.pinned(&testbed).env("TOKIO_WORKER_THREADS", "1"))?;
    let client_core = Cores { servers: vec![cores.load], ..cores };

    for (name, text, each, operations, bytes) in WORKLOADS.into_iter().filter(|w| args.names(w.0)) {
        let mut costs = programs.each_ref().map(|_| Vec::new());
        for round in 0..args.rounds {
            for ((_, program), costs) in in_turn(round, programs.iter().zip(&mut costs)) {
                let mut client = client_core.pinned(&Command::new(program));
                client.args([&served.url(), text, &CALLERS.to_string(), &each.to_string()]);
                costs.push(
                    seconds(&mut client, CALLERS * each * bytes)?
                        / (CALLERS * each * operations) as f64,
                );
            }
        }
        let costs = costs.map(|costs| quantile(costs.into_iter(), 0.5));
        let shown =
            programs.iter().zip(costs).map(|((sdk, _), cost)| format!("{sdk} {}", duration(cost)));
        let ratio = costs[1].min(costs[2]) / costs[0];
        println!("{name}  {}; {ratio:.2}x", Vec::from_iter(shown).join(", "));
    }
    Ok(())
}

/// The CPU time of a client that must get this much text back.
fn seconds(client: &mut Command, bytes: usize) -> Result<f64> {
    let mut child = client.stdout(Stdio::piped()).spawn()?;
    let said = read_to_string(child.stdout.take().context("no output")?);
    // Until it is waited for, a process that has ended keeps its clock.
    let clock = CpuClock::read(&[child.id()]);
    ensure!(child.wait()?.success(), "{client:?} failed");
    ensure!(said?.trim().parse() == Ok(bytes), "{client:?} got the wrong text");
    Ok(clock?.since(&CpuClock::default()).as_secs_f64())
}
