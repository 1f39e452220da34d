//! The client's side. It goes over the client's own HTTP stack, and so has its TLS settings.

use std::error::Error as _;
use std::time::Duration;

use a2a_client::{Answer, Call, Error, Payload, Transport};
use a2a_types::{AgentInterface, Binding, Op, Response, Version};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::header::{CONTENT_TYPE, TE};
use http_body_util::BodyExt;
use tonic::codec::EncodeBody;
use tonic::{Code, Status, Streaming};

use crate::codec::{MEDIA_TYPE, Raw};
use crate::status::from_status;
use crate::{Grpc, SERVICE, proto};

impl Transport for Grpc {
    fn supports(&self, interface: &AgentInterface) -> bool {
        interface.binding() == Some(Binding::Grpc) && interface.version() == Some(Version::V1_0)
    }

    async fn call(&self, call: Call) -> Result<Answer, Error> {
        let op = call.operation.op();
        let message = stream::iter([Ok(proto::encode_request(&call.operation)?)]);
        let framed = EncodeBody::new_client(Raw, message, None, None)
            .collect()
            .await
            .map_err(|s| from_status(&s))?;
        let request = http::Request::post(format!("/{SERVICE}/{}", op.name()))
            .version(http::Version::HTTP_2)
            .header(CONTENT_TYPE, MEDIA_TYPE)
            .header(TE, "trailers")
            .body(framed.to_bytes());
        let (head, body) =
            call.http(request.map_err(|error| Error::Other(error.into()))?).await?.into_parts();
        if let Some(status) =
            Status::from_header_map(&head.headers).filter(|status| status.code() != Code::Ok)
        {
            return Err(from_status(&status).into());
        }

        let (limit, idle) = (call.limits().reply_bytes, call.limits().idle_timeout);
        let messages = Streaming::new_response(Raw, body, head.status, None, Some(limit));
        // An agent may work for any time before it answers a message.
        let patience = (!matches!(op, Op::Send | Op::Stream)).then_some(idle);
        let mut reader = Reader { messages, op, limit, idle, patience };
        let payload = if op.streams() {
            let events =
                stream::try_unfold(reader, async |mut reader| match reader.next().await? {
                    Some(Response::Event(event)) => Ok(Some((event.into(), reader))),
                    _ => Ok(None),
                });
            Payload::Stream(events.boxed())
        } else {
            let result = reader
                .next()
                .await?
                .ok_or_else(|| Error::InvalidResponse("it holds no message".into()))?;
            // The status comes last.
            reader.next().await?;
            Payload::One(result)
        };
        Ok(Answer { headers: head.headers, payload })
    }
}

struct Reader {
    messages: Streaming<Bytes>,
    op: Op,
    limit: usize,
    idle: Duration,
    patience: Option<Duration>,
}

impl Reader {
    async fn next(&mut self) -> Result<Option<Response>, Error> {
        let patience = self.patience.replace(self.idle).unwrap_or(Duration::MAX);
        let next = tokio::time::timeout(patience, self.messages.message())
            .await
            .map_err(|_| Error::Timeout(patience))?;
        let message = next.map_err(|status| match status.code() {
            // A status with a source was made here, of a failure on the way.
            _ if status.source().is_some() => Error::Transport(status.into()),
            Code::OutOfRange => Error::TooLarge(self.limit),
            _ => from_status(&status).into(),
        })?;
        let decode = |bytes| {
            proto::decode_response(self.op, bytes)
                .map_err(|e| Error::InvalidResponse(e.to_string()))
        };
        message.map(decode).transpose()
    }
}
