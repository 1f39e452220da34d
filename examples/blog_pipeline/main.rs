//! Three agents turn a file of notes into an illustrated post.
//!
//! `cargo run --example blog_pipeline -- [FILE] [--style STYLE] [--out DIR]`
//!
//! The agents are in `writer`, `proofreader` and `illustrator`, and `pipeline` calls them.
//! With `OPENAI_MODEL` set, the writer is that model: see `model`.

mod cover;
mod english;
mod files;
mod illustrator;
mod markdown;
mod model;
mod pipeline;
mod proofreader;
mod team;
mod terminal;
mod writer;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::files::Output;
use crate::team::Team;

/// Three agents turn a file of notes into an illustrated post.
#[derive(Parser)]
#[command(name = "blog_pipeline")]
struct Args {
    /// A text or Markdown file [default: a bundled sample]
    file: Option<PathBuf>,
    /// The answer to the illustrator's question: ink, neon or watercolour
    #[arg(long)]
    style: Option<String>,
    /// The folder for the results
    #[arg(long, value_name = "DIR", default_value = "target/blog_pipeline")]
    out: PathBuf,
}

#[tokio::main]
async fn main() -> ExitCode {
    let Err(error) = run(Args::parse()).await else { return ExitCode::SUCCESS };
    eprintln!("error: {}", terminal::printable(&format!("{error:#}")));
    ExitCode::FAILURE
}

async fn run(args: Args) -> Result<()> {
    let notes = match &args.file {
        Some(path) => files::read_notes(path)?,
        None => files::decode(include_bytes!("sample.md"))?,
    };
    let output = Output::new(args.out, args.file.as_deref())?;

    let team = Team::start().await?;
    let post = pipeline::run(&team, notes, args.style).await;
    team.stop().await;
    output.write(&post?)
}
