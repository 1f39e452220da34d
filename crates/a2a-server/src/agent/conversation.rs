//! The earlier turns of a context, across its tasks and direct replies.

use a2a_types::{Artifact, Message, TaskId, TaskState};

use super::{Turn, TurnError};
use crate::runtime::{Notes, messages};
use crate::store::{Query, Record, StoreError};

/// The turns of a conversation that began before this one. From [`Turn::conversation`].
#[derive(Clone, Copy, Debug)]
pub struct Conversation<'a>(pub(super) &'a Turn);

/// One earlier turn: what the caller said, and what came of it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Exchange {
    /// The task, unless the agent replied directly.
    pub task_id: Option<TaskId>,
    /// The caller's message.
    pub message: Message,
    /// The artifacts that the turn started, as they are now.
    pub artifacts: Vec<Artifact>,
    /// The message that ended the turn: a reply, a question or a reason.
    pub reply: Option<Message>,
    /// How the turn ended. A turn that was followed up counts as input-required.
    pub state: TaskState,
}

impl Exchange {
    /// The agent's side as text: each artifact and then the reply, one per line and each once.
    pub fn answer(&self) -> String {
        let artifacts = self.artifacts.iter().map(Artifact::text);
        let mut texts: Vec<_> = artifacts.chain(self.reply.iter().map(Message::text)).collect();
        texts.retain(|text| !text.is_empty());
        texts.dedup();
        texts.join("\n")
    }
}

impl Conversation<'_> {
    /// All earlier turns, oldest first.
    pub async fn all(self) -> Result<Vec<Exchange>, TurnError> {
        self.last(usize::MAX).await
    }

    /// The newest `count` earlier turns, oldest first. Older ones are not read.
    pub async fn last(self, count: usize) -> Result<Vec<Exchange>, TurnError> {
        let turn = &self.0.0;
        let mut found: Vec<(i64, Exchange)> = Vec::new();
        let mut query = Query {
            scope: turn.key.scope.clone(),
            context_id: Some(turn.task.context_id.clone()),
            // One more for this turn's own record, and one to see that the rest are older.
            limit: count.saturating_add(2).min(256),
            conversation: true,
            artifacts: true,
            ..Query::default()
        };
        let mut more = count > 0 && !turn.opens_context;
        while more {
            let records = turn.runtime.store.list(&query).await?.records;
            more = records.len() == query.limit;
            let mut oldest = i64::MIN;
            for record in records {
                oldest = record.head.updated;
                query.after = Some((oldest, exchanges(record, turn.mark.at, &mut found)?));
            }
            // A turn starts before its record's last update, so unread records hold only older ones.
            more &= found.len() < count || found.iter().filter(|e| e.0 >= oldest).count() < count;
        }
        found.sort_by_key(|(at, _)| *at);
        let skip = found.len().saturating_sub(count);
        Ok(found.into_iter().skip(skip).map(|(_, exchange)| exchange).collect())
    }
}

/// Adds the turns of a record that started before `before`, and returns the record's id.
fn exchanges(
    record: Record,
    before: i64,
    found: &mut Vec<(i64, Exchange)>,
) -> Result<TaskId, StoreError> {
    let (marks, visible) = (Notes::read(&record.notes)?.turns, record.head.visible);
    let task = record.into_task();
    let said: Vec<_> = messages(&task).collect();
    for (i, mark) in marks.iter().enumerate().filter(|(_, mark)| mark.at < before) {
        let Some(message) = said.get(mark.message) else { continue };
        let (reply, end, state) = match marks.get(i + 1) {
            Some(next) => {
                let between = said.get(mark.message + 1..next.message).unwrap_or_default();
                (between.last().copied(), next.artifacts, TaskState::InputRequired)
            }
            None => {
                let reply = task.status.message.as_ref().filter(|_| task.state().ends_turn());
                (reply, task.artifacts.len(), task.state())
            }
        };
        let exchange = Exchange {
            task_id: visible.then(|| task.id.clone()),
            message: (*message).clone(),
            artifacts: task.artifacts.get(mark.artifacts..end).unwrap_or_default().to_vec(),
            reply: reply.cloned(),
            state,
        };
        found.push((mark.at, exchange));
    }
    Ok(task.id)
}
