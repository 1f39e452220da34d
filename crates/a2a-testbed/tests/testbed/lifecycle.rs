//! A task's life on the server: streams, failures, follow-ups, cancels and lists.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use a2a::prelude::*;
use a2a::types::{ContextId, GetTaskRequest, ListTasksRequest, Metadata};
use a2a_testbed::{CHUNK, Script};
use futures_util::future::join_all;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};

use crate::support::*;

#[tokio::test]
async fn ten_thousand_chunks_without_a_pause_all_arrive() {
    let agent = testbed();
    let events = drain(&mut agent.stream("stream:10000").await.unwrap()).await;
    assert_eq!((events.len(), streamed_text(&events)), (10_003, CHUNK.repeat(10_000)));
    assert_eq!(agent.send("stream:10000").await.unwrap().text(), CHUNK.repeat(10_000));
}

#[tokio::test(start_paused = true)]
async fn the_writer_sets_append_and_closes_what_is_left_open() {
    let agent = a2a::test::client(agent_fn(async |turn: Turn| {
        let mut draft = turn.artifact("draft").description("First try");
        draft.append("a").await?;
        draft.append("b").await?;
        sleep(Duration::from_secs(1)).await;
        Ok(Outcome::done())
    }));
    let mut run = agent.stream("go").await.unwrap();
    let chunk = |event: Event| match event {
        Event::Artifact(update) => Some((update.artifact.text(), update.append, update.last_chunk)),
        _ => None,
    };
    let chunks: Vec<_> = drain(&mut run).await.into_iter().filter_map(chunk).collect();
    assert_eq!(
        chunks,
        [("a".into(), false, false), ("b".into(), true, false), ("".into(), true, true)]
    );
    let draft = run.task().unwrap().artifact("draft").unwrap();
    assert_eq!((draft.parts.len(), draft.description.as_deref()), (2, Some("First try")));
}

