//! A task's events as the caller gets them, with the task that they add up to.

use std::collections::VecDeque;
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use a2a_types::{Event, Fold, Message, Task, TaskStatus};
use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt};
use tokio::time::Sleep;

use crate::follow::Followed;
use crate::http::within;
use crate::text::Transcript;
use crate::{Client, Error, Reply};

/// The events of a turn or a subscription. It is a [`Stream`], and also has `next`.
///
/// It opens with the task or a direct reply. If the connection breaks, it reconnects, and what was
/// missed arrives as ordinary updates, each once. If that fails, it ends with an error, so a cut
/// stream never looks finished. Dropping it does not cancel the task.
pub struct Run {
    client: Client,
    events: Option<BoxStream<'static, Result<Event, Error>>>,
    fold: Option<Fold>,
    reply: Option<Message>,
    /// Updates made from a whole task that came after a gap, and that task.
    missed: (VecDeque<Event>, Option<Task>),
    extensions: Vec<String>,
    deadline: Option<(Pin<Box<Sleep>>, Duration)>,
    /// The status before the turn, which is not this turn's end.
    stale: Option<TaskStatus>,
    failed: bool,
    transcript: Transcript,
}

impl Run {
    pub(crate) fn new(client: &Client, followed: Followed, extensions: Vec<String>) -> Self {
        let Followed { events, earlier } = followed;
        Self {
            client: client.clone(),
            events: Some(events),
            fold: None,
            reply: None,
            missed: Default::default(),
            extensions,
            deadline: None,
            transcript: Transcript::after(earlier.as_ref().map_or(&[], |task| &task.artifacts)),
            stale: earlier.map(|task| task.status),
            failed: false,
        }
    }

    pub(crate) async fn open(
        client: &Client,
        open: impl Future<Output = Result<(Followed, Vec<String>), Error>>,
    ) -> Result<Self, Error> {
        let limit = client.target().limits.timeout;
        let deadline = limit.map(|limit| (Box::pin(tokio::time::sleep(limit)), limit));
        let (followed, extensions) = within(limit, open).await?;
        Ok(Self { deadline, ..Self::new(client, followed, extensions) })
    }

    /// The task, with every event so far applied. `None` before the first, and for a direct reply.
    pub fn task(&self) -> Option<&Task> {
        self.fold.as_ref().map(Fold::task)
    }

    /// The URIs of the extensions that the agent activated.
    pub fn extensions(&self) -> &[String] {
        &self.extensions
    }

    /// The next event, or `None` after the last.
    pub async fn next(&mut self) -> Option<Result<Event, Error>> {
        StreamExt::next(self).await
    }

    /// The next piece of the answer's text, or `None` when the agent has finished or paused.
    ///
    /// That is the text of this turn's artifacts, with a line break between two artifacts. If they
    /// have none, it is the message that the turn ends with. A task that ends badly is an error.
    ///
    /// If an artifact is replaced, as by a rerun, text that comes again is left out. Once it says
    /// something else, it is given again from its beginning, on a new line.
    pub async fn next_text(&mut self) -> Result<Option<String>, Error> {
        while !self.is_paused_or_over()
            && let Some(event) = self.next().await.transpose()?
        {
            let mut text = String::new();
            match &event {
                Event::Artifact(update) => {
                    self.transcript.add(&update.artifact, update.append, &mut text)
                }
                Event::Task(task) => {
                    task.artifacts.iter().for_each(|a| self.transcript.add(a, false, &mut text))
                }
                Event::Status(_) | Event::Message(_) => {}
            }
            let last_word = match &event {
                Event::Message(message) => Some(message),
                _ if self.is_paused_or_over() => event.status().and_then(|s| s.message.as_ref()),
                _ => None,
            };
            let well = !self.task().is_some_and(crate::reply::ended_badly);
            if let Some(message) = last_word.filter(|_| well && self.transcript.is_silent()) {
                text = message.text();
            }
            if !text.is_empty() {
                return Ok(Some(text));
            }
        }
        match self.task().filter(|task| crate::reply::ended_badly(task)) {
            Some(task) => Err(Error::Failed(task.clone().into())),
            None => Ok(None),
        }
    }

    /// Waits until the agent has replied, finished or paused, and returns the result.
    pub async fn finish(mut self) -> Result<Reply, Error> {
        while !self.is_paused_or_over() && self.next().await.transpose()?.is_some() {}
        let result = match (self.fold, self.reply) {
            (Some(fold), _) if self.failed => {
                return Err(Error::Interrupted {
                    task_id: fold.into_task().id,
                    source: Error::cut().into(),
                });
            }
            (Some(fold), _) => Event::Task(fold.into_task()),
            (None, reply) => Event::Message(reply.ok_or_else(Error::cut)?),
        };
        Reply::new(&self.client, result, self.extensions)
    }

    fn is_paused_or_over(&self) -> bool {
        self.task().is_some_and(|task| {
            task.state().ends_turn() && self.stale.as_ref() != Some(&task.status)
        })
    }

    fn poll_event(&mut self, cx: &mut Context) -> Poll<Option<Result<Event, Error>>> {
        loop {
            if let Some(event) = self.missed.0.pop_front() {
                return Poll::Ready(Some(Ok(event)));
            }
            let Some(events) = &mut self.events else { return Poll::Ready(None) };
            if let Some((deadline, limit)) = &mut self.deadline
                && deadline.as_mut().poll(cx).is_ready()
            {
                return Poll::Ready(Some(Err(Error::Timeout(*limit))));
            }
            match (ready!(events.poll_next_unpin(cx)), &mut self.fold) {
                (Some(Ok(Event::Task(task))), Some(fold)) => {
                    self.missed = (fold.missed(&task).into(), Some(task));
                }
                (next, _) => return Poll::Ready(next),
            }
            self.settle();
        }
    }

    /// Once the missed updates are out, the fold is exactly the task that they were made from.
    fn settle(&mut self) {
        if self.missed.0.is_empty()
            && let Some(task) = self.missed.1.take()
        {
            self.fold = Some(task.into());
        }
    }
}

impl Stream for Run {
    type Item = Result<Event, Error>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Option<Self::Item>> {
        let next = ready!(self.poll_event(cx));
        match &next {
            Some(Ok(Event::Message(message))) if self.fold.is_none() => {
                self.reply = Some(message.clone())
            }
            Some(Ok(event)) => {
                self.fold.get_or_insert_default().apply(event);
                self.settle();
            }
            end => {
                self.failed |= end.is_some();
                self.events = None;
            }
        }
        Poll::Ready(next)
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Run")
            .field("task", &self.task().map(|task| &task.id))
            .finish_non_exhaustive()
    }
}
