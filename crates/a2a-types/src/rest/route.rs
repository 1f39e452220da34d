//! From an HTTP request to its operation.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use super::{OLDER_CARD, ROUTES};
use crate::dialect::Dialect;
use crate::{Error, ErrorKind, Op, Operation, TaskId, Version, read_json};

/// What a request's method and path ask for.
#[derive(Clone, Debug)]
pub struct Route<'a> {
    /// The operation.
    pub op: Op,
    /// The dialect of the body and the answer.
    pub dialect: Dialect,
    tenant: Option<&'a str>,
    task: &'a str,
    webhook: &'a str,
}

impl<'a> Route<'a> {
    /// The route of a path below the agent's base URL. `declared` is the request's `A2A-Version`.
    /// `/v1` starts a 0.3 path, unless the request says 1.0, where it is a tenant like any other.
    pub fn find(method: &str, path: &'a str, declared: Option<Version>) -> Option<Self> {
        // A base URL that ends in a slash is often joined to a path that starts with one.
        let path = path.trim_matches('/');
        let (first, rest) = path.split_once('/').unwrap_or((path, ""));
        if first == "v1" && declared != Some(Version::V1_0) {
            let route =
                Self::matching(method, if rest == OLDER_CARD { "extendedAgentCard" } else { rest });
            return route
                .filter(|r| r.op != Op::List)
                .map(|r| Self { dialect: Dialect::Rest0_3 { twice: false }, ..r });
        }
        Self::matching(method, path)
            .or_else(|| Some(Self { tenant: Some(first), ..Self::matching(method, rest)? }))
    }

    fn matching(method: &str, path: &'a str) -> Option<Self> {
        ROUTES.iter().filter(|route| route.1 == method).find_map(|(op, _, pattern)| {
            let mut route =
                Self { op: *op, dialect: Dialect::V1_0, tenant: None, task: "", webhook: "" };
            let mut segments = path.split('/');
            for expected in pattern.split('/') {
                let segment = segments.next()?;
                match expected.strip_prefix("{task}") {
                    Some(verb) => route.task = segment.strip_suffix(verb)?,
                    None if expected == "{webhook}" => route.webhook = segment,
                    None if expected == segment => {}
                    None => return None,
                }
            }
            segments.next().is_none().then_some(route)
        })
    }

    /// Reads the operation from the path, the query and the body, which may be empty or `null`.
    #[inline]
    pub fn decode(&self, query: &str, body: &[u8]) -> Result<Operation, Error> {
        let not_json =
            |error| Error::new(ErrorKind::Parse, format!("the body is not JSON: {error}"));
        let posted = matches!(self.op, Op::Send | Op::Stream | Op::Cancel | Op::CreateWebhook);
        let json = match str::from_utf8(body).map_err(not_json)? {
            body if posted && !body.trim().is_empty() => Cow::Borrowed(body),
            _ if query.is_empty() => "null".into(),
            _ => query_as_json(query).into(),
        };
        let mut operation = read_json(&json, self.dialect.request_reader(self.op))?;

        let task = TaskId::from(&*decoded("id", self.task)?);
        match &mut operation {
            Operation::Get(request) => request.id = task,
            Operation::Cancel(request) => request.id = task,
            Operation::Subscribe(request) => request.id = task,
            Operation::CreateWebhook(webhook) => webhook.task_id = Some(task),
            Operation::ListWebhooks(request) => request.task_id = task,
            Operation::GetWebhook(request) | Operation::DeleteWebhook(request) => {
                (request.task_id, request.id) = (task, decoded("id", self.webhook)?.into());
            }
            Operation::Send(_)
            | Operation::Stream(_)
            | Operation::List(_)
            | Operation::ExtendedCard(_) => {}
        }
        if let Some(tenant) = self.tenant {
            *operation.tenant_mut() = Some(decoded("tenant", tenant)?.into());
        }
        Ok(operation)
    }
}

fn decoded<'a>(field: &str, segment: &'a str) -> Result<Cow<'a, str>, Error> {
    percent_decode_str(segment).decode_utf8().map_err(|_| Error::invalid(field, "is not UTF-8"))
}

/// The parameters as an object of strings, which ProtoJSON reads as numbers and booleans too.
fn query_as_json(query: &str) -> String {
    let given = form_urlencoded::parse(query.as_bytes()).filter(|(_, value)| !value.is_empty());
    let entries = given.map(|(name, value)| match &*name {
        // A plus sign that was not escaped arrives as a space.
        "statusTimestampAfter" | "status_timestamp_after" => (name, value.replace(' ', "+")),
        _ => (name, value.into_owned()),
    });
    serde_json::Value::from_iter(entries).to_string()
}
