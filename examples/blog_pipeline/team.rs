//! Serves the three agents on loopback, and finds them by the skills on their cards.

use a2a::prelude::*;
use anyhow::{Context, Result};
use tokio::net::TcpListener;

use crate::{illustrator, proofreader, terminal, writer};

pub(crate) struct Team {
    servers: Vec<Server>,
    agents: Vec<Client>,
}

impl Team {
    pub(crate) async fn start() -> Result<Self> {
        let servers = vec![
            Server::new(writer::card(), writer::Writer, MemoryStore::new())?,
            Server::new(proofreader::card(), proofreader::Proofreader, MemoryStore::new())?,
            Server::new(illustrator::card(), illustrator::Illustrator, MemoryStore::new())?,
        ];
        let builder = Client::builder();
        let mut agents = Vec::new();

        terminal::heading("Starting the agents");
        for server in &servers {
            let listener = TcpListener::bind("127.0.0.1:0").await?;
            let url = format!("http://{}", listener.local_addr()?);
            tokio::spawn(server.clone().serve_on(listener));

            // From here on an agent is only a URL, which could as well be another machine's.
            let agent = builder.connect(&url).await?;
            let card = agent.card();
            terminal::line(&format!("{:<12} {url}  {}", card.name, card.description));
            agents.push(agent);
        }
        Ok(Self { servers, agents })
    }

    pub(crate) fn with_skill(&self, id: &str) -> Result<&Client> {
        let offers = |agent: &&Client| agent.card().skills.iter().any(|skill| skill.id == id);
        let agent = self.agents.iter().find(offers);
        let agent = agent.with_context(|| format!("no agent has the skill {id:?}"))?;
        terminal::heading(&format!("{} has the skill {id:?}", agent.card().name));
        Ok(agent)
    }

    pub(crate) async fn stop(self) {
        for server in self.servers {
            server.shutdown().await;
        }
    }
}
