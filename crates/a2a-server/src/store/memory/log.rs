//! One record's ids, notes and events, in the form that takes least memory.

use std::sync::Arc;

use a2a_types::{ContextId, Event, Fold, Json, TaskId};

use super::packed::{Ids, Packed};
use crate::store::{Commit, weight};

/// A finished task up to this size is kept as JSON. A larger one stays typed, since its content
/// then outweighs its structure, and is shared with readers rather than copied.
const PACK_BYTES: usize = 8 << 10;

pub(super) enum Log {
    Typed(Box<Typed>),
    Packed(Packed),
}

pub(super) struct Typed {
    id: TaskId,
    context_id: ContextId,
    notes: Json,
    /// Each commit's events, with the number of the event before them. Once compacted, it is the
    /// whole task, after the highest number.
    batches: Vec<(u64, Arc<[Event]>)>,
    event_bytes: usize,
}

const COMPACTED: u64 = u64::MAX - 1;

impl Log {
    /// The log that a commit creates.
    pub(super) fn new(commit: &Commit) -> Self {
        let notes = commit.notes.clone().unwrap_or_default();
        Self::typed((&commit.key.id, &commit.head.context_id), notes, (0, commit.events.clone()))
    }

    fn typed(ids: (&TaskId, &ContextId), notes: Json, batch: (u64, Arc<[Event]>)) -> Self {
        let (id, context_id, event_bytes) =
            (ids.0.clone(), ids.1.clone(), batch.1.iter().map(footprint).sum());
        Self::Typed(Box::new(Typed { id, context_id, notes, batches: vec![batch], event_bytes }))
    }

    /// The finished form of `earlier`, if there is one, followed by the task's last commit.
    pub(super) fn ending(earlier: Option<&Self>, commit: &Commit) -> Self {
        let earlier =
            earlier.and_then(|log| if let Self::Typed(log) = log { Some(log) } else { None });
        let batches = earlier.iter().flat_map(|log| &log.batches).map(|(_, events)| events);
        let notes = commit.notes.as_ref().or(earlier.map(|log| &log.notes));
        Self::fold(
            (&commit.key.id, &commit.head.context_id),
            notes,
            batches.chain([&commit.events]),
        )
    }

    /// Compacts a finished task's log, if that was put off.
    pub(super) fn compact(&mut self) {
        if let Self::Typed(log) = self {
            let batches = log.batches.iter().map(|(_, events)| events);
            *self = Self::fold((&log.id, &log.context_id), Some(&log.notes), batches);
        }
    }

    fn fold<'a>(
        ids: (&TaskId, &ContextId),
        notes: Option<&Json>,
        batches: impl Iterator<Item = &'a Arc<[Event]>>,
    ) -> Self {
        let mut fold = Fold::default();
        batches.for_each(|events| fold.extend(&**events));
        let event = Event::Task(fold.into_task());
        match (weight(&event), event) {
            (..=PACK_BYTES, Event::Task(task)) => {
                Self::Packed(Packed::new([ids.0, ids.1], notes.map_or("null", Json::as_str), task))
            }
            (_, event) => {
                Self::typed(ids, notes.cloned().unwrap_or_default(), (COMPACTED, [event].into()))
            }
        }
    }

    /// Appends a commit to a log that ends at number `after`.
    pub(super) fn push(&mut self, after: u64, commit: &Commit) {
        let Self::Typed(log) = self else { return };
        log.batches.push((after, commit.events.clone()));
        log.event_bytes += commit.events.iter().map(footprint).sum::<usize>();
        if let Some(notes) = &commit.notes {
            log.notes = notes.clone();
        }
    }

    pub(super) fn ids(&self) -> Ids<'_> {
        match self {
            Self::Typed(log) => [&log.id, &log.context_id],
            Self::Packed(packed) => packed.ids(),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Typed(log) => {
                let texts = log.id.len() + log.context_id.len() + log.notes.as_str().len();
                size_of::<Typed>() + 128 + texts + log.event_bytes
            }
            Self::Packed(packed) => packed.len(),
        }
    }

    /// A cheap copy that holds at least the events after number `after`.
    pub(super) fn after(&self, after: u64) -> Self {
        let log = match self {
            Self::Typed(log) => log,
            Self::Packed(packed) => return Self::Packed(packed.clone()),
        };
        let from =
            log.batches.partition_point(|(before, events)| before + events.len() as u64 <= after);
        let (id, context_id, notes) = (log.id.clone(), log.context_id.clone(), log.notes.clone());
        Self::Typed(Box::new(Typed {
            id,
            context_id,
            notes,
            batches: log.batches[from..].to_vec(),
            ..**log
        }))
    }

    /// The task as JSON, if it is kept so.
    pub(super) fn json(&self, artifacts: bool) -> Option<String> {
        if let Self::Packed(task) = self { Some(task.json(artifacts)) } else { None }
    }

    pub(super) fn events(&self, after: u64, artifacts: bool) -> serde_json::Result<Vec<Event>> {
        match self {
            Self::Typed(log) => {
                let skip =
                    log.batches.first().map_or(0, |(before, _)| after.saturating_sub(*before));
                let events = log.batches.iter().flat_map(|(_, events)| &**events);
                Ok(events.skip(skip as usize).cloned().collect())
            }
            Self::Packed(task) => {
                Ok(vec![Event::Task(serde_json::from_str(&task.json(artifacts))?)])
            }
        }
    }

    pub(super) fn into_notes(self) -> serde_json::Result<Json> {
        match self {
            Self::Typed(log) => Ok(log.notes),
            Self::Packed(packed) => packed.notes().parse(),
        }
    }
}

/// About how much memory a typed event takes: its content, and the structs around it.
fn footprint(event: &Event) -> usize {
    let (messages, artifacts) = match event {
        Event::Task(task) => (task.history.iter().chain(&task.status.message), &*task.artifacts),
        Event::Status(update) => ([].iter().chain(&update.status.message), &[][..]),
        Event::Artifact(update) => ([].iter().chain(&None), std::slice::from_ref(&update.artifact)),
        Event::Message(message) => (std::slice::from_ref(message).iter().chain(&None), &[][..]),
    };
    let lists = messages.map(|message| &message.parts).chain(artifacts.iter().map(|a| &a.parts));
    weight(event) + size_of::<Event>() + lists.map(|parts| 128 * (1 + parts.len())).sum::<usize>()
}
