//! Tells the prose of a Markdown text from its code, addresses and markup.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

pub(crate) fn parse(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_MATH | Options::ENABLE_WIKILINKS)
}

/// Splits off the settings that site generators expect at the very top of a file.
pub(crate) fn split_front_matter(text: &str) -> (&str, &str) {
    let length = ["---", "+++"].into_iter().find_map(|fence| {
        let mut lines = text.split_inclusive('\n');
        let mut length = lines.next().filter(|line| line.trim_end() == fence)?.len();
        // Without a setting after it, the fence is a horizontal rule.
        lines.clone().next().filter(|line| line.contains([':', '=']))?;
        let closed = lines.any(|line| {
            length += line.len();
            line.trim_end() == fence
        });
        closed.then_some(length)
    });
    text.split_at(length.unwrap_or(0))
}

/// The first main heading, without its markup.
pub(crate) fn title(text: &str) -> Option<String> {
    let is_title = |event: &Event| matches!(event, Event::Start(Tag::Heading { level, .. }) if *level as u8 == 1);
    let mut title = String::new();
    for event in parse(split_front_matter(text).1).skip_while(|event| !is_title(event)) {
        match event {
            Event::Text(text) | Event::Code(text) | Event::InlineMath(text) => title += &text,
            Event::SoftBreak | Event::HardBreak => title.push(' '),
            Event::End(TagEnd::Heading(_)) => break,
            _ => {}
        }
    }
    (!title.trim().is_empty()).then_some(title)
}

/// The stretches that are the author's own sentences, in order.
fn prose(text: &str) -> Vec<Range<usize>> {
    let (front_matter, body) = split_front_matter(text);
    let mut stretches: Vec<Range<usize>> = Vec::new();
    let (mut skip_to, mut in_html_code) = (0, false);
    for (event, range) in parse(body).into_offset_iter() {
        let range = range.start + front_matter.len()..range.end + front_matter.len();
        match event {
            // A quotation is somebody else's, mistakes and all.
            Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_) | Tag::HtmlBlock) => {
                skip_to = skip_to.max(range.end);
            }
            // The text of any other kind of link is also its target.
            Event::Start(Tag::Link { link_type, .. } | Tag::Image { link_type, .. })
                if !matches!(link_type, LinkType::Inline | LinkType::Reference) =>
            {
                skip_to = skip_to.max(range.end);
            }
            Event::InlineHtml(tag) => {
                let name = tag.split([' ', '>']).next().unwrap_or_default().to_ascii_lowercase();
                if ["code", "kbd", "samp", "tt"].contains(&name.trim_start_matches(['<', '/'])) {
                    in_html_code = !name.starts_with("</");
                }
            }
            Event::End(TagEnd::Paragraph) => in_html_code = false,
            Event::Text(_) | Event::SoftBreak if range.start >= skip_to && !in_html_code => {
                match stretches.last_mut() {
                    Some(last) if last.end == range.start => last.end = range.end,
                    _ => stretches.push(range),
                }
            }
            _ => {}
        }
    }
    stretches
}

/// A word of prose.
#[derive(Clone, Copy)]
pub(crate) struct Word<'a> {
    pub(crate) start: usize,
    pub(crate) text: &'a str,
    /// The punctuation that it ends with.
    pub(crate) after: &'a str,
    /// Whether only white space parts it from the last word and that word's punctuation.
    pub(crate) follows: bool,
}

/// The words of the prose. Whatever has a digit or a symbol inside, as URLs, paths, numbers and
/// "e.g." have, is not one. Nor is a word in quotation marks of its own, which is being discussed.
pub(crate) fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let stretches = prose(text);
    let (mut stretch, mut last_stretch) = (0, None);
    text.split_whitespace().filter_map(move |token| {
        let opened = token.trim_start_matches(['(', '[', '*', '"', '“']);
        let word = opened.trim_end_matches(|c| {
            matches!(c, '.' | ',' | ';' | ':' | '!' | '?' | ')' | ']' | '*' | '"' | '”')
        });
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        let (bare, after) = (opened.len() == token.len(), &opened[word.len()..]);
        let previous = last_stretch.take();

        while stretches.get(stretch)?.end <= start {
            stretch += 1;
        }
        let is_word = !word.is_empty()
            && stretches[stretch].start <= start
            && start + word.len() <= stretches[stretch].end
            && word.chars().all(|c| c.is_alphabetic() || c == '\'' || c == '’')
            && (bare || !after.contains(['"', '”']));
        is_word.then(|| {
            last_stretch = Some(stretch);
            Word { start, text: word, after, follows: bare && previous == Some(stretch) }
        })
    })
}
