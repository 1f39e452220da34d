//! `task`: reading, following and canceling tasks.

mod download;
mod webhooks;

use std::path::PathBuf;
use std::time::Duration;

use a2a_types::{CancelTaskRequest, Event, GetTaskRequest, ListTasksRequest, Task, TaskState};

use crate::args::Format;
use crate::failure::Result;
use crate::session::Session;
use crate::wire::Bodies;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Show a task; with --wait, once it has ended or paused
    Get {
        id: String,
        /// Also show this many of its latest messages
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(i32).range(0..))]
        history: Option<i32>,
    },
    /// Show a page of tasks, the latest first; with --context-id, those of one conversation
    List(List),
    /// Cancel a task
    Cancel { id: String },
    /// Follow a task until it ends or pauses
    Subscribe { id: String },
    /// Save a task's artifacts as new files
    Download {
        id: String,
        /// The folder, which is made if need be
        #[arg(long, default_value = ".")]
        dir: PathBuf,
    },
    /// Manage a task's webhooks
    #[command(subcommand)]
    PushConfig(webhooks::Command),
}

#[derive(clap::Args)]
pub(crate) struct List {
    /// Only tasks in this state, such as working or input-required
    #[arg(long, value_name = "STATE", value_parser = state)]
    status: Option<TaskState>,
    /// The most tasks on a page
    #[arg(long, value_name = "N")]
    page_size: Option<i32>,
    /// The token that the page before ended with
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    page_token: Option<String>,
}

fn state(name: &str) -> serde_json::Result<TaskState> {
    let name = name.to_lowercase().replace('_', "-");
    serde_json::from_value(name.trim_start_matches("task-state-").into())
}

impl Command {
    pub(crate) fn bodies(&self) -> Bodies {
        if matches!(self, Self::PushConfig(_)) { Bodies::Hidden } else { Bodies::Shown }
    }

    pub(crate) async fn run(&self, session: &Session<'_>) -> Result {
        let Session { client, options, out, .. } = session;
        match self {
            Self::Get { id, history } => {
                let task = get(session, id, *history).await?;
                out.json(&task)?;
                out.task_text(&task, history.is_some())?;
                session.advise(&task)
            }
            Self::List(args) => list(session, args).await,
            Self::Cancel { id } => {
                let metadata = options.metadata.clone().unwrap_or_default();
                let task =
                    client.cancel(CancelTaskRequest { metadata, ..id.as_str().into() }).await?;
                out.json(&task)?;
                out.task_text(&task, false)
            }
            Self::Subscribe { id } => subscribe(session, id).await,
            Self::Download { id, dir } => {
                download::save(&get(session, id, Some(0)).await?, dir, out)
            }
            Self::PushConfig(command) => command.run(session).await,
        }
    }
}

async fn get(session: &Session<'_>, id: &str, history_length: Option<i32>) -> Result<Task> {
    let mut pause = Duration::from_millis(50);
    loop {
        let task = session.client.get(GetTaskRequest { history_length, ..id.into() }).await?;
        if !session.options.wait || task.state().ends_turn() {
            session.following.set(None);
            return Ok(task);
        }
        session.following.set(Some(task.id));
        pause = pause.saturating_mul(2).min(session.options.poll_interval);
        tokio::time::sleep(pause).await;
    }
}

async fn list(session: &Session<'_>, args: &List) -> Result {
    let Session { client, options, out, .. } = session;
    let request = ListTasksRequest {
        context_id: options.context_id.as_deref().map(Into::into),
        status: args.status,
        page_size: args.page_size,
        page_token: args.page_token.clone().unwrap_or_default(),
        ..Default::default()
    };
    let page = client.list(request).await?;
    if options.stream {
        page.tasks.iter().try_for_each(|task| out.json(task))?;
    } else {
        out.json(&page)?;
    }
    page.tasks.iter().try_for_each(|task| out.task_text(task, false))?;
    out.field("Total", page.total_size)?;
    out.fields("Next page token", Some(&page.next_page_token).filter(|token| !token.is_empty()))
}

async fn subscribe(session: &Session<'_>, id: &str) -> Result {
    let Session { client, options, out, .. } = session;
    let live = options.stream || out.format == Format::Text;
    let show = |event: &Event| if live { out.event(event) } else { Ok(()) };
    let Event::Task(task) = session.follow(client.subscribe(id).await?, false, show).await? else {
        return Ok(());
    };
    if !live {
        out.json(&task)?;
    }
    session.advise(&task)
}
