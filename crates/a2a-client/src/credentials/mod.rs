//! Credentials, and working out from a card which of them to send and how.

mod bearer;
mod oauth;
mod token;

use std::fmt;
use std::sync::Arc;

use a2a_types::{AgentCard, ApiKeyScheme, ErrorKind, Secret, SecurityRequirement, SecurityScheme};
use base64::Engine;
pub use bearer::Bearer;
pub(crate) use bearer::secret_header;
use http::header::{AUTHORIZATION, COOKIE};
pub use oauth::OAuthClient;
pub use token::Token;
use token::{Fetch, Tokens};

use crate::http::Http;
use crate::{Answer, BoxError, Call, Error, Interceptor, Next};

/// What a caller can prove. Give it to [`ClientBuilder::credentials`](crate::ClientBuilder::credentials),
/// and each client sends what its card asks for, where the card asks for it.
///
/// ```
/// use a2a_client::{Credentials, OAuthClient};
///
/// let credentials = Credentials::new()
///     .api_key("s3cret")
///     .oauth(OAuthClient::new("https://login.example.com", "studio", "client-s3cret"));
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Credentials {
    /// Each with the name of the scheme that it is for, unless it is for any.
    api_keys: Vec<(Option<String>, Secret)>,
    basic: Option<Secret>,
    bearer: Option<Secret>,
    source: Option<Arc<Tokens>>,
    oauth: Option<OAuthClient>,
}

impl Credentials {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// An API key, which goes in the header, query parameter or cookie that the card names.
    pub fn api_key(mut self, key: impl Into<Secret>) -> Self {
        self.api_keys.push((None, key.into()));
        self
    }

    /// An API key for the scheme of this name, where a card has several.
    pub fn api_key_for(mut self, scheme: impl Into<String>, key: impl Into<Secret>) -> Self {
        self.api_keys.insert(0, (Some(scheme.into()), key.into()));
        self
    }

    /// A name and password for HTTP Basic.
    pub fn basic(self, name: &str, password: &str) -> Self {
        let pair = base64::engine::general_purpose::STANDARD.encode(format!("{name}:{password}"));
        Self { basic: Some(pair.into()), ..self }
    }

    /// A fixed token, for a bearer, OAuth 2.0 or OpenID Connect scheme.
    pub fn bearer(self, token: impl Into<Secret>) -> Self {
        Self { bearer: Some(token.into()), ..self }
    }

