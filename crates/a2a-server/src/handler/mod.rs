//! The one handler behind every binding and version: checks, scoping and the protocol's rules.

mod call;
mod list;
mod send;
mod task;
mod validate;
mod webhooks;

use std::fmt;
use std::sync::Arc;

use a2a_types::{AgentCard, Error, ErrorKind, GetTaskRequest, Operation, Response, Version};
pub use call::Call;
pub(crate) use call::declared_version;
use tracing::Instrument;

use crate::auth::DynPolicy;
use crate::cards::Cards;
use crate::extension::RequestedExtensions;
use crate::http::Origin;
use crate::offer::Offer;
use crate::runtime::{Runtime, Until};
use crate::store::Scope;
use crate::telemetry::call_span;
use crate::{BoxFuture, EventStream, Limits};

/// Runs typed operations. A binding decodes a request, calls [`handle`](Self::handle), and encodes
/// the reply; everything else is done here.
#[derive(Clone)]
pub struct Handler(pub(crate) Arc<Core>);

pub(crate) struct Core {
    pub(crate) card: AgentCard,
    pub(crate) runtime: Arc<Runtime>,
    pub(crate) cards: Cards,
    pub(crate) origin: Origin,
    pub(crate) offer: Offer,
    pub(crate) policies: Vec<Box<dyn DynPolicy>>,
    pub(crate) single_user: bool,
}

/// The answer to an operation.
#[derive(Debug)]
pub enum Reply {
    /// One result.
    One(Response),
    /// A stream of events.
    Stream(EventStream),
}

/// A [`Reply`] or, for a call that takes it, a result as the store has it.
pub(crate) enum Answer {
    One(Response),
    Stream(EventStream),
    Json(String),
}

impl Handler {
    /// The limits, of which a binding enforces those on the request's bytes.
    pub fn limits(&self) -> &Limits {
        &self.0.runtime.limits
    }

    /// Runs one operation. Afterwards `call` has the version to answer in.
    pub async fn handle(&self, call: &mut Call, operation: Operation) -> Result<Reply, Error> {
        Ok(match self.answer(call, operation.into()).await? {
            Answer::One(result) => Reply::One(result),
            Answer::Stream(events) => Reply::Stream(events),
            Answer::Json(_) => unreachable!("only the built-in bindings' calls take JSON"),
        })
    }

    pub(crate) async fn answer(
        &self,
        call: &mut Call,
        operation: Box<Operation>,
    ) -> Result<Answer, Error> {
        let (op, span, runtime) = (operation.op(), call_span(call, &operation), &self.0.runtime);
        let mut answer = self.run(call, operation).instrument(span.clone()).await;
        runtime.metrics.call(op, answer.as_ref().err());
        match &mut answer {
            Ok(Answer::Stream(events)) => events.hold(&runtime.counters.open_streams, span),
            Ok(_) => {}
            Err(error) => _ = span.record("error", error.kind().reason()),
        }
        answer
    }

    async fn run(&self, call: &mut Call, operation: Box<Operation>) -> Result<Answer, Error> {
        let Core { card, runtime, offer, .. } = &*self.0;
        runtime.start();
        let shared_name = matches!(
            *operation,
            Operation::Get(_) | Operation::Cancel(_) | Operation::Subscribe(_)
        );
        call.version_is_guess &=
            shared_name && call.version == Version::V0_3 && offer.check(Version::V0_1).is_ok();
        if call.version_is_guess && offer.check(Version::V0_3).is_err() {
            call.version = Version::V0_1;
        }
        offer.check(call.version)?;
        let scope = self.scope(call, operation.tenant())?;
        for policy in &self.0.policies {
            policy.check(call, &operation).await?;
        }
        RequestedExtensions::require(&call.parts, &card.capabilities.extensions)?;
        self.check_capability(&operation)?;
        validate::operation(&operation, call.version, self.limits())?;
        runtime.extensions.on_request(call, &operation).await?;

        if let Operation::Get(request) = &*operation
            && call.takes_stored_json(request.history_length)
            && let Some(json) = runtime.store.task_json(&scope.key(&request.id))
        {
            return Ok(Answer::Json(json));
        }
        self.begin(call, scope, operation)?.await
    }

    /// Each operation has a box of its own size, so that a call does not carry room for them all.
    fn begin<'a>(
        &'a self,
        call: &'a mut Call,
        scope: Scope,
        operation: Box<Operation>,
    ) -> Result<BoxFuture<'a, Result<Answer, Error>>, Error> {
        let streamed = operation.op().streams();
        Ok(match *operation {
            Operation::Send(request) | Operation::Stream(request) => {
                let (admission, history_length) = self.admission(call, scope, request, streamed)?;
                Box::pin(self.send(call, admission, history_length))
            }
            Operation::Subscribe(request) => Box::pin(self.subscribe(call, scope.key(request.id))),
            Operation::Get(GetTaskRequest { id, history_length, .. }) => {
                Box::pin(self.get(call, scope.key(id), history_length))
            }
            Operation::List(request) => Box::pin(self.list(call, scope, request)),
            Operation::Cancel(request) => Box::pin(self.cancel(call, scope.key(request.id))),
            Operation::CreateWebhook(webhook) => {
                Box::pin(self.create_webhook(call, scope, webhook))
            }
            Operation::GetWebhook(request) => Box::pin(self.get_webhook(call, scope, request)),
            Operation::ListWebhooks(request) => Box::pin(self.list_webhooks(scope, request)),
            Operation::DeleteWebhook(request) => Box::pin(self.delete_webhook(scope, request)),
            Operation::ExtendedCard(_) => {
                let card = Response::Card(self.0.extended_card(call)?.into());
                Box::pin(async { Ok(Answer::One(card)) })
            }
        })
    }

    fn scope(&self, call: &Call, tenant: Option<&str>) -> Result<Scope, Error> {
        let tenant = tenant.unwrap_or_default();
        validate::id("tenant", tenant, self.limits())?;
        // An empty requirement is how a card says that credentials are optional.
        let requirements = &self.0.card.security_requirements;
        let open = requirements.is_empty() || requirements.iter().any(|r| r.schemes.is_empty());
        let owner = match call.principal() {
            None if open => Arc::default(),
            None => return Err(crate::auth::unauthenticated("this agent requires credentials")),
            Some(principal) if principal.may_use(tenant) => principal.owner().clone(),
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
}

/// Where a stream that follows one turn ends. 0.1 cannot tell a wait for authorization from a question.
fn turn_end(version: Version) -> Until {
    if version == Version::V0_1 { Until::Pause } else { Until::Question }
}

impl fmt::Debug for Handler {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Handler").field("agent", &self.0.card.name).finish_non_exhaustive()
    }
}
