//! The agent: ranks passages by the rare words that they share with the question.

use std::collections::BTreeSet;

use a2a::prelude::*;

use crate::library::Passage;

const NOTHING: &str = "I found nothing about that in these files.";
const MOST_PASSAGES: usize = 3;
const COMMON: &str = "a about an and are at be can do does for get how i in is it many much my of on \
    or that the them they this to we what when where which who why with you";

fn terms(text: &str) -> BTreeSet<String> {
    let text = text.to_lowercase();
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !COMMON.split(' ').any(|common| common == *word))
        // So that "holidays" finds "holiday".
        .map(|word| word.strip_suffix('s').unwrap_or(word).to_owned())
        .filter(|term| !term.is_empty())
        .collect()
}

pub(crate) struct Librarian(Vec<(Passage, BTreeSet<String>)>);

impl Librarian {
    pub(crate) fn new(passages: Vec<Passage>) -> Self {
        let terms: Vec<_> = passages.iter().map(|passage| terms(&passage.text)).collect();
        Self(passages.into_iter().zip(terms).collect())
    }

    /// Each passage's score: the sum of the inverse document frequencies of the terms it shares.
    fn scores(&self, text: &str) -> Vec<f64> {
        let mut scores = vec![0.0; self.0.len()];
        for term in terms(text) {
            let holders: Vec<_> =
                (0..self.0.len()).filter(|&i| self.0[i].1.contains(&term)).collect();
            let rarity = (1.0 + self.0.len() as f64 / holders.len() as f64).ln();
            holders.into_iter().for_each(|i| scores[i] += rarity);
        }
        scores
    }

    /// Earlier questions only rank what this one matches, so a new subject never gets an old answer.
    fn search(&self, question: &str, earlier: &str) -> Vec<&Passage> {
        let scores = self.scores(question).into_iter().zip(self.scores(earlier));
        let mut found: Vec<_> = (scores.zip(&self.0))
            .filter(|((now, _), _)| *now > 0.0)
            .map(|((now, before), (passage, _))| (now + now.min(before) / 2.0, passage))
            .collect();
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let good = found.first().map_or(0.0, |best| best.0 * 0.75);
        let found = found.into_iter().take(MOST_PASSAGES).filter(|(score, _)| *score >= good);
        found.map(|(_, passage)| passage).collect()
    }
}

impl Agent for Librarian {
    async fn run(&self, turn: Turn) -> Result<Outcome, AgentError> {
        let earlier = turn.conversation().last(2).await?;
        let earlier: Vec<_> = earlier.iter().map(|exchange| exchange.message.text()).collect();
        let found = self.search(&turn.text(), &earlier.join(" "));
        let mut answer = turn.artifact("answer");
        if found.is_empty() {
            answer.append(format!("{NOTHING}\n")).await?;
        }
        for Passage { file, text } in found {
            answer.append(format!("{text} [{file}]\n")).await?;
        }
        Ok(Outcome::done())
    }
}
