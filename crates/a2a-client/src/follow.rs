//! Follows a task across broken connections, by subscribing again or else by polling.
//!
//! The events that come out always open with the task or a direct reply. After a gap they go on
//! with a whole task, from which [`Run`](crate::Run) works out what was missed.

use std::time::Duration;

use a2a_types::{
    Event, GetTaskRequest, Operation, SendMessageRequest, SubscribeRequest, Task, TaskId,
    TaskState, Version, header,
};
use async_stream::try_stream;
use backon::BackoffBuilder;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, stream};
use tokio::time::{Instant, sleep};

use crate::retry::backoff;
use crate::{Client, Error, Events, Received};

/// Where following stops, besides at a direct reply or at the end of the task.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Until {
    Pause,
    /// A wait for authorization may end without the caller, so it is followed through.
    Question,
    End,
}

pub(crate) struct Followed {
    pub(crate) events: BoxStream<'static, Result<Event, Error>>,
    /// The task before the turn, if the message continues one.
    pub(crate) earlier: Option<Task>,
}

pub(crate) struct Follow {
    client: Client,
    until: Until,
    tenant: Option<String>,
    task_id: Option<TaskId>,
    last_id: Option<String>,
    /// The task before the turn, if the message continues one.
    earlier: Option<Task>,
    /// Whether subscribing is worth a try.
    streams: bool,
    /// Whether the connection may now end without anything being missed.
    at_rest: bool,
    began: Instant,
}

impl Follow {
    pub(crate) fn new(client: &Client, until: Until) -> Self {
        let streams = client.card().capabilities.streaming == Some(true);
        let (tenant, task_id, last_id, earlier) = Default::default();
        Self {
            client: client.clone(),
            until,
            tenant,
            task_id,
            last_id,
            earlier,
            streams,
            at_rest: false,
            began: Instant::now(),
        }
    }

    /// Polls a task that a send returned too early.
    pub(crate) fn polling(self, task: Task) -> Followed {
        Self { streams: false, ..self }.follow(only(Event::Task(task)))
    }

    pub(crate) async fn send(
        mut self,
        request: SendMessageRequest,
    ) -> Result<(Followed, Vec<String>), Error> {
        self.tenant.clone_from(&request.tenant);
        // Some agents stream only the new turn, and the fold needs what came before it.
        if let Some(id) = request.message.task_id.clone() {
            self.earlier = Some(self.get(&id).await.unwrap_or(Task { id, ..Task::default() }));
        }
        let operation = if self.streams {
            Operation::Stream(request)
        } else if self.client.target().version() == Version::V0_1 {
            Operation::Send(request)
        } else {
            Operation::Send(request.return_immediately())
        };
        let answer = self.client.run(self.client.prepare(operation)).await?;
        let extensions = answer.extensions();
        Ok((self.follow(answer.into_events()), extensions))
    }

    pub(crate) async fn subscribe(
        mut self,
        request: SubscribeRequest,
    ) -> Result<(Followed, Vec<String>), Error> {
        self.tenant = request.tenant;
        // Before 1.0, a subscription need not open with the task, and ends at a pause.
        let (events, extensions) = if self.client.target().version() < Version::V1_0 {
            self.until = Until::Pause;
            (only(Event::Task(self.get(&request.id).await?)), Vec::new())
        } else {
            self.reattach(&request.id).await?
        };
        Ok((self.follow(events), extensions))
    }

