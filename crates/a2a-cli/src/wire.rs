//! An HTTP stack that can be watched: for `--debug`, `--insecure`, and a card's own bytes.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use a2a_client::{ClientBuilder, Limits};
use a2a_types::AgentCard;
use bytes::Bytes;
use http::{HeaderMap, Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};

use crate::args::Options;
use crate::output::note;

/// The most that is logged of one line of a body.
const SHOWN_BYTES: usize = 4096;
/// Any other header may hold a credential.
const SHOWN_HEADERS: [&str; 11] = [
    "a2a-extensions",
    "a2a-version",
    "accept",
    "cache-control",
    "content-length",
    "content-type",
    "grpc-status",
    "last-event-id",
    "retry-after",
    "server",
    "x-a2a-extensions",
];

/// Whether the log may show bodies. Those about webhooks hold secrets that are not known here.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Bodies {
    Shown,
    Hidden,
}

#[derive(Clone)]
pub(crate) struct Wire {
    debug: bool,
    insecure: bool,
    bodies: Bodies,
    secrets: Vec<String>,
    /// Asks for the card at the address itself, where the client would look below it.
    pub(crate) card_as_is: bool,
    /// If set, gets the body of the latest successful response.
    pub(crate) kept: Option<Arc<Mutex<Vec<u8>>>>,
}

type Body = UnsyncBoxBody<Bytes, reqwest::Error>;

impl Wire {
    pub(crate) fn new(options: &Options, bodies: Bodies) -> Self {
        let values = options.svc_param.iter().filter_map(|param| Some(param.split_once(':')?.1));
        let given = [&options.bearer, &options.api_key].into_iter().flatten().map(String::as_str);
        // The last word of `Bearer abc` is a secret by itself, and JSON may escape any of them.
        let secrets =
            values.flat_map(|value| [value.trim()].into_iter().chain(value.rsplit(' ').next()));
        let secrets = given.chain(secrets).filter(|secret| !secret.is_empty());
        let secrets = secrets.flat_map(|s| [s.escape_debug().to_string(), s.into()]).collect();
        let Options { debug, insecure, .. } = *options;
        Self { debug, insecure, bodies, secrets, card_as_is: false, kept: None }
    }

    /// Whether the client's own stack will not do.
    pub(crate) fn is_needed(&self) -> bool {
        self.debug || self.insecure || self.card_as_is || self.kept.is_some()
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
        self.log(format_args!("> {} {shown}{query}", head.method));
        self.log_headers('>', &head.headers);
        self.body_log('>', &head.headers).add(&body);

        let started = Instant::now();
        let request = self.client(&head)?.request(head.method, url).version(head.version);
        let sent = request.headers(head.headers).body(body).send().await;
        let response = Response::from(sent.map_err(reqwest::Error::without_url)?);
        self.log(format_args!("< {} after {:.1?}", response.status(), started.elapsed()));
        self.log_headers('<', response.headers());

        let mut log = self.body_log('<', response.headers());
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
                frame.trailers_ref().inspect(|trailers| self.log_headers('<', trailers));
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

    pub(crate) fn log(&self, line: std::fmt::Arguments) {
        if self.debug {
            let hide = |line: String, secret: &String| line.replace(secret, "[hidden]");
            let line = self.secrets.iter().fold(line.to_string(), hide);
            match line.floor_char_boundary(SHOWN_BYTES) {
                end if end < line.len() => {
                    note(format!("{}... ({} bytes)", &line[..end], line.len()))
                }
                _ => note(line),
            }
        }
    }

    fn log_headers(&self, arrow: char, headers: &HeaderMap) {
        for (name, value) in headers {
            let shown = SHOWN_HEADERS.contains(&name.as_str()) && !value.is_sensitive();
            let value = value.to_str().ok().filter(|_| shown).unwrap_or("[hidden]");
            self.log(format_args!("{arrow} {name}: {value}"));
        }
    }

    fn body_log(&self, arrow: char, headers: &HeaderMap) -> BodyLog {
        let media_type = headers.get(http::header::CONTENT_TYPE);
        let binary =
            media_type.is_some_and(|value| value.as_bytes().starts_with(b"application/grpc"));
        let shown = self.bodies == Bodies::Shown && !binary;
        BodyLog { wire: self.clone(), arrow, shown, line: Vec::new() }
    }
}

/// Logs a body by whole lines, so that a secret is hidden even when it arrives in two pieces.
struct BodyLog {
    wire: Wire,
    arrow: char,
    shown: bool,
    line: Vec<u8>,
}

impl BodyLog {
    fn add(&mut self, data: &[u8]) {
        if !self.wire.debug || data.is_empty() {
            return;
        }
        if !self.shown {
            return self.wire.log(format_args!("{} ({} bytes)", self.arrow, data.len()));
        }
        for piece in data.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                self.flush();
            }
        }
    }

    fn flush(&mut self) {
        let line = std::mem::take(&mut self.line);
        if !line.trim_ascii().is_empty() {
            let text = String::from_utf8_lossy(line.trim_ascii_end());
            self.wire.log(format_args!("{} {text}", self.arrow));
        }
    }
}

impl Drop for BodyLog {
    fn drop(&mut self) {
        self.flush();
    }
}
