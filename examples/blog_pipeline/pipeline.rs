//! The calling side: a stream, a reply with data, and a question with its answer.

use a2a::prelude::*;
use anyhow::{Context, Result, bail};

use crate::proofreader::Correction;
use crate::team::Team;
use crate::terminal::{self, Preview};
use crate::{files, markdown};

const DEFAULT_STYLE: &str = "watercolour";
const SHOWN_CORRECTIONS: usize = 10;

pub(crate) struct Post {
    pub(crate) text: String,
    pub(crate) corrections: Vec<Correction>,
    pub(crate) cover: Vec<u8>,
}

pub(crate) async fn run(team: &Team, notes: String, style: Option<String>) -> Result<Post> {
    let draft = write(team.with_skill("write")?, notes).await?;
    // The cover goes in now, so that the corrections' line numbers are those of the saved post.
    let (front_matter, body) = markdown::split_front_matter(&draft);
    let draft = format!("{front_matter}![Cover]({})\n\n{body}", files::COVER);

    let (text, corrections) = proofread(team.with_skill("proofread")?, draft).await?;
    let cover = illustrate(team.with_skill("illustrate")?, &text, style).await?;
    Ok(Post { text, corrections, cover })
}

async fn write(writer: &Client, notes: String) -> Result<String> {
    let mut run = writer.stream(notes).await?;
    let (mut draft, mut preview) = (String::new(), Preview::default());
    while let Some(chunk) = run.next_text().await? {
        preview.push(&chunk);
        draft.push_str(&chunk);
    }
    preview.finish();
    Ok(draft)
}

async fn proofread(proofreader: &Client, draft: String) -> Result<(String, Vec<Correction>)> {
    let reply = proofreader.send(draft).await?.error_for_state()?;
    let data = part(&reply, "corrections")?.as_data().context("the corrections are not data")?;
    let corrections: Vec<Correction> = data.parse()?;

    for Correction { line, from, to, rule } in corrections.iter().take(SHOWN_CORRECTIONS) {
        terminal::line(&format!("line {line}: {from:?} → {to:?} ({rule})"));
    }
    match corrections.len() {
        0 => terminal::line("Nothing to correct."),
        1..=SHOWN_CORRECTIONS => {}
        all => terminal::line(&format!("… and {} more", all - SHOWN_CORRECTIONS)),
    }
    Ok((reply.text(), corrections))
}

async fn illustrate(illustrator: &Client, post: &str, style: Option<String>) -> Result<Vec<u8>> {
    let mut reply = illustrator.send(post).await?;
    let mut first = true;
    while let Some(question) = reply.question() {
        if !first && (style.is_some() || !terminal::is_interactive()) {
            bail!("the illustrator refused the style: {question}");
        }
        first = false;
        terminal::line(&question);
        reply = reply.answer(choose_style(style.as_deref()).await?).await?;
    }
    let reply = reply.error_for_state()?;
    Ok(part(&reply, "cover")?.as_bytes().context("the cover is not a file")?.to_vec())
}

async fn choose_style(flag: Option<&str>) -> Result<String> {
    if let Some(style) = flag {
        terminal::line(&format!("> {style} (from --style)"));
        return Ok(style.into());
    }
    if terminal::is_interactive()
        && let Some(style) = terminal::ask(&format!("[{DEFAULT_STYLE}] > ")).await?
    {
        return Ok(style);
    }
    terminal::line(&format!("> {DEFAULT_STYLE} (the default; choose another with --style)"));
    Ok(DEFAULT_STYLE.into())
}

fn part<'a>(reply: &'a Reply, artifact: &str) -> Result<&'a Part> {
    let part = reply.task().and_then(|task| task.artifact(artifact)?.parts.first());
    part.with_context(|| format!("the agent gave no {artifact}"))
}
