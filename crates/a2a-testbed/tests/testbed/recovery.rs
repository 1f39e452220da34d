//! Failing stores, lost leases, reruns and shutdown.

use std::time::Duration;

use a2a::client::Retry;
use a2a::prelude::*;
use a2a::server::store::Scope;
use a2a_testbed::{Script, card};
use tokio::time::{Instant, sleep};

use crate::support::*;

fn replica(agent: impl Agent, store: &Faulty, reruns: u32) -> (Server, Client) {
    let server = Server::builder(card(), agent, store.clone()).reruns(reruns).build().unwrap();
    let client = a2a::test::connect(&server, Client::builder().retry(Retry::times(0)));
    (server, client)
}

#[tokio::test(start_paused = true)]
async fn nobody_hears_of_a_completion_that_the_store_refused() {
    let store = Faulty::new();
    store.rule(|commit| (commit.head.state == TaskState::Completed).then_some(Fault::Refuse));
    let (_server, agent) = replica(Script, &store, 0);
    let error = refusal(agent.send("pace:1:10:1").await);
    assert!(error.kind() == ErrorKind::Unavailable && !error.message().contains("db-host-7"));

    let events = drain(&mut agent.stream("pace:1:10:1").await.unwrap()).await;
    assert!(events.iter().all(|event| event.state() != Some(TaskState::Completed)));
    assert_eq!(events.last().unwrap().state(), Some(TaskState::Failed));
}

#[tokio::test(start_paused = true)]
async fn a_commit_whose_answer_was_lost_is_not_made_twice() {
    let (store, mut commits) = (Faulty::new(), 0);
    store.rule(move |_| {
        commits += 1;
        (commits % 2 == 1).then_some(Fault::LoseAnswer)
    });
    let (_server, agent) = replica(counter(), &store, 0);
    let mut run = agent.stream("50").await.unwrap();
    assert_eq!(streamed_text(&drain(&mut run).await), counted(50));
    assert_eq!(run.task(), Some(&agent.get(&run.task().unwrap().id).await.unwrap()));
}

#[tokio::test(start_paused = true)]
async fn a_replica_that_froze_past_its_lease_loses_the_task_and_cannot_write() {
    let store = Faulty::new();
    let ((_a, frozen), (_b, other)) =
        (replica(counter(), &store, 0), replica(counter(), &store.replica(), 0));
    let id = start(&frozen, "100000").await;
    sleep(Duration::from_millis(50)).await;
    store.cut_off(true);
    let froze = Instant::now();

    let failed = other.subscribe(&id).await.unwrap().finish().await.unwrap();
    assert!((10..=22).contains(&froze.elapsed().as_secs()));
    assert_eq!(failed.state(), TaskState::Failed);
    assert!(failed.message().unwrap().text().contains("lease"));
    store.cut_off(false);
    sleep(Duration::from_secs(5)).await;
    assert_eq!(Some(&frozen.get(&id).await.unwrap()), failed.task());
}

#[tokio::test(start_paused = true)]
async fn a_reader_that_compaction_overtakes_still_gets_each_chunk_once() {
    let store = Faulty::new();
    let ((_a, writer), (_b, reader)) =
        (replica(counter(), &store, 0), replica(counter(), &store.replica(), 0));
    let id = start(&writer, "1500").await;
    let mut run = reader.subscribe(&id).await.unwrap();
    assert_eq!(streamed_text(&drain(&mut run).await), counted(1500));
    assert_eq!(run.task(), Some(&writer.get(&id).await.unwrap()));
}

#[tokio::test(start_paused = true)]
async fn a_rerun_of_a_turn_whose_question_was_not_stored_asks_it_again() {
    let painter = agent_fn(async |turn: Turn| {
        let Some(subject) = turn.checkpoint::<String>()? else {
            turn.working().await?;
            sleep(Duration::from_millis(10)).await;
            return Ok(Outcome::ask("In what?").save(&turn.text())?);
        };
        Ok(Outcome::reply(format!("{subject} in {}", turn.text())))
    });
    let (store, mut refused) = (Faulty::new(), false);
    store.rule(move |commit| {
        (commit.head.state.is_paused() && !std::mem::replace(&mut refused, true))
            .then_some(Fault::Refuse)
    });
    let (_server, agent) = replica(painter, &store, 1);
    let asked = agent.stream("a fox").await.unwrap().finish().await.unwrap();
    assert_eq!(asked.answer("ink").await.unwrap().text(), "a fox in ink");
}

/// Writes ten lines, with a checkpoint after every third, and a summary before the last.
fn lines() -> impl Agent + Clone {
    agent_fn(async |turn: Turn| {
        let mut lines = turn.artifact("lines");
        for line in turn.checkpoint()?.unwrap_or(0)..10 {
            sleep(Duration::from_secs(10)).await;
            lines.append(format!("{line}/{} ", turn.attempt())).await?;
            if line == 4 {
                turn.add_artifact(Artifact::new("summary", "half way")).await?;
            } else if line % 3 == 2 {
                turn.save(&(line + 1)).await?;
            }
        }
        Ok(Outcome::done())
    })
}

