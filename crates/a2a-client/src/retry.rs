//! Tries a call again when that is safe.

use std::time::Duration;

use a2a_types::{IDEMPOTENCY_EXTENSION, Operation, Version, header};
use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use futures_util::StreamExt;

use crate::{Answer, Call, Error, Interceptor, Next, Payload};

/// Retries calls that failed for a passing reason, with back-off and `Retry-After`.
///
/// A call that never left is always retried, and so is a read. A send is retried only if the card
/// says that the agent recognises repeats. Every client has one, after all other interceptors, so
/// that a retry resends exactly the same request: see [`ClientBuilder::retry`](crate::ClientBuilder::retry).
#[derive(Clone, Debug)]
pub struct Retry {
    times: usize,
    max_wait: Duration,
}

impl Retry {
    /// Retries up to this many times. The default is 4, which takes about three seconds.
    pub fn times(times: usize) -> Self {
        Self { times, max_wait: Duration::from_secs(30) }
    }

    /// The longest wait before a retry, by default 30 s. If the agent asks for a longer one, the
    /// call fails at once, and its error says how long.
    #[must_use]
    pub fn max_wait(self, max_wait: Duration) -> Self {
        Self { max_wait, ..self }
    }
}

impl Default for Retry {
    fn default() -> Self {
        Self::times(4)
    }
}

impl Interceptor for Retry {
    async fn call(&self, call: Call, next: Next) -> Result<Answer, Error> {
        let pauses = backoff(Duration::from_millis(150), self.max_wait).with_max_times(self.times);
        let mut attempts = Attempts { call, next, pauses: pauses.build(), max_wait: self.max_wait };
        let mut answer = attempts.run().await?;
        if let Payload::Stream(mut events) = answer.payload {
            // Until its first event names the task, a stream cannot be resumed, only repeated.
            let repeated = async move {
                loop {
                    match events.next().await.unwrap_or_else(|| Err(Error::cut())) {
                        Ok(first) => {
                            return Ok(futures_util::stream::iter([Ok(first)]).chain(events));
                        }
                        Err(error) => attempts.pause(error).await?,
                    }
                    events = attempts.run().await?.into_events();
                }
            };
            answer.payload =
                Payload::Stream(futures_util::TryFutureExt::try_flatten_stream(repeated).boxed());
        }
        Ok(answer)
    }
}

struct Attempts {
    call: Call,
    next: Next,
    pauses: ExponentialBackoff,
    max_wait: Duration,
}

impl Attempts {
    async fn run(&mut self) -> Result<Answer, Error> {
        loop {
            match self.next.run(self.call.clone()).await {
                Ok(answer) => return Ok(answer),
                Err(error) => self.pause(error).await?,
            }
        }
    }

    /// Waits for the next attempt, or gives the error back if there is none.
    async fn pause(&mut self, error: Error) -> Result<(), Error> {
        let unsent = matches!(error, Error::Connect { .. });
        let asked = error.retry_after().unwrap_or_default();
        let allowed =
            error.is_transient() && (unsent || is_repeatable(&self.call)) && asked <= self.max_wait;
        let Some(pause) = self.pauses.next().filter(|_| allowed) else { return Err(error) };
        tracing::debug!(%error, operation = self.call.operation.op().name(), "retrying");
        tokio::time::sleep(pause.max(asked)).await;
        Ok(())
    }
}

fn is_repeatable(call: &Call) -> bool {
    match &call.operation {
        Operation::Send(_) | Operation::Stream(_) => {
            call.headers.contains_key(header::IDEMPOTENCY_KEY)
                && call.card().extension(IDEMPOTENCY_EXTENSION).is_some()
        }
        // Before 1.0, a second cancel is an error.
        Operation::Cancel(_) => call.version() == Version::V1_0,
        Operation::CreateWebhook(webhook) => webhook.id.is_some(),
        _ => true,
    }
}

/// Pauses that double from `first` up to `longest`, with jitter.
pub(crate) fn backoff(first: Duration, longest: Duration) -> ExponentialBuilder {
    ExponentialBuilder::new()
        .with_min_delay(first.min(longest))
        .with_max_delay(longest)
        .with_jitter()
}
