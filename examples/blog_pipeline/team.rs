//! Serves the three agents on loopback, and finds them by the skills on their cards.

use a2a::prelude::*;
use anyhow::{Context, Result, bail};
use tokio::net::TcpListener;

use crate::{illustrator, model, proofreader, terminal, writer};

pub(crate) struct Team {
    servers: Vec<Server>,
    agents: Directory,
}

impl Team {
    pub(crate) async fn start() -> Result<Self> {
        let servers = vec![
            Server::new(
                writer::card(),
                writer::Writer(model::Model::from_env()),
                MemoryStore::new(),
            )?,
            Server::new(proofreader::card(), proofreader::Proofreader, MemoryStore::new())?,
            Server::new(illustrator::card(), illustrator::Illustrator, MemoryStore::new())?,
        ];
        let mut urls = Vec::new();

        terminal::heading("Starting the agents");
        for server in &servers {
            let listener = TcpListener::bind("127.0.0.1:0").await?;
            urls.push(format!("http://{}", listener.local_addr()?));
            tokio::spawn(server.clone().serve_on(listener));
        }

        // From here on an agent is only a URL, which could as well be another machine's.
        let agents = Directory::discover(&Client::builder(), &urls).await;
        if let Some((url, error)) = agents.failures().first() {
            bail!("no agent at {url}: {error}");
        }
        for (agent, url) in agents.agents().iter().zip(&urls) {
            let card = agent.card();
            terminal::line(&format!("{:<12} {url}  {}", card.name, card.description));
        }
        Ok(Self { servers, agents })
    }

    pub(crate) fn with_skill(&self, id: &str) -> Result<&Client> {
        let agent = self.agents.with_skill(id).next();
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
