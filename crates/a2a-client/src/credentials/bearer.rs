//! A token that is sent whatever the card says.

use a2a_types::Secret;
use http::HeaderValue;
use http::header::AUTHORIZATION;

use crate::{Answer, Call, Error, Interceptor, Next};

/// Sends a fixed token as `Authorization: Bearer`, whatever the card says. To send only what a card
/// asks for, use [`Credentials`](crate::Credentials).
#[derive(Clone, Debug)]
pub struct Bearer(Secret);

impl Bearer {
    /// An interceptor for this token.
    pub fn new(token: impl Into<Secret>) -> Self {
        Self(token.into())
    }
}

impl Interceptor for Bearer {
    async fn call(&self, mut call: Call, next: Next) -> Result<Answer, Error> {
        call.headers
            .insert(AUTHORIZATION, secret_header(&format!("Bearer {}", self.0.expose().trim()))?);
        next.run(call).await
    }
}

/// A header value that stays out of logs. A token read from a file often ends in a line break.
pub(crate) fn secret_header(value: &str) -> Result<HeaderValue, Error> {
    let mut value = HeaderValue::from_str(value.trim())
        .map_err(|_| Error::Config("a header or credential holds a control character".into()))?;
    value.set_sensitive(true);
    Ok(value)
}
