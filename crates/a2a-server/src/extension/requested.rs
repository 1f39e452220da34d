//! The extensions that a request asks for.

use std::collections::BTreeSet;

use a2a_types::{AgentExtension, Error, ErrorKind, header};
use http::HeaderMap;
use http::request::Parts;

/// The URIs that a request's `A2A-Extensions` and `X-A2A-Extensions` headers name, known or not.
/// [`ExtensionsLayer`](super::ExtensionsLayer) puts this in a request that names any.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RequestedExtensions(BTreeSet<String>);

impl RequestedExtensions {
    /// Reads both headers, each of which may be repeated or a comma-separated list.
    pub fn from_headers(headers: &HeaderMap) -> Self {
        Self(header::all_extensions(headers).into_iter().map(Into::into).collect())
    }

    /// Whether this extension is requested.
    pub fn contains(&self, uri: &str) -> bool {
        self.0.contains(uri)
    }

    /// The URIs, in sorted order.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// The URIs of the declared extensions that the request asks for.
    pub(crate) fn active(request: &Parts, declared: &[AgentExtension]) -> Vec<String> {
        let active = declared.iter().filter(|extension| is_requested(request, extension));
        active.map(|extension| extension.uri.clone()).collect()
    }

    /// Refuses a request that leaves out a required extension.
    pub(crate) fn require(request: &Parts, declared: &[AgentExtension]) -> Result<(), Error> {
        match declared.iter().find(|e| e.required && !is_requested(request, e)) {
            Some(AgentExtension { uri, .. }) => Err(Error::new(
                ErrorKind::ExtensionRequired,
                format!("this agent requires the extension {uri} in the A2A-Extensions header"),
            )),
            None => Ok(()),
        }
    }
}

fn is_requested(request: &Parts, extension: &AgentExtension) -> bool {
    let requested = request.extensions.get::<RequestedExtensions>();
    requested.is_some_and(|requested| requested.contains(&extension.uri))
}
