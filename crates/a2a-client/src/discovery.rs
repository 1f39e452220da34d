//! Finds an agent's card, and keeps it as HTTP caching allows.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use a2a_types::{AgentCard, Version, header};
use http::header::ACCEPT;
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use http_cache_semantics::{AfterResponse, BeforeRequest, CacheOptions, CachePolicy};
use url::Url;

use crate::http::{Http, Request, is_loopback, read, refusal, shown, within};
use crate::{Error, Limits};

/// Past this many cards, one is dropped for each that is added.
const CACHED_CARDS: usize = 1024;

/// Cards by URL. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Cache(Arc<Mutex<Cards>>);

type Cards = HashMap<Url, (Found, CachePolicy)>;

impl Cache {
    fn lock(&self) -> MutexGuard<'_, Cards> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone)]
pub(crate) struct Found {
    pub(crate) card: Arc<AgentCard>,
    pub(crate) is_python: bool,
}

impl Found {
    fn new(card: AgentCard, headers: &HeaderMap) -> Self {
        let server = headers.get(http::header::SERVER).and_then(|server| server.to_str().ok());
        let is = |name: &&str| server.is_some_and(|server| server.starts_with(name));
        Self {
            card: card.into(),
            is_python: ["uvicorn", "gunicorn", "hypercorn", "granian"].iter().any(is),
        }
    }
}

pub(crate) struct Discovery<'a> {
    pub(crate) http: &'a Http,
    pub(crate) cache: &'a Cache,
    pub(crate) headers: &'a HeaderMap,
    pub(crate) limits: &'a Limits,
    pub(crate) verify: Option<&'a Verify>,
}

/// Gives what a card's signature covers, or says why it does not hold.
pub(crate) type Verify = dyn Fn(&str) -> Result<AgentCard, String> + Send + Sync;

/// Checks a card that has already been read.
pub(crate) fn verified(
    verify: Option<&Verify>,
    card: Arc<AgentCard>,
) -> Result<Arc<AgentCard>, Error> {
    let Some(verify) = verify else { return Ok(card) };
    let covered = verify(&serde_json::to_string(&*card).expect("cards always encode"));
    covered
        .map(Arc::new)
        .map_err(|reason| Error::Discovery { url: format!("{:?}", card.name), reason })
}

/// Reads an address as people type it. A bare host means HTTPS, or HTTP on loopback.
pub(crate) fn parse_address(address: &str) -> Result<Url, Error> {
    let address = address.trim();
    let bare = !address.contains("://");
    let mut url = Url::parse(&if bare { format!("http://{address}") } else { address.into() })
        .map_err(|error| Error::Config(format!("the agent's address is not a URL: {error}")))?;
    if bare
        && !is_loopback(&url)
        && !address.split('/').next().is_some_and(|host| host.ends_with(":80"))
    {
        let _ = url.set_scheme("https");
    }
    url.set_fragment(None);
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Error::Config(
            "give credentials to the client's builder, not in the URL".into(),
        ));
    }
    Ok(url)
}

