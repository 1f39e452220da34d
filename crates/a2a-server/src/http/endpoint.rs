//! The service inside the layers, which hands a request to its binding.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::task::{Context, Poll};

use a2a_types::rest::Route;
use a2a_types::{Binding, Error, ErrorKind};
use http::header::{ALLOW, CONTENT_TYPE, WWW_AUTHENTICATE};
use http::request::Parts;
use http::{HeaderValue, Method, Request, Response, StatusCode};
use tower_service::Service;

use super::envelope::{A2A_JSON, refuse, refuse_with};
use super::{Body, CardEndpoint, json, read};
use crate::auth::AuthLayer;
use crate::extension::ExtensionsLayer;
use crate::handler::declared_version;
use crate::mount::DynMount;
use crate::{BoxError, BoxFuture, Call, Handler};

/// What all clones of a server have in common.
pub(crate) struct Shared {
    pub(crate) handler: Handler,
    pub(crate) card: CardEndpoint,
    #[cfg(feature = "tls")]
    pub(crate) tls: Option<tokio_rustls::TlsAcceptor>,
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
    /// Large values are passed by reference or in a box from here on, since each async function
    /// keeps a copy of its arguments, and a small future is much quicker to allocate.
    async fn route<B>(&self, call: &mut Call, body: B) -> Result<Response<Body>, Response<Body>>
    where
        B: http_body::Body<Error: Into<BoxError>>,
    {
        let Shared { handler, reading, .. } = &*self.shared;
        let uri = call.parts.uri.clone();
        let binding = self.choose(&call.parts, handler.0.origin.inner_path(uri.path()))?;
        let read = read::read(body, handler.limits(), reading);
        let body = read.await.map_err(|error| refuse(&call.parts, &error))?;
        let (operation, responder) = match binding {
            Chosen::Mount(mount) => {
                let call = std::mem::replace(call, Call::new(Request::new(()).into_parts().0));
                return Ok(mount.call(handler, call, body).await);
            }
            // A web page can post plain text to any address, but JSON only where CORS lets it.
            _ if !body.is_empty() && !declares_json(&call.parts) => {
                let error = Error::new(
                    ErrorKind::InvalidRequest,
                    "the Content-Type must be application/json",
                );
                return Err(refuse_with(StatusCode::UNSUPPORTED_MEDIA_TYPE, &call.parts, &error));
            }
            Chosen::JsonRpc => json::jsonrpc(call, body)?,
            Chosen::Rest(route) => json::rest(call, *route, body)?,
        };
        call.takes_json = true;
        let answer = handler.answer(call, operation).await;
        Ok(responder.respond(answer, call.version, handler.limits()))
    }

    fn choose<'a>(&'a self, parts: &Parts, path: &'a str) -> Result<Chosen<'a>, Response<Body>> {
        let offer = &self.shared.handler.0.offer;
        let rest = || {
            Route::find(parts.method.as_str(), path, declared_version(parts).unwrap_or_default())
        };
        let refusal =
            |status, kind, text: &str| refuse_with(status, parts, &Error::new(kind, text));
        if let Some(mount) = offer.mounts.iter().find(|mount| mount.takes(parts)) {
            Ok(Chosen::Mount(&**mount))
        } else if matches!(path, "" | "/") && offer.bindings.contains(&Binding::JsonRpc) {
            if parts.method == Method::POST {
                return Ok(Chosen::JsonRpc);
            }
            let text = "POST a JSON-RPC request here, or GET .well-known/agent-card.json below it";
            let mut refusal =
                refusal(StatusCode::METHOD_NOT_ALLOWED, ErrorKind::InvalidRequest, text);
            refusal.headers_mut().insert(ALLOW, HeaderValue::from_static("POST"));
            Err(refusal)
        } else if let Some(route) = rest().filter(|_| offer.bindings.contains(&Binding::Rest)) {
            Ok(Chosen::Rest(route.into()))
        } else {
            Err(refusal(
                StatusCode::NOT_FOUND,
                ErrorKind::MethodNotFound,
                "there is no such method and path",
            ))
        }
    }
}

enum Chosen<'a> {
    JsonRpc,
    Rest(Box<Route<'a>>),
    Mount(&'a dyn DynMount),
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
        let mut call = Box::new(Call { local: self.local, ..Call::new(parts) });
        Box::pin(async move {
            let (Ok(mut response) | Err(mut response)) = endpoint.route(&mut call, body).await;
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
    ["application/json", A2A_JSON].iter().any(|json| essence.eq_ignore_ascii_case(json))
}
