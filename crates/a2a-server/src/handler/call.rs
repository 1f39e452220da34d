//! Everything about a request but its operation.

use a2a_types::{Error, ErrorKind, Version, header};
use http::request::Parts;

use crate::auth::Principal;
use crate::http::query_parameter;

/// Everything about a request but its operation.
#[derive(Debug)]
#[non_exhaustive]
pub struct Call {
    /// The request's headers, and what layers have attached to it.
    pub parts: Parts,
    /// The protocol version that the caller speaks. It starts as 1.0.
    pub version: Version,
    /// Whether only the method's name gave the version, which a task from 0.1 then overrules.
    pub(crate) version_is_guess: bool,
    /// Whether the caller is on this machine: see [`Server::local`](crate::Server::local).
    pub(crate) local: bool,
    /// Whether the binding can send a result that is already JSON.
    pub(crate) takes_json: bool,
}

impl Call {
    /// A call in protocol 1.0.
    pub fn new(parts: Parts) -> Self {
        Self {
            parts,
            version: Version::V1_0,
            version_is_guess: false,
            local: false,
            takes_json: false,
        }
    }

    /// The authenticated caller.
    pub fn principal(&self) -> Option<&Principal> {
        self.parts.extensions.get()
    }

    /// Refuses a request whose `A2A-Version` is not [`version`](Self::version).
    pub fn check_version(&self) -> Result<(), Error> {
        match self.declared_version()? {
            Some(declared) if declared != self.version => {
                let message = format!(
                    "this path is of protocol {}, and A2A-Version says {declared}",
                    self.version
                );
                Err(Error::new(ErrorKind::VersionNotSupported, message))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn declared_version(&self) -> Result<Option<Version>, Error> {
        declared_version(&self.parts)
    }

    pub(crate) fn header(&self, name: &str) -> Option<&[u8]> {
        self.parts.headers.get(name).map(|value| value.as_bytes()).filter(|value| !value.is_empty())
    }

    /// Whether a task can be sent just as a store has it.
    pub(super) fn takes_stored_json(&self, history_length: Option<i32>) -> bool {
        self.takes_json && self.version == Version::V1_0 && history_length.is_none()
    }

    /// How much history to give for a `historyLength` that has been checked not to be negative.
    pub(super) fn history_length(&self, asked: Option<i32>) -> Option<usize> {
        asked
            .and_then(|length| length.try_into().ok())
            .or((self.version == Version::V0_1).then_some(0))
    }
}

/// The version that the `A2A-Version` header or query parameter names.
pub(crate) fn declared_version(request: &Parts) -> Result<Option<Version>, Error> {
    let header =
        request.headers.get(header::VERSION).map(|v| String::from_utf8_lossy(v.as_bytes()));
    let named = header.or_else(|| query_parameter(&request.uri, "A2A-Version"));
    named.filter(|version| !version.trim().is_empty()).map(|version| version.parse()).transpose()
}
