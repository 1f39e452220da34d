//! HTTP for the card and the JSON bindings, over reqwest or any tower service.

mod origin;
mod sse;
mod stack;

use std::future::poll_fn;
use std::sync::Arc;
use std::time::Duration;

use a2a_types::ErrorKind;
use bytes::Bytes;
use futures_util::future::{BoxFuture, poll_immediate};
use http::header::LOCATION;
use http::{HeaderMap, Method, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
pub(crate) use origin::{is_loopback, is_public_header, same_origin, shown};
pub(crate) use sse::Parser;
pub(crate) use stack::Stack;
use tower_service::Service;
use url::Url;

use crate::{BoxError, Error};

pub(crate) type Body = UnsyncBoxBody<Bytes, Error>;
pub(crate) type Response = http::Response<Body>;

#[derive(Clone)]
pub(crate) struct Request {
    pub(crate) method: Method,
    pub(crate) url: Url,
    /// HTTP/2 says that no other version will do.
    pub(crate) version: http::Version,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
}

type Exchange = dyn Fn(Request) -> BoxFuture<'static, Result<Response, Error>> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Http {
    exchange: Arc<Exchange>,
    /// Whether the caller made or configured this stack, which may then add credentials unseen.
    pub(crate) opaque: bool,
}

impl Http {
    fn new(
        exchange: impl Fn(Request) -> BoxFuture<'static, Result<Response, Error>>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        Self { exchange: Arc::new(exchange), opaque: true }
    }

    pub(crate) fn opaque(self, opaque: bool) -> Self {
        Self { opaque, ..self }
    }

    /// `client` gives the client to use for a request.
    pub(crate) fn reqwest(
        client: impl Fn(&reqwest::Request) -> reqwest::Result<reqwest::Client> + Send + Sync + 'static,
    ) -> Self {
        Self::new(move |Request { method, url, version, headers, body }| {
            let mut request = reqwest::Request::new(method, url);
            (*request.headers_mut(), *request.version_mut()) = (headers, version);
            *request.body_mut() = (!body.is_empty()).then(|| body.into());
            let response = client(&request).map(|client| client.execute(request));
            Box::pin(async move {
                let response =
                    http::Response::from(response.map_err(failure)?.await.map_err(failure)?);
                Ok(response.map(|body| body.map_err(failure).boxed_unsync()))
            })
        })
    }

    /// A caller's own client. One that follows redirects would take API keys along, and is refused.
    pub(crate) fn given(client: reqwest::Client) -> Self {
        // reqwest shows its policy nowhere else.
        if format!("{client:?}").contains(&format!("{:?}", reqwest::redirect::Policy::none())) {
            return Self::reqwest(move |_| Ok(client.clone()));
        }
        let problem =
            "build the client for http_client with .redirect(reqwest::redirect::Policy::none())";
        Self::new(move |_| Box::pin(std::future::ready(Err(Error::Config(problem.into())))))
    }

    pub(crate) fn service<S, B>(service: S) -> Self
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
        fn broke(error: impl Into<BoxError>) -> Error {
            Error::Transport(error.into())
        }
        Self::new(move |Request { method, url, version, headers, body }| {
            let mut service = service.clone();
            Box::pin(async move {
                let request =
                    http::Request::builder().method(method).version(version).uri(url.as_str());
                let mut request = request.body(Full::new(body)).map_err(broke)?;
                *request.headers_mut() = headers;
                poll_fn(|cx| service.poll_ready(cx)).await.map_err(broke)?;
                let response = service.call(request).await.map_err(broke)?;
                Ok(response.map(|body| body.map_err(broke).boxed_unsync()))
            })
        })
    }

    /// Sends a request and follows its redirects. No header that could be a credential leaves its
    /// origin. Returns the response, and the URL that gave it.
    pub(crate) async fn send(&self, mut request: Request) -> Result<(Response, Url), Error> {
        for _ in 0..5 {
            let response = (self.exchange)(request.clone()).await?;
            let follows = match response.status().as_u16() {
                307 | 308 => true,
                301..=303 => request.method == Method::GET,
                _ => false,
            };
            let location =
                follows.then(|| response.headers().get(LOCATION)?.to_str().ok()).flatten();
            let Some(url) = location.and_then(|location| request.url.join(location).ok()) else {
                return Ok((response, request.url));
            };
            if !same_origin(&request.url, &url) {
                let kept = request.headers.iter().filter(|(name, _)| is_public_header(name));
                request.headers = kept.map(|(name, value)| (name.clone(), value.clone())).collect();
                // A key in the query must not travel either, even if the redirect repeats it.
                if self.opaque || (request.url.query().is_some() && url.query().is_some()) {
                    let to = shown(&url);
                    return Err(Error::Config(format!(
                        "refusing a redirect that may take credentials to {to}"
                    )));
                }
            }
            request.url = url;
        }
        Err(Error::invalid("too many redirects"))
    }
}

