//! The receiving end of webhooks.

use std::collections::HashSet;
use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use a2a_types::dialect::Dialect;
use a2a_types::jws::KeySet;
use a2a_types::{Event, Op, Response, Secret, Timestamp, WEBHOOK_KEYS_PATH, header, read_json};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::{HeaderMap, Method, Request, StatusCode};
use http_body_util::{BodyExt, Empty};
use sha2::{Digest, Sha256};
use tokio::sync::{mpsc, oneshot};

use crate::http::{refusal, within};
use crate::{BoxError, Client, Error, Limits};

/// A request whose time is further from this clock's is refused, in seconds.
const FRESH: u64 = 300;

/// Repeats are recognised among at least this many requests.
const REMEMBERED: usize = 50_000;

impl Client {
    /// The public keys that an agent of this SDK signs its webhooks with, for [`Proof::signature`].
    pub async fn webhook_keys(&self) -> Result<KeySet, Error> {
        let (mut url, limits) = (self.target().url.clone(), &self.target().limits);
        crate::http::append_path(&mut url, WEBHOOK_KEYS_PATH);
        url.set_query(None);
        let (version, headers, body) = Default::default();
        let request = crate::http::Request { method: Method::GET, url, version, headers, body };
        let (response, _) =
            within(Some(limits.idle_timeout), self.target().http.send(request)).await?;
        let (head, body) = response.into_parts();
        let body = crate::http::read(body, limits.card_bytes, limits.idle_timeout).await?;
        if !head.status.is_success() {
            return Err(refusal(head.status, &head.headers, &body, None));
        }
        KeySet::from_jwks(&String::from_utf8_lossy(&body)).map_err(Error::invalid)
    }
}

/// What a request must prove. It must pass every check that is set.
#[derive(Clone, Debug)]
#[must_use]
pub struct Proof {
    token: Option<Secret>,
    keys: Option<KeySet>,
}

impl Proof {
    /// The secret that you gave the webhook: as its `token`, or as the `credentials` of its
    /// `authentication`, which is all that an agent of protocol 1.0 has to send.
    pub fn token(token: impl Into<Secret>) -> Self {
        Self { token: Some(token.into()), keys: None }
    }

    /// A signature by one of the agent's keys. That shows which agent sent it, and not for whom: any
    /// of its callers could have given it your URL, so add a token or check the task's id.
    pub fn signature(keys: KeySet) -> Self {
        Self { token: None, keys: Some(keys) }
    }

    /// The token as well.
    pub fn and_token(self, token: impl Into<Secret>) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    /// Whether the headers are worth reading a body for. Hashes are compared, so that the time
    /// taken says nothing of the token.
    fn admits(&self, headers: &HeaderMap) -> bool {
        let credentials =
            text(headers, "authorization").and_then(|value| Some(value.split_once(' ')?.1));
        let given = [
            headers.get(header::WEBHOOK_TOKEN).map(|token| token.as_bytes()),
            credentials.map(str::as_bytes),
        ];
        let mut given =
            given.into_iter().flatten().filter(|given| !given.is_empty()).map(Sha256::digest);
        self.token
            .as_ref()
            .is_none_or(|token| given.any(|given| given == Sha256::digest(token.expose())))
            && (self.keys.is_none() || signature(headers).is_some())
    }

