//! One trace across three agents and a webhook, exported by OTLP with the servers' metrics.
//!
//! `cargo run --example tracing [COLLECTOR_URL]`, such as `http://127.0.0.1:4318`. Without a URL it
//! starts a small collector of its own, and prints the spans that arrive there.

use std::sync::{Arc, Mutex};

use a2a::prelude::*;
use a2a::server::Webhooks;
use a2a::types::{SendMessageRequest, Webhook};
use anyhow::{Context, Result};
use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::{MetricExporter, SpanExporter, WithExportConfig};
use opentelemetry_sdk::metrics::SdkMeterProvider;
use opentelemetry_sdk::trace::SdkTracerProvider;
use serde_json::Value;
use tokio::net::TcpListener;
use tracing::Instrument;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

/// Sends spans and metrics to a collector. Do this before building any server.
fn export_to(collector: &str) -> Result<(SdkTracerProvider, SdkMeterProvider)> {
    let spans = SpanExporter::builder()
        .with_http()
        .with_endpoint(format!("{collector}/v1/traces"))
        .build()?;
    let traces = SdkTracerProvider::builder().with_batch_exporter(spans).build();
    let ours = Targets::new()
        .with_targets([("a2a", LevelFilter::INFO), (module_path!(), LevelFilter::INFO)]);
    tracing_subscriber::registry()
        .with(tracing_opentelemetry::layer().with_tracer(traces.tracer("a2a")))
        .with(ours)
        .try_init()?;

    let figures = MetricExporter::builder()
        .with_http()
        .with_endpoint(format!("{collector}/v1/metrics"))
        .build()?;
    let metrics = SdkMeterProvider::builder().with_periodic_exporter(figures).build();
    opentelemetry::global::set_meter_provider(metrics.clone());
    Ok((traces, metrics))
}

async fn listen() -> Result<(TcpListener, String)> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    Ok((listener, url))
}

/// An agent that signs its name under what the next one says. It has no tracing code.
async fn serve(name: &'static str, next: Option<Client>) -> Result<(Server, Client)> {
    let agent = agent_fn(async move |turn: Turn| {
        let text = match next {
            Some(next) => next.send(turn.text()).await?.text(),
            None => turn.text(),
        };
        Ok(Outcome::reply(format!("{text}, {name}")))
    });
    let server = Server::builder(AgentCard::new(name, "Signs a text"), agent, MemoryStore::new());
    let (server, (listener, url)) =
        (server.webhooks(Webhooks::new().allow("127.0.0.1")).build()?, listen().await?);
    tokio::spawn(server.clone().serve_on(listener));
    Ok((server, Client::connect(url).await?))
}

/// Each request's `traceparent` and body.
type Posts = Arc<Mutex<Vec<(String, String)>>>;

/// Takes whatever is posted to it: it stands in for a collector and for a webhook's receiver.
async fn inbox() -> Result<(String, Posts)> {
    let ((listener, url), posts) = (listen().await?, Posts::default());
    let kept = posts.clone();
    let take = async move |headers: axum::http::HeaderMap, body: String| {
        let parent =
            headers.get("traceparent").and_then(|value| value.to_str().ok()).unwrap_or_default();
        kept.lock().expect("no holder panics").push((parent.into(), body));
        "{}"
    };
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(take)).into_future());
    Ok((url, posts))
}

/// Makes one call through three agents, and returns what this program's own inbox got.
async fn run(collector: Option<String>) -> Result<Vec<(String, String)>> {
    let (own, posts) = inbox().await?;
    let (traces, metrics) = export_to(collector.as_deref().unwrap_or(&own))?;
    let (third, archive) = serve("archive", None).await?;
    let (second, editor) = serve("editor", Some(archive)).await?;
    let (first, desk) = serve("desk", Some(editor)).await?;

    let request = SendMessageRequest::new("Approved").webhook(Webhook::new(own));
    println!("{}", desk.send(request).instrument(tracing::info_span!("main")).await?.text());
    tokio::join!(first.shutdown(), second.shutdown(), third.shutdown());
    tokio::task::spawn_blocking(move || traces.shutdown().and(metrics.shutdown())).await??;
    Ok(posts.lock().ok().context("a holder panicked")?.clone())
}

fn spans(posts: &[(String, String)]) -> Vec<Value> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let bodies = posts.iter().filter_map(|(_, body)| serde_json::from_str::<Value>(body).ok());
    bodies
        .flat_map(|b| list(&b["resourceSpans"]))
        .flat_map(|r| list(&r["scopeSpans"]))
        .flat_map(|s| list(&s["spans"]))
        .collect()
}

#[tokio::main]
async fn main() -> Result<()> {
    for span in spans(&run(std::env::args().nth(1)).await?) {
        println!(
            "trace {} span {} below {} {}",
            span["traceId"], span["spanId"], span["parentSpanId"], span["name"]
        );
    }
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn one_trace_spans_three_agents_and_their_webhook_and_holds_no_content() -> Result<()> {
    let posts = run(None).await?;
    let spans = spans(&posts);
    let count = |name: &str| spans.iter().filter(|span| span["name"] == name).count();
    assert_eq!(["main", "a2a.client", "a2a.call", "a2a.turn"].map(count), [1, 3, 3, 3]);
    let trace = spans[0]["traceId"].as_str().context("no trace id")?;
    assert!(
        spans.iter().all(|span| span["traceId"] == trace && !span.to_string().contains("Approved"))
    );
    assert!(
        posts
            .iter()
            .any(|(parent, body)| body.contains("TASK_STATE_COMPLETED") && parent.contains(trace))
    );
    for metric in [
        "a2a.calls",
        "a2a.turn.duration",
        "a2a.turns.running",
        "a2a.streams.open",
        "a2a.webhooks.backlog",
    ] {
        assert!(
            posts.iter().any(|(_, body)| body.contains("resourceMetrics") && body.contains(metric)),
            "{metric}"
        );
    }
    Ok(())
}
