//! The default limits at their real sizes, each from both sides, on a process with capped memory.

use std::time::Duration;

use a2a::client::{Error, Retry};
use a2a::prelude::*;
use a2a::types::{ListTasksRequest, SendMessageRequest, Webhook};
use futures_util::future::join_all;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::time::sleep;
use xtask::process::{Served, resident};

use crate::support::*;

const MIB: usize = 1 << 20;

/// With 1.5 GiB for its data.
fn capped() -> Served {
    confined("ulimit -d 1572864", &["--open-listing"])
}

async fn client(served: &Served) -> Client {
    Client::builder().retry(Retry::times(0)).connect(served.url()).await.unwrap()
}

async fn assert_serving(served: &Served) {
    assert_eq!(client(served).await.send("msg:alive").await.unwrap().text(), "msg:alive");
}

fn envelope(method: &str, text: &str) -> String {
    let params = serde_json::json!({"message": Message::user(text)});
    serde_json::json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string()
}

fn head(length: usize) -> String {
    format!(
        "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {length}\r\n\r\n"
    )
}

/// A whole request whose body has this many bytes.
fn padded(length: usize) -> String {
    let body = envelope("SendMessage", "msg:hi");
    head(length) + &body + &" ".repeat(length - body.len())
}

struct Raw(BufReader<TcpStream>);

impl Raw {
    async fn open(served: &Served, text: &str) -> Self {
        let mut raw =
            Self(BufReader::new(TcpStream::connect(("127.0.0.1", served.port)).await.unwrap()));
        raw.write(text).await;
        raw
    }

    async fn write(&mut self, text: &str) {
        self.0.write_all(text.as_bytes()).await.unwrap();
    }

    /// The first line that holds `wanted`, or nothing if the connection ends first.
    async fn line_with(&mut self, wanted: &str) -> String {
        let mut line = String::new();
        while self.0.read_line(&mut line).await.is_ok_and(|read| read > 0) && !line.contains(wanted)
        {
            line.clear();
        }
        line.trim().into()
    }

