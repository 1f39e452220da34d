//! From an operation to its HTTP request.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::{OLDER_CARD, ROUTES};
use crate::dialect::Dialect;
use crate::{Error, Op, Operation};

/// An HTTP request, without its headers.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// The HTTP method.
    pub method: &'static str,
    /// The path and query, to put after the agent's base URL.
    pub target: String,
    /// JSON, or nothing.
    pub body: Vec<u8>,
}

/// Writes the request for an operation, if `dialect` can express it.
#[inline]
pub fn encode_request(dialect: Dialect, operation: &Operation) -> Result<Request, Error> {
    dialect.check(operation)?;
    let (op, older) = (operation.op(), dialect != Dialect::V1_0);
    let mut routes = ROUTES.iter().filter(|route| route.0 == op);
    // Of the two ways to subscribe, 0.3 servers know only the second.
    let (_, method, pattern) = if older { routes.next_back() } else { routes.next() }
        .expect("every operation has a route");

    let (task, webhook) = match operation {
        Operation::Get(request) => (&*request.id, ""),
        Operation::Cancel(request) => (&*request.id, ""),
        Operation::Subscribe(request) => (&*request.id, ""),
        Operation::CreateWebhook(webhook) => (webhook.task_id.as_deref().unwrap_or_default(), ""),
        Operation::ListWebhooks(request) => (&*request.task_id, ""),
        Operation::GetWebhook(request) | Operation::DeleteWebhook(request) => {
            (&*request.task_id, &*request.id)
        }
        _ => ("", ""),
    };
    let mut target = match operation.tenant() {
        _ if older => "/v1/".to_owned(),
        Some(tenant) => format!("/{}/", segment("tenant", tenant)?),
        None => "/".to_owned(),
    };
    target += if older && op == Op::ExtendedCard { OLDER_CARD } else { pattern };
    for (place, id) in [("{task}", task), ("{webhook}", webhook)]
        .into_iter()
        .filter(|(place, _)| pattern.contains(place))
    {
        target = target.replace(place, &segment("id", id)?);
    }

    let mut body = Vec::new();
    if *method == "POST" {
        body = match op {
            Op::Cancel if older => b"{}".into(),
            _ => serde_json::to_vec(&dialect.request(operation))
                .expect("the protocol's types always encode"),
        };
    } else if let Ok(Value::Object(fields)) = serde_json::to_value(operation) {
        let rest =
            fields.into_iter().filter(|(name, _)| !["id", "taskId", "tenant"].contains(&&**name));
        let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(rest.map(|(k, v)| (k, text(v))))
            .finish();
        target.extend((!query.is_empty()).then_some(["?", &query]).into_iter().flatten());
    }
    Ok(Request { method, target, body })
}

fn segment(field: &str, text: &str) -> Result<String, Error> {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    // URLs drop these segments, however they are escaped, and the request would go elsewhere.
    if matches!(text, "" | "." | "..") {
        return Err(Error::invalid(field, format_args!("{text:?} cannot be part of a path")));
    }
    Ok(utf8_percent_encode(text, ESCAPED).to_string())
}
