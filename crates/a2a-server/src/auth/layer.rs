//! The tower layer that authenticates requests.

use std::fmt;
use std::sync::Arc;
use std::task::{Context, Poll};

use a2a_types::{Error, ErrorKind};
use bytes::Bytes;
use http::header::WWW_AUTHENTICATE;
use http::request::Parts;
use http::{HeaderValue, Request, Response};
use tower_layer::Layer;
use tower_service::Service;

use super::{Authenticator, Principal, challenge};
use crate::{Body, BoxError, BoxFuture};

/// Authenticates every request to any service, and puts its [`Principal`] in the request's
/// extensions. Other requests get 401.
///
/// ```
/// use a2a_server::auth::{ApiKeys, AuthLayer, Principal};
/// use axum::{Extension, Router, routing::get};
///
/// let whoami = async |Extension(caller): Extension<Principal>| caller.subject().to_owned();
/// let keys = ApiKeys::header("X-API-Key").key("s3cret-of-ada", "ada");
/// let app: Router = Router::new().route("/whoami", get(whoami)).layer(AuthLayer::new(keys));
/// ```
#[derive(Clone)]
pub struct AuthLayer {
    authenticator: Arc<dyn DynAuthenticator>,
    challenge: HeaderValue,
    public_cards: bool,
}

trait DynAuthenticator: Send + Sync {
    fn authenticate<'a>(&'a self, request: &'a Parts) -> BoxFuture<'a, Result<Principal, Error>>;
}

impl<A: Authenticator> DynAuthenticator for A {
    fn authenticate<'a>(&'a self, request: &'a Parts) -> BoxFuture<'a, Result<Principal, Error>> {
        Box::pin(Authenticator::authenticate(self, request))
    }
}

impl AuthLayer {
    /// A layer that asks `authenticator`.
    pub fn new(authenticator: impl Authenticator) -> Self {
        let challenge = challenge(&authenticator.security().schemes);
        Self { authenticator: Arc::new(authenticator), challenge, public_cards: false }
    }

    /// Lets anybody get a path that ends in the well-known name of a card or of public keys. Use it when the layer
    /// wraps agents, whose callers learn from the card how to authenticate.
    #[must_use]
    pub fn public_cards(self) -> Self {
        Self { public_cards: true, ..self }
    }

    /// Adds the principal to the request, or gives the refusal to send.
    async fn admit(&self, parts: &mut Parts) -> Option<Response<Body>> {
        if self.public_cards && crate::http::card_request(&parts.method, parts.uri.path()).is_some()
        {
            return None;
        }
        let error = match self.authenticator.authenticate(parts).await {
            Ok(principal) => return parts.extensions.insert(principal).and(None),
            Err(error) => error,
        };
        let mut refusal = crate::http::refuse(parts, &error);
        if error.kind() == ErrorKind::Unauthenticated {
            refusal.headers_mut().insert(WWW_AUTHENTICATE, self.challenge.clone());
        }
        Some(refusal)
    }
}

impl fmt::Debug for AuthLayer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("AuthLayer").field("challenge", &self.challenge).finish_non_exhaustive()
    }
}

impl<S> Layer<S> for AuthLayer {
    type Service = Auth<S>;

    fn layer(&self, inner: S) -> Auth<S> {
        Auth { inner, layer: self.clone() }
    }
}

/// The service that [`AuthLayer`] makes.
#[derive(Clone, Debug)]
pub struct Auth<S> {
    inner: S,
    layer: AuthLayer,
}

impl<S, In, Out> Service<Request<In>> for Auth<S>
where
    S: Service<Request<In>, Response = Response<Out>, Future: Send> + Clone + Send + 'static,
    In: Send + 'static,
    Out: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = S::Error;
    type Future = BoxFuture<'static, Result<Self::Response, S::Error>>;

    fn poll_ready(&mut self, cx: &mut Context) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, request: Request<In>) -> Self::Future {
        // The one that was polled ready goes with the request, and a clone stays.
        let fresh = self.clone();
        let Self { mut inner, layer } = std::mem::replace(self, fresh);
        Box::pin(async move {
            let (mut parts, body) = request.into_parts();
            if let Some(refusal) = layer.admit(&mut parts).await {
                return Ok(refusal);
            }
            Ok(inner.call(Request::from_parts(parts, body)).await?.map(Body::new))
        })
    }
}
