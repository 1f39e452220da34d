//! The protocol's operations and their results, whichever binding carries them.

use serde::{Deserialize, Deserializer, Serialize};

use crate::protojson::Field;
use crate::{
    AgentCard, CancelTaskRequest, Event, ExtendedCardRequest, GetTaskRequest, ListTasksRequest,
    ListTasksResponse, ListWebhooksRequest, ListWebhooksResponse, SendMessageRequest,
    SubscribeRequest, Task, Webhook, WebhookRequest,
};

macro_rules! operations {
    ($($(#[$doc:meta])* $op:ident($request:ty) = $name:literal,)*) => {
        /// An operation, without its parameters.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($(#[$doc])* $op,)*
        }

        /// An operation with its parameters. It serializes as those parameters.
        #[derive(Clone, Debug, PartialEq, Serialize)]
        #[serde(untagged)]
        pub enum Operation {
            $($(#[$doc])* $op($request),)*
        }

        impl Op {
            /// Every operation.
            pub const ALL: &[Self] = &[$(Self::$op),*];

            /// Its name in protocol 1.0.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$op => $name,)*
                }
            }

            /// Reads this operation's parameters.
            pub(crate) fn read<'de, D: Deserializer<'de>>(self, input: D) -> Result<Operation, D::Error> {
                match self {
                    $(Self::$op => <$request>::read(input).map(Operation::$op),)*
                }
            }
        }

        impl Operation {
            /// Which operation this is.
            pub fn op(&self) -> Op {
                match self {
                    $(Self::$op(_) => Op::$op,)*
                }
            }

            /// The tenant that the request names.
            pub fn tenant(&self) -> Option<&str> {
                match self {
                    $(Self::$op(request) => request.tenant.as_deref(),)*
                }
            }

            /// The tenant that the request names, to change.
            pub fn tenant_mut(&mut self) -> &mut Option<String> {
                match self {
                    $(Self::$op(request) => &mut request.tenant,)*
                }
            }
        }
    };
}

operations! {
    /// Send a message, and get one result.
    Send(SendMessageRequest) = "SendMessage",
    /// Send a message, and get events.
    Stream(SendMessageRequest) = "SendStreamingMessage",
    /// Get a task.
    Get(GetTaskRequest) = "GetTask",
    /// List tasks.
    List(ListTasksRequest) = "ListTasks",
    /// Stop a task.
    Cancel(CancelTaskRequest) = "CancelTask",
    /// Get a task's events from now on.
    Subscribe(SubscribeRequest) = "SubscribeToTask",
    /// Add a webhook to a task.
    CreateWebhook(Webhook) = "CreateTaskPushNotificationConfig",
    /// Get a webhook.
    GetWebhook(WebhookRequest) = "GetTaskPushNotificationConfig",
    /// List a task's webhooks.
    ListWebhooks(ListWebhooksRequest) = "ListTaskPushNotificationConfigs",
    /// Remove a webhook.
    DeleteWebhook(WebhookRequest) = "DeleteTaskPushNotificationConfig",
    /// Get the card for authenticated callers.
    ExtendedCard(ExtendedCardRequest) = "GetExtendedAgentCard",
}

/// Lets one operation stand where several may.
impl IntoIterator for Op {
    type Item = Self;
    type IntoIter = std::iter::Once<Self>;

    fn into_iter(self) -> Self::IntoIter {
        std::iter::once(self)
    }
}

impl Op {
    /// The operations that read tasks. A stream needs the first two to get over a broken connection.
    pub const READS: [Self; 3] = [Self::Get, Self::Subscribe, Self::List];

    /// The operations on webhooks.
    pub const WEBHOOKS: [Self; 4] =
        [Self::CreateWebhook, Self::GetWebhook, Self::ListWebhooks, Self::DeleteWebhook];

    /// Whether it is answered with a stream.
    pub fn streams(self) -> bool {
        matches!(self, Self::Stream | Self::Subscribe)
    }

    /// Reads this operation's result, or one event of its stream.
    pub(crate) fn read_response<'de, D: Deserializer<'de>>(
        self,
        input: D,
    ) -> Result<Response, D::Error> {
        match self {
            Self::Send | Self::Stream | Self::Subscribe => {
                Event::deserialize(input).map(Response::Event)
            }
            Self::Get | Self::Cancel => Task::deserialize(input).map(Response::Task),
            Self::List => Field::read(input).map(Response::Tasks),
            Self::CreateWebhook | Self::GetWebhook => {
                Webhook::deserialize(input).map(Response::Webhook)
            }
            Self::ListWebhooks => Field::read(input).map(Response::Webhooks),
            Self::DeleteWebhook => {
                serde::de::IgnoredAny::deserialize(input).map(|_| Response::Empty {})
            }
            Self::ExtendedCard => Deserialize::deserialize(input).map(Response::Card),
        }
    }
}

/// The result of an operation, or one event of its stream. It serializes as what it holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Response {
    /// The result of a send, or an event of a stream.
    Event(Event),
    /// The task that was got or canceled.
    Task(Task),
    /// A page of tasks.
    Tasks(ListTasksResponse),
    /// The webhook that was created or got.
    Webhook(Webhook),
    /// A page of webhooks.
    Webhooks(ListWebhooksResponse),
    /// The extended card.
    Card(Box<AgentCard>),
    /// The result of a delete.
    Empty {},
}
