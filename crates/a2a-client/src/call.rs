//! One call on its way through the interceptors.

use std::fmt;
use std::sync::Arc;

use a2a_types::{
    AgentCard, AgentInterface, Event, Message, Operation, Response, Secret, Version, header,
};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use http::{HeaderMap, HeaderValue};
use http_body_util::combinators::UnsyncBoxBody;

use crate::http::{Request, within};
use crate::target::{Route, Target};
use crate::{Error, Limits};

/// A request, before it is encoded.
#[derive(Clone)]
#[non_exhaustive]
pub struct Call {
    /// What is asked.
    pub operation: Operation,
    /// The HTTP headers, or gRPC metadata.
    pub headers: HeaderMap,
    /// Query parameters to add to the URL, such as an API key.
    pub query: Vec<(String, Secret)>,
    pub(crate) target: Arc<Target>,
    pub(crate) route: usize,
}

impl Call {
    /// The agent's card.
    pub fn card(&self) -> &AgentCard {
        &self.target.card
    }

    /// The interface that the call goes to. Its URL is absolute.
    pub fn interface(&self) -> &AgentInterface {
        &self.route().interface
    }

    /// The protocol version that the call is made in.
    pub fn version(&self) -> Version {
        self.route().version
    }

    /// The client's limits, of which a transport enforces those on bytes and silence.
    pub fn limits(&self) -> &Limits {
        &self.target.limits
    }

    /// The message, if this is a send.
    pub fn message_mut(&mut self) -> Option<&mut Message> {
        match &mut self.operation {
            Operation::Send(request) | Operation::Stream(request) => Some(&mut request.message),
            _ => None,
        }
    }

    /// For a transport: sends a request over the client's own HTTP stack, with this call's headers
    /// and query. The request's path, unless it is `/`, goes below the interface's URL.
    pub async fn http(
        &self,
        request: http::Request<Bytes>,
    ) -> Result<http::Response<UnsyncBoxBody<Bytes, Error>>, Error> {
        let ((head, body), mut url) = (request.into_parts(), self.target.url.clone());
        if head.uri.path() != "/" {
            crate::http::append_path(&mut url, head.uri.path());
        }
        if let Some(more) = head.uri.query() {
            url.set_query(Some(
                &url.query().map_or_else(|| more.into(), |own| format!("{own}&{more}")),
            ));
        }
        for (name, value) in &self.query {
            url.query_pairs_mut().append_pair(name, value.expose());
        }
        let mut headers = self.headers.clone();
        headers.extend(head.headers);

        // An agent may work for any time before it answers a message.
        let is_send = matches!(self.operation, Operation::Send(_) | Operation::Stream(_));
        let request = Request { method: head.method, url, version: head.version, headers, body };
        let sent = std::pin::pin!(self.target.http.send(request));
        Ok(within((!is_send).then_some(self.limits().idle_timeout), sent).await?.0)
    }

    pub(crate) fn route(&self) -> &Route {
        &self.target.routes[self.route]
    }

    /// Asks for an extension, in the header that the agent's version reads.
    pub fn request_extension(&mut self, uri: &str) -> Result<(), Error> {
        let older = self.version() < Version::V1_0;
        let name = if older { header::X_EXTENSIONS } else { header::EXTENSIONS };
        let mut uris: Vec<_> = header::extensions(&self.headers, name).collect();
        if !uris.contains(&uri) {
            uris.push(uri);
        }
        let list = HeaderValue::try_from(uris.join(","))
            .map_err(|_| Error::Config(format!("{uri:?} is not an extension's URI")))?;
        self.headers.insert(name, list);
        Ok(())
    }
}

impl fmt::Debug for Call {
    /// Any header may hold a credential, so only their names show.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Call")
            .field("operation", &self.operation)
            .field("headers", &Vec::from_iter(self.headers.keys()))
            .finish_non_exhaustive()
    }
}

/// What came back from a call.
#[derive(Debug)]
pub struct Answer {
    /// The HTTP headers, or gRPC metadata.
    pub headers: HeaderMap,
    /// The result.
    pub payload: Payload,
}

/// The result of a call.
#[expect(clippy::large_enum_variant, reason = "it is returned and matched, never kept")]
pub enum Payload {
    /// One result.
    One(Response),
    /// A stream's events.
    Stream(Events),
}

/// The events of one connection.
pub type Events = BoxStream<'static, Result<Received, Error>>;

/// An event, as a transport received it.
#[derive(Clone, Debug)]
pub struct Received {
    /// The event.
    pub event: Event,
    /// The id from which a subscription can resume, if the agent gave one.
    pub id: Option<String>,
}

