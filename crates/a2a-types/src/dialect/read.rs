//! Reads the dialects before 1.0. One reader takes them all, since real peers mix their shapes.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::parts::{unwrap, unwrap_event, unwrap_task};
use super::{DEFAULT_WEBHOOK, Dialect, Indexes};
use crate::protojson::Field;
use crate::{
    Artifact, ArtifactId, ArtifactUpdate, CancelTaskRequest, ContextId, Event, Fold,
    GetTaskRequest, ListWebhooksRequest, ListWebhooksResponse, Message, MessageId, Metadata, Op,
    Operation, Part, Response, Role, Secret, SendConfiguration, SendMessageRequest, StatusUpdate,
    SubscribeRequest, Task, TaskId, TaskStatus, Webhook, WebhookAuthentication, WebhookRequest,
};

record! {
    read
    /// The parameters of any method.
    struct Params {
        id: TaskId = "id",
        session_id: Option<ContextId> = "sessionId",
        message: Message = "message" | "request",
        configuration: Option<Settings> = "configuration",
        accepted_output_modes: Vec<String> = "acceptedOutputModes",
        history_length: Option<i32> = "historyLength",
        push_notification: Option<Config> = "pushNotification",
        push_notification_config_id: Option<String> = "pushNotificationConfigId",
        metadata: Metadata = "metadata",
    }
}

record! {
    read struct Settings {
        accepted_output_modes: Vec<String> = "acceptedOutputModes",
        blocking: Option<bool> = "blocking",
        history_length: Option<i32> = "historyLength",
        push_notification_config: Option<Config> = "pushNotificationConfig" | "pushNotification" | "push_notification",
    }
}

record! {
    read struct Config {
        id: Option<String> = "id",
        url: String = "url",
        token: Option<Secret> = "token",
        authentication: Option<Authentication> = "authentication",
    }
}

record! {
    read struct Authentication {
        schemes: Vec<String> = "schemes",
        credentials: Option<Secret> = "credentials",
    }
}

record! {
    read
    /// A webhook with its task. REST names both in `name`, and nests a new one in `config`.
    struct TaskConfig {
        task_id: Option<TaskId> = "taskId" | "id",
        name: String = "name",
        config_id: Option<String> = "configId",
        config: Option<Named> = "config",
        push_notification_config: Config = "pushNotificationConfig",
    }
}

record! {
    read struct Named {
        name: String = "name",
        push_notification_config: Config = "pushNotificationConfig",
    }
}

impl Config {
    fn into_webhook(self, task_id: Option<TaskId>, named: Option<String>) -> Webhook {
        // Some writers send an empty object where there is no authentication.
        let given =
            self.authentication.filter(|a| !a.schemes.is_empty() || a.credentials.is_some());
        let authentication =
            given.map(|Authentication { schemes, credentials }| WebhookAuthentication {
                scheme: schemes.into_iter().next().unwrap_or_default(),
                credentials,
            });
        let id = self.id.or(named).or_else(|| Some(DEFAULT_WEBHOOK.into()));
        Webhook { tenant: None, id, task_id, url: self.url, token: self.token, authentication }
    }
}

impl TaskConfig {
    fn into_webhook(self) -> Webhook {
        let Self { task_id, name, config_id, config, push_notification_config } = self;
        let (name, settings) = config
            .map_or((name, push_notification_config), |c| (c.name, c.push_notification_config));
        let named = name
            .strip_prefix("tasks/")
            .and_then(|name| name.split_once("/pushNotificationConfigs/"));
        let id = config_id.or(named.map(|(_, id)| id.into())).filter(|id| !id.is_empty());
        settings.into_webhook(task_id.or(named.map(|(task, _)| task.into())), id)
    }
}

