//! The id that pairs a response with its request.

use a2a_types::Json;
use serde::Serialize;

/// A request's id: a string, a number or null. It is echoed exactly as it came.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Id(Json);

impl Id {
    /// The id, if `json` can be one.
    pub(crate) fn new(json: Json) -> Option<Self> {
        (!json.as_str().starts_with(['{', '[', 't', 'f'])).then_some(Self(json))
    }

    /// The id as JSON text.
    pub fn as_json(&self) -> &str {
        self.0.as_str()
    }
}

impl From<u64> for Id {
    fn from(number: u64) -> Self {
        Self(number.into())
    }
}
