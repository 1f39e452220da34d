//! Our client against our server, over a connection that breaks.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use a2a::client::{Error, Retry};
use a2a::prelude::*;
use a2a::server::Body;
use a2a_testbed::Script;
use bytes::Bytes;
use futures_util::StreamExt;
use http_body_util::{BodyExt, Full, StreamBody};
use tower::ServiceExt;

use crate::duplicates::tally;
use crate::support::*;

/// A client whose nth response is cut cleanly after `cut(n)` frames, or lost if that is zero.
fn flaky(server: &Server, card: AgentCard, cut: fn(usize) -> usize) -> (Client, Arc<AtomicUsize>) {
    let (server, calls) = (server.clone(), Arc::new(AtomicUsize::new(0)));
    let count = calls.clone();
    let service = tower::service_fn(move |request: http::Request<Full<Bytes>>| {
        let (server, frames) = (server.clone(), cut(count.fetch_add(1, Ordering::SeqCst)));
        async move {
            let Ok(response) = server.oneshot(request).await;
            let cut = |body: Body| StreamBody::new(body.into_stream().take(frames));
            if frames == 0 { Err("connection reset") } else { Ok(response.map(cut)) }
        }
    });
    (Client::builder().service(service).retry(Retry::default()).from_card(card).unwrap(), calls)
}

#[tokio::test(start_paused = true)]
async fn a_stream_that_keeps_breaking_loses_and_repeats_nothing() {
    let server = builder(counter()).build().unwrap();
    let (agent, calls) = flaky(&server, server.card("http://localhost"), |call| call % 7 * 5);
    let mut run = agent.stream("3000").await.unwrap();
    assert_eq!(streamed_text(&drain(&mut run).await), counted(3000));
    assert_eq!(run.task(), Some(&connect(&server).get(&run.task().unwrap().id).await.unwrap()));
    assert!(calls.load(Ordering::SeqCst) > 10);
}

#[tokio::test(start_paused = true)]
async fn a_task_that_finishes_in_the_gap_is_fetched() {
    let server = builder(counter()).build().unwrap();
    let (agent, _) =
        flaky(&server, server.card("http://localhost"), |call| if call == 0 { 3 } else { 99 });
    let (mut run, mut text) = (agent.stream("10").await.unwrap(), String::new());
    while let Some(piece) = run.next_text().await.unwrap() {
        text += &piece;
    }
    assert_eq!((text, run.task().unwrap().state()), (counted(10), TaskState::Completed));
}

#[tokio::test(start_paused = true)]
async fn a_stream_that_cannot_resume_ends_with_the_task_id() {
    let server = builder(Script).build().unwrap();
    let (agent, _) = flaky(&server, server.card("http://localhost"), |call| usize::from(call == 0));
    let mut run = agent.stream("hold").await.unwrap();
    let id = reach(&mut run, TaskState::Working).await;
    assert!(
        matches!(run.next().await, Some(Err(Error::Interrupted { task_id, .. })) if task_id == id)
    );
    assert!(run.finish().await.is_err());
}

#[tokio::test(start_paused = true)]
async fn a_lost_response_is_retried_only_where_the_work_cannot_run_twice() {
    let server = builder(tally()).build().unwrap();
    let mut card = server.card("http://localhost");
    let (agent, calls) = flaky(&server, card.clone(), |call| if call < 2 { 0 } else { 99 });
    assert_eq!(
        (&*agent.send("task").await.unwrap().text(), calls.load(Ordering::SeqCst)),
        ("1", 3)
    );

    card.capabilities.extensions.clear();
    let (agent, calls) = flaky(&server, card, |_| 0);
    assert!(matches!(agent.send("task").await, Err(Error::Transport(_))));
    assert_eq!(calls.swap(0, Ordering::SeqCst), 1);
    assert!(agent.get("a read").await.is_err());
    assert_eq!(calls.load(Ordering::SeqCst), 5);
}

#[tokio::test(start_paused = true)]
async fn no_default_timeout_ends_a_ten_minute_call() {
    let server = builder(Script).build().unwrap();
    let (agent, calls) = flaky(&server, server.card("http://localhost"), |_| usize::MAX);
    assert_eq!(agent.send("hold").await.unwrap().state(), TaskState::Completed);
    assert_eq!(
        agent.stream("hold").await.unwrap().finish().await.unwrap().state(),
        TaskState::Completed
    );
    assert_eq!(calls.load(Ordering::SeqCst), 2, "keep-alives should have held the stream open");

    let limit = Some(Duration::from_secs(5));
    let hurried =
        a2a::test::connect(&server, Client::builder().limits(|limits| limits.timeout = limit));
    assert!(matches!(hurried.send("hold").await, Err(Error::Timeout(_))));
    assert!(matches!(hurried.stream("hold").await.unwrap().finish().await, Err(Error::Timeout(_))));
}
