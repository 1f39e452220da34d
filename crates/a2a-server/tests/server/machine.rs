//! The task state machine, under random scripts of overlapping requests.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use a2a_server::Server;
use a2a_server::types::{Event, Fold, Task, TaskState};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::support::*;

#[derive(Clone, Debug)]
enum Step {
    Send(String),
    FollowUp(Index, String),
    Cancel(Index),
    Subscribe(Index, u64),
    Yield,
    Wait(u64),
}

fn step() -> impl Strategy<Value = Step> {
    let script = || {
        let work = vec(select(&["work", "chunk", "chunk", "nap"][..]), 0..4);
        let end = select(&["ask", "ask", "ask", "auth", "done", "fail", "hang", "reply"][..]);
        (work, end).prop_map(|(work, end)| [work, vec![end]].concat().join(" "))
    };
    prop_oneof![
        1 => script().prop_map(Step::Send),
        4 => (any::<Index>(), script()).prop_map(|(task, script)| Step::FollowUp(task, script)),
        1 => any::<Index>().prop_map(Step::Cancel),
        2 => (any::<Index>(), 0..6_u64).prop_map(|(task, last)| Step::Subscribe(task, last)),
        2 => Just(Step::Yield),
        2 => select(&[1, 10, 35][..]).prop_map(Step::Wait),
    ]
}

/// Starts a task, and returns its id.
async fn start(server: &Server, script: &str) -> Value {
    let mut params = say(script);
    params["configuration"] = json!({"returnImmediately": true});
    call(server, rpc("SendMessage", params)).await.task()["id"].clone()
}

fn parse<T: serde::de::DeserializeOwned>(json: &Value) -> T {
    serde_json::from_str(&json.to_string()).unwrap()
}

/// Checks one stream against the events that others got, and against the task as it ended.
fn check(stream: &Answer, log: &mut BTreeMap<u64, Event>, end: &Task) {
    let events = events(stream);
    let Event::Task(opening) = parse(&events[0].1) else { panic!("{stream:?}") };
    let mut fold = Fold::from(opening);
    for ((id, event), expected) in events[1..].iter().zip(events[0].0 + 1..) {
        let (event, before): (Event, _) = (parse(event), fold.task().state());
        assert_eq!(*id, expected, "{stream:?}");
        assert_eq!(log.entry(*id).or_insert_with(|| event.clone()), &event);
        let legal = match (&event, event.state()) {
            (Event::Artifact(_), _) => before == TaskState::Working,
            (Event::Status(_), Some(TaskState::Working | TaskState::Canceled)) => {
                !before.is_terminal()
            }
            (Event::Status(_), Some(after)) => after.ends_turn() && !before.ends_turn(),
            _ => false,
        };
        assert!(legal, "{event:?} after {before}");
        fold.apply(&event);
    }
    match fold.task().state() {
        TaskState::InputRequired => assert!(end.history.starts_with(&fold.task().history)),
        _ => assert_eq!(fold.task(), end),
    }
}

async fn run(steps: Vec<Step>) {
    let server = server();
    let (mut tasks, mut calls) = (vec![start(&server, "chunk ask").await], Vec::new());
    for (number, step) in steps.into_iter().enumerate() {
        let (task, request) = match &step {
            Step::Send(script) => {
                tasks.push(start(&server, script).await);
                let id = tasks.last().unwrap();
                (id, rpc("SubscribeToTask", json!({"id": id})).with("last-event-id", "1"))
            }
            Step::FollowUp(task, script) => {
                let mut params = say_with(script, "taskId", task.get(&tasks).clone());
                params["message"]["messageId"] = json!(number.to_string());
                (task.get(&tasks), rpc("SendStreamingMessage", params))
            }
            Step::Cancel(task) => {
                (task.get(&tasks), rpc("CancelTask", json!({"id": task.get(&tasks)})))
            }
            Step::Subscribe(task, last) => {
                let request = rpc("SubscribeToTask", json!({"id": task.get(&tasks)}));
                (task.get(&tasks), request.with("last-event-id", &last.to_string()))
            }
            Step::Yield => {
                tokio::task::yield_now().await;
                continue;
            }
            Step::Wait(seconds) => {
                tokio::time::sleep(Duration::from_secs(*seconds)).await;
                continue;
            }
        };
        let server = server.clone();
        let answer = tokio::spawn(async move { call(&server, request).await });
        calls.push((task.clone(), number, step, answer));
    }
    tokio::time::sleep(Duration::from_secs(100)).await;

    for id in tasks {
        call(&server, rpc("CancelTask", json!({"id": id}))).await;
        let end: Task =
            parse(&call(&server, rpc("GetTask", json!({"id": id}))).await.json["result"]);
        assert!(end.state().is_terminal());
        let said: HashSet<_> = end.history.iter().map(|m| m.message_id.to_string()).collect();
        assert_eq!(said.len(), end.history.len(), "a message is in the history twice");

        let mut log = BTreeMap::new();
        for (_, number, step, answer) in calls.extract_if(.., |call| call.0 == id) {
            let answer = answer.await.unwrap();
            let streamed = answer.json.is_null();
            if let Step::FollowUp(..) = step {
                assert_eq!(said.contains(&number.to_string()), streamed, "{answer:?}");
            }
            match step {
                Step::Cancel(_) if end.state() == TaskState::Canceled => {
                    assert_eq!(parse::<Task>(&answer.json["result"]), end);
                }
                Step::Cancel(_) => assert_eq!(answer.code(), -32002),
                _ if streamed => check(&answer, &mut log, &end),
                _ => assert_eq!(answer.code(), -32004),
            }
        }
        let ends = log.values().filter_map(Event::state).filter(|state| state.is_terminal());
        assert!(ends.count() <= 1);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(0xA2A),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn events_are_legal_and_without_gaps_and_each_task_ends_once(steps in vec(step(), 1..24)) {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        runtime.enable_time().start_paused(true).build()?.block_on(run(steps));
    }
}
