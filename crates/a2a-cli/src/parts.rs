//! A message's parts, from the command line, files and standard input.

use std::io::IsTerminal;
use std::path::Path;

use a2a_types::{Content, Json, Metadata, Part};
use clap::ArgMatches;

use crate::failure::{Failure, Result};
use crate::input;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The text to send. With no part at all, it is read from standard input
    #[arg(value_name = "TEXT")]
    words: Vec<String>,
    /// Add text; repeatable, as the next two are, and sent in the order given
    #[arg(long, allow_hyphen_values = true)]
    text: Vec<String>,
    /// Add a file's bytes (- for standard input), or a URL for the agent to fetch
    #[arg(long, value_name = "PATH|URL")]
    file: Vec<String>,
    /// Add data: a JSON file, - for standard input, or a JSON object or array
    #[arg(long, value_name = "PATH|JSON")]
    data: Vec<String>,
    /// The media type of the part just before [default: guessed from a file's name]
    #[arg(long, value_name = "TYPE")]
    media_type: Vec<String>,
}

/// `matches` gives the order of the flags, which `args` has lost.
pub(crate) fn read(args: &Args, matches: &ArgMatches) -> Result<Vec<Part>> {
    let words = [args.words.join(" ")];
    let flags: [(&str, &[String]); 5] = [
        ("words", &words),
        ("text", &args.text),
        ("file", &args.file),
        ("data", &args.data),
        ("media_type", &args.media_type),
    ];
    let mut given = Vec::new();
    for (flag, values) in flags {
        let places = matches.indices_of(flag).into_iter().flatten();
        given.extend(places.zip(values).map(|(place, value)| (place, flag, &**value)));
    }
    given.sort();
    if args.file.iter().chain(&args.data).filter(|path| *path == "-").count() > 1 {
        return Err(Failure::usage("only one part can come from standard input"));
    }

    let (mut parts, mut given) = (Vec::new(), given.into_iter().peekable());
    while let Some((_, flag, value)) = given.next() {
        let (content, name, guess) = match flag {
            "media_type" => {
                return Err(Failure::usage("--media-type must follow --text, --file or --data"));
            }
            "file" => file(value)?,
            "data" => (Content::Data(data(value)?), String::new(), ""),
            _ => (Content::Text(value.into()), String::new(), ""),
        };
        let media_type = given.next_if(|next| next.1 == "media_type").map_or(guess, |next| next.2);
        parts.push(Part::new(content, name, media_type, Metadata::default()));
    }
    if parts.is_empty() { Ok(vec![piped()?]) } else { Ok(parts) }
}

/// A file's content, name and likely media type.
fn file(value: &str) -> Result<(Content, String, &'static str)> {
    let url = url::Url::parse(value).ok().filter(|url| url.has_host() && url.scheme() != "file");
    let path = url.as_ref().map_or_else(|| input::path(value), |url| url.path().into());
    let content = match url {
        Some(_) => Content::Url(value.into()),
        None => Content::Raw(input::bytes(&path)?.into()),
    };
    let name = path.file_name().filter(|_| value != "-").unwrap_or_default().to_string_lossy();
    let guess = mime_guess::from_path(&path).first_raw().unwrap_or("application/octet-stream");
    Ok((content, name.into(), guess))
}

fn data(value: &str) -> Result<Json> {
    let path = input::path(value);
    let (text, source) = if value.trim_start().starts_with(['{', '[']) && !path.exists() {
        (value.into(), "the value of --data".into())
    } else {
        (input::text(&path)?, input::name(&path))
    };
    text.parse().map_err(|error| {
        Failure::usage(format!("{source} is not JSON: {error}"))
            .hint("correct it, or send it as it is with --file")
    })
}

fn piped() -> Result<Part> {
    let text =
        if std::io::stdin().is_terminal() { String::new() } else { input::text(Path::new("-"))? };
    if text.is_empty() {
        return Err(Failure::usage("there is nothing to send")
            .hint("give text, --file or --data, or pipe text in"));
    }
    Ok(Part::text(text))
}
