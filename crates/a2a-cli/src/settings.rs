//! Defaults for the shared options, from `A2ACLI_` variables and `.env` files.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use clap::builder::BoolishValueParser;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command, CommandFactory};
use serde_json::json;

use crate::args::{Cli, Format};
use crate::failure::{Failure, Result};
use crate::input;
use crate::output::Output;

const PREFIX: &str = "A2ACLI_";
/// The variables whose values are never shown or passed on.
pub(crate) const SECRETS: [&str; 3] = ["A2ACLI_BEARER", "A2ACLI_API_KEY", "A2ACLI_SVC_PARAM"];

/// Each variable's value, and where it was set.
#[derive(Default)]
pub(crate) struct Settings(BTreeMap<String, (String, String)>);

impl Settings {
    /// Reads the user's file, the local one and the environment, each overriding the one before.
    pub(crate) fn load() -> Result<Self> {
        let global = env::home_dir().map(|home| home.join(".config/a2a-cli/.env"));
        let named = early_flag("--config").or_else(|| env::var("A2ACLI_CONFIG").ok());
        let local = named.filter(|name| !name.is_empty()).map(PathBuf::from).or_else(|| {
            let here = env::current_dir().ok()?;
            here.ancestors().map(|folder| folder.join(".env")).find(|file| file.is_file())
        });
        let mut settings = Self::default();
        for file in global.filter(|file| file.is_file()).into_iter().chain(local) {
            settings.read(&file)?;
        }
        for (name, value) in env::vars_os() {
            if let (Ok(name), Ok(value)) = (name.into_string(), value.into_string()) {
                settings.set(name, value, "environment");
            }
        }
        Ok(settings)
    }

    fn read(&mut self, file: &Path) -> Result {
        let source = file.display().to_string();
        // The file may be shared with other programs, whose lines are not ours to judge.
        for (number, line) in (1..).zip(input::text(file)?.lines()) {
            if !line.trim_start().trim_start_matches("export ").starts_with(PREFIX) {
                continue;
            }
            // The parser's own error would quote the line, which may hold a secret.
            let Some(Ok((name, value))) = dotenvy::from_read_iter(line.as_bytes()).next() else {
                return Err(Failure::usage(format!("cannot read line {number} of {source}"))
                    .hint("write it as NAME='value'"));
            };
            self.set(name, value, &source);
        }
        Ok(())
    }

    fn set(&mut self, name: String, value: String, source: &str) {
        if name.starts_with(PREFIX) && !value.is_empty() {
            self.0.insert(name, (value, source.into()));
        }
    }

    /// Makes the settings the defaults of the command's options.
    pub(crate) fn apply(&self, command: Command) -> Command {
        command.mut_args(|arg| match variable(&arg).and_then(|name| self.0.get(&name)) {
            Some((value, _)) if arg.get_action().takes_values() => {
                arg.default_value(value.clone()).hide_default_value(true)
            }
            Some((value, _)) => {
                arg.default_value(value.clone()).value_parser(BoolishValueParser::new())
            }
            None => arg,
        })
    }

    /// Where to report a command line that does not parse.
    pub(crate) fn early_output(&self) -> Output {
        let set = || Some(self.0.get("A2ACLI_OUTPUT")?.0.clone());
        let format = early_flag("--output").or_else(|| early_flag("-o")).or_else(set);
        let format = if format.as_deref() == Some("json") { Format::Json } else { Format::Text };
        Output::new(format, true, false)
    }

    /// `config show`.
    pub(crate) fn show(&self, matches: &ArgMatches, out: &Output) -> Result {
        let mut all = BTreeMap::new();
        for arg in Cli::command().get_arguments() {
            let id = arg.get_id().as_str();
            let Some(name) = variable(arg) else { continue };
            let Some(values) = matches.get_raw(id) else { continue };
            let values: Vec<_> = values.map(|value| value.to_string_lossy()).collect();
            let value =
                if SECRETS.contains(&&*name) { "[hidden]".into() } else { values.join(",") };
            let source = match self.0.get(&name) {
                _ if is_typed(matches, id) => "flag",
                Some((_, source)) => source,
                None => "default",
            };
            out.field(&name, format_args!("{value} ({source})"))?;
            all.insert(name, json!({ "value": value, "source": source }));
        }
        out.json(&all)
    }
}

/// The variable that sets an option. The output's shape never depends on a hidden `--stream`.
fn variable(arg: &Arg) -> Option<String> {
    let long = arg.get_long().filter(|long| !["stream", "version"].contains(long))?;
    Some(format!("{PREFIX}{}", long.to_uppercase().replace('-', "_")))
}

/// Whether a flag was typed, rather than set by a variable.
pub(crate) fn is_typed(matches: &ArgMatches, id: &str) -> bool {
    matches.value_source(id) == Some(ValueSource::CommandLine)
}

/// An option's value, for before the command line can be parsed.
fn early_flag(flag: &str) -> Option<String> {
    let args = env::args_os().map(|arg| arg.to_string_lossy().into_owned());
    let mut rest = args.take_while(|arg| arg != "--").skip_while(|arg| !arg.starts_with(flag));
    match rest.next()?[flag.len()..].trim_start_matches('=') {
        "" => rest.next(),
        joined => Some(joined.into()),
    }
}
