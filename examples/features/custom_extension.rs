//! A new extension from nothing: the caller caps its messages' words, and learns each answer's.
//!
//! The budget travels in the message's metadata, and each
//! artifact's length comes back in its own, both under the extension's URI.

mod loopback;

use a2a::client::{self, Interceptor, Next, interceptor_fn};
use a2a::prelude::*;
use a2a::server::{self, extension::Extension};
use a2a::types::{AgentExtension, Error, Operation};
use anyhow::{Context, Result, ensure};

const URI: &str = "https://example.com/extensions/word-budget/v1";

fn words(text: &str) -> usize {
    text.split_whitespace().count()
}

/// The server's half. Its hooks run only for callers that ask for it.
struct WordBudget;

impl Extension for WordBudget {
    fn declarations(&self) -> Vec<AgentExtension> {
        vec![AgentExtension::new(URI, "Refuses a message over its budget, and counts the answer")]
    }

    async fn on_request(
        &self,
        _: &str,
        _: &server::Call,
        operation: &Operation,
    ) -> Result<(), Error> {
        let (Operation::Send(request) | Operation::Stream(request)) = operation else {
            return Ok(());
        };
        let invalid = |problem: String| Error::invalid("message.metadata", problem);
        let budget = request.message.metadata.get::<usize>(URI);
        let budget = budget.map_err(|_| invalid("the budget must be a whole number".into()))?;
        let cost = words(&request.message.text());
        match budget {
            Some(budget) if cost > budget => {
                Err(invalid(format!("{cost} words are over the budget of {budget}")))
            }
            _ => Ok(()),
        }
    }

    fn on_event(&self, uri: &str, event: &mut Event) {
        if let Event::Artifact(update) = event {
            let count = words(&update.artifact.text());
            update.artifact.metadata.insert(uri, count);
        }
    }
}

/// The client's half: gives each message the budget, if the agent's card offers the extension.
fn word_budget(budget: usize) -> impl Interceptor {
    interceptor_fn(move |mut call: client::Call, next: Next| async move {
        let offered = call.card().capabilities.extensions.iter().any(|offer| offer.uri == URI);
        if offered
            && let Operation::Send(request) | Operation::Stream(request) = &mut call.operation
        {
            request.message.metadata.insert(URI, budget);
            call.request_extension(URI)?;
        }
        next.run(call).await
    })
}

#[tokio::main]
async fn main() -> Result<()> {
    // The agent knows nothing of the extension.
    let shouter = agent_fn(async |turn: Turn| {
        turn.add_artifact(Artifact::new("shout", turn.text().to_uppercase())).await?;
        Ok(Outcome::done())
    });
    let card = AgentCard::new("Shouter", "Says it louder");
    let server =
        Server::builder(card, shouter, MemoryStore::new()).extension(WordBudget).build()?;
    let plain = Client::connect(loopback::serve(server).await?).await?;
    let thrifty = plain.with_interceptor(word_budget(4));
    let count = |reply: &Reply| -> Result<Option<usize>> {
        Ok(reply.artifact("shout").context("no shout")?.metadata.get(URI)?)
    };

    let reply = thrifty.send("the quick fox").await?;
    ensure!(reply.extensions() == [URI] && count(&reply)? == Some(3));
    println!("Within the budget: {} (words: {:?})", reply.text(), count(&reply)?);

    let long = "the quick brown fox jumps over the lazy dog";
    let refusal = thrifty.send(long).await.err().context("the budget was ignored")?;
    ensure!(refusal.kind() == Some(ErrorKind::InvalidParams), "{refusal}");
    println!("Over it: {refusal}");

    let reply = plain.send(long).await?;
    ensure!(reply.extensions().is_empty() && count(&reply)?.is_none());
    println!("Without the extension: {}", reply.text());
    Ok(())
}

#[test]
fn the_budget_binds_only_the_caller_that_asks_for_it() -> Result<()> {
    main()
}
