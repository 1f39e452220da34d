//! One span for each call and each turn and, with `otel`, W3C trace context and metrics.

use a2a_types::{Error, Op, Operation, Task};
use tracing::field::Empty;
use tracing::{Span, info_span};

use crate::Call;
pub(crate) use otel::{Metrics, Parent};

pub(crate) fn call_span(call: &Call, operation: &Operation) -> Span {
    let (method, version) = (operation.op().name(), call.version.as_str());
    let span = info_span!(
        "a2a.call",
        otel.kind = "server",
        method,
        version,
        task_id = Empty,
        context_id = Empty,
        error = Empty
    );
    if span.is_disabled() {
        return span;
    }
    Parent::of_request(&call.parts.headers).adopt(&span);
    let (task, context) = match operation {
        Operation::Send(send) | Operation::Stream(send) => (None, send.message.context_id.as_ref()),
        Operation::Get(request) => (Some(&request.id), None),
        Operation::Cancel(request) => (Some(&request.id), None),
        Operation::Subscribe(request) => (Some(&request.id), None),
        _ => (None, None),
    };
    span.record("task_id", task.map(|id| id.as_str()))
        .record("context_id", context.map(|id| id.as_str()));
    span
}

/// In `tracing` it has no parent, which it would keep open after the caller has left.
pub(crate) fn turn_span(parent: Parent, task: &Task, attempt: u32) -> Span {
    let (task_id, context_id) = (task.id.as_str(), task.context_id.as_str());
    let span = info_span!(parent: None, "a2a.turn", task_id, context_id, attempt, state = Empty);
    parent.adopt(&span);
    span
}

#[cfg(feature = "otel")]
mod otel {
    use std::collections::HashMap;
    use std::sync::Weak;
    use std::time::Duration;

    use a2a_types::TaskState;
    use opentelemetry::metrics::{Counter, Histogram};
    use opentelemetry::propagation::TextMapPropagator;
    use opentelemetry::{Context, KeyValue, global};
    use opentelemetry_sdk::propagation::TraceContextPropagator;
    use tracing_opentelemetry::OpenTelemetrySpanExt;

    use super::{Error, Op, Span};
    use crate::Stats;
    use crate::runtime::Runtime;

    /// A place in a trace.
    #[derive(Default)]
    pub(crate) struct Parent(Option<Context>);

    impl Parent {
        pub(crate) fn current() -> Self {
            Self(
                Some(Span::current()).filter(|span| !span.is_disabled()).map(|span| span.context()),
            )
        }

        pub(super) fn of_request(headers: &http::HeaderMap) -> Self {
            let get =
                |name: &str| Some((name.to_owned(), headers.get(name)?.to_str().ok()?.to_owned()));
            let given: HashMap<_, _> =
                ["traceparent", "tracestate"].into_iter().filter_map(get).collect();
            Self((!given.is_empty()).then(|| TraceContextPropagator::new().extract(&given)))
        }

        pub(super) fn adopt(self, span: &Span) {
            let _ = self.0.map(|context| span.set_parent(context));
        }

        pub(crate) fn traceparent(self) -> Option<String> {
            let mut headers = HashMap::<String, String>::new();
            TraceContextPropagator::new().inject_context(&self.0?, &mut headers);
            headers.remove("traceparent")
        }
    }

    pub(crate) struct Metrics {
        agent: KeyValue,
        calls: Counter<u64>,
        turns: Histogram<f64>,
    }

    impl Metrics {
        pub(crate) fn new(agent: &str, runtime: &Weak<Runtime>) -> Self {
            let (meter, agent) = (global::meter("a2a"), KeyValue::new("agent", agent.to_owned()));
            let gauge = |name: &'static str, read: fn(Stats) -> u64| {
                let (runtime, agent) = (runtime.clone(), [agent.clone()]);
                let gauge = meter.u64_observable_gauge(name).with_callback(move |observer| {
                    runtime
                        .upgrade()
                        .inspect(|runtime| observer.observe(read(runtime.stats()), &agent));
                });
                gauge.build();
            };
            gauge("a2a.turns.running", |stats| stats.running_turns);
            gauge("a2a.streams.open", |stats| stats.open_streams);
            gauge("a2a.webhooks.backlog", |stats| stats.webhook_backlog);
            let seconds =
                vec![0.001, 0.01, 0.1, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0, 1800.0];
            let turns = meter
                .f64_histogram("a2a.turn.duration")
                .with_unit("s")
                .with_boundaries(seconds)
                .build();
            Self { agent, calls: meter.u64_counter("a2a.calls").build(), turns }
        }

        pub(crate) fn call(&self, op: Op, error: Option<&Error>) {
            let outcome =
                KeyValue::new("outcome", error.map_or("OK", |error| error.kind().reason()));
            self.calls.add(1, &[self.agent.clone(), KeyValue::new("method", op.name()), outcome]);
        }

        pub(crate) fn turn(&self, state: TaskState, duration: impl FnOnce() -> Duration) {
            self.turns.record(
                duration().as_secs_f64(),
                &[self.agent.clone(), KeyValue::new("state", state.as_str())],
            );
        }
    }
}

/// The same, doing nothing.
#[cfg(not(feature = "otel"))]
mod otel {
    use super::{Error, Op, Span};

    #[derive(Default)]
    pub(crate) struct Parent {}

    impl Parent {
        pub(crate) fn current() -> Self {
            Self {}
        }

        pub(super) fn of_request(_: &http::HeaderMap) -> Self {
            Self {}
        }

        pub(super) fn adopt(self, _: &Span) {}

        pub(crate) fn traceparent(self) -> Option<String> {
            None
        }
    }

    pub(crate) struct Metrics;

    impl Metrics {
        pub(crate) fn new(_: &str, _: &std::sync::Weak<crate::runtime::Runtime>) -> Self {
            Self
        }

        pub(crate) fn call(&self, _: Op, _: Option<&Error>) {}

        pub(crate) fn turn(
            &self,
            _: a2a_types::TaskState,
            _: impl FnOnce() -> std::time::Duration,
        ) {
        }
    }
}