impl From<Event> for Received {
    fn from(event: Event) -> Self {
        Self { event, id: None }
    }
}

impl Answer {
    /// Shows `see` the result of a send, or each event of a stream as it arrives.
    #[must_use]
    pub fn on_event(self, mut see: impl FnMut(&mut Event) + Send + 'static) -> Self {
        let payload = match self.payload {
            Payload::One(mut response) => {
                if let Response::Event(event) = &mut response {
                    see(event);
                }
                Payload::One(response)
            }
            Payload::Stream(events) => {
                let seen = events.map_ok(move |mut received| {
                    see(&mut received.event);
                    received
                });
                Payload::Stream(seen.boxed())
            }
        };
        Self { payload, ..self }
    }

    /// The URIs of the extensions that the agent says it activated.
    pub fn extensions(&self) -> Vec<String> {
        header::all_extensions(&self.headers).into_iter().map(Into::into).collect()
    }

    pub(crate) fn into_one(self) -> Result<Response, Error> {
        match self.payload {
            Payload::One(response) => Ok(response),
            Payload::Stream(_) => Err(Error::invalid("expected one result, not a stream")),
        }
    }

    /// The events. Some agents answer a request for a stream with a single result.
    pub(crate) fn into_events(self) -> Events {
        let one = match self.payload {
            Payload::Stream(events) => return events,
            Payload::One(Response::Event(event)) => Ok(event.into()),
            Payload::One(_) => Err(Error::invalid("expected an event")),
        };
        futures_util::stream::iter([one]).boxed()
    }
}

impl fmt::Debug for Payload {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::One(response) => response.fmt(f),
            Self::Stream(_) => f.write_str("Stream"),
        }
    }
}

/// Wraps every call of a client, the polls and reconnects included.
///
/// ```
/// use a2a_client::{Answer, Call, Error, Interceptor, Next};
///
/// struct Log;
///
/// impl Interceptor for Log {
///     async fn call(&self, call: Call, next: Next) -> Result<Answer, Error> {
///         println!("-> {}", call.operation.op().name());
///         Ok(next.run(call).await?.on_event(|event| println!("<- {event:?}")))
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(note = "wrap an async closure in `interceptor_fn`")]
pub trait Interceptor: Send + Sync + 'static {
    /// Handles a call, usually by way of `next`, which may be run any number of times.
    fn call(&self, call: Call, next: Next) -> impl Future<Output = Result<Answer, Error>> + Send;
}

/// Makes an interceptor of an async closure, which is cloned for each call.
pub fn interceptor_fn<F, Fut>(call: F) -> impl Interceptor
where
    F: FnOnce(Call, Next) -> Fut + Clone + Send + Sync + 'static,
    Fut: Future<Output = Result<Answer, Error>> + Send,
{
    struct InterceptorFn<F>(F);
    impl<F, Fut> Interceptor for InterceptorFn<F>
    where
        F: FnOnce(Call, Next) -> Fut + Clone + Send + Sync + 'static,
        Fut: Future<Output = Result<Answer, Error>> + Send,
    {
        fn call(
            &self,
            call: Call,
            next: Next,
        ) -> impl Future<Output = Result<Answer, Error>> + Send {
            self.0.clone()(call, next)
        }
    }
    InterceptorFn(call)
}

pub(crate) trait DynInterceptor: Send + Sync {
    fn call(&self, call: Call, next: Next) -> BoxFuture<'_, Result<Answer, Error>>;
}

impl<I: Interceptor> DynInterceptor for I {
    fn call(&self, call: Call, next: Next) -> BoxFuture<'_, Result<Answer, Error>> {
        Box::pin(Interceptor::call(self, call, next))
    }
}

/// The rest of the chain: the later interceptors, and then the transport.
#[derive(Clone)]
pub struct Next {
    pub(crate) chain: Arc<[Arc<dyn DynInterceptor>]>,
    pub(crate) at: usize,
    pub(crate) target: Arc<Target>,
}

impl Next {
    /// Passes the call on.
    pub fn run(&self, call: Call) -> impl Future<Output = Result<Answer, Error>> + Send + '_ {
        // No `async fn`, which would keep two more copies of the call for each interceptor.
        match self.chain.get(self.at) {
            Some(next) => next.call(call, Self { at: self.at + 1, ..self.clone() }),
            None => self.target.send(call),
        }
    }
}

impl fmt::Debug for Next {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Next").field("interceptors", &(self.chain.len() - self.at)).finish()
    }
}
