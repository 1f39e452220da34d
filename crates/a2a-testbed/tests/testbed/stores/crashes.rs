//! Real processes that are killed and frozen, and databases that go away.

use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use a2a::client::{Error, Retry};
use a2a::prelude::*;
use a2a::types::{ListTasksRequest, SendMessageRequest};
use tokio::task::JoinSet;
use tokio::time::sleep;
use xtask::process::Served;

use super::Db;
use crate::balancer::balance;
use crate::support::*;
use crate::webhooks::{Answer, Inbox};

pub(crate) fn process(db: &Db) -> Served {
    let arguments = ["--store", &db.url, "--lease-ms", "1500", "--open-listing"];
    Served::start(Command::new(TESTBED).args(arguments).stderr(Stdio::null())).unwrap()
}

async fn client(served: &Served) -> Client {
    Client::connect(served.url()).await.unwrap()
}

/// A client that gives up at once, so that what it was told is all from one server.
async fn impatient(served: &Served) -> Client {
    let builder = Client::builder().retry(Retry::times(0));
    builder
        .limits(|limits| limits.reconnect_timeout = Duration::ZERO)
        .connect(served.url())
        .await
        .unwrap()
}

/// Tasks as callers last heard of them.
#[derive(Clone, Default)]
struct Heard(Arc<Mutex<Vec<Task>>>);

impl Heard {
    /// Callers who each send up to `sends` messages, and stop at their first failure.
    fn load(&self, agent: &Client, sends: usize) -> JoinSet<()> {
        let caller = |command: &'static str| {
            let (agent, heard) = (agent.clone(), self.clone());
            async move {
                for _ in 0..sends {
                    let Ok(mut run) = agent.stream(command).await else { return };
                    while let Some(Ok(_)) = run.next().await {}
                    heard.0.lock().unwrap().extend(run.task().cloned());
                }
            }
        };
        ["short", "ask", "stream:50", "pace:40:2:8", "pace:200:1:1", "short"]
            .map(caller)
            .into_iter()
            .collect()
    }

    fn count(&self) -> usize {
        self.0.lock().unwrap().len()
    }

    async fn assert_kept(&self, agent: &Client) {
        for status in [TaskState::Submitted, TaskState::Working] {
            let request = ListTasksRequest { status: Some(status), ..Default::default() };
            eventually(async || {
                agent.list(request.clone()).await.is_ok_and(|page| page.tasks.is_empty())
            })
            .await;
        }
        let heard = self.0.lock().unwrap().clone();
        for told in heard {
            let stored = agent.get(&told.id).await.unwrap();
            if told.state().ends_turn() {
                assert_eq!(stored, told);
            } else if let Some(artifact) = told.artifacts.first() {
                assert!(
                    stored.artifacts[0].parts.starts_with(&artifact.parts),
                    "{told:?}\n{stored:?}"
                );
            }
        }
    }
}

pub(super) async fn kill_9_under_load_loses_nothing_that_was_acknowledged(db: Db) {
    let heard = Heard::default();
    for round in 0..20 {
        let served = process(&db);
        let (before, callers) = (heard.count(), heard.load(&impatient(&served).await, 1000));
        eventually(async || heard.count() >= before + 3).await;
        sleep(Duration::from_millis(round * 7 % 50)).await;
        drop(served);
        callers.join_all().await;
    }
    let served = process(&db);
    let agent = client(&served).await;
    heard.assert_kept(&agent).await;
    let failed = agent
        .list(ListTasksRequest { status: Some(TaskState::Failed), ..Default::default() })
        .await
        .unwrap();
    assert!(failed.total_size >= 10, "the kills should have hit running tasks");
    assert!(failed.tasks.iter().all(|task| task.text().contains("interrupted")));
}