pub(super) fn request<'de, D: Deserializer<'de>>(
    dialect: Dialect,
    op: Op,
    input: D,
) -> Result<Operation, D::Error> {
    match op {
        Op::CreateWebhook => {
            return Ok(Operation::CreateWebhook(TaskConfig::read(input)?.into_webhook()));
        }
        Op::List | Op::ExtendedCard => return op.read(input),
        _ => {}
    }
    let params = Params::read(input)?;
    // In protobuf, zero is what an unset length looks like.
    let length = |length: Option<i32>| length.filter(|length| *length != 0 || !dialect.is_proto());
    let (tenant, id) = (None, params.id.clone());
    let webhook = || {
        let webhook = params.push_notification_config_id.clone().unwrap_or(DEFAULT_WEBHOOK.into());
        WebhookRequest { tenant: None, task_id: params.id.clone(), id: webhook }
    };
    Ok(match op {
        Op::Get => Operation::Get(GetTaskRequest {
            tenant,
            id,
            history_length: length(params.history_length),
        }),
        Op::Cancel => {
            Operation::Cancel(CancelTaskRequest { tenant, id, metadata: params.metadata })
        }
        Op::Subscribe => Operation::Subscribe(SubscribeRequest { tenant, id }),
        Op::GetWebhook => Operation::GetWebhook(webhook()),
        Op::DeleteWebhook => Operation::DeleteWebhook(webhook()),
        Op::ListWebhooks => {
            Operation::ListWebhooks(ListWebhooksRequest { task_id: id, ..Default::default() })
        }
        _ => {
            let Params { mut message, accepted_output_modes, history_length, metadata, .. } =
                params;
            let mut settings = params.configuration;
            if dialect == Dialect::V0_1 {
                (message.task_id, message.context_id) =
                    (Some(id).filter(|id| !id.is_empty()), params.session_id);
                let (push_notification_config, blocking) = (params.push_notification, Some(true));
                settings = Some(Settings {
                    accepted_output_modes,
                    blocking,
                    history_length,
                    push_notification_config,
                });
            }
            unwrap(dialect, &mut message.parts);
            let configuration = settings.map(|settings| SendConfiguration {
                accepted_output_modes: settings.accepted_output_modes,
                webhook: settings
                    .push_notification_config
                    .map(|config| config.into_webhook(None, None)),
                history_length: length(settings.history_length),
                // Protobuf leaves out `blocking: false`.
                return_immediately: !settings.blocking.unwrap_or(!dialect.is_proto()),
            });
            let request = SendMessageRequest { tenant, message, configuration, metadata };
            if op == Op::Send { Operation::Send(request) } else { Operation::Stream(request) }
        }
    })
}

record! {
    read
    /// A task, a message or an update. Peers do not always say which.
    struct Bare {
        kind: String = "kind" | "type",
        id: TaskId = "id",
        task_id: Option<TaskId> = "taskId",
        context_id: Option<ContextId> = "contextId" | "sessionId" | "session_id",
        status: Option<TaskStatus> = "status",
        artifacts: Vec<Placed> = "artifacts",
        history: Vec<Message> = "history",
        artifact: Option<Placed> = "artifact",
        append: bool = "append",
        last_chunk: bool = "lastChunk",
        is_final: Option<bool> = "final",
        message_id: MessageId = "messageId",
        role: Role = "role",
        parts: Option<Vec<Part>> = "parts",
        extensions: Vec<String> = "extensions",
        reference_task_ids: Vec<TaskId> = "referenceTaskIds",
        metadata: Metadata = "metadata",
    }
}

record! {
    read struct Placed {
        artifact_id: Option<ArtifactId> = "artifactId",
        name: Option<String> = "name",
        description: Option<String> = "description",
        parts: Vec<Part> = "parts",
        metadata: Metadata = "metadata",
        extensions: Vec<String> = "extensions",
        index: i32 = "index",
        append: bool = "append",
        last_chunk: bool = "lastChunk",
    }
}

impl Placed {
    fn into_update(self) -> ArtifactUpdate {
        let Self { name, description, parts, metadata, extensions, append, last_chunk, .. } = self;
        let artifact_id = self.artifact_id.unwrap_or_else(|| self.index.to_string().into());
        let artifact = Artifact { artifact_id, name, description, parts, metadata, extensions };
        ArtifactUpdate { artifact, append, last_chunk, ..Default::default() }
    }
}

