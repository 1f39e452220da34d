//! The script's steps as `a2a-protocol-sdk`'s events.

use std::pin::Pin;
use std::sync::Arc;

use a2a_protocol_sdk::prelude::{
    A2aResult, AgentExecutor, EventEmitter, EventQueueWriter, ListTasksParams, Message, Part,
    RequestContext, StreamResponse, TaskState,
};
use a2a_protocol_sdk::server::TaskStore;
use script::{Script, State, Step};

/// Holds the store, which is the only way to a conversation.
pub struct Scripted(pub Arc<dyn TaskStore>);

impl AgentExecutor for Scripted {
    fn execute<'a>(
        &'a self,
        turn: &'a RequestContext,
        queue: &'a dyn EventQueueWriter,
    ) -> Pin<Box<dyn Future<Output = A2aResult<()>> + Send + 'a>> {
        Box::pin(async move {
            let emit = EventEmitter::new(turn, queue);
            let mut script = Script::new(turn.message.text().unwrap_or(""));
            while let Some(step) = script.next().await {
                match step {
                    Step::Reply(text) => queue.write(reply(turn, text)).await?,
                    Step::Recall => queue.write(reply(turn, self.recall(turn).await?)).await?,
                    Step::Enter(state) => emit.status(task_state(state)).await?,
                    Step::Chunk { text, append, last } => {
                        let (append, last) = (append.then_some(true), last.then_some(true));
                        emit.artifact("output", vec![Part::text(text)], append, last).await?;
                    }
                }
            }
            Ok(())
        })
    }
}

impl Scripted {
    async fn recall(&self, turn: &RequestContext) -> A2aResult<String> {
        let query =
            ListTasksParams { context_id: Some(turn.context_id.clone()), ..Default::default() };
        let page = self.0.list(&query).await?;
        let messages = page.tasks.iter().rev().flat_map(|task| task.history.iter().flatten());
        Ok(messages.filter_map(Message::text).collect::<Vec<_>>().join("\n"))
    }
}

fn reply(turn: &RequestContext, text: String) -> StreamResponse {
    // The task's id is already unique, and a direct reply has no other use for it.
    let message = Message::agent_text(turn.task_id.to_string(), text);
    StreamResponse::Message(message.with_context_id(turn.context_id.clone()))
}

fn task_state(state: State) -> TaskState {
    match state {
        State::Working => TaskState::Working,
        State::InputRequired => TaskState::InputRequired,
        State::Completed => TaskState::Completed,
    }
}