impl Discovery<'_> {
    /// The card of the agent at `address`, with absolute URLs.
    pub(crate) async fn find(&self, address: &Url) -> Result<Found, Error> {
        let path = address.path().trim_end_matches('/');
        let at = |path: &str| {
            let mut url = address.clone();
            url.set_path(path);
            url
        };
        let names = [AgentCard::PATH, AgentCard::OLDER_PATH];
        let direct = path.ends_with(".json");
        let below = names.map(|name| at(&format!("{path}{name}")));
        let candidates = if direct { std::slice::from_ref(address) } else { &below };

        let mut first_error = None;
        for url in candidates {
            match self.fetch(url).await {
                Ok(card) => return Ok(card),
                Err(error) if error.is_transient() => return Err(error),
                // "Not found" says least, so any other failure is the one to report.
                Err(Error::Http { status: StatusCode::NOT_FOUND, .. }) => {}
                Err(error) => drop(first_error.get_or_insert(error)),
            }
        }
        // The address may be an endpoint whose card is at the root. If that card does not list it,
        // it is another agent's.
        for url in names.map(at).iter().filter(|_| !direct && !path.is_empty()) {
            let Ok(card) = self.fetch(url).await else { continue };
            let mut urls =
                card.card.supported_interfaces.iter().filter_map(|i| Url::parse(&i.url).ok());
            if urls.any(|url| url.path().trim_end_matches('/') == path) {
                return Ok(card);
            }
        }
        let tried = candidates.iter().map(Url::path).collect::<Vec<_>>().join(" or ");
        let reason = format!("there is no card at {tried}");
        Err(first_error.unwrap_or(Error::Discovery { url: shown(address), reason }))
    }

    async fn fetch(&self, url: &Url) -> Result<Found, Error> {
        let mut wanted =
            http::Request::get(url.as_str()).body(()).map_err(|e| Error::Other(e.into()))?;
        *wanted.headers_mut() = self.headers.clone();
        wanted.headers_mut().insert(ACCEPT, HeaderValue::from_static("application/json"));
        wanted
            .headers_mut()
            .insert(header::VERSION, HeaderValue::from_static(Version::V1_0.as_str()));

        let cached = self.cache.lock().get(url).cloned();
        let advice = cached
            .as_ref()
            .map(|(card, policy)| (card, policy.before_request(&wanted, SystemTime::now())));
        let headers = match advice {
            Some((card, BeforeRequest::Fresh(_))) => return Ok(card.clone()),
            Some((_, BeforeRequest::Stale { request, .. })) => request.headers,
            None => wanted.headers().clone(),
        };
        let request = Request {
            method: Method::GET,
            url: url.clone(),
            version: Default::default(),
            headers,
            body: Default::default(),
        };
        let (response, found_at) =
            within(Some(self.limits.idle_timeout), self.http.send(request)).await?;
        let (head, body) = response.into_parts();
        let body = read(body, self.limits.card_bytes, self.limits.idle_timeout).await?;

        let now = SystemTime::now();
        let (card, policy) = match cached {
            Some((card, policy)) if head.status == StatusCode::NOT_MODIFIED => {
                let (AfterResponse::NotModified(policy, _) | AfterResponse::Modified(policy, _)) =
                    policy.after_response(&wanted, &head, now);
                (card, policy)
            }
            _ if head.status.is_success() => {
                let options = CacheOptions { shared: false, ..CacheOptions::default() };
                (
                    Found::new(read_card(&body, &found_at, self.verify)?, &head.headers),
                    CachePolicy::new_options(&wanted, &head, now, options),
                )
            }
            _ => return Err(refusal(head.status, &head.headers, &body, None)),
        };
        let mut cache = self.cache.lock();
        if cache.remove(url).is_none() && cache.len() >= CACHED_CARDS {
            cache.extract_if(|_, _| true).next();
        }
        if policy.is_storable() {
            cache.insert(url.clone(), (Found::clone(&card), policy));
        }
        Ok(card)
    }
}

fn read_card(body: &[u8], found_at: &Url, verify: Option<&Verify>) -> Result<AgentCard, Error> {
    let unusable = |reason: String| Error::Discovery { url: shown(found_at), reason };
    let text = str::from_utf8(body).map_err(|error| unusable(error.to_string()))?;
    // A card is often a file that somebody saved, and some editors begin it with a byte order mark.
    let text = text.trim_start_matches('\u{feff}');
    let mut card: AgentCard =
        a2a_types::read_json(text, PhantomData).map_err(|e| unusable(e.to_string()))?;
    if let Some(verify) = verify {
        card = verify(text).map_err(unusable)?;
    }
    if card.name.is_empty() {
        return Err(unusable("name: a card must have one".into()));
    }
    for interface in card.supported_interfaces.iter_mut().filter(|i| !i.url.trim().is_empty()) {
        if let Some(url) = resolve(&interface.url, found_at) {
            interface.url = url.into();
        }
    }
    Ok(card)
}

/// The absolute form of a URL in a card that was found at `found_at`.
fn resolve(url: &str, found_at: &Url) -> Option<Url> {
    // A relative URL starts from the agent's base, not from its `.well-known` folder.
    let base = if found_at.path().contains("/.well-known/") {
        found_at.join("..").ok()?
    } else {
        found_at.clone()
    };
    let authority = url.split('/').next().unwrap_or_default();
    let host_and_port =
        authority.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let mut url =
        if host_and_port { base.join(&format!("//{url}")) } else { base.join(url) }.ok()?;
    // An agent that listens on every address often puts that in its card.
    if matches!(url.host_str(), Some("0.0.0.0" | "[::]")) {
        url.set_host(found_at.host_str()).ok()?;
    }
    Some(url)
}
