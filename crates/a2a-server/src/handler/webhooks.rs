//! The operations on webhooks.

use a2a_types::dialect::DEFAULT_WEBHOOK;
use a2a_types::{
    Error, ErrorKind, ListWebhooksRequest, ListWebhooksResponse, MessageId, Response, TaskId,
    Version, Webhook, WebhookRequest,
};

use super::{Answer, Call, Handler, validate};
use crate::runtime::{Config, Courier};
use crate::store::{Scope, TaskKey, digest};

/// A webhook's URL and credentials together.
const WEBHOOK_BYTES: usize = 16 << 10;

impl Handler {
    fn courier(&self) -> Result<&dyn Courier, Error> {
        let courier = self.0.runtime.courier().map(|courier| &**courier);
        courier.ok_or_else(|| {
            Error::new(ErrorKind::PushNotificationNotSupported, "this agent sends no webhooks")
        })
    }

    /// Checks a webhook that came inside a send. One without an id is named after its URL, so that
    /// each turn of a task may bring the same one.
    pub(super) fn inline_webhook(
        &self,
        call: &Call,
        mut webhook: Webhook,
    ) -> Result<Config, Error> {
        let named = || format!("{:032x}", u128::from_be_bytes(digest([webhook.url.as_bytes()])));
        webhook.id = webhook.id.take().or_else(|| Some(named()));
        self.checked(call, webhook)
    }

    fn checked(&self, call: &Call, webhook: Webhook) -> Result<Config, Error> {
        validate::id("id", webhook.id.as_deref().unwrap_or_default(), self.limits())?;
        if serde_json::to_vec(&webhook).is_ok_and(|json| json.len() > WEBHOOK_BYTES) {
            return Err(Error::invalid(
                "url",
                format_args!("with its credentials is past the limit of {WEBHOOK_BYTES} bytes"),
            ));
        }
        self.courier()?.check(&webhook)?;
        Ok(Config {
            webhook: Webhook { tenant: None, task_id: None, ..webhook },
            version: call.version,
            trace: crate::telemetry::Parent::current().traceparent(),
        })
    }

    fn task_key(&self, scope: &Scope, id: &TaskId) -> Result<TaskKey, Error> {
        self.courier()?;
        validate::required("taskId", id)
            .and_then(|()| validate::id("taskId", &**id, self.limits()))?;
        Ok(scope.key(id))
    }

    fn webhook_key(&self, scope: &Scope, request: &WebhookRequest) -> Result<TaskKey, Error> {
        let key = self.task_key(scope, &request.task_id)?;
        validate::required("id", &request.id).map(|()| key)
    }

    pub(super) async fn create_webhook(
        &self,
        call: &Call,
        scope: Scope,
        mut webhook: Webhook,
    ) -> Result<Answer, Error> {
        let key = self.task_key(&scope, webhook.task_id.get_or_insert_default())?;
        webhook.id.get_or_insert_with(|| MessageId::random().to_string());
        self.0.runtime.add_webhook(key, self.checked(call, webhook.clone())?).await?;
        Ok(Answer::One(Response::Webhook(webhook)))
    }

    pub(super) async fn get_webhook(
        &self,
        call: &Call,
        scope: Scope,
        request: WebhookRequest,
    ) -> Result<Answer, Error> {
        let all = self.0.runtime.webhooks(&self.webhook_key(&scope, &request)?).await?;
        // Before 1.0, a request need not say which.
        let any = || {
            all.first().filter(|_| call.version < Version::V1_0 && request.id == DEFAULT_WEBHOOK)
        };
        let found =
            all.iter().find(|webhook| webhook.id.as_ref() == Some(&request.id)).or_else(any);
        found
            .map(|webhook| Answer::One(Response::Webhook(webhook.clone())))
            .ok_or_else(|| Error::new(ErrorKind::TaskNotFound, "the task has no such webhook"))
    }

    /// A page's token is the id of its last webhook.
    pub(super) async fn list_webhooks(
        &self,
        scope: Scope,
        request: ListWebhooksRequest,
    ) -> Result<Answer, Error> {
        let mut configs =
            self.0.runtime.webhooks(&self.task_key(&scope, &request.task_id)?).await?;
        configs.retain(|webhook| webhook.id.as_ref() > Some(&request.page_token));
        let size = usize::try_from(request.page_size)
            .map_err(|_| Error::invalid("pageSize", "must not be negative"))?;
        let mut next_page_token = String::new();
        if (1..configs.len()).contains(&size) {
            configs.truncate(size);
            next_page_token = configs[size - 1].id.clone().unwrap_or_default();
        }
        Ok(Answer::One(Response::Webhooks(ListWebhooksResponse { configs, next_page_token })))
    }

    pub(super) async fn delete_webhook(
        &self,
        scope: Scope,
        request: WebhookRequest,
    ) -> Result<Answer, Error> {
        self.0.runtime.delete_webhook(self.webhook_key(&scope, &request)?, request.id).await?;
        Ok(Answer::One(Response::Empty {}))
    }
}
