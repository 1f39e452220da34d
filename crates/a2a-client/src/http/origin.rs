//! Where credentials may go.

use a2a_types::header;
use http::HeaderName;
use url::{Host, Url};

/// Whether what was meant for `named` may go to `other`: the same origin, or its HTTPS form.
pub(crate) fn same_origin(named: &Url, other: &Url) -> bool {
    let upgraded = (named.scheme(), other.scheme()) == ("http", "https")
        && (named.host(), named.port(), other.port()) == (other.host(), None, None);
    upgraded || named.origin() == other.origin()
}

/// Whether a header is known to hold no credential. Any other may hold one.
pub(crate) fn is_public_header(name: &HeaderName) -> bool {
    const PUBLIC: [&str; 13] = [
        header::VERSION,
        header::EXTENSIONS,
        header::X_EXTENSIONS,
        header::IDEMPOTENCY_KEY,
        header::LAST_EVENT_ID,
        "accept",
        "content-type",
        "if-modified-since",
        "if-none-match",
        "te",
        "traceparent",
        "tracestate",
        "user-agent",
    ];
    PUBLIC.contains(&name.as_str())
}

/// A URL for an error message: without the user and the query, which may be secret.
pub(crate) fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

/// Whether the URL names this machine.
pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(ip)) => ip.is_loopback() || ip.is_unspecified(),
        Some(Host::Ipv6(ip)) => ip.is_loopback() || ip.is_unspecified(),
        None => false,
    }
}
