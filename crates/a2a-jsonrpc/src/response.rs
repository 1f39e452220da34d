//! Responses: written by a server, read by a client. Each event of a stream is one too.

use std::fmt;

use a2a_types::dialect::{Dialect, ResponseReader};
use a2a_types::{Error, ErrorKind, Json, Op, Response, Version};
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::Id;

/// Appends a successful response to `out`, as one line.
///
/// # Panics
/// If `result` fails to serialize, which the protocol's types never do.
pub fn encode_result(out: &mut Vec<u8>, id: &Id, result: &impl Serialize) {
    encode(out, id, RESULT, result);
}

/// Appends an error response to `out`, as one line.
pub fn encode_error(out: &mut Vec<u8>, id: &Id, version: Version, error: &Error) {
    let (code, message) = (error.kind().code(), error.message().into());
    let data = Some(if version == Version::V1_0 { error.details() } else { error.summary() });
    encode(out, id, r#","error":"#, &Failure { code, message, data });
}

/// A successful response whose result is already JSON.
pub fn encode_json_result(id: &Id, result: &str) -> Vec<u8> {
    [OPENING, id.as_json(), RESULT, result, "}"].concat().into()
}

const OPENING: &str = r#"{"jsonrpc":"2.0","id":"#;
const RESULT: &str = r#","result":"#;

fn encode(out: &mut Vec<u8>, id: &Id, member: &str, value: &impl Serialize) {
    for piece in [OPENING, id.as_json(), member] {
        out.extend_from_slice(piece.as_bytes());
    }
    serde_json::to_writer(&mut *out, value).expect("the protocol's types always encode");
    out.push(b'}');
}

/// Reads the response to `op`. The inner error is the one that the agent sent; the outer one says
/// that the body is no response at all.
#[inline]
pub fn decode_response(
    body: &str,
    op: Op,
    version: Version,
) -> Result<Result<Response, Error>, Error> {
    a2a_types::read_json(body, Reader(op, version))
}

#[derive(Serialize, Deserialize)]
struct Failure {
    code: i32,
    #[serde(default)]
    message: String,
    data: Option<Json>,
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "lowercase")]
enum Key {
    Jsonrpc,
    Result,
    Error,
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy)]
struct Reader(Op, Version);

impl<'de> DeserializeSeed<'de> for Reader {
    type Value = Result<Response, Error>;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Self::Value, D::Error> {
        let mut members = Members {
            reader: Dialect::from(self.1).response_reader(self.0),
            result: None,
            failure: None,
            is_rpc: false,
        };
        input.deserialize_map(&mut members)?;
        match (members.failure, members.result) {
            (Some(Failure { code, message, data }), _) => {
                // The text of 0.1 gives these codes other meanings.
                let kind = match (self.1, code) {
                    (Version::V0_1, -32006 | -32009) => ErrorKind::UnsupportedOperation,
                    (Version::V0_1, -32007) => ErrorKind::Unauthenticated,
                    (Version::V0_1, -32008) => ErrorKind::PermissionDenied,
                    _ => ErrorKind::from_code(code),
                };
                Ok(Err(Error::received(kind, message, data)))
            }
            (None, Some(result)) => Ok(Ok(result)),
            // Some peers answer a delete with a null result, or with none.
            (None, None) if members.is_rpc && self.0 == Op::DeleteWebhook => {
                Ok(Ok(Response::Empty {}))
            }
            (None, None) => Err(de::Error::custom("expected a result or an error")),
        }
    }
}

/// Filled in place, since each of serde's layers would copy a result that was returned.
struct Members {
    reader: ResponseReader,
    result: Option<Response>,
    failure: Option<Failure>,
    is_rpc: bool,
}

impl<'de> Visitor<'de> for &mut Members {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON-RPC response")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        while let Some(key) = map.next_key()? {
            match key {
                Key::Result => map.next_value_seed(Nullable(self))?,
                Key::Error => self.failure = map.next_value()?,
                Key::Jsonrpc | Key::Other => {
                    self.is_rpc |= matches!(key, Key::Jsonrpc);
                    map.next_value::<IgnoredAny>()?;
                }
            }
        }
        Ok(())
    }
}

/// Reads the result, which older peers set to null beside an error.
struct Nullable<'a>(&'a mut Members);

impl<'de> DeserializeSeed<'de> for Nullable<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_option(self)
    }
}

impl<'de> Visitor<'de> for Nullable<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a result")
    }

    fn visit_none<E>(self) -> Result<(), E> {
        self.0.result = None;
        Ok(())
    }

    fn visit_some<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        self.0.reader.deserialize(input).map(|result| self.0.result = Some(result))
    }
}
