//! A rate limit per caller: one of tower's own limiters for each `Principal::owner`.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use a2a::prelude::Server;
use a2a::server::auth::Principal;
use axum::Router;
use axum::extract::Request;
use axum::http::{StatusCode, header::RETRY_AFTER};
use axum::response::IntoResponse;
use tokio::sync::Mutex;
use tower::{Service, ServiceBuilder, ServiceExt};

/// Lets each caller make `calls` in each `period`. It belongs inside an `AuthLayer`.
///
/// Limiters are kept for good, which suits an issuer with a known set of clients.
pub(crate) fn per_caller(server: Server, calls: u64, period: Duration) -> Router {
    let limiters = Arc::new(Mutex::new(HashMap::new()));
    Router::new().fallback(async move |request: Request| {
        // Only the public card gets here without a principal.
        let Some(owner) = request.extensions().get::<Principal>().map(|who| who.owner().clone())
        else {
            return server.oneshot(request).await.into_response();
        };
        let mut limiters = limiters.lock().await;
        // `load_shed` refuses where `rate_limit` alone would wait, so nobody holds the lock long.
        let limiter = limiters.entry(owner).or_insert_with(|| {
            ServiceBuilder::new().load_shed().rate_limit(calls, period).service(server)
        });
        let Ok(limiter) = ServiceExt::<Request>::ready(limiter).await else {
            return StatusCode::INTERNAL_SERVER_ERROR.into_response();
        };
        let answer = limiter.call(request);
        drop(limiters);
        match answer.await {
            Ok(response) => response.into_response(),
            // The server itself is infallible, so this is the limiter.
            Err(_) => {
                (StatusCode::TOO_MANY_REQUESTS, [(RETRY_AFTER, period.as_secs())], "too many calls")
                    .into_response()
            }
        }
    })
}