#[tokio::test(start_paused = true)]
async fn a_rerun_goes_on_from_the_checkpoint_and_doubles_nothing() {
    let store = Faulty::new();
    let ((_a, frozen), (_b, other)) =
        (replica(lines(), &store, 1), replica(lines(), &store.replica(), 1));
    let id = start(&frozen, "go").await;
    sleep(Duration::from_secs(55)).await;
    store.cut_off(true);
    let reply = other.subscribe(&id).await.unwrap().finish().await.unwrap();
    assert_eq!(reply.state(), TaskState::Completed);
    assert_eq!(reply.text(), "0/1 1/1 2/1 3/2 4/2 5/2 6/2 7/2 8/2 9/2 \nhalf way");
    assert_eq!(reply.task().unwrap().artifacts.len(), 2);
}

#[tokio::test(start_paused = true)]
async fn reruns_are_bounded() {
    let store = Faulty::new();
    let stores = [store.replica(), store.replica(), store];
    let (_a, first) = replica(Script, &stores[0], 1);
    let id = start(&first, "hold").await;
    stores[0].cut_off(true);
    let (_b, second) = replica(Script, &stores[1], 1);
    sleep(Duration::from_secs(30)).await;
    assert_eq!(second.get(&id).await.unwrap().state(), TaskState::Working);
    stores[1].cut_off(true);
    let (_c, third) = replica(Script, &stores[2], 1);
    sleep(Duration::from_secs(30)).await;
    assert_eq!(third.get(&id).await.unwrap().state(), TaskState::Failed);
}

#[tokio::test(start_paused = true)]
async fn shutdown_drains_then_interrupts_and_ends_streams_by_its_deadline() {
    let store = Faulty::new();
    let ((server, agent), (_other, later)) =
        (replica(Script, &store, 0), replica(Script, &store.replica(), 0));
    let (short, long) = (start(&agent, "pace:5:1000:1").await, start(&agent, "hold").await);
    let paused = task_of(&agent, "ask").await.id;
    let mut subscription = agent.subscribe(&paused).await.unwrap();

    let began = Instant::now();
    let (_, late) = tokio::join!(server.shutdown(), agent.send("too late"));
    assert!(began.elapsed() <= Duration::from_secs(25));
    assert_eq!(refusal(late).kind(), ErrorKind::Unavailable);
    let state = async |id| later.get(id).await.unwrap().state();
    let states = [state(&short).await, state(&long).await, state(&paused).await];
    assert_eq!(states, [TaskState::Completed, TaskState::Failed, TaskState::InputRequired]);

    // Its stream was ended, so it finds the next turn by asking.
    later.send(Message::user("elsewhere").task(&paused)).await.unwrap();
    assert_eq!(streamed_text(&drain(&mut subscription).await), "elsewhere");
}

#[tokio::test(start_paused = true)]
async fn shutdown_hands_a_turn_that_may_rerun_to_another_replica() {
    let store = Faulty::new();
    let ((server, agent), (_other, later)) =
        (replica(lines(), &store, 1), replica(lines(), &store.replica(), 1));
    let id = start(&agent, "go").await;
    server.shutdown().await;
    let reply = later.subscribe(&id).await.unwrap().finish().await.unwrap();
    assert_eq!(reply.text(), "0/2 1/2 2/2 3/2 4/2 5/2 6/2 7/2 8/2 9/2 \nhalf way");
}

#[tokio::test(start_paused = true)]
async fn a_task_that_is_paused_too_long_is_canceled_with_the_reason() {
    let agent =
        connect(&builder(Script).limits(|limits| limits.pause = Duration::ZERO).build().unwrap());
    let mut run = agent.subscribe(task_of(&agent, "ask").await.id).await.unwrap();
    reach(&mut run, TaskState::Canceled).await;
    assert!(run.task().unwrap().text().contains("paused for more than"));
}

#[tokio::test(start_paused = true)]
async fn deleting_stops_the_turn_and_ends_its_streams() {
    let server = builder(Script).build().unwrap();
    let agent = connect(&server);
    let mut run = agent.stream("hold").await.unwrap();
    let key = Scope::default().key(reach(&mut run, TaskState::Working).await);
    assert!(server.delete_task(&key).await.unwrap() && !server.delete_task(&key).await.unwrap());
    assert_eq!(refusal(run.next().await.unwrap()).kind(), ErrorKind::TaskNotFound);

    let reply = agent.send("a").await.unwrap().answer("msg:b").await.unwrap();
    assert_eq!(
        server.delete_context(&Scope::default(), reply.context_id().unwrap()).await.unwrap(),
        2
    );
    assert_eq!(reply.answer("recall").await.unwrap().text(), "");

    let began = Instant::now();
    server.shutdown().await;
    assert!(began.elapsed() < Duration::from_secs(3), "the deleted task's turn still ran");
}
