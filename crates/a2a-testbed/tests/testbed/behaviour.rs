//! What every agent that follows the testbed's script does, whichever SDK or wire serves it.

use a2a::prelude::*;
use a2a::types::{Content, ContextId, ListTasksRequest, Version};
use a2a_testbed::CHUNK;
use serde_json::json;

use crate::support::*;

fn version(agent: &Client) -> Version {
    agent.interface().version().unwrap()
}

pub(crate) async fn replies_directly(agent: &Client) {
    let reply = agent.send("msg:héllo\u{2028}\n\"world\"").await.unwrap();
    assert_eq!(reply.text(), "msg:héllo\u{2028}\n\"world\"");
    assert_eq!(reply.task().is_some(), version(agent) == Version::V0_1);

    let mut run = agent.stream("msg:again").await.unwrap();
    assert_eq!(run.next_text().await.unwrap().as_deref(), Some("msg:again"));
    assert_eq!(run.next_text().await.unwrap(), None);
}

pub(crate) async fn completes_a_task_and_keeps_it(agent: &Client) {
    let task = task_of(agent, "draw a fox").await;
    assert_eq!((task.state(), &*task.text()), (TaskState::Completed, "draw a fox"));
    let got = agent.get(&task.id).await.unwrap();
    assert_eq!(
        (got.state(), got.text(), got.context_id),
        (task.state(), task.text(), task.context_id)
    );
}

pub(crate) async fn streams_in_order(agent: &Client) {
    let mut run = agent.stream("pace:20:1:3").await.unwrap();
    let events = drain(&mut run).await;
    assert!(matches!(events[0], Event::Task(_)));
    assert_eq!(streamed_text(&events), "xxx".repeat(20));
    assert_eq!(events.last().unwrap().state(), Some(TaskState::Completed));
    assert_eq!(run.task().unwrap().artifacts.len(), 1);
    assert_eq!(agent.send("stream:5").await.unwrap().text(), CHUNK.repeat(5));
}

pub(crate) async fn asks_and_goes_on(agent: &Client) {
    let asked = agent.send("ask").await.unwrap();
    assert_eq!(asked.question().as_deref(), Some("What next?"));
    let done = asked.answer("blue").await.unwrap();
    assert_eq!((done.state(), &*done.text()), (TaskState::Completed, "blue"));
    assert_eq!(done.task().unwrap().id, asked.task().unwrap().id);

    let asked = agent.stream("ask").await.unwrap().finish().await.unwrap();
    let mut run = agent.stream(asked.follow_up("stream:3")).await.unwrap();
    assert_eq!(streamed_text(&drain(&mut run).await), CHUNK.repeat(3));
    assert_eq!(run.task().unwrap().state(), TaskState::Completed);
}

pub(crate) async fn carries_files_and_data(agent: &Client) {
    let bytes: Vec<u8> = (0..=255).collect();
    let message = Message::user("parts")
        .part(Part::file("all.bin", "application/octet-stream", bytes))
        .part(Part::url("fox.png", "image/png", "https://example.com/fox.png"))
        .part(Part::data(json!({"names": ["é", null, true], "half": 0.5})));
    let task = task_of(agent, message.clone()).await;
    let parts = &task.artifacts[0].parts;
    assert_eq!(parts[..3], message.parts[..3]);
    let Content::Data(data) = parts[3].content() else { panic!("not data: {:?}", parts[3]) };
    assert_eq!(
        data.parse::<serde_json::Value>().unwrap(),
        json!({"names": ["é", null, true], "half": 0.5})
    );
}

