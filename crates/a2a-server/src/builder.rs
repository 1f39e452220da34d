//! Configures a server, and derives its card from what it is given.

use std::fmt;
use std::sync::Arc;

use a2a_types::{
    AgentCard, AgentExtension, AgentSkill, Binding, Error, IDEMPOTENCY_EXTENSION, Version,
};

use crate::auth::{AuthLayer, Authenticator, Security};
use crate::extension::{Extension, ExtensionsLayer};
use crate::handler::Core;
use crate::http::{CardEndpoint, Endpoint, Origin, Shared};
use crate::offer::Offer;
use crate::runtime::{Runtime, Settings};
use crate::{Agent, Handler, Limits, Mount, Server, Store};

/// Configures a [`Server`]. From [`Server::builder`].
#[must_use]
pub struct ServerBuilder {
    card: AgentCard,
    runtime: Box<dyn FnOnce(Settings) -> Runtime + Send>,
    settings: Settings,
    public_url: Option<String>,
    behind_proxy: bool,
    single_user: bool,
    auth: Option<AuthLayer>,
    offer: Offer,
}

impl ServerBuilder {
    pub(crate) fn new(card: AgentCard, agent: impl Agent, store: impl Store) -> Self {
        let agent = Arc::new(agent);
        let served = agent.clone();
        agent.configure(Self {
            card,
            runtime: Box::new(|settings| Runtime::new(served, store, settings)),
            settings: Settings::default(),
            public_url: None,
            behind_proxy: false,
            single_user: false,
            auth: None,
            offer: Offer::default(),
        })
    }

    /// The URL that callers reach this server at. Without it, the card's URLs are made from each
    /// request's host and mount path.
    pub fn public_url(mut self, url: impl Into<String>) -> Self {
        self.public_url = Some(url.into());
        self
    }

    /// Declares that every request comes through a proxy that sets `Forwarded`, or
    /// `X-Forwarded-Host`, `-Proto` and `-Prefix`. The card's URLs then follow those.
    pub fn behind_proxy(mut self) -> Self {
        self.behind_proxy = true;
        self
    }

    /// Requires credentials for everything but the public card, and says so in the card.
    pub fn auth(mut self, authenticator: impl Authenticator) -> Self {
        let Security { schemes, requirements } = authenticator.security();
        (self.card.security_schemes, self.card.security_requirements) = (schemes, requirements);
        self.auth = Some(AuthLayer::new(authenticator));
        self
    }

    /// Adds an extension, and declares it in the card.
    pub fn extension(mut self, extension: impl Extension) -> Self {
        self.settings.extensions.add(extension, &mut self.card.capabilities.extensions);
        self
    }

    /// Serves another binding too, such as gRPC, and lists it in the card.
    pub fn mount(mut self, binding: impl Mount) -> Self {
        self.offer.mounts.push(Box::new(binding));
        self
    }

    /// Serves only these protocol versions, in place of all.
    pub fn versions(mut self, versions: impl IntoIterator<Item = Version>) -> Self {
        self.offer.versions = versions.into_iter().collect();
        self
    }

    /// Serves only these of the standard bindings, in place of all that it has.
    pub fn bindings(mut self, bindings: impl IntoIterator<Item = Binding>) -> Self {
        self.offer.bindings = bindings.into_iter().collect();
        self
    }

    /// Declares that all anonymous callers are one user. They may then list all tasks and pick
    /// short ids.
    pub fn single_user(mut self) -> Self {
        self.single_user = true;
        self
    }

    /// Runs a turn that a crash or a shutdown interrupted again, from its checkpoint, up to this
    /// many times. By default its task fails, since the agent's work may not be safe to repeat.
    pub fn reruns(mut self, times: u32) -> Self {
        self.settings.reruns = times;
        self
    }

    /// Changes limits and timers: `.limits(|limits| limits.request_bytes = 1 << 20)`.
    pub fn limits(mut self, change: impl FnOnce(&mut Limits)) -> Self {
        change(&mut self.settings.limits);
        self
    }

    /// Builds the server, or names the field or setting that cannot be used.
    pub fn build(self) -> Result<Server, Error> {
        let mut card = self.card;
        if card.skills.is_empty() {
            let skill =
                AgentSkill::new("default", &card.description).tags([card.name.to_lowercase()]);
            card.skills.push(AgentSkill { name: card.name.clone(), ..skill });
        }
        // The card says what is mounted, so a signature made before that no longer covers it.
        card.signatures.clear();
        let capabilities = &mut card.capabilities;
        capabilities.streaming = Some(capabilities.streaming != Some(false));
        (capabilities.push_notifications, capabilities.extended_agent_card) = (Some(false), None);
        capabilities.state_transition_history = false;
        if card.extension(IDEMPOTENCY_EXTENSION).is_none() {
            let description = "A send that repeats an Idempotency-Key joins the first one.";
            card.capabilities
                .extensions
                .push(AgentExtension::new(IDEMPOTENCY_EXTENSION, description));
        }
        card.validate()?;

        let offer = self.offer.checked()?;
        let origin = match (&self.public_url, self.behind_proxy) {
            (Some(url), _) => Origin::public(url)?,
            (None, true) => Origin::Proxy,
            (None, false) => Origin::Request,
        };
        // The handler refuses a request that lacks a required extension, as it knows the request's id.
        let optional =
            |extension: &AgentExtension| AgentExtension { required: false, ..extension.clone() };
        let extensions = ExtensionsLayer::new(card.capabilities.extensions.iter().map(optional));
        let runtime = Arc::new((self.runtime)(Settings {
            limits: self.settings.limits.checked()?,
            ..self.settings
        }));
        runtime.start();
        let shared = Shared {
            handler: Handler(Arc::new(Core {
                card,
                runtime,
                offer,
                single_user: self.single_user,
            })),
            card: CardEndpoint::new(),
            origin,
            auth: self.auth,
            extensions,
            reading: 0.into(),
        };
        Ok(Server { endpoint: Endpoint { shared: shared.into(), local: false } })
    }
}

impl fmt::Debug for ServerBuilder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("ServerBuilder").field("agent", &self.card.name).finish_non_exhaustive()
    }
}
