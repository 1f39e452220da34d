//! What the client checks of an agent that follows the testbed's behaviour table.

use std::fmt::Debug;

use a2a::error_code::{TASK_NOT_CANCELABLE, TASK_NOT_FOUND, UNSUPPORTED_OPERATION};
use a2a::{
    A2AError, Message, Part, Role, SendMessageRequest, SendMessageResponse, StreamResponse, Task,
    TaskState,
};
use a2a_client::{A2AClient, Transport};
use anyhow::{Context, Result, bail, ensure};
use futures::TryStreamExt;
use serde_json::{from_value, json};

type Client = A2AClient<Box<dyn Transport>>;

fn same<T: PartialEq + Debug>(actual: T, expected: T) -> Result<()> {
    ensure!(actual == expected, "expected {expected:?}, got {actual:?}");
    Ok(())
}

fn say(text: &str) -> Message {
    Message::new(Role::User, vec![Part::text(text)])
}

fn request(message: Message) -> SendMessageRequest {
    SendMessageRequest { message, configuration: None, metadata: None, tenant: None }
}

fn parts(task: &Task) -> impl Iterator<Item = &Part> {
    task.artifacts.iter().flatten().flat_map(|artifact| &artifact.parts)
}

fn text(task: &Task) -> String {
    parts(task).filter_map(Part::as_text).collect()
}

fn code<T>(result: Result<T, A2AError>) -> Option<i32> {
    result.err().map(|error| error.code)
}

async fn task_for(client: &Client, message: Message) -> Result<Task> {
    match client.send_message(&request(message)).await? {
        SendMessageResponse::Task(task) => Ok(task),
        other => bail!("expected a task, got {other:?}"),
    }
}

pub async fn a_direct_message_comes_back(client: &Client) -> Result<()> {
    match client.send_message(&request(say("msg:héllo\nwörld"))).await? {
        SendMessageResponse::Message(reply) => same(reply.text(), Some("msg:héllo\nwörld")),
        other => bail!("expected a message, got {other:?}"),
    }
}

pub async fn a_stream_is_ordered_and_whole(client: &Client) -> Result<()> {
    let stream = client.send_streaming_message(&request(say("pace:100:0:2"))).await?;
    let events: Vec<_> = stream.try_collect().await?;
    let [StreamResponse::Task(task), _working, chunks @ .., StreamResponse::StatusUpdate(last)] =
        &*events
    else {
        bail!("expected a task and its updates, got {events:?}");
    };
    same(&last.status.state, &TaskState::Completed)?;
    let appends = chunks.iter().map(|chunk| match chunk {
        StreamResponse::ArtifactUpdate(update) => Some(update.append == Some(true)),
        _ => None,
    });
    same(Vec::from_iter(appends), (0..100).map(|index| Some(index > 0)).collect())?;
    same(text(&client.get_task(&from_value(json!({"id": task.id}))?).await?), "xx".repeat(100))
}

pub async fn a_question_is_answered_in_the_same_task(client: &Client) -> Result<()> {
    let asked = task_for(client, say("ask")).await?;
    same(&asked.status.state, &TaskState::InputRequired)?;
    same(asked.status.message.as_ref().and_then(Message::text), Some("What next?"))?;
    let done = task_for(client, Message { task_id: Some(asked.id.clone()), ..say("blue") }).await?;
    same((&done.id, &done.status.state, &*text(&done)), (&asked.id, &TaskState::Completed, "blue"))
}

pub async fn file_and_data_parts_come_back(client: &Client) -> Result<()> {
    let mut message = say("parts");
    message.parts.extend([
        Part::raw((0..=255).collect()).with_filename("all.bin"),
        Part::url("http://127.0.0.1/cat.png").with_media_type("image/png"),
        Part::data(json!({"tags": ["é", true], "nested": {"ratio": 0.5}})),
    ]);
    let task = task_for(client, message.clone()).await?;
    same(parts(&task).cloned().collect(), message.parts)
}

pub async fn list_pages_through_a_context(client: &Client) -> Result<()> {
    let older = task_for(client, say("older")).await?;
    let context_id = Some(older.context_id.clone());
    let newer = task_for(client, Message { context_id, ..say("newer") }).await?;
    let mut token = None;
    for expected in [&newer, &older] {
        let query = json!({"contextId": older.context_id, "pageSize": 1, "pageToken": token});
        let page = client.list_tasks(&from_value(query)?).await?;
        same(Vec::from_iter(page.tasks.iter().map(|task| &task.id)), vec![&expected.id])?;
        token = Some(page.next_page_token);
    }
    same(token.as_deref(), Some(""))
}

pub async fn cancel_ends_a_subscription(client: &Client) -> Result<()> {
    let id = json!({"id": task_for(client, say("ask")).await?.id});
    let stream = client.subscribe_to_task(&from_value(id.clone())?).await?;
    same(client.cancel_task(&from_value(id)?).await?.status.state, TaskState::Canceled)?;
    match stream.try_collect::<Vec<_>>().await?.pop().context("no event arrived")? {
        StreamResponse::StatusUpdate(last) => same(last.status.state, TaskState::Canceled),
        other => bail!("expected a status, got {other:?}"),
    }
}

pub async fn errors_keep_their_codes(client: &Client) -> Result<()> {
    let unknown = from_value(json!({"id": "no-such-task"}))?;
    same(code(client.get_task(&unknown).await), Some(TASK_NOT_FOUND))?;
    let id = task_for(client, say("done")).await?.id;
    let cancel = from_value(json!({"id": id}))?;
    same(code(client.cancel_task(&cancel).await), Some(TASK_NOT_CANCELABLE))?;
    let late = request(Message { task_id: Some(id), ..say("more") });
    same(code(client.send_message(&late).await), Some(UNSUPPORTED_OPERATION))
}