pub(super) async fn a_stream_carries_on_through_the_other_replica(db: Db) {
    let (reader, runner) = (process(&db), process(&db));
    let (reader_port, runner_port) = (reader.port, runner.port);
    let agent = Client::connect(balance(move || ([reader_port, runner_port], Duration::MAX)).await)
        .await
        .unwrap();
    let id = start(&client(&runner).await, "pace:300:5:1").await;
    let (mut run, mut events) = (agent.subscribe(&id).await.unwrap(), Vec::new());
    while events.len() < 20 {
        events.push(run.next().await.unwrap().unwrap());
    }
    drop(reader);
    events.extend(drain(&mut run).await);
    assert_eq!(
        (streamed_text(&events), run.task()),
        ("x".repeat(300), Some(&agent.get(&id).await.unwrap()))
    );
    assert_eq!(run.task().unwrap().state(), TaskState::Completed);
}

pub(super) async fn a_frozen_replica_cannot_write_when_it_wakes(db: Db) {
    let (frozen, other) = (process(&db), process(&db));
    let mut own = client(&frozen).await.stream("pace:100000:1:1").await.unwrap();
    let id = reach(&mut own, TaskState::Working).await;
    frozen.signal("STOP").unwrap();
    let agent = client(&other).await;
    let failed = agent.subscribe(&id).await.unwrap().finish().await.unwrap();
    frozen.signal("CONT").unwrap();
    drain(&mut own).await;
    assert_eq!((failed.state(), failed.task()), (TaskState::Failed, own.task()));
    assert_eq!(Some(&agent.get(&id).await.unwrap()), failed.task());
}

pub(super) async fn servers_recover_by_themselves_when_the_database_restarts(mut db: Db) {
    let (a, b, heard) = (process(&db), process(&db), Heard::default());
    let (first, second) = (impatient(&a).await, impatient(&b).await);
    let callers = [heard.load(&first, 30), heard.load(&second, 30)];
    eventually(async || heard.count() > 20).await;
    db.postgres.as_mut().unwrap().crash();
    assert_eq!(refusal(first.send("msg:unreachable").await).kind(), ErrorKind::Unavailable);
    assert_eq!(refusal(second.get("any").await).kind(), ErrorKind::Unavailable);
    db.postgres.as_mut().unwrap().restart().unwrap();

    for (agent, mut callers) in [&first, &second].into_iter().zip(callers) {
        eventually(async || agent.send("again").await.is_ok_and(|reply| reply.text() == "again"))
            .await;
        callers.shutdown().await;
    }
    heard.assert_kept(&client(&a).await).await;
}

pub(super) async fn a_full_disk_gives_an_error_and_no_false_success(db: Db) {
    // A limit on the size of its files makes the server's writes fail as on a full disk.
    let served = confined("trap '' XFSZ; ulimit -f 4000", &["--store", &db.url]);
    let (agent, heard, mut errors) =
        (impatient(&served).await, Heard::default(), Vec::<Error>::new());
    for _ in 0..100 {
        match agent.send("y".repeat(50_000)).await {
            Ok(reply) => heard.0.lock().unwrap().extend(reply.task().cloned()),
            Err(error) => errors.push(error),
        }
    }
    assert!(heard.count() > 0 && !errors.is_empty());
    assert!(errors.iter().all(|error| error.kind() == Some(ErrorKind::Unavailable)), "{errors:?}");
    drop(served);
    db.sql("DELETE FROM a2a_leases").await;
    heard.assert_kept(&client(&process(&db)).await).await;
}

pub(super) async fn a_receiver_that_was_down_through_a_crash_gets_every_event_in_order(db: Db) {
    let (first, mut inbox) = (process(&db), Inbox::start().await);
    // SQLite's server is restarted later. On PostgreSQL, another replica is already running.
    let second = db.postgres.as_ref().map(|_| process(&db));
    inbox.answer(|_| Answer::Status(503));
    let mut run = client(&first)
        .await
        .stream(SendMessageRequest::new("pace:40:1:1").webhook(inbox.webhook()))
        .await
        .unwrap();
    let events = drain(&mut run).await;
    drop(first);
    let _second = second.unwrap_or_else(|| process(&db));
    inbox.answer(|_| Answer::Pass);
    assert_eq!(inbox.until_finished().await, events);
}
