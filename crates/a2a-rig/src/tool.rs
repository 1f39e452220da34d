//! A remote agent as a rig tool.

use a2a_client::{Client, Error, Reply};
use a2a_types::{AgentCard, Content, Message, Part, TaskState};
use rig_core::message::{Document, DocumentSourceKind, ToolName, ToolResultContent, UserContent};
use rig_core::tool::{DynamicTool, ToolExecutionError, ToolOutput};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tracing::Instrument;

use crate::convert::user_content;

/// The longest name that the common providers take for a tool.
const NAME_LENGTH: usize = 64;

#[derive(Deserialize)]
struct Arguments {
    message: String,
    task_id: Option<String>,
    context_id: Option<String>,
}

/// Makes a tool of a remote agent, described from its card. The card's name becomes the tool's:
/// `Travel Desk` is `travel_desk`. rig keeps one tool for each name.
///
/// The model gets the task's state, and then the agent's artifacts and last message. A question
/// comes with a `task_id`, and a call that gives it continues that task. If the run is dropped
/// during a call, the remote task is canceled.
///
/// ```no_run
/// # async fn build(builder: rig::AgentBuilder) -> Result<(), a2a_client::Error> {
/// let painter = a2a_client::Client::connect("http://127.0.0.1:3000").await?;
/// let agent = builder.dynamic_tool(a2a_rig::agent_tool(painter)).default_max_turns(8).build();
/// # Ok(()) }
/// ```
pub fn agent_tool(agent: Client) -> DynamicTool {
    let text = |about: &str| json!({"type": "string", "description": about});
    let properties = json!({
        "message": text("What to say to the agent. It sees nothing else of this conversation."),
        "task_id": text("Only to answer the agent's question: the task_id that came with it."),
        "context_id": text("Only to go on from an earlier result: that result's context_id."),
    });
    let parameters = json!({"type": "object", "properties": properties, "required": ["message"]});
    DynamicTool::new(name(agent.card()), description(agent.card()), parameters, move |arguments| {
        Box::pin(call(agent.clone(), arguments))
    })
}

fn name(card: &AgentCard) -> ToolName {
    let words = card.name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty());
    let mut name = words.collect::<Vec<_>>().join("_").to_ascii_lowercase();
    if !card.name.is_ascii() || !name.starts_with(char::is_alphabetic) {
        // Names in other scripts would otherwise all be the same.
        let sum =
            card.name.bytes().fold(0u32, |sum, b| sum.wrapping_mul(31).wrapping_add(b.into()));
        name = format!("agent_{sum:x}_{name}");
    }
    name.truncate(NAME_LENGTH);
    ToolName::new(name).expect("the name starts with a letter")
}

fn description(card: &AgentCard) -> String {
    let mut text = format!("Sends a message to the agent {:?}. {}", card.name, card.description);
    for skill in &card.skills {
        text += &format!("\n- {}: {}", skill.name, skill.description);
        text.extend(skill.examples.iter().map(|example| format!(" For example: {example:?}")));
    }
    text
}

async fn call(agent: Client, arguments: Value) -> Result<ToolOutput, ToolExecutionError> {
    let Arguments { message, task_id, context_id } = serde_json::from_value(arguments)
        .map_err(|error| ToolExecutionError::invalid_args(error.to_string()))?;
    // Models often fill an optional argument with an empty string.
    let given = |id: Option<String>| id.filter(|id| !id.is_empty());
    let message = Message {
        task_id: given(task_id).map(Into::into),
        context_id: given(context_id).map(Into::into),
        ..Message::user(message)
    };
    let (mut caller, result) = oneshot::channel();
    let work = async move {
        if let Some(reply) = converse(&agent, message, caller.closed()).await.transpose() {
            let _ = caller.send(reply);
        }
    };
    tokio::spawn(work.in_current_span());
    match result.await.map_err(ToolExecutionError::from_error)? {
        Ok(reply) => output(&reply),
        Err(Error::Agent(refusal)) => Err(ToolExecutionError::other(refusal.to_string())),
        // These name hosts and quote proxies, which is nothing for a model to repeat.
        Err(error) => {
            Err(ToolExecutionError::other("the agent could not be reached").with_source(error))
        }
    }
}

/// The agent's reply, or `None` if `abandoned` came first and the task was canceled.
async fn converse(
    agent: &Client,
    message: Message,
    abandoned: impl Future<Output = ()>,
) -> Result<Option<Reply>, Error> {
    let mut run = agent.stream(message).await?;
    run.next().await.transpose()?;
    let task = run.task().map(|task| task.id.clone());
    tokio::select! {
        reply = run.finish() => return reply.map(Some),
        () = abandoned => {}
    }
    if let Some(task) = task
        && let Err(error) = agent.cancel(&task).await
    {
        tracing::warn!(task_id = ?task, %error, "a tool's task was not canceled");
    }
    Ok(None)
}

fn output(reply: &Reply) -> Result<ToolOutput, ToolExecutionError> {
    let state = reply.state();
    if state.is_terminal() && state != TaskState::Completed {
        let reason = reply.message().map(Message::text).unwrap_or_default();
        return Err(ToolExecutionError::other(format!("the task ended as {state}: {reason}")));
    }
    let mut head = json!({"state": state.as_str(), "context_id": reply.context_id()});
    if let Some(task) = reply.task().filter(|_| state.is_paused()) {
        head["task_id"] = json!(task.id);
        head["next"] = "The agent waits. Call this tool with this task_id to answer it.".into();
    }
    let mut content = vec![ToolResultContent::json(head)];
    let artifacts = reply.task().into_iter().flat_map(|task| &task.artifacts);
    for artifact in artifacts {
        // Its text parts are a stream's chunks.
        let text = Some(artifact.text()).filter(|text| !text.is_empty());
        content.extend(text.map(ToolResultContent::text));
        for part in artifact.parts.iter().filter(|part| part.as_text().is_none()) {
            content.push(result_content(part)?);
        }
    }
    for part in reply.message().into_iter().flat_map(|message| &message.parts) {
        content.push(result_content(part)?);
    }
    ToolOutput::content(content)
}

fn result_content(part: &Part) -> Result<ToolResultContent, ToolExecutionError> {
    match (user_content(part), part.content()) {
        (Ok(UserContent::Text(text)), _) => Ok(ToolResultContent::Text(text)),
        (Ok(UserContent::Image(image)), _) => Ok(ToolResultContent::Image(image)),
        (Ok(UserContent::Document(Document { data: DocumentSourceKind::String(text), .. })), _) => {
            Ok(ToolResultContent::text(text))
        }
        (_, Content::Url(_)) => Ok(ToolResultContent::json(json!(part))),
        _ => Err(ToolExecutionError::other(format!(
            "the agent answered with a file of type {:?}, which a tool's result cannot hold",
            part.media_type().unwrap_or("unknown")
        ))),
    }
}
