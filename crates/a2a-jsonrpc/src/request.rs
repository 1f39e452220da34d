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
    pub fn decode(body: &[u8], declared: Option<Version>) -> Result<Self, Refusal> {
        let refuse = |error| Refusal { id: Id::default(), error, method: None };
        let body = str::from_utf8(body).map_err(|error| refuse(not_json(error)))?;
        // Nearly every request is valid and names its method first, so one pass reads it all. The
        // second pass keeps `params` for later, and can then say exactly what is wrong.
        let mut envelope = Envelope::read(body, Reader { declared, eager: true })
            .or_else(|_| Envelope::read(body, Reader { declared, eager: false }))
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
    Ok(serde_json::to_vec(&body).expect("the protocol's types always encode"))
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

fn text(raw: Option<&RawValue>) -> Option<Cow<'_, str>> {
    serde_json::from_str(raw?.get()).ok().map(|Text(text)| text)
}

#[derive(Default)]
struct Envelope<'a> {
    jsonrpc: Option<&'a RawValue>,
    id: Option<Json>,
    method: Option<&'a RawValue>,
    params: Option<&'a RawValue>,
    parsed: Option<Operation>,
}

impl<'a> Envelope<'a> {
    fn read(body: &'a str, reader: Reader) -> serde_json::Result<Self> {
        let mut input = serde_json::Deserializer::from_str(body);
        let envelope = input.deserialize_map(reader)?;
        input.end().map(|()| envelope)
    }

    fn method(&self, declared: Option<Version>) -> Result<(Op, Version), Error> {
        if text(self.jsonrpc).as_deref() != Some("2.0") {
            return Err(invalid("jsonrpc", "jsonrpc must be \"2.0\""));
        }
        let name = text(self.method).ok_or_else(|| invalid("method", "method must be a string"))?;
        method::resolve(&name, declared)
    }
}

#[derive(Clone, Copy)]
struct Reader {
    declared: Option<Version>,
    eager: bool,
}

impl<'de> Visitor<'de> for Reader {
    type Value = Envelope<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut envelope = Envelope::default();
        while let Some(Text(key)) = map.next_key()? {
            match &*key {
                "jsonrpc" => envelope.jsonrpc = map.next_value()?,
                "id" => envelope.id = map.next_value()?,
                // With two methods, a proxy and this server could each act on a different one.
                "method" if envelope.method.is_some() => {
                    return Err(serde::de::Error::duplicate_field("method"));
                }
                "method" => envelope.method = Some(map.next_value()?),
                "params" => {
                    let name = text(envelope.method).filter(|_| self.eager);
                    match name.and_then(|name| method::resolve(&name, self.declared).ok()) {
                        Some(method) => {
                            envelope.parsed = Some(map.next_value_seed(reader(method))?)
                        }
                        None => envelope.params = map.next_value()?,
                    }
                }
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(envelope)
    }
}