pub(crate) async fn lists_by_page(agent: &Client) {
    let request =
        ListTasksRequest { page_size: Some(2), ..ListTasksRequest::context(ContextId::random()) };
    if version(agent) < Version::V1_0 {
        let error = refusal(agent.list(request).await);
        assert_eq!(error.kind(), ErrorKind::UnsupportedOperation);
        return assert!(error.message().contains(version(agent).as_str()), "{error}");
    }
    let mut sent = Vec::new();
    for text in ["a", "b", "c"] {
        sent.push(
            task_of(agent, Message::user(text).context(request.context_id.as_ref().unwrap()))
                .await
                .id,
        );
    }
    let first = agent.list(request.clone()).await.unwrap();
    let second = agent
        .list(ListTasksRequest { page_token: first.next_page_token, ..request })
        .await
        .unwrap();
    assert_eq!((first.tasks.len(), first.total_size, &*second.next_page_token), (2, 3, ""));
    let mut listed: Vec<_> =
        first.tasks.into_iter().chain(second.tasks).map(|task| task.id).collect();
    listed.sort();
    sent.sort();
    assert_eq!(listed, sent);
}

pub(crate) async fn cancels(agent: &Client) {
    let mut run = agent.stream("hold").await.unwrap();
    let id = reach(&mut run, TaskState::Working).await;
    assert_eq!(agent.cancel(&id).await.unwrap().state(), TaskState::Canceled);
    assert_eq!(agent.get(&id).await.unwrap().state(), TaskState::Canceled);
}

pub(crate) async fn subscribes_midway(agent: &Client) {
    let mut first = agent.stream("pace:12:40:2").await.unwrap();
    while !matches!(first.next().await.unwrap().unwrap(), Event::Artifact(_)) {}
    let mut second = agent.subscribe(&first.task().unwrap().id).await.unwrap();
    let (_, events) = tokio::join!(drain(&mut first), drain(&mut second));
    assert_eq!(streamed_text(&events), "xx".repeat(12));
    assert_eq!(second.task().unwrap().state(), TaskState::Completed);

    let finished =
        agent.subscribe(&first.task().unwrap().id).await.unwrap().finish().await.unwrap();
    assert_eq!(finished.text(), "xx".repeat(12));
}

pub(crate) async fn types_its_errors(agent: &Client) {
    assert_eq!(refusal(agent.get("no-such-task").await).kind(), ErrorKind::TaskNotFound);
    assert_eq!(refusal(agent.cancel("no-such-task").await).kind(), ErrorKind::TaskNotFound);
    assert_eq!(refusal(agent.subscribe("no-such-task").await).kind(), ErrorKind::TaskNotFound);
    // Before 1.0, the specification leaves the codes for a finished task to each server.
    let id = task_of(agent, "done").await.id;
    let late = refusal(agent.send(Message::user("more").task(&id)).await);
    if version(agent) == Version::V1_0 {
        assert_eq!(late.kind(), ErrorKind::UnsupportedOperation);
        assert_eq!(refusal(agent.cancel(&id).await).kind(), ErrorKind::TaskNotCancelable);
    }
}

/// Makes a test of each behaviour, for the client that the expression gives.
macro_rules! suite {
    (@each $attributes:tt $client:expr; $($name:ident)*) => {
        $($crate::behaviour::suite!(@one $attributes $client; $name);)*
    };
    (@one [$($attribute:tt)*] $client:expr; $name:ident) => {
        #[tokio::test]
        $($attribute)*
        async fn $name() {
            $crate::behaviour::$name(&$client).await;
        }
    };
    ($client:expr $(, #[$attribute:meta])*) => {
        $crate::behaviour::suite!(@each [$(#[$attribute])*] $client;
            replies_directly completes_a_task_and_keeps_it streams_in_order asks_and_goes_on
            carries_files_and_data lists_by_page cancels subscribes_midway types_its_errors);
    };
}
pub(crate) use suite;

mod polling {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn stands_in_for_streams_where_the_agent_has_none() {
        let mut card = a2a_testbed::card();
        card.capabilities.streaming = Some(false);
        let agent = connect(&Server::new(card, a2a_testbed::Script, MemoryStore::new()).unwrap());
        streams_in_order(&agent).await;
        asks_and_goes_on(&agent).await;
        subscribes_midway(&agent).await;
    }
}
