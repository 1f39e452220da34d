//! Holds what callers heard against what is stored.

use std::time::Duration;

use a2a::prelude::*;
use a2a::types::{ListTasksRequest, TaskId};
use tokio::time::{Instant, sleep};

use super::play::{Plot, Story};

#[derive(Clone)]
pub(super) struct Auditor {
    /// Calls the replica that lives throughout, and is never cut.
    pub(super) agent: Client,
    pub(super) kills: bool,
}

/// How a story's task ended, if it had one: its id, its state and the length of its result.
pub(super) struct Ending(Plot, Option<(TaskId, TaskState, usize)>);

impl Ending {
    pub(super) fn summary(&self) -> String {
        format!("{:?}, {}", self.0, self.1.as_ref().map_or("no task", |task| task.1.as_str()))
    }

    pub(super) fn completed(&self) -> bool {
        self.1.as_ref().is_some_and(|task| task.1 == TaskState::Completed)
    }
}

fn result(task: &Task) -> String {
    task.artifacts.iter().map(Artifact::text).collect()
}

impl Auditor {
    pub(super) async fn check(&self, story: Story) -> Ending {
        let task = self.settled(&story).await;
        if let Err(fault) = judge(&story, task.as_ref(), self.kills) {
            let stored =
                task.map(|task| (task.id.clone(), task.history.len(), result(&task), task.status));
            panic!("{fault}\n{story:?}\n{stored:?}");
        }
        Ending(story.plot, task.map(|task| (task.id.clone(), task.state(), result(&task).len())))
    }

    /// The conversation's one task, once no turn runs on it.
    async fn settled(&self, story: &Story) -> Option<Task> {
        let request = ListTasksRequest {
            include_artifacts: true,
            ..ListTasksRequest::context(&story.context)
        };
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let mut tasks = self.agent.list(request.clone()).await.unwrap().tasks;
            assert!(tasks.len() <= 1, "one message made two tasks\n{story:?}\n{tasks:?}");
            match tasks.pop() {
                Some(task) if !task.state().ends_turn() => {
                    assert!(Instant::now() < deadline, "it never ended\n{task:?}")
                }
                task => return task,
            }
            sleep(Duration::from_millis(100)).await;
        }
    }

    /// No task has changed since it ended. Only the memory store may have dropped one.
    pub(super) async fn check_again(&self, endings: &[Ending]) {
        let ended = endings
            .iter()
            .filter_map(|ending| ending.1.as_ref())
            .filter(|task| task.1.is_terminal());
        for (id, state, length) in ended {
            match self.agent.get(id).await {
                Err(error) if !self.kills => {
                    assert_eq!(error.kind(), Some(ErrorKind::TaskNotFound))
                }
                task => assert_eq!(
                    task.map(|task| (task.state(), result(&task).len())).unwrap(),
                    (*state, *length),
                    "{id}"
                ),
            }
        }
    }
}

fn judge(story: &Story, task: Option<&Task>, kills: bool) -> Result<(), &'static str> {
    let require = |holds: bool, fault| if holds { Ok(()) } else { Err(fault) };
    let Some(task) = task else {
        return story.heard.iter().try_for_each(|heard| {
            require(heard.task.is_none(), "an acknowledged task is lost")?;
            require(heard.text.is_empty() || heard.text == story.whole, "a reply is wrong")
        });
    };
    let stored = result(task);
    require(story.whole.starts_with(&stored), "stored chunks are lost, repeated or out of order")?;
    let interrupted = kills
        && task.status.message.as_ref().is_some_and(|said| said.text().contains("interrupted"));
    let ended_rightly = match task.state() {
        TaskState::Completed => task.text() == story.whole,
        TaskState::Canceled => story.plot == Plot::Cancel,
        TaskState::Failed => story.plot == Plot::Panic || interrupted,
        TaskState::InputRequired => {
            story.plot == Plot::Question && story.heard.iter().all(|heard| heard.text.is_empty())
        }
        _ => false,
    };
    require(ended_rightly, "the task ended wrongly")?;
    require(
        task.history.len() <= if story.plot == Plot::Question { 3 } else { 1 },
        "a message is repeated",
    )?;
    story.heard.iter().try_for_each(|heard| {
        require(
            heard.task.as_ref().is_none_or(|id| *id == task.id),
            "a caller was told of another task",
        )?;
        require(
            stored.starts_with(&heard.text),
            "chunks that were heard are lost, repeated or out of order",
        )?;
        match *heard.ends {
            [] => Ok(()),
            [end] => require(
                end == task.state() && heard.text == stored,
                "a caller was told of another end",
            ),
            _ => Err("the task ended twice"),
        }
    })
}

#[test]
fn the_judge_notices_each_kind_of_fault() {
    use TaskState::{Canceled, Completed};
    let verdict = |text: &str, ends: &[TaskState], stored: Option<&str>| {
        let heard = super::play::Heard {
            task: Some("t".into()),
            text: text.into(),
            ends: ends.into(),
            by: String::new(),
        };
        let story = Story {
            plot: Plot::Stream,
            context: "c".into(),
            whole: "0 1 2 ".into(),
            heard: vec![heard],
        };
        let task = |text| Task {
            id: "t".into(),
            status: Completed.into(),
            artifacts: vec![Artifact::new("", text)],
            ..Task::default()
        };
        judge(&story, stored.map(task).as_ref(), true)
    };
    let whole = Some("0 1 2 ");
    assert_eq!(
        (verdict("0 1 2 ", &[Completed], whole), verdict("0 ", &[], whole)),
        (Ok(()), Ok(()))
    );
    for text in ["0 2 ", "0 1 1 2 ", "1 0 2 ", "0 1 "] {
        assert!(
            verdict(text, &[Completed], whole).is_err() && verdict("", &[], Some(text)).is_err(),
            "{text}"
        );
    }
    assert!(
        verdict("0 1 2 ", &[Completed; 2], whole).is_err()
            && verdict("0 1 2 ", &[Canceled], whole).is_err()
    );
    assert!(verdict("", &[], None).is_err());
}
