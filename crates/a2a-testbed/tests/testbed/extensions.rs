//! The extension mechanism, and the timestamp extension in each of its forms.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use a2a::prelude::*;
use a2a::server::Call;
use a2a::server::extension::Extension;
use a2a::types::{AgentExtension, Operation, StatusUpdate};
use a2a_ext_timestamp::time::{Duration, OffsetDateTime};
use a2a_ext_timestamp::*;
use a2a_grpc::Grpc;
use a2a_testbed::{Script, card};

use crate::support::*;
use crate::wires::{WIRES, on};

const NOON: &str = "2024-01-15T10:30:45.123456+00:00";

fn noon() -> OffsetDateTime {
    OffsetDateTime::from_unix_timestamp_nanos(1_705_314_645_123_456_789).unwrap()
}

fn fixed() -> TimestampExtension {
    TimestampExtension::with_clock(noon)
}

fn stamp(object: &impl Stampable) -> Option<String> {
    object.metadata().get(KEY).unwrap()
}

fn stamped(text: impl Into<Json>) -> Message {
    let mut message = Message::agent("x");
    message.metadata.insert(KEY, text);
    message
}

#[test]
fn a_stamp_is_utc_with_microseconds_and_never_replaces_another() {
    let (mut new, mut old) = (Artifact::new("a", "x"), stamped("not even a time"));
    let east = a2a_ext_timestamp::time::UtcOffset::from_hms(2, 0, 0).unwrap();
    TimestampExtension::with_clock(move || noon().to_offset(east)).stamp(&mut new);
    fixed().stamp(&mut old);
    assert_eq!([stamp(&new).unwrap(), stamp(&old).unwrap()], [NOON, "not even a time"]);
    assert_eq!(timestamp(&new), Ok(noon().replace_microsecond(123_456).ok()));

    let mut whole = Message::user("x");
    TimestampExtension::with_clock(|| OffsetDateTime::UNIX_EPOCH).stamp(&mut whole);
    assert_eq!(stamp(&whole).unwrap(), "1970-01-01T00:00:00.000000+00:00");
}

#[test]
fn a_malformed_stamp_is_an_error_and_not_absent() {
    assert_eq!(
        (timestamp(&Message::user("x")), has_timestamp(&Message::user("x"))),
        (Ok(None), false)
    );
    for malformed in [stamped("yesterday"), stamped(1_705_314_645), stamped(Json::default())] {
        assert!(has_timestamp(&malformed) && timestamp(&malformed).is_err());
        assert!(sort_by_timestamp(&mut [stamped(NOON), malformed]).is_err());
    }
}

#[test]
fn stamps_give_latency_and_order_across_offsets() {
    let (early, late, none) = (
        stamped("2024-01-15T12:00:00+02:00"),
        stamped("2024-01-15T10:00:01.5Z"),
        Message::user("x"),
    );
    assert_eq!(
        [latency(&early, &late), latency(&early, &none)],
        [Ok(Some(Duration::milliseconds(1500))), Ok(None)]
    );
    let mut messages = [none.clone(), late.clone(), early.clone()];
    sort_by_timestamp(&mut messages).unwrap();
    assert_eq!(messages, [early, late, none]);
}

#[test]
fn an_events_own_metadata_and_the_callers_messages_stay_as_they_are() {
    let history = vec![Message::user("q"), Message::agent("a")];
    let mut task = Task { history, artifacts: vec![Artifact::new("a", "x")], ..Task::default() };
    task.status.message = Some(Message::agent("now"));
    let mut events =
        [Event::Task(task.clone()), Event::Status(StatusUpdate::new(&task, task.status.clone()))];
    events.iter_mut().for_each(|event| fixed().stamp_event(event));
    let [Event::Task(task), Event::Status(update)] = events else { unreachable!() };
    let messages = task.history.iter().chain(&task.status.message).chain(&update.status.message);
    assert_eq!(Vec::from_iter(messages.map(has_timestamp)), [false, true, true, true]);
    assert!(
        has_timestamp(&task.artifacts[0]) && task.metadata.is_empty() && update.metadata.is_empty()
    );
}

/// Gives one artifact for each way of stamping by hand, named after it.
async fn by_hand(turn: Turn) -> Result<Outcome, AgentError> {
    let [mut manual, mut assisted, event, mut helper] =
        ["manual", "assisted", "event", "helper"].map(|n| Artifact::new(n, n));
    fixed().stamp(&mut manual);
    fixed().stamp_if_active(&turn, &mut assisted);
    let mut event = Event::Artifact(a2a::types::ArtifactUpdate::new(turn.task(), event));
    fixed().stamp_event(&mut event);
    fixed().stamper(&turn).stamp(&mut helper);
    let Event::Artifact(event) = event else { unreachable!() };
    for artifact in [manual, assisted, event.artifact, helper] {
        turn.add_artifact(artifact).await?;
    }
    Ok(Outcome::reply(fixed().is_active(&turn).to_string()))
}

