//! Converts messages between A2A and rig.

use a2a_types::{Content, Message, Part, Role};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};
use rig_core::message::{
    self as rig, AssistantContent, AssistantMessage, Audio, Document, DocumentMediaType,
    DocumentSourceKind as Source, Image, MediaType, MimeType, UserContent, Video,
};

/// Content that the other side has no form for.
#[derive(Debug, thiserror::Error)]
#[error("cannot carry {0}")]
pub struct ConvertError(String);

fn cannot(what: impl Into<String>) -> ConvertError {
    ConvertError(what.into())
}

/// An A2A message for rig: the assistant's if its role is the agent's, and otherwise the user's.
///
/// Data becomes its exact JSON text. A file becomes an image, audio, video or a document by its
/// media type, and any other inline file that is UTF-8 text becomes a document. Ids, metadata and
/// file names describe the content, and rig has no place for them.
///
/// # Errors
/// On any other file, and on an agent's file that is not an image.
pub fn to_rig(message: &Message) -> Result<rig::Message, ConvertError> {
    let content = message.parts.iter().map(user_content);
    if message.role != Role::Agent {
        return Ok(rig::Message::User { content: content.collect::<Result<_, _>>()? });
    }
    let content = content.map(|content| match content? {
        UserContent::Text(text) => Ok(AssistantContent::Text(text)),
        UserContent::Image(image) => Ok(AssistantContent::Image(image)),
        _ => Err(cannot("an agent's file that is not an image")),
    });
    Ok(rig::Message::Assistant(AssistantMessage::new(content.collect::<Result<_, _>>()?)))
}

/// A rig message for A2A, with a new id.
///
/// # Errors
/// On a system message, a tool's call or result, reasoning, and a file that only a provider holds.
pub fn from_rig(message: &rig::Message) -> Result<Message, ConvertError> {
    type Parts = Result<Vec<Part>, ConvertError>;
    match message {
        rig::Message::System { .. } => Err(cannot("a system message")),
        rig::Message::User { content } => {
            content.iter().map(user_part).collect::<Parts>().map(Message::user)
        }
        rig::Message::Assistant(said) => {
            said.content.iter().map(agent_part).collect::<Parts>().map(Message::agent)
        }
    }
}

pub(crate) fn user_content(part: &Part) -> Result<UserContent, ConvertError> {
    let essence = part.media_type().unwrap_or_default().split(';').next().unwrap_or_default();
    let kind = MediaType::from_mime_type(&essence.trim().to_ascii_lowercase());
    let unknown = || cannot(format!("a file of type {:?}", part.media_type().unwrap_or("unknown")));
    let data = match (part.content(), &kind) {
        (Content::Text(text), _) => return Ok(UserContent::text(text)),
        (Content::Data(json), _) => return Ok(UserContent::text(json.as_str())),
        (Content::Url(_), None) => return Err(unknown()),
        (Content::Url(url), _) => Source::url(url),
        // Providers take a PDF as bytes, and every other document as text.
        (Content::Raw(bytes), None | Some(MediaType::Document(_)))
            if kind != Some(MediaType::Document(DocumentMediaType::PDF)) =>
        {
            let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
            Source::string(text.ok_or_else(unknown)?)
        }
        (Content::Raw(bytes), _) => Source::Base64(STANDARD.encode(bytes)),
    };
    Ok(match kind {
        Some(MediaType::Image(kind)) => {
            UserContent::Image(Image { data, media_type: Some(kind), ..Image::default() })
        }
        Some(MediaType::Audio(kind)) => UserContent::Audio(Audio { data, media_type: Some(kind) }),
        Some(MediaType::Video(kind)) => {
            UserContent::Video(Video { data, media_type: Some(kind), ..Video::default() })
        }
        Some(MediaType::Document(kind)) => document(data, kind),
        None => document(data, DocumentMediaType::TXT),
    })
}

fn document(data: Source, kind: DocumentMediaType) -> UserContent {
    UserContent::Document(Document { data, media_type: Some(kind), ..Document::default() })
}

fn user_part(content: &UserContent) -> Result<Part, ConvertError> {
    match content {
        UserContent::Text(text) => Ok(Part::text(&text.text)),
        UserContent::Image(image) => file(&image.data, &image.media_type),
        UserContent::Audio(audio) => file(&audio.data, &audio.media_type),
        UserContent::Video(video) => file(&video.data, &video.media_type),
        UserContent::Document(document) => file(&document.data, &document.media_type),
        UserContent::ToolResult(_) => Err(cannot("a tool's result")),
    }
}

pub(crate) fn agent_part(content: &AssistantContent) -> Result<Part, ConvertError> {
    match content {
        AssistantContent::Text(text) => Ok(Part::text(&text.text)),
        AssistantContent::Image(image) => file(&image.data, &image.media_type),
        AssistantContent::ToolCall(_) => Err(cannot("a tool call")),
        AssistantContent::Reasoning(_) => Err(cannot("a model's reasoning")),
        _ => Err(cannot("content that only its provider understands")),
    }
}

fn file(source: &Source, kind: &Option<impl MimeType>) -> Result<Part, ConvertError> {
    let kind = kind.as_ref().map_or("", MimeType::to_mime_type);
    let bytes = match source {
        Source::Url(url) => return Ok(Part::url("", kind, url)),
        Source::Raw(bytes) => bytes.clone(),
        Source::String(text) => text.clone().into_bytes(),
        Source::Base64(text) => {
            STANDARD_PAD_INDIFFERENT.decode(text).map_err(|_| cannot("a file in broken base64"))?
        }
        Source::FileId(_) | Source::Unknown => return Err(cannot("a file with no bytes or URL")),
    };
    Ok(Part::file("", kind, bytes))
}
