//! Webhooks, from the server to our receiver on loopback.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use a2a::client::webhooks::{Notifications, Proof, Receiver};
use a2a::prelude::*;
use a2a::server::Webhooks;
use a2a::server::auth::ApiKeys;
use a2a::types::jws::KeySet;
use a2a::types::{SendMessageRequest, Version, Webhook, WebhookAuthentication};
use a2a_grpc::Grpc;
use a2a_testbed::{Script, card};
use axum::response::IntoResponse;
use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use http_body_util::Full;
use tower::ServiceExt;

use crate::security::new_key;
use crate::support::*;
use crate::wires::{WIRES, on, raw};

pub(crate) fn local() -> Webhooks {
    Webhooks::new().allow("127.0.0.1")
}

fn server(webhooks: Webhooks) -> Server {
    builder(Script).mount(Grpc::new()).webhooks(webhooks).build().unwrap()
}

/// What an inbox does with a request.
pub(crate) enum Answer {
    Pass,
    /// Passes it on, and tells the sender that it failed.
    LoseReceipt,
    Status(u16),
    Hang,
}

type Rule = Box<dyn Fn(usize) -> Answer + Send>;

/// Our receiver, behind something that keeps each request and may fail it.
pub(crate) struct Inbox {
    url: String,
    events: Notifications,
    rule: Arc<Mutex<Rule>>,
    requests: Arc<Mutex<Vec<(HeaderMap, Bytes)>>>,
}

async fn post(receiver: &Receiver, headers: HeaderMap, body: Bytes) -> StatusCode {
    let mut request = http::Request::post("/").body(Full::new(body)).unwrap();
    *request.headers_mut() = headers;
    receiver.clone().oneshot(request).await.unwrap().status()
}

impl Inbox {
    pub(crate) async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (url, (receiver, events)) = (
            format!("http://{}/", listener.local_addr().unwrap()),
            Receiver::new(Proof::token("t0ken")),
        );
        let inbox = Self {
            url,
            events,
            rule: Arc::new(Mutex::new(Box::new(|_| Answer::Pass))),
            requests: Arc::default(),
        };
        let (rule, requests) = (inbox.rule.clone(), inbox.requests.clone());
        let take = async move |headers: HeaderMap, body: Bytes| {
            requests.lock().unwrap().push((headers.clone(), body.clone()));
            let answer = rule.lock().unwrap()(requests.lock().unwrap().len());
            match answer {
                Answer::Pass => post(&receiver, headers, body).await.into_response(),
                Answer::LoseReceipt => post(&receiver, headers, body)
                    .await
                    .max(StatusCode::BAD_GATEWAY)
                    .into_response(),
                Answer::Status(status) => (
                    StatusCode::from_u16(status).unwrap(),
                    [("location", "/"), ("retry-after", "1")],
                )
                    .into_response(),
                Answer::Hang => std::future::pending().await,
            }
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(take)).into_future());
        inbox
    }

    /// Sets what to do with the nth request, from 1.
    pub(crate) fn answer(&self, rule: impl Fn(usize) -> Answer + Send + 'static) {
        *self.rule.lock().unwrap() = Box::new(rule);
    }

    pub(crate) fn webhook(&self) -> Webhook {
        Webhook::new(&self.url).token("t0ken")
    }

    pub(crate) async fn until_finished(&mut self) -> Vec<Event> {
        let mut events: Vec<Event> = Vec::new();
        while !events.last().and_then(Event::state).is_some_and(TaskState::is_terminal) {
            events.push(
                tokio::time::timeout(Duration::from_secs(60), self.events.next())
                    .await
                    .unwrap()
                    .unwrap(),
            );
        }
        events
    }

    fn requests(&self) -> Vec<(HeaderMap, Bytes)> {
        self.requests.lock().unwrap().clone()
    }
}

fn with(text: &str, webhook: Webhook) -> SendMessageRequest {
    SendMessageRequest::new(text).webhook(webhook)
}

#[tokio::test]
async fn each_wire_registers_one_and_gets_its_own_versions_bodies() {
    let server = server(local());
    for wire in WIRES {
        let (agent, mut inbox) = (a2a::test::connect(&server, on(wire)), Inbox::start().await);
        let asked = agent.send("ask").await.unwrap();
        let (id, mut webhook) = (&asked.task().unwrap().id, inbox.webhook());
        webhook.authentication = Some(WebhookAuthentication {
            scheme: "Bearer".into(),
            credentials: Some("pass".into()),
        });
        let created = agent.create_webhook(id, webhook).await.unwrap();
        assert_eq!(
            agent.get_webhook(id, created.id.as_deref().unwrap()).await.unwrap(),
            created,
            "{wire:?}"
        );
        asked.answer("stream:2").await.unwrap();

        let (events, (headers, body)) = (inbox.until_finished().await, inbox.requests().remove(0));
        let start = match wire.1 {
            Version::V1_0 => r#"{"statusUpdate":"#,
            Version::V0_3 => r#"{"kind":"task","#,
            Version::V0_1 => r#"{"id":"#,
        };
        assert!(
            body.starts_with(start.as_bytes()) && headers["authorization"] == "Bearer pass",
            "{wire:?} {body:?}"
        );
        assert_eq!(
            streamed_text(&events[if wire.1 == Version::V1_0 { 0 } else { events.len() - 1 }..])
                .len(),
            64
        );
        if wire.1 > Version::V0_1 {
            assert_eq!(agent.list_webhooks(id).await.unwrap(), std::slice::from_ref(&created));
            for _ in 0..2 {
                agent.delete_webhook(id, created.id.as_deref().unwrap()).await.unwrap();
            }
            assert_eq!(agent.list_webhooks(id).await.unwrap(), []);
        }
    }
    eventually(async || server.stats().webhooks_active == 0).await;
}

