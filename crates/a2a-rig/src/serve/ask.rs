//! The tool with which a model asks the user a question, and the hook that then pauses its run.

use std::convert::Infallible;

use rig_agent::agent::{AgentHook, CompletionCallAction, CompletionCallEvent, HookContext};
use rig_agent::completion::PromptError;
use rig_core::message::{Message, UserContent};
use rig_core::tool::{Tool, ToolContext};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// A tool that lets the model of a [`RigAgent`](crate::RigAgent) ask the user a question. The task
/// pauses as input-required, and the answer continues the run, also after a restart.
///
/// ```
/// # fn build(builder: rig::AgentBuilder) -> rig::Agent {
/// builder.tool(a2a_rig::AskUser).build()
/// # }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct AskUser;

/// The tool's arguments, which are its result too: the hook finds the question there.
#[derive(Debug, Serialize, Deserialize)]
pub struct Question {
    question: String,
}

impl Tool for AskUser {
    const NAME: &'static str = "ask_user";
    type Args = Question;
    type Output = Question;
    type Error = Infallible;

    fn description(&self) -> String {
        "Asks the user a question that you need answered to go on. Their next message answers it."
            .into()
    }

    fn parameters(&self) -> Value {
        let properties = json!({"question": {"type": "string"}});
        json!({"type": "object", "properties": properties, "required": ["question"]})
    }

    async fn call(&self, _: &mut ToolContext, question: Question) -> Result<Question, Infallible> {
        Ok(question)
    }
}

/// Stops before the next model call, so that tools called beside the question still run.
pub(super) struct StopAtQuestion;

impl AgentHook for StopAtQuestion {
    async fn on_completion_call(
        &self,
        _: &HookContext,
        event: CompletionCallEvent<'_>,
    ) -> CompletionCallAction {
        match question(event.prompt) {
            Some(_) => CompletionCallAction::stop("the user was asked a question"),
            None => CompletionCallAction::Continue,
        }
    }
}

/// The question and the whole chat, if the run ended on one.
pub(super) fn stopped_at(error: &PromptError) -> Option<(String, &[Message])> {
    match error {
        // rig checks its budget before it runs the hook.
        PromptError::Cancelled { chat_history, .. }
        | PromptError::MaxTurns { chat_history, .. } => {
            Some((question(chat_history.last()?)?, chat_history))
        }
        _ => None,
    }
}

/// The questions among a message's tool results, one per line.
pub(super) fn question(message: &Message) -> Option<String> {
    let Message::User { content } = message else { return None };
    let asked = content.iter().filter_map(|content| match content {
        UserContent::ToolResult(result) if result.name.as_str() == AskUser::NAME => {
            result.content.first()?.deserialize_json::<Question>().ok()
        }
        _ => None,
    });
    asked.map(|asked| asked.question).reduce(|all, next| all + "\n" + &next)
}
