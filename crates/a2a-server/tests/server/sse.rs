//! Streams on the wire.

use futures_util::future::join_all;
use http_body_util::BodyExt;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::support::*;

/// Each event as its id, its kind, and its state if it has one.
fn outline(stream: &Answer) -> Vec<String> {
    let line = |(id, event): (u64, Value)| {
        let (kind, body) = event.as_object().unwrap().iter().next().unwrap();
        let state = body["status"]["state"].as_str().unwrap_or_default();
        format!("{id} {kind} {}", state.trim_start_matches("TASK_STATE_")).trim().to_owned()
    };
    events(stream).into_iter().map(line).collect()
}

#[tokio::test(start_paused = true)]
async fn a_stream_opens_with_the_task_and_numbers_each_event() {
    let stream = call(&server(), rpc("SendStreamingMessage", say("chunk chunk done"))).await;
    assert_eq!(stream.header("content-type"), "text/event-stream");
    assert_eq!(stream.header("cache-control"), "no-store");
    let outline = outline(&stream);
    assert_eq!(outline[..3], ["1 task SUBMITTED", "2 statusUpdate WORKING", "3 artifactUpdate"]);
    assert_eq!(outline.last(), Some(&format!("{} statusUpdate COMPLETED", outline.len())));
}

#[tokio::test(start_paused = true)]
async fn a_direct_reply_is_the_only_event_of_its_stream() {
    let stream = call(&server(), rpc("SendStreamingMessage", say("a\r\nb\u{2028}"))).await;
    let [(_, event)] = &events(&stream)[..] else { panic!("{stream:?}") };
    assert_eq!(event["message"]["parts"], json!([{"text": "a\r\nb\u{2028}"}]));
    assert!(event["message"]["contextId"].is_string() && event["message"]["taskId"].is_null());
}

#[tokio::test(start_paused = true)]
async fn line_breaks_in_a_callers_json_do_not_break_an_event() {
    let params = say_with("done", "metadata", "@");
    let body = envelope("SendStreamingMessage", params).replace("\"@\"", "{\n\n\"a\":\r\n1}");
    let stream = call(&server(), post(body)).await;
    assert_eq!(events(&stream)[0].1["task"]["history"][0]["metadata"], json!({"a": 1}));
}

#[tokio::test(start_paused = true)]
async fn a_subscription_resumes_from_the_last_event_id_or_else_from_now() {
    let all =
        ["2 statusUpdate WORKING", "3 statusUpdate INPUT_REQUIRED", "4 statusUpdate CANCELED"];
    let now = ["3 task INPUT_REQUIRED", all[2]];
    for (last, expected) in [
        ("1", &["1 task SUBMITTED", all[0], all[1], all[2]][..]),
        ("2", &["2 task WORKING", all[1], all[2]]),
        ("3", &now),
        ("0", &now),
        ("99", &now),
        ("junk", &now),
    ] {
        let server = server();
        let task = json!({"id": call(&server, send("work ask")).await.task()["id"]});
        let request = rpc("SubscribeToTask", task.clone()).with("last-event-id", last);
        let stream = open(&server, request).await;
        call(&server, rpc("CancelTask", task)).await;
        assert_eq!(outline(&whole(stream).await), expected, "after {last}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_comment_follows_each_fifteen_seconds_of_silence() {
    let request = rpc("SendStreamingMessage", say("nap nap work nap work hang"));
    let server = server();
    let (mut body, start) = (open(&server, request).await.into_body(), Instant::now());
    let mut writes = Vec::new();
    for _ in 0..5 {
        let bytes = body.frame().await.unwrap().unwrap().into_data().unwrap();
        assert!(bytes.ends_with(b"\n\n"));
        writes.push((start.elapsed().as_secs(), bytes.starts_with(b":")));
    }
    assert_eq!(writes, [(15, true), (20, false), (30, false), (45, true), (60, true)]);
}

#[tokio::test(start_paused = true)]
async fn readers_that_share_an_encoding_each_get_their_own_envelope_and_version() {
    let server = server();
    let id = call(&server, send("work ask")).await.task()["id"].as_str().unwrap().to_owned();
    let subscribe = |method| envelope(method, json!({"id": id}));
    let mut streams = Vec::new();
    for request in [
        post(subscribe("SubscribeToTask")),
        post(subscribe("SubscribeToTask").replace(r#""r1""#, "7")),
        post("").at(&format!("/tasks/{id}:subscribe")),
    ] {
        streams.push(open(&server, request).await);
    }
    let mut follow_up = say_with("chunk nap chunk done", "taskId", &*id);
    follow_up["message"]["role"] = "user".into();
    let older = call(&server, rpc("message/stream", follow_up).without("a2a-version")).await;

    let [first, second, rest] = join_all(streams.into_iter().map(whole)).await.try_into().unwrap();
    let heard = events(&first);
    let chunks = heard.iter().filter(|(_, event)| {
        event["artifactUpdate"]["artifact"]["parts"] == json!([{"text": "x\n"}])
    });
    assert_eq!(chunks.count(), 2);
    assert_eq!(second.text, first.text.replace(r#""id":"r1""#, r#""id":7"#));
    let bare = first.text.replace(r#"{"jsonrpc":"2.0","id":"r1","result":"#, "");
    assert_eq!(rest.text, bare.replace("}\n\n", "\n\n"));
    assert_eq!(older.text.matches(r#""parts":[{"kind":"text","text":"x\n"}]"#).count(), 2);
}

#[tokio::test(start_paused = true)]
async fn repeats_of_a_send_each_get_the_history_that_they_ask_for() {
    let (server, lengths) = (server(), [1, 0, 1, 0]);
    let streams = lengths.map(|length| {
        let mut params = say("nap work done");
        params["configuration"] = json!({"historyLength": length});
        let key = "the-same-key-for-each-of-them";
        call(&server, rpc("SendStreamingMessage", params).with("idempotency-key", key))
    });
    for (stream, length) in join_all(streams).await.iter().zip(lengths) {
        let task = &events(stream)[0].1["task"];
        assert!(task["id"].is_string());
        assert_eq!(task["history"].as_array().map_or(0, Vec::len), length);
    }
}

#[tokio::test(start_paused = true)]
async fn a_lone_chunk_leaves_at_once_even_right_after_a_burst() {
    let request = rpc("SendStreamingMessage", say("chunk chunk nap chunk nap chunk nap done"));
    let server = server();
    let (mut body, start) = (open(&server, request).await.into_body(), Instant::now());
    let mut arrivals = Vec::new();
    while let Some(frame) = body.frame().await {
        let bytes = frame.unwrap().into_data().unwrap();
        let chunks = str::from_utf8(&bytes).unwrap().matches(r#""text":"x\n""#);
        arrivals.extend(chunks.map(|_| start.elapsed().as_millis()));
    }
    assert_eq!(arrivals, [0, 0, 10_000, 20_000]);
}
