//! Remote agents as a model's tools.

use a2a::prelude::*;
use a2a_rig::{AskUser, agent_tool};
use rig::tool::DynamicTool;
use scripted_model::Step;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::support::{chat, scripted, serve, soon};

fn tool_named(name: &str, agent: impl Agent) -> DynamicTool {
    let skill = AgentSkill::new("paint", "Paints animals").examples(["A fox"]);
    let card = AgentCard::new(name, "Makes pictures.").skill(skill);
    let server = Server::new(card, agent, MemoryStore::new()).unwrap();
    agent_tool(a2a::test::connect(&server, Client::builder()))
}

async fn paint(turn: Turn) -> Result<Outcome, AgentError> {
    let Some(subject) = turn.checkpoint::<String>()? else {
        turn.save(&turn.text()).await?;
        return Ok(Outcome::ask("Which style?"));
    };
    let mut picture = turn.artifact("picture");
    picture.append(subject).await?;
    picture.append(format!(" in {}", turn.text())).await?;
    picture.append(Part::data(json!({"width": 3}))).await?;
    Ok(Outcome::done())
}

fn call_painter() -> Step {
    Step::call("painter", json!({"message": "A fox", "task_id": ""}))
}

/// What the model is told when it calls an agent that ends like this.
async fn result_of(end: Outcome) -> String {
    let (model, agent) = scripted([call_painter(), Step::say("I see")]).await;
    let painter = tool_named("Painter", agent_fn(async move |_| Ok(end)));
    let reply = serve(agent.dynamic_tool(painter).build()).send("Draw").await.unwrap();
    assert_eq!(reply.text(), "I see");
    chat(&model).pop().unwrap()
}

#[tokio::test]
async fn a_tool_is_described_from_its_card() {
    let named = |name| tool_named(name, agent_fn(paint)).definition();
    let tool = named("Oil & Ink Studio");
    assert_eq!(tool.name.as_str(), "oil_ink_studio");
    for fact in ["Makes pictures.", "Paints animals", "A fox"] {
        assert!(tool.description.contains(fact), "{}", tool.description);
    }
    assert!(named("画家").name.as_str().is_ascii());
    assert_ne!(named("画家").name, named("詩人").name);
}

#[tokio::test]
async fn a_remote_question_reaches_the_user_and_the_answer_continues_the_remote_task() {
    let ask = Step::call("ask_user", json!({"question": "Ink or oil?"}));
    let (model, agent) = scripted([call_painter(), ask]).await;
    let agent = agent.dynamic_tool(tool_named("Painter", agent_fn(paint))).tool(AskUser);
    let asked = serve(agent.build()).send("Draw a fox").await.unwrap();
    assert_eq!(asked.question().unwrap(), "Ink or oil?");
    let statuses: Vec<_> = asked.task().unwrap().history.iter().map(Message::text).collect();
    assert_eq!(statuses, ["Draw a fox", "Calling painter", "Calling ask_user"]);

    let result = chat(&model).pop().unwrap();
    let (head, question) = result.strip_prefix("tool: ").unwrap().split_once('\n').unwrap();
    assert_eq!(question, "Which style?");
    let task = &serde_json::from_str::<Value>(head).unwrap()["task_id"];
    model.then(Step::call("painter", json!({"message": "ink", "task_id": task})));
    model.then(Step::say("Here it is"));

    assert_eq!(asked.answer("Ink").await.unwrap().text(), "Here it is");
    let seen = chat(&model);
    assert!(seen.contains(&result), "the model lost the remote task's id: {seen:?}");
    assert!(seen.last().unwrap().ends_with("\nA fox in ink\n{\"width\":3}"), "{seen:?}");
}

#[tokio::test]
async fn the_model_is_told_of_replies_failures_and_files_that_it_cannot_get() {
    assert!(result_of(Outcome::reply("A red one")).await.ends_with("\nA red one"));
    assert!(result_of(Outcome::fail("No paint")).await.contains("failed: No paint"));
    let pdf = Part::file("fox.pdf", "application/pdf", vec![1]);
    assert!(result_of(Outcome::reply(pdf)).await.contains("cannot hold"));
    let link = Part::url("fox.zip", "application/zip", "https://example.com/fox.zip");
    assert!(result_of(Outcome::reply(link)).await.contains("https://example.com/fox.zip"));
}

#[tokio::test]
async fn cancel_reaches_the_task_of_a_tool() {
    let (report, mut heard) = mpsc::channel(2);
    let slow = agent_fn(async move |turn: Turn| {
        turn.working().await?;
        report.send("started").await?;
        turn.cancelled().await;
        report.send("canceled").await?;
        Ok(Outcome::done())
    });
    let (_model, agent) = scripted([call_painter()]).await;
    let agent = serve(agent.dynamic_tool(tool_named("Painter", slow)).build());
    let mut run = agent.stream("Draw").await.unwrap();
    run.next().await.unwrap().unwrap();
    assert_eq!(soon(heard.recv()).await, Some("started"));
    agent.cancel(&run.task().unwrap().id).await.unwrap();
    assert_eq!(soon(heard.recv()).await, Some("canceled"));
}
