//! Permissions: what an authenticated caller may do.

use a2a_types::{AgentCard, Error, ErrorKind, Op, Operation, SecurityScheme};

use super::unauthenticated;
use crate::{BoxFuture, Call};

/// Decides whether a caller may run an operation. It is asked once the request is decoded, in
/// every binding. Add one with [`ServerBuilder::policy`](crate::ServerBuilder::policy).
pub trait Policy: Send + Sync + 'static {
    /// Allows the operation, or gives [`forbidden`]. A send and a stream are two operations, and
    /// either may hold a webhook.
    fn check(
        &self,
        call: &Call,
        operation: &Operation,
    ) -> impl Future<Output = Result<(), Error>> + Send;

    /// Says in the card what callers need, if it can.
    fn describe(&self, card: &mut AgentCard) {
        let _ = card;
    }
}

/// The error for a caller who lacks a permission: 403 on HTTP.
pub fn forbidden(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::PermissionDenied, message)
}

/// The scopes that each operation needs.
///
/// ```
/// use a2a_server::{auth::Scopes, types::Op};
///
/// // Everything needs `studio.read`, and sending needs `studio.write` as well.
/// let policy = Scopes::all("studio.read").require(Op::Send, "studio.write");
/// ```
#[derive(Clone, Debug, Default)]
pub struct Scopes {
    /// Each scope, with the operation that needs it, or `None` for all.
    rules: Vec<(Option<Op>, String)>,
}

impl Scopes {
    /// Nobody may do anything but what [`require`](Self::require) names.
    pub fn new() -> Self {
        Self::default()
    }

    /// Every operation needs this scope.
    pub fn all(scope: impl Into<String>) -> Self {
        Self { rules: vec![(None, scope.into())] }
    }

    /// One operation, or several such as [`Op::READS`], need this scope too. A rule for sending or
    /// streaming covers both, and one for creating a webhook covers a webhook inside a send.
    #[must_use]
    pub fn require(mut self, ops: impl IntoIterator<Item = Op>, scope: impl Into<String>) -> Self {
        let scope = scope.into();
        self.rules.extend(ops.into_iter().map(|op| (Some(op), scope.clone())));
        self
    }
}

impl Policy for Scopes {
    async fn check(&self, call: &Call, operation: &Operation) -> Result<(), Error> {
        let principal =
            call.principal().ok_or_else(|| unauthenticated("this agent requires credentials"))?;
        let has_webhook = matches!(operation, Operation::Send(send) | Operation::Stream(send)
            if send.configuration.as_ref().is_some_and(|configuration| configuration.webhook.is_some()));
        let as_send = |op| if op == Op::Stream { Op::Send } else { op };
        for op in operation.op().into_iter().chain(has_webhook.then_some(Op::CreateWebhook)) {
            let rules = self
                .rules
                .iter()
                .filter(|(ruled, _)| ruled.is_none_or(|ruled| as_send(ruled) == as_send(op)));
            if rules.clone().next().is_none() {
                return Err(forbidden(format!("no scope permits {}", op.name())));
            }
            if let Some((_, scope)) = rules.clone().find(|(_, scope)| !principal.has_scope(scope)) {
                return Err(forbidden(format!("{} needs the scope {scope}", op.name())));
            }
        }
        Ok(())
    }

    /// A token's requirement is listed with the scopes for everything, and then with the fewest.
    fn describe(&self, card: &mut AgentCard) {
        let schemes = &card.security_schemes;
        let has_scopes = |name: &str| {
            matches!(
                schemes.get(name),
                Some(SecurityScheme::OAuth2(_) | SecurityScheme::OpenIdConnect(_))
            )
        };
        let mut described = Vec::new();
        for (requirement, fewest) in [false, true]
            .into_iter()
            .flat_map(|f| card.security_requirements.iter().map(move |r| (r, f)))
        {
            let mut requirement = requirement.clone();
            for (_, scopes) in requirement.schemes.iter_mut().filter(|(name, _)| has_scopes(name)) {
                scopes.extend(
                    self.rules
                        .iter()
                        .filter(|(op, _)| op.is_none() || !fewest)
                        .map(|(_, scope)| scope.clone()),
                );
                scopes.sort();
                scopes.dedup();
            }
            if !described.contains(&requirement) {
                described.push(requirement);
            }
        }
        card.security_requirements = described;
    }
}

pub(crate) trait DynPolicy: Send + Sync {
    fn check<'a>(
        &'a self,
        call: &'a Call,
        operation: &'a Operation,
    ) -> BoxFuture<'a, Result<(), Error>>;
    fn describe(&self, card: &mut AgentCard);
}

impl<P: Policy> DynPolicy for P {
    fn check<'a>(
        &'a self,
        call: &'a Call,
        operation: &'a Operation,
    ) -> BoxFuture<'a, Result<(), Error>> {
        Box::pin(Policy::check(self, call, operation))
    }

    fn describe(&self, card: &mut AgentCard) {
        Policy::describe(self, card);
    }
}
