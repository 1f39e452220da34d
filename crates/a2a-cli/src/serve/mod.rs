//! `serve`: a program as an agent.

mod group;
mod program;

use std::ffi::OsString;
use std::io;
use std::net::IpAddr;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use a2a_server::auth::ApiKeys;
use a2a_server::{MemoryStore, Server, ServerBuilder};
use a2a_sql::SqlStore;
use a2a_types::AgentCard;
use tokio::net::TcpListener;
use tracing_subscriber::filter::LevelFilter;

use self::program::Program;
use crate::args::Options;
use crate::connect::{card_text, parse_card};
use crate::failure::{Code, Failure, Result, causes};
use crate::output::note;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The port to listen on; 0 picks a free one
    #[arg(long)]
    port: u16,
    /// The address to listen on. Any but loopback needs --api-key or --allow-anonymous
    #[arg(long, default_value = "127.0.0.1")]
    host: IpAddr,
    /// Let anyone who can reach the address run the program
    #[arg(long)]
    allow_anonymous: bool,
    /// The URL that callers use, behind a proxy. It also needs one of those two
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,
    /// Where tasks are kept: sqlite:PATH, postgres://... or memory
    #[arg(long, value_name = "URL", default_value = "sqlite:a2a-tasks.db")]
    store: String,
    /// The most programs that run at once. Further messages are told to come back later
    #[arg(long, value_name = "N", default_value = "16")]
    max_programs: NonZeroUsize,
    /// A card to start from. Its interfaces are replaced by the real ones
    #[arg(long, value_name = "FILE")]
    card: Option<PathBuf>,
    /// The agent's name [default: the program's]
    #[arg(long)]
    name: Option<String>,
    /// What the agent does
    #[arg(long)]
    description: Option<String>,
    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

pub(crate) async fn serve(args: &Args, options: &Options) -> Result {
    let private = args.host.is_loopback() && args.public_url.is_none();
    if !private && options.api_key.is_none() && !args.allow_anonymous {
        return Err(Failure::usage("anyone who can reach that address could run the program")
            .hint("give --api-key or set A2ACLI_API_KEY, or pass --allow-anonymous"));
    }
    let level = if options.debug { LevelFilter::INFO } else { LevelFilter::WARN };
    tracing_subscriber::fmt().with_max_level(level).with_writer(io::stderr).init();

    let mut server = builder(args)
        .await?
        .mount(a2a_grpc::Grpc::new())
        .limits(|limits| limits.running_turns = args.max_programs.get());
    if let Some(url) = &args.public_url {
        server = server.public_url(url);
    }
    if let Some(key) = &options.api_key {
        server = server.auth(ApiKeys::header("X-API-Key").key(key, "caller"));
    } else if private {
        server = server.single_user();
    }
    let server =
        server.build().map_err(|error| Failure::usage(format!("cannot serve: {error}")))?;
    listen(server, args).await.map_err(|error| {
        Failure::internal(format!("cannot listen on port {} of {}: {error}", args.port, args.host))
            .hint("choose another --port")
    })
}

async fn builder(args: &Args) -> Result<ServerBuilder> {
    let program = Program::find(&args.command)?;
    let name = Path::new(&args.command[0]).file_name().unwrap_or_default().to_string_lossy();
    let card = card(args, &name)?;
    if args.store == "memory" {
        note("Tasks: in memory, until this process ends");
        return Ok(Server::builder(card, program, MemoryStore::new()));
    }
    let store = SqlStore::open(&args.store, &name).await.map_err(|error| {
        Failure::new(Code::Internal, format!("cannot open the store: {}", causes(&error)))
            .hint("--store takes sqlite:PATH, postgres://... or memory")
    })?;
    // A database's URL may hold a password.
    let file = args.store.strip_prefix("sqlite:").map(|path| path.trim_start_matches("//"));
    match file.map(|file| std::path::absolute(file).unwrap_or_else(|_| file.into())) {
        Some(file) => note(format_args!("Tasks: in SQLite at {}", file.display())),
        None => note("Tasks: in PostgreSQL"),
    }
    Ok(Server::builder(card, program, store))
}

fn card(args: &Args, program: &str) -> Result<AgentCard> {
    let default = AgentCard::new(program, format!("Runs {program} on each message's text"));
    let mut card = match &args.card {
        Some(file) => parse_card(&card_text(file)?, file)?,
        None => default.clone(),
    };
    card.supported_interfaces.clear();
    card.name = args.name.clone().unwrap_or(card.name);
    card.description = args.description.clone().unwrap_or(card.description);
    fill(&mut card.description, default.description);
    fill(&mut card.version, default.version);
    fill(&mut card.default_input_modes, default.default_input_modes);
    fill(&mut card.default_output_modes, default.default_output_modes);
    Ok(card)
}

fn fill<T: Default + PartialEq>(field: &mut T, default: T) {
    if *field == T::default() {
        *field = default;
    }
}

/// Serves until a signal, and then lets running programs finish unless there is a second one.
async fn listen(server: Server, args: &Args) -> io::Result<()> {
    let listener = TcpListener::bind((args.host, args.port)).await?;
    let mut stop = group::stop_signals()?;
    note(format_args!("Listening: http://{}", listener.local_addr()?));
    let signals = async {
        stop().await;
        note("Stopping. Press Ctrl-C again to end running programs at once.");
        tokio::select! {
            () = server.shutdown() => std::future::pending().await,
            () = stop() => Ok(()),
        }
    };
    tokio::select! {
        result = server.clone().serve_on(listener) => result,
        result = signals => result,
    }
}
