//! The illustrator: asks which style is wanted, and returns an SVG file.

use a2a::prelude::*;

use crate::cover::{self, Style, Subject};
use crate::{english, markdown};

const QUESTION: &str = "Which style: ink, neon or watercolour?";

pub(crate) fn card() -> AgentCard {
    AgentCard::new("Illustrator", "Draws a cover for a post")
        .skill(AgentSkill::new("illustrate", "Asks for a style, and returns an SVG cover"))
        .output_modes(["text/plain", "image/svg+xml"])
}

pub(crate) struct Illustrator;

impl Agent for Illustrator {
    async fn run(&self, turn: Turn) -> Result<Outcome, AgentError> {
        let text = turn.text();
        // The answer starts a new turn, which knows only what this one saved.
        let Some(subject) = turn.checkpoint::<Subject>()? else {
            return Ok(Outcome::ask(QUESTION).save(&subject_of(&text))?);
        };
        let Some(style) = Style::named(&text) else {
            return Ok(Outcome::ask(format!("I do not know {:?}. {QUESTION}", text.trim())));
        };
        let cover = Part::file("cover.svg", "image/svg+xml", cover::draw(&subject, style));
        turn.add_artifact(Artifact::new("cover", cover)).await?;
        Ok(Outcome::done())
    }
}

fn subject_of(post: &str) -> Subject {
    // The title is at the top, so a long post need not be parsed whole.
    let body = markdown::split_front_matter(post).1;
    let opening = &body[..body.floor_char_boundary(64 << 10)];
    let title = markdown::title(opening).unwrap_or_else(|| "Untitled".into());
    Subject { title, topics: english::topics(opening, 3) }
}

#[tokio::test]
async fn it_asks_until_it_knows_the_style() -> anyhow::Result<()> {
    let reply = a2a::test::client(Illustrator).send("# The *red* fox").await?;
    assert_eq!(reply.question().as_deref(), Some(QUESTION));
    let reply = reply.answer("oil").await?;
    assert_eq!(reply.question(), Some(format!("I do not know \"oil\". {QUESTION}")));

    let reply = reply.answer(" Ink ").await?;
    let cover = &reply.task().unwrap().artifact("cover").unwrap().parts[0];
    assert_eq!(cover.media_type(), Some("image/svg+xml"));
    assert!(str::from_utf8(cover.as_bytes().unwrap())?.contains(">The red fox</text>"));
    Ok(())
}
