//! Configures a server, and derives its card from what it is given.

use std::fmt;
use std::sync::Arc;

use a2a_types::{
    AgentCapabilities, AgentCard, AgentExtension, AgentSkill, Binding, Error,
    IDEMPOTENCY_EXTENSION, Version,
};

use crate::auth::{AuthLayer, Authenticator, DynPolicy, Policy, Principal, Security};
use crate::cards::Cards;
use crate::extension::{Extension, ExtensionsLayer};
use crate::handler::Core;
use crate::http::{CardEndpoint, Endpoint, Origin, Shared};
use crate::offer::Offer;
use crate::runtime::{Runtime, Settings};
use crate::telemetry::Metrics;
use crate::{Agent, Handler, Limits, Mount, Server, Store};

/// Configures a [`Server`]. From [`Server::builder`].
#[must_use]
pub struct ServerBuilder {
    card: AgentCard,
    runtime: Box<dyn FnOnce(Settings, Metrics) -> Runtime + Send>,
    settings: Settings,
    public_url: Option<String>,
    behind_proxy: bool,
    single_user: bool,
    auth: Option<AuthLayer>,
    policies: Vec<Box<dyn DynPolicy>>,
    offer: Offer,
    cards: Cards,
    #[cfg(feature = "webhooks")]
    webhooks: Option<crate::Webhooks>,
    #[cfg(feature = "tls")]
    tls: Option<crate::Tls>,
}