#[tokio::test]
async fn a_signed_in_callers_inline_webhook_gets_a_task_even_for_a_direct_reply() {
    let server = builder(Script)
        .auth(ApiKeys::header("X-API-Key").key("k", "ada"))
        .webhooks(local())
        .build()
        .unwrap();
    let (agent, mut inbox) = (
        a2a::test::connect(&server, Client::builder().header("X-API-Key", "k")),
        Inbox::start().await,
    );
    agent.send(with("msg:hi", inbox.webhook()).return_immediately()).await.unwrap();
    let states: Vec<_> = inbox.until_finished().await.iter().filter_map(Event::state).collect();
    assert_eq!(states, [TaskState::Submitted, TaskState::Completed]);
}

#[tokio::test]
async fn a_failing_receiver_is_retried_in_order_and_delays_nobody() {
    let server = builder(Script)
        .webhooks(local())
        .limits(|limits| limits.webhook_timeout = Duration::from_millis(300));
    let (agent, mut flaky, mut steady) =
        (connect(&server.build().unwrap()), Inbox::start().await, Inbox::start().await);
    flaky.answer(|n| match n {
        2 | 3 => Answer::Status(503),
        5 => Answer::Hang,
        7 => Answer::LoseReceipt,
        _ => Answer::Pass,
    });
    let asked = agent.send("ask").await.unwrap();
    for inbox in [&flaky, &steady] {
        agent.create_webhook(&asked.task().unwrap().id, inbox.webhook()).await.unwrap();
    }
    asked.answer("stream:5").await.unwrap();
    let events = steady.until_finished().await;
    assert_eq!((events.len(), flaky.requests().len()), (8, 1));
    assert_eq!((flaky.until_finished().await, flaky.requests().len()), (events, 12));
}

#[tokio::test]
async fn nothing_is_sent_after_a_delete() {
    let server = server(local());
    let (agent, deleted, mut kept) = (connect(&server), Inbox::start().await, Inbox::start().await);
    deleted.answer(|_| Answer::Status(500));
    let asked = agent
        .send(with("ask", Webhook { id: Some("a".into()), ..deleted.webhook() }))
        .await
        .unwrap();
    eventually(async || deleted.requests().len() == 1).await;
    agent.delete_webhook(&asked.task().unwrap().id, "a").await.unwrap();
    assert_eq!(server.stats().webhooks_active, 0);
    agent
        .send(SendMessageRequest::new(asked.follow_up("x")).webhook(kept.webhook()))
        .await
        .unwrap();
    kept.until_finished().await;
    assert_eq!(deleted.requests().len(), 1);
}

#[tokio::test]
async fn a_redirect_and_a_name_that_resolves_to_loopback_get_nothing_and_are_given_up() {
    let inbox = Inbox::start().await;
    inbox.answer(|_| Answer::Status(307));
    let by_name = Webhook::new(inbox.url.replace("127.0.0.1", "localhost"));
    for (webhooks, webhook, requests) in
        [(Webhooks::new(), by_name, 0), (local(), inbox.webhook(), 1)]
    {
        let server = builder(Script)
            .webhooks(webhooks)
            .limits(|limits| limits.webhook_patience = Duration::ZERO);
        let server = server.build().unwrap();
        connect(&server).send(with("x", webhook)).await.unwrap();
        eventually(async || server.stats().webhooks_given_up == 1).await;
        assert_eq!(inbox.requests().len(), requests);
    }
}

#[tokio::test]
async fn what_could_never_be_posted_is_refused_at_creation() {
    let agent = connect(&server(Webhooks::new()));
    // The task has finished, so nothing is ever sent to those that are taken.
    let id = task_of(&agent, "done").await.id;
    let public = || Webhook::new("https://example.com/hook");
    for (webhook, field) in [
        (Webhook::new("http://127.0.0.1/"), "url"),
        (Webhook::new("file:///etc/passwd"), "url"),
        (Webhook::new("https://ada:pass@example.com/"), "url"),
        (public().token("a\r\nX-Evil: 1"), "token"),
    ] {
        assert_eq!(refusal(agent.create_webhook(&id, webhook).await).field(), Some(field));
    }
    for _ in 0..16 {
        agent.create_webhook(&id, public()).await.unwrap();
    }
    assert!(refusal(agent.create_webhook(&id, public()).await).message().contains("16 webhooks"));
    assert_eq!(agent.list_webhooks(&id).await.unwrap().len(), 16);
    assert_eq!(
        refusal(testbed().send(with("x", public())).await).kind(),
        ErrorKind::PushNotificationNotSupported
    );
}

