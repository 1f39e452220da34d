//! Checks a request's fields against the specification, the limits and the card.

use a2a_types::{
    AgentCard, Content, Error, ErrorKind, Json, Message, Operation, Role, SendMessageRequest,
    Version,
};

use crate::Limits;

pub(super) fn operation(
    operation: &Operation,
    version: Version,
    limits: &Limits,
) -> Result<(), Error> {
    let task = |field, task: &str| required(field, task).and_then(|()| id(field, task, limits));
    match operation {
        Operation::Send(request) | Operation::Stream(request) => send(request, version, limits),
        Operation::Get(request) => {
            task("id", &request.id)?;
            history_length("historyLength", request.history_length)
        }
        Operation::List(request) => {
            id("contextId", request.context_id.as_deref().unwrap_or_default(), limits)?;
            if request.page_size.is_some_and(|size| !(1..=100).contains(&size)) {
                return Err(Error::invalid("pageSize", "must be from 1 to 100"));
            }
            history_length("historyLength", request.history_length)
        }
        Operation::Cancel(request) => task("id", &request.id),
        Operation::Subscribe(request) => task("id", &request.id),
        Operation::CreateWebhook(_)
        | Operation::GetWebhook(_)
        | Operation::ListWebhooks(_)
        | Operation::DeleteWebhook(_)
        | Operation::ExtendedCard(_) => Ok(()),
    }
}

fn send(request: &SendMessageRequest, version: Version, limits: &Limits) -> Result<(), Error> {
    let message = &request.message;
    if message.message_id.is_empty() && message.parts.is_empty() {
        return Err(Error::invalid("message", "is required, with a messageId, a role and parts"));
    }
    match version {
        Version::V0_1 => required("id", message.task_id.as_deref().unwrap_or_default())?,
        _ => required("message.messageId", &message.message_id)?,
    }
    if message.role == Role::Unspecified {
        return Err(Error::invalid("message.role", "is required"));
    } else if message.parts.is_empty() {
        return Err(Error::invalid("message.parts", "must have at least one part"));
    }

    id("message.messageId", &*message.message_id, limits)?;
    id("message.taskId", message.task_id.as_deref().unwrap_or_default(), limits)?;
    id("message.contextId", message.context_id.as_deref().unwrap_or_default(), limits)?;
    for reference in &message.reference_task_ids {
        id("message.referenceTaskIds", &**reference, limits)?;
    }

    // `above` is how deep the value sits in a JSON-RPC request.
    let too_deep = |json: Option<&Json>, above: usize| {
        json.is_some_and(|json| json.is_deeper_than(limits.json_depth.saturating_sub(above)))
    };
    let deep_part = |part: &a2a_types::Part| {
        too_deep(part.as_data(), 5) || too_deep(part.metadata().as_json(), 5)
    };
    let deep = (too_deep(request.metadata.as_json(), 2).then(|| "metadata".into()))
        .or_else(|| too_deep(message.metadata.as_json(), 3).then(|| "message.metadata".into()))
        .or_else(|| {
            message.parts.iter().position(deep_part).map(|i| format!("message.parts[{i}]"))
        });
    if let Some(field) = deep {
        let limit = limits.json_depth;
        return Err(Error::invalid(
            field,
            format_args!("nests past the JSON depth limit of {limit}"),
        ));
    }

    let length = request.configuration.as_ref().and_then(|c| c.history_length);
    history_length("configuration.historyLength", length)
}

/// Refuses a part that neither the card nor any of its skills takes.
pub(super) fn media_types(message: &Message, card: &AgentCard) -> Result<(), Error> {
    for (i, part) in message.parts.iter().enumerate() {
        let media_type = part.media_type().unwrap_or(match part.content() {
            Content::Text(_) => "text/*",
            Content::Data(_) => "application/json",
            Content::Raw(_) | Content::Url(_) => "application/octet-stream",
        });
        // Markdown, CSV and the like are also plain text.
        let plain = || {
            part.as_text().is_some()
                && media_type.starts_with("text/")
                && card.accepts("text/plain")
        };
        if !card.accepts(media_type) && !plain() {
            let (field, modes) =
                (format!("message.parts[{i}]"), Vec::from_iter(card.all_input_modes()));
            let media_type = &media_type[..media_type.floor_char_boundary(100)];
            let message =
                format!("{field}: this agent takes {}, not {media_type:?}", modes.join(", "));
            return Err(Error::new(ErrorKind::ContentTypeNotSupported, message).at(field));
        }
    }
    Ok(())
}

pub(super) fn id(field: &str, id: impl AsRef<[u8]>, limits: &Limits) -> Result<(), Error> {
    match limits.id_bytes {
        limit if id.as_ref().len() <= limit => Ok(()),
        limit => Err(Error::invalid(field, format_args!("is past the id limit of {limit} bytes"))),
    }
}

pub(super) fn required(field: &str, value: &str) -> Result<(), Error> {
    if value.is_empty() { Err(Error::invalid(field, "is required")) } else { Ok(()) }
}

fn history_length(field: &str, length: Option<i32>) -> Result<(), Error> {
    match length {
        Some(..0) => Err(Error::invalid(field, "must not be negative")),
        _ => Ok(()),
    }
}
