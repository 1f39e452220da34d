//! The chat history that the model is shown: the conversation, and then this task's own run.

use a2a_server::{AgentError, Exchange, Turn, TurnError};
use a2a_types::{Message, MessageId, Part, TaskState};
use rig_core::message::Message as RigMessage;
use serde::{Deserialize, Serialize};

use super::ask;
use crate::{ConvertError, to_rig};

pub(super) struct History {
    earlier: Vec<RigMessage>,
    paused: Paused,
}

/// The checkpoint of a task that has asked a question.
#[derive(Default, Serialize, Deserialize)]
struct Paused {
    /// The message whose turn asked.
    prompt: MessageId,
    /// The task's turns with their tool calls, which hold the ids of any remote tasks that wait.
    run: Vec<RigMessage>,
}

impl History {
    pub(super) async fn read(turn: &Turn, turns: usize) -> Result<Self, AgentError> {
        let paused: Paused = turn.checkpoint()?.unwrap_or_default();
        let mut earlier = Vec::new();
        for exchange in turn.conversation().last(turns).await? {
            // A message that was refused, or that broke the model, would do so in every later turn.
            let answered = exchange.state == TaskState::Completed || exchange.state.is_paused();
            let in_run =
                !paused.run.is_empty() && exchange.task_id.as_ref() == Some(turn.task_id());
            if answered && !in_run {
                add(&exchange, &mut earlier)?;
            }
        }
        Ok(Self { earlier, paused })
    }

    pub(super) fn messages(&self) -> impl Iterator<Item = &RigMessage> {
        self.earlier.iter().chain(&self.paused.run)
    }

    /// The question that an interrupted attempt at this turn saved, but did not get to ask.
    pub(super) fn unsent_question(&self, turn: &Turn) -> Option<String> {
        let rerun = turn.attempt() > 1 && self.paused.prompt == turn.message().message_id;
        self.paused.run.last().filter(|_| rerun).and_then(ask::question)
    }

    /// Saves this task's part of `chat`, which began with [`messages`](Self::messages).
    pub(super) async fn save(&self, turn: &Turn, chat: &[RigMessage]) -> Result<(), TurnError> {
        let run = chat.iter().skip(self.earlier.len()).cloned().collect();
        turn.save(&Paused { prompt: turn.message().message_id.clone(), run }).await
    }
}

fn add(exchange: &Exchange, chat: &mut Vec<RigMessage>) -> Result<(), ConvertError> {
    chat.push(to_rig(&exchange.message)?);
    let text = Some(exchange.answer()).filter(|text| !text.is_empty()).map(Part::text);
    let said = exchange.artifacts.iter().flat_map(|artifact| &artifact.parts);
    let said = said.chain(exchange.reply.iter().flat_map(|reply| &reply.parts));
    let others = said.filter(|part| part.as_text().is_none()).cloned();
    let parts: Vec<_> = text.into_iter().chain(others).collect();
    if !parts.is_empty() {
        chat.push(to_rig(&Message::agent(parts))?);
    }
    Ok(())
}