    /// The request's id, if it is genuine and fresh.
    fn verify(&self, headers: &HeaderMap, body: &[u8]) -> Option<Option<String>> {
        let (id, time) = match &self.keys {
            Some(keys) => keys
                .verify_webhook(signature(headers)?, body)
                .ok()
                .map(|(id, time)| (id, Some(time)))?,
            None => {
                let time =
                    text(headers, header::WEBHOOK_TIMESTAMP).map(str::parse).transpose().ok()?;
                (text(headers, header::WEBHOOK_ID).map(Into::into), time)
            }
        };
        let now = (Timestamp::now().nanos() / 1_000_000_000) as i64;
        time.is_none_or(|time| now.abs_diff(time) <= FRESH).then_some(id)
    }
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn signature(headers: &HeaderMap) -> Option<&str> {
    text(headers, header::WEBHOOK_SIGNATURE)
        .or_else(|| text(headers, "authorization")?.strip_prefix("Bearer "))
}

type Arrival = (Event, Option<String>, oneshot::Sender<()>);

/// A tower service that takes an agent's webhooks, in any version.
///
/// ```
/// use a2a_client::webhooks::{Proof, Receiver};
///
/// let (receiver, mut events) = Receiver::new(Proof::token("s3cret"));
/// let app: axum::Router = axum::Router::new().route_service("/hook", receiver);
/// # let _ = async {
/// while let Some(event) = events.next().await {
///     println!("{event:?}");
/// }
/// # };
/// ```
#[derive(Clone, Debug)]
pub struct Receiver {
    proof: Arc<Proof>,
    arrivals: mpsc::Sender<Arrival>,
}

/// The events that a [`Receiver`] has accepted, without repeats. An agent is told that its request
/// arrived only once the event has been taken from here. Before 1.0, each is the whole task.
pub struct Notifications {
    arrivals: mpsc::Receiver<Arrival>,
    /// The newer ids, and those before them.
    seen: [HashSet<u128>; 2],
}

impl Receiver {
    /// The service, and the events that it accepts.
    pub fn new(proof: Proof) -> (Self, Notifications) {
        let (sender, arrivals) = mpsc::channel(64);
        (
            Self { proof: proof.into(), arrivals: sender },
            Notifications { arrivals, seen: Default::default() },
        )
    }

    async fn receive(self, request: Request<crate::http::Body>) -> Result<(), StatusCode> {
        let (head, body) = request.into_parts();
        if head.method != Method::POST {
            return Err(StatusCode::METHOD_NOT_ALLOWED);
        } else if !self.proof.admits(&head.headers) {
            return Err(StatusCode::UNAUTHORIZED);
        }
        let body =
            crate::http::read(body, Limits::default().reply_bytes, Duration::from_secs(30)).await;
        let body = body.map_err(|e| {
            if let Error::TooLarge(_) = e {
                StatusCode::PAYLOAD_TOO_LARGE
            } else {
                StatusCode::BAD_REQUEST
            }
        })?;
        let id = self.proof.verify(&head.headers, &body).ok_or(StatusCode::UNAUTHORIZED)?;

        let read = |dialect: Dialect| {
            read_json(str::from_utf8(&body).ok()?, dialect.response_reader(Op::Send)).ok()
        };
        let Some(Response::Event(event)) = read(Dialect::V1_0).or_else(|| read(Dialect::V0_3))
        else {
            return Err(StatusCode::BAD_REQUEST);
        };
        let (taken, is_taken) = oneshot::channel();
        let _ = self.arrivals.send((event, id, taken)).await;
        is_taken.await.map_err(|_| StatusCode::SERVICE_UNAVAILABLE)
    }
}

impl<B> tower_service::Service<Request<B>> for Receiver
where
    B: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    type Response = http::Response<Empty<Bytes>>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let received = self.clone().receive(
            request.map(|body| body.map_err(|e| Error::Transport(e.into())).boxed_unsync()),
        );
        Box::pin(async {
            let mut response = http::Response::default();
            *response.status_mut() = received.await.err().unwrap_or(StatusCode::NO_CONTENT);
            Ok(response)
        })
    }
}

impl Notifications {
    /// The next event, or `None` once every clone of the receiver has been dropped.
    pub async fn next(&mut self) -> Option<Event> {
        futures_util::StreamExt::next(self).await
    }

    fn is_new(&mut self, id: &str) -> bool {
        let id = u128::from_be_bytes(std::array::from_fn({
            let hash = Sha256::digest(id);
            move |i| hash[i]
        }));
        if self.seen[0].len() >= REMEMBERED {
            self.seen = [HashSet::new(), std::mem::take(&mut self.seen[0])];
        }
        !self.seen[1].contains(&id) && self.seen[0].insert(id)
    }
}

impl futures_util::Stream for Notifications {
    type Item = Event;

    fn poll_next(mut self: std::pin::Pin<&mut Self>, cx: &mut Context) -> Poll<Option<Event>> {
        while let Some((event, id, taken)) = ready!(self.arrivals.poll_recv(cx)) {
            let _ = taken.send(());
            if id.is_none_or(|id| self.is_new(&id)) {
                return Poll::Ready(Some(event));
            }
        }
        Poll::Ready(None)
    }
}

impl fmt::Debug for Notifications {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Notifications").finish_non_exhaustive()
    }
}
