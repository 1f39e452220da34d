//! The one handler behind every binding and version: checks, scoping and the protocol's rules.

mod list;
mod validate;

use std::fmt;
use std::sync::Arc;

use a2a_types::{
    AgentCard, AgentInterface, Binding, Error, ErrorKind, GetTaskRequest, Operation, Response,
    SendMessageRequest, Version, header,
};
use http::request::Parts;

use crate::auth::Principal;
use crate::extension::RequestedExtensions;
use crate::runtime::{Admission, Input, Runtime, Until};
use crate::store::{Claim, Scope, digest};
use crate::{EventStream, Limits};

/// Runs typed operations. A binding decodes a request, calls [`handle`](Self::handle), and encodes
/// the reply; everything else is done here.
#[derive(Clone)]
pub struct Handler(pub(crate) Arc<Core>);

pub(crate) struct Core {
    pub(crate) card: AgentCard,
    pub(crate) runtime: Arc<Runtime>,
    pub(crate) single_user: bool,
}

impl Core {
    /// The card with its interfaces below `base`, which has no final slash.
    pub(crate) fn card_at(&self, base: &str) -> AgentCard {
        let interface = AgentInterface::new(format!("{base}/"), Binding::JsonRpc, Version::V1_0);
        AgentCard { supported_interfaces: vec![interface], ..self.card.clone() }
    }
}

/// Everything about a request but its operation.
#[derive(Debug)]
#[non_exhaustive]
pub struct Call {
    /// The request's headers, and what layers have attached to it.
    pub parts: Parts,
    /// The protocol version that the caller speaks.
    pub version: Version,
    /// Whether the caller is on this machine: see [`Server::local`](crate::Server::local).
    pub(crate) local: bool,
}

impl Call {
    /// A call in this version.
    pub fn new(parts: Parts, version: Version) -> Self {
        Self { parts, version, local: false }
    }

    /// The authenticated caller.
    pub fn principal(&self) -> Option<&Principal> {
        self.parts.extensions.get()
    }

    fn header(&self, name: &str) -> Option<&[u8]> {
        self.parts.headers.get(name).map(|value| value.as_bytes()).filter(|value| !value.is_empty())
    }
}

/// The answer to an operation.
#[derive(Debug)]
pub enum Reply {
    /// One result.
    One(Response),
    /// A stream of events.
    Stream(EventStream),
}

impl Handler {
    /// The limits, of which a binding enforces those on the request's bytes.
    pub fn limits(&self) -> &Limits {
        &self.0.runtime.limits
    }

    /// Runs one operation.
    pub async fn handle(&self, call: Call, mut operation: Operation) -> Result<Reply, Error> {
        let Core { card, runtime, .. } = &*self.0;
        runtime.start();
        let scope = self.scope(&call, operation.tenant_mut().take())?;
        RequestedExtensions::require(&call.parts, &card.capabilities.extensions)?;
        self.check_capability(&operation)?;
        validate::operation(&operation, self.limits())?;

        Ok(Reply::One(match operation {
            Operation::Send(request) => {
                let wait = !request.configuration.as_ref().is_some_and(|c| c.return_immediately);
                let events = self.send(call, scope, request, false).await?;
                Response::Event(events.until(Until::Pause).result(wait).await?)
            }
            Operation::Stream(request) => {
                let events = self.send(call, scope, request, true).await?;
                return Ok(Reply::Stream(events.until(Until::Question)));
            }
            Operation::Subscribe(request) => {
                let from = call.header(header::LAST_EVENT_ID);
                let from = from.and_then(|id| str::from_utf8(id).ok()?.parse().ok());
                let key = scope.key(request.id);
                return Ok(Reply::Stream(Box::pin(runtime.subscribe(&key, from)).await?));
            }
            Operation::Get(GetTaskRequest { id, history_length, .. }) => {
                let record = runtime.store.read(&scope.key(&id), 0).await?;
                let record = record.filter(|record| record.head.visible);
                let mut task = record.ok_or_else(|| Error::task_not_found(&id))?.into_task();
                task.trim_history(length(history_length).unwrap_or(usize::MAX));
                Response::Task(task)
            }
            Operation::List(request) => Response::Tasks(self.list(scope, request).await?),
            Operation::Cancel(request) => {
                let (key, idempotent) = (scope.key(request.id), call.version == Version::V1_0);
                Response::Task(runtime.cancel(key, idempotent).await?)
            }
            Operation::CreateWebhook(_)
            | Operation::GetWebhook(_)
            | Operation::ListWebhooks(_)
            | Operation::DeleteWebhook(_) => return Err(no_webhooks()),
            Operation::ExtendedCard(_) => {
                let message = "this agent has no extended card";
                return Err(Error::new(ErrorKind::UnsupportedOperation, message));
            }
        }))
    }

