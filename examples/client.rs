//! Calls an agent with `a2a-client` alone: `cargo run --example client -- [URL] [MESSAGE]`.

use std::io::{Write, stdout};
use std::process::ExitCode;

use a2a_client::{BoxError, Client, Error};

#[tokio::main]
async fn main() -> ExitCode {
    let mut args = std::env::args().skip(1);
    let url = args.next().unwrap_or_else(|| "http://127.0.0.1:3000".into());
    let words: Vec<_> = args.collect();
    let message = if words.is_empty() { "Hello, agent!".into() } else { words.join(" ") };

    let Err(error) = call(&url, message).await else { return ExitCode::SUCCESS };
    eprintln!("error: {}", printable(&error.to_string()));
    if let Some(Error::Connect { .. }) = error.downcast_ref() {
        eprintln!("Is an agent listening there? Start one with: cargo run --example echo");
    }
    ExitCode::FAILURE
}

async fn call(url: &str, message: String) -> Result<(), BoxError> {
    let agent = Client::connect(url).await?;
    writeln!(stdout(), "{} says:", printable(&agent.card().name))?;

    let mut run = agent.stream(message).await?;
    while let Some(text) = run.next_text().await? {
        write!(stdout(), "{}", printable(&text))?;
        // A chunk seldom ends a line, and would wait in the buffer for one that does.
        stdout().flush()?;
    }
    Ok(writeln!(stdout())?)
}

/// An agent is somebody else's program, so its text must not drive the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "")
}
