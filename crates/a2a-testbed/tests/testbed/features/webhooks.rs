//! Our receiver, called back by other SDKs' servers.

use a2a::client::webhooks::{Proof, Receiver};
use a2a::prelude::*;
use a2a::types::{SendMessageRequest, Webhook};
use xtask::process::Served;
use xtask::scripts::Scripts::{self, Python};

use super::with_peers;
use crate::support::*;

with_peers!(calls_us_back: python_1_0 = Python("v1_0"), python_0_3 = Python("v0_3"));

async fn calls_us_back(scripts: Scripts) {
    let peer = Served::start(&mut scripts.command("server")).unwrap();
    let (receiver, mut notifications) = Receiver::new(Proof::token("s3cret"));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let webhook = Webhook::new(format!("http://{}/hook", listener.local_addr().unwrap()));
    let app = axum::Router::new().route_service("/hook", receiver);
    tokio::spawn(axum::serve(listener, app).into_future());

    let request = SendMessageRequest::new("héllo").webhook(webhook.token("s3cret"));
    let agent = Client::connect(peer.url()).await.unwrap();
    let until_done = async {
        let mut events: Vec<Event> = Vec::new();
        while events.last().and_then(Event::state) != Some(TaskState::Completed) {
            events.push(notifications.next().await.unwrap());
        }
        events
    };
    let both = async { tokio::join!(task_of(&agent, request.return_immediately()), until_done) };
    let (task, events) =
        tokio::time::timeout(std::time::Duration::from_secs(15), both).await.unwrap();
    // Before 1.0, each notification is the whole task.
    let news = match &events[..] {
        [.., last @ Event::Task(_)] => std::slice::from_ref(last),
        all => all,
    };
    assert_eq!(streamed_text(news), "héllo");
    assert!(matches!(&news[0], Event::Task(told) if told.id == task.id), "{events:?}");
}
