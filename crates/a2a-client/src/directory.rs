//! A set of agents, found together and looked up by what their cards say.

use a2a_types::AgentSkill;
use futures_util::future::join_all;

use crate::{Client, ClientBuilder, Error};

/// Agents to choose from, in the order that they were given. Names, skills and tags match exactly.
///
/// ```no_run
/// # use a2a_client::{Client, Directory};
/// # async fn call() -> Result<(), a2a_client::Error> {
/// let team = Directory::discover(&Client::builder(), ["127.0.0.1:3000", "127.0.0.1:3001"]).await;
/// for (address, error) in team.failures() {
///     eprintln!("{address}: {error}");
/// }
/// if let Some(writer) = team.with_skill("write").next() {
///     writer.send("A fox story").await?;
/// }
/// # Ok(()) }
/// ```
///
/// Agents that need different credentials need different builders: `collect` their clients.
#[derive(Debug, Default)]
pub struct Directory {
    agents: Vec<Client>,
    failures: Vec<(String, Error)>,
}

impl Directory {
    /// Connects to all the addresses at once, each with the settings and credentials of `builder`.
    /// Those that fail are left out, and listed in [`failures`](Self::failures).
    pub async fn discover(
        builder: &ClientBuilder,
        addresses: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        let addresses: Vec<String> = addresses.into_iter().map(Into::into).collect();
        let results = join_all(addresses.iter().map(|address| builder.connect(address))).await;
        let mut directory = Self::default();
        for (address, result) in addresses.into_iter().zip(results) {
            match result {
                Ok(agent) => directory.agents.push(agent),
                Err(error) => directory.failures.push((address, error)),
            }
        }
        directory
    }

    /// Every agent that was found.
    pub fn agents(&self) -> &[Client] {
        &self.agents
    }

    /// The addresses at which no usable agent was found, and why.
    pub fn failures(&self) -> &[(String, Error)] {
        &self.failures
    }

    /// The first agent whose card has this name.
    pub fn named(&self, name: &str) -> Option<&Client> {
        self.agents.iter().find(|agent| agent.card().name == name)
    }

    /// The agents that have a skill with this id.
    pub fn with_skill(&self, id: &str) -> impl Iterator<Item = &Client> {
        self.offering(move |skill| skill.id == id)
    }

    /// The agents that have a skill with this tag.
    pub fn with_tag(&self, tag: &str) -> impl Iterator<Item = &Client> {
        self.offering(move |skill| skill.tags.iter().any(|given| given == tag))
    }

    fn offering(&self, fits: impl Fn(&AgentSkill) -> bool) -> impl Iterator<Item = &Client> {
        self.agents.iter().filter(move |agent| agent.card().skills.iter().any(&fits))
    }
}

impl FromIterator<Client> for Directory {
    fn from_iter<I: IntoIterator<Item = Client>>(agents: I) -> Self {
        Self { agents: agents.into_iter().collect(), failures: Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;
    use std::sync::Arc;
    use std::time::Duration;

    use a2a_types::{AgentCard, AgentInterface, Binding, Version};
    use http::{Request, Response};
    use tokio::sync::Barrier;

    use super::*;

    /// Hosts that give their cards only once both have been asked, and 404 for any other host.
    async fn directory() -> Directory {
        let both = Arc::new(Barrier::new(2));
        let hosts = tower::service_fn(move |request: Request<_>| {
            let (both, host) = (both.clone(), request.uri().host().unwrap().to_owned());
            async move {
                let skill = match &*host {
                    "poet.test" => AgentSkill::new("rhyme", "Rhymes").tags(["words", "art"]),
                    "painter.test" => AgentSkill::new("paint", "Paints").tags(["art"]),
                    _ => return Ok(Response::builder().status(404).body(String::new()).unwrap()),
                };
                both.wait().await;
                let mut card = AgentCard::new(&host, "An artist").skill(skill);
                let url = format!("http://{host}");
                card.supported_interfaces =
                    vec![AgentInterface::new(url, Binding::JsonRpc, Version::V1_0)];
                Ok::<_, Infallible>(Response::new(serde_json::to_string(&card).unwrap()))
            }
        });
        let builder = Client::builder().service(hosts);
        let addresses = ["http://poet.test", "http://gone.test", "http://painter.test"];
        let found = Directory::discover(&builder, addresses);
        tokio::time::timeout(Duration::from_secs(5), found).await.expect("not asked at once")
    }

    fn names<'a>(agents: impl IntoIterator<Item = &'a Client>) -> Vec<&'a str> {
        agents.into_iter().map(|agent| &*agent.card().name).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn an_agent_that_fails_is_reported_and_hides_no_other() {
        let directory = directory().await;
        assert_eq!(names(directory.agents()), ["poet.test", "painter.test"]);
        let [(address, Error::Discovery { .. })] = directory.failures() else {
            panic!("{directory:?}")
        };
        assert_eq!(address, "http://gone.test");
    }

    #[tokio::test(start_paused = true)]
    async fn agents_are_found_by_name_skill_and_tag() {
        let directory: Directory = directory().await.agents().iter().cloned().collect();
        assert_eq!(names(directory.named("painter.test")), ["painter.test"]);
        assert_eq!(names(directory.with_skill("rhyme")), ["poet.test"]);
        assert_eq!(names(directory.with_tag("art")), ["poet.test", "painter.test"]);
        assert_eq!(directory.with_skill("art").count(), 0);
    }
}
