//! The `a2a` command: talks to any A2A agent, and turns any program into one.
//!
//! ```sh
//! a2a serve --port 3000 -- tr a-z A-Z &
//! a2a send -a localhost:3000 hello
//! ```

mod args;
mod card;
mod chat;
mod connect;
mod failure;
mod input;
mod output;
mod parts;
mod send;
mod serve;
mod session;
mod settings;
mod task;
mod wire;

use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches};

use crate::args::{CardCommand, Cli, Command, ConfigCommand, Format};
use crate::failure::{Failure, Result};
use crate::output::Output;
use crate::session::Session;
use crate::settings::Settings;
use crate::wire::Bodies;

fn main() -> ExitCode {
    let settings = match Settings::load() {
        Ok(settings) => settings,
        Err(failure) => return failure.report(&Settings::default().early_output()),
    };
    let parsed = settings.apply(Cli::command()).try_get_matches();
    match parsed.and_then(|matches| Ok((Cli::from_arg_matches(&matches)?, matches))) {
        Ok((cli, matches)) => {
            let out = Output::new(cli.options.output, cli.options.stream, cli.options.verbose);
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            let result = runtime
                .map_err(|error| Failure::internal(format!("cannot start: {error}")))
                .and_then(|runtime| runtime.block_on(run(&cli, &matches, &settings, &out)));
            result.map_or_else(|failure| failure.report(&out), |()| ExitCode::SUCCESS)
        }
        Err(error) => {
            let out = settings.early_output();
            if !error.use_stderr() || out.format == Format::Text {
                error.exit();
            }
            Failure::usage(error.to_string().trim_start_matches("error: ").trim()).report(&out)
        }
    }
}

async fn run(cli: &Cli, matches: &ArgMatches, settings: &Settings, out: &Output) -> Result {
    let options = &cli.options;
    if options.insecure {
        output::note("warning: --insecure is on, so anyone on the way can pose as the agent");
    }
    match &cli.command {
        Command::Card(CardCommand::Get(args)) => {
            session::bounded(options, card::get(args, options, out)).await
        }
        Command::Send(args) => {
            let order = matches.subcommand().map_or(matches, |(_, matches)| matches);
            let parts = parts::read(args, order)?;
            let waits = send::waits(options, matches)?;
            let send = async |session: &Session| send::send(session, parts, waits).await;
            Session::run(options, out, Bodies::Shown, send).await
        }
        Command::Task(command) => {
            let run = async |session: &Session| command.run(session).await;
            Session::run(options, out, command.bodies(), run).await
        }
        Command::Chat => chat::chat(options, out).await,
        Command::Serve(args) => serve::serve(args, options).await,
        Command::Config(ConfigCommand::Show) => settings.show(matches, out),
        Command::Completion { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "a2a", &mut script);
            output::write(&String::from_utf8_lossy(&script))
        }
    }
}
