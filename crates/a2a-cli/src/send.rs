//! `send`.

use a2a_types::{Event, Message, Part, SendMessageRequest, Version};
use clap::ArgMatches;

use crate::args::Options;
use crate::failure::{Failure, Result};
use crate::session::{Session, result_of};
use crate::settings::is_typed;

/// Whether to wait for the turn's end. A typed flag beats a setting.
pub(crate) fn waits(options: &Options, matches: &ArgMatches) -> Result<bool> {
    let asked = options.stream || is_typed(matches, "wait");
    if asked && is_typed(matches, "async") {
        return Err(Failure::usage("--async does not go with --wait or --stream"));
    }
    Ok(asked || !options.r#async)
}

pub(crate) async fn send(session: &Session<'_>, parts: Vec<Part>, waits: bool) -> Result {
    let Session { client, options, out, .. } = session;
    let request = request(addressed(options, parts), options);
    let result = if waits {
        // A stream even when nobody watches, so that a wait that is cut short knows its task.
        let show = |event: &Event| if options.stream { out.event(event) } else { Ok(()) };
        session.follow(client.stream(request).await?, options.task_id.is_some(), show).await?
    } else if client.interface().version() == Some(Version::V0_1) {
        // That version cannot return early, but a stream opens with the task.
        let first = client.stream(request).await?.next().await;
        first.ok_or_else(|| Failure::internal("the agent sent no task"))??
    } else {
        result_of(&client.send(request.return_immediately()).await?)
    };
    if !options.stream {
        out.event(&result)?;
    }
    if let Event::Task(task) = &result { session.advise(task) } else { Ok(()) }
}

/// A message to the task and the conversation that the options name.
pub(crate) fn addressed(options: &Options, parts: Vec<Part>) -> Message {
    Message {
        task_id: options.task_id.as_deref().map(Into::into),
        context_id: options.context_id.as_deref().map(Into::into),
        ..Message::user(parts)
    }
}

pub(crate) fn request(message: Message, options: &Options) -> SendMessageRequest {
    let metadata = options.metadata.clone().unwrap_or_default();
    SendMessageRequest { metadata, ..SendMessageRequest::new(message) }
}
