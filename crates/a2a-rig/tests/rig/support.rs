//! Builds agents on a model, and reads what the model was sent.

use std::time::Duration;

use a2a::prelude::*;
use a2a_rig::RigAgent;
use rig::AgentBuilder;
use rig::providers::openai::OpenAIConfig;
use scripted_model::{ScriptedModel, Step};

pub(crate) const KEY: &str = "sk-not-for-anyone-to-see";

pub(crate) fn builder(url: &str, model: &str) -> AgentBuilder {
    let provider = OpenAIConfig::new(KEY).with_base_url(url).client();
    AgentBuilder::new(provider.chat(model)).default_max_turns(5)
}

pub(crate) async fn scripted(
    steps: impl IntoIterator<Item = Step>,
) -> (ScriptedModel, AgentBuilder) {
    let model = ScriptedModel::start(steps).await.unwrap();
    let builder = builder(model.url(), "scripted");
    (model, builder)
}

pub(crate) fn serve(agent: rig::Agent) -> Client {
    a2a::test::client(RigAgent::new(agent))
}

/// The messages of the model's latest request, each as `role: text` or `role: tool,tool`.
pub(crate) fn chat(model: &ScriptedModel) -> Vec<String> {
    let request = model.requests().pop().unwrap();
    let lines = request["messages"].as_array().unwrap().iter().map(|message| {
        let list = |key: &str, pointer: &str| {
            let items = message[key].as_array()?.iter();
            Some(items.filter_map(|i| i.pointer(pointer)?.as_str()).collect::<Vec<_>>().join(","))
        };
        let text = list("tool_calls", "/function/name").or(list("content", "/text"));
        let text = text.as_deref().or(message["content"].as_str()).unwrap();
        format!("{}: {text}", message["role"].as_str().unwrap())
    });
    lines.collect()
}

/// Fails a test that would otherwise hang.
pub(crate) async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(10), future).await.expect("it never happened")
}
