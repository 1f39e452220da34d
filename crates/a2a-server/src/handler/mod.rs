//! The one handler behind every binding and version: checks, scoping and the protocol's rules.

mod call;
mod list;
mod send;
mod validate;
mod webhooks;

use std::fmt;
use std::sync::Arc;

use a2a_types::{
    AgentCard, Error, ErrorKind, GetTaskRequest, Operation, Response, Version, header,
};
pub use call::Call;
pub(crate) use call::declared_version;
use tracing::Instrument;

use crate::auth::DynPolicy;
use crate::cards::Cards;
use crate::extension::RequestedExtensions;
use crate::http::Origin;
use crate::offer::Offer;
use crate::runtime::{Notes, Runtime, Until};
use crate::store::{Record, Scope, TaskKey};
use crate::telemetry::call_span;
use crate::{EventStream, Limits};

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

        match &*operation {
            Operation::Send(_) | Operation::Stream(_) => {
                return self.send(call, scope, operation).await;
            }
            Operation::Get(request) if call.takes_stored_json(request.history_length) => {
                if let Some(json) = runtime.store.task_json(&scope.key(&request.id)) {
                    return Ok(Answer::Json(json));
                }
            }
            _ => {}
        }
        Box::pin(self.manage(call, scope, operation)).await
    }

    /// The operations on tasks that exist.
    async fn manage(
        &self,
        call: &mut Call,
        scope: Scope,
        operation: Box<Operation>,
    ) -> Result<Answer, Error> {
        let runtime = &self.0.runtime;
        Ok(Answer::One(match *operation {
            Operation::Send(_) | Operation::Stream(_) => unreachable!("a send has been run"),
            Operation::Subscribe(request) => {
                let key = scope.key(request.id);
                self.settle_version(call, &key).await?;
                let from = call.header(header::LAST_EVENT_ID);
                let from = from.and_then(|id| str::from_utf8(id).ok()?.parse().ok());
                let until =
                    if call.version == Version::V1_0 { Until::End } else { turn_end(call.version) };
                return Ok(Answer::Stream(
                    Box::pin(runtime.subscribe(&key, from)).await?.until(until),
                ));
            }
            Operation::Get(GetTaskRequest { id, history_length, .. }) => {
                let mut task = self.read(call, &scope.key(id)).await?.into_task();
                task.trim_history(call.history_length(history_length).unwrap_or(usize::MAX));
                Response::Task(task)
            }
            Operation::List(request) => return Box::pin(self.list(call, scope, request)).await,
            Operation::Cancel(request) => {
                let key = scope.key(request.id);
                self.settle_version(call, &key).await?;
                let mut task = runtime.cancel(key, call.version == Version::V1_0).await?;
                task.trim_history(call.history_length(None).unwrap_or(usize::MAX));
                Response::Task(task)
            }
            Operation::CreateWebhook(webhook) => {
                Response::Webhook(Box::pin(self.create_webhook(call, &scope, webhook)).await?)
            }
            Operation::GetWebhook(request) => {
                Response::Webhook(Box::pin(self.get_webhook(call, &scope, request)).await?)
            }
            Operation::ListWebhooks(request) => {
                Response::Webhooks(Box::pin(self.list_webhooks(&scope, request)).await?)
            }
            Operation::DeleteWebhook(request) => {
                Box::pin(self.delete_webhook(&scope, request)).await.map(|()| Response::Empty {})?
            }
            Operation::ExtendedCard(_) => Response::Card(self.0.extended_card(call)?.into()),
        }))
    }

    /// A visible record. If it is from 0.1 and the caller's version is a guess, so is the caller.
    async fn read(&self, call: &mut Call, key: &TaskKey) -> Result<Record, Error> {
        let record = self.0.runtime.store.read(key, 0).await?.filter(|record| record.head.visible);
        let record = record.ok_or_else(|| Error::task_not_found(&key.id))?;
        if call.version_is_guess && Notes::read(&record.notes)?.origin == Version::V0_1 {
            call.version = Version::V0_1;
        }
        Ok(record)
    }

    async fn settle_version(&self, call: &mut Call, key: &TaskKey) -> Result<(), Error> {
        if call.version_is_guess { self.read(call, key).await.map(drop) } else { Ok(()) }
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
