//! The agents that the editor calls: a model that writes, two reviewers and two printers.

use a2a::prelude::*;
use a2a_rig::RigAgent;
use anyhow::{Result, ensure};

use crate::common;

pub(crate) const APPROVED: &str = "Approved.";

pub(crate) async fn start(model: rig::AgentBuilder) -> Result<Directory> {
    let writer = RigAgent::new(model.preamble("Answer with one slogan and nothing else.").build());
    let brevity = reviewer("Use at most eight words.", |text| text.split_whitespace().count() > 8);
    let calm = reviewer("Use no exclamation mark.", |text| text.contains('!'));
    let broken = agent_fn(async |_| Ok(Outcome::fail("Out of ink.")));
    let urls = [
        serve("Writer", "write", writer).await?,
        serve("Brevity", "review", brevity).await?,
        serve("Calm", "review", calm).await?,
        serve("Old Press", "print", broken).await?,
        serve("New Press", "print", agent_fn(print)).await?,
    ];
    let team = Directory::discover(&Client::builder(), urls).await;
    ensure!(team.failures().is_empty(), "some agents were not found: {:?}", team.failures());
    Ok(team)
}

async fn serve(name: &str, skill: &str, agent: impl Agent) -> Result<String> {
    let about = format!("Can {skill} a slogan");
    let card = AgentCard::new(name, &about).skill(AgentSkill::new(skill, about));
    common::spawn(Server::new(card, agent, MemoryStore::new())?).await
}

fn reviewer(note: &'static str, objects: fn(&str) -> bool) -> impl Agent {
    agent_fn(async move |turn: Turn| {
        Ok(Outcome::reply(if objects(&turn.text()) { note } else { APPROVED }))
    })
}

async fn print(turn: Turn) -> Result<Outcome, AgentError> {
    let Some(slogan) = turn.checkpoint::<String>()? else {
        return Ok(Outcome::ask("What shall I print it on?").save(&turn.text())?);
    };
    turn.add_artifact(Artifact::new("print", format!("{} that says: {slogan}", turn.text())))
        .await?;
    Ok(Outcome::done())
}
