//! A rig agent, served.

use std::sync::Arc;

use a2a::prelude::*;
use a2a_rig::{AskUser, RigAgent};
use rig::agent::{AgentHook, HookContext, ModelTurnAction, ModelTurnFinished};
use scripted_model::Step;
use serde_json::json;

use crate::support::{KEY, chat, scripted, serve, soon};

fn ask(question: &str) -> Step {
    Step::call("ask_user", json!({"question": question}))
}

#[tokio::test]
async fn tokens_stream_into_one_artifact() {
    let (_model, agent) = scripted([Step::say("Foxes dig dens")]).await;
    let mut run = serve(agent.build()).stream("Foxes?").await.unwrap();
    let mut chunks = Vec::new();
    while let Some(chunk) = run.next_text().await.unwrap() {
        chunks.push(chunk);
    }
    assert_eq!(chunks, ["Foxes ", "dig ", "dens"]);
    let reply = run.finish().await.unwrap();
    assert_eq!(reply.state(), TaskState::Completed);
    assert_eq!(reply.artifact("answer").unwrap().text(), "Foxes dig dens");
}

#[tokio::test]
async fn the_model_sees_its_own_conversation_within_the_bound() {
    let (model, agent) = scripted(["1", "2", "3", "4", "5"].map(Step::say)).await;
    let agent = a2a::test::client(RigAgent::new(agent.preamble("Count").build()).history(2));
    let mut reply = agent.send("a").await.unwrap();
    for text in ["b", "c", "d"] {
        reply = reply.answer(text).await.unwrap();
    }
    let seen = ["system: Count", "user: b", "assistant: 2", "user: c", "assistant: 3", "user: d"];
    assert_eq!(chat(&model), seen);
    agent.send("e").await.unwrap();
    assert_eq!(chat(&model), ["system: Count", "user: e"]);
}

#[tokio::test]
async fn an_image_reaches_the_model_and_an_archive_is_rejected_without_harm() {
    let (model, agent) = scripted([Step::say("A fox")]).await;
    let zip = Part::file("a.zip", "application/zip", vec![0x50, 0x4b, 0xff]);
    let refused = serve(agent.build()).send(zip).await.unwrap();
    assert_eq!(refused.state(), TaskState::Rejected);
    assert!(refused.text().contains("application/zip"), "{}", refused.text());

    let seen = refused.answer(Part::file("a.png", "image/png", vec![1, 2, 3])).await.unwrap();
    assert_eq!(seen.text(), "A fox");
    let image = &model.requests()[0]["messages"][0]["content"][0]["image_url"];
    assert_eq!(image["url"], "data:image/png;base64,AQID");
}

#[tokio::test]
async fn cancel_closes_the_call_to_the_model() {
    let (model, agent) = scripted([Step::Stall("Once".into()), Step::say("Hello")]).await;
    let agent = serve(agent.build());
    let mut run = agent.stream("A long story").await.unwrap();
    assert_eq!(soon(run.next_text()).await.unwrap().unwrap(), "Once");
    // A call that hangs holds up no other.
    assert_eq!(soon(agent.send("Hi")).await.unwrap().text(), "Hello");

    agent.cancel(&run.task().unwrap().id).await.unwrap();
    soon(model.hung_up()).await;
    assert_eq!(run.finish().await.unwrap().state(), TaskState::Canceled);
}

#[tokio::test]
async fn the_model_asks_and_the_answer_continues_its_run() {
    let script = [Step::say("Hi"), ask("Ink?"), ask("Sure?"), Step::say("Done"), Step::say("Bye")];
    let (model, agent) = scripted(script).await;
    let agent = serve(agent.tool(AskUser).build());
    let asked = agent.send("Hello").await.unwrap().answer("Draw").await.unwrap();
    assert_eq!(asked.question().unwrap(), "Ink?");
    let done = asked.answer("Yes").await.unwrap().answer("Quite").await.unwrap();
    assert_eq!((&*done.text(), &done.task().unwrap().id), ("Done", &asked.task().unwrap().id));
    let seen = [
        "user: Hello",
        "assistant: Hi",
        "user: Draw",
        "assistant: ask_user",
        r#"tool: {"question":"Ink?"}"#,
        "user: Yes",
        "assistant: ask_user",
        r#"tool: {"question":"Sure?"}"#,
        "user: Quite",
    ];
    assert_eq!(chat(&model), seen);

    done.answer("Thanks").await.unwrap();
    assert_eq!(chat(&model)[2..5], ["user: Draw", "assistant: Ink?", "user: Yes"]);
}

#[tokio::test]
async fn a_question_may_be_the_last_call_of_the_budget() {
    let (_model, agent) = scripted([ask("Ink?")]).await;
    let agent = serve(agent.tool(AskUser).default_max_turns(1).build());
    assert_eq!(agent.send("Draw").await.unwrap().question().unwrap(), "Ink?");
}

#[tokio::test]
async fn text_that_a_hook_rejects_is_taken_back() {
    struct SecondTry;
    impl AgentHook for SecondTry {
        async fn on_model_turn_finished(
            &self,
            _: &HookContext,
            event: ModelTurnFinished<'_>,
        ) -> ModelTurnAction {
            if event.turn == 2 { ModelTurnAction::repeat() } else { ModelTurnAction::Continue }
        }
    }
    let malformed = Step::Answer("Let me see".into(), vec![("ask_user".into(), json!({}))]);
    let (_model, agent) = scripted([malformed, Step::say("Rude"), Step::say("Kind")]).await;
    let agent = serve(agent.add_hook(SecondTry).tool(AskUser).build());
    assert_eq!(agent.send("Hi").await.unwrap().text(), "Let me see\n\nKind");
}

#[tokio::test]
async fn a_provider_error_fails_the_task_and_its_key_is_in_neither_task_nor_log() {
    let (file, path) = tempfile::NamedTempFile::new().unwrap().into_parts();
    let logger = tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE);
    tracing::subscriber::set_global_default(logger.with_writer(Arc::new(file)).finish()).unwrap();

    let (_model, agent) = scripted([Step::Refuse(401)]).await;
    let reply = serve(agent.build()).send("Hi").await.unwrap();
    assert_eq!(reply.state(), TaskState::Failed);
    assert_eq!(reply.text(), "The model failed: its provider answered with HTTP 401.");
    assert!(!format!("{reply:?}").contains(KEY));

    let logged = String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned();
    assert!(logged.contains("HTTP 401") && !logged.contains(KEY), "{logged}");
}
