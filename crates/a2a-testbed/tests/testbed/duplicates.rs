//! Sends that are repeated.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use a2a::client::{Call, Error, Next, interceptor_fn};
use a2a::prelude::*;
use a2a::server::auth::ApiKeys;
use a2a::types::Version;
use futures_util::future::join_all;

use crate::support::*;

/// An agent that says how often it has run: directly, in a task, or as a question.
pub(crate) fn tally() -> impl Agent + Clone {
    let runs = Arc::new(AtomicUsize::new(0));
    agent_fn(async move |turn: Turn| {
        let run = (runs.fetch_add(1, Ordering::SeqCst) + 1).to_string();
        tokio::time::sleep(Duration::from_millis(50)).await;
        match &*turn.text() {
            "ask" => return Ok(Outcome::ask(run)),
            "task" => turn.working().await?,
            _ => {}
        }
        Ok(Outcome::reply(run))
    })
}

/// A client that always sends this key, or none.
pub(crate) fn keyed(server: &Server, api_key: &str, key: Option<&'static str>) -> Client {
    let set = interceptor_fn(async move |mut call: Call, next: Next| -> Result<_, Error> {
        call.headers.remove("idempotency-key");
        call.headers.extend(
            key.map(|key| (http::HeaderName::from_static("idempotency-key"), key.parse().unwrap())),
        );
        next.run(call).await
    });
    a2a::test::connect(server, Client::builder().header("X-API-Key", api_key).interceptor(set))
}

#[tokio::test(start_paused = true)]
async fn a_repeat_joins_the_first_send_while_it_runs_and_replays_it_after() {
    for text in ["direct", "task", "ask"] {
        let (agent, message) =
            (keyed(&builder(tally()).build().unwrap(), "", Some("k")), Message::user(text));
        let mut replies = join_all((0..4).map(|_| agent.send(message.clone()))).await;
        replies.push(agent.stream(message.clone()).await.unwrap().finish().await);
        let replies: Vec<_> = replies.into_iter().map(Result::unwrap).collect();
        assert!(
            replies.iter().all(|reply| reply.text() == "1" && reply.task() == replies[0].task())
        );
        assert_eq!(replies[0].task().is_none(), text == "direct");
        assert_eq!(refusal(agent.send("another message").await).field(), Some("Idempotency-Key"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_repeated_follow_up_runs_once_even_after_it_finished_the_task() {
    let server = builder(tally()).build().unwrap();
    let answer = connect(&server).send("ask").await.unwrap().follow_up("task");
    let agent = keyed(&server, "", Some("k"));
    let mut replies = join_all((0..3).map(|_| agent.send(answer.clone()))).await;
    replies.push(agent.send(answer).await);
    assert!(replies.into_iter().all(|reply| reply.unwrap().text() == "2"));
}

#[tokio::test(start_paused = true)]
async fn without_the_header_only_an_authenticated_callers_same_message_is_merged() {
    let message = Message::user("direct");
    let anonymous = keyed(&builder(tally()).build().unwrap(), "", None);
    anonymous.send(message.clone()).await.unwrap();
    assert_eq!(anonymous.send(message.clone()).await.unwrap().text(), "2");

    let server =
        builder(tally()).auth(ApiKeys::header("X-API-Key").key("a", "ada").key("g", "grace"));
    let server = server.build().unwrap();
    let (ada, grace) = (keyed(&server, "a", None), keyed(&server, "g", None));
    let text = async |client: &Client, message: &Message| {
        client.send(message.clone()).await.unwrap().text()
    };
    assert_eq!([text(&ada, &message).await, text(&ada, &message).await], ["1", "1"]);
    assert_eq!(text(&grace, &message).await, "2");
    assert_eq!(text(&ada, &message.clone().part("same id, other content")).await, "3");
    tokio::time::advance(Duration::from_hours(25)).await;
    assert_eq!(text(&ada, &message).await, "4");
}

#[tokio::test(start_paused = true)]
async fn a_repeat_that_joins_midway_gets_the_earlier_chunks_in_every_version() {
    for version in [Version::V0_1, Version::V0_3, Version::V1_0] {
        let server = builder(a2a_testbed::Script).build().unwrap();
        let same_key = interceptor_fn(async |mut call: Call, next: Next| {
            call.headers.insert("idempotency-key", "k".parse().unwrap());
            next.run(call).await
        });
        let client = Client::builder().version(version).interceptor(same_key);
        let (agent, message) = (a2a::test::connect(&server, client), Message::user("count:5:10"));
        let mut cut = agent.stream(message.clone()).await.unwrap();
        assert_eq!(
            [cut.next_text().await.unwrap().unwrap(), cut.next_text().await.unwrap().unwrap()],
            ["0 ", "1 "]
        );
        let events = drain(&mut agent.stream(message).await.unwrap()).await;
        assert_eq!(streamed_text(&events), "0 1 2 3 4 ", "{version}");
    }
}

#[tokio::test]
async fn a_repeat_needs_no_room_in_the_store() {
    let server = Server::new(a2a_testbed::card(), tally(), MemoryStore::with_budget(100)).unwrap();
    let (agent, message) = (keyed(&server, "", Some("k")), Message::user("ask"));
    assert_eq!(task_of(&agent, message.clone()).await, task_of(&agent, message).await);
    assert_eq!(refusal(connect(&server).send("ask").await).kind(), ErrorKind::Unavailable);
}
