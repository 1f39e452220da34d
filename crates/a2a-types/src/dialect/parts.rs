//! Parts before 1.0, where a file is an object of its own and data must be an object.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Serialize, Serializer};

use super::{As, Dialect, Only};
use crate::text::Text;
use crate::{Content, Event, Json, Message, Part, Task};

/// Marks a data part whose value had to be wrapped as `{"value": ...}`.
const WRAPPED: &str = "data_part_compat";

impl Serialize for As<'_, Part> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let Self(dialect, part) = *self;
        let proto = matches!(dialect, Dialect::Rest0_3 { .. });
        let (text, data) = (part.as_text(), part.as_data());
        let kind = if text.is_some() {
            "text"
        } else if data.is_some() {
            "data"
        } else {
            "file"
        };
        let mut metadata = std::borrow::Cow::Borrowed(part.metadata());
        if data.is_some_and(|data| !data.is_object()) {
            metadata.to_mut().insert(WRAPPED, true);
        }
        object! { output;
            if dialect == Dialect::V0_1 { "type" } else { "kind" } => kind, if !proto;
            "text" => text.map(Text), if text.is_some();
            "data" => data.map(Object), if data.is_some() && !proto;
            "data" => Only("data", data.map(Object)), if data.is_some() && proto;
            "file" => File(dialect, part), if kind == "file";
            "metadata" => metadata, if !metadata.is_empty();
        }
    }
}

struct Object<'a>(&'a Json);

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        if self.0.is_object() {
            self.0.serialize(output)
        } else {
            Only("value", self.0).serialize(output)
        }
    }
}

struct File<'a>(Dialect, &'a Part);

impl Serialize for File<'_> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let Self(dialect, part) = *self;
        let proto = matches!(dialect, Dialect::Rest0_3 { .. });
        let mut bytes = part.as_bytes().map(|bytes| STANDARD.encode(bytes));
        if dialect == (Dialect::Rest0_3 { twice: true }) {
            bytes = bytes.map(|once| STANDARD.encode(once));
        }
        let url = if let Content::Url(url) = part.content() { Some(url) } else { None };
        object! { output;
            "name" => part.filename(), if part.filename().is_some();
            "mimeType" => part.media_type(), if part.media_type().is_some();
            if proto { "fileWithBytes" } else { "bytes" } => bytes.as_deref().map(Text), if bytes.is_some();
            if proto { "fileWithUri" } else { "uri" } => url, if url.is_some();
        }
    }
}

record! {
    read struct Wrapper {
        data: crate::part::Data = "data",
        value: crate::part::Data = "value",
    }
}

/// Undoes the wrapping that [`Part`]'s own reader cannot know of.
pub(super) fn unwrap(dialect: Dialect, parts: &mut [Part]) {
    let wrapper = |json: &Json| json.parse::<Wrapper>().unwrap_or_default();
    for part in parts {
        if let (Dialect::Rest0_3 { twice }, Content::Data(_) | Content::Raw(_)) =
            (dialect, part.content())
        {
            match part.content_mut() {
                // An empty object is left out.
                Content::Data(data) => {
                    *data = wrapper(data).data.0.unwrap_or_else(|| serde_json::json!({}).into())
                }
                Content::Raw(bytes) if twice => {
                    *bytes = STANDARD.decode(&*bytes).map_or(bytes.clone(), Into::into)
                }
                _ => {}
            }
        }
        if let Some(data) = part.as_data()
            && matches!(part.metadata().get(WRAPPED), Ok(Some(true)))
            && let Some(value) = wrapper(data).value.0
        {
            *part.content_mut() = Content::Data(value);
            part.metadata_mut().remove(WRAPPED);
        }
    }
}

pub(super) fn unwrap_task(dialect: Dialect, task: &mut Task) {
    let messages =
        task.history.iter_mut().chain(&mut task.status.message).map(|m: &mut Message| &mut m.parts);
    messages
        .chain(task.artifacts.iter_mut().map(|a| &mut a.parts))
        .for_each(|parts| unwrap(dialect, parts));
}

pub(super) fn unwrap_event(dialect: Dialect, event: &mut Event) {
    match event {
        Event::Task(task) => unwrap_task(dialect, task),
        Event::Message(message) => unwrap(dialect, &mut message.parts),
        Event::Status(update) => {
            update.status.message.iter_mut().for_each(|m| unwrap(dialect, &mut m.parts))
        }
        Event::Artifact(update) => unwrap(dialect, &mut update.artifact.parts),
    }
}
