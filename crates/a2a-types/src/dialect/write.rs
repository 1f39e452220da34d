//! Writes the model in the dialects before 1.0.

use serde::ser::Error;
use serde::{Serialize, Serializer};

use super::{As, Dialect, Frame, Only};
use crate::{
    Artifact, Message, Operation, Response, Role, SendConfiguration, SendMessageRequest, Task,
    TaskState, TaskStatus, Webhook, WebhookAuthentication,
};

/// Protocol 0.1 gives no history unless it is asked for some.
const ALL_HISTORY: i32 = 1_000_000;

impl Dialect {
    pub(super) fn is_proto(self) -> bool {
        matches!(self, Self::Rest0_3 { .. })
    }

    fn history_length(self, length: Option<i32>) -> Option<i32> {
        length.or(Some(ALL_HISTORY).filter(|_| self == Self::V0_1))
    }
}

/// A list, as a dialect writes it.
struct Each<'a, T>(Dialect, &'a [T]);

impl<'a, T> Serialize for Each<'a, T>
where
    As<'a, T>: Serialize,
{
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_seq(self.1.iter().map(|item| As(self.0, item)))
    }
}

impl Serialize for As<'_, Message> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let Self(dialect, message) = *self;
        let (ids, proto) = (dialect != Dialect::V0_1, dialect.is_proto());
        object! { output;
            "kind" => "message", if dialect == Dialect::V0_3;
            "messageId" => message.message_id, if ids;
            "contextId" => message.context_id, if ids && message.context_id.is_some();
            "taskId" => message.task_id, if ids && message.task_id.is_some();
            "role" => message.role, if proto;
            "role" => if message.role == Role::Agent { "agent" } else { "user" }, if !proto;
            if proto { "content" } else { "parts" } => Each(dialect, &message.parts);
            "metadata" => message.metadata, if !message.metadata.is_empty();
            "extensions" => message.extensions, if ids && !message.extensions.is_empty();
            "referenceTaskIds" => message.reference_task_ids,
                if dialect == Dialect::V0_3 && !message.reference_task_ids.is_empty();
        }
    }
}

impl Serialize for As<'_, TaskStatus> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let Self(dialect, status) = *self;
        let name = match (dialect, status.state) {
            (Dialect::V0_1, TaskState::Rejected) => Some(TaskState::Failed.as_str()),
            (Dialect::V0_1, TaskState::AuthRequired) => Some(TaskState::InputRequired.as_str()),
            (Dialect::Rest0_3 { .. }, TaskState::Canceled) => Some("TASK_STATE_CANCELLED"),
            (Dialect::Rest0_3 { .. }, _) => None,
            (_, state) => Some(state.as_str()),
        };
        object! { output;
            "state" => name, if name.is_some();
            "state" => status.state, if name.is_none();
            "message" => status.message.as_ref().map(|message| As(dialect, message)), if status.message.is_some();
            "timestamp" => status.timestamp, if status.timestamp.is_some();
        }
    }
}

/// An artifact with what 0.1 keeps inside it: its index, `append` and `lastChunk`.
pub(super) struct Placed<'a>(
    pub(super) Dialect,
    pub(super) &'a Artifact,
    pub(super) (usize, bool, bool),
);

impl Serialize for Placed<'_> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let Self(dialect, artifact, (index, append, last_chunk)) = *self;
        let oldest = dialect == Dialect::V0_1;
        object! { output;
            "artifactId" => artifact.artifact_id, if !oldest;
            "name" => artifact.name, if artifact.name.is_some();
            "description" => artifact.description, if artifact.description.is_some();
            "parts" => Each(dialect, &artifact.parts);
            "metadata" => artifact.metadata, if !artifact.metadata.is_empty();
            "extensions" => artifact.extensions, if !oldest && !artifact.extensions.is_empty();
            "index" => index, if oldest;
            "append" => true, if oldest && append;
            "lastChunk" => true, if oldest && last_chunk;
        }
    }
}

impl Serialize for As<'_, [Artifact]> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_seq(
            self.1
                .iter()
                .enumerate()
                .map(|(i, artifact)| Placed(self.0, artifact, (i, false, false))),
        )
    }
}

impl Serialize for As<'_, Task> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let Self(dialect, task) = *self;
        object! { output;
            "kind" => "task", if dialect == Dialect::V0_3;
            "id" => task.id;
            if dialect == Dialect::V0_1 { "sessionId" } else { "contextId" } => task.context_id;
            "status" => As(dialect, &task.status);
            "artifacts" => As(dialect, &*task.artifacts), if !task.artifacts.is_empty();
            "history" => Each(dialect, &task.history), if !task.history.is_empty();
            "metadata" => task.metadata, if !task.metadata.is_empty();
        }
    }
}

impl Serialize for As<'_, WebhookAuthentication> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        object! { output;
            "schemes" => [&self.1.scheme];
            "credentials" => self.1.credentials, if self.1.credentials.is_some();
        }
    }
}

/// A webhook without its task.
struct Config<'a>(Dialect, &'a Webhook);

