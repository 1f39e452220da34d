//! The client, and each operation of the protocol.

use std::fmt;
use std::pin::pin;
use std::sync::Arc;

use a2a_types::{
    AgentCard, AgentInterface, CancelTaskRequest, Event, ExtendedCardRequest, GetTaskRequest,
    ListTasksRequest, ListTasksResponse, ListWebhooksRequest, MessageId, Operation, Response, Role,
    SendMessageRequest, SubscribeRequest, Task, TaskId, Webhook, WebhookRequest, header,
};
use http::HeaderValue;

use crate::follow::{Follow, Until};
use crate::http::within;
use crate::target::Target;
use crate::{Answer, Call, ClientBuilder, Error, Next, Reply, Run};

/// Calls one agent. Clones are cheap and share their connections.
#[derive(Clone)]
pub struct Client {
    pub(crate) chain: Next,
}

/// Unwraps the variant of [`Response`] that an operation returns.
macro_rules! expect {
    ($variant:ident, $response:expr) => {
        match $response {
            Response::$variant(value) => Ok(value),
            _ => Err(Error::invalid("the result is of the wrong kind")),
        }
    };
}

impl Client {
    /// Finds the agent at `address` by its card, and makes a client with the default settings.
    pub async fn connect(address: impl AsRef<str>) -> Result<Self, Error> {
        Self::builder().connect(address).await
    }

    /// Starts to configure a client.
    pub fn builder() -> ClientBuilder {
        ClientBuilder::default()
    }

    /// The same client with one more interceptor, around those that it has.
    #[must_use]
    pub fn with_interceptor(&self, interceptor: impl crate::Interceptor) -> Self {
        let mut chain = self.chain.chain.to_vec();
        chain.insert(0, Arc::new(interceptor));
        Self { chain: Next { chain: chain.into(), ..self.chain.clone() } }
    }

    /// The agent's card.
    pub fn card(&self) -> &AgentCard {
        &self.target().card
    }

    /// The interface of the card that this client uses.
    pub fn interface(&self) -> &AgentInterface {
        &self.target().routes[self.target().current()].interface
    }

    /// Sends a message, and waits until the agent has replied, finished or asked a question.
    /// Text, a part, a `Message` or a whole `SendMessageRequest` will do.
    pub async fn send(&self, message: impl Into<SendMessageRequest>) -> Result<Reply, Error> {
        let request = message.into();
        let wait = !request.configuration.as_ref().is_some_and(|c| c.return_immediately);
        let send = async {
            let answer = self.run(self.prepare(Operation::Send(request))).await?;
            let extensions = answer.extensions();
            match expect!(Event, answer.into_one()?)? {
                // Some agents answer early, whatever they are asked.
                Event::Task(task) if wait && !task.state().ends_turn() => {
                    let follow = Follow::new(self, Until::Pause);
                    Box::pin(Run::new(self, follow.polling(task), extensions).finish()).await
                }
                event => Reply::new(self, event, extensions),
            }
        };
        within(self.target().limits.timeout, pin!(send)).await
    }

    /// Sends a message, and returns the turn's events as they happen. If the agent does not stream,
    /// they are made by polling.
    pub async fn stream(&self, message: impl Into<SendMessageRequest>) -> Result<Run, Error> {
        let open = Follow::new(self, Until::Question).send(message.into());
        Run::open(self, open).await
    }

    /// Follows a task: first the task as it is, then its events until it ends.
    pub async fn subscribe(&self, task: impl Into<SubscribeRequest>) -> Result<Run, Error> {
        Run::open(self, Follow::new(self, Until::End).subscribe(task.into())).await
    }

    /// Gets a task by its id.
    pub async fn get(&self, task: impl Into<GetTaskRequest>) -> Result<Task, Error> {
        expect!(Task, self.one(Operation::Get(task.into())).await?)
    }

    /// Gets a page of tasks, the most recently updated first.
    pub async fn list(&self, request: ListTasksRequest) -> Result<ListTasksResponse, Error> {
        expect!(Tasks, self.one(Operation::List(request)).await?)
    }

    /// Cancels a task by its id.
    pub async fn cancel(&self, task: impl Into<CancelTaskRequest>) -> Result<Task, Error> {
        expect!(Task, self.one(Operation::Cancel(task.into())).await?)
    }

    /// Adds a webhook to a task, and returns it with its id.
    pub async fn create_webhook(
        &self,
        task: impl Into<TaskId>,
        webhook: Webhook,
    ) -> Result<Webhook, Error> {
        let webhook = Webhook { task_id: Some(task.into()), ..webhook };
        expect!(Webhook, self.one(Operation::CreateWebhook(webhook)).await?)
    }

    /// Gets one of a task's webhooks.
    pub async fn get_webhook(&self, task: impl Into<TaskId>, id: &str) -> Result<Webhook, Error> {
        let request = WebhookRequest { tenant: None, task_id: task.into(), id: id.into() };
        expect!(Webhook, self.one(Operation::GetWebhook(request)).await?)
    }

    /// Gets all of a task's webhooks.
    pub async fn list_webhooks(&self, task: impl Into<TaskId>) -> Result<Vec<Webhook>, Error> {
        let mut request = ListWebhooksRequest { task_id: task.into(), ..Default::default() };
        let mut all = Vec::new();
        for _ in 0..1000 {
            let page =
                expect!(Webhooks, self.one(Operation::ListWebhooks(request.clone())).await?)?;
            all.extend(page.configs);
            request.page_token = page.next_page_token;
            if request.page_token.is_empty() {
                return Ok(all);
            }
        }
        Err(Error::invalid("the list of webhooks does not end within 1000 pages"))
    }

    /// Removes one of a task's webhooks.
    pub async fn delete_webhook(&self, task: impl Into<TaskId>, id: &str) -> Result<(), Error> {
        let request = WebhookRequest { tenant: None, task_id: task.into(), id: id.into() };
        self.one(Operation::DeleteWebhook(request)).await.map(drop)
    }

    /// Gets the card that the agent shows to authenticated callers.
    pub async fn extended_card(&self) -> Result<AgentCard, Error> {
        let response = self.one(Operation::ExtendedCard(ExtendedCardRequest::default())).await?;
        crate::discovery::verified(self.target().verify.as_deref(), expect!(Card, response)?.into())
            .map(Arc::unwrap_or_clone)
    }

    async fn one(&self, operation: Operation) -> Result<Response, Error> {
        within(self.target().limits.timeout, self.run(self.prepare(operation))).await?.into_one()
    }

    pub(crate) fn target(&self) -> &Arc<Target> {
        &self.chain.target
    }

    pub(crate) fn run(&self, call: Call) -> impl Future<Output = Result<Answer, Error>> {
        crate::telemetry::traced(&self.chain, call)
    }

    /// Adds what every call carries.
    pub(crate) fn prepare(&self, mut operation: Operation) -> Call {
        let target = self.target().clone();
        if let Some(tenant) = &self.interface().tenant {
            *operation.tenant_mut() = Some(tenant.clone());
        }
        let (headers, route) = (target.headers.clone(), target.current());
        let mut call = Call { operation, headers, query: Vec::new(), target, route };
        if let Some(message) = call.message_mut() {
            if message.role == Role::Unspecified {
                message.role = Role::User;
            }
            if message.message_id.is_empty() {
                message.message_id = MessageId::random();
            }
            let key = HeaderValue::from_str(&MessageId::random()).expect("a UUID fits in a header");
            call.headers.insert(header::IDEMPOTENCY_KEY, key);
        }
        call
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Client").field("agent", &self.card().name).finish_non_exhaustive()
    }
}
