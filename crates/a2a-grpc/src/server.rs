//! The server's side.

use std::task::{Context, Poll};

use a2a_server::{Body, Call, Handler, Mount, Reply, Server};
use a2a_types::{AgentInterface, Binding, Error, ErrorKind, Op, Version};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use http::header::CONTENT_TYPE;
use http::request::Parts;
use http::{HeaderValue, Request, Response};
use http_body::Frame;
use http_body_util::{BodyStream, Full, StreamBody};
use tonic::codec::EncodeBody;
use tonic::{Status, Streaming};

use crate::codec::{MEDIA_TYPE, Raw};
use crate::status::to_status;
use crate::{Grpc, SERVICE, proto};

impl Mount for Grpc {
    fn interface(&self, base_url: &str) -> AgentInterface {
        AgentInterface::new(
            self.address.as_deref().unwrap_or(base_url),
            Binding::Grpc,
            Version::V1_0,
        )
    }

    fn takes(&self, request: &Parts) -> bool {
        request
            .headers
            .get(CONTENT_TYPE)
            .is_some_and(|value| value.as_bytes().starts_with(MEDIA_TYPE.as_bytes()))
    }

    async fn call(&self, handler: &Handler, call: Call, body: Bytes) -> Response<Body> {
        run(handler, call, body).await.unwrap_or_else(Status::into_http)
    }
}

async fn run(handler: &Handler, mut call: Call, body: Bytes) -> Result<Response<Body>, Status> {
    let mut path = call.parts.uri.path().rsplit('/');
    let (method, service) = (path.next(), path.next());
    let op = Op::ALL.iter().find(|op| Some(op.name()) == method && service == Some(SERVICE));
    let op = op.ok_or_else(|| {
        Status::unimplemented(format!("this server has only the methods of {SERVICE}"))
    })?;
    if call.parts.headers.get("grpc-encoding").is_some_and(|encoding| encoding != "identity") {
        return Err(Status::unimplemented("this server takes no compressed messages"));
    }

    let limit = Some(body.len());
    let message = Streaming::new_request(Raw, Full::new(body), None, limit).message().await?;
    let message =
        message.ok_or_else(|| Status::invalid_argument("the request holds no message"))?;
    let reply = async {
        call.check_version()?;
        handler.handle(&mut call, proto::decode_request(*op, message)?).await
    };
    Ok(match reply.await.map_err(|error| to_status(&error))? {
        Reply::One(result) => {
            respond(stream::iter([Ok(proto::encode_response(&result).map_err(uncarried)?)]))
        }
        Reply::Stream(events) => respond(events.map(|entry| {
            proto::encode_event(entry.map_err(|error| to_status(&error))?.event())
                .map_err(uncarried)
        })),
    })
}

fn respond(
    messages: impl Stream<Item = Result<Vec<u8>, Status>> + Send + 'static,
) -> Response<Body> {
    let body = EncodeBody::new_server(Raw, messages, None, Default::default(), None);
    let frames = BodyStream::new(body).flat_map(|frame| stream::iter(in_short_frames(frame)));
    let mut response = Response::new(Body::new(StreamBody::new(frames)));
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(MEDIA_TYPE));
    response
}

/// h2 copies a frame of under 256 bytes into its buffer, and flushes after any longer one. Cut up,
/// a small reply so shares one write with its trailers.
fn in_short_frames(
    frame: Result<Frame<Bytes>, Status>,
) -> impl Iterator<Item = Result<Frame<Bytes>, Status>> {
    let mut rest = Some(frame);
    std::iter::from_fn(move || match rest.as_mut()?.as_mut().ok().and_then(Frame::data_mut) {
        Some(data) if (256..4096).contains(&data.len()) => {
            Some(Ok(Frame::data(data.split_to(255))))
        }
        _ => rest.take(),
    })
}

/// The agent's result has something that protobuf has no room for.
fn uncarried(error: Error) -> Status {
    to_status(&Error::new(ErrorKind::InvalidAgentResponse, error.message()))
}

/// A server that has [`Grpc`] mounted, as a service of your own tonic server. Its layers, such as
/// authentication, apply there too.
#[derive(Clone, Debug)]
pub struct Service(pub Server);

impl tonic::server::NamedService for Service {
    const NAME: &str = SERVICE;
}

impl<B> tower_service::Service<Request<B>> for Service
where
    Server: tower_service::Service<Request<B>>,
{
    type Response = <Server as tower_service::Service<Request<B>>>::Response;
    type Error = <Server as tower_service::Service<Request<B>>>::Error;
    type Future = <Server as tower_service::Service<Request<B>>>::Future;

    fn poll_ready(&mut self, cx: &mut Context) -> Poll<Result<(), Self::Error>> {
        self.0.poll_ready(cx)
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        self.0.call(request)
    }
}