#[tokio::test]
async fn the_four_ways_by_hand_work_on_every_wire() {
    let server =
        Server::builder(fixed().add_to_card(card()), agent_fn(by_hand), MemoryStore::new());
    let server = server.mount(Grpc::new()).build().unwrap();
    for (wire, active) in WIRES.into_iter().flat_map(|wire| [(wire, true), (wire, false)]) {
        let builder =
            if active { on(wire).extension(URI).extension("urn:unknown") } else { on(wire) };
        let reply = a2a::test::connect(&server, builder).send("go").await.unwrap();
        let stamps: Vec<_> = reply.task().unwrap().artifacts.iter().map(stamp).collect();
        assert_eq!(
            stamps,
            [true, active, true, active].map(|is| is.then(|| NOON.to_owned())),
            "{wire:?}"
        );
        assert_eq!(reply.message().unwrap().text(), active.to_string());
        assert_eq!(reply.extensions(), &[URI][..usize::from(active)], "{wire:?}");
    }
}

#[tokio::test]
async fn each_automatic_form_works_on_every_wire() {
    let servers = [builder(fixed().wrap_agent(Script)), builder(Script).extension(fixed())];
    for server in servers.map(|server| server.mount(Grpc::new()).build().unwrap()) {
        for wire in WIRES {
            let plain = a2a::test::connect(&server, on(wire));
            let builders = [fixed().wrap_builder(on(wire)), on(wire).interceptor(fixed())];
            let clients = builders.map(|builder| a2a::test::connect(&server, builder));
            for client in clients.iter().chain([&fixed().wrap_client(&plain)]) {
                assert_eq!(
                    stamp(client.send("msg:x").await.unwrap().message().unwrap()).unwrap(),
                    NOON
                );
                let asked = client.send("ask").await.unwrap();
                let run = client.stream(asked.follow_up("stream:3")).await.unwrap();
                assert_eq!(run.extensions(), [URI], "{wire:?}");
                let streamed = run.finish().await.unwrap().task().unwrap().clone();
                let stored = plain.get(&streamed.id).await.unwrap();
                assert!(
                    stored.history.len() == 3 && stored.history.iter().all(has_timestamp),
                    "{wire:?}"
                );
                assert_eq!(
                    [&streamed, &stored].map(|task| stamp(&task.artifacts[0]).unwrap()),
                    [NOON; 2]
                );
            }
            assert!(!has_timestamp(plain.send("msg:x").await.unwrap().message().unwrap()));
        }
    }
}

#[tokio::test]
async fn a_chunked_artifact_keeps_its_first_stamp() {
    let ticks = Arc::new(AtomicI64::new(0));
    let ticking = TimestampExtension::with_clock(move || {
        noon() + Duration::seconds(ticks.fetch_add(1, Ordering::SeqCst))
    });
    let agent = a2a::test::connect(
        &builder(Script).extension(ticking).build().unwrap(),
        Client::builder().extension(URI),
    );
    assert_eq!(stamp(&task_of(&agent, "ystream:5").await.artifacts[0]).unwrap(), NOON);
}

#[tokio::test]
async fn the_specifications_uri_is_answered_under_its_own_key() {
    let [uri, key] = [URI, KEY].map(|name| name.replace("a2a-samples/", "a2a-samples/samples/"));
    let agent = a2a::test::connect(
        &builder(Script).extension(fixed()).build().unwrap(),
        Client::builder().extension(&uri),
    );
    let reply = agent.send("msg:x").await.unwrap();
    let message = reply.message().unwrap();
    assert_eq!(
        (message.metadata.get(&key).unwrap(), stamp(message)),
        (Some(NOON.to_owned()), None)
    );
    assert!(has_timestamp(message) && reply.extensions() == [uri]);
}

#[tokio::test]
async fn a_client_neither_stamps_nor_asks_where_the_card_is_silent() {
    let agent = fixed().wrap_client(&testbed());
    assert!(
        !fixed().is_supported(agent.card())
            && !has_timestamp(&task_of(&agent, "x").await.history[0])
    );
}

/// Required of every caller. It refuses cancels, and panics at the word "boom".
struct Strict;

impl Extension for Strict {
    fn declarations(&self) -> Vec<AgentExtension> {
        vec![AgentExtension { required: true, ..AgentExtension::new("urn:strict", "") }]
    }

    async fn on_request(
        &self,
        _: &str,
        _: &Call,
        operation: &Operation,
    ) -> Result<(), a2a::types::Error> {
        match operation {
            Operation::Cancel(_) => {
                Err(a2a::types::Error::invalid("id", "cannot be canceled here"))
            }
            _ => Ok(()),
        }
    }

    fn on_event(&self, _: &str, event: &mut Event) {
        assert!(!matches!(event, Event::Artifact(update) if update.artifact.text() == "boom"));
    }
}

#[tokio::test(start_paused = true)]
async fn an_extension_can_be_required_and_can_refuse_and_its_panic_fails_only_the_task() {
    let server = builder(Script).extension(Strict).mount(Grpc::new()).build().unwrap();
    for wire in WIRES {
        assert_eq!(
            refusal(a2a::test::connect(&server, on(wire)).send("x").await).kind().code(),
            -32008
        );
        let agent = a2a::test::connect(&server, on(wire).extension("urn:strict"));
        let id = task_of(&agent, "ask").await.id;
        assert_eq!(refusal(agent.cancel(&id).await).field(), Some("id"));
        let failed = agent.stream("boom").await.unwrap().finish().await.unwrap();
        assert_eq!(
            (failed.state(), failed.task().unwrap().artifacts.len()),
            (TaskState::Failed, 0)
        );
    }
}
