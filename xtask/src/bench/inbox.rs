//! A webhook receiver.

use std::convert::Infallible;

use anyhow::{Context, Result};
use http_body_util::{BodyExt, Empty};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::wire::{Event, State};

pub(super) struct Inbox {
    pub(super) url: String,
    bodies: mpsc::UnboundedReceiver<Bytes>,
    _serving: JoinSet<()>,
}

impl Inbox {
    pub(super) async fn open() -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let (url, (sender, bodies)) =
            (format!("http://{}/", listener.local_addr()?), mpsc::unbounded_channel());
        let take = move |request: Request<Incoming>| {
            let sender = sender.clone();
            async move {
                let _ =
                    sender.send(request.into_body().collect().await.unwrap_or_default().to_bytes());
                Ok::<_, Infallible>(Response::new(Empty::<Bytes>::new()))
            }
        };
        let mut serving = JoinSet::new();
        serving.spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                let service = hyper::service::service_fn(take.clone());
                tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
            }
        });
        Ok(Self { url, bodies, _serving: serving })
    }

    /// Waits for a task's completion, and returns how many requests that took.
    pub(super) async fn until_completed(&mut self) -> Result<u64> {
        let mut requests = 0;
        loop {
            let body = self.bodies.recv().await.context("the receiver has stopped")?;
            requests += 1;
            if serde_json::from_slice::<Event>(&body)?.state() == Some(State::Completed) {
                return Ok(requests);
            }
        }
    }
}
