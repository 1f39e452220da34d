//! A rig agent whose tools come from an MCP server, served over A2A.
//!
//! `cargo run --example mcp_agent`. It takes a model as `llm_agent` does.

mod common;

use a2a::prelude::*;
use a2a_rig::RigAgent;
use anyhow::Result;
use rig::tool::DynamicTool;
use rig::tool::rmcp::tools_from_server;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServiceExt, schemars, tool, tool_router};
use scripted_model::Step;
use serde_json::json;

/// The MCP server.
#[derive(Clone)]
struct Warehouse;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Item {
    /// The item, as one singular word.
    name: String,
}

#[tool_router(server_handler)]
impl Warehouse {
    #[tool(description = "Says how many of an item are in stock")]
    fn stock(&self, Parameters(Item { name }): Parameters<Item>) -> String {
        let count = match &*name.to_lowercase() {
            "brush" => 12,
            "easel" => 3,
            _ => 0,
        };
        format!("{count} in stock")
    }
}

fn script() -> [Step; 2] {
    [Step::call("stock", json!({"name": "brush"})), Step::say("We have 12 brushes.")]
}

async fn run(model: rig::AgentBuilder) -> Result<Reply> {
    // A pipe joins the two here. rmcp's other transports reach a child process or a URL.
    let (near, far) = tokio::io::duplex(4096);
    let (server, mcp) = tokio::join!(Warehouse.serve(far), ().serve(near));
    let (_server, mcp) = (server?, mcp?);
    let tools = tools_from_server(mcp.list_all_tools().await?, mcp.peer());
    let tools = tools.into_iter().map(DynamicTool::try_from).collect::<Result<_, _>>()?;

    let agent = model.preamble("You run an art shop.").dynamic_tools(tools).default_max_turns(4);
    let card = AgentCard::new("Shopkeeper", "Knows what is in stock");
    let server = Server::new(card, RigAgent::new(agent.build()), MemoryStore::new())?;

    let shopkeeper = Client::connect(common::spawn(server).await?).await?;
    common::say(&shopkeeper, "How many brushes do you have?").await
}

#[tokio::main]
async fn main() -> Result<()> {
    let (model, _stand_in) = common::model(script()).await?;
    run(model).await.map(drop)
}

#[tokio::test]
async fn the_model_gets_the_tool_and_its_result_from_the_mcp_server() -> Result<()> {
    let (model, stand_in) = common::model(script()).await?;
    let reply = run(model).await?;
    assert_eq!(reply.task().unwrap().history[1].text(), "Calling stock");
    let request = stand_in.unwrap().requests().remove(1);
    assert_eq!(request["tools"][0]["function"]["name"], "stock");
    assert_eq!(request["messages"][3]["content"], "12 in stock");
    Ok(())
}
