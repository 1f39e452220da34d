//! The writer: streams a post made from notes.

use a2a::prelude::*;
use pulldown_cmark::{Event, Tag};

use crate::model::Model;
use crate::{english, markdown};

/// Each chunk is an event in the task's log, so a long post is sent in larger ones.
const MAX_CHUNKS: usize = 100;
const WORDS_PER_MINUTE: usize = 200;
const BRIEF: &str = "Turn these notes into a blog post in Markdown. Start with its # title.";

pub(crate) fn card() -> AgentCard {
    AgentCard::new("Writer", "Turns notes into a post")
        .skill(AgentSkill::new("write", "Streams a Markdown post made from the notes"))
}

/// Writes with the model if there is one, and by rules if not.
pub(crate) struct Writer(pub(crate) Option<Model>);

impl Agent for Writer {
    async fn run(&self, turn: Turn) -> Result<Outcome, AgentError> {
        let notes = turn.text();
        if notes.trim().is_empty() {
            return Ok(Outcome::reject("Send the notes as text."));
        }
        turn.working().await?;
        let mut post = turn.artifact("post");
        if let Some(model) = &self.0 {
            model.write(BRIEF, &notes, &mut post).await?;
            return Ok(Outcome::done());
        }
        // Long notes would hold up the other tasks of this thread.
        let pieces = tokio::task::spawn_blocking(move || compose(&notes)).await?;
        for chunk in pieces.chunks(pieces.len().div_ceil(MAX_CHUNKS)) {
            post.append(chunk.concat()).await?;
        }
        Ok(Outcome::done())
    }
}

/// The post, in pieces. All the rules are behind this function.
///
/// It adds a title, a byline and a list of sections, and joins jottings into paragraphs.
/// Everything else is copied as it is.
fn compose(notes: &str) -> Vec<String> {
    let (front_matter, notes) = markdown::split_front_matter(notes);
    let mut blocks = blocks(notes);
    promote_labels(&mut blocks);

    let topics = english::topics(notes, 3).join(", ");
    let first_heading = blocks.iter().position(|block| block.level > 0);
    let title = match first_heading.filter(|&at| at == 0 || blocks[at].level == 1) {
        Some(at) => blocks.remove(at).text,
        None if topics.is_empty() => "Notes".into(),
        None => format!("Notes on {topics}"),
    };
    let minutes = notes.split_whitespace().count().div_ceil(WORDS_PER_MINUTE).max(1);
    let about = if topics.is_empty() { topics } else { format!(" · {topics}") };
    let mut post = vec![format!("# {title}"), format!("*{minutes} min read{about}*")];

    let sections = blocks.iter().filter(|block| (1..=2).contains(&block.level));
    let sections: Vec<_> = sections.map(|block| &*block.text).collect();
    if (2..=12).contains(&sections.len()) {
        post.push(format!("**In this post:** {}", sections.join(" · ")));
    }
    post.extend(blocks.into_iter().map(|Block { level, text, .. }| match level {
        0 => join_jottings(&text).unwrap_or(text),
        level => format!("{} {text}", "#".repeat(level.max(2))),
    }));

    let last = post.len() - 1;
    for (at, piece) in post.iter_mut().enumerate() {
        piece.push_str(if at == last { "\n" } else { "\n\n" });
    }
    post[0].insert_str(0, front_matter);
    if !front_matter.is_empty() && !front_matter.ends_with('\n') {
        post[0].insert(front_matter.len(), '\n');
    }
    post
}

struct Block {
    /// A heading's level, or 0.
    level: usize,
    is_paragraph: bool,
    text: String,
}

/// Cuts the notes between their outermost blocks, so that every line lands in one.
fn blocks(notes: &str) -> Vec<Block> {
    let mut cuts = vec![(0, 0, false)];
    let mut end = 0;
    for (event, range) in markdown::parse(notes).into_offset_iter() {
        if range.start < end || !matches!(event, Event::Start(_) | Event::Rule) {
            continue;
        }
        end = range.start + notes[range.clone()].trim_end().len();
        let start = notes[..range.start].rfind('\n').map_or(0, |newline| newline + 1);
        match event {
            // The second cut keeps link definitions, which have no events, out of the heading.
            Event::Start(Tag::Heading { level, .. }) => {
                cuts.extend([(start, level as usize, false), (end, 0, false)]);
            }
            event => cuts.push((start, 0, event == Event::Start(Tag::Paragraph))),
        }
    }
    cuts.push((notes.len(), 0, false));

    let blocks = cuts.windows(2).filter_map(|pair| {
        let (start, level, is_paragraph) = pair[0];
        let source = notes.get(start..pair[1].0)?.trim_end();
        // Blank lines go, but the first line's indentation may make it code.
        let blank = source[..source.len() - source.trim_start().len()].rfind('\n');
        let source = &source[blank.map_or(0, |newline| newline + 1)..];
        let text = if level > 0 { heading_text(source) } else { source.into() };
        (!text.is_empty()).then_some(Block { level, is_paragraph, text })
    });
    blocks.collect()
}

