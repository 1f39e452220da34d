//! Webhooks, which the specification calls push notification configs.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::TaskId;
use crate::protojson::Field;

/// A credential. It is sent like any text, but never shows in `Debug` output.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    /// The credential itself.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for Secret {
    fn from(secret: T) -> Self {
        Self(secret.into())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("<secret>")
    }
}

impl Field for Secret {
    fn is_blank(&self) -> bool {
        self.0.is_empty()
    }
}

record! {
    /// Where to post a task's events: the specification's `TaskPushNotificationConfig`.
    pub struct Webhook {
        /// The tenant that the agent's interface names.
        pub tenant: Option<String> = "tenant",
        /// Unique within the task. The server picks one if there is none.
        pub id: Option<String> = "id",
        /// The task. Not needed inside a send.
        pub task_id: Option<TaskId> = "taskId",
        /// Where to post.
        pub url: String = "url" [required],
        /// Sent back with each post, so that the receiver can recognise it.
        pub token: Option<Secret> = "token",
        /// Sent as each post's `Authorization` header.
        pub authentication: Option<WebhookAuthentication> = "authentication",
    }
}

impl Webhook {
    /// A webhook without credentials.
    pub fn new(url: impl Into<String>) -> Self {
        Self { url: url.into(), ..Self::default() }
    }

    /// Sets the token that each post carries.
    #[must_use]
    pub fn token(self, token: impl Into<Secret>) -> Self {
        Self { token: Some(token.into()), ..self }
    }
}

record! {
    /// How the agent proves itself to a webhook's receiver.
    pub struct WebhookAuthentication {
        /// An HTTP authentication scheme, such as `Bearer`.
        pub scheme: String = "scheme" [required],
        /// What follows the scheme.
        pub credentials: Option<Secret> = "credentials",
    }
}

record! {
    /// Names one webhook, to get or delete.
    pub struct WebhookRequest {
        /// The tenant that the agent's interface names.
        pub tenant: Option<String> = "tenant",
        /// The task.
        pub task_id: TaskId = "taskId" [required],
        /// The webhook.
        pub id: String = "id" [required],
    }
}

record! {
    /// Asks for a task's webhooks.
    pub struct ListWebhooksRequest {
        /// The tenant that the agent's interface names.
        pub tenant: Option<String> = "tenant",
        /// The task.
        pub task_id: TaskId = "taskId" [required],
        /// At most this many. Zero leaves it to the server.
        pub page_size: i32 = "pageSize",
        /// The previous page's `next_page_token`.
        pub page_token: String = "pageToken",
    }
}

record! {
    /// A page of webhooks.
    pub struct ListWebhooksResponse {
        /// The webhooks.
        pub configs: Vec<Webhook> = "configs" [required],
        /// Asks for the next page. Empty on the last one.
        pub next_page_token: String = "nextPageToken",
    }
}

/// Where an agent of this SDK has the public keys that sign its webhooks, below its URL.
pub const WEBHOOK_KEYS_PATH: &str = "/.well-known/jwks.json";
