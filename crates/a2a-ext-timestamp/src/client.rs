//! The client's side.

use a2a_client::{Answer, Call, Client, ClientBuilder, Error, Interceptor, Next};

use crate::TimestampExtension;
use crate::extension::declared_uri;

impl TimestampExtension {
    /// The same client, with this extension as one more interceptor.
    pub fn wrap_client(&self, client: &Client) -> Client {
        client.with_interceptor(self.clone())
    }

    /// A builder whose every client has this extension.
    pub fn wrap_builder(&self, builder: ClientBuilder) -> ClientBuilder {
        builder.interceptor(self.clone())
    }
}

/// Stamps each message that is sent and asks for the extension, if the agent's card declares it.
impl Interceptor for TimestampExtension {
    async fn call(&self, mut call: Call, next: Next) -> Result<Answer, Error> {
        if let Some(uri) = declared_uri(call.card())
            && let Some(message) = call.message_mut()
        {
            self.under([uri]).stamp(message);
            call.request_extension(uri)?;
        }
        next.run(call).await
    }
}