impl ServerBuilder {
    pub(crate) fn new(card: AgentCard, agent: impl Agent, store: impl Store) -> Self {
        let agent = Arc::new(agent);
        let served = agent.clone();
        agent.configure(Self {
            card,
            runtime: Box::new(|settings, metrics| Runtime::new(served, store, settings, metrics)),
            settings: Settings::default(),
            public_url: None,
            behind_proxy: false,
            single_user: false,
            auth: None,
            policies: Vec::new(),
            offer: Offer::default(),
            cards: Cards::default(),
            #[cfg(feature = "webhooks")]
            webhooks: None,
            #[cfg(feature = "tls")]
            tls: None,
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

    /// Requires credentials for everything but the public card, and says so in the card. It replaces
    /// an earlier authenticator: combine several with [`Authenticator::or`] and [`Authenticator::and`].
    pub fn auth(mut self, authenticator: impl Authenticator) -> Self {
        let Security { schemes, requirements } = authenticator.security();
        (self.card.security_schemes, self.card.security_requirements) = (schemes, requirements);
        self.auth = Some(AuthLayer::new(authenticator));
        self
    }

    /// Adds a policy. An operation runs only if every policy allows it.
    pub fn policy(mut self, policy: impl Policy) -> Self {
        self.policies.push(Box::new(policy));
        self
    }

    /// Gives authenticated callers an extended card, which `extend` makes from the public one. Its
    /// interfaces, capabilities and security stay as they are.
    pub fn extended_card(
        mut self,
        extend: impl Fn(AgentCard, &Principal) -> AgentCard + Send + Sync + 'static,
    ) -> Self {
        self.cards.extend = Some(Box::new(extend));
        self
    }

    /// Signs the cards with this key too. That needs a [`public_url`](Self::public_url).
    #[cfg(feature = "signing")]
    pub fn sign_card(mut self, key: a2a_types::jws::SigningKey) -> Self {
        self.cards.signers.push(Box::new(move |card| key.sign_card(card)));
        self
    }

    /// Makes [`Server::serve`] speak TLS.
    #[cfg(feature = "tls")]
    pub fn tls(mut self, tls: crate::Tls) -> Self {
        self.tls = Some(tls);
        self
    }

    /// Settles who checks client certificates, and has the card ask for them.
    #[cfg(feature = "tls")]
    fn secure(mut self) -> Result<(Self, Option<tokio_rustls::TlsAcceptor>), Error> {
        use crate::auth::ClientCertificate;
        let Some(tls) = self.tls.take() else { return Ok((self, None)) };
        if tls.is_mutual() && self.auth.is_none() {
            self = self.auth(ClientCertificate);
        }
        let card = &mut self.card;
        let checked_later = card
            .security_schemes
            .values()
            .any(|s| matches!(s, a2a_types::SecurityScheme::MutualTls(_)));
        if tls.is_mutual() && !checked_later {
            for (name, scheme) in ClientCertificate.security().schemes {
                card.security_requirements
                    .iter_mut()
                    .for_each(|r| drop(r.schemes.insert(name.clone(), Vec::new())));
                card.security_schemes.insert(name, scheme);
            }
        }
        Ok((self, Some(tls.acceptor(checked_later)?)))
    }

    /// Posts tasks' events to the webhooks that callers register, and says so in the card.
    #[cfg(feature = "webhooks")]
    pub fn webhooks(mut self, webhooks: crate::Webhooks) -> Self {
        self.webhooks = Some(webhooks);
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
    pub fn build(mut self) -> Result<Server, Error> {
        self.settings.limits = self.settings.limits.checked()?;
        #[cfg(feature = "webhooks")]
        if let Some(webhooks) = self.webhooks.take() {
            self.settings.courier = Some(webhooks.courier(&self.settings.limits)?);
        }
        #[cfg(feature = "tls")]
        let (this, tls) = self.secure()?;
        #[cfg(not(feature = "tls"))]
        let this = self;
        let card = this.derived_card()?;
        let Self { runtime, settings, cards, policies, single_user, auth, .. } = this;
        let origin = match (&this.public_url, this.behind_proxy) {
            (Some(url), _) => Origin::public(url)?,
            // Whoever sent a request could otherwise have any host's name signed.
            (None, _) if !cards.signers.is_empty() => {
                return Err(Error::invalid("public_url", "is required to sign the card"));
            }
            (None, true) => Origin::Proxy,
            (None, false) => Origin::Request,
        };
        // The handler refuses a request that lacks a required extension, as it knows the request's id.
        let optional =
            |extension: &AgentExtension| AgentExtension { required: false, ..extension.clone() };
        let extensions = ExtensionsLayer::new(card.capabilities.extensions.iter().map(optional));
        let offer = this.offer.checked()?;
        let runtime = Arc::new_cyclic(|own| runtime(settings, Metrics::new(&card.name, own)));
        runtime.start();
        let shared = Shared {
            handler: Handler(Arc::new(Core {
                card,
                cards,
                runtime,
                origin,
                offer,
                policies,
                single_user,
            })),
            card: CardEndpoint::new(),
            #[cfg(feature = "tls")]
            tls,
            auth,
            extensions,
            reading: 0.into(),
        };
        Ok(Server { endpoint: Endpoint { shared: shared.into(), local: false } })
    }

    /// The author's card with its defaults, and with what this server really does.
    fn derived_card(&self) -> Result<AgentCard, Error> {
        let mut card = self.card.clone();
        if card.skills.is_empty() {
            let skill =
                AgentSkill::new("default", &card.description).tags([card.name.to_lowercase()]);
            card.skills.push(AgentSkill { name: card.name.clone(), ..skill });
        }
        // A signature from before these changes no longer covers the card.
        card.signatures.clear();
        card.capabilities = AgentCapabilities {
            streaming: Some(card.capabilities.streaming != Some(false)),
            push_notifications: Some(self.settings.courier.is_some()),
            extended_agent_card: self.cards.extend.is_some().then_some(true),
            state_transition_history: false,
            ..card.capabilities
        };
        if card.extension(IDEMPOTENCY_EXTENSION).is_none() {
            let description = "A send that repeats an Idempotency-Key joins the first one.";
            card.capabilities
                .extensions
                .push(AgentExtension::new(IDEMPOTENCY_EXTENSION, description));
        }
        self.policies.iter().for_each(|policy| policy.describe(&mut card));
        card.validate().map(|()| card)
    }
}

impl fmt::Debug for ServerBuilder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("ServerBuilder").field("agent", &self.card.name).finish_non_exhaustive()
    }
}
