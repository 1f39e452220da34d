//! The commands, and the options that they share.

use std::path::PathBuf;
use std::time::Duration;

use a2a_types::{Binding, Json, Metadata, Version};
use clap::{ArgAction, Parser, Subcommand, ValueEnum};

use crate::{card, parts, serve, task};

/// Talk to any A2A agent, and turn any program into one
#[derive(Parser)]
#[command(name = "a2a", version, disable_version_flag = true, propagate_version = true)]
#[command(after_help = "A shared option can also be set by a variable, or in a .env file: \
                        --agent-card is A2ACLI_AGENT_CARD.")]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) options: Options,
    /// Print the version
    #[arg(short, long, global = true, action = ArgAction::Version)]
    version: (),
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Read an agent's card
    #[command(subcommand)]
    Card(CardCommand),
    /// Send a message, and wait for the result
    Send(parts::Args),
    /// Read, follow and cancel tasks
    #[command(subcommand)]
    Task(task::Command),
    /// Hold a conversation in the terminal
    Chat,
    /// Serve a program as an agent
    Serve(serve::Args),
    /// Inspect the settings
    #[command(subcommand)]
    Config(ConfigCommand),
    /// Print a shell's completion script
    Completion { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
pub(crate) enum CardCommand {
    /// Show the card, and whether its signature holds
    Get(card::Args),
}

#[derive(Subcommand)]
pub(crate) enum ConfigCommand {
    /// Show each setting, and where it comes from
    Show,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Shared options")]
pub(crate) struct Options {
    /// The agent: a host, its URL, its card's URL, or a card file
    #[arg(short, long, global = true, value_name = "REF")]
    pub(crate) agent_card: Option<String>,
    /// The output's format
    #[arg(short, long, global = true, default_value = "text")]
    pub(crate) output: Format,
    /// Print events as they happen; in JSON, one on each line
    #[arg(long, global = true)]
    pub(crate) stream: bool,
    /// Return as soon as the task exists
    #[arg(long, global = true, aliases = ["return-immediately", "no-wait"])]
    pub(crate) r#async: bool,
    /// Wait until the task ends or pauses, as `send` does by default
    #[arg(long, global = true, alias = "watch")]
    pub(crate) wait: bool,
    /// Continue this task
    #[arg(long, global = true, value_name = "ID", value_parser = filled)]
    pub(crate) task_id: Option<String>,
    /// Continue this conversation, or list its tasks
    #[arg(long, global = true, value_name = "ID", value_parser = filled)]
    pub(crate) context_id: Option<String>,
    /// A JSON object to send with the request
    #[arg(long, global = true, value_name = "JSON", value_parser = metadata)]
    pub(crate) metadata: Option<Metadata>,
    /// A bearer token
    #[arg(long, global = true, value_name = "TOKEN", value_parser = filled)]
    pub(crate) bearer: Option<String>,
    /// An API key, sent where the card says; for `serve`, the key that callers need
    #[arg(long, global = true, value_name = "KEY", value_parser = filled)]
    pub(crate) api_key: Option<String>,
    /// A header or gRPC metadata entry; repeatable
    #[arg(long, global = true, value_name = "NAME:VALUE")]
    pub(crate) svc_param: Vec<String>,
    /// Let credentials go to this origin too, if the card names it; repeatable
    #[arg(long, global = true, value_name = "URL", value_delimiter = ',')]
    pub(crate) trust_origin: Vec<String>,
    /// Prefer jsonrpc, rest or grpc; repeatable, best first [default: the card's order]
    #[arg(long, global = true, value_name = "BINDING", value_delimiter = ',', value_parser = binding)]
    pub(crate) transport: Vec<Binding>,
    /// The protocol's version: 1.0, 0.3, 0.2, 0.1, or any for the agent's newest
    #[arg(long, global = true, value_name = "VERSION", default_value = "1.0", value_parser = versions)]
    pub(crate) a2a_version: Versions,
    /// Ask for an extension; repeatable
    #[arg(long, global = true, value_name = "URI", value_delimiter = ',')]
    pub(crate) extension: Vec<String>,
    /// Give up after this long, such as 30s or 5m [default: never]
    #[arg(long, global = true, value_name = "TIME", value_parser = duration)]
    pub(crate) timeout: Option<Duration>,
    /// The longest pause between two polls of a task
    #[arg(long, global = true, value_name = "TIME", default_value = "2s", value_parser = duration)]
    pub(crate) poll_interval: Duration,
    /// Do not check TLS certificates
    #[arg(long, global = true)]
    pub(crate) insecure: bool,
    /// Also show history, ids, media types and metadata
    #[arg(long, global = true)]
    pub(crate) verbose: bool,
    /// Log the wire to standard error, with secrets hidden
    #[arg(long, global = true)]
    pub(crate) debug: bool,
    /// Read settings from this file in place of the nearest .env
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
}

impl Options {
    /// Whether the user gave anything that may prove who they are.
    pub(crate) fn has_credentials(&self) -> bool {
        self.bearer.is_some() || self.api_key.is_some() || !self.svc_param.is_empty()
    }
}

/// The protocol versions that may be spoken.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Versions {
    Any,
    Only(Version),
}

fn versions(text: &str) -> Result<Versions, &'static str> {
    match text {
        "any" => Ok(Versions::Any),
        _ => text.parse().map(Versions::Only).or(Err("expected 1.0, 0.3, 0.2, 0.1 or any")),
    }
}

fn binding(name: &str) -> Result<Binding, &'static str> {
    Binding::from_name(name).ok_or("expected jsonrpc, rest or grpc")
}

/// An unset shell variable must not start a new task, or become an empty key.
fn filled(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty()).ok_or("it is empty")
}

fn metadata(text: &str) -> serde_json::Result<Metadata> {
    text.parse::<Json>()?.try_into()
}

/// A bare number is seconds.
fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = seconds.or_else(|| humantime::parse_duration(text).ok());
    duration.filter(|time| !time.is_zero()).ok_or("expected a time above zero, such as 30s or 5m")
}
