//! What a call carries, its interceptors, and its retries.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use a2a_client::types::{AgentExtension, ErrorKind, IDEMPOTENCY_EXTENSION};
use a2a_client::{Call, Client, Error, Next, interceptor_fn};
use axum::body::Body;
use futures_util::stream;
use http::Response;
use tokio::time::{Instant, sleep};

use crate::mock::*;

fn lost() -> Response<Body> {
    Response::new(Body::from_stream(stream::iter([Err::<String, _>(io::Error::other("reset"))])))
}

#[tokio::test]
async fn a_call_goes_to_the_first_usable_interface_with_its_version_and_tenant() {
    let mut card = card("https://agent.test/rpc?x=1");
    let mut unknown = card.supported_interfaces[0].clone();
    (unknown.protocol_binding, unknown.url) = ("urn:pigeon".into(), HOME.into());
    card.supported_interfaces[0].tenant = Some("acme".into());
    card.supported_interfaces.insert(0, unknown);
    let mock = Mock::new([sent(message("hi")).with("a2a-extensions", "urn:b")]);
    let client = mock.builder().extension("urn:a").extension("urn:b").from_card(card).unwrap();
    assert_eq!(client.send("go").await.unwrap().extensions(), ["urn:b"]);

    let Seen { url, headers, body } = &mock.seen()[0];
    assert_eq!(url, "https://agent.test/rpc?x=1");
    assert_eq!(headers["a2a-version"], "1.0");
    assert_eq!(headers["a2a-extensions"], "urn:a,urn:b");
    assert_eq!(body["params"]["tenant"], "acme");
    assert_eq!(body["params"]["message"]["role"], "ROLE_USER");
}

#[tokio::test(start_paused = true)]
async fn the_first_interceptor_is_outermost_and_all_see_each_event_of_each_call() {
    let log = Arc::new(Mutex::new(String::new()));
    let note = |going: char, coming: char| {
        let log = log.clone();
        interceptor_fn(async move |call: Call, next: Next| {
            log.lock().unwrap().push(going);
            Ok(next.run(call).await?.on_event(move |_| log.lock().unwrap().push(coming)))
        })
    };
    let mock =
        Mock::new([sse(&[task("WORKING", &[]), chunk("a")]), sse(&[task("COMPLETED", &[])])]);
    let builder = mock.builder().interceptor(note('A', 'a')).interceptor(note('B', 'b'));
    builder.from_card(card(HOME)).unwrap().stream("go").await.unwrap().finish().await.unwrap();
    assert_eq!(*log.lock().unwrap(), "ABbabaABba");
}

#[tokio::test(start_paused = true)]
async fn a_send_whose_response_is_lost_is_not_repeated_to_an_ordinary_agent() {
    for response in [lost(), status(504)] {
        let mock = Mock::new([response, sent(message("twice"))]);
        assert!(mock.client().send("go").await.unwrap_err().is_transient());
        assert_eq!(mock.seen().len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_send_is_repeated_unchanged_to_an_agent_that_recognises_repeats() {
    let mut card = card(HOME);
    card.capabilities.extensions.push(AgentExtension::new(IDEMPOTENCY_EXTENSION, ""));
    let start = Instant::now();
    let stamp = interceptor_fn(async move |mut call: Call, next: Next| {
        call.message_mut().unwrap().metadata.insert("at", start.elapsed().as_secs_f64());
        next.run(call).await
    });
    let mock = Mock::new([lost(), sent(message("once")), sent(message("other"))]);
    let client = mock.builder().interceptor(stamp).from_card(card).unwrap();
    assert_eq!(client.send("go").await.unwrap().text(), "once");
    client.send("go").await.unwrap();

    let [first, again, other] = &mock.seen()[..] else { panic!("{:?}", mock.seen()) };
    assert_eq!((&first.headers, &first.body["params"]), (&again.headers, &again.body["params"]));
    assert_ne!(first.headers["idempotency-key"], other.headers["idempotency-key"]);
}

#[tokio::test(start_paused = true)]
async fn a_retry_waits_as_long_as_the_agent_asks() {
    let date = httpdate::fmt_http_date(std::time::SystemTime::now() + Duration::from_secs(20));
    for (code, wait, seconds) in [(503, "7", 7..=7), (429, "7", 7..=7), (503, &*date, 10..=20)] {
        let mock = Mock::new([status(code).with("retry-after", wait), got(task("WORKING", &[]))]);
        let start = Instant::now();
        mock.client().get("t").await.unwrap();
        assert!(seconds.contains(&start.elapsed().as_secs()), "{wait}: {:?}", start.elapsed());
    }
}

#[tokio::test(start_paused = true)]
async fn a_wait_that_is_too_long_is_left_to_the_caller() {
    let mock = Mock::new([status(503).with("retry-after", "31")]);
    let Err(Error::Agent(error)) = mock.client().get("t").await else { panic!() };
    assert_eq!((error.retry_after(), mock.seen().len()), (Some(Duration::from_secs(31)), 1));
}

#[tokio::test(start_paused = true)]
async fn only_a_passing_failure_is_retried_and_only_four_times() {
    for (code, kind, calls) in [
        (503, Some(ErrorKind::Unavailable), 5),
        (401, Some(ErrorKind::Unauthenticated), 1),
        (403, Some(ErrorKind::PermissionDenied), 1),
        (500, None, 1),
    ] {
        let mock = Mock::new((0..9).map(|_| status(code)));
        let error = mock.client().get("t").await.unwrap_err();
        assert_eq!((error.kind(), mock.seen().len()), (kind, calls));
    }
}

#[tokio::test(start_paused = true)]
async fn a_send_may_take_ten_minutes_unless_the_caller_sets_a_limit() {
    let builder = Client::builder().service(tower::service_fn(async |_| {
        sleep(Duration::from_secs(600)).await;
        io::Result::Ok(sent(message("late")))
    }));
    assert_eq!(builder.from_card(card(HOME)).unwrap().send("go").await.unwrap().text(), "late");
    let hasty = builder.limits(|limits| limits.timeout = Some(Duration::from_secs(599)));
    assert!(matches!(
        hasty.from_card(card(HOME)).unwrap().send("go").await,
        Err(Error::Timeout(_))
    ));
}

#[tokio::test]
async fn an_answer_that_breaks_the_protocol_is_an_invalid_response() {
    for response in [plain("<html>"), plain("{}"), sent(update("COMPLETED"))] {
        let error = Mock::new([response]).client().send("go").await.unwrap_err();
        assert!(matches!(error, Error::InvalidResponse(_)), "{error:?}");
    }
}
