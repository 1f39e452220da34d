//! Reads a request's body within the limits.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::Poll;

use a2a_types::{Error, ErrorKind};
use bytes::{Buf, BufMut, Bytes};

use crate::{BoxError, Limits};

/// A declared length is believed up to this size, and room is made for it at once.
const TRUSTED_BYTES: usize = 2 << 20;

/// One body's part of the bytes that all requests are reading.
struct Share<'a> {
    all: &'a AtomicUsize,
    bytes: usize,
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.all.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

pub(super) async fn read<B>(body: B, limits: &Limits, reading: &AtomicUsize) -> Result<Bytes, Error>
where
    B: http_body::Body<Error: Into<BoxError>>,
{
    let declared = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
    // Only bytes that have arrived are held against others, so that empty promises block nobody.
    let check = |own: usize, all: usize| match (
        limits.request_bytes.min(limits.reading_bytes),
        limits.reading_bytes,
    ) {
        (limit, _) if own > limit => Err(Error::new(
            ErrorKind::TooLarge,
            format!("the request body is past the limit of {limit} bytes"),
        )),
        (_, limit) if all > limit => Err(Error::unavailable(format!(
            "the limit of {limit} bytes for request bodies being read at once is reached"
        ))),
        _ => Ok(()),
    };
    check(declared, declared.saturating_add(reading.load(Ordering::Relaxed)))?;

    let (mut body, mut buffer, mut silence) = (pin!(body), Vec::new(), None);
    let mut share = Share { all: reading, bytes: 0 };
    loop {
        let frame = poll_fn(|cx| {
            if let Poll::Ready(frame) = body.as_mut().poll_frame(cx) {
                silence = None;
                return Poll::Ready(frame.transpose().map_err(|error| cut(error.into())));
            }
            // Most bodies have arrived with their headers, and need no timer.
            let limit = limits.body_timeout;
            let silence = silence.get_or_insert_with(|| Box::pin(tokio::time::sleep(limit)));
            silence
                .as_mut()
                .poll(cx)
                .map(|()| Err(cut(format_args!("it was silent for the limit of {limit:?}"))))
        });
        let Some(frame) = frame.await? else { return Ok(buffer.into()) };
        let Ok(mut data) = frame.into_data() else { continue };
        let size = data.remaining();
        share.bytes += size;
        check(share.bytes, reading.fetch_add(size, Ordering::Relaxed) + size)?;
        if buffer.is_empty() {
            if body.is_end_stream() {
                return Ok(data.copy_to_bytes(size));
            }
            buffer.reserve(declared.min(TRUSTED_BYTES));
        }
        buffer.put(data);
    }
}

fn cut(reason: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidRequest, format!("the request body could not be read: {reason}"))
}
