//! The proofreader: returns the corrected text, and its corrections as a data part.

use std::ops::Range;

use a2a::prelude::*;
use serde::{Deserialize, Serialize};

use crate::english::{self, FOLLOWS_I, OPENERS, SPELLINGS, TAKES_A, TAKES_AN, capitalise};
use crate::markdown::{self, Word};

pub(crate) fn card() -> AgentCard {
    AgentCard::new("Proofreader", "Corrects slips in English prose")
        .skill(AgentSkill::new("proofread", "Returns the corrected text and its corrections"))
        .output_modes(["text/plain", "application/json"])
}

pub(crate) struct Proofreader;

impl Agent for Proofreader {
    async fn run(&self, turn: Turn) -> Result<Outcome, AgentError> {
        let draft = turn.text();
        // A long text would hold up the other tasks of this thread.
        let (text, corrections) = tokio::task::spawn_blocking(move || proofread(&draft)).await?;
        let corrections = Part::data(Json::new(&corrections)?);
        turn.add_artifact(Artifact::new("text", Part::text(text))).await?;
        turn.add_artifact(Artifact::new("corrections", corrections)).await?;
        Ok(Outcome::done())
    }
}

#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct Correction {
    /// In the corrected text, from 1.
    pub(crate) line: usize,
    pub(crate) from: String,
    pub(crate) to: String,
    pub(crate) rule: String,
}

fn proofread(draft: &str) -> (String, Vec<Correction>) {
    let (mut text, mut corrections) = (String::new(), Vec::new());
    let (mut copied, mut line) = (0, 1);
    let mut words = markdown::words(draft).peekable();
    let mut previous = None;
    while let Some(word) = words.next() {
        let before = previous.replace(word).filter(|_| word.follows);
        let next = words.peek().filter(|next| next.follows && word.after.is_empty());
        let Some((range, to, rule)) = check(before, word, next.map_or("", |next| next.text)) else {
            continue;
        };
        // Two rules can claim one word, and the first has had it.
        let Some(kept) = draft.get(copied..range.start) else { continue };
        line += kept.matches('\n').count();
        text.extend([kept, &to]);
        copied = range.end;
        corrections.push(Correction { line, from: draft[range].into(), to, rule: rule.into() });
    }
    text.push_str(&draft[copied..]);
    (text, corrections)
}

/// What to replace at this word, with what, and why. A missed slip is better than a wrong fix.
fn check(
    before: Option<Word>,
    word: Word,
    next: &str,
) -> Option<(Range<usize>, String, &'static str)> {
    let range = word.start..word.start + word.text.len();
    if let Some(before) = before
        && before.after.is_empty()
        // Many words double rightly: "that that", "had had", "log in in time".
        && matches!((before.text, word.text), ("the" | "The", "the") | ("and", "and") | ("an", "an"))
    {
        return Some((before.start..range.end, before.text.into(), "repeated word"));
    }

    let opens = before.is_some_and(|it| it.after == "." && english::ends_sentences(it.text));
    let (to, rule) = match word.text {
        "a" if TAKES_AN.contains(next) => ("an", "article"),
        "an" if TAKES_A.contains(next) => ("a", "article"),
        "An" if TAKES_A.contains(next) => ("A", "article"),
        "i" if FOLLOWS_I.contains(next) => ("I", "capital"),
        text if opens && OPENERS.contains(text) => (text, "capital"),
        text if text.starts_with(char::is_uppercase) => {
            // Within a sentence, a capital marks a name.
            if before.is_some() && !opens || next.starts_with(char::is_uppercase) {
                return None;
            }
            let lower = text.to_lowercase();
            let to = capitalise(SPELLINGS.get(&*lower)?);
            return (capitalise(&lower) == text && to != text).then_some((range, to, "spelling"));
        }
        text => (*SPELLINGS.get(text)?, "spelling"),
    };
    Some((range, if opens { capitalise(to) } else { to.into() }, rule))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_are_corrected() {
        for (draft, corrected) in [
            ("Teh fox, **definately** 🦊", "The fox, **definitely** 🦊"),
            ("over the\nthe wall", "over the wall"),
            ("over\u{a0}teh\u{a0}wall", "over\u{a0}the\u{a0}wall"),
            ("a hour for an user", "an hour for a user"),
            ("i think i'm late", "I think I'm late"),
            ("Foxes sleep. they dream.", "Foxes sleep. They dream."),
            ("[teh docs](teh)", "[the docs](teh)"),
        ] {
            assert_eq!(proofread(draft).0, corrected);
        }
    }

    #[test]
    fn good_english_is_left_alone() {
        for draft in [
            "I'm sure that that is what he had had, e.g. the 3.14 of approx. the rest, etc. it is.",
            "A user waits an hour for a one-off, an MP3 and a European. Plan A is a plan.",
            "If a is odd and i is even, ask Dr Teh about \"recieve\". Wait... it works.",
            "# On the\n\nthe end\n\n- and\n- and",
        ] {
            assert_eq!(proofread(draft).0, draft);
        }
    }

    #[test]
    fn only_prose_is_touched() {
        for draft in [
            "`a teh b` and <code>a teh b</code> and $a teh b$",
            "```\nteh\n```\n\n    teh\n\n> teh\n\n<pre>\nteh\n</pre>",
            "https://example.com/*teh* teh.example teh@example.com ./teh [x]( teh ) [[teh]]",
            "[teh] and [x][a teh b]\n\n[teh]: teh\n[a teh b]: teh",
            "---\nslug: teh\n---\nText",
        ] {
            assert_eq!(proofread(draft).0, draft);
        }
    }

    #[tokio::test]
    async fn the_corrections_come_as_data() -> anyhow::Result<()> {
        let reply = a2a::test::client(Proofreader).send("Hello\n\nteh fox\n").await?;
        assert_eq!(reply.text(), "Hello\n\nthe fox\n");
        let data = reply.task().unwrap().artifact("corrections").unwrap().parts[0].as_data();
        let expected =
            serde_json::json!([{"line": 3, "from": "teh", "to": "the", "rule": "spelling"}]);
        assert_eq!(data.unwrap().parse::<serde_json::Value>()?, expected);
        Ok(())
    }
}