    fn follow(mut self, mut events: Events) -> Followed {
        let earlier = self.earlier.clone();
        let pauses = backoff(Duration::from_millis(50), self.client.target().limits.poll_interval)
            .without_max_times();
        let followed = try_stream! {
            let mut waits = pauses.build();
            'task: loop {
                let mut updates = false;
                let broke = loop {
                    let received = match events.next().await {
                        Some(Ok(received)) => received,
                        Some(Err(error)) if error.is_transient() => break Some(error),
                        Some(Err(error)) => Err(error)?,
                        None => break None,
                    };
                    updates |= !matches!(received.event, Event::Task(_));
                    let (opening, last) = self.see(&received.event);
                    self.last_id = received.id;
                    if let Some(task) = opening {
                        yield Event::Task(*task);
                    }
                    yield received.event;
                    if last {
                        break 'task;
                    }
                };
                if broke.is_none() && self.at_rest {
                    break;
                }
                let task_id = self.task_id.clone().ok_or_else(|| broke.unwrap_or_else(Error::cut))?;
                if updates {
                    waits = pauses.build();
                }
                events = self.recover(task_id, &mut waits).await?;
            }
        };
        Followed { events: followed.boxed(), earlier }
    }

    /// Notes an event. Returns the task to open with if the agent sent none, and whether to stop.
    fn see(&mut self, event: &Event) -> (Option<Box<Task>>, bool) {
        let (first, mut opening) = (self.task_id.is_none(), None);
        match event {
            Event::Message(_) => return (None, first),
            _ if !first => {}
            Event::Task(task) => self.task_id = Some(task.id.clone()),
            Event::Status(a2a_types::StatusUpdate { task_id, context_id, .. })
            | Event::Artifact(a2a_types::ArtifactUpdate { task_id, context_id, .. }) => {
                self.task_id = Some(task_id.clone());
                let mut task = self.earlier.clone().unwrap_or_default();
                let asked =
                    std::mem::replace(&mut task.status, TaskState::Submitted.into()).message;
                task.history.extend(asked.filter(|asked| task.history.last() != Some(asked)));
                opening = Some(
                    Task { id: task_id.clone(), context_id: context_id.clone(), ..task }.into(),
                );
            }
        }
        let state = event.state().unwrap_or_default();
        // Some agents open an answer's stream with the task still paused at the old question.
        // One that stays so for long has asked the same again.
        let stale = matches!(event, Event::Task(task) if self.earlier.as_ref().is_some_and(|e| e.status == task.status))
            && self.began.elapsed() < self.client.target().limits.reconnect_timeout;
        // A subscription in 1.0 outlasts a pause, so one that closes there was cut.
        self.at_rest = state.is_paused() && self.until != Until::End && !stale;
        let stops = match state {
            TaskState::InputRequired => self.until != Until::End,
            TaskState::AuthRequired => self.until == Until::Pause,
            _ => false,
        };
        (opening, state.is_terminal() || (stops && !stale))
    }

    async fn recover(
        &mut self,
        task_id: TaskId,
        waits: &mut impl Iterator<Item = Duration>,
    ) -> Result<Events, Error> {
        let since = Instant::now();
        loop {
            sleep(waits.next().unwrap_or_default()).await;
            match self.reattach(&task_id).await {
                Ok((events, _)) => return Ok(events),
                Err(error)
                    if error.is_transient()
                        && since.elapsed() < self.client.target().limits.reconnect_timeout =>
                {
                    tracing::debug!(%error, ?task_id, "cannot reach the task yet");
                }
                Err(error) => return Err(Error::Interrupted { task_id, source: error.into() }),
            }
        }
    }

    /// Events that open with the whole task: a subscription, or else one poll.
    async fn reattach(&mut self, id: &TaskId) -> Result<(Events, Vec<String>), Error> {
        // A 0.1 subscription cannot say what was missed. Nor can the Python SDK's before 1.0, which
        // also makes that server store each chunk twice.
        let (version, is_python) = (self.client.target().version(), self.client.target().is_python);
        if self.streams && version > if is_python { Version::V0_3 } else { Version::V0_1 } {
            let request = SubscribeRequest { tenant: self.tenant.clone(), id: id.clone() };
            let mut call = self.client.prepare(Operation::Subscribe(request));
            if let Some(last) = self.last_id.as_ref().and_then(|id| id.parse().ok()) {
                call.headers.insert(header::LAST_EVENT_ID, last);
            }
            let opened = async {
                let answer = self.client.run(call).await?;
                let (extensions, mut events) = (answer.extensions(), answer.into_events());
                Ok::<_, Error>((events.next().await.transpose()?, events, extensions))
            };
            match opened.await {
                Ok((Some(first @ Received { event: Event::Task(_), .. }), rest, extensions)) => {
                    return Ok((stream::iter([Ok(first)]).chain(rest).boxed(), extensions));
                }
                Err(error @ Error::Connect { .. }) => return Err(error),
                Err(error) if error.is_transient() => {}
                // The task has finished, or the agent's subscriptions cannot say what was missed.
                _ => self.streams = false,
            }
        }
        Ok((only(Event::Task(self.get(id).await?)), Vec::new()))
    }

    async fn get(&self, id: &TaskId) -> Result<Task, Error> {
        self.client.get(GetTaskRequest { tenant: self.tenant.clone(), ..id.into() }).await
    }
}

fn only(event: Event) -> Events {
    stream::iter([Ok(event.into())]).boxed()
}
