//! A rig agent as an A2A agent.

mod answer;
mod ask;
mod history;

use std::fmt;

use a2a_server::{Agent, AgentError, Outcome, Turn, TurnError};
use futures_util::StreamExt;
use rig_agent::agent::MultiTurnStreamItem as Streamed;
use rig_agent::completion::PromptError;
use rig_core::streaming::{Item, StreamEvent};

use self::answer::Answer;
pub use self::ask::AskUser;
use self::history::History;
use crate::to_rig;

/// Serves a rig agent, with its own tools, retrieval, hooks and budget of model calls.
///
/// The model's text streams into an artifact named `answer`, and each tool call is a status update
/// that names the tool. Reasoning, and the tools' arguments and results, stay on the server. The
/// A2A conversation takes the place of rig's own memory, and the task's checkpoint is this agent's.
///
/// ```no_run
/// # use a2a_server::{MemoryStore, Server, types::AgentCard};
/// # async fn serve(agent: rig::Agent) -> Result<(), Box<dyn std::error::Error>> {
/// let card = AgentCard::new("Poet", "Writes short poems");
/// let server = Server::new(card, a2a_rig::RigAgent::new(agent), MemoryStore::new())?;
/// server.serve("127.0.0.1:3000").await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct RigAgent {
    agent: rig_agent::Agent,
    history: usize,
}

impl RigAgent {
    /// Serves `agent`, which is shown the last 20 turns of its conversation.
    pub fn new(agent: rig_agent::Agent) -> Self {
        Self { agent, history: 20 }
    }

    /// Sets how many earlier turns of the conversation the model is shown. A task that has asked
    /// a question always keeps its own turns, with their tool calls.
    #[must_use]
    pub fn history(self, turns: usize) -> Self {
        Self { history: turns, ..self }
    }

    async fn answer(&self, turn: &Turn) -> Result<Outcome, AgentError> {
        let prompt = match to_rig(turn.message()) {
            Ok(prompt) => prompt,
            Err(error) => return Ok(Outcome::reject(format!("This agent {error}."))),
        };
        // The caller needs a task to cancel, however long the model takes to start.
        turn.working().await?;
        let history = History::read(turn, self.history).await?;
        if let Some(question) = history.unsent_question(turn) {
            return Ok(Outcome::ask(question));
        }
        let run = self.agent.prompt(prompt).history(history.messages());
        let mut stream = run.add_hook(ask::StopAtQuestion).stream();
        let mut answer = Answer::new(turn);
        while let Some(item) = stream.next().await {
            match item {
                Ok(Streamed::StreamAssistantItem(Item::Event(StreamEvent::Text {
                    text, ..
                }))) => {
                    answer.say(&text).await?;
                }
                Ok(Streamed::ToolCall { tool_call }) => {
                    answer.keep();
                    turn.progress(format!("Calling {}", tool_call.function.name)).await?;
                }
                Ok(Streamed::ModelTurnRetried { .. }) => answer.take_back().await?,
                Ok(Streamed::FinalResponse(response)) => {
                    answer.finish(response.content()).await?;
                    return Ok(Outcome::done());
                }
                Ok(_) => {}
                Err(error) => {
                    let (question, all) = ask::stopped_at(&error).ok_or_else(|| failure(&error))?;
                    history.save(turn, all).await?;
                    return Ok(Outcome::ask(question));
                }
            }
        }
        Err("rig's stream ended without a response".into())
    }
}

impl Agent for RigAgent {
    async fn run(&self, turn: Turn) -> Result<Outcome, AgentError> {
        // Dropping rig's stream closes the request to the provider.
        tokio::select! {
            outcome = self.answer(&turn) => outcome,
            () = turn.cancelled() => Err(TurnError::Over.into()),
        }
    }
}

/// Says what failed without the error's own text, to the caller and to the log alike: a provider's
/// body may repeat the key, and a transport's error may hold a URL with the key in it.
fn failure(error: &PromptError) -> AgentError {
    let why = match (error, error.provider_response_status()) {
        (_, Some(status)) => format!("its provider answered with HTTP {}", status.as_u16()),
        (PromptError::Provider(error), _) => format!("error of kind {}", error.kind().code()),
        (PromptError::Report(report), _) => format!("error of kind {}", report.kind.code()),
        (PromptError::MaxTurns { max_turns, .. }, _) => {
            format!("it used up its limit of {max_turns} calls (`default_max_turns`)")
        }
        (PromptError::UnknownToolCall { .. }, _) => "it called a tool that it lacks".into(),
        _ => "its run was stopped".into(),
    };
    AgentError::public(format!("The model failed: {why}."))
}

impl fmt::Debug for RigAgent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("RigAgent").field("history", &self.history).finish_non_exhaustive()
    }
}
