//! What the runtime keeps beside a task's log. Stores keep it as JSON, so it is a stored format:
//! add fields with defaults, and never change or reuse one.

use a2a_types::{Json, Message, Metadata, Task, Version};
use serde::{Deserialize, Serialize};

use crate::auth::Principal;
use crate::store::StoreError;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Notes {
    /// One mark for each message that started a turn.
    pub(crate) turns: Vec<Mark>,
    /// The protocol version that created the task.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) origin: Version,
    /// Whether the webhook of the send that created the task may not have been stored.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) webhook_pending: bool,
    /// Dropped when the task ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) live: Option<Live>,
}

/// Where a turn begins in the folded task, so that it can be found after compaction.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(from = "(i64, usize, usize)", into = "(i64, usize, usize)")]
pub(crate) struct Mark {
    /// When, in microseconds.
    pub(crate) at: i64,
    /// The position of its message among [`messages`].
    pub(crate) message: usize,
    /// How many artifacts there were before it.
    pub(crate) artifacts: usize,
}

/// What it takes to run the latest turn again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Live {
    pub(crate) input: Input,
    /// Whether most of `input` was left out, by a server that would not run the turn again.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) partial: bool,
    /// When this attempt started, in microseconds. It tells one attempt from another.
    pub(crate) started: i64,
    pub(crate) attempt: u32,
    /// The number of the event that began the turn.
    pub(crate) began: u64,
    /// In a list, because a checkpoint may be `null`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) checkpoint: Option<[Json; 1]>,
    /// The number of the last event that the checkpoint covers.
    pub(crate) saved: u64,
}

/// What a send brings besides its message.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Input {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) principal: Option<Principal>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) extensions: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) accepted_output_modes: Vec<String>,
    #[serde(skip_serializing_if = "Metadata::is_empty")]
    pub(crate) metadata: Metadata,
}

impl Notes {
    pub(crate) fn read(json: &Json) -> Result<Self, StoreError> {
        json.parse().map_err(|error| StoreError::Failed(error.into()))
    }

    /// `repeatable` says that the turn may run again, and so needs its input kept.
    pub(crate) fn write(&mut self, repeatable: bool) -> Json {
        let mut unstored = None;
        if let Some(live) = &mut self.live {
            live.partial = !repeatable;
            unstored = live.partial.then(|| {
                let kept = Input { extensions: live.input.extensions.clone(), ..Input::default() };
                std::mem::replace(&mut live.input, kept)
            });
        }
        let json = Json::new(self).expect("notes always encode");
        if let (Some(live), Some(input)) = (&mut self.live, unstored) {
            live.input = input;
        }
        json
    }
}

/// All of a task's messages, oldest first.
pub(crate) fn messages(task: &Task) -> impl Iterator<Item = &Message> {
    task.history.iter().chain(&task.status.message)
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl From<(i64, usize, usize)> for Mark {
    fn from((at, message, artifacts): (i64, usize, usize)) -> Self {
        Self { at, message, artifacts }
    }
}

impl From<Mark> for (i64, usize, usize) {
    fn from(mark: Mark) -> Self {
        (mark.at, mark.message, mark.artifacts)
    }
}