impl Serialize for Config<'_> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let Self(dialect, Webhook { id, url, token, authentication, .. }) = *self;
        object! { output;
            "id" => id, if id.is_some() && dialect != Dialect::V0_1;
            "url" => url;
            "token" => token, if token.is_some();
            "authentication" => authentication.as_ref().map(|a| As(dialect, a)), if authentication.is_some();
        }
    }
}

impl Serialize for As<'_, Webhook> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let Self(dialect, webhook) = *self;
        let (task, id) = (webhook.task_id.as_deref().unwrap_or_default(), webhook.id.as_deref());
        object! { output;
            if dialect == Dialect::V0_1 { "id" } else { "taskId" } => task, if !dialect.is_proto();
            "name" => format!("tasks/{task}/pushNotificationConfigs/{}", id.unwrap_or(super::DEFAULT_WEBHOOK)),
                if dialect.is_proto();
            "pushNotificationConfig" => Config(dialect, webhook);
        }
    }
}

impl Serialize for As<'_, SendConfiguration> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let Self(
            dialect,
            SendConfiguration {
                accepted_output_modes,
                webhook,
                history_length,
                return_immediately,
            },
        ) = *self;
        object! { output;
            "acceptedOutputModes" => accepted_output_modes;
            "blocking" => !return_immediately;
            "historyLength" => history_length, if history_length.is_some();
            if dialect.is_proto() { "pushNotification" } else { "pushNotificationConfig" }
                => webhook.as_ref().map(|webhook| Config(dialect, webhook)), if webhook.is_some();
        }
    }
}

impl Serialize for As<'_, SendMessageRequest> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let Self(dialect, SendMessageRequest { message, configuration, metadata, .. }) = *self;
        // Older servers differ on whether to wait by default, so they are always told.
        let (oldest, default) = (dialect == Dialect::V0_1, SendConfiguration::default());
        let settings = configuration.as_ref().unwrap_or(&default);
        object! { output;
            "id" => message.task_id, if oldest;
            "sessionId" => message.context_id, if oldest && message.context_id.is_some();
            "message" => As(dialect, message);
            "configuration" => As(dialect, settings), if !oldest;
            "acceptedOutputModes" => settings.accepted_output_modes, if oldest && !settings.accepted_output_modes.is_empty();
            "historyLength" => dialect.history_length(settings.history_length), if oldest;
            "pushNotification" => settings.webhook.as_ref().map(|w| Config(dialect, w)), if oldest && settings.webhook.is_some();
            "metadata" => metadata, if !metadata.is_empty();
        }
    }
}

impl Serialize for As<'_, Operation> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let Self(dialect, operation) = *self;
        match operation {
            _ if dialect == Dialect::V1_0 => operation.serialize(output),
            Operation::Send(request) | Operation::Stream(request) => {
                As(dialect, request).serialize(output)
            }
            Operation::Get(request) => {
                let length = dialect.history_length(request.history_length);
                object!(output; "id" => request.id; "historyLength" => length, if length.is_some();)
            }
            Operation::Cancel(request) => object! { output;
                "id" => request.id;
                "metadata" => request.metadata, if !request.metadata.is_empty();
            },
            Operation::Subscribe(request) => Only("id", &request.id).serialize(output),
            Operation::CreateWebhook(webhook) if dialect.is_proto() => object! { output;
                "parent" => format!("tasks/{}", webhook.task_id.as_deref().unwrap_or_default());
                "configId" => webhook.id, if webhook.id.is_some();
                "config" => As(dialect, webhook);
            },
            Operation::CreateWebhook(webhook) => As(dialect, webhook).serialize(output),
            Operation::GetWebhook(request) | Operation::DeleteWebhook(request) => object! { output;
                "id" => request.task_id;
                "pushNotificationConfigId" => request.id, if dialect != Dialect::V0_1;
            },
            Operation::ListWebhooks(request) => Only("id", &request.task_id).serialize(output),
            Operation::ExtendedCard(_) => output.collect_map([("", ""); 0]),
            Operation::List(_) => Err(S::Error::custom("only protocol 1.0 lists tasks")),
        }
    }
}

impl Serialize for As<'_, Response> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let Self(dialect, response) = *self;
        match response {
            _ if dialect == Dialect::V1_0 => response.serialize(output),
            Response::Event(event) => Frame::whole(dialect, event).serialize(output),
            Response::Task(task) => As(dialect, task).serialize(output),
            Response::Tasks(page) => Each(dialect, &page.tasks).serialize(output),
            Response::Webhook(webhook) => As(dialect, webhook).serialize(output),
            Response::Webhooks(page) if dialect.is_proto() => {
                Only("configs", Each(dialect, &page.configs)).serialize(output)
            }
            Response::Webhooks(page) => Each(dialect, &page.configs).serialize(output),
            Response::Card(card) => card.for_every_version().serialize(output),
            Response::Empty {} if dialect.is_proto() => response.serialize(output),
            Response::Empty {} => output.serialize_unit(),
        }
    }
}