/// A heading without its underline or its `#` marks.
fn heading_text(source: &str) -> String {
    if let Some((lines, _underline)) = source.rsplit_once('\n') {
        return lines.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    }
    let text = source.trim_start().trim_start_matches('#');
    let unclosed = text.trim_end_matches('#');
    if unclosed.ends_with([' ', '\t']) { unclosed } else { text }.trim().into()
}

/// In notes with no headings, a short line above a longer block serves as one.
fn promote_labels(blocks: &mut [Block]) {
    if blocks.iter().any(|block| block.level > 0) {
        return;
    }
    let is_label = |block: &Block| {
        let text = block.text.trim_start();
        block.is_paragraph
            && text.len() <= 60
            && text.starts_with(char::is_uppercase)
            && !text.contains(['\n', '/'])
            && !text.ends_with(['.', ',', ':', ';', '!', '?'])
    };
    for at in 1..blocks.len() {
        if is_label(&blocks[at - 1]) && (at == 1 || !is_label(&blocks[at])) {
            let label = &mut blocks[at - 1];
            (label.level, label.text) = (2, label.text.trim_start().into());
        }
    }
}

/// Joins bullets that read as sentences into a paragraph. Any other list is meant as a list.
fn join_jottings(block: &str) -> Option<String> {
    let sentences = block.lines().map(|line| {
        let jotting =
            line.strip_prefix(['-', '*', '+', '•'])?.strip_prefix(char::is_whitespace)?.trim();
        let words: Vec<_> = jotting.split_whitespace().collect();
        let is_sentence = words.len() >= 6
            && words[0].chars().all(char::is_lowercase)
            && !jotting.contains(['`', '/', '<', '@', '|']);
        let stop = if jotting.ends_with(['.', '!', '?', ':', ';', ',']) { "" } else { "." };
        is_sentence.then(|| english::capitalise(jotting) + stop)
    });
    Some(sentences.collect::<Option<Vec<_>>>()?.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn post(notes: &str) -> String {
        compose(notes).concat()
    }

    #[test]
    fn plain_notes_get_headings_and_paragraphs() {
        let notes = "Foxes\n\nAt home\n\n- they dig a den in March\n•\tcubs come out in late April";
        let body = "## At home\n\nThey dig a den in March.\nCubs come out in late April.\n";
        assert_eq!(post(notes), format!("# Foxes\n\n*1 min read*\n\n{body}"));
    }

    #[test]
    fn all_ways_to_write_a_heading_are_alike() {
        let clean = post("# C#\n\n## Two\n\nText\n");
        assert_eq!(post("C#\n===\nTwo\n---\nText"), clean);
        assert_eq!(post("\n#\tC# #\n\n\n ## Two ##\nText\n\n"), clean);
    }

    #[test]
    fn nothing_is_lost() {
        let body = "[a]: https://example.com\n\n\tcode\n\n- eggs\n  - brown\n\n***\n\n\
                    ```\n# kept\n\n\n- this is not a list of jottings\n```\n\n<p>🦊</p>\n";
        let post = post(&format!("---\ndraft: true\n---\n# Title\n{body}"));
        assert!(post.starts_with("---\ndraft: true\n---\n# Title\n"), "{post}");
        assert!(post.ends_with(body), "{post}");
    }

    #[tokio::test]
    async fn the_post_is_streamed() -> anyhow::Result<()> {
        let notes = include_str!("sample.md");
        let mut run = a2a::test::client(Writer(None)).stream(notes).await?;
        let mut chunks = Vec::new();
        while let Some(chunk) = run.next_text().await? {
            chunks.push(chunk);
        }
        assert!(chunks.len() > 1);
        assert_eq!(chunks.concat(), post(notes));
        Ok(())
    }

    #[tokio::test]
    async fn blank_notes_are_rejected() -> anyhow::Result<()> {
        assert!(a2a::test::client(Writer(None)).send(" ").await?.error_for_state().is_err());
        Ok(())
    }
}
