//! What serving a rig agent adds to its first token: `cargo xtask bench --suite rig`.
//!
//! The same agent and scripted model answer by turns, directly and over A2A on loopback. So the
//! difference holds the adapter, and also the server, the client and one more HTTP exchange.

use std::error::Error;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use a2a::prelude::*;
use a2a_rig::RigAgent;
use futures_util::StreamExt;
use rig::agent::MultiTurnStreamItem::StreamAssistantItem;
use rig::providers::openai::OpenAIConfig;
use rig::streaming::{Item, StreamEvent};
use scripted_model::{ScriptedModel, Step};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const WARM_UP: usize = 100;
const ROUNDS: usize = 1000;
const BUDGET: Duration = Duration::from_millis(1);
const QUESTION: &str = "Where do foxes live?";
const ANSWER: &str = "Foxes live in dens that they dig or borrow.";

async fn direct(agent: &rig::Agent, turns: usize) -> Result<Duration> {
    let turn = [rig::message::Message::user(QUESTION), rig::message::Message::assistant(ANSWER)];
    let history: Vec<_> = turn.iter().cycle().take(2 * turns).cloned().collect();
    let (start, mut first) = (Instant::now(), None);
    let mut stream = agent.prompt(QUESTION).history(history).stream();
    while let Some(item) = stream.next().await {
        if let StreamAssistantItem(Item::Event(StreamEvent::Text { .. })) = item? {
            first.get_or_insert_with(|| start.elapsed());
        }
    }
    Ok(first.ok_or("no token")?)
}

async fn served(agent: &Client, message: Message) -> Result<(Duration, Reply)> {
    let start = Instant::now();
    let mut run = agent.stream(message).await?;
    run.next_text().await?.ok_or("no token")?;
    Ok((start.elapsed(), run.finish().await?))
}

/// The median times to the first token, directly and served, after this many earlier turns.
async fn measure(turns: usize) -> Result<[Duration; 2]> {
    let model = ScriptedModel::start(vec![Step::say(ANSWER); 2 * (WARM_UP + ROUNDS)]).await?;
    let provider = OpenAIConfig::new("").with_base_url(model.url()).client();
    let agent = rig::AgentBuilder::new(provider.chat("scripted")).build();
    let adapter = RigAgent::new(agent.clone()).history(turns);
    let server = Server::new(AgentCard::new("Bench", "Answers"), adapter, MemoryStore::new())?;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?.to_string();
    tokio::spawn(server.serve_on(listener));
    let client = Client::connect(address).await?;

    let (mut times, mut message) = ([Vec::new(), Vec::new()], Message::from(QUESTION));
    for _ in 0..WARM_UP + ROUNDS {
        times[0].push(direct(&agent, turns).await?);
        let (time, reply) = served(&client, message).await?;
        times[1].push(time);
        message = if turns == 0 { QUESTION.into() } else { reply.follow_up(QUESTION) };
    }
    Ok(times.map(|mut times| *times[WARM_UP..].select_nth_unstable(ROUNDS / 2).1))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<ExitCode> {
    println!("| Earlier turns | rig alone | Over A2A | Added |\n|---|---|---|---|");
    let mut code = ExitCode::SUCCESS;
    for turns in [0, 20] {
        let [direct, served] = measure(turns).await?;
        let added = served.saturating_sub(direct);
        println!(
            "| {turns} | {} µs | {} µs | {} µs |",
            direct.as_micros(),
            served.as_micros(),
            added.as_micros()
        );
        if added >= BUDGET {
            eprintln!("that is past the budget of {BUDGET:?}");
            code = ExitCode::FAILURE;
        }
    }
    Ok(code)
}