/// The URL is left out, since its query may hold a key.
fn failure(error: reqwest::Error) -> Error {
    match error.url().filter(|_| error.is_connect()).map(|url| url.origin().ascii_serialization()) {
        Some(origin) => Error::Connect { origin, source: error.without_url().into() },
        None if error.is_builder() => Error::Other(error.without_url().into()),
        None => Error::Transport(error.without_url().into()),
    }
}

/// Fails if `future` takes longer than `limit`.
pub(crate) async fn within<T>(
    limit: Option<Duration>,
    future: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    match limit {
        Some(limit) => {
            tokio::time::timeout(limit, future).await.map_err(|_| Error::Timeout(limit))?
        }
        None => future.await,
    }
}

/// The body's next bytes, or `None` at its end.
pub(crate) async fn next_chunk(
    body: &mut Body,
    idle: Option<Duration>,
) -> Result<Option<Bytes>, Error> {
    // What has already arrived needs no timer.
    let frame = match poll_immediate(body.frame()).await {
        Some(frame) => frame.transpose()?,
        None => within(idle, async { body.frame().await.transpose() }).await?,
    };
    Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
}

/// A whole body of at most `limit` bytes.
pub(crate) async fn read(mut body: Body, limit: usize, idle: Duration) -> Result<Vec<u8>, Error> {
    if http_body::Body::size_hint(&body).lower() > limit as u64 {
        return Err(Error::TooLarge(limit));
    }
    let mut all = Vec::new();
    while let Some(chunk) = next_chunk(&mut body, Some(idle)).await? {
        if all.len() + chunk.len() > limit {
            return Err(Error::TooLarge(limit));
        }
        all.extend_from_slice(&chunk);
    }
    Ok(all)
}

/// The error for a response that is not a success. `sent` is the A2A error in its body, if any.
pub(crate) fn refusal(
    status: StatusCode,
    headers: &HeaderMap,
    body: &[u8],
    sent: Option<a2a_types::Error>,
) -> Error {
    let excerpt = || String::from_utf8_lossy(&body[..body.len().min(200)]).trim().to_owned();
    let error = match (sent, ErrorKind::from_http_status(status.as_u16())) {
        (Some(sent), Some(kind)) if sent.kind() != kind => {
            a2a_types::Error::new(kind, sent.message())
        }
        (Some(sent), _) => sent,
        (None, Some(kind)) => {
            a2a_types::Error::new(kind, format!("HTTP {status}: {:?}", excerpt()))
        }
        (None, None) => return Error::Http { status, excerpt: excerpt() },
    };
    let wait = a2a_types::header::retry_after(headers);
    Error::Agent(wait.into_iter().fold(error, a2a_types::Error::retry_in))
}

/// Puts `path`, which begins with a slash, below the URL's own.
pub(crate) fn append_path(url: &mut Url, path: &str) {
    url.set_path(&format!("{}{path}", url.path().trim_end_matches('/')));
}