    async fn status(&mut self) -> String {
        self.line_with("HTTP/1.1 ").await.split(' ').nth(1).unwrap_or("closed").into()
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn serving_resumes_after_file_descriptors_run_out() {
    let served = confined("ulimit -n 64", &[]);
    let mut callers =
        join_all((0..100).map(|_| async { Raw::open(&served, &padded(300)).await })).await;
    let mut last = Raw::open(&served, &padded(300)).await;
    assert!(
        tokio::time::timeout(Duration::from_millis(300), last.status()).await.is_err(),
        "they did not run out"
    );
    callers.clear();
    assert_eq!(last.status().await, "200");
    assert_serving(&served).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes much memory and time: cargo xtask capacity"]
async fn bodies_of_32_mib_and_512_mib_at_once() {
    let (served, request) = (capped(), padded(32 * MIB));
    assert_eq!(Raw::open(&served, &request).await.status().await, "200");
    assert_eq!(Raw::open(&served, &head(32 * MIB + 1)).await.status().await, "413");

    let ((most, last), mut held) = (request.split_at(request.len() - 1), Vec::new());
    for _ in 0..16 {
        held.push(Raw::open(&served, most).await);
    }
    eventually(async || Raw::open(&served, &padded(300)).await.status().await == "503").await;
    for mut caller in held {
        caller.write(last).await;
        assert_eq!(caller.status().await, "200");
    }
    assert_serving(&served).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes much memory and time: cargo xtask capacity"]
async fn a_log_of_256_mib_again_and_again() {
    let served = capped();
    let agent = client(&served).await;
    for (chunks, state) in [(255, TaskState::Completed), (257, TaskState::Failed)].repeat(4) {
        let id = start(&agent, format!("pace:{chunks}:0:{MIB}")).await;
        let newest =
            async || agent.list(ListTasksRequest::default()).await.unwrap().tasks.remove(0);
        eventually(async || newest().await.state().is_terminal()).await;
        let task = newest().await;
        assert_eq!((&task.id, task.state()), (&id, state));
        assert_eq!(task.text().contains("limit of 268435456 bytes"), state == TaskState::Failed);
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes much memory and time: cargo xtask capacity"]
async fn a_hundred_thousand_running_turns() {
    let served = capped();
    let agent = client(&served).await;
    let caller = async |_| {
        for _ in 1..2_000 {
            start(&agent, "hold").await;
        }
        start(&agent, "hold").await
    };
    let last = join_all((0..50).map(&caller)).await;
    println!("100,000 turns: {} MiB resident", resident(&[served.child.id()]).unwrap() >> 20);
    let refused = refusal(agent.send("one more").await);
    assert!(
        refused.message().contains("100000 running turns") && refused.retry_after().is_some(),
        "{refused:?}"
    );
    agent.cancel(&last[0]).await.unwrap();
    eventually(async || agent.send("one more").await.is_ok()).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes much memory and time: cargo xtask capacity"]
async fn ten_thousand_idle_streams() {
    let (served, mut streams) = (capped(), Vec::new());
    for _ in 0..10_000 {
        let body = envelope("SendStreamingMessage", "hold");
        let mut stream = Raw::open(&served, &(head(body.len()) + &body)).await;
        assert_ne!(stream.line_with("TASK_STATE_WORKING").await, "");
        streams.push(stream);
    }
    println!("10,000 streams: {} MiB resident", resident(&[served.child.id()]).unwrap() >> 20);
    for stream in &mut streams {
        assert_eq!(stream.line_with("keep-alive").await, ": keep-alive");
    }
    assert_serving(&served).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes much memory and time: cargo xtask capacity"]
async fn thirty_seconds_for_headers_and_for_silence_in_a_body() {
    let (served, request) = (capped(), padded(300));
    let halting = async |(at, seconds)| {
        let mut caller = Raw::open(&served, &request[..at]).await;
        sleep(Duration::from_secs(seconds)).await;
        let _ = caller.0.write_all(&request.as_bytes()[at..]).await;
        let _ = caller.status().await;
        let mut rest = vec![0; 1000];
        let read = caller.0.read(&mut rest).await.unwrap_or(0);
        String::from_utf8_lossy(&rest[..read]).contains("msg:hi")
    };
    let body = request.len() - 1;
    assert_eq!(
        join_all([(20, 28), (20, 32), (body, 28), (body, 32)].map(&halting)).await,
        [true, false, true, false]
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes much memory and time: cargo xtask capacity"]
async fn depth_128_ids_of_512_bytes_and_16_webhooks() {
    let served = capped();
    let agent = client(&served).await;
    let nested = |depth: usize| {
        Part::data(("[".repeat(depth - 5) + &"]".repeat(depth - 5)).parse::<Json>().unwrap())
    };
    let named = |bytes| Message::user("hi").context("c".repeat(bytes));
    for (within, past, limit) in
        [(nested(128).into(), nested(129).into(), "128"), (named(512), named(513), "512")]
    {
        agent.send(within).await.unwrap();
        assert!(refusal(agent.send(past).await).message().contains(limit));
    }
    assert!(refusal(agent.send(nested(10_000_000)).await).message().contains("128"));

    // The task stays paused, so nothing is posted.
    let id = task_of(&agent, SendMessageRequest::new("ask")).await.id;
    for _ in 0..16 {
        agent.create_webhook(&id, Webhook::new(served.url())).await.unwrap();
    }
    assert!(
        refusal(agent.create_webhook(&id, Webhook::new(served.url())).await)
            .message()
            .contains("16")
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes much memory and time: cargo xtask capacity"]
async fn the_client_reads_a_reply_of_256_mib_and_a_card_of_one() {
    let card = a2a::types::AgentInterface::new(
        "/",
        a2a::types::Binding::JsonRpc,
        a2a::types::Version::V1_0,
    );
    let card = serde_json::to_string(&AgentCard {
        supported_interfaces: vec![card],
        ..a2a_testbed::card()
    })
    .unwrap();
    let reply = r#"{"jsonrpc":"2.0","id":1,"result":{"message":{"messageId":"m","parts":[{"text":"hi"}]}}}"#;
    let call = async |card_bytes: usize, reply_bytes: usize| {
        let pad = |text: &str, bytes| {
            bytes::Bytes::from(text.to_owned() + &" ".repeat(bytes - text.len()))
        };
        let (card, reply) = (pad(&card, card_bytes), pad(reply, reply_bytes));
        let app =
            axum::Router::new().fallback(axum::routing::get(async || card).post(async || reply));
        Client::builder().service(app).connect("http://localhost").await?.send("hi").await
    };
    assert_eq!(call(MIB, 256 * MIB).await.unwrap().text(), "hi");
    assert!(matches!(call(MIB + 1, MIB).await, Err(Error::TooLarge(MIB))));
    assert!(
        matches!(call(MIB, 256 * MIB + 1).await, Err(Error::TooLarge(limit)) if limit == 256 * MIB)
    );
}
