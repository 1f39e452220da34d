//! Users' own JSON, kept as text so that its numbers and key order stay exact.

use std::fmt;

use serde::de::{self, DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

use crate::protojson::{Field, Name};

/// Any JSON value, as compact text.
///
/// ```
/// let json: a2a_types::Json = "{ \"n\": 12345678901234567890123 }".parse()?;
/// assert_eq!(json.as_str(), r#"{"n":12345678901234567890123}"#);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Json(Box<RawValue>);

impl Json {
    /// Encodes a value.
    pub fn new(value: &(impl Serialize + ?Sized)) -> serde_json::Result<Self> {
        Self::compact(to_raw_value(value)?)
    }

    /// Decodes the value as a `T`.
    pub fn parse<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(self.as_str())
    }

    /// The JSON text, which has no line breaks.
    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    /// Whether the value is an object.
    pub fn is_object(&self) -> bool {
        self.as_str().starts_with('{')
    }

    /// Whether arrays and objects nest more than `limit` deep.
    pub fn is_deeper_than(&self, limit: usize) -> bool {
        let mut depth = 0;
        self.as_str().len() / 2 > limit
            && syntax(self.as_str()).any(|(_, byte)| {
                match byte {
                    b'[' | b'{' => depth += 1,
                    b']' | b'}' => depth -= 1,
                    _ => {}
                }
                depth > limit
            })
    }

    /// Drops the white space between tokens: a line break would end a server-sent event.
    fn compact(raw: Box<RawValue>) -> serde_json::Result<Self> {
        let text = raw.get();
        // With no early exit, this looks at many bytes at once.
        if !text.bytes().fold(false, |spaced, byte| spaced | (byte <= b' ')) {
            return Ok(Self(raw));
        }
        let (mut compact, mut from) = (String::new(), 0);
        for (at, _) in syntax(text).filter(|(_, byte)| byte.is_ascii_whitespace()) {
            compact.reserve(text.len() - from);
            compact.push_str(&text[from..at]);
            from = at + 1;
        }
        if from == 0 {
            return Ok(Self(raw));
        }
        compact.push_str(&text[from..]);
        RawValue::from_string(compact).map(Self)
    }
}

/// The bytes of valid JSON that are outside strings, with their offsets.
fn syntax(json: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut bytes = json.bytes().enumerate();
    std::iter::from_fn(move || {
        let next = bytes.next()?;
        if next.1 == b'"' {
            while bytes.find(|(_, byte)| matches!(byte, b'"' | b'\\'))?.1 == b'\\' {
                bytes.next();
            }
        }
        Some(next)
    })
}

macro_rules! json_from {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Json {
            fn from(value: $ty) -> Self {
                Self(to_raw_value(&value).expect("this type always encodes"))
            }
        }
    )*};
}

json_from!(serde_json::Value, &str, String, bool, i32, i64, u32, u64, usize, f64);

impl std::str::FromStr for Json {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(output)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Self::compact(Deserialize::deserialize(input)?).map_err(de::Error::custom)
    }
}

impl Field for Json {}

/// A JSON object of extra facts, carried by most protocol objects.
///
/// ```
/// let mut metadata = a2a_types::Metadata::default();
/// metadata.insert("attempt", 2);
/// assert_eq!(metadata.get::<u32>("attempt")?, Some(2));
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Default, PartialEq)]
pub struct Metadata(Option<Json>);

impl Metadata {
    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// The object, unless it is empty.
    pub fn as_json(&self) -> Option<&Json> {
        self.0.as_ref()
    }

    /// The value under `key`. It is an error if the value is there but is no `T`.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> serde_json::Result<Option<T>> {
        let entry = self.entries().into_iter().rfind(|(name, _)| name.0 == key);
        entry.map(|(_, value)| serde_json::from_str(value.get())).transpose()
    }

    /// Whether there is a value under `key`.
    pub fn contains(&self, key: &str) -> bool {
        self.entries().iter().any(|(name, _)| name.0 == key)
    }

    /// Sets the value under `key`.
    pub fn insert(&mut self, key: &str, value: impl Into<Json>) {
        let value = value.into();
        if self.is_empty() {
            return *self = Self::of(&[(Name(key.into()), &value.0)]);
        }
        *self = self.merged(vec![(Name(key.into()), &value.0)]);
    }

    /// Removes the value under `key`.
    pub fn remove(&mut self, key: &str) {
        let mut entries = self.entries();
        entries.retain(|(name, _)| name.0 != key);
        *self = Self::of(&entries);
    }

    /// Sets every entry of `other`.
    pub fn merge(&mut self, other: &Self) {
        if self.is_empty() {
            self.clone_from(other);
        } else if !other.is_empty() && self != other {
            *self = self.merged(other.entries());
        }
    }

    fn merged(&self, newer: Vec<Entry>) -> Self {
        let mut entries = self.entries();
        if !entries.is_empty() {
            let replaced: std::collections::HashSet<_> = newer.iter().map(|e| &*e.0.0).collect();
            entries.retain(|(name, _)| !replaced.contains(&*name.0));
        }
        entries.extend(newer);
        Self::of(&entries)
    }

    fn of(entries: &[Entry]) -> Self {
        struct Object<'a>(&'a [Entry<'a>]);
        impl Serialize for Object<'_> {
            fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
                output.collect_map(self.0.iter().map(|(name, value)| (&name.0, value)))
            }
        }
        let encode = || Json(to_raw_value(&Object(entries)).expect("text keys always encode"));
        Self((!entries.is_empty()).then(encode))
    }

    fn entries(&self) -> Vec<Entry<'_>> {
        // Construction checked that the text is an object whose keys are text.
        self.0.as_ref().and_then(|json| entries(json).ok()).unwrap_or_default()
    }
}

type Entry<'a> = (Name<'a>, &'a RawValue);

fn entries(json: &Json) -> serde_json::Result<Vec<Entry<'_>>> {
    struct Entries;
    impl<'de> Visitor<'de> for Entries {
        type Value = Vec<Entry<'de>>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self::Value, M::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }
    serde_json::Deserializer::from_str(json.as_str()).deserialize_map(Entries)
}

impl TryFrom<Json> for Metadata {
    type Error = serde_json::Error;

    /// Fails unless the value is an object.
    fn try_from(json: Json) -> serde_json::Result<Self> {
        if !json.is_object() {
            return Err(de::Error::custom("expected an object"));
        }
        // Only an escape can make a key that is not text: half of a surrogate pair.
        if json.as_str().contains("\\u") {
            entries(&json)?;
        }
        Ok(Self((json.as_str() != "{}").then_some(json)))
    }
}

impl fmt::Debug for Metadata {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0.as_ref().map_or("{}", Json::as_str))
    }
}

impl Serialize for Metadata {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Some(json) => json.serialize(output),
            None => output.collect_map([("", ""); 0]),
        }
    }
}

impl<'de> Deserialize<'de> for Metadata {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Json::deserialize(input)?.try_into().map_err(de::Error::custom)
    }
}

impl Field for Metadata {
    fn is_unset(&self) -> bool {
        self.is_empty()
    }
}
