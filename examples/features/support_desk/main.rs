//! Passes a complaint through three agents, and shows from their timestamps where the time went.

mod agents;
#[path = "../loopback.rs"]
mod loopback;
mod waterfall;

use a2a::prelude::*;
use a2a::timestamp::{TimestampExtension, timestamp};
use anyhow::{Context, Result};
use clap::Parser;
use waterfall::Hop;

/// Passes a complaint through reception, analysis and a specialist, and times each hop.
#[derive(Parser)]
struct Args {
    /// What the customer wrote
    #[arg(default_value = "I was charged twice for order #1042, on card 4111-1111-1111-1111")]
    complaint: String,
    /// The most milliseconds that the whole chain should take
    #[arg(long, default_value_t = 50)]
    sla_ms: u32,
}

async fn hire(name: &str, job: &str, agent: impl Agent) -> Result<Client> {
    let stamps = TimestampExtension::new();
    let server =
        Server::new(AgentCard::new(name, job), stamps.wrap_agent(agent), MemoryStore::new())?;
    Ok(stamps.wrap_client(&Client::connect(loopback::serve(server).await?).await?))
}

async fn handle(complaint: &str) -> Result<(String, Vec<Hop>)> {
    let desk = [
        hire("reception", "Opens tickets", agent_fn(agents::reception)).await?,
        hire("analysis", "Routes tickets", agent_fn(agents::analysis)).await?,
        hire("specialist", "Decides what to do", agent_fn(agents::specialist)).await?,
    ];
    let (mut ticket, mut hops, mut began) = (complaint.to_owned(), Vec::new(), None);
    for agent in desk {
        let reply = agent.send(ticket).await?.error_for_state()?;
        // One stamp is ours and one the agent's, so across machines a hop includes their clocks' skew.
        let question = reply.task().and_then(|task| task.history.first()).context("no history")?;
        let asked = timestamp(question)?.context("the question has no stamp")?;
        let answer = reply.artifact("ticket").context("no ticket")?;
        let answered = timestamp(answer)?.context("the ticket has no stamp")?;
        let began = *began.get_or_insert(asked);
        let [start, end] = [asked, answered].map(|time| (time - began).as_seconds_f64() * 1e3);
        hops.push(Hop { agent: agent.card().name.clone(), start, end });
        ticket = answer.text();
    }
    Ok((ticket, hops))
}

#[tokio::main]
async fn main() -> Result<()> {
    let args = Args::parse();
    let (ticket, hops) = handle(&args.complaint).await?;
    println!("{ticket}\n\n{}", waterfall::draw(&hops, args.sla_ms));
    Ok(())
}

#[tokio::test]
async fn complaints_are_routed_by_their_words_and_timed() -> Result<()> {
    let (ticket, hops) = handle(&Args::parse_from(["support_desk"]).complaint).await?;
    assert!(ticket.ends_with("review the charges of order #1042 within an hour"), "{ticket}");
    assert!(!ticket.contains("4111"));
    assert_eq!(hops.len(), 3);
    assert!(hops.iter().flat_map(|hop| [hop.start, hop.end]).is_sorted());
    assert!(waterfall::draw(&hops, 0).contains("breached"));

    let (ticket, _) = handle("I forgot my password").await?;
    assert!(ticket.ends_with("ask for the account's email address within two days"), "{ticket}");
    assert!(handle(" ").await.is_err());
    Ok(())
}
