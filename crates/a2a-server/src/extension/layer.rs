//! The tower layer for the extensions header.

use std::sync::Arc;
use std::task::{Context, Poll};

use a2a_types::{AgentExtension, header};
use bytes::Bytes;
use http::{HeaderValue, Request, Response};
use tower_layer::Layer;
use tower_service::Service;

use super::RequestedExtensions;
use crate::{Body, BoxError, BoxFuture};

/// Negotiates extensions for any service.
///
/// It puts [`RequestedExtensions`] in the request, refuses one that leaves out a required
/// extension, and lists the active ones in the response under the header that the caller used.
///
/// ```
/// use a2a_server::{extension::ExtensionsLayer, types::AgentExtension};
///
/// let layer = ExtensionsLayer::new([AgentExtension::new("urn:example:citations", "Cites sources")]);
/// let app: axum::Router = axum::Router::new().layer(layer);
/// ```
#[derive(Clone, Debug)]
pub struct ExtensionsLayer {
    declared: Arc<[AgentExtension]>,
}

impl ExtensionsLayer {
    /// A layer for a service that has these extensions.
    pub fn new(declared: impl IntoIterator<Item = AgentExtension>) -> Self {
        Self { declared: declared.into_iter().collect() }
    }
}

impl<S> Layer<S> for ExtensionsLayer {
    type Service = Extensions<S>;

    fn layer(&self, inner: S) -> Extensions<S> {
        Extensions { inner, declared: self.declared.clone() }
    }
}

/// The service that [`ExtensionsLayer`] makes.
#[derive(Clone, Debug)]
pub struct Extensions<S> {
    inner: S,
    declared: Arc<[AgentExtension]>,
}

impl<S, In, Out> Service<Request<In>> for Extensions<S>
where
    S: Service<Request<In>, Response = Response<Out>, Future: Send + 'static>,
    Out: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = S::Error;
    type Future = BoxFuture<'static, Result<Self::Response, S::Error>>;

    fn poll_ready(&mut self, cx: &mut Context) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, request: Request<In>) -> Self::Future {
        let (mut parts, body) = request.into_parts();
        let used = [header::EXTENSIONS, header::X_EXTENSIONS]
            .map(|name| parts.headers.contains_key(name).then_some(name));
        if used != [None, None] {
            parts.extensions.insert(RequestedExtensions::from_headers(&parts.headers));
        }
        // A caller finds out from the card what is required, so the card requires nothing.
        if let Err(error) = RequestedExtensions::require(&parts, &self.declared)
            && crate::http::card_request(&parts.method, parts.uri.path()).is_none()
        {
            let refusal = crate::http::refuse(&parts, &error);
            return Box::pin(async { Ok(refusal) });
        }

        let active = list(RequestedExtensions::active(&parts, &self.declared));
        let response = self.inner.call(Request::from_parts(parts, body));
        Box::pin(async move {
            let mut response = response.await?.map(Body::new);
            for (name, active) in
                used.into_iter().flatten().filter_map(|name| Some((name, active.clone()?)))
            {
                // A layer further in may have listed some already.
                if response.headers_mut().append(name, active) {
                    let all = std::collections::BTreeSet::from_iter(header::extensions(
                        response.headers(),
                        name,
                    ));
                    list(all.into_iter()).map(|all| response.headers_mut().insert(name, all));
                }
            }
            Ok(response)
        })
    }
}

fn list<'a>(mut uris: impl Iterator<Item = &'a str>) -> Option<HeaderValue> {
    let first = std::borrow::Cow::Borrowed(uris.next()?);
    HeaderValue::from_str(&uris.fold(first, |list, uri| list + ", " + uri)).ok()
}
