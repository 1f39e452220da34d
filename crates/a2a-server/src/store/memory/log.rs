//! One record's events, in the form that takes least memory.

use std::sync::Arc;

use a2a_types::{ContextId, Event, Fold, Message, Task, TaskId};

use crate::store::{StoreError, weight};

/// A task up to this size is kept as JSON. A larger one stays typed, since its content then
/// outweighs its structure, and is shared with readers rather than copied.
const PACK_BYTES: usize = 8 << 10;

#[derive(Clone)]
pub(super) enum Log {
    /// Each commit's events, with the number of the event before them.
    Batches(Vec<(u64, Arc<[Event]>)>),
    /// The task without its ids or artifacts, a line break, and its artifacts.
    Packed(Arc<str>),
    Folded(Arc<Event>),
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
            Event::Task(task) if light => {
                let packed = pack(task);
                (Self::Packed(packed.as_str().into()), packed.len())
            }
            event => (Self::Folded(event.into()), bytes),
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

    pub(super) fn into_events(
        self,
        after: u64,
        ids: (&TaskId, &ContextId),
        artifacts: bool,
    ) -> Result<Vec<Event>, StoreError> {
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
            Self::Packed(json) => vec![Event::Task(
                unpack(&json, ids, artifacts).map_err(|e| StoreError::Failed(e.into()))?,
            )],
            Self::Folded(task) => vec![(*task).clone()],
        })
    }
}

/// The ids are half of a small task's JSON, and its record has them anyway.
fn pack(mut task: Task) -> String {
    let (id, context) = (std::mem::take(&mut task.id), std::mem::take(&mut task.context_id));
    let artifacts = std::mem::take(&mut task.artifacts);
    for message in task.history.iter_mut().chain(&mut task.status.message) {
        toggle(message, &id, &context);
    }
    let mut json = Vec::with_capacity(512);
    serde_json::to_writer(&mut json, &task).expect("tasks always encode");
    json.push(b'\n');
    serde_json::to_writer(&mut json, &artifacts).expect("artifacts always encode");
    String::from_utf8(json).expect("JSON is UTF-8")
}

fn unpack(
    json: &str,
    (id, context): (&TaskId, &ContextId),
    with_artifacts: bool,
) -> serde_json::Result<Task> {
    let (task, artifacts) = json.split_once('\n').unwrap_or((json, "[]"));
    let mut task =
        Task { id: id.clone(), context_id: context.clone(), ..serde_json::from_str(task)? };
    for message in task.history.iter_mut().chain(&mut task.status.message) {
        toggle(message, id, context);
    }
    if with_artifacts {
        task.artifacts = serde_json::from_str(artifacts)?;
    }
    Ok(task)
}

/// Swaps "has the task's id" with "has none". Nearly every message has them, and doing it twice
/// changes nothing.
fn toggle(message: &mut Message, id: &TaskId, context: &ContextId) {
    fn swap<T: Clone + PartialEq>(field: &mut Option<T>, usual: &T) {
        if field.take_if(|given| given == usual).is_none() {
            field.get_or_insert_with(|| usual.clone());
        }
    }
    swap(&mut message.task_id, id);
    swap(&mut message.context_id, context);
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
