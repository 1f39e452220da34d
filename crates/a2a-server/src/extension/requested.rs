//! The extensions that a request asks for.

use a2a_types::{AgentExtension, Error, ErrorKind, header};
use http::HeaderMap;
use http::request::Parts;

/// The URIs that a request's `A2A-Extensions` and `X-A2A-Extensions` headers name, known or not.
/// [`ExtensionsLayer`](super::ExtensionsLayer) puts this in a request that names any.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RequestedExtensions(Vec<String>);

impl RequestedExtensions {
    /// Reads both headers, each of which may be repeated or a comma-separated list.
    pub fn from_headers(headers: &HeaderMap) -> Self {
        let both = header::extensions(headers, header::EXTENSIONS)
            .chain(header::extensions(headers, header::X_EXTENSIONS));
        let mut uris: Vec<String> = both.map(Into::into).collect();
        uris.sort_unstable();
        uris.dedup();
        Self(uris)
    }

    /// Whether this extension is requested.
    pub fn contains(&self, uri: &str) -> bool {
        self.0.binary_search_by(|known| known.as_str().cmp(uri)).is_ok()
    }

    /// The URIs, in sorted order.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// The URIs of the declared extensions that the request asks for.
    pub(crate) fn active<'a>(
        request: &'a Parts,
        declared: &'a [AgentExtension],
    ) -> impl Iterator<Item = &'a str> {
        declared
            .iter()
            .filter(|extension| is_requested(request, extension))
            .map(|extension| &*extension.uri)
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
