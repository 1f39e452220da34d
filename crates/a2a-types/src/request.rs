//! The parameters of the operations on messages and tasks.

use crate::{ContextId, Message, Metadata, Task, TaskId, TaskState, Timestamp, Webhook};

record! {
    /// A message, with how to handle it. Whatever converts into a [`Message`] converts into this.
    pub struct SendMessageRequest {
        /// The tenant that the agent's interface names.
        pub tenant: Option<String> = "tenant",
        /// The message.
        pub message: Message = "message" [required],
        /// How to handle it.
        pub configuration: Option<SendConfiguration> = "configuration",
        /// Extra facts about the request.
        pub metadata: Metadata = "metadata",
    }
}

record! {
    /// How to handle a message.
    pub struct SendConfiguration {
        /// The media types that the caller can take. Empty means any.
        pub accepted_output_modes: Vec<String> = "acceptedOutputModes",
        /// A webhook for the task.
        pub webhook: Option<Webhook> = "taskPushNotificationConfig" | "task_push_notification_config",
        /// How many of the newest messages of the history to return. `None` means all.
        pub history_length: Option<i32> = "historyLength",
        /// Whether to return the task as soon as it exists, rather than when the turn ends.
        pub return_immediately: bool = "returnImmediately",
    }
}

impl SendMessageRequest {
    /// A request with the default configuration.
    pub fn new(message: impl Into<Message>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    /// Adds a webhook to the task, which gets all of this turn's events.
    #[must_use]
    pub fn webhook(mut self, webhook: Webhook) -> Self {
        self.configuration.get_or_insert_default().webhook = Some(webhook);
        self
    }

    /// Asks for the task as soon as it exists, rather than when the turn ends.
    #[must_use]
    pub fn return_immediately(mut self) -> Self {
        self.configuration.get_or_insert_default().return_immediately = true;
        self
    }
}

impl<M: Into<Message>> From<M> for SendMessageRequest {
    fn from(message: M) -> Self {
        Self::new(message)
    }
}

record! {
    /// Asks for a task. A task id converts into this.
    pub struct GetTaskRequest {
        /// The tenant that the agent's interface names.
        pub tenant: Option<String> = "tenant",
        /// The task.
        pub id: TaskId = "id" [required],
        /// How many of the newest messages of the history to return. `None` means all.
        pub history_length: Option<i32> = "historyLength",
    }
}

record! {
    /// Asks to stop a task. A task id converts into this.
    pub struct CancelTaskRequest {
        /// The tenant that the agent's interface names.
        pub tenant: Option<String> = "tenant",
        /// The task.
        pub id: TaskId = "id" [required],
        /// Extra facts about the request.
        pub metadata: Metadata = "metadata",
    }
}

record! {
    /// Asks for a task's events. A task id converts into this.
    pub struct SubscribeRequest {
        /// The tenant that the agent's interface names.
        pub tenant: Option<String> = "tenant",
        /// The task.
        pub id: TaskId = "id" [required],
    }
}

macro_rules! from_task_id {
    ($($request:ty),*) => {$(
        impl<I: Into<TaskId>> From<I> for $request {
            fn from(id: I) -> Self {
                Self { id: id.into(), ..Self::default() }
            }
        }
    )*};
}

from_task_id!(GetTaskRequest, CancelTaskRequest, SubscribeRequest);

record! {
    /// Asks for a page of tasks, the most recently updated first.
    pub struct ListTasksRequest {
        /// The tenant that the agent's interface names.
        pub tenant: Option<String> = "tenant",
        /// Only tasks of this conversation.
        pub context_id: Option<ContextId> = "contextId",
        /// Only tasks in this state.
        pub status: Option<TaskState> = "status",
        /// From 1 to 100. `None` means 50.
        pub page_size: Option<i32> = "pageSize",
        /// The previous page's `next_page_token`.
        pub page_token: String = "pageToken",
        /// How many of the newest messages of each history to return. `None` means all.
        pub history_length: Option<i32> = "historyLength",
        /// Only tasks whose status is from this time or later.
        pub status_timestamp_after: Option<Timestamp> = "statusTimestampAfter",
        /// Whether to return the tasks' artifacts.
        pub include_artifacts: bool = "includeArtifacts",
    }
}

impl ListTasksRequest {
    /// The tasks of one conversation.
    pub fn context(id: impl Into<ContextId>) -> Self {
        Self { context_id: Some(id.into()), ..Self::default() }
    }
}

record! {
    /// A page of tasks.
    pub struct ListTasksResponse {
        /// The tasks.
        pub tasks: Vec<Task> = "tasks" [required],
        /// Asks for the next page. Empty on the last one.
        pub next_page_token: String = "nextPageToken" [required],
        /// The page size that was used.
        pub page_size: i32 = "pageSize" [required],
        /// How many tasks match, on all pages.
        pub total_size: i32 = "totalSize" [required],
    }
}

record! {
    /// Asks for the card that authenticated callers get.
    pub struct ExtendedCardRequest {
        /// The tenant that the agent's interface names.
        pub tenant: Option<String> = "tenant",
    }
}
