//! Requests: read by a server, written by a client.

use std::borrow::Cow;
use std::fmt;

use a2a_types::dialect::{Dialect, RequestReader};
use a2a_types::{Error, ErrorKind, Json, Op, Operation, Version};
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::{Id, method};

/// A request that was understood.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// The id to answer with. A request without one has null.
    pub id: Id,
    /// The version to answer in. Get, cancel and subscribe look the same in 0.1 and 0.3; with no
    /// version declared they read as 0.3, and the server knows better if the task is from 0.1.
    pub version: Version,
    /// What the caller wants.
    pub operation: Operation,
}

/// A request that was not understood.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    /// The id to answer with: null, if it could not be read.
    pub id: Id,
    /// The error to answer with.
    pub error: Error,
    /// The operation and its version, if the method was known.
    pub method: Option<(Op, Version)>,
}

impl Request {
    /// Reads a request's body. `declared` is its `A2A-Version`; without one, the method's name
    /// decides.
    #[inline]
    pub fn decode(body: &[u8], declared: Option<Version>) -> Result<Self, Refusal> {
        let refuse = |error| Refusal { id: Id::default(), error, method: None };
        let body = str::from_utf8(body).map_err(|error| refuse(not_json(error)))?;
        // Nearly every request is valid and names its method first, so one pass reads it all. The
        // second pass keeps `params` for later, and can then say exactly what is wrong.
        let mut envelope = Envelope::default();
        envelope
            .read(body, declared, true)
            .or_else(|_| envelope.read(body, declared, false))
            .map_err(|_| match serde_json::from_str::<IgnoredAny>(body) {
                Ok(_) => refuse(invalid("", "the request must be one JSON object")),
                Err(error) => refuse(not_json(error)),
            })?;
        let id = Id::new(envelope.id.take().unwrap_or_default())
            .ok_or_else(|| refuse(invalid("id", "id must be a string, a number or null")))?;
        let method = match envelope.method(declared) {
            Ok(method) => method,
            Err(error) => return Err(Refusal { id, error, method: None }),
        };
        let params =
            || a2a_types::read_json(envelope.params.map_or("null", RawValue::get), reader(method));
        match envelope.parsed.map_or_else(params, Ok) {
            Ok(operation) => Ok(Self { id, version: method.1, operation }),
            Err(error) => Err(Refusal { id, error, method: Some(method) }),
        }
    }
}

fn reader((op, version): (Op, Version)) -> RequestReader {
    Dialect::from(version).request_reader(op)
}

/// Writes a request's body, if the version can express it.
#[inline]
pub fn encode_request(id: &Id, version: Version, operation: &Operation) -> Result<Vec<u8>, Error> {
    #[derive(Serialize)]
    struct Body<'a, P> {
        jsonrpc: &'static str,
        id: &'a Id,
        method: Option<&'static str>,
        params: P,
    }
    let (dialect, method) = (Dialect::from(version), method::name(operation.op(), version));
    dialect.check(operation)?;
    let body = Body { jsonrpc: "2.0", id, method, params: dialect.request(operation) };
    let mut json = Vec::with_capacity(512);
    serde_json::to_writer(&mut json, &body).expect("the protocol's types always encode");
    Ok(json)
}

fn not_json(error: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Parse, format!("the body is not JSON: {error}"))
}

fn invalid(field: &str, message: &str) -> Error {
    let error = Error::new(ErrorKind::InvalidRequest, message);
    if field.is_empty() { error } else { error.at(field) }
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Default)]
struct Envelope<'a> {
    jsonrpc: Option<Cow<'a, str>>,
    id: Option<Json>,
    method: Option<Cow<'a, str>>,
    params: Option<&'a RawValue>,
    parsed: Option<Operation>,
}

impl<'a> Envelope<'a> {
    #[inline]
    fn read(
        &mut self,
        body: &'a str,
        declared: Option<Version>,
        eager: bool,
    ) -> serde_json::Result<()> {
        *self = Self::default();
        let mut input = serde_json::Deserializer::from_str(body);
        input.deserialize_map(Reader { envelope: self, declared, eager })?;
        input.end()
    }

    fn method(&self, declared: Option<Version>) -> Result<(Op, Version), Error> {
        if self.jsonrpc.as_deref() != Some("2.0") {
            return Err(invalid("jsonrpc", "jsonrpc must be \"2.0\""));
        }
        let name =
            self.method.as_ref().ok_or_else(|| invalid("method", "method must be a string"))?;
        method::resolve(name, declared)
    }
}

struct Reader<'a, 'de> {
    envelope: &'a mut Envelope<'de>,
    declared: Option<Version>,
    eager: bool,
}

impl<'de> Reader<'_, 'de> {
    /// A string. Anything else ends the first pass, and is `None` in the second.
    fn text<M: MapAccess<'de>>(&self, map: &mut M) -> Result<Option<Cow<'de, str>>, M::Error> {
        let text = if self.eager {
            Some(map.next_value()?)
        } else {
            serde_json::from_str(map.next_value::<&RawValue>()?.get()).ok()
        };
        Ok(text.map(|Text(text)| text))
    }
}

impl<'de> Visitor<'de> for Reader<'_, 'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut has_method = false;
        while let Some(Text(key)) = map.next_key()? {
            match &*key {
                "jsonrpc" => self.envelope.jsonrpc = self.text(&mut map)?,
                "id" => self.envelope.id = map.next_value()?,
                // With two methods, a proxy and this server could each act on a different one.
                "method" if has_method => {
                    return Err(serde::de::Error::duplicate_field("method"));
                }
                "method" => (self.envelope.method, has_method) = (self.text(&mut map)?, true),
                "params" => {
                    let name = self.envelope.method.as_ref().filter(|_| self.eager);
                    match name.and_then(|name| method::resolve(name, self.declared).ok()) {
                        Some(method) => {
                            self.envelope.parsed = Some(map.next_value_seed(reader(method))?)
                        }
                        None => self.envelope.params = map.next_value()?,
                    }
                }
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}
