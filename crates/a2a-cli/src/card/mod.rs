//! `card get`.

mod schema;
mod show;
mod validate;

use std::path::PathBuf;
use std::sync::Arc;

use a2a_types::AgentCard;
use a2a_types::jws::KeySet;

use crate::args::{Format, Options};
use crate::connect::{Reference, card_text, connect, discover, parse_card};
use crate::failure::{Code, Failure, Result};
use crate::input;
use crate::output::{Output, escape, note};
use crate::wire::{Bodies, Wire};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Get the card that the agent shows to authenticated callers
    #[arg(long)]
    extended: bool,
    /// List each deviation from the specification, and fail if there is one
    #[arg(long)]
    validate: bool,
    /// Check the card's signatures against the keys in this JWKS file
    #[arg(long, value_name = "FILE")]
    jwks: Option<PathBuf>,
}

pub(crate) async fn get(args: &Args, options: &Options, out: &Output) -> Result {
    let read_keys = |file: &PathBuf| {
        KeySet::from_jwks(&input::text(file)?)
            .map_err(|error| Failure::usage(format!("cannot use {}: {error}", file.display())))
    };
    let keys = args.jwks.as_ref().map(read_keys).transpose()?;
    let (text, card) = fetch(args, options).await?;

    // The text is checked, since reading a card forgives much, and may fail where this says why.
    let json = args.validate.then(|| serde_json::from_str(&text).ok()).flatten();
    if let Some(deviations) = json.as_ref().map(validate::deviations).filter(|d| !d.is_empty()) {
        let list: String = deviations.iter().map(|d| format!("\n  {}", escape::line(d))).collect();
        let message = format!("the card deviates from the specification:{list}");
        return Err(Failure::new(Code::CardInvalid, message).hint("correct these fields"));
    }

    let card = card?;
    let (card, signature) = match keys.map(|keys| keys.verify_card(&text)) {
        _ if card.signatures.is_empty() => (card, "absent".into()),
        Some(Ok(covered)) => (covered, "verified".into()),
        Some(Err(error)) => (card, format!("unverifiable ({error})")),
        None => (card, "unverifiable (name the keys that you trust with --jwks)".into()),
    };
    show::card(&card, out)?;
    out.field("Signature", &signature)?;
    out.fields("Deviations", args.validate.then_some(0))?;
    if out.format == Format::Json {
        note(format_args!("Signature: {signature}"));
    }
    out.json(&card)
}

/// The card's text, and the card if it can be read.
async fn fetch(args: &Args, options: &Options) -> Result<(String, Result<AgentCard>)> {
    let mut wire = Wire::new(options, Bodies::Shown);
    if args.extended {
        let card = connect(options, wire).await?.extended_card().await?;
        return Ok((serde_json::json!(card).to_string(), Ok(card)));
    }
    match Reference::of(options)? {
        Reference::File(file) => {
            let text = card_text(&file)?;
            let card = parse_card(&text, &file);
            Ok((text, card))
        }
        Reference::Address(address) => {
            wire.kept = (args.validate || args.jwks.is_some()).then(Arc::default);
            let card = match discover(address, options, &mut wire).await {
                Err(failure) if failure.code != Code::CardInvalid => return Err(failure),
                found => found.map(|(card, _)| Arc::unwrap_or_clone(card)),
            };
            Ok((encoding_rs::UTF_8.decode(&wire.take_kept()).0.into_owned(), card))
        }
    }
}
