//! One span for each call and, with `otel`, its W3C trace context in the request.

use a2a_types::Event;
use futures_util::TryFutureExt;
use tracing::field::Empty;
use tracing::{Instrument, info_span};

use crate::{Answer, Call, Error, Next};

/// Runs a call in a span that lasts until its stream, if it has one, is dropped.
pub(crate) fn traced(chain: &Next, call: Call) -> impl Future<Output = Result<Answer, Error>> {
    let (method, agent) = (call.operation.op().name(), call.card().name.as_str());
    let span = info_span!(
        "a2a.client",
        otel.kind = "client",
        method,
        agent,
        task_id = Empty,
        context_id = Empty
    );
    #[cfg(feature = "otel")]
    let call = if span.is_disabled() { call } else { with_context(call, &span) };
    span.in_scope(|| chain.run(call)).instrument(span.clone()).map_ok(move |answer| {
        if span.is_disabled() {
            return answer;
        }
        answer.on_event(move |event| {
            if let Event::Task(task) = event {
                span.record("task_id", task.id.as_str())
                    .record("context_id", task.context_id.as_str());
            }
        })
    })
}

#[cfg(feature = "otel")]
fn with_context(mut call: Call, span: &tracing::Span) -> Call {
    use opentelemetry::propagation::TextMapPropagator;
    use tracing_opentelemetry::OpenTelemetrySpanExt;

    let mut fields = std::collections::HashMap::<String, String>::new();
    opentelemetry_sdk::propagation::TraceContextPropagator::new()
        .inject_context(&span.context(), &mut fields);
    fields.retain(|_, value| !value.is_empty());
    call.headers.extend(http::HeaderMap::try_from(&fields).unwrap_or_default());
    call
}
