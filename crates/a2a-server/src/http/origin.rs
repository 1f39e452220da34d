//! Where callers reach this server: the base of the card's URLs.

use std::net::IpAddr;

use a2a_types::{Error, ErrorKind};
use http::Uri;
use http::header::{FORWARDED, HOST};
use http::request::Parts;
use http::uri::Authority;

pub(crate) enum Origin {
    /// A fixed URL and its path, neither with a final slash.
    Public { url: String, path: String },
    /// The request's own host and mount path.
    Request,
    /// The same, as a proxy's forwarded headers give them.
    Proxy,
}

impl Origin {
    pub(crate) fn public(url: &str) -> Result<Self, Error> {
        let url = url.trim().trim_end_matches('/');
        let uri = url.parse::<Uri>().ok().filter(|uri| {
            matches!(uri.scheme_str(), Some("http" | "https"))
                && uri.query().is_none()
                && !url.contains('#')
                && uri.authority().is_some_and(is_reachable)
        });
        let problem = "must be an http or https URL that callers can reach, with no query or user";
        let uri = uri.ok_or_else(|| Error::invalid("public_url", problem))?;
        Ok(Self::Public { url: url.into(), path: uri.path().trim_end_matches('/').into() })
    }

    /// The path below the server's root. A proxy may or may not have cut off the public prefix.
    pub(crate) fn inner_path<'a>(&self, path: &'a str) -> &'a str {
        let Self::Public { path: prefix, .. } = self else { return path };
        path.strip_prefix(prefix)
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))
            .unwrap_or(path)
    }

    /// The server's URL as this request's sender sees it, without a final slash.
    pub(crate) fn base(&self, request: &Parts) -> Result<String, Error> {
        let forwarded = |standard, legacy| match self {
            Self::Proxy => forwarded(request, standard, legacy),
            _ => None,
        };
        if let Self::Public { url, .. } = self {
            return Ok(url.clone());
        }
        let scheme = forwarded("proto", "x-forwarded-proto").or(request.uri.scheme_str());
        let scheme =
            request.extensions.get::<super::Connection>().map_or(scheme, |_| Some("https"));
        let scheme =
            if scheme.is_some_and(|s| s.eq_ignore_ascii_case("https")) { "https" } else { "http" };
        let host = forwarded("host", "x-forwarded-host").or_else(|| host(request));
        let host = host
            .unwrap_or("localhost")
            .parse::<Authority>()
            .ok()
            .filter(|h| !h.as_str().contains('@'));
        let host =
            host.ok_or_else(|| Error::new(ErrorKind::InvalidRequest, "the Host is not valid"))?;
        // Somebody on this machine used the address that the server listens on.
        let host = match (ip(&host), host.port()) {
            (Some(ip), port) if ip.is_unspecified() => {
                let loopback = if ip.is_ipv4() { "127.0.0.1" } else { "[::1]" };
                port.map_or(loopback.into(), |port| format!("{loopback}:{port}"))
            }
            _ => host.to_string(),
        };
        let prefix = forwarded("prefix", "x-forwarded-prefix").filter(|p| p.starts_with('/'));
        let prefix = prefix.unwrap_or_default().trim_end_matches('/');
        Ok(format!("{scheme}://{host}{prefix}{}", mount_path(request)))
    }
}

/// Refuses a name that only resolves to this machine, which is how a web page reaches a local server.
pub(crate) fn check_loopback_host(request: &Parts) -> Result<(), Error> {
    let usual =
        |host: &str| host.strip_prefix("127.0.0.1:").is_some_and(|p| p.parse::<u16>().is_ok());
    if host(request)
        .is_none_or(|host| usual(host) || host.parse().is_ok_and(|host| is_loopback(&host)))
    {
        return Ok(());
    }
    let message =
        "this server answers only to a loopback Host; to serve another name, set public_url";
    Err(Error::new(ErrorKind::PermissionDenied, message))
}

pub(crate) fn is_loopback(host: &Authority) -> bool {
    let last = host.host().trim_end_matches('.').rsplit('.').next();
    let named = || last.is_some_and(|label| label.eq_ignore_ascii_case("localhost"));
    ip(host).map_or_else(named, |ip| ip.to_canonical().is_loopback() || ip.is_unspecified())
}

fn host(request: &Parts) -> Option<&str> {
    let header = || request.headers.get(HOST).map(|host| host.to_str().unwrap_or_default());
    request.uri.authority().map(Authority::as_str).or_else(header)
}

fn ip(host: &Authority) -> Option<IpAddr> {
    host.host().trim_matches(['[', ']']).parse().ok()
}

fn is_reachable(host: &Authority) -> bool {
    !host.host().is_empty()
        && !host.as_str().contains('@')
        && !ip(host).is_some_and(|ip| ip.is_unspecified())
}

/// What the first proxy says, in `Forwarded` or else in the older header.
fn forwarded<'a>(request: &'a Parts, parameter: &str, legacy: &str) -> Option<&'a str> {
    let first =
        |name: &str| Some(request.headers.get(name)?.to_str().ok()?.split(',').next()?.trim());
    let pairs = first(FORWARDED.as_str()).into_iter().flat_map(|element| element.split(';'));
    let mut pairs = pairs.filter_map(|pair| pair.trim().split_once('='));
    let standard = pairs.find(|(name, _)| name.eq_ignore_ascii_case(parameter));
    standard.map(|(_, value)| value.trim_matches('"')).or_else(|| first(legacy))
}

/// What a router cut off the front of the path.
#[cfg(feature = "axum")]
fn mount_path<'a>(request: &'a Parts) -> &'a str {
    let original = request.extensions.get::<axum::extract::OriginalUri>();
    // A request for the mount path itself arrives as `/`.
    let cut = |path: &'a str| {
        path.strip_suffix(request.uri.path()).or((request.uri.path() == "/").then_some(path))
    };
    original.and_then(|uri| cut(uri.path())).unwrap_or_default()
}

#[cfg(not(feature = "axum"))]
fn mount_path(_: &Parts) -> &str {
    ""
}
