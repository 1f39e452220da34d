//! Answers questions from a folder of text files, behind an API key, to 0.1 and 1.0 clients alike.

mod librarian;
mod library;
#[path = "../loopback.rs"]
mod loopback;

use std::io::{self, Write};
use std::path::PathBuf;

use a2a::client::Credentials;
use a2a::prelude::*;
use a2a::server::auth::ApiKeys;
use a2a::types::Version;
use anyhow::{Context, Result, ensure};
use clap::Parser;
use librarian::Librarian;
use library::Passage;
use tokio::net::TcpListener;

/// Only for the run that calls itself and exits.
const DEMO_KEY: &str = "example-key-of-the-reader";
const QUESTIONS: [&str; 3] =
    ["How much paid holiday do I get?", "When does it expire?", "Who won the cup?"];

/// Answers questions from a folder of text files.
#[derive(Parser)]
struct Args {
    /// The folder, without its subfolders [default: a small staff handbook]
    folder: Option<PathBuf>,
    /// A question; repeat it for follow-ups
    #[arg(long, value_name = "QUESTION", default_values = QUESTIONS)]
    ask: Vec<String>,
    /// Keep serving here, to callers whose X-API-Key is $KNOWLEDGE_API_KEY
    #[arg(long, value_name = "ADDRESS", conflicts_with = "ask")]
    serve: Option<std::net::SocketAddr>,
}

fn server(passages: Vec<Passage>, key: &str) -> Result<Server> {
    let card = AgentCard::new("Librarian", "Answers questions by quoting its files");
    let server = Server::builder(card, Librarian::new(passages), MemoryStore::new());
    Ok(server.auth(ApiKeys::header("X-API-Key").key(key, "reader")).build()?)
}

/// Asks the questions as one conversation, and shows each answer as it streams in.
async fn converse(
    url: &str,
    version: Version,
    questions: &[impl AsRef<str>],
) -> Result<Vec<String>> {
    let builder = Client::builder().version(version);
    let agent = builder.credentials(Credentials::new().api_key(DEMO_KEY)).connect(url).await?;
    writeln!(io::stdout(), "A client of version {version}:")?;
    let mut replies: Vec<Reply> = Vec::new();
    for question in questions.iter().map(AsRef::as_ref) {
        writeln!(io::stdout(), "> {question}")?;
        let message =
            replies.last().map_or(Message::user(question), |last| last.follow_up(question));
        let mut run = agent.stream(message).await?;
        while let Some(text) = run.next_text().await? {
            write!(io::stdout(), "{text}")?;
        }
        replies.push(run.finish().await?.error_for_state()?);
    }
    Ok(replies.iter().map(Reply::text).collect())
}

#[tokio::main]
async fn main() -> Result<()> {
    let args = Args::parse();
    let (passages, skipped) = match &args.folder {
        Some(folder) => library::read(folder)?,
        None => (library::samples(), Vec::new()),
    };
    skipped.iter().for_each(|message| eprintln!("{message}"));
    ensure!(!passages.is_empty(), "the folder has no text to answer from");

    if let Some(address) = args.serve {
        let key = std::env::var("KNOWLEDGE_API_KEY").ok().filter(|key| !key.trim().is_empty());
        let key = key.context("set KNOWLEDGE_API_KEY to the key that callers must send")?;
        let server = server(passages, key.trim())?;
        let listener =
            TcpListener::bind(address).await.with_context(|| format!("cannot bind {address}"))?;
        println!("Serving at http://{}", listener.local_addr()?);
        let serving = tokio::spawn(server.clone().serve_on(listener));
        tokio::signal::ctrl_c().await?;
        server.shutdown().await;
        return Ok(serving.await??);
    }
    let url = loopback::serve(server(passages, DEMO_KEY)?).await?;
    for version in [Version::V1_0, Version::V0_1] {
        converse(&url, version, &args.ask).await?;
    }
    Ok(())
}

#[tokio::test]
async fn both_versions_get_answers_that_follow_the_conversation() -> Result<()> {
    let url = loopback::serve(server(library::samples(), DEMO_KEY)?).await?;
    for version in [Version::V1_0, Version::V0_1] {
        let answers = converse(&url, version, &QUESTIONS).await?;
        assert!(answers[0].contains("28 days"), "{answers:?}");
        assert!(answers[1].contains("March") && !answers[1].contains("twelve"), "{answers:?}");
        assert!(answers[2].contains("found nothing"), "{answers:?}");

        let answers = converse(&url, version, &["Is there wifi?", QUESTIONS[1]]).await?;
        assert!(answers[1].contains("twelve") && !answers[1].contains("March"), "{answers:?}");
    }
    let refusal = Client::connect(&url).await?.send("holiday").await.unwrap_err();
    assert_eq!(refusal.kind().map(ErrorKind::http_status), Some(401));
    Ok(())
}
