//! The stories that callers play, each in a conversation of its own, and what they hear.

use std::time::Duration;

use a2a::client::Error;
use a2a::prelude::*;
use a2a::types::{ContextId, TaskId};
use fastrand::Rng;
use futures_util::future::join_all;
use tokio::time::sleep;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Plot {
    Reply,
    Stream,
    SlowReader,
    HangUp,
    Cancel,
    Duplicates,
    Question,
    Panic,
}

#[derive(Debug)]
pub(super) struct Story {
    pub(super) plot: Plot,
    pub(super) context: ContextId,
    /// The result of a task that completes.
    pub(super) whole: String,
    pub(super) heard: Vec<Heard>,
}

/// What one call was told.
#[derive(Debug, Default)]
pub(super) struct Heard {
    #[expect(dead_code, reason = "a failure prints it")]
    pub(super) by: String,
    pub(super) task: Option<TaskId>,
    /// The artifacts' text, as a reader who prints each event would show it.
    pub(super) text: String,
    /// Each terminal state.
    pub(super) ends: Vec<TaskState>,
}

pub(super) async fn one(rng: &mut Rng, wires: &[Client]) -> Story {
    use Plot::*;
    let plot =
        [Reply, Stream, SlowReader, HangUp, Cancel, Duplicates, Question, Panic][rng.usize(..8)];
    let [first, second, third] = [(); 3].map(|()| &wires[rng.usize(..wires.len())]);
    let (chunks, pause) =
        if rng.u8(..8) == 0 { (rng.usize(200..1500), 0) } else { (rng.usize(1..40), rng.u8(..12)) };
    let (context, command) = (ContextId::random(), format!("count:{chunks}:{pause}"));
    let mut whole = String::from_iter((0..chunks).map(|number| format!("{number} ")));
    let say = |text: &str| Message::user(text).context(&context);
    let moment = Duration::from_millis(rng.u64(..150));

    let heard = match plot {
        Reply => {
            whole = format!("msg:{context}");
            vec![replied(first, first.send(say(&whole)).await)]
        }
        Stream => {
            vec![read(first, first.stream(say(&command)).await, usize::MAX, Duration::ZERO).await]
        }
        SlowReader => {
            vec![read(first, first.stream(say(&command)).await, usize::MAX, moment * 4).await]
        }
        HangUp => vec![
            read(first, first.stream(say(&command)).await, rng.usize(1..8), Duration::ZERO).await,
        ],
        Panic => {
            vec![read(first, first.stream(say("panic")).await, usize::MAX, Duration::ZERO).await]
        }
        Duplicates => {
            let message = say(&command);
            let send = async |_| replied(first, first.send(message.clone()).await);
            join_all((0..3).map(&send)).await
        }
        Cancel => {
            let (id, own) = tokio::sync::watch::channel(None);
            let own_stream = async {
                let (id, mut run) = (id, first.stream(say(&command)).await);
                let mut heard = Heard::by(first);
                heard.follow(&mut run, 1).await;
                id.send_replace(heard.task.clone());
                heard.follow(&mut run, usize::MAX).await;
                Some(heard)
            };
            let named = async || own.clone().wait_for(Option::is_some).await.ok()?.clone();
            let subscriber = async {
                Some(read(second, second.subscribe(named().await?).await, usize::MAX, moment).await)
            };
            let cancel = async {
                let id = named().await?;
                sleep(moment).await;
                let mut heard = Heard::by(third);
                heard.take(third.cancel(id).await.map(Event::Task));
                Some(heard)
            };
            <[_; 3]>::from(tokio::join!(own_stream, subscriber, cancel))
                .into_iter()
                .flatten()
                .collect()
        }
        Question => {
            let mut heard = vec![replied(first, first.send(say("ask")).await)];
            if let Some(id) = heard[0].task.clone().filter(|_| heard[0].ends.is_empty()) {
                heard.push(
                    read(
                        second,
                        second.stream(say(&command).task(id)).await,
                        usize::MAX,
                        Duration::ZERO,
                    )
                    .await,
                );
            }
            heard
        }
    };
    Story { plot, context, whole, heard }
}

fn replied(client: &Client, reply: Result<Reply, Error>) -> Heard {
    let mut heard = Heard::by(client);
    heard.take(reply.map(|reply| match reply.task() {
        Some(task) => Event::Task(task.clone()),
        None => Event::Message(reply.message().unwrap().clone()),
    }));
    heard
}

/// Reads one event, stalls, and reads on until it has had `most`.
async fn read(client: &Client, mut run: Result<Run, Error>, most: usize, stall: Duration) -> Heard {
    let mut heard = Heard::by(client);
    heard.follow(&mut run, 1).await;
    sleep(stall).await;
    heard.follow(&mut run, most - 1).await;
    heard
}

impl Heard {
    fn by(client: &Client) -> Self {
        let interface = client.interface();
        Self {
            by: format!("{} {}", interface.protocol_binding, interface.protocol_version),
            ..Self::default()
        }
    }

    async fn follow(&mut self, run: &mut Result<Run, Error>, most: usize) {
        let run = match run {
            Ok(run) => run,
            Err(error) => return self.excuse(error),
        };
        for _ in 0..most {
            let Some(event) = run.next().await else { return };
            self.take(event);
        }
    }

    fn take(&mut self, event: Result<Event, Error>) {
        let Ok(event) = event.inspect_err(|error| self.excuse(error)) else { return };
        self.ends.extend(event.state().filter(|state| state.is_terminal()));
        match event {
            Event::Task(task) => {
                self.text.extend(task.artifacts.iter().map(Artifact::text));
                self.task = Some(task.id);
            }
            Event::Artifact(update) => self.text += &update.artifact.text(),
            Event::Message(reply) => self.text += &reply.text(),
            Event::Status(_) => {}
        }
    }

    /// A call may be cut too often to go on, and a cancel may come late. Nothing else may fail.
    fn excuse(&self, error: &Error) {
        match error {
            Error::Interrupted { source, .. } => self.excuse(source),
            _ => assert!(
                error.is_transient() || error.kind() == Some(ErrorKind::TaskNotCancelable),
                "{error:?} after {self:?}"
            ),
        }
    }
}
