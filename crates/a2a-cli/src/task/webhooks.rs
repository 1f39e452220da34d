//! `task push-config`.

use a2a_types::{ListWebhooksResponse, Webhook, WebhookAuthentication};

use crate::failure::Result;
use crate::output::Output;
use crate::session::Session;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Have the task's events sent to a URL
    Create {
        task: String,
        /// Where the events go
        #[arg(long)]
        url: String,
        /// The webhook's id [default: the agent's choice]
        #[arg(long)]
        id: Option<String>,
        /// A token that each request will carry
        #[arg(long)]
        token: Option<String>,
        /// The scheme of each request's Authorization header, such as Bearer
        #[arg(long, value_name = "SCHEME")]
        auth_scheme: Option<String>,
        /// The rest of that header
        #[arg(long, value_name = "SECRET", requires = "auth_scheme")]
        auth_credentials: Option<String>,
    },
    /// Show a webhook
    Get { task: String, id: String },
    /// Show all of a task's webhooks
    List { task: String },
    /// Remove a webhook
    Delete { task: String, id: String },
}

impl Command {
    pub(super) async fn run(&self, Session { client, out, .. }: &Session<'_>) -> Result {
        let webhook = match self {
            Self::Create { task, url, id, token, auth_scheme, auth_credentials } => {
                let credentials = auth_credentials.as_ref().map(Into::into);
                let authentication =
                    auth_scheme.clone().map(|scheme| WebhookAuthentication { scheme, credentials });
                let (id, token) = (id.clone(), token.as_ref().map(Into::into));
                let webhook = Webhook { id, token, authentication, ..Webhook::new(url) };
                client.create_webhook(&**task, webhook).await?
            }
            Self::Get { task, id } => client.get_webhook(&**task, id).await?,
            Self::List { task } => {
                let configs = client.list_webhooks(&**task).await?;
                configs.iter().try_for_each(|webhook| show(webhook, out))?;
                out.field("Total", configs.len())?;
                return out.json(&ListWebhooksResponse { configs, ..Default::default() });
            }
            Self::Delete { task, id } => {
                client.delete_webhook(&**task, id).await?;
                out.field("Deleted", id)?;
                return out.json(&serde_json::Map::new());
            }
        };
        show(&webhook, out)?;
        out.json(&webhook)
    }
}

fn show(webhook: &Webhook, out: &Output) -> Result {
    out.fields("Config ID", &webhook.id)?;
    out.fields("Task ID", &webhook.task_id)?;
    out.field("URL", &webhook.url)?;
    out.fields("Authentication", webhook.authentication.as_ref().map(|auth| &auth.scheme))
}
