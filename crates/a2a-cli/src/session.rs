//! One command's exchange with an agent: its time limit, and the way back to its task.

use std::cell::Cell;

use a2a_client::{Client, Run};
use a2a_types::{Event, Task, TaskId, TaskState, Version};

use crate::args::Options;
use crate::connect::connect;
use crate::failure::{Code, Failure, Result};
use crate::output::{Output, escape, note};
use crate::wire::{Bodies, Wire};

pub(crate) struct Session<'a> {
    pub(crate) client: Client,
    pub(crate) options: &'a Options,
    pub(crate) out: &'a Output,
    /// The task that is being waited for.
    pub(crate) following: Cell<Option<TaskId>>,
}

impl<'a> Session<'a> {
    pub(crate) async fn open(
        options: &'a Options,
        out: &'a Output,
        bodies: Bodies,
    ) -> Result<Self> {
        let client = connect(options, Wire::new(options, bodies)).await?;
        Ok(Self { client, options, out, following: None.into() })
    }

    /// Connects and does the work, both within the time limit.
    pub(crate) async fn run(
        options: &'a Options,
        out: &'a Output,
        bodies: Bodies,
        work: impl AsyncFnOnce(&Self) -> Result,
    ) -> Result {
        let mut session = None;
        let all = async { work(session.insert(Self::open(options, out, bodies).await?)).await };
        let result = bounded(options, all).await;
        result.map_err(|failure| match session {
            Some(session) => session.with_way_back(failure),
            None => failure,
        })
    }

    pub(crate) fn with_way_back(&self, mut failure: Failure) -> Failure {
        let Some(id) = self.following.take() else { return failure };
        failure.message += &format!("; task {id} may still be running");
        failure.hint(format!("{} --wait {}", self.command("task get"), escape::word(&id)))
    }

    /// Shows each event until the agent has replied, finished or paused. A follow-up opens with the
    /// pause that it answers, which is not its end.
    pub(crate) async fn follow(
        &self,
        mut run: Run,
        is_follow_up: bool,
        mut show: impl FnMut(&Event) -> Result,
    ) -> Result<Event> {
        while let Some(event) = run.next().await.transpose()? {
            self.following.set(run.task().map(|task| task.id.clone()));
            show(&event)?;
            let stale = is_follow_up && matches!(event, Event::Task(_));
            if !stale && event.state().is_some_and(TaskState::ends_turn) {
                break;
            }
        }
        let reply = run.finish().await?;
        self.following.set(None);
        Ok(result_of(&reply))
    }

    /// Says what a task that did not complete needs next.
    pub(crate) fn advise(&self, task: &Task) -> Result {
        let (id, state) = (escape::word(&task.id), task.state());
        if state.is_paused() || state.is_terminal() && state != TaskState::Completed {
            note(format_args!("warning: the task's state is {state}"));
        }
        let next = match state {
            _ if state.is_terminal() => None,
            _ if state.is_paused() => {
                Some(format!("{} --task-id {id} REPLY", self.command("send")))
            }
            _ => Some(format!("{} --wait {id}", self.command("task get"))),
        };
        self.out.fields("Resume", next)
    }

    /// The start of a command line that reaches this agent again. A query may hold a secret.
    fn command(&self, name: &str) -> String {
        let agent = self.options.agent_card.as_deref().unwrap_or_default();
        let agent = escape::word(agent.split_once('?').map_or(agent, |(url, _)| url));
        let older = self.client.interface().version().filter(|version| *version < Version::V1_0);
        let version = older.map(|version| format!(" --a2a-version {version}"));
        format!("a2a {name} -a {agent}{}", version.unwrap_or_default())
    }
}

/// A reply as the protocol's result of a send.
pub(crate) fn result_of(reply: &a2a_client::Reply) -> Event {
    match reply.task() {
        Some(task) => Event::Task(task.clone()),
        None => Event::Message(reply.message().cloned().unwrap_or_default()),
    }
}

/// Does the work until `--timeout` passes or the user presses Ctrl-C.
pub(crate) async fn bounded<T>(
    options: &Options,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let limit = options.timeout.unwrap_or_default();
    let result = tokio::select! {
        result = work => result,
        () = tokio::time::sleep(limit), if options.timeout.is_some() => {
            Err(Failure::new(Code::Timeout, format!("gave up after {limit:?}")))
        }
        Ok(()) = tokio::signal::ctrl_c() => Err(Failure::new(Code::Interrupted, "interrupted")),
    };
    result.map_err(|failure| match failure.code {
        Code::AuthFailed if !options.has_credentials() => failure.coded(Code::CredentialsMissing),
        _ => failure,
    })
}
