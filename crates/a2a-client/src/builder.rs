//! Configures clients, and picks the interface that each one uses.

use std::fmt;
use std::sync::{Arc, OnceLock};

use a2a_types::{AgentCard, AgentInterface, Binding, Version};
use bytes::Bytes;
use http::{HeaderMap, HeaderName};
use http_body_util::Full;
use tower_service::Service;
use url::Url;

use crate::call::DynInterceptor;
use crate::credentials::secret_header;
use crate::discovery::{Cache, Discovery, Found, Verify, parse_address, verified};
use crate::http::{Http, Stack, same_origin, shown};
use crate::target::{Route, Target};
use crate::transport::{DynTransport, JsonTransport};
use crate::{
    BoxError, Call, Client, Credentials, Error, Interceptor, Limits, Next, Retry, Transport,
    interceptor_fn,
};

/// Makes clients. Those of one builder share its connections and its cache of cards.
#[derive(Clone, Default)]
#[must_use]
pub struct ClientBuilder {
    interceptors: Vec<Arc<dyn DynInterceptor>>,
    transports: Vec<Arc<dyn DynTransport>>,
    headers: Vec<(String, a2a_types::Secret)>,
    trusted: Vec<String>,
    retry: Retry,
    version: Option<Version>,
    binding: Option<Binding>,
    limits: Limits,
    stack: Stack,
    credentials: Option<Credentials>,
    has_certificate: bool,
    verify: Option<Arc<Verify>>,
    cache: Cache,
}

impl ClientBuilder {
    /// Adds an interceptor. The first one added is the outermost.
    pub fn interceptor(mut self, interceptor: impl Interceptor) -> Self {
        self.interceptors.push(Arc::new(interceptor));
        self
    }

    /// Sends whichever of these each agent's card asks for. If they do not meet its requirements,
    /// making the client fails, and says what is missing.
    pub fn credentials(self, credentials: Credentials) -> Self {
        Self { credentials: Some(credentials), ..self }
    }

    /// Presents a client certificate. `pem` holds its chain and its private key.
    #[cfg(feature = "tls")]
    pub fn client_certificate(mut self, pem: impl Into<Vec<u8>>) -> Self {
        let pem = pem.into();
        self.stack.configure(
            true,
            Arc::new(move |builder| Ok(builder.identity(reqwest::Identity::from_pem(&pem)?))),
        );
        Self { has_certificate: true, cache: Cache::default(), ..self }
    }

    /// Trusts the certificate authorities in `pem` as well as the platform's.
    #[cfg(feature = "tls")]
    pub fn private_ca(mut self, pem: impl Into<Vec<u8>>) -> Self {
        let pem = pem.into();
        let trust = move |builder: reqwest::ClientBuilder| {
            Ok(builder.tls_certs_merge(reqwest::Certificate::from_pem_bundle(&pem)?))
        };
        self.stack.configure(false, Arc::new(trust));
        self
    }

    /// Takes only cards, public or extended, that one of these keys signed, and uses only what the
    /// signature covers.
    #[cfg(feature = "signing")]
    pub fn verify_cards(self, keys: a2a_types::jws::KeySet) -> Self {
        let verify = move |json: &str| {
            keys.verify_card(json).map_err(|error| format!("signatures: {error}"))
        };
        Self { verify: Some(Arc::new(verify)), cache: Cache::default(), ..self }
    }

