//! Answers made from a store's JSON, and from a turn that ends at once, are like any other.

use a2a::prelude::*;
use a2a::types::{GetTaskRequest, ListTasksRequest, SendMessageRequest};
use a2a_testbed::Script;
use futures_util::future::join_all;

use crate::support::*;

/// Asking for a length of history leaves the shortcut out.
const ALL: Option<i32> = Some(99);

#[tokio::test]
async fn stored_json_says_what_the_typed_task_says() {
    let agent = connect(&builder(Script).single_user().build().unwrap());
    let parts =
        Message::user("parts").part("\0\u{1}\n[]").part(Part::data(serde_json::json!([[], null])));
    for message in
        [parts, "ask".into(), "panic".into(), "x".repeat(20_000).into(), "count:3:0".into()]
    {
        let sent = task_of(&agent, message).await;
        let typed =
            agent.get(GetTaskRequest { history_length: ALL, ..(&sent.id).into() }).await.unwrap();
        assert_eq!([&sent, &agent.get(&sent.id).await.unwrap()], [&typed; 2]);
    }
    for (include_artifacts, page_size) in [(false, Some(2)), (true, Some(5)), (true, None)] {
        let request = ListTasksRequest { include_artifacts, page_size, ..Default::default() };
        let typed =
            agent.list(ListTasksRequest { history_length: ALL, ..request.clone() }).await.unwrap();
        assert_eq!(agent.list(request).await.unwrap(), typed);
    }
}

#[tokio::test]
async fn a_send_that_does_not_wait_gets_its_task_in_progress() {
    let task = task_of(&testbed(), SendMessageRequest::new("quick").return_immediately()).await;
    assert_eq!(task.state(), TaskState::Submitted);
}

#[tokio::test(flavor = "multi_thread")]
async fn racing_follow_ups_each_get_the_end_of_their_own_turn() {
    let agent = testbed();
    for _ in 0..200 {
        let asked = agent.send("ask").await.unwrap();
        let answers = ["ask", "ask", "ask", "done"].map(|text| {
            let asked = asked.clone();
            tokio::spawn(async move { (text, asked.answer(text).await) })
        });
        for (text, reply) in join_all(answers).await.into_iter().map(Result::unwrap) {
            match reply {
                Ok(reply) => {
                    assert_eq!(reply.text(), if text == "ask" { "What next?" } else { "done" })
                }
                Err(error) => assert_eq!(error.kind(), Some(ErrorKind::UnsupportedOperation)),
            }
        }
    }
}
