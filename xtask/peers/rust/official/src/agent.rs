//! The script's steps as the official SDK's events.

use std::sync::Weak;

use a2a::{
    A2AError, Artifact, ListTasksRequest, Message, Part, Role, StreamResponse, Task,
    TaskArtifactUpdateEvent, TaskState, TaskStatus, TaskStatusUpdateEvent,
};
use a2a_server::{AgentExecutor, DefaultRequestHandler, ExecutorContext, RequestHandler};
use futures::stream::{self, BoxStream, StreamExt};
use script::{Script, State, Step};

type Events = BoxStream<'static, Result<StreamResponse, A2AError>>;

/// Holds its own handler, since that owns the store and so is the only way to a conversation.
pub struct Scripted(pub Weak<DefaultRequestHandler>);

impl AgentExecutor for Scripted {
    fn execute(&self, mut turn: ExecutorContext) -> Events {
        let command = turn.message.as_ref().and_then(Message::text).unwrap_or("");
        let mut script = Script::new(command);
        let mut echo =
            turn.message.as_ref().filter(|_| command == "parts").map(|m| m.parts.clone());
        let handler = self.0.clone();
        Box::pin(async_stream::try_stream! {
            while let Some(step) = script.next().await {
                yield match step {
                    Step::Reply(text) => reply(&turn, text),
                    Step::Recall => reply(&turn, Box::pin(recall(&handler, &turn)).await?),
                    Step::Enter(state) => enter(&mut turn, state),
                    Step::Chunk { text, append, last } => {
                        let parts = echo.take().unwrap_or_else(|| vec![Part::text(text)]);
                        chunk(&turn, parts, append, last)
                    }
                };
            }
        })
    }

    fn cancel(&self, turn: ExecutorContext) -> Events {
        stream::iter([Ok(update(&turn, TaskState::Canceled))]).boxed()
    }
}

fn reply(turn: &ExecutorContext, text: String) -> StreamResponse {
    StreamResponse::Message(Message {
        context_id: Some(turn.context_id.clone()),
        ..Message::new(Role::Agent, vec![Part::text(text)])
    })
}

/// The callers' texts only: this SDK does not keep direct replies.
async fn recall(
    handler: &Weak<DefaultRequestHandler>,
    turn: &ExecutorContext,
) -> Result<String, A2AError> {
    let handler = handler.upgrade().ok_or_else(|| A2AError::internal("shutting down"))?;
    let query = ListTasksRequest {
        context_id: Some(turn.context_id.clone()),
        status: None,
        page_size: None,
        page_token: None,
        history_length: None,
        status_timestamp_after: None,
        include_artifacts: None,
        tenant: None,
    };
    let page = handler.list_tasks(&turn.service_params, query).await?;
    let messages = page.tasks.iter().flat_map(|task| task.history.iter().flatten());
    Ok(messages.filter_map(Message::text).collect::<Vec<_>>().join("\n"))
}

/// A stream must open with the task, and this SDK leaves that to the agent. Sending the first
/// state inside that task saves an event.
fn enter(turn: &mut ExecutorContext, state: State) -> StreamResponse {
    let state = match state {
        State::Working => TaskState::Working,
        State::InputRequired => TaskState::InputRequired,
        State::Completed => TaskState::Completed,
    };
    let Some(message) = turn.message.take() else { return update(turn, state) };
    let (artifacts, history) =
        turn.stored_task.take().map(|task| (task.artifacts, task.history)).unwrap_or_default();
    let mut history = history.unwrap_or_default();
    // Only a blocking send finds its message already there, and that needs no opening task.
    if history.last().is_some_and(|last| last.message_id == message.message_id) {
        return update(turn, state);
    }
    history.push(message);
    StreamResponse::Task(Task {
        id: turn.task_id.clone(),
        context_id: turn.context_id.clone(),
        status: status(state),
        artifacts,
        history: Some(history),
        metadata: None,
    })
}

fn update(turn: &ExecutorContext, state: TaskState) -> StreamResponse {
    let (task_id, context_id) = turn.task_info();
    let status = status(state);
    StreamResponse::StatusUpdate(TaskStatusUpdateEvent {
        task_id,
        context_id,
        status,
        metadata: None,
    })
}

fn status(state: TaskState) -> TaskStatus {
    let question = || Message::new(Role::Agent, vec![Part::text("What next?")]);
    let message = (state == TaskState::InputRequired).then(question);
    TaskStatus { state, message, timestamp: None }
}

fn chunk(turn: &ExecutorContext, parts: Vec<Part>, append: bool, last: bool) -> StreamResponse {
    let (task_id, context_id) = turn.task_info();
    StreamResponse::ArtifactUpdate(TaskArtifactUpdateEvent {
        task_id,
        context_id,
        artifact: Artifact {
            artifact_id: "output".into(),
            name: None,
            description: None,
            parts,
            metadata: None,
            extensions: None,
        },
        append: append.then_some(true),
        last_chunk: last.then_some(true),
        metadata: None,
    })
}
