//! One record's events, in the form that takes least memory.

use std::sync::Arc;

use a2a_types::{Event, Fold, Task};

use crate::store::{StoreError, weight};

/// A task up to this size is kept as JSON. A larger one stays typed, since its content then
/// outweighs its structure, and is shared with readers rather than copied.
const PACK_BYTES: usize = 8 << 10;

#[derive(Clone)]
pub(super) enum Log {
    /// Each commit's events, with the number of the event before them.
    Batches(Vec<(u64, Arc<[Event]>)>),
    Packed(Arc<str>),
    Folded(Arc<Task>),
}

impl Default for Log {
    fn default() -> Self {
        Self::Batches(Vec::new())
    }
}

impl Log {
    /// The finished form of `earlier` followed by `last`, and its size.
    pub(super) fn compact(earlier: Self, last: &[Event]) -> (Self, usize) {
        let mut fold = Fold::default();
        if let Self::Batches(batches) = &earlier {
            batches.iter().for_each(|(_, events)| fold.extend(&**events));
        }
        fold.extend(last);
        let event = Event::Task(fold.into_task());
        let (light, bytes) = (weight(&event) <= PACK_BYTES, footprint(&event));
        match event {
            Event::Task(task) if !light => (Self::Folded(task.into()), bytes),
            event => {
                let mut json = Vec::with_capacity(1024);
                serde_json::to_writer(&mut json, &event).expect("events always encode");
                (Self::Packed(str::from_utf8(&json).expect("JSON is UTF-8").into()), json.len())
            }
        }
    }

    /// Appends a commit's events, and returns their size.
    pub(super) fn push(&mut self, after: u64, events: &Arc<[Event]>) -> usize {
        if let Self::Batches(batches) = self {
            batches.push((after, events.clone()));
        }
        events.iter().map(footprint).sum()
    }

    /// A cheap copy that holds at least the events after number `after`.
    pub(super) fn after(&self, after: u64) -> Self {
        let Self::Batches(batches) = self else { return self.clone() };
        let from =
            batches.partition_point(|(before, events)| before + events.len() as u64 <= after);
        Self::Batches(batches[from..].to_vec())
    }

    pub(super) fn into_events(self, after: u64) -> Result<Vec<Event>, StoreError> {
        Ok(match self {
            Self::Batches(batches) => {
                let skip = batches.first().map_or(0, |(before, _)| after.saturating_sub(*before));
                batches
                    .iter()
                    .flat_map(|(_, events)| &**events)
                    .skip(skip as usize)
                    .cloned()
                    .collect()
            }
            Self::Packed(json) => {
                vec![
                    serde_json::from_str(&json)
                        .map_err(|error| StoreError::Failed(error.into()))?,
                ]
            }
            Self::Folded(task) => vec![Event::Task((*task).clone())],
        })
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