#[tokio::test]
async fn whole_tasks_are_coalesced() {
    let (agent, mut inbox) =
        (a2a::test::connect(&server(local()), on(WIRES[3])), Inbox::start().await);
    let (_, events) =
        tokio::join!(agent.send(with("pace:400:1:200", inbox.webhook())), inbox.until_finished());
    assert_eq!(streamed_text(&events[events.len() - 1..]).len(), 80_000);
    let bytes: usize = inbox.requests().iter().map(|(_, body)| body.len()).sum();
    assert!(bytes < 600_000, "one body for each chunk would be 16 MB, and it was {bytes}");
}

#[tokio::test]
async fn eviction_spares_what_is_owed() {
    let server = Server::builder(card(), Script, MemoryStore::with_budget(60_000))
        .webhooks(local())
        .build()
        .unwrap();
    let (agent, mut inbox) = (connect(&server), Inbox::start().await);
    inbox.answer(|_| Answer::Status(500));
    let events = drain(&mut agent.stream(with("ystream:10", inbox.webhook())).await.unwrap()).await;
    for _ in 0..300 {
        agent.send("filler").await.unwrap();
    }
    inbox.answer(|_| Answer::Pass);
    assert_eq!(inbox.until_finished().await, events);
}

#[tokio::test]
async fn the_receiver_takes_only_what_is_signed_whole_and_fresh() {
    let (key, mut inbox) = (new_key(), Inbox::start().await);
    let server = builder(Script).auth(ApiKeys::header("X-API-Key").key("k", "ada"));
    let server = server.webhooks(Webhooks::signed(key.clone()).allow("127.0.0.1")).build().unwrap();
    a2a::test::connect(&server, Client::builder().header("X-API-Key", "k"))
        .send(with("x", inbox.webhook()))
        .await
        .unwrap();
    let first = inbox.until_finished().await.remove(0);

    let keys = KeySet::from_jwks(&raw(&server, "GET", "/.well-known/jwks.json", ().into()).await.1)
        .unwrap();
    let (receiver, mut events) = Receiver::new(Proof::signature(keys).and_token("t0ken"));
    let (headers, body) = inbox.requests().remove(0);
    let changed = |name: &'static str, value: String| {
        let mut headers = headers.clone();
        headers.insert(name, value.parse().unwrap());
        headers
    };
    for (headers, body) in [
        (headers.clone(), [&body, &b" "[..]].concat().into()),
        (changed("x-a2a-notification-token", "other".into()), body.clone()),
        (
            changed(
                "x-a2a-notification-signature",
                key.sign_webhook("stale", 1_700_000_000, &body),
            ),
            body.clone(),
        ),
        (
            changed(
                "x-a2a-notification-signature",
                new_key().sign_webhook("forged", i64::MAX, &body),
            ),
            body.clone(),
        ),
    ] {
        assert_eq!(post(&receiver, headers, body).await, StatusCode::UNAUTHORIZED);
    }
    assert_eq!(
        tokio::join!(post(&receiver, headers, body), events.next()),
        (StatusCode::NO_CONTENT, Some(first))
    );
}

#[tokio::test]
async fn a_repeated_send_neither_brings_back_a_deleted_webhook_nor_adds_another() {
    let (agent, inbox) =
        (crate::duplicates::keyed(&server(local()), "", Some("k")), Inbox::start().await);
    let send = with("hold", inbox.webhook()).return_immediately();
    let id = task_of(&agent, send.clone()).await.id;
    let first = agent.list_webhooks(&id).await.unwrap().remove(0);
    agent.delete_webhook(&id, &first.id.unwrap()).await.unwrap();
    assert_eq!(task_of(&agent, send).await.id, id);
    assert_eq!(agent.list_webhooks(&id).await.unwrap(), []);
    assert_eq!(refusal(agent.delete_webhook(&id, "").await).field(), Some("id"));

    let agent = crate::duplicates::keyed(&server(local()), "", Some("k"));
    let send = SendMessageRequest::new("ask");
    let id = task_of(&agent, send.clone()).await.id;
    assert_eq!(task_of(&agent, send.webhook(inbox.webhook())).await.id, id);
    assert_eq!(agent.list_webhooks(&id).await.unwrap(), []);
}

#[tokio::test]
async fn a_receiver_takes_its_secret_as_the_webhooks_credentials_too() {
    let (receiver, mut events) = Receiver::new(Proof::token("t0ken"));
    tokio::spawn(async move { while events.next().await.is_some() {} });
    for (authorization, status) in
        [("Bearer t0ken", 204), ("Basic t0ken", 204), ("Bearer other", 401), ("t0ken", 401)]
    {
        let headers =
            HeaderMap::from_iter([(http::header::AUTHORIZATION, authorization.parse().unwrap())]);
        assert_eq!(
            post(&receiver, headers, r#"{"task":{"id":"t"}}"#.into()).await,
            status,
            "{authorization}"
        );
    }
}
