//! Each limit, from just within it and just past it.

use std::io;
use std::time::Duration;

use axum::body::Body;
use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::support::*;

/// A body of undeclared length, with a silence before its last byte.
fn halting(mut text: String, silence: Duration) -> Body {
    let last = text.split_off(text.len() - 1);
    let last = stream::once(async move {
        sleep(silence).await;
        last
    });
    Body::from_stream(stream::iter([text]).chain(last).map(io::Result::Ok))
}

fn padded(bytes: usize) -> String {
    format!("{:bytes$}", envelope("SendMessage", say("hi")))
}

#[tokio::test(start_paused = true)]
async fn a_body_may_be_as_large_as_the_limit_whether_or_not_its_length_is_declared() {
    let server = limited(|limits| limits.request_bytes = 500);
    for (bytes, status) in [(500, 200), (501, 413)] {
        for body in [padded(bytes).into(), halting(padded(bytes), Duration::ZERO)] {
            let answer = call(&server, post(body)).await;
            assert_eq!((answer.status, answer.text.contains("500 bytes")), (status, status == 413));
        }
    }
}

#[tokio::test]
async fn a_declared_length_past_the_limit_is_refused_unread() {
    let body = Unread(501);
    let answer = call(&limited(|limits| limits.request_bytes = 500), post(Body::new(body))).await;
    assert_eq!(answer.status, 413);

    struct Unread(u64);
    impl http_body::Body for Unread {
        type Data = bytes::Bytes;
        type Error = io::Error;

        fn poll_frame(
            self: std::pin::Pin<&mut Self>,
            _: &mut std::task::Context,
        ) -> std::task::Poll<Option<io::Result<http_body::Frame<Self::Data>>>> {
            panic!("the body was read")
        }

        fn size_hint(&self) -> http_body::SizeHint {
            http_body::SizeHint::with_exact(self.0)
        }
    }
}

#[tokio::test(start_paused = true)]
async fn bodies_being_read_share_a_budget_and_give_it_back() {
    let server = limited(|limits| limits.reading_bytes = 1000);
    let slow = call(&server, post(halting(padded(601), Duration::from_secs(2))));
    let others = async {
        sleep(Duration::from_secs(1)).await;
        (call(&server, post(padded(400))).await, call(&server, post(padded(401))).await)
    };
    let (slow, (within, past)) = tokio::join!(slow, others);
    assert_eq!((slow.code(), within.code()), (0, 0));
    assert_eq!((past.status, past.header("retry-after")), (503, "1"));
    assert!(past.text.contains("1000 bytes"));
    assert_eq!(call(&server, post(padded(1000))).await.code(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_body_may_be_silent_for_thirty_seconds() {
    for (seconds, code) in [(29, 0), (31, -32600)] {
        let body = halting(padded(200), Duration::from_secs(seconds));
        let answer = call(&server(), post(body)).await;
        assert_eq!((answer.code(), answer.text.contains("30s")), (code, code != 0));
    }
}

#[tokio::test]
async fn json_may_nest_128_deep_from_the_root_of_the_request() {
    let server = builder(card().input_modes(["*/*"])).build().unwrap();
    let mut in_request = say("hi");
    in_request["metadata"] = json!({"a": "@"});
    for (params, above, field) in [
        (in_request, 3, "metadata"),
        (say_with("hi", "metadata", json!({"a": "@"})), 4, "message.metadata"),
        (say_with("", "parts", json!([{"data": "@"}])), 5, "message.parts[0]"),
        (
            say_with("", "parts", json!([{"text": "", "metadata": {"a": "@"}}])),
            6,
            "message.parts[0]",
        ),
    ] {
        for (depth, expected) in [(128, (0, "")), (129, (-32602, field))] {
            let nest = "[".repeat(depth - above) + &"]".repeat(depth - above);
            let body = envelope("SendMessage", params.clone()).replace("\"@\"", &nest);
            assert_eq!(call(&server, post(body)).await.fault(), expected, "{field} at {depth}");
        }
    }
}

#[tokio::test]
async fn an_id_may_be_512_bytes_long() {
    let server = server();
    for (id, within) in [("i".repeat(512), true), ("i".repeat(513), false)] {
        let in_message = |field, value| rpc("SendMessage", say_with("hi", field, value));
        for (request, field, code) in [
            (in_message("messageId", json!(id)), "message.messageId", 0),
            (in_message("contextId", json!(id)), "message.contextId", 0),
            (in_message("taskId", json!(id)), "message.taskId", -32001),
            (in_message("referenceTaskIds", json!([id])), "message.referenceTaskIds", 0),
            (send("hi").with("idempotency-key", &id), "Idempotency-Key", 0),
            (rpc("GetTask", json!({"id": id})), "id", -32001),
            (rpc("GetTask", json!({"id": "t", "tenant": id})), "tenant", -32001),
            (rpc("ListTasks", json!({"contextId": id})), "contextId", 0),
        ] {
            let expected = if within { (code, "") } else { (-32602, field) };
            assert_eq!(call(&server, request).await.fault(), expected, "{field}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_turn_past_the_limit_is_refused_at_once_until_another_ends() {
    let server = limited(|limits| limits.running_turns = 2);
    let start = async || open(&server, rpc("SendStreamingMessage", say("work nap"))).await;
    let (first, second, now) = (start().await, start().await, Instant::now());
    let refused = call(&server, send("hi")).await;
    assert_eq!((refused.status, refused.header("retry-after")), (503, "1"));
    assert_eq!(now.elapsed(), Duration::ZERO);
    for stream in [first, second] {
        assert!(whole(stream).await.text.contains("TASK_STATE_COMPLETED"));
    }
    assert_eq!(call(&server, send("hi")).await.reply(), "hi");
}

#[tokio::test]
async fn a_task_fails_only_once_its_log_is_past_the_limit() {
    let server = limited(|limits| limits.task_bytes = 10_000);
    for (chunks, state) in [(20, "TASK_STATE_COMPLETED"), (200, "TASK_STATE_FAILED")] {
        let answer = call(&server, send(&("chunk ".repeat(chunks) + "done"))).await;
        assert_eq!(answer.task()["status"]["state"], state);
    }
}

#[test]
fn a_timer_that_would_spin_is_refused_by_name() {
    let built = builder(card()).limits(|limits| limits.keep_alive = Duration::ZERO).build();
    assert_eq!(built.unwrap_err().field(), Some("limits.keep_alive"));
}
