//! What only shows on real connections.

use std::time::Duration;

use a2a::prelude::*;
use a2a_testbed::{CHUNK, Script};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::support::*;

#[tokio::test]
async fn a_task_completes_whole_after_its_caller_hangs_up() {
    let agent = Client::connect(listen(&builder(Script).build().unwrap()).await).await.unwrap();
    for (command, whole) in
        [("pace:20:2:1", "x".repeat(20)), ("stream:20000", CHUNK.repeat(20_000))]
    {
        let id = reach(&mut agent.stream(command).await.unwrap(), TaskState::Submitted).await;
        eventually(async || agent.get(&id).await.unwrap().state() == TaskState::Completed).await;
        assert_eq!(agent.get(&id).await.unwrap().text(), whole);
    }
}

#[tokio::test]
async fn a_thousand_dropped_streams_leave_nothing_behind() {
    let agent = Client::connect(listen(&builder(Script).build().unwrap()).await).await.unwrap();
    let id = task_of(&agent, "ask").await.id;
    // Each connection is a task at either end, and holds its socket and its cursor.
    let alive = || tokio::runtime::Handle::current().metrics().num_alive_tasks();
    let before = alive();
    for _ in 0..10 {
        let runs = futures_util::future::try_join_all((0..100).map(|_| agent.subscribe(&id)))
            .await
            .unwrap();
        assert!(alive() >= before + 100);
        drop(runs);
    }
    eventually(async || alive() <= before).await;
}

#[tokio::test]
async fn http2_without_tls_works_on_the_same_port() {
    let url = listen(&builder(Script).build().unwrap()).await;
    let agent =
        Client::builder().configure_http(|http| http.http2_prior_knowledge()).connect(url).await;
    crate::behaviour::streams_in_order(&agent.unwrap()).await;
}

#[tokio::test]
async fn a_caller_that_never_finishes_its_headers_is_dropped() {
    let server = builder(Script).limits(|limits| limits.header_timeout = Duration::from_millis(50));
    let url = listen(&server.build().unwrap()).await;
    for opening in ["", "PRI * HT", "POST / HTTP/1.1\r\nHost:"] {
        let mut socket = TcpStream::connect(&url["http://".len()..]).await.unwrap();
        socket.write_all(opening.as_bytes()).await.unwrap();
        let closed =
            tokio::time::timeout(Duration::from_secs(20), socket.read_to_end(&mut Vec::new()))
                .await;
        assert!(closed.is_ok(), "still open after {opening:?}");
    }
}

#[tokio::test]
async fn serving_ends_after_shutdown_and_the_last_reply_gets_out() {
    let (server, listener) =
        (builder(Script).build().unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let address = listener.local_addr().unwrap();
    let serving = tokio::spawn(server.clone().serve_on(listener));
    let mut run =
        Client::connect(address.to_string()).await.unwrap().stream("pace:5:20:1").await.unwrap();
    let (_, events) = tokio::join!(server.shutdown(), drain(&mut run));
    assert_eq!(streamed_text(&events), "xxxxx");
    serving.await.unwrap().unwrap();
}

/// Other systems cap a listener's queue at 128 unless they are told otherwise.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn callers_who_connect_together_wait_for_a_busy_server_and_are_not_dropped() {
    let url = listen(&builder(Script).build().unwrap()).await;
    Client::connect(&url).await.unwrap();
    let address = url["http://".len()..].parse().unwrap();
    // These block the only thread, so that the server accepts none of them.
    let connect = |_| std::net::TcpStream::connect_timeout(&address, Duration::from_secs(5));
    let waiting: std::io::Result<Vec<_>> = (0..200).map(connect).collect();
    assert_eq!(waiting.unwrap().len(), 200);
}
