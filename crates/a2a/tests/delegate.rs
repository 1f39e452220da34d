//! An agent that delegates, between a caller and the agent that does the work.

use std::time::Duration;

use a2a::delegate::{Delegation, outcome};
use a2a::prelude::*;
use a2a::test::client;
use a2a::types::ArtifactUpdate;
use tokio::sync::mpsc;

/// Delegates every task, and counts its turns in the same checkpoint. It holds no other state.
fn front(back: Client) -> Client {
    client(agent_fn(async move |turn: Turn| {
        let (turns, mut work): (u32, Delegation) = turn.checkpoint()?.unwrap_or_default();
        let reply = work.relay(&turn, &back, format!("Please: {}", turn.text())).await?;
        turn.save(&(turns + 1, work)).await?;
        turn.progress(format!("turn {}", turns + 1)).await?;
        Ok(outcome(&reply))
    }))
}

/// An agent that says "busy", and then reports when it is canceled.
fn busy() -> (Client, impl Future<Output = ()>) {
    let (canceled, mut heard) = mpsc::channel(1);
    let agent = client(agent_fn(async move |turn: Turn| {
        turn.artifact("work").append("busy").await?;
        turn.cancelled().await;
        canceled.send(()).await?;
        Ok(Outcome::done())
    }));
    let heard = async move {
        tokio::time::timeout(Duration::from_secs(10), heard.recv()).await.unwrap().unwrap()
    };
    (agent, heard)
}

fn said(task: &Task) -> Vec<String> {
    task.history.iter().map(Message::text).collect()
}

#[tokio::test]
async fn chunks_and_progress_are_relayed_as_they_come() {
    let go = std::sync::Arc::new(tokio::sync::Notify::new());
    let gate = go.clone();
    let back = client(agent_fn(async move |turn: Turn| {
        turn.progress("sketching").await?;
        let mut story = turn.artifact("story");
        story.append("one ").await?;
        gate.notified().await;
        story.finish(turn.text()).await?;
        Ok(Outcome::done())
    }));
    let mut run = front(back).stream("two").await.unwrap();
    assert_eq!(run.next_text().await.unwrap().unwrap(), "one ");
    go.notify_one();
    let reply = run.finish().await.unwrap();
    assert_eq!(reply.state(), TaskState::Completed);
    assert_eq!(reply.artifact("story").unwrap().text(), "one Please: two");
    assert_eq!(said(reply.task().unwrap()), ["two", "sketching", "turn 1"]);
}

#[tokio::test]
async fn a_question_goes_up_and_its_answer_down_to_the_same_task() {
    let back = client(agent_fn(async |turn: Turn| {
        let Some(subject) = turn.checkpoint::<String>()? else {
            turn.save(&turn.text()).await?;
            turn.add_artifact(Artifact::new("sketch", "lines")).await?;
            return Ok(Outcome::ask("Which style?"));
        };
        turn.add_artifact(Artifact::new("picture", format!("{subject} in {}", turn.text())))
            .await?;
        Ok(Outcome::done())
    }));
    let asked = front(back).send("a fox").await.unwrap();
    assert_eq!(asked.question().unwrap(), "Which style?");
    let done = asked.answer("ink").await.unwrap();
    assert_eq!(done.text(), "lines\nPlease: a fox in ink");
    assert_eq!(said(done.task().unwrap()), ["a fox", "turn 1", "Which style?", "ink", "turn 2"]);
}

#[tokio::test]
async fn the_turn_ends_as_the_delegated_one_did() {
    let ends = [
        Outcome::reply("why"),
        Outcome::fail("why"),
        Outcome::reject("why"),
        Outcome::auth_required("why"),
    ];
    for end in ends {
        let state = end.state();
        let back = client(agent_fn(async move |_| Ok(end)));
        let reply = front(back).send("go").await.unwrap();
        assert_eq!((reply.state(), &*reply.text()), (state, "why"));
    }
}

#[tokio::test]
async fn canceling_the_task_cancels_the_delegated_one() {
    let (back, canceled) = busy();
    let agent = front(back);
    let mut run = agent.stream("go").await.unwrap();
    run.next_text().await.unwrap();
    agent.cancel(&run.task().unwrap().id).await.unwrap();
    canceled.await;
}

#[tokio::test]
async fn canceling_a_task_that_waits_for_an_answer_cancels_the_delegated_one() {
    let (named, mut ids) = mpsc::channel(1);
    let back = client(agent_fn(async move |turn: Turn| {
        named.send(turn.task_id().clone()).await?;
        Ok(Outcome::ask("Which style?"))
    }));
    let agent = front(back.clone());
    let asked = agent.send("a fox").await.unwrap();
    let mut delegated = back.subscribe(ids.recv().await.unwrap()).await.unwrap();
    assert_eq!(delegated.next().await.unwrap().unwrap().state(), Some(TaskState::InputRequired));
    agent.cancel(&asked.task().unwrap().id).await.unwrap();
    let last = tokio::time::timeout(Duration::from_secs(10), delegated.next()).await.unwrap();
    assert_eq!(last.unwrap().unwrap().state(), Some(TaskState::Canceled));
}

#[tokio::test]
async fn a_long_chain_of_agents_in_one_process_does_not_exhaust_the_stack() {
    let mut agent = client(agent_fn(async |turn: Turn| Ok(Outcome::reply(turn.text()))));
    for _ in 0..200 {
        let next = agent;
        agent = client(agent_fn(async move |turn: Turn| {
            Ok(Outcome::reply(next.send(turn.text()).await?.text()))
        }));
    }
    assert_eq!(agent.send("deep").await.unwrap().text(), "deep");
}

#[tokio::test]
async fn a_relay_that_is_dropped_before_the_task_is_named_still_cancels_it() {
    let ((started, mut has_started), (canceled, mut heard)) = (mpsc::channel(1), mpsc::channel(1));
    let (go, gate) = tokio::sync::watch::channel(false);
    let back = client(agent_fn(async move |turn: Turn| {
        started.send(()).await?;
        gate.clone().wait_for(|open| *open).await?;
        turn.working().await?;
        turn.cancelled().await;
        canceled.send(()).await?;
        Ok(Outcome::done())
    }));
    let (give_up, gave_up) = tokio::sync::watch::channel(false);
    let agent = client(agent_fn(async move |turn: Turn| {
        let (mut work, mut gave_up) = (Delegation::default(), gave_up);
        tokio::select! {
            _ = work.relay(&turn, &back, "go") => Ok(Outcome::done()),
            _ = gave_up.changed() => Ok(Outcome::fail("gave up")),
        }
    }));
    let run = agent.stream("go").await.unwrap();
    has_started.recv().await.unwrap();
    give_up.send(true).unwrap();
    assert_eq!(run.finish().await.unwrap().text(), "gave up");
    go.send(true).unwrap();
    tokio::time::timeout(Duration::from_secs(10), heard.recv()).await.unwrap().unwrap();
}

#[tokio::test]
async fn artifacts_with_the_same_id_from_two_delegations_stay_apart() {
    let back = client(agent_fn(async |turn: Turn| {
        let artifact = Artifact { artifact_id: "0".into(), ..Artifact::new("", turn.text()) };
        turn.update_artifact(ArtifactUpdate::new(turn.task(), artifact)).await?;
        Ok(Outcome::done())
    }));
    let agent = client(agent_fn(async move |turn: Turn| {
        Delegation::default().relay(&turn, &back, "one").await?;
        Ok(outcome(&Delegation::default().relay(&turn, &back, "two").await?))
    }));
    assert_eq!(agent.send("go").await.unwrap().text(), "one\ntwo");
}
