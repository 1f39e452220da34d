//! The service inside the layers, which hands a request to its binding.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::task::{Context, Poll};

use a2a_types::{Error, ErrorKind, Version, header};
use http::header::{ALLOW, CONTENT_TYPE, WWW_AUTHENTICATE};
use http::request::Parts;
use http::{HeaderValue, Method, Request, Response, StatusCode};
use tower_service::Service;

use super::respond::{refuse, refuse_with};
use super::{Body, CardEndpoint, Origin, jsonrpc, query_parameter, read};
use crate::auth::AuthLayer;
use crate::extension::ExtensionsLayer;
use crate::{BoxError, BoxFuture, Call, Handler};

/// What all clones of a server have in common.
pub(crate) struct Shared {
    pub(crate) handler: Handler,
    pub(crate) card: CardEndpoint,
    pub(crate) origin: Origin,
    pub(crate) auth: Option<AuthLayer>,
    pub(crate) extensions: ExtensionsLayer,
    /// The bytes of all request bodies that are being read.
    pub(crate) reading: AtomicUsize,
}

#[derive(Clone)]
pub(crate) struct Endpoint {
    pub(crate) shared: Arc<Shared>,
    pub(crate) local: bool,
}

impl Endpoint {
    pub(super) fn call(&self, parts: Parts, version: Version) -> Call {
        Call { local: self.local, ..Call::new(parts, version) }
    }

    async fn route<B>(&self, parts: Parts, body: B) -> Response<Body>
    where
        B: http_body::Body<Error: Into<BoxError>>,
    {
        let refusal =
            |status, kind, text: &str| refuse_with(status, &parts, &Error::new(kind, text));
        if !matches!(self.shared.origin.inner_path(parts.uri.path()), "" | "/") {
            return refusal(
                StatusCode::NOT_FOUND,
                ErrorKind::MethodNotFound,
                "there is no such path",
            );
        } else if parts.method != Method::POST {
            let text = "POST a JSON-RPC request here, or GET .well-known/agent-card.json below it";
            let mut refusal =
                refusal(StatusCode::METHOD_NOT_ALLOWED, ErrorKind::InvalidRequest, text);
            refusal.headers_mut().insert(ALLOW, HeaderValue::from_static("POST"));
            return refusal;
        } else if !declares_json(&parts) {
            // A web page can post plain text to any address, but JSON only where CORS lets it.
            let text = "the Content-Type must be application/json";
            return refusal(StatusCode::UNSUPPORTED_MEDIA_TYPE, ErrorKind::InvalidRequest, text);
        }
        match read::read(body, self.shared.handler.limits(), &self.shared.reading).await {
            Ok(body) => jsonrpc::respond(self, parts, body).await,
            Err(error) => refuse(&parts, &error),
        }
    }
}

impl<B> Service<Request<B>> for Endpoint
where
    B: http_body::Body<Data: Send, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let (endpoint, (parts, body)) = (self.clone(), request.into_parts());
        Box::pin(async move {
            let mut response = endpoint.route(parts, body).await;
            if response.status() == StatusCode::UNAUTHORIZED {
                let challenge =
                    crate::auth::challenge(&endpoint.shared.handler.0.card.security_schemes);
                response.headers_mut().insert(WWW_AUTHENTICATE, challenge);
            }
            Ok(response)
        })
    }
}

fn declares_json(request: &Parts) -> bool {
    let value = request.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let essence = value.and_then(|value| value.split(';').next()).unwrap_or_default().trim();
    ["application/json", "application/a2a+json"]
        .iter()
        .any(|json| essence.eq_ignore_ascii_case(json))
}

/// The version that the `A2A-Version` header or query parameter names.
pub(super) fn declared_version(request: &Parts) -> Result<Option<Version>, Error> {
    let header =
        request.headers.get(header::VERSION).map(|v| String::from_utf8_lossy(v.as_bytes()));
    let named = header.or_else(|| query_parameter(&request.uri, "A2A-Version"));
    named.filter(|version| !version.trim().is_empty()).map(|version| version.parse()).transpose()
}
