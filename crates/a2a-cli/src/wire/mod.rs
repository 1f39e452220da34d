//! An HTTP stack that can be watched: for `--debug`, `--insecure`, and a card's own bytes.

mod log;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use a2a_client::{ClientBuilder, Limits};
use a2a_types::AgentCard;
use bytes::Bytes;
use http::{Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};

pub(crate) use self::log::Bodies;
use self::log::Log;
use crate::args::Options;

#[derive(Clone)]
pub(crate) struct Wire {
    pub(crate) log: Log,
    insecure: bool,
    /// Asks for the card at the address itself, where the client would look below it.
    pub(crate) card_as_is: bool,
    /// If set, gets the body of the latest successful response.
    pub(crate) kept: Option<Arc<Mutex<Vec<u8>>>>,
}

type Body = UnsyncBoxBody<Bytes, reqwest::Error>;

impl Wire {
    pub(crate) fn new(options: &Options, bodies: Bodies) -> Self {
        Self {
            log: Log::new(options, bodies),
            insecure: options.insecure,
            card_as_is: false,
            kept: None,
        }
    }

    /// Whether the client's own stack will not do.
    pub(crate) fn is_needed(&self) -> bool {
        self.log.debug || self.insecure || self.card_as_is || self.kept.is_some()
    }

    pub(crate) fn take_kept(&self) -> Vec<u8> {
        self.with_kept(std::mem::take).unwrap_or_default()
    }

    pub(crate) fn keep(&self, body: Vec<u8>) {
        self.with_kept(|kept| *kept = body);
    }

    fn with_kept<T>(&self, change: impl FnOnce(&mut Vec<u8>) -> T) -> Option<T> {
        Some(change(&mut self.kept.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    pub(crate) fn install(&self, builder: ClientBuilder) -> ClientBuilder {
        if !self.is_needed() {
            return builder;
        }
        let wire = self.clone();
        builder.service(tower::service_fn(move |request| wire.clone().exchange(request)))
    }

    async fn exchange(self, request: Request<Full<Bytes>>) -> reqwest::Result<Response<Body>> {
        let (head, body) = request.into_parts();
        let Ok(body) = body.collect().await.map(|body| body.to_bytes());
        let mut url = head.uri.to_string();
        if self.card_as_is {
            url = url.replacen(AgentCard::PATH, "", 1);
        }
        let (shown, query) = url.split_once('?').map_or((&*url, ""), |(url, _)| (url, "?[hidden]"));
        self.log.line(format_args!("> {} {shown}{query}", head.method));
        self.log.headers('>', &head.headers);
        self.log.body('>', &head.headers).add(&body);

        let started = Instant::now();
        let request = self.client(&head)?.request(head.method, url).version(head.version);
        let sent = request.headers(head.headers).body(body).send().await;
        let response = Response::from(sent.map_err(reqwest::Error::without_url)?);
        self.log.line(format_args!("< {} after {:.1?}", response.status(), started.elapsed()));
        self.log.headers('<', response.headers());

        let mut log = self.log.body('<', response.headers());
        let success = response.status().is_success();
        if success {
            self.take_kept();
        }
        Ok(response.map(|body| {
            let watched = body.map_err(reqwest::Error::without_url).map_frame(move |frame| {
                if let Some(data) = frame.data_ref() {
                    log.add(data);
                    self.with_kept(|kept| kept.extend(data.iter().filter(|_| success)));
                }
                frame.trailers_ref().inspect(|trailers| self.log.headers('<', trailers));
                frame
            });
            watched.boxed_unsync()
        }))
    }

    fn client(&self, head: &http::request::Parts) -> reqwest::Result<reqwest::Client> {
        let mut client = reqwest::Client::builder()
            .user_agent(concat!("a2a-cli/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Limits::default().connect_timeout)
            .tls_danger_accept_invalid_certs(self.insecure);
        if head.version == http::Version::HTTP_2 {
            client = client.http2_prior_knowledge();
        }
        let host = head.uri.host().unwrap_or_default().trim_matches(['[', ']']);
        if host == "localhost" || host.parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback()) {
            client = client.no_proxy();
        }
        client.build()
    }
}
