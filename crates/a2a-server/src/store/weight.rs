//! About how many bytes an event takes as JSON, without encoding it.

use a2a_types::{Artifact, Content, Event, Message, Metadata, Part, Task};

pub(crate) fn weight(event: &Event) -> usize {
    128 + match event {
        Event::Task(Task { status, artifacts, history, metadata: facts, .. }) => {
            let messages = history.iter().chain(&status.message).map(message);
            messages.chain(artifacts.iter().map(artifact)).sum::<usize>() + metadata(facts)
        }
        Event::Message(reply) => message(reply),
        Event::Status(update) => {
            update.status.message.as_ref().map_or(0, message) + metadata(&update.metadata)
        }
        Event::Artifact(update) => artifact(&update.artifact) + metadata(&update.metadata),
    }
}

fn message(message: &Message) -> usize {
    let references = message.reference_task_ids.iter().map(|id| &**id);
    128 + texts(message.extensions.iter().map(String::as_str).chain(references))
        + message.message_id.len()
        + parts(&message.parts)
        + metadata(&message.metadata)
}

fn artifact(artifact: &Artifact) -> usize {
    let labels = artifact.name.iter().chain(&artifact.description).chain(&artifact.extensions);
    texts(labels.map(String::as_str))
        + artifact.artifact_id.len()
        + parts(&artifact.parts)
        + metadata(&artifact.metadata)
}

fn parts(parts: &[Part]) -> usize {
    let part = |part: &Part| {
        let content = match part.content() {
            Content::Text(text) | Content::Url(text) => text.len(),
            Content::Raw(bytes) => bytes.len(),
            Content::Data(data) => data.as_str().len(),
        };
        let labels = texts(part.filename().into_iter().chain(part.media_type()));
        16 + content + labels + metadata(part.metadata())
    };
    parts.iter().map(part).sum()
}

fn texts<'a>(texts: impl Iterator<Item = &'a str>) -> usize {
    texts.map(|text| text.len() + 16).sum()
}

fn metadata(metadata: &Metadata) -> usize {
    metadata.as_json().map_or(0, |json| json.as_str().len())
}
