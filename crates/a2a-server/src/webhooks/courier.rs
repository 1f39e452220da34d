//! One webhook request.

use std::time::Duration;

use a2a_types::{Error, Json, Timestamp, Version, Webhook, header};
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use url::Url;

use super::Webhooks;
use super::address::Rules;
use super::lanes::Lanes;
use crate::runtime::{Courier, Failure, Letter};
use crate::{AgentError, BoxFuture, Limits};

pub(super) struct Http {
    settings: Webhooks,
    rules: Rules,
    lanes: Lanes,
    timeout: Duration,
    /// Made when first needed, since it loads the platform's trusted roots.
    client: std::sync::OnceLock<Result<reqwest::Client, String>>,
}

impl Http {
    pub(super) fn new(rules: Rules, settings: Webhooks, limits: &Limits) -> Self {
        let (lanes, timeout) = (Lanes::new(limits.webhook_requests), limits.webhook_timeout);
        Self { settings, rules, lanes, timeout, client: Default::default() }
    }

    fn client(&self) -> Result<&reqwest::Client, &String> {
        let build = || {
            let builder =
                reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
            let builder = builder.dns_resolver(self.rules.clone()).timeout(self.timeout);
            builder
                .pool_idle_timeout(Duration::from_secs(4))
                .build()
                .map_err(|error| error.to_string())
        };
        self.client.get_or_init(build).as_ref()
    }

    /// Where to post, or `None` if the filter drops it.
    fn target(&self, webhook: &Webhook) -> Result<Option<Url>, Error> {
        let url =
            Url::parse(&webhook.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| Error::invalid("url", "must be an http or https URL"))?;
        if self.settings.filter.as_ref().is_some_and(|passes| !passes(&url)) {
            return Ok(None);
        } else if !self.rules.allow_url(&url) {
            return Err(Error::invalid("url", "must have a public address"));
        }
        Ok(Some(url))
    }

    fn request(&self, letter: &Letter, url: Url) -> Result<reqwest::Request, Error> {
        let (version, now) =
            (letter.config.version, (Timestamp::now().nanos() / 1_000_000_000) as i64);
        let mut headers = credentials(&letter.config.webhook)?;
        let media_type =
            if version == Version::V1_0 { "application/a2a+json" } else { "application/json" };
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
        headers.insert(header::VERSION, HeaderValue::from_static(version.as_str()));
        headers.insert(header::WEBHOOK_ID, secret("id", letter.id)?);
        headers.insert(header::WEBHOOK_TIMESTAMP, now.into());
        if let Some(parent) = &letter.config.trace {
            headers.insert("traceparent", secret("traceparent", parent)?);
        }
        if let Some(key) = &self.settings.key {
            let token = key.sign_webhook(letter.id, now, &letter.body);
            headers.insert(header::WEBHOOK_SIGNATURE, secret("signature", &token)?);
            // A receiver that asked for a bearer token and gave none expects the agent's own.
            let asked =
                letter.config.webhook.authentication.as_ref().filter(|a| a.credentials.is_none());
            if asked.is_some_and(|asked| asked.scheme.eq_ignore_ascii_case("bearer")) {
                headers.insert(AUTHORIZATION, secret("signature", &format!("Bearer {token}"))?);
            }
        }
        let mut request = reqwest::Request::new(http::Method::POST, url);
        (*request.headers_mut(), *request.body_mut()) = (headers, Some(letter.body.clone().into()));
        Ok(request)
    }
}

fn secret(field: &str, text: &str) -> Result<HeaderValue, Error> {
    let mut value = HeaderValue::from_str(text)
        .map_err(|_| Error::invalid(field, "must not hold control characters"))?;
    value.set_sensitive(true);
    Ok(value)
}

/// The headers that the webhook's owner asked for.
fn credentials(webhook: &Webhook) -> Result<HeaderMap, Error> {
    let mut headers = HeaderMap::new();
    if let Some(token) = &webhook.token {
        headers.insert(header::WEBHOOK_TOKEN, secret("token", token.expose())?);
    }
    if let Some(authentication) = &webhook.authentication {
        // A scheme is a token, as a header's name is.
        let scheme = &authentication.scheme;
        HeaderName::try_from(scheme).map_err(|_| {
            Error::invalid("authentication.scheme", "must be one word, such as Bearer")
        })?;
        if let Some(credentials) = &authentication.credentials {
            headers.insert(
                AUTHORIZATION,
                secret(
                    "authentication.credentials",
                    &format!("{scheme} {}", credentials.expose()),
                )?,
            );
        }
    }
    Ok(headers)
}

fn failure(reason: impl ToString, is_final: bool) -> Failure {
    Failure { reason: reason.to_string(), retry_after: Duration::ZERO, is_final }
}

impl Courier for Http {
    fn check(&self, webhook: &Webhook) -> Result<(), Error> {
        // An HTTP client would turn those into a header that nobody asked for, or drop them.
        if Url::parse(&webhook.url)
            .is_ok_and(|url| !url.username().is_empty() || url.password().is_some())
        {
            return Err(Error::invalid(
                "url",
                "must not hold credentials: give them as authentication",
            ));
        }
        self.target(webhook).and(credentials(webhook)).map(drop)
    }

    fn turn<'a>(
        &'a self,
        webhook: &'a Webhook,
        failing: bool,
    ) -> BoxFuture<'a, Box<dyn Send + Sync>> {
        Box::pin(async move { Box::new(self.lanes.enter(&webhook.url, failing).await) as _ })
    }

    fn post<'a>(&'a self, letter: Letter<'a>) -> BoxFuture<'a, Result<(), Failure>> {
        Box::pin(async move {
            // The rules are applied again, since they may have changed since it was registered.
            let Some(url) =
                self.target(&letter.config.webhook).map_err(|error| failure(error, true))?
            else {
                return Ok(());
            };
            let request = self.request(&letter, url).map_err(|error| failure(error, true))?;
            let response =
                self.client().map_err(|error| failure(error, false))?.execute(request).await;
            let mut response =
                response.map_err(|error| failure(AgentError::from(error.without_url()), false))?;
            let (status, retry_after) =
                (response.status(), header::retry_after(response.headers()).unwrap_or_default());
            // Reading a short answer to its end lets the connection be used again.
            if response.content_length().is_some_and(|length| length <= 4096) {
                while let Ok(Some(_)) = response.chunk().await {}
            }
            let failed = Failure {
                retry_after,
                ..failure(format_args!("HTTP {status}"), status == StatusCode::GONE)
            };
            if status.is_success() { Ok(()) } else { Err(failed) }
        })
    }

    fn jwks(&self) -> Option<Json> {
        self.settings.key.as_ref().map(|key| key.jwks())
    }
}
