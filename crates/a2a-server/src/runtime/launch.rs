//! Starts work that must go on when its caller leaves.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::{Context, Waker};

use tokio::sync::oneshot;
use tokio::task::{JoinError, JoinHandle};

use crate::BoxFuture;

thread_local! {
    /// Whether this thread is inside [`start_here`].
    static STARTING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` until it has to wait, and only then gives it a task. A short turn so ends while its
/// request is still in the processor's cache, with no switch of tasks.
pub(super) fn start_here(mut work: BoxFuture<'static, ()>) {
    // Agents that call each other within one process would otherwise share one stack.
    if !STARTING.replace(true) {
        // The task polls it again at once, and so gives it a real waker.
        let poll = || work.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        let polled = catch_unwind(AssertUnwindSafe(poll));
        STARTING.set(false);
        if !polled.is_ok_and(|poll| poll.is_pending()) {
            return;
        }
    }
    tokio::spawn(work);
}

/// Gives `work` a task. Boxed, all work shares one copy of tokio's task code, which is large.
pub(super) fn spawn(work: impl Future<Output = ()> + Send + 'static) -> JoinHandle<()> {
    tokio::spawn(Box::pin(work) as BoxFuture<'static, ()>)
}

/// Runs `work` to its end even if the caller leaves, so that what is committed is also told.
pub(super) async fn uninterrupted<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> T {
    let (answer, answered) = oneshot::channel();
    let ended = spawn(async { drop(answer.send(work.await)) }).await;
    match (answered.await, ended.map_err(JoinError::try_into_panic)) {
        (Ok(result), _) => result,
        (_, Err(Ok(panic))) => std::panic::resume_unwind(panic),
        // The tokio runtime is shutting down, and will drop this future too.
        _ => std::future::pending().await,
    }
}
