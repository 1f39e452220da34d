//! How events add up to a task.

use a2a_types::TaskState::{Canceled, Completed, InputRequired, Submitted, Working};
use a2a_types::*;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::arbitrary::{event, metadata, part, seeded, state, word};

fn fold(events: &[Event]) -> Fold {
    let mut fold = Fold::default();
    fold.extend(events);
    fold
}

fn status(state: TaskState, message: Option<Message>) -> Event {
    let status = TaskStatus { state, message, timestamp: None };
    Event::Status(StatusUpdate { task_id: "t".into(), status, ..Default::default() })
}

fn chunk(id: &str, part: impl Into<Part>, append: bool) -> Event {
    let artifact = Artifact { artifact_id: id.into(), ..Artifact::new("", part) };
    Event::Artifact(ArtifactUpdate { task_id: "t".into(), artifact, append, ..Default::default() })
}

/// A task's whole log. It has enough artifacts for the fold to index them.
fn log(may_replace: bool) -> impl Strategy<Value = Vec<Event>> {
    let content = prop_oneof![3 => word::<String>().prop_map(Part::text), 1 => part()];
    let chunks = (0..12_u8, content, prop::bool::weighted(0.8))
        .prop_map(move |(id, part, append)| chunk(&id.to_string(), part, append || !may_replace));
    let statuses = (0..4, metadata()).prop_map(|(kind, metadata)| {
        let (state, message) = match kind {
            0 => (Working, None),
            1 => (Working, Some(Message::agent("progress"))),
            2 => (Working, Some(Message::user("answer"))),
            _ => (InputRequired, Some(Message::agent("question"))),
        };
        let status = TaskStatus { state, message, timestamp: None };
        Event::Status(StatusUpdate { status, metadata, ..Default::default() })
    });
    (vec(prop_oneof![3 => chunks, 1 => statuses], 0..30), state()).prop_map(|(updates, end)| {
        let history = vec![Message::user("go")];
        let task = Task { id: "t".into(), status: Submitted.into(), history, ..Task::default() };
        [vec![Event::Task(task)], updates, vec![status(end, None)]].concat()
    })
}

/// The text that a reader of these events shows for one artifact.
fn shown<'a>(events: impl Iterator<Item = &'a Event>, id: &ArtifactId) -> String {
    let text = |event: &Event| match event {
        Event::Artifact(update) if update.artifact.artifact_id == *id => update.artifact.text(),
        _ => String::new(),
    };
    events.map(text).collect()
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_snapshot_and_its_tail_equal_the_whole(log in prop_oneof![log(true), vec(event(), 0..6)]) {
        let whole = fold(&log).into_task();
        for at in 0..=log.len() {
            let mut resumed = Fold::from(fold(&log[..at]).into_task());
            resumed.extend(&log[at..]);
            prop_assert_eq!(resumed.task(), &whole, "split at {}", at);
        }
    }

    #[test]
    fn missed_updates_catch_any_prefix_up(log in log(true)) {
        let whole = fold(&log).into_task();
        let texts = |task: &Task| Vec::from_iter(task.artifacts.iter().map(Artifact::text));
        for at in 1..=log.len() {
            let mut behind = fold(&log[..at]);
            let missed = behind.missed(&whole);
            behind.extend(&missed);
            let task = behind.task();
            prop_assert_eq!((&task.status, &task.history), (&whole.status, &whole.history));
            prop_assert_eq!(texts(task), texts(&whole));
            prop_assert_eq!(&task.metadata, &whole.metadata);
        }
        prop_assert_eq!(Fold::from(whole.clone()).missed(&whole), []);
    }

    #[test]
    fn missed_updates_repeat_no_text(log in log(false)) {
        let whole = fold(&log).into_task();
        for at in 1..=log.len() {
            let missed = fold(&log[..at]).missed(&whole);
            for artifact in &whole.artifacts {
                let seen = shown(log[..at].iter().chain(&missed), &artifact.artifact_id);
                prop_assert_eq!(seen, artifact.text(), "split at {}", at);
            }
        }
    }

    #[test]
    fn the_first_terminal_state_wins(states in vec(state(), 1..8)) {
        let events = Vec::from_iter(states.iter().map(|state| status(*state, None)));
        let expected = states.iter().find(|state| state.is_terminal()).or(states.last());
        prop_assert_eq!(Some(&fold(&events).task().state()), expected);
    }
}

#[test]
fn a_first_chunk_that_says_append_is_kept() {
    assert_eq!(fold(&[chunk("a", "one ", true), chunk("a", "two", true)]).task().text(), "one two");
}

#[test]
fn a_chunk_without_append_replaces_its_artifact_in_place() {
    let events = [chunk("a", "old", false), chunk("b", "other", false), chunk("a", "new", false)];
    assert_eq!(fold(&events).task().text(), "new\nother");
}

#[test]
fn a_peer_that_joins_its_stored_chunks_is_caught_up_with_only_the_rest() {
    let behind = fold(&[chunk("a", "one ", false), chunk("a", "two ", true)]);
    let missed = behind.missed(fold(&[chunk("a", "one two three", false)]).task());
    assert_eq!(missed, [chunk("a", "three", true)]);
}

#[test]
fn text_is_the_answer_once_wherever_the_agent_put_it() {
    let done = status(Completed, Some(Message::agent("42")));
    let data = chunk("a", Part::data(1), false);
    for events in
        [vec![done.clone()], vec![chunk("a", "42", false), done.clone()], vec![data, done]]
    {
        assert_eq!(fold(&events).task().text(), "42");
    }
}

#[test]
fn text_is_never_what_the_caller_said() {
    let events = [status(Working, Some(Message::user("hello"))), status(Canceled, None)];
    assert_eq!(fold(&events).task().text(), "");
}
