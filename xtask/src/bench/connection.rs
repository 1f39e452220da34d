//! One keep-alive connection, and the event streams that it carries.

use anyhow::{Context, Result, bail, ensure};
use http_body_util::{BodyExt, Full};
use hyper::Response;
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::{http1, http2};
use hyper::header::{CONTENT_TYPE, HOST, HeaderValue};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::TcpStream;

use super::wire::{Call, Event, State, Wire, excerpt};
use crate::process::Served;

pub(super) struct Connection {
    pub(super) wire: Wire,
    host: HeaderValue,
    sender: Sender,
}

enum Sender {
    Http1(http1::SendRequest<Full<Bytes>>),
    Http2(http2::SendRequest<Full<Bytes>>),
}

impl Connection {
    pub(super) async fn open(served: &Served, wire: Wire) -> Result<Self> {
        let host = served.url().replace("http://", "");
        let socket = TcpStream::connect(&host).await?;
        socket.set_nodelay(true)?;
        let sender = if wire == Wire::Grpc {
            let (sender, driver) =
                http2::handshake(TokioExecutor::new(), TokioIo::new(socket)).await?;
            tokio::spawn(driver);
            Sender::Http2(sender)
        } else {
            let (sender, driver) = http1::handshake(TokioIo::new(socket)).await?;
            tokio::spawn(driver);
            Sender::Http1(sender)
        };
        Ok(Self { wire, host: host.try_into()?, sender })
    }

    /// Makes a call and returns the whole body of its reply.
    pub(super) async fn call(&mut self, call: Call<'_>) -> Result<Bytes> {
        read(self.send(call).await?).await
    }

    /// Makes a call whose reply is a stream.
    pub(super) async fn stream(&mut self, call: Call<'_>) -> Result<Events> {
        let response = self.send(call).await?;
        let media_type = response.headers().get(CONTENT_TYPE).map(HeaderValue::as_bytes);
        if !media_type.is_some_and(|name| name.starts_with(b"text/event-stream")) {
            bail!("not a stream: {}", excerpt(&read(response).await?));
        }
        Ok(Events { wire: self.wire, body: response.into_body(), buffer: Vec::new(), read: 0 })
    }

    async fn send(&mut self, call: Call<'_>) -> Result<Response<Incoming>> {
        let mut request = self.wire.request(&call)?;
        let response = match &mut self.sender {
            Sender::Http1(sender) => {
                request.headers_mut().insert(HOST, self.host.clone());
                sender.ready().await?;
                sender.send_request(request).await?
            }
            Sender::Http2(sender) => sender.send_request(request).await?,
        };
        let status = response.status();
        if !status.is_success() {
            bail!("HTTP {status}: {}", excerpt(&read(response).await?));
        }
        Ok(response)
    }
}

async fn read(response: Response<Incoming>) -> Result<Bytes> {
    let is_grpc =
        response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == "application/grpc");
    let body = response.into_body().collect().await?;
    let status = body.trailers().and_then(|trailers| trailers.get("grpc-status"));
    ensure!(!is_grpc || status.is_some_and(|status| status == "0"), "gRPC status {status:?}");
    Ok(body.to_bytes())
}

/// Server-sent events of one `data:` line each.
pub(super) struct Events {
    wire: Wire,
    body: Incoming,
    buffer: Vec<u8>,
    /// How much of the buffer has been handed out.
    read: usize,
}

impl Events {
    pub(super) async fn next(&mut self) -> Result<Option<Event<'_>>> {
        loop {
            while let Some(length) = memchr::memchr(b'\n', &self.buffer[self.read..]) {
                let line = self.read..self.read + length;
                self.read = line.end + 1;
                if self.buffer[line.clone()].starts_with(b"data:") {
                    return self.wire.event(&self.buffer[line]["data:".len()..]).map(Some);
                }
            }
            self.buffer.drain(..std::mem::take(&mut self.read));
            let Some(frame) = self.body.frame().await else { return Ok(None) };
            self.buffer.extend_from_slice(&frame?.into_data().unwrap_or_default());
        }
    }

    /// The id of the task that the stream must open with, once that task is in `state`.
    pub(super) async fn task_in(&mut self, state: State) -> Result<String> {
        let Some(Event::Task(task)) = self.next().await? else {
            bail!("the stream did not open with a task");
        };
        let id = task.id.to_owned();
        if task.status.state != state {
            self.until(state).await?;
        }
        Ok(id)
    }

    pub(super) async fn until(&mut self, state: State) -> Result<()> {
        let cut = || format!("the stream ended before {state:?}");
        while self.next().await?.with_context(cut)?.state() != Some(state) {}
        Ok(())
    }

    /// Waits for the stream's end, which frees the connection for another call.
    pub(super) async fn end(mut self) -> Result<()> {
        while self.next().await?.is_some() {}
        Ok(())
    }
}