    fn scope(&self, call: &Call, tenant: Option<String>) -> Result<Scope, Error> {
        let tenant = tenant.unwrap_or_default();
        validate::id("tenant", &tenant, self.limits())?;
        // An empty requirement is how a card says that credentials are optional.
        let requirements = &self.0.card.security_requirements;
        let open = requirements.is_empty() || requirements.iter().any(|r| r.schemes.is_empty());
        let owner = match call.principal() {
            None if open => Arc::default(),
            None => return Err(crate::auth::unauthenticated("this agent requires credentials")),
            Some(principal) if principal.may_use(&tenant) => principal.owner().clone(),
            Some(_) => {
                let message = format!("the caller may not use the tenant {tenant:?}");
                return Err(Error::new(ErrorKind::PermissionDenied, message));
            }
        };
        Ok(Scope { tenant: if tenant.is_empty() { Arc::default() } else { tenant.into() }, owner })
    }

    fn check_capability(&self, operation: &Operation) -> Result<(), Error> {
        if operation.op().streams() && self.0.card.capabilities.streaming != Some(true) {
            return Err(Error::new(ErrorKind::UnsupportedOperation, "this agent does not stream"));
        }
        Ok(())
    }

    async fn send(
        &self,
        call: Call,
        scope: Scope,
        request: SendMessageRequest,
        streamed: bool,
    ) -> Result<EventStream, Error> {
        let SendMessageRequest { mut message, configuration, metadata, .. } = request;
        let configuration = configuration.unwrap_or_default();
        if configuration.webhook.is_some() {
            return Err(no_webhooks());
        }
        validate::media_types(&message, &self.0.card)?;
        if let (Some(context), None) = (&message.context_id, &message.task_id) {
            self.check_unguessable(&call, "message.contextId", context.as_bytes())?;
        }

        // An agent that calls another often keeps its own role, but here it is the caller.
        message.role = a2a_types::Role::User;
        let claim = self.claim(&call, &message)?;
        let input = Input {
            principal: call.principal().cloned(),
            extensions: RequestedExtensions::active(
                &call.parts,
                &self.0.card.capabilities.extensions,
            ),
            accepted_output_modes: configuration.accepted_output_modes,
            metadata,
        };
        let needs_task = configuration.return_immediately && !streamed;
        let (version, http) = (call.version, call.parts.extensions);
        let admission =
            Admission { scope, message, input, http, claim, version, needs_task, streamed };
        let events = self.0.runtime.send(admission).await?;
        Ok(events.history_length(length(configuration.history_length)))
    }

    /// What makes a repeat of this send recognisable, if anything does.
    fn claim(&self, call: &Call, message: &a2a_types::Message) -> Result<Option<Claim>, Error> {
        let named = call.header(header::IDEMPOTENCY_KEY);
        if let Some(key) = named {
            validate::id("Idempotency-Key", key, self.limits())?;
            self.check_unguessable(call, "Idempotency-Key", key)?;
        } else if call.principal().is_none() {
            return Ok(None);
        }
        // The typed message, so that neither the dialect nor the JSON's layout matters. It holds
        // the `messageId`, which makes it a key of its own.
        let message = digest([&*serde_json::to_vec(message).expect("messages always encode")]);
        let key = named.map_or(message, |key| digest([b"header", key]));
        Ok(Some(Claim { key, message }))
    }

    /// Anonymous callers share one scope, where an id is the only proof of ownership.
    fn check_unguessable(&self, call: &Call, field: &str, id: &[u8]) -> Result<(), Error> {
        if id.len() >= 22 || call.local || self.0.single_user || call.principal().is_some() {
            return Ok(());
        }
        let problem = "must be 22 characters or more, such as a UUID: callers without credentials \
                       share one space of ids, where two of them could pick the same short one";
        Err(Error::invalid(field, problem))
    }
}

/// A `historyLength` that has been checked not to be negative.
fn length(length: Option<i32>) -> Option<usize> {
    length.and_then(|length| length.try_into().ok())
}

fn no_webhooks() -> Error {
    Error::new(ErrorKind::PushNotificationNotSupported, "this agent sends no webhooks")
}

impl fmt::Debug for Handler {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Handler").field("agent", &self.0.card.name).finish_non_exhaustive()
    }
}
