//! Following tasks on peers that behave differently from our server.

use a2a_client::types::{Event, Message, TaskState};
use a2a_client::{Error, Run};
use serde_json::Value;

use crate::mock::*;

fn question() -> Value {
    saying(task("INPUT_REQUIRED", &[]), "Which?")
}

/// Answers [`question`], on a peer whose stream then holds these events.
async fn answer(events: &[Value]) -> Run {
    let mock = Mock::new([got(question()), sse(events)]);
    mock.client().stream(Message::user("ink").task("t")).await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_task_that_finishes_after_a_clean_close_is_fetched_without_repeating_text() {
    for stored in [&["a", "b", "c"][..], &["abc"]] {
        let mock = Mock::new([
            sse(&[task("WORKING", &[]), chunk("a"), chunk("b")]),
            plain(failure(-32004)),
            got(task("COMPLETED", stored)),
        ]);
        let mut run = mock.client().stream("go").await.unwrap();
        assert_eq!(spoken(&mut run).await.unwrap(), "abc");
        assert_eq!(run.finish().await.unwrap().state(), TaskState::Completed);
    }
}

#[tokio::test]
async fn a_stream_that_opens_with_an_update_is_given_a_task() {
    for events in [
        &[update("WORKING"), chunk("a"), chunk("b"), update("COMPLETED")][..],
        &[chunk("a"), chunk("b"), update("COMPLETED")],
    ] {
        let mut run = Mock::new([sse(events)]).client().stream("go").await.unwrap();
        assert!(matches!(run.next().await, Some(Ok(Event::Task(task))) if task.id == "t"));
        assert_eq!(run.finish().await.unwrap().text(), "ab");
    }
}

#[tokio::test]
async fn the_answer_is_given_once_whether_in_the_status_or_also_in_an_artifact() {
    let (start, done) =
        (saying(task("WORKING", &[]), "Thinking"), saying(update("COMPLETED"), "42"));
    for events in
        [&[start.clone(), done.clone()][..], &[start, chunk("42"), done], &[message("42")]]
    {
        let mut run = Mock::new([sse(events)]).client().stream("go").await.unwrap();
        assert_eq!(spoken(&mut run).await.unwrap(), "42");
        assert_eq!(run.finish().await.unwrap().text(), "42");
    }
}

#[tokio::test]
async fn the_reason_for_a_failure_is_not_given_as_text() {
    let mock = Mock::new([sse(&[task("WORKING", &[]), saying(update("FAILED"), "No ink")])]);
    let error = mock.client().stream("go").await.unwrap().next_text().await.unwrap_err();
    assert!(matches!(error, Error::Failed(_)) && error.to_string().contains("No ink"));
}

#[tokio::test]
async fn an_answers_stream_goes_on_past_the_old_question() {
    let events = [question(), update("WORKING"), chunk("fox"), update("COMPLETED")];
    assert_eq!(spoken(&mut answer(&events).await).await.unwrap(), "fox");
    assert_eq!(answer(&events).await.finish().await.unwrap().state(), TaskState::Completed);
}

#[tokio::test]
async fn an_answers_stream_stops_at_a_new_question() {
    let run = answer(&[question(), saying(update("INPUT_REQUIRED"), "How big?")]).await;
    assert_eq!(run.finish().await.unwrap().question().as_deref(), Some("How big?"));
}

#[tokio::test]
async fn an_answers_stream_of_only_updates_is_folded_onto_the_earlier_turns() {
    let mock = Mock::new([
        got(saying(task("INPUT_REQUIRED", &["old "]), "Which?")),
        sse(&[chunk("new"), update("COMPLETED")]),
    ]);
    let mut run = mock.client().stream(Message::user("ink").task("t")).await.unwrap();
    assert_eq!(spoken(&mut run).await.unwrap(), "new");
    assert_eq!(run.finish().await.unwrap().text(), "old new");
}

#[tokio::test(start_paused = true)]
async fn an_agent_that_does_not_stream_is_polled() {
    let mock = Mock::new([
        sent(task("SUBMITTED", &[])),
        got(task("WORKING", &["a"])),
        got(task("WORKING", &["a"])),
        got(task("COMPLETED", &["a", "b"])),
    ]);
    let mut card = card(HOME);
    card.capabilities.streaming = None;
    let mut run = mock.builder().from_card(card).unwrap().stream("go").await.unwrap();
    assert_eq!(spoken(&mut run).await.unwrap(), "ab");
    assert_eq!(mock.methods(), ["SendMessage", "GetTask", "GetTask", "GetTask"]);
    assert_eq!(mock.seen()[0].body["params"]["configuration"]["returnImmediately"], true);
}

#[tokio::test(start_paused = true)]
async fn a_blocking_send_that_is_answered_early_waits_for_the_end() {
    let mock = Mock::new([sent(task("WORKING", &[])), got(task("COMPLETED", &["a"]))]);
    assert_eq!(mock.client().send("go").await.unwrap().text(), "a");
}

#[tokio::test]
async fn an_answers_stream_goes_on_past_the_old_question_without_a_working_status() {
    let events = [question(), chunk("a"), chunk("b"), update("COMPLETED")];
    assert_eq!(answer(&events).await.finish().await.unwrap().state(), TaskState::Completed);
    assert_eq!(spoken(&mut answer(&events).await).await.unwrap(), "ab");
}

#[tokio::test]
async fn an_answer_whose_first_event_is_the_finished_task_still_gives_its_text() {
    for done in [task("COMPLETED", &["fox"]), saying(task("COMPLETED", &[]), "fox")] {
        assert_eq!(spoken(&mut answer(&[done]).await).await.unwrap(), "fox");
    }
}

#[tokio::test(start_paused = true)]
async fn an_answers_stream_that_closes_at_the_old_question_does_not_look_finished() {
    let done = task("COMPLETED", &["fox"]);
    let mock = Mock::new([got(question()), sse(&[question()]), plain(failure(-32004)), got(done)]);
    let run = mock.client().stream(Message::user("ink").task("t")).await.unwrap();
    assert_eq!(run.finish().await.unwrap().state(), TaskState::Completed);
}

#[tokio::test]
async fn an_artifact_that_is_sent_again_whole_repeats_no_text() {
    let mut whole = chunk("abc");
    whole["artifactUpdate"]["append"] = false.into();
    let events = [task("WORKING", &[]), chunk("a"), chunk("b"), whole, update("COMPLETED")];
    let mut run = Mock::new([sse(&events)]).client().stream("go").await.unwrap();
    assert_eq!(spoken(&mut run).await.unwrap(), "abc");
}
