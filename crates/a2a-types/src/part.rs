//! Parts: the text, files and data that messages and artifacts are made of.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::{
    STANDARD, STANDARD_PAD_INDIFFERENT, URL_SAFE_PAD_INDIFFERENT,
};
use bytes::Bytes;
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::protojson::{Field, Name};
use crate::text::Text;
use crate::{Json, Metadata};

/// What a [`Part`] holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// Text.
    Text(String),
    /// A file's bytes.
    Raw(Bytes),
    /// Where a file can be fetched.
    Url(String),
    /// Any JSON value.
    Data(Json),
}

/// One piece of a message or artifact. Clones share their content.
#[derive(Clone, PartialEq)]
pub struct Part(Arc<Inner>);

#[derive(Clone, PartialEq)]
struct Inner {
    content: Content,
    filename: Box<str>,
    media_type: Box<str>,
    metadata: Metadata,
}

impl Part {
    /// A part with every field given. An empty name or media type means none.
    pub fn new(
        content: Content,
        filename: impl Into<String>,
        media_type: impl Into<String>,
        metadata: Metadata,
    ) -> Self {
        let (filename, media_type) = (filename.into().into(), media_type.into().into());
        Self(Arc::new(Inner { content, filename, media_type, metadata }))
    }

    /// Plain text.
    pub fn text(text: impl Into<String>) -> Self {
        Content::Text(text.into()).into()
    }

    /// Structured data: a `serde_json::json!` value, or [`Json::new`] of your own type.
    pub fn data(data: impl Into<Json>) -> Self {
        Content::Data(data.into()).into()
    }

    /// A file, sent inline.
    pub fn file(
        filename: impl Into<String>,
        media_type: impl Into<String>,
        bytes: impl Into<Bytes>,
    ) -> Self {
        Self::new(Content::Raw(bytes.into()), filename, media_type, Metadata::default())
    }

    /// A file that the receiver fetches.
    pub fn url(
        filename: impl Into<String>,
        media_type: impl Into<String>,
        url: impl Into<String>,
    ) -> Self {
        Self::new(Content::Url(url.into()), filename, media_type, Metadata::default())
    }

    /// What the part holds.
    pub fn content(&self) -> &Content {
        &self.0.content
    }

    /// What the part holds, to change.
    pub fn content_mut(&mut self) -> &mut Content {
        &mut Arc::make_mut(&mut self.0).content
    }

    /// The text of a text part.
    pub fn as_text(&self) -> Option<&str> {
        if let Content::Text(text) = self.content() { Some(text) } else { None }
    }

    /// The value of a data part.
    pub fn as_data(&self) -> Option<&Json> {
        if let Content::Data(data) = self.content() { Some(data) } else { None }
    }

    /// The bytes of an inline file.
    pub fn as_bytes(&self) -> Option<&Bytes> {
        if let Content::Raw(bytes) = self.content() { Some(bytes) } else { None }
    }

    /// The name that the sender gave. It is not safe to use as a path.
    pub fn filename(&self) -> Option<&str> {
        Some(&*self.0.filename).filter(|name| !name.is_empty())
    }

    /// The media type that the sender gave.
    pub fn media_type(&self) -> Option<&str> {
        Some(&*self.0.media_type).filter(|name| !name.is_empty())
    }

    /// The part's metadata.
    pub fn metadata(&self) -> &Metadata {
        &self.0.metadata
    }

    /// The part's metadata, to change.
    pub fn metadata_mut(&mut self) -> &mut Metadata {
        &mut Arc::make_mut(&mut self.0).metadata
    }

    /// Whether this is an empty text with nothing attached, as sent to close an artifact.
    pub(crate) fn is_filler(&self) -> bool {
        self.as_text() == Some("")
            && self.filename().is_none()
            && self.media_type().is_none()
            && self.metadata().is_empty()
    }
}

/// The text parts among `parts`, joined.
pub(crate) fn join_text(parts: &[Part], separator: &str) -> String {
    let mut texts = parts.iter().filter_map(Part::as_text);
    let first = texts.next().unwrap_or_default().to_owned();
    texts.fold(first, |all, text| all + separator + text)
}

impl From<Content> for Part {
    fn from(content: Content) -> Self {
        Self::new(content, "", "", Metadata::default())
    }
}

