//! Users' JSON as `google.protobuf.Value`, whose only numbers are doubles.

use std::collections::BTreeMap;

use a2a_types::{Json, Metadata};
use prost_types::value::Kind;
use prost_types::{ListValue, Struct, Value};
use serde_json::value::RawValue;

use super::{Result, Wire, wrong};

/// Protobuf readers stop at 100 nested messages, and each JSON object takes three.
const DEPTH: usize = 30;

impl Wire<Value> for Json {
    fn to_wire(&self) -> Result<Value> {
        if self.is_deeper_than(DEPTH) {
            return Err(wrong(format!("nests more than {DEPTH} deep, which gRPC cannot carry")));
        }
        to_value(self.as_str())
    }

    fn from_wire(wire: Value) -> Result<Self> {
        from_value(wire).map(Into::into)
    }
}

impl Wire<Option<Struct>> for Metadata {
    fn to_wire(&self) -> Result<Option<Struct>> {
        let value: Option<Value> = self.as_json().map(Json::to_wire).transpose()?;
        Ok(if let Some(Kind::StructValue(fields)) = value.and_then(|value| value.kind) {
            Some(fields)
        } else {
            None
        })
    }

    fn from_wire(wire: Option<Struct>) -> Result<Self> {
        let Some(fields) = wire else { return Ok(Self::default()) };
        Json::from_wire(Value::from(Kind::StructValue(fields)))?.try_into().map_err(unreadable)
    }
}

fn unreadable(error: serde_json::Error) -> a2a_types::Error {
    wrong(format!("holds JSON that gRPC cannot carry: {error}"))
}

/// Goes by the text, since a parsed number has already lost its digits.
fn to_value(json: &str) -> Result<Value> {
    Ok(Value::from(match json.as_bytes().first() {
        Some(b'{') => {
            let entries: BTreeMap<String, &RawValue> =
                serde_json::from_str(json).map_err(unreadable)?;
            let fields = entries.into_iter().map(|(key, value)| Ok((key, to_value(value.get())?)));
            Kind::StructValue(Struct { fields: fields.collect::<Result<_>>()? })
        }
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(json).map_err(unreadable)?;
            Kind::ListValue(ListValue {
                values: items.iter().map(|item| to_value(item.get())).collect::<Result<_>>()?,
            })
        }
        Some(b'"') => Kind::StringValue(serde_json::from_str(json).map_err(unreadable)?),
        Some(b't' | b'f') => Kind::BoolValue(json == "true"),
        Some(b'n') => Kind::NullValue(0),
        _ => {
            let is_whole = !json.contains(['.', 'e', 'E']);
            let exact = |n: &f64| {
                n.is_finite() && (!is_whole || json.len() < 16 || format!("{n:.0}") == json)
            };
            let inexact =
                || wrong(format!("holds the number {json:.40}, which gRPC cannot carry exactly"));
            Kind::NumberValue(json.parse().ok().filter(exact).ok_or_else(inexact)?)
        }
    }))
}

fn from_value(value: Value) -> Result<serde_json::Value> {
    Ok(match value.kind {
        None | Some(Kind::NullValue(_)) => serde_json::Value::Null,
        Some(Kind::BoolValue(flag)) => flag.into(),
        Some(Kind::StringValue(text)) => text.into(),
        // A whole number stays whole: 7, not 7.0.
        Some(Kind::NumberValue(n)) if n.fract() == 0.0 && n.abs() < i64::MAX as f64 => {
            (n as i64).into()
        }
        Some(Kind::NumberValue(n)) if n.is_finite() => n.into(),
        Some(Kind::NumberValue(n)) => {
            return Err(wrong(format!("holds {n}, which is no JSON number")));
        }
        Some(Kind::ListValue(list)) => {
            list.values.into_iter().map(from_value).collect::<Result<_>>()?
        }
        Some(Kind::StructValue(object)) => object
            .fields
            .into_iter()
            .map(|(key, value)| Ok((key, from_value(value)?)))
            .collect::<Result<_>>()?,
    })
}
