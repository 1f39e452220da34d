//! Protocol versions, bindings, and the headers that they share.

use std::fmt;
use std::str::FromStr;

use crate::{Error, ErrorKind};

/// The names of the protocol's headers, in lower case.
pub mod header {
    /// The protocol version that the caller speaks.
    pub const VERSION: &str = "a2a-version";
    /// The extensions that the caller asks for, or that the server has activated.
    pub const EXTENSIONS: &str = "a2a-extensions";
    /// The same before 1.0.
    pub const X_EXTENSIONS: &str = "x-a2a-extensions";
    /// Makes a repeat of a send join the first one.
    pub const IDEMPOTENCY_KEY: &str = "idempotency-key";
    /// The last event that the caller got from an earlier stream.
    pub const LAST_EVENT_ID: &str = "last-event-id";
    /// A webhook's own token.
    pub const WEBHOOK_TOKEN: &str = "x-a2a-notification-token";
    /// Names a webhook request, and is the same when it is repeated.
    pub const WEBHOOK_ID: &str = "x-a2a-notification-id";
    /// When a webhook request was sent, in seconds since the Unix epoch.
    pub const WEBHOOK_TIMESTAMP: &str = "x-a2a-notification-timestamp";
    /// A JWT over a webhook request's id, time and body.
    pub const WEBHOOK_SIGNATURE: &str = "x-a2a-notification-signature";

    /// How long a response's `Retry-After` says to wait.
    pub fn retry_after(headers: &http::HeaderMap) -> Option<std::time::Duration> {
        let value = headers.get(http::header::RETRY_AFTER)?.to_str().ok()?.trim();
        let until = || {
            httpdate::parse_http_date(value).ok()?.duration_since(std::time::SystemTime::now()).ok()
        };
        value.parse().ok().map(std::time::Duration::from_secs).or_else(until)
    }

    /// The URIs in one extensions header, which may be repeated or a comma-separated list.
    pub fn extensions<'a>(
        headers: &'a http::HeaderMap,
        name: &str,
    ) -> impl Iterator<Item = &'a str> + use<'a> {
        let items =
            headers.get_all(name).into_iter().flat_map(|v| v.as_bytes().split(|b| *b == b','));
        items
            .filter_map(|uri| str::from_utf8(uri).ok())
            .map(str::trim)
            .filter(|uri| !uri.is_empty())
    }

    /// The URIs in both extensions headers.
    pub fn all_extensions(headers: &http::HeaderMap) -> std::collections::BTreeSet<&str> {
        extensions(headers, EXTENSIONS).chain(extensions(headers, X_EXTENSIONS)).collect()
    }
}

/// The extension by which a card says that a repeated send joins the first one and is not run again.
pub const IDEMPOTENCY_EXTENSION: &str = "urn:a2a-rust:extension:idempotent-send:v1";

/// A version of the protocol, oldest first.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
)]
pub enum Version {
    /// 0.1.
    #[serde(rename = "0.1")]
    V0_1,
    /// 0.2 and 0.3, which are the same on the wire.
    #[serde(rename = "0.3")]
    V0_3,
    /// 1.0.
    #[default]
    #[serde(rename = "1.0")]
    V1_0,
}

impl Version {
    /// The version as `Major.Minor`.
    pub fn as_str(self) -> &'static str {
        ["0.1", "0.3", "1.0"][self as usize]
    }
}

impl FromStr for Version {
    type Err = Error;

    /// Reads `Major.Minor`, and ignores a patch number.
    fn from_str(text: &str) -> Result<Self, Error> {
        let mut numbers = text.trim().trim_start_matches('v').split(['.', '-']);
        match (numbers.next(), numbers.next()) {
            (Some("1"), Some("0") | None) => Ok(Self::V1_0),
            (Some("0"), Some("2" | "3")) => Ok(Self::V0_3),
            (Some("0"), Some("1")) => Ok(Self::V0_1),
            _ => Err(Error::new(
                ErrorKind::VersionNotSupported,
                format!("protocol version {text:?} is not supported"),
            )),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A standard way to carry the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binding {
    /// JSON-RPC 2.0 over HTTP.
    JsonRpc,
    /// HTTP+JSON.
    Rest,
    /// gRPC.
    Grpc,
}

impl Binding {
    /// The name that a card gives it.
    pub fn as_str(self) -> &'static str {
        ["JSONRPC", "HTTP+JSON", "GRPC"][self as usize]
    }

    /// The binding with this name, however a card spells it.
    pub fn from_name(name: &str) -> Option<Self> {
        let letters: String = name.chars().filter(char::is_ascii_alphabetic).collect();
        match &*letters.to_ascii_uppercase() {
            "JSONRPC" => Some(Self::JsonRpc),
            "HTTPJSON" | "REST" => Some(Self::Rest),
            "GRPC" => Some(Self::Grpc),
            _ => None,
        }
    }
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.as_str())
    }
}
