//! OAuth 2.0's client credentials flow.

use std::time::Duration;

use a2a_types::{ErrorKind, Secret, SecurityScheme};
use base64::Engine;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::secret_header;
use super::token::{Fetch, Token};
use crate::Error;
use crate::discovery::parse_address;
use crate::http::{Http, Request, read, same_origin, shown, within};

const PATIENCE: Duration = Duration::from_secs(30);

/// An application that is registered with an authorization server.
#[derive(Clone, Debug)]
#[must_use]
pub struct OAuthClient {
    issuer: String,
    id: String,
    secret: Secret,
    parameters: Vec<(String, String)>,
}

impl OAuthClient {
    /// You name the issuer, so that no card can send the secret elsewhere. The token endpoint is
    /// the card's if that is at the issuer's origin, or else in the issuer's discovery document.
    pub fn new(
        issuer: impl Into<String>,
        id: impl Into<String>,
        secret: impl Into<Secret>,
    ) -> Self {
        Self { issuer: issuer.into(), id: id.into(), secret: secret.into(), parameters: Vec::new() }
    }

    /// Adds a parameter to each request for a token, such as `audience` or `resource`. A `scope`
    /// replaces the scopes that the card lists.
    pub fn parameter(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.parameters.push((name.into(), value.into()));
        self
    }

    /// How to get tokens for a scheme, or what is missing for that.
    pub(super) fn fetcher(
        &self,
        scheme: &SecurityScheme,
        scopes: &[String],
        http: &Http,
    ) -> Result<Box<Fetch>, String> {
        let issuer = parse_address(&self.issuer).map_err(|_| "an issuer that is a URL")?;
        let (token_url, document) = match scheme {
            SecurityScheme::OAuth2(oauth) => {
                (oauth.flows.client_credentials.as_ref().and_then(|f| f.token_url.as_ref()), None)
            }
            SecurityScheme::OpenIdConnect(oidc) => (None, Some(&oidc.open_id_connect_url)),
            _ => (None, None),
        };
        let at_issuer = |url: &String| match Url::parse(url) {
            Ok(url) if same_origin(&issuer, &url) => Ok(url),
            _ => Err(format!("a client of the issuer at {url:?}")),
        };
        let (token_url, _) =
            (token_url.map(at_issuer).transpose()?, document.map(at_issuer).transpose()?);

        let mut client = self.clone();
        if !scopes.is_empty() && client.parameters.iter().all(|(name, _)| name != "scope") {
            client = client.parameter("scope", scopes.join(" "));
        }
        let http = http.clone();
        Ok(Box::new(move || {
            let (client, http, issuer, token_url) =
                (client.clone(), http.clone(), issuer.clone(), token_url.clone());
            Box::pin(within(
                Some(PATIENCE),
                async move { client.fetch(&http, issuer, token_url).await },
            ))
        }))
    }

    async fn fetch(
        self,
        http: &Http,
        mut issuer: Url,
        token_url: Option<Url>,
    ) -> Result<Token, Error> {
        let url = match token_url {
            Some(url) => url,
            None => {
                crate::http::append_path(&mut issuer, "/.well-known/openid-configuration");
                let document =
                    exchange(http, Method::GET, issuer, HeaderMap::new(), String::new()).await?;
                parse_address(document["token_endpoint"].as_str().unwrap_or_default())?
            }
        };
        let escaped =
            |text: &str| String::from_iter(form_urlencoded::byte_serialize(text.trim().as_bytes()));
        let pair = format!("{}:{}", escaped(&self.id), escaped(self.secret.expose()));
        let headers = HeaderMap::from_iter([
            (
                AUTHORIZATION,
                secret_header(&format!(
                    "Basic {}",
                    base64::engine::general_purpose::STANDARD.encode(pair)
                ))?,
            ),
            (CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded")),
        ]);
        let form = self.parameter("grant_type", "client_credentials").parameters;
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();

        let answer = exchange(http, Method::POST, url, headers, form).await?;
        let secret = answer["access_token"]
            .as_str()
            .ok_or_else(|| Error::invalid("the issuer gave no access_token"))?;
        let seconds =
            answer["expires_in"].as_u64().or_else(|| answer["expires_in"].as_str()?.parse().ok());
        Ok(Token { secret: secret.into(), expires_in: seconds.map(Duration::from_secs) })
    }
}

async fn exchange(
    http: &Http,
    method: Method,
    url: Url,
    mut headers: HeaderMap,
    body: String,
) -> Result<Value, Error> {
    headers.insert(ACCEPT, HeaderValue::from_static("application/json"));
    let (response, url) = http
        .send(Request { method, url, version: Default::default(), headers, body: body.into() })
        .await?;
    let (head, body) = response.into_parts();
    let answer: Value =
        serde_json::from_slice(&read(body, 1 << 20, PATIENCE).await?).unwrap_or_default();
    if head.status.is_success() {
        return Ok(answer);
    }
    // Only the error's code is shown, since the rest may quote what was sent.
    let kind = if head.status.is_server_error() {
        ErrorKind::Unavailable
    } else {
        ErrorKind::Unauthenticated
    };
    let code = answer["error"].as_str().unwrap_or_default();
    Err(a2a_types::Error::new(
        kind,
        format!("{} answered with HTTP {} {code:.60?}", shown(&url), head.status),
    )
    .into())
}