    /// Sends a header with every request, the one for the card included. It counts as a credential.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<a2a_types::Secret>) -> Self {
        self.headers.push((name.into(), value.into()));
        Self { cache: Cache::default(), ..self }
    }

    /// Asks for an extension on every call.
    pub fn extension(self, uri: impl Into<String>) -> Self {
        let uri: Arc<str> = uri.into().into();
        self.interceptor(interceptor_fn(async move |mut call: Call, next: Next| {
            call.request_extension(&uri)?;
            next.run(call).await
        }))
    }

    /// Lets credentials go to this origin too, when a card names it as the agent's endpoint.
    pub fn trust_origin(mut self, url: impl Into<String>) -> Self {
        self.trusted.push(url.into());
        self
    }

    /// Speaks only this protocol version. By default it is 1.0 if the card has it.
    pub fn version(self, version: Version) -> Self {
        Self { version: Some(version), ..self }
    }

    /// Uses only this binding. By default it is the first in the card that this client has.
    pub fn binding(self, binding: Binding) -> Self {
        Self { binding: Some(binding), ..self }
    }

    /// Sets how calls are retried. `Retry::times(0)` turns that off.
    pub fn retry(self, retry: Retry) -> Self {
        Self { retry, ..self }
    }

    /// Changes limits and timers: `.limits(|limits| limits.timeout = Some(duration))`.
    pub fn limits(mut self, change: impl FnOnce(&mut Limits)) -> Self {
        change(&mut self.limits);
        self.stack.renew();
        self
    }

    /// Adds a transport. It is preferred to the built-in ones for the interfaces that it supports.
    pub fn transport(mut self, transport: impl Transport) -> Self {
        self.transports.push(Arc::new(transport));
        self
    }

    /// Changes the settings of the reqwest client that is made, such as its proxy.
    pub fn configure_http(
        mut self,
        change: impl Fn(reqwest::ClientBuilder) -> reqwest::ClientBuilder + Send + Sync + 'static,
    ) -> Self {
        self.stack.configure(true, Arc::new(move |builder| Ok(change(builder))));
        Self { cache: Cache::default(), ..self }
    }

    /// Uses your own reqwest client, which must be built with `redirect::Policy::none()`. Redirects
    /// are then followed here, where credentials are kept from other origins.
    pub fn http_client(mut self, client: reqwest::Client) -> Self {
        self.stack.own = Some(Http::given(client));
        Self { cache: Cache::default(), ..self }
    }

    /// Sends HTTP requests to a tower service in place of the network.
    pub fn service<S, B>(mut self, service: S) -> Self
    where
        S: Service<
                http::Request<Full<Bytes>>,
                Response = http::Response<B>,
                Error: Into<BoxError>,
                Future: Send,
            >,
        S: Clone + Send + Sync + 'static,
        B: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
    {
        self.stack.own = Some(Http::service(service));
        Self { cache: Cache::default(), ..self }
    }

    /// Fetches the card of the agent at `address`, or takes it from the cache while it is fresh.
    /// The address is the agent's base URL, the card's own URL, or a bare host.
    pub async fn discover(&self, address: impl AsRef<str>) -> Result<Arc<AgentCard>, Error> {
        Ok(self.find(&parse_address(address.as_ref())?).await?.card)
    }

    async fn find(&self, address: &Url) -> Result<Found, Error> {
        let (http, headers) = (self.http(), self.header_map()?);
        let discovery = Discovery {
            http: &http,
            cache: &self.cache,
            headers: &headers,
            limits: &self.limits,
            verify: self.verify.as_deref(),
        };
        crate::http::within(self.limits.timeout, discovery.find(address)).await
    }

    /// [Discovers](Self::discover) an agent and makes a client for it.
    pub async fn connect(&self, address: impl AsRef<str>) -> Result<Client, Error> {
        let address = parse_address(address.as_ref())?;
        self.client(self.find(&address).await?, Some(address))
    }

    /// Makes a client from a card that you have, and trusts the URLs in it with credentials.
    pub fn from_card(&self, card: impl Into<Arc<AgentCard>>) -> Result<Client, Error> {
        let card = verified(self.verify.as_deref(), card.into())?;
        self.client(Found { card, is_python: false }, None)
    }

    fn client(&self, found: Found, address: Option<Url>) -> Result<Client, Error> {
        let (Found { card, is_python }, built_in) =
            (found, Arc::new(JsonTransport) as Arc<dyn DynTransport>);
        let pinned = card.supported_interfaces.iter().filter(|interface| {
            self.version.is_none_or(|version| interface.version() == Some(version))
                && self.binding.is_none_or(|binding| interface.binding() == Some(binding))
        });
        let usable = pinned.filter_map(|interface| {
            let transport =
                self.transports.iter().chain([&built_in]).find(|t| t.supports(interface))?;
            Some((interface, transport, parse_address(&interface.url).ok()?))
        });
        let mut usable: Vec<_> = usable.collect();
        // Otherwise the card's order stands, except that 0.3 has only JSON-RPC in full.
        usable.sort_by_key(|(interface, ..)| {
            let older = interface.version().is_some_and(|version| version < Version::V1_0);
            (older, older && interface.binding() != Some(Binding::JsonRpc))
        });
        let Some((chosen, transport, url)) = usable.first().cloned() else {
            let url = address.as_ref().map_or_else(|| format!("{:?}", card.name), shown);
            return Err(Error::Discovery { url, reason: no_interface(&card) });
        };
        let same = |other: &&AgentInterface| {
            other.url == chosen.url
                && other.binding() == Some(Binding::JsonRpc)
                && chosen.binding() == other.binding()
        };
        let others = usable
            .iter()
            .skip(1)
            .filter(|(_, other, _)| Arc::ptr_eq(other, transport))
            .map(|u| u.0);
        let routes =
            [chosen].into_iter().chain(others.filter(same).take(2)).map(Route::new).collect();

        let also =
            self.trusted.iter().map(|url| parse_address(url)).collect::<Result<Vec<_>, _>>()?;
        let trusted =
            address.is_none() || address.iter().chain(&also).any(|named| same_origin(named, &url));
        let plan = self
            .credentials
            .as_ref()
            .map(|given| given.plan(&card, &self.http(), self.has_certificate));
        let plan = plan.transpose()?.map(|plan| Arc::new(plan) as Arc<dyn DynInterceptor>);
        let target = Target {
            verify: self.verify.clone(),
            routes,
            proven: OnceLock::new(),
            url,
            http: self.http(),
            transport: transport.clone(),
            headers: self.header_map()?,
            limits: self.limits.clone(),
            trusted,
            is_python,
            card,
        };
        let retry: Arc<dyn DynInterceptor> = Arc::new(self.retry.clone());
        let chain = self.interceptors.iter().cloned().chain(plan).chain([retry]).collect();
        Ok(Client { chain: Next { chain, at: 0, target: target.into() } })
    }

    fn header_map(&self) -> Result<HeaderMap, Error> {
        let header = |(name, value): &(String, a2a_types::Secret)| {
            let name = HeaderName::try_from(name)
                .map_err(|_| Error::Config(format!("{name:?} is not a header's name")))?;
            Ok((name, secret_header(value.expose())?))
        };
        self.headers.iter().map(header).collect()
    }

    fn http(&self) -> Http {
        self.stack.http(self.limits.connect_timeout)
    }
}

fn no_interface(card: &AgentCard) -> String {
    let listed = card.supported_interfaces.iter().filter(|interface| !interface.url.is_empty());
    let offered: Vec<_> =
        listed.map(|i| format!("{} {}", i.protocol_binding, i.protocol_version)).collect();
    match &*offered {
        [] => "supportedInterfaces: the card names no endpoint".into(),
        offered => format!("supportedInterfaces: this client can use none of {offered:?}"),
    }
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("ClientBuilder").field("limits", &self.limits).finish_non_exhaustive()
    }
}
