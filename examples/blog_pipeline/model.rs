//! A streamed call to an OpenAI-compatible endpoint, with no framework, so that this example stays
//! quick to build. For history, tools and other providers, see the `llm_agent` example.

use std::env::var;

use a2a::prelude::*;
use a2a::server::ArtifactWriter;
use serde_json::{Value, json};

pub(crate) struct Model {
    name: String,
    url: String,
    key: String,
}

impl Model {
    /// The model that `OPENAI_MODEL` names, at `OPENAI_BASE_URL` and with `OPENAI_API_KEY`.
    pub(crate) fn from_env() -> Option<Self> {
        Some(Self {
            name: var("OPENAI_MODEL").ok().filter(|name| !name.is_empty())?,
            url: var("OPENAI_BASE_URL").unwrap_or_else(|_| "https://api.openai.com/v1".into()),
            key: var("OPENAI_API_KEY").unwrap_or_default(),
        })
    }

    /// Streams the model's answer into `out`. Errors never quote the provider, which may repeat
    /// the key.
    pub(crate) async fn write(
        &self,
        brief: &str,
        notes: &str,
        out: &mut ArtifactWriter,
    ) -> Result<(), AgentError> {
        let messages =
            json!([{"role": "system", "content": brief}, {"role": "user", "content": notes}]);
        let request = reqwest::Client::new()
            .post(format!("{}/chat/completions", self.url.trim_end_matches('/')))
            .bearer_auth(&self.key)
            .header("content-type", "application/json")
            .body(json!({"model": self.name, "messages": messages, "stream": true}).to_string());
        let unreachable = |_| AgentError::public("The model cannot be reached.");
        let mut response = request.send().await.map_err(unreachable)?;
        if !response.status().is_success() {
            return Err(AgentError::public(format!("The model answered {}.", response.status())));
        }
        let mut unread = Vec::new();
        while let Some(bytes) = response.chunk().await.map_err(unreachable)? {
            unread.extend(bytes);
            while let Some(end) = unread.iter().position(|&byte| byte == b'\n') {
                let line: Vec<_> = unread.drain(..=end).collect();
                let Some(Ok(chunk)) =
                    line.strip_prefix(b"data:").map(serde_json::from_slice::<Value>)
                else {
                    continue;
                };
                let choice = &chunk["choices"][0];
                if let Some(text) = choice["delta"]["content"].as_str().filter(|t| !t.is_empty()) {
                    out.append(text).await?;
                }
                if choice["finish_reason"].is_string() {
                    return Ok(());
                }
            }
        }
        Err(AgentError::public("The model stopped before the end of its answer."))
    }
}

#[cfg(test)]
mod tests {
    use scripted_model::{ScriptedModel, Step};

    use super::*;
    use crate::writer::Writer;

    #[tokio::test]
    async fn a_configured_model_writes_the_post() -> anyhow::Result<()> {
        let script = [Step::say("# Foxes 🦊 dig dens"), Step::Refuse(401)];
        let server = ScriptedModel::start(script).await?;
        let model = Model { name: "any".into(), url: server.url().into(), key: "sk-key".into() };
        let writer = a2a::test::client(Writer(Some(model)));

        assert_eq!(writer.send("dens").await?.text(), "# Foxes 🦊 dig dens");
        assert_eq!(server.requests()[0]["messages"][1]["content"], "dens");
        let refused = writer.send("dens").await?;
        assert_eq!(refused.state(), TaskState::Failed);
        assert_eq!(refused.text(), "The model answered 401 Unauthorized.");
        Ok(())
    }
}