    /// Tokens for those schemes from your own source. It is asked once for all waiting calls, when
    /// the last token is about to expire or has been refused.
    pub fn token_source<F>(self, source: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Token, BoxError>> + Send + 'static,
    {
        let fetch: Box<Fetch> = Box::new(move || {
            let token = source();
            Box::pin(async { token.await.map_err(Error::Other) })
        });
        Self { source: Some(Tokens::new(fetch).into()), ..self }
    }

    /// Tokens for those schemes by OAuth 2.0's client credentials flow.
    pub fn oauth(self, client: OAuthClient) -> Self {
        Self { oauth: Some(client), ..self }
    }

    /// The interceptor for the first of the card's requirements that can be met.
    pub(crate) fn plan(
        &self,
        card: &AgentCard,
        http: &Http,
        has_certificate: bool,
    ) -> Result<Plan, Error> {
        let meet = |requirement: &SecurityRequirement| {
            let mut plan = Plan::default();
            let missing = requirement.schemes.iter().filter_map(|(name, scopes)| {
                let needed = match card.security_schemes.get(name) {
                    Some(SecurityScheme::MutualTls(_)) if has_certificate => return None,
                    Some(scheme) => self.add(&mut plan, name, scheme, scopes, http).err()?,
                    None => "a scheme that the card does not describe".into(),
                };
                Some(format!("{needed} (for {name:?})"))
            });
            let missing: Vec<_> = missing.collect();
            if missing.is_empty() { Ok(plan) } else { Err(missing.join(" and ")) }
        };
        // A card may list schemes and require none. Credentials that fit are still worth sending.
        let listed = card.security_requirements.iter().filter(|r| !r.schemes.is_empty());
        let optional = card.security_requirements.iter().any(|r| r.schemes.is_empty())
            || listed.clone().next().is_none();
        let singles =
            card.security_schemes.keys().filter(|_| optional).map(SecurityRequirement::new);
        let mut missing = Vec::new();
        for requirement in listed.cloned().chain(singles) {
            match meet(&requirement) {
                Ok(plan) => return Ok(plan),
                Err(needed) if !missing.contains(&needed) => missing.push(needed),
                Err(_) => {}
            }
        }
        if optional {
            Ok(Plan::default())
        } else {
            Err(Error::Config(format!("the agent needs {}", missing.join(", or "))))
        }
    }

    /// Adds what one scheme needs to `plan`, or says what that is.
    fn add(
        &self,
        plan: &mut Plan,
        name: &str,
        scheme: &SecurityScheme,
        scopes: &[String],
        http: &Http,
    ) -> Result<(), String> {
        let fixed =
            |kind: &str, secret: &Secret| Some(format!("{kind} {}", secret.expose().trim()).into());
        match (scheme, scheme.challenge().map(str::to_ascii_lowercase).as_deref()) {
            (SecurityScheme::ApiKey(place), _) => {
                // One key that is for any scheme does not stand in for two.
                let free = |key: &Secret| plan.keys.iter().all(|(_, used)| used != key);
                let key = self
                    .api_keys
                    .iter()
                    .find(|(only, key)| only.as_deref().map_or(free(key), |only| only == name));
                plan.keys.push((place.clone(), key.ok_or("an API key")?.1.clone()));
            }
            (SecurityScheme::MutualTls(_), _) => return Err("a client certificate".into()),
            _ if plan.authorization.is_some() || plan.tokens.is_some() => {
                return Err("a second Authorization header".into());
            }
            (_, Some("basic")) => {
                plan.authorization =
                    fixed("Basic", self.basic.as_ref().ok_or("a name and password")?)
            }
            (_, Some("bearer")) => match (&self.bearer, &self.source, &self.oauth) {
                (Some(token), ..) => plan.authorization = fixed("Bearer", token),
                (_, Some(source), _) => plan.tokens = Some(source.clone()),
                (.., Some(oauth)) => {
                    plan.tokens = Some(Tokens::new(oauth.fetcher(scheme, scopes, http)?).into())
                }
                _ => return Err("a bearer token".into()),
            },
            _ => return Err("a kind of credential that this client does not have".into()),
        }
        Ok(())
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

/// What one client sends with each call.
#[derive(Default)]
pub(crate) struct Plan {
    keys: Vec<(ApiKeyScheme, Secret)>,
    authorization: Option<Secret>,
    tokens: Option<Arc<Tokens>>,
}

impl Interceptor for Plan {
    async fn call(&self, mut call: Call, next: Next) -> Result<Answer, Error> {
        for (ApiKeyScheme { location, name, .. }, key) in &self.keys {
            let key = key.expose().trim();
            if location.eq_ignore_ascii_case("query") {
                call.query.push((name.clone(), key.into()));
            } else if location.eq_ignore_ascii_case("cookie") {
                let others = call.headers.get(COOKIE).and_then(|line| line.to_str().ok());
                let others = others.map(|line| format!("{line}; ")).unwrap_or_default();
                call.headers.insert(COOKIE, secret_header(&format!("{others}{name}={key}"))?);
            } else {
                let header = http::HeaderName::try_from(name)
                    .ok()
                    .filter(|name| !crate::http::is_public_header(name));
                let header = header.ok_or_else(|| {
                    Error::Config(format!("the card's {name:?} is no header for a key"))
                })?;
                call.headers.insert(header, secret_header(key)?);
            }
        }
        if let Some(value) = &self.authorization {
            call.headers.insert(AUTHORIZATION, secret_header(value.expose())?);
        }
        let Some(tokens) = &self.tokens else { return next.run(call).await };

        // A 401 means that nothing ran, so even a send may go again, once, with a new token.
        let token = tokens.get(None).await?;
        call.headers.insert(AUTHORIZATION, token.header.clone());
        match next.run(call.clone()).await {
            Err(error) if error.kind() == Some(ErrorKind::Unauthenticated) => {
                call.headers.insert(AUTHORIZATION, tokens.get(Some(&token)).await?.header.clone());
                next.run(call).await
            }
            result => result,
        }
    }
}
