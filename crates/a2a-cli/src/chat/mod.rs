//! `chat`: a conversation in the terminal, or one turn for each line of a pipe.

mod screen;

use std::io::{self, IsTerminal};
use std::path::Path;

use a2a_types::{Event, Message, TaskState};
use reedline::{DefaultPrompt, DefaultPromptSegment, Reedline, Signal};

use self::screen::Screen;
use crate::args::{Format, Options};
use crate::failure::{Code, Failure, Result};
use crate::input;
use crate::output::{Output, escape, note};
use crate::send::{addressed, request};
use crate::session::{Session, bounded};
use crate::wire::Bodies;

pub(crate) async fn chat(options: &Options, out: &Output) -> Result {
    let typed = io::stdin().is_terminal();
    if typed && (!io::stdout().is_terminal() || out.format == Format::Json) {
        return Err(Failure::usage("a typed chat needs a terminal for its text")
            .hint("pipe the lines in, or use `a2a send`"));
    }
    let script = (!typed).then(|| input::text(Path::new("-"))).transpose()?;
    let session = bounded(options, Session::open(options, out, Bodies::Shown)).await?;
    let mut chat = Chat { session, next: addressed(options, Vec::new()), artifacts: 0 };
    match script {
        Some(script) => chat.piped(&script).await,
        None => chat.typed().await,
    }
}

struct Chat<'a> {
    session: Session<'a>,
    /// Where the next message goes.
    next: Message,
    /// How many of the paused task's artifacts have been shown.
    artifacts: usize,
}

impl Chat<'_> {
    async fn piped(&mut self, text: &str) -> Result {
        let out = Output::new(self.session.out.format, true, self.session.out.verbose);
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let result = self.turn(line, |_| Ok(())).await;
            out.event(&result.map_err(|failure| self.session.with_way_back(failure))?)?;
        }
        Ok(())
    }

    async fn typed(&mut self) -> Result {
        let name = escape::line(&self.session.client.card().name);
        note(format_args!("Talking to {name}. Ctrl-C cancels a task, and Ctrl-D leaves."));
        let mut editor = Reedline::create().use_bracketed_paste(true);
        loop {
            let label = if self.next.task_id.is_some() { "answer" } else { "you" };
            let label = DefaultPromptSegment::Basic(label.into());
            let typed = editor.read_line(&DefaultPrompt::new(label, DefaultPromptSegment::Empty));
            let result =
                match typed.map_err(|e| Failure::usage(format!("cannot read keys: {e}")))? {
                    Signal::Success(line) if line.trim().is_empty() => Ok(()),
                    Signal::Success(line) => self.watched_turn(&line).await,
                    Signal::CtrlC => self.cancel().await.map(drop),
                    Signal::CtrlD => break,
                };
            if let Err(failure) = result {
                self.session.with_way_back(failure).report(self.session.out);
            }
        }
        self.session.out.fields("Task ID", &self.next.task_id)?;
        self.session.out.fields("Context ID", &self.next.context_id)
    }

    async fn watched_turn(&mut self, line: &str) -> Result {
        let mut screen = Screen::new(self.artifacts);
        let result = self.turn(line, |event| screen.show(event)).await;
        screen.end_line()?;
        let (message, state) = match &result {
            Ok(Event::Task(task)) => (task.status.message.as_ref(), task.state()),
            Ok(Event::Message(message)) => (Some(message), TaskState::Completed),
            Err(failure) if failure.code == Code::Interrupted => {
                if !self.cancel().await? {
                    note("[stopped waiting; the agent has named no task to cancel]");
                }
                return Ok(());
            }
            _ => return result.map(drop),
        };
        for part in message.iter().flat_map(|message| &message.parts) {
            screen.part(part)?;
            screen.end_line()?;
        }
        if !matches!(state, TaskState::Completed | TaskState::InputRequired) {
            note(format_args!("[{state}]"));
        }
        Ok(())
    }

    async fn turn(&mut self, line: &str, mut show: impl FnMut(&Event) -> Result) -> Result<Event> {
        let Self { session, next, artifacts } = self;
        // A task is continued only while it is known to be paused.
        let (task_id, context_id) = (next.task_id.take(), next.context_id.clone());
        let is_follow_up = task_id.is_some();
        session.following.set(task_id.clone());
        *artifacts = 0;
        let message = Message { task_id, context_id, ..Message::user(line) };
        let remember = |event: &Event| {
            let context = match event {
                Event::Task(task) => Some(task.context_id.clone()),
                Event::Message(message) => message.context_id.clone(),
                Event::Status(_) | Event::Artifact(_) => None,
            };
            next.context_id = context.filter(|id| !id.is_empty()).or(next.context_id.take());
            show(event)
        };
        let turn = async {
            let run = session.client.stream(request(message, session.options)).await?;
            session.follow(run, is_follow_up, remember).await
        };
        let result = bounded(session.options, turn).await?;
        if let Event::Task(task) = &result
            && task.state().is_paused()
        {
            (next.task_id, *artifacts) = (Some(task.id.clone()), task.artifacts.len());
        }
        Ok(result)
    }

    /// Cancels the task that is running, or that waits for an answer, and says if there is one.
    async fn cancel(&mut self) -> Result<bool> {
        let Session { client, options, following, .. } = &self.session;
        let Some(id) = following.take().or(self.next.task_id.take()) else { return Ok(false) };
        self.artifacts = 0;
        let task = bounded(options, async { Ok(client.cancel(id).await?) }).await?;
        note(format_args!("[{}]", task.state()));
        Ok(true)
    }
}
