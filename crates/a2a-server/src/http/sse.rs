//! A task's events as server-sent events.

use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use a2a_types::Error;
use bytes::Bytes;
use futures_core::Stream;
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderValue, Response};
use http_body::Frame;
use tokio::time::{Instant, Sleep};

use super::Body;
use crate::{Entry, EventStream};

/// Events that are ready together share a write, up to about this size.
const WRITE_BYTES: usize = 32 << 10;

/// A stream that wrote less than this long ago is in a burst. Its next write first lets the agent
/// run again, a few times at most, to share the system call. No timer is involved.
const BURST: Duration = Duration::from_millis(1);
const BURST_YIELDS: u8 = 24;

/// hyper may poll again before the agent has run, so it takes this many empty polls to end a burst.
const EMPTY_POLLS: u8 = 3;

/// `encode` appends what there is to send for an entry, by way of [`event`].
pub(super) fn respond(
    events: EventStream,
    keep_alive: Duration,
    encode: impl FnMut(&mut Vec<u8>, Result<&Entry, &Error>) + Send + Unpin + 'static,
) -> Response<Body> {
    let timer = Box::pin(tokio::time::sleep(keep_alive));
    let sse = Sse {
        events: Some(events),
        encode,
        keep_alive,
        timer,
        last_write: Instant::now(),
        burst: None,
        out: Vec::new(),
        empty_polls: 0,
    };
    response(Body::new(sse))
}

/// Appends one event, whose data `write` gives as one line.
pub(super) fn event(out: &mut Vec<u8>, id: Option<u64>, write: impl FnOnce(&mut Vec<u8>)) {
    out.reserve(512);
    if let Some(id) = id {
        out.extend_from_slice(b"id: ");
        // This spares each event the formatting machinery of `write!`.
        let _ = serde_json::to_writer(&mut *out, &id);
        out.push(b'\n');
    }
    out.extend_from_slice(b"data: ");
    write(out);
    out.extend_from_slice(b"\n\n");
}

pub(super) fn response(body: Body) -> Response<Body> {
    let mut response = Response::new(body);
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/event-stream"));
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    // Without this, nginx holds events back until its buffer is full.
    headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
    response
}

struct Sse<F> {
    events: Option<EventStream>,
    encode: F,
    keep_alive: Duration,
    timer: Pin<Box<Sleep>>,
    last_write: Instant,
    /// How often the write in `out` has been put off. `None` until the first write, which never is.
    burst: Option<u8>,
    out: Vec<u8>,
    empty_polls: u8,
}

impl<F: FnMut(&mut Vec<u8>, Result<&Entry, &Error>)> Sse<F> {
    fn write_ready(&mut self, out: &mut Vec<u8>, cx: &mut Context) {
        while out.len() < WRITE_BYTES
            && let Some(events) = &mut self.events
            && let Poll::Ready(next) = Pin::new(events).poll_next(cx)
        {
            if let Some(next) = &next {
                (self.encode)(out, next.as_ref());
            }
            if !matches!(next, Some(Ok(entry)) if !entry.is_last()) {
                self.events = None;
            }
        }
    }

    /// The timer is moved only when it fires, so a busy stream never touches it.
    fn poll_silence(&mut self, cx: &mut Context) -> Poll<()> {
        loop {
            ready!(self.timer.as_mut().poll(cx));
            let due = self.last_write + self.keep_alive;
            if due <= Instant::now() {
                return Poll::Ready(());
            }
            self.timer.as_mut().reset(due);
        }
    }
}

impl<F: FnMut(&mut Vec<u8>, Result<&Entry, &Error>) + Unpin> http_body::Body for Sse<F> {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let mut out = std::mem::take(&mut self.out);
        let held = out.len();
        self.write_ready(&mut out, cx);
        self.empty_polls = if out.len() > held { 0 } else { self.empty_polls.saturating_add(1) };
        let growing = self.empty_polls < EMPTY_POLLS
            && (1..WRITE_BYTES).contains(&out.len())
            && self.events.is_some();
        if let Some(yields @ ..BURST_YIELDS) = self.burst
            && growing
            && (yields > 0 || self.last_write.elapsed() < BURST)
        {
            (self.out, self.burst) = (out, Some(yields + 1));
            // Its first poll asks to be woken after the other tasks that are ready.
            let _ = std::pin::pin!(tokio::task::yield_now()).poll(cx);
            return Poll::Pending;
        }
        if out.is_empty() {
            if self.events.is_none() {
                return Poll::Ready(None);
            }
            ready!(self.poll_silence(cx));
            out.extend_from_slice(b": keep-alive\n\n");
        }
        (self.last_write, self.burst) = (Instant::now(), Some(0));
        Poll::Ready(Some(Ok(Frame::data(out.into()))))
    }

    fn is_end_stream(&self) -> bool {
        self.events.is_none()
    }
}