#[tokio::test(start_paused = true)]
async fn a_subscriber_that_stops_reading_holds_up_nobody_and_loses_nothing() {
    let agent = a2a::test::client(counter());
    let id = start(&agent, "5000").await;
    let (mut sleeper, mut reader) =
        (agent.subscribe(&id).await.unwrap(), agent.subscribe(&id).await.unwrap());
    assert_eq!(streamed_text(&drain(&mut reader).await), counted(5000));
    sleep(Duration::from_secs(60)).await;
    let events = drain(&mut sleeper).await;
    assert_eq!(streamed_text(&events), counted(5000));
    assert!(events.len() > 5000, "it got a summary in place of the events");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_snapshot_and_its_tail_equal_the_final_task_wherever_they_meet() {
    let agent = testbed();
    for round in 0..30 {
        let id = start(&agent, "ystream:300").await;
        let join = async |late: u32| {
            for _ in 0..late * round {
                tokio::task::yield_now().await;
            }
            let mut run = agent.subscribe(&id).await.unwrap();
            assert_eq!(streamed_text(&drain(&mut run).await), CHUNK.repeat(300));
            run.task().unwrap().clone()
        };
        let folded = join_all((0..6).map(join)).await;
        let stored = agent.get(&id).await.unwrap();
        assert!(folded.iter().all(|task| *task == stored));
    }
}

/// Collects what is logged on this thread.
fn capture_log() -> (impl Drop, impl Fn() -> String) {
    #[derive(Clone, Default)]
    struct Log(Arc<Mutex<Vec<u8>>>);
    impl std::io::Write for Log {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.lock().unwrap().write(bytes)
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let log = Log::default();
    let writer = log.clone();
    let subscriber = tracing_subscriber::fmt().with_writer(move || writer.clone());
    let guard = tracing_subscriber::util::SubscriberInitExt::set_default(subscriber.finish());
    (guard, move || String::from_utf8(log.0.lock().unwrap().clone()).unwrap())
}

#[tokio::test(start_paused = true)]
async fn an_error_or_a_panic_fails_the_task_and_its_text_stays_in_the_log() {
    let (_guard, log) = capture_log();
    let agent = a2a::test::client(agent_fn(async |turn: Turn| {
        if turn.text().ends_with("late") {
            turn.artifact("half").append("half").await?;
        }
        match &turn.text()[..3] {
            "err" => Err(format!("db-host-7 in {}", turn.task_id()).into()),
            "pub" => Err(AgentError::public("No foxes today")),
            _ => panic!("db-host-7 in {}", turn.task_id()),
        }
    }));
    for text in ["error", "error late", "panic", "panic late"] {
        let (began, mut run) = (tokio::time::Instant::now(), agent.stream(text).await.unwrap());
        let events = drain(&mut run).await;
        assert_eq!(began.elapsed(), Duration::ZERO, "on a paused clock, it waited for a timer");
        let stored = agent.get(&run.task().unwrap().id).await.unwrap();
        assert_eq!((stored.state(), Some(&stored)), (TaskState::Failed, run.task()));
        assert!(!format!("{events:?}").contains("db-host-7"));
        assert!(log().contains(&format!("db-host-7 in {}", stored.id)), "{}", log());
    }
    let reply = agent.send("public").await.unwrap();
    assert_eq!((reply.state(), &*reply.text()), (TaskState::Failed, "No foxes today"));
    assert!(reply.error_for_state().unwrap_err().to_string().contains("No foxes today"));
    assert!(agent.stream("error").await.unwrap().next_text().await.is_err());
}

#[tokio::test]
async fn a_task_id_is_checked_before_its_message_runs() {
    let agent = testbed();
    let kind = async |message: Message| refusal(agent.send(message).await).kind().code();
    assert_eq!(kind(Message::user("x").task("unknown")).await, -32001);
    assert_eq!(kind(Message::user("x").task(task_of(&agent, "done").await.id)).await, -32004);

    let paused = task_of(&agent, "ask").await;
    assert_eq!(
        kind(Message::user("x").task(&paused.id).context(ContextId::random())).await,
        -32602
    );
    let continued = task_of(&agent, Message::user("x").task(&paused.id)).await;
    assert_eq!(
        (continued.state(), continued.context_id),
        (TaskState::Completed, paused.context_id)
    );
}

#[tokio::test]
async fn history_holds_each_message_once_and_in_order() {
    let agent = a2a::test::client(agent_fn(async |turn: Turn| {
        let Some(what) = turn.checkpoint::<String>()? else {
            turn.save(&turn.text()).await?;
            return Ok(Outcome::ask("When?"));
        };
        turn.add_artifact(Artifact::new("booking", format!("{what} on {}", turn.text()))).await?;
        Ok(Outcome::done())
    }));
    let done = agent.send("book").await.unwrap().answer("Tuesday").await.unwrap();
    assert_eq!(done.text(), "book on Tuesday");

    let id = &done.task().unwrap().id;
    let get =
        async |history_length| agent.get(GetTaskRequest { history_length, ..id.into() }).await;
    assert_eq!(history(&get(None).await.unwrap()), ["book", "When?", "Tuesday"]);
    assert_eq!(history(&get(Some(0)).await.unwrap()), [""; 0]);
    assert_eq!(history(&get(Some(1)).await.unwrap()), ["Tuesday"]);
    assert_eq!(refusal(get(Some(-1)).await).field(), Some("historyLength"));
}

#[tokio::test(start_paused = true)]
async fn follow_ups_that_come_at_once_run_one_at_a_time() {
    let running = Gauge::default();
    let agent = a2a::test::client(agent_fn(async move |turn: Turn| {
        let _guard = running.enter();
        sleep(Duration::from_secs(1)).await;
        assert_eq!(running.get(), 1);
        Ok(Outcome::ask(format!("after {}", turn.text())))
    }));
    let first = agent.send("first").await.unwrap();
    let replies = join_all((0..8).map(|i| first.answer(i.to_string()))).await;
    for (i, reply) in replies.into_iter().enumerate() {
        assert_eq!(reply.unwrap().question(), Some(format!("after {i}")));
    }
    let history = history(&agent.get(&first.task().unwrap().id).await.unwrap());
    assert_eq!((history.len(), BTreeSet::from_iter(&history).len()), (17, 17));
}

#[tokio::test(start_paused = true)]
async fn a_follow_up_is_refused_once_it_has_waited_too_long() {
    let agent = testbed();
    let (id, began) = (start(&agent, "hold").await, Instant::now());
    let error = refusal(agent.send(Message::user("more").task(&id)).await);
    assert_eq!((error.kind(), began.elapsed().as_secs()), (ErrorKind::UnsupportedOperation, 30));
    assert_eq!(history(&agent.get(&id).await.unwrap()), ["hold"]);
}

#[tokio::test(start_paused = true)]
async fn the_application_resumes_a_task_that_waits_for_authorization() {
    let (keys, mut asked) = mpsc::unbounded_channel();
    let agent = agent_fn(async move |turn: Turn| {
        let Some(token) = turn.http_extensions().get::<&str>() else {
            keys.send(turn.key().clone())?;
            return Ok(Outcome::auth_required("Sign in"));
        };
        Ok(Outcome::reply(format!("{} with {token}", turn.text())))
    });
    let server = builder(agent).build().unwrap();
    let agent = connect(&server);
    assert_eq!(agent.send("blocking").await.unwrap().state(), TaskState::AuthRequired);
    asked.recv().await.unwrap();

    let mut run = agent.stream("streamed").await.unwrap();
    reach(&mut run, TaskState::AuthRequired).await;
    sleep(Duration::from_secs(3600)).await;
    let (key, mut extensions) = (asked.recv().await.unwrap(), http::Extensions::new());
    extensions.insert("t0ken");
    server.resume(&key, extensions.clone()).await.unwrap();
    reach(&mut run, TaskState::Completed).await;
    assert_eq!(run.task().unwrap().text(), "streamed with t0ken");
    assert_eq!(
        server.resume(&key, extensions).await.unwrap_err().kind(),
        ErrorKind::UnsupportedOperation
    );
}

#[tokio::test(start_paused = true)]
async fn a_cancel_really_stops_the_work() {
    let (running, told) = (Gauge::default(), Gauge::default());
    let (work, cleanup) = (running.clone(), told.clone());
    let agent = a2a::test::client(agent_fn(async move |turn: Turn| {
        let _guard = work.enter();
        turn.cancelled().await;
        assert!(turn.is_cancelled() && turn.working().await.is_err());
        std::mem::forget(cleanup.enter());
        std::future::pending().await
    }));
    let id = start(&agent, "never says a word").await;
    assert_eq!(agent.cancel(&id).await.unwrap().state(), TaskState::Canceled);
    sleep(Duration::from_millis(1900)).await;
    assert_eq!((told.get(), running.get()), (1, 1));
    sleep(Duration::from_millis(200)).await;
    assert_eq!(running.get(), 0);
}

#[tokio::test]
async fn a_paused_task_can_be_canceled_twice() {
    let agent = testbed();
    let id = task_of(&agent, "ask").await.id;
    let mut run = agent.subscribe(&id).await.unwrap();
    let canceled = agent.cancel(&id).await.unwrap();
    assert_eq!(
        (canceled.state(), &canceled),
        (TaskState::Canceled, &agent.cancel(&id).await.unwrap())
    );
    drain(&mut run).await;
    assert_eq!(run.task(), Some(&canceled));
}

#[tokio::test(flavor = "multi_thread")]
async fn two_cancels_and_a_completion_at_once_give_one_outcome() {
    let agent = testbed();
    for round in 0..200 {
        let mut run = agent.stream(format!("ystream:{}", round * 3)).await.unwrap();
        let id = reach(&mut run, TaskState::Submitted).await;
        let (first, second, _) =
            tokio::join!(agent.cancel(&id), agent.cancel(&id), drain(&mut run));
        let stored = agent.get(&id).await.unwrap();
        assert_eq!(run.task(), Some(&stored));
        for cancel in [first, second] {
            match stored.state() {
                TaskState::Canceled => assert_eq!(cancel.unwrap(), stored),
                _ => assert_eq!(refusal(cancel).kind(), ErrorKind::TaskNotCancelable),
            }
        }
    }
}

#[tokio::test]
async fn paging_neither_skips_nor_repeats_while_tasks_change() {
    let agent = connect(&builder(Script).single_user().build().unwrap());
    let mut ids = Vec::new();
    for _ in 0..25 {
        ids.insert(0, task_of(&agent, "ask").await.id);
        agent.send("msg:no task").await.unwrap();
    }
    let mut request = ListTasksRequest { page_size: Some(4), ..Default::default() };
    let (changed, mut listed) = (ids.remove(10), Vec::new());
    loop {
        let page = agent.list(request.clone()).await.unwrap();
        listed.extend(page.tasks.into_iter().map(|task| task.id));
        agent.cancel(&changed).await.unwrap();
        task_of(&agent, "newer").await;
        request.page_token = page.next_page_token;
        if request.page_token.is_empty() {
            break;
        }
    }
    assert_eq!(listed, ids);
}

#[tokio::test]
async fn a_list_is_filtered_and_trimmed_as_asked() {
    let agent = connect(&builder(Script).single_user().build().unwrap());
    let (done, paused) = (task_of(&agent, "a").await, task_of(&agent, "ask").await);
    let list = async |change: &dyn Fn(&mut ListTasksRequest)| {
        let mut request = ListTasksRequest::default();
        change(&mut request);
        agent.list(request).await
    };
    let page = list(&|r| r.status = Some(TaskState::Completed)).await.unwrap();
    assert_eq!((page.total_size, page.page_size), (1, 50));
    assert_eq!(page.tasks, [Task { artifacts: vec![], ..done.clone() }]);
    let page =
        list(&|r| (r.context_id, r.include_artifacts) = (Some(done.context_id.clone()), true))
            .await;
    assert_eq!(page.unwrap().tasks, [done]);

    let at = paused.status.timestamp.unwrap();
    assert_eq!(list(&|r| r.status_timestamp_after = Some(at)).await.unwrap().tasks[0], paused);
    let later = a2a::types::Timestamp::from_nanos(at.nanos() + 1);
    assert_eq!(list(&|r| r.status_timestamp_after = later).await.unwrap().total_size, 0);
    assert_eq!(refusal(list(&|r| r.page_size = Some(101)).await).field(), Some("pageSize"));
    assert_eq!(
        refusal(list(&|r| r.page_token = "made up".into()).await).field(),
        Some("pageToken")
    );
}

#[tokio::test]
async fn direct_replies_past_the_budget_push_out_only_finished_records() {
    let server = Server::builder(a2a_testbed::card(), Script, MemoryStore::with_budget(200_000));
    let agent = connect(&server.single_user().build().unwrap());
    let (old, waiting) = (task_of(&agent, "old").await, agent.send("ask").await.unwrap());
    for _ in 0..1000 {
        agent.send(format!("msg:{}", "x".repeat(500))).await.unwrap();
    }
    assert_eq!(refusal(agent.get(old.id).await).kind(), ErrorKind::TaskNotFound);
    assert_eq!(
        agent.list(Default::default()).await.unwrap().tasks,
        [waiting.task().unwrap().clone()]
    );
    assert_eq!(waiting.answer("still here").await.unwrap().text(), "still here");
}

#[tokio::test(start_paused = true)]
async fn a_store_that_is_full_of_unfinished_tasks_refuses_new_ones_only() {
    let agent =
        connect(&Server::new(a2a_testbed::card(), Script, MemoryStore::with_budget(100)).unwrap());
    let waiting = agent.send("ask").await.unwrap();
    assert_eq!(refusal(agent.send("more").await).kind(), ErrorKind::Unavailable);
    assert_eq!(waiting.answer("an answer makes room").await.unwrap().state(), TaskState::Completed);
    agent.send("more").await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn the_limits_on_turns_and_logs_are_named() {
    let server =
        builder(Script).limits(|limits| (limits.running_turns, limits.task_bytes) = (1, 10_000));
    let agent = connect(&server.build().unwrap());
    assert_eq!(task_of(&agent, "stream:10").await.state(), TaskState::Completed);
    let status = task_of(&agent, "stream:1000000000").await.status;
    assert_eq!(status.state, TaskState::Failed);
    assert!(status.message.unwrap().text().contains("10000 bytes"));

    start(&agent, "hold").await;
    let error = refusal(agent.send("one too many").await);
    assert!(
        error.message().contains("1 running turns") && error.retry_after().is_some(),
        "{error}"
    );
}

#[tokio::test]
async fn every_field_of_the_request_reaches_the_agent() {
    let agent = a2a::test::client(agent_fn(async |turn: Turn| {
        turn.add_metadata(turn.metadata().clone()).await?;
        turn.progress(turn.accepted_output_modes().join(",")).await?;
        Ok(Outcome::reject(format!("{:?}", turn.message().reference_task_ids)))
    }));
    let mut request = a2a::types::SendMessageRequest::new("x");
    request.message.reference_task_ids.push("other".into());
    request.metadata =
        Metadata::try_from("{\"n\":12345678901234567890123}".parse::<Json>().unwrap()).unwrap();
    request.configuration.get_or_insert_default().accepted_output_modes.push("image/png".into());
    let task = task_of(&agent, request.clone()).await;
    assert_eq!((task.state(), &*task.text()), (TaskState::Rejected, "[\"other\"]"));
    assert_eq!(
        (history(&task), task.metadata),
        (vec!["x".into(), "image/png".into()], request.metadata)
    );
}