impl Bare {
    fn into_event(self) -> Option<Event> {
        let Self { kind, id, task_id, context_id, metadata, .. } = self;
        let is_update = kind != "task" && (self.is_final.is_some() || task_id.is_some());
        let ids =
            || (task_id.clone().unwrap_or(id.clone()), context_id.clone().unwrap_or_default());
        Some(match (self.artifact, self.status, self.parts) {
            (Some(placed), ..) => {
                let (update, (task_id, context_id)) = (placed.into_update(), ids());
                let (append, last_chunk) =
                    (update.append || self.append, update.last_chunk || self.last_chunk);
                Event::Artifact(ArtifactUpdate {
                    task_id,
                    context_id,
                    append,
                    last_chunk,
                    metadata,
                    ..update
                })
            }
            (_, Some(status), _) if is_update => {
                let (task_id, context_id) = ids();
                Event::Status(StatusUpdate { task_id, context_id, status, metadata })
            }
            (_, Some(status), _) => {
                let (context_id, history) = (context_id.unwrap_or_default(), self.history);
                let mut fold = Fold::from(Task {
                    id,
                    context_id,
                    status,
                    artifacts: Vec::new(),
                    history,
                    metadata,
                });
                // 0.1 servers keep a stream's chunks as they were sent.
                let mut indexes = Indexes::default();
                for mut update in self.artifacts.into_iter().map(Placed::into_update) {
                    indexes.identify(&mut update);
                    fold.apply(&Event::Artifact(update));
                }
                Event::Task(fold.into_task())
            }
            (_, _, parts) => {
                let Self { message_id, role, extensions, reference_task_ids, .. } = self;
                Event::Message(Message {
                    message_id,
                    context_id,
                    task_id,
                    role,
                    parts: parts?,
                    metadata,
                    extensions,
                    reference_task_ids,
                })
            }
        })
    }
}

record! {
    read struct Configs {
        configs: Vec<TaskConfig> = "configs",
        next_page_token: String = "nextPageToken",
    }
}

pub(super) fn response<'de, D: Deserializer<'de>>(
    dialect: Dialect,
    op: Op,
    input: D,
) -> Result<Response, D::Error> {
    let webhooks = |configs: Vec<TaskConfig>, next_page_token| {
        let configs = configs.into_iter().map(TaskConfig::into_webhook).collect();
        Response::Webhooks(ListWebhooksResponse { configs, next_page_token })
    };
    let mut response = match op {
        Op::CreateWebhook | Op::GetWebhook => {
            Response::Webhook(TaskConfig::deserialize(input)?.into_webhook())
        }
        Op::ListWebhooks if dialect.is_proto() => {
            let page = Configs::read(input)?;
            webhooks(page.configs, page.next_page_token)
        }
        Op::ListWebhooks => webhooks(Field::read(input)?, String::new()),
        Op::Send | Op::Stream | Op::Subscribe | Op::Get | Op::Cancel if !dialect.is_proto() => {
            let mut bare = Bare::deserialize(input)?;
            // A 0.1 stream has only updates, and `final` is optional.
            if dialect == Dialect::V0_1
                && op.streams()
                && bare.artifacts.is_empty()
                && bare.history.is_empty()
            {
                bare.is_final.get_or_insert(false);
            }
            match (op, bare.into_event()) {
                (Op::Get | Op::Cancel, Some(Event::Task(task))) => Response::Task(task),
                (Op::Send | Op::Stream | Op::Subscribe, Some(event)) => Response::Event(event),
                _ => return Err(D::Error::custom("expected a task, a message or an update")),
            }
        }
        _ => op.read_response(input)?,
    };
    match &mut response {
        Response::Event(event) => unwrap_event(dialect, event),
        Response::Task(task) => unwrap_task(dialect, task),
        _ => {}
    }
    Ok(response)
}
