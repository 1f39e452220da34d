//! Seeded, mixed load through a balancer that cuts connections, while a replica is killed again and
//! again. These run for a few seconds; `cargo xtask soak` sets a longer time and another seed.

mod check;
mod play;

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use a2a::client::{Call, Next, interceptor_fn};
use a2a::prelude::*;
use a2a::types::{Binding, Version, header};
use fastrand::Rng;
use tokio::task::{JoinSet, block_in_place};
use tokio::time::{Instant, sleep};
use xtask::process::{Served, resident};

use self::check::{Auditor, Ending};
use crate::balancer::balance;
use crate::stores::Db;
use crate::support::{TESTBED, eventually};

const CALLERS: usize = 16;

#[tokio::test(flavor = "multi_thread")]
async fn memory() {
    // Small enough to be full, and so level, early in a long run.
    soak("memory:8000000", false).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn sqlite() {
    soak(&Db::sqlite().url, true).await;
}

mod postgres {
    #[tokio::test(flavor = "multi_thread")]
    #[ignore = "needs PostgreSQL: cargo xtask ci"]
    async fn replicas() {
        super::soak(&super::Db::postgres().url, true).await;
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// One replica lives throughout, so that a leak in it shows. A durable store has a second.
async fn soak(store: &str, durable: bool) {
    let (seed, time) =
        (setting("A2A_SOAK_SEED", 1), Duration::from_secs(setting("A2A_SOAK_SECONDS", 6)));
    let replica = || {
        let mut command = Command::new(TESTBED);
        command.args(["--store", store, "--lease-ms", "3000"]).stderr(Stdio::null());
        command
    };
    let steady = Served::start(&mut replica()).unwrap();
    let mut victim = durable.then(|| Served::start(&mut replica()).unwrap());
    let ports = [steady.port, victim.as_ref().unwrap_or(&steady).port];
    let (mut rng, idle_sockets) = (Rng::with_seed(seed), sockets(&steady));
    let mut dice = rng.fork();
    let address = balance(move || {
        let life = Duration::from_millis(if dice.bool() { dice.u64(20..500) } else { 2_000 });
        ([ports[dice.usize(..2)], ports[0]], life)
    });
    let wires: Arc<[Client]> = wires(&steady, &address.await).await.into();
    let auditor = Auditor { agent: Client::connect(steady.url()).await.unwrap(), kills: durable };

    let (began, mut callers) = (Instant::now(), JoinSet::new());
    for _ in 0..CALLERS {
        let (mut rng, wires, auditor) = (rng.fork(), wires.clone(), auditor.clone());
        callers.spawn(async move {
            let mut endings = Vec::new();
            while began.elapsed() < time {
                let story =
                    tokio::time::timeout(Duration::from_secs(90), play::one(&mut rng, &wires));
                endings.push(auditor.check(story.await.expect("a call hung")).await);
            }
            endings
        });
    }
    let (mut samples, mut kills) = (Vec::new(), 0);
    while began.elapsed() < time {
        sleep(Duration::from_millis(rng.u64(200..1500))).await;
        samples.push((resident(&[steady.child.id()]).unwrap(), sockets(&steady)));
        if samples.len() % 3 == 2 && victim.take().is_some() {
            victim = Some(block_in_place(|| Served::start_on(&mut replica(), ports[1])).unwrap());
            kills += 1;
        }
    }
    let endings: Vec<Ending> = callers.join_all().await.into_iter().flatten().collect();
    auditor.check_again(&endings).await;

    let mut counts = BTreeMap::<_, usize>::new();
    endings.iter().for_each(|ending| *counts.entry(ending.summary()).or_default() += 1);
    let peak = |quarter: usize| {
        let part = &samples[samples.len() * quarter / 4..samples.len() * (quarter + 1) / 4];
        part.iter()
            .fold((0, 0), |(bytes, sockets), sample| (sample.0.max(bytes), sample.1.max(sockets)))
    };
    let peaks = [0, 1, 2, 3].map(peak);
    println!(
        "{store}: seed {seed}, {time:?}, {kills} kills, {} stories: {counts:#?}",
        endings.len()
    );
    println!("{store}: the most resident bytes and open files in each quarter: {peaks:?}");
    let completed = endings.iter().filter(|ending| ending.completed()).count();
    assert!(completed * 4 > endings.len(), "too little work got through");
    assert!(peaks[3].0 < peaks[1].0 * 5 / 4 + (8 << 20), "memory did not level off");
    drop((wires, auditor));
    // A store's pool may have grown.
    eventually(async || sockets(&steady) <= idle_sockets + if durable { 32 } else { 0 }).await;
}

fn sockets(served: &Served) -> usize {
    std::fs::read_dir(format!("/proc/{}/fd", served.child.id())).unwrap().count()
}

/// A client for each version and binding. Sends of one message count as repeats of each other.
async fn wires(steady: &Served, balancer: &str) -> Vec<Client> {
    let mut card = Client::connect(steady.url()).await.unwrap().card().clone();
    card.supported_interfaces
        .iter_mut()
        .for_each(|interface| interface.url = format!("http://{balancer}"));
    let builder = Client::builder().transport(a2a_grpc::Grpc::new());
    let builder = builder.interceptor(interceptor_fn(async |mut call: Call, next: Next| {
        if let Some(id) = call.message_mut().map(|message| message.message_id.parse().unwrap()) {
            call.headers.insert(header::IDEMPOTENCY_KEY, id);
        }
        next.run(call).await
    }));
    let wire = |(version, binding)| {
        builder.clone().version(version).binding(binding).from_card(card.clone()).unwrap()
    };
    let (json, rest) = (Binding::JsonRpc, Binding::Rest);
    let newest = [json, rest, Binding::Grpc].map(|binding| (Version::V1_0, binding));
    let older = [(Version::V0_3, json), (Version::V0_3, rest), (Version::V0_1, json)];
    newest.into_iter().chain(older).map(wire).collect()
}