impl From<&str> for Part {
    fn from(text: &str) -> Self {
        Self::text(text)
    }
}

impl From<&String> for Part {
    fn from(text: &String) -> Self {
        Self::text(text)
    }
}

impl From<String> for Part {
    fn from(text: String) -> Self {
        Self::text(text)
    }
}

impl fmt::Debug for Part {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Part")
            .field("content", self.content())
            .field("filename", &self.filename())
            .field("media_type", &self.media_type())
            .field("metadata", self.metadata())
            .finish()
    }
}

impl Serialize for Part {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let mut map = output.serialize_map(None)?;
        match self.content() {
            Content::Text(text) => map.serialize_entry("text", &Text(text))?,
            Content::Raw(bytes) => map.serialize_entry("raw", &Text(&STANDARD.encode(bytes)))?,
            Content::Url(url) => map.serialize_entry("url", url)?,
            Content::Data(data) => map.serialize_entry("data", data)?,
        }
        if !self.metadata().is_empty() {
            map.serialize_entry("metadata", self.metadata())?;
        }
        for (name, value) in [("filename", self.filename()), ("mediaType", self.media_type())] {
            if let Some(value) = value {
                map.serialize_entry(name, value)?;
            }
        }
        map.end()
    }
}

record! {
    read struct Fields {
        text: Given<String> = "text",
        raw: Given<Base64> = "raw",
        url: Given<String> = "url",
        data: Data = "data",
        metadata: Metadata = "metadata",
        filename: String = "filename",
        media_type: String = "mediaType",
        file: Option<File> = "file",
    }
}

record! {
    read
    /// A file, before 1.0.
    struct File {
        name: String = "name",
        mime_type: String = "mimeType",
        bytes: Given<Base64> = "bytes" | "fileWithBytes" | "file_with_bytes",
        uri: Option<String> = "uri" | "fileWithUri" | "file_with_uri",
    }
}

impl<'de> Deserialize<'de> for Part {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let Fields { text, mut raw, mut url, data, metadata, mut filename, mut media_type, file } =
            Fields::deserialize(input)?;
        if let Some(file) = file {
            (raw, url, filename, media_type) =
                (file.bytes, Given(file.uri), file.name, file.mime_type);
        }
        // `null` is a value of `data`, unless the part plainly holds something else.
        let alone = text.0.is_none() && raw.0.is_none() && url.0.is_none();
        let data = data.0.filter(|data| alone || data.as_str() != "null");
        let content = match (text.0, raw.0, url.0, data) {
            (Some(text), None, None, None) => Content::Text(text),
            (None, Some(Base64(bytes)), None, None) => Content::Raw(bytes),
            (None, None, Some(url), None) => Content::Url(url),
            (None, None, None, Some(data)) => Content::Data(data),
            _ => return Err(de::Error::custom("expected exactly one of text, raw, url and data")),
        };
        Ok(Self::new(content, filename, media_type, metadata))
    }
}

/// A member of a oneof, where even an empty value counts as present.
#[derive(Deserialize)]
#[serde(transparent)]
pub(crate) struct Given<T>(pub(crate) Option<T>);

impl<T> Default for Given<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: de::DeserializeOwned> Field for Given<T> {}

#[derive(Default, Deserialize)]
#[serde(transparent)]
pub(crate) struct Data(pub(crate) Option<Json>);

impl Field for Data {
    fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Json::deserialize(input).map(|json| Self(Some(json)))
    }
}

struct Base64(Bytes);

impl<'de> Deserialize<'de> for Base64 {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let Name(mut text) = Name::deserialize(input)?;
        // The `base64` command and MIME encoders wrap their lines. JSON escapes line breaks, so
        // text that could be borrowed has none.
        if let Cow::Owned(text) = &mut text {
            text.retain(|c| !matches!(c, '\r' | '\n'));
        }
        let bytes = STANDARD_PAD_INDIFFERENT
            .decode(&*text)
            .or_else(|_| URL_SAFE_PAD_INDIFFERENT.decode(&*text))
            .map_err(|error| de::Error::custom(format_args!("expected base64: {error}")))?;
        Ok(Self(bytes.into()))
    }
}
