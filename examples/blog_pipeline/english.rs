//! What the agents know about English. The lists are short, and hold only what is certain.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use crate::markdown;

type Words = LazyLock<HashSet<&'static str>>;

fn set(words: &'static str) -> HashSet<&'static str> {
    words.split_whitespace().collect()
}

/// Misspellings that are not words themselves, and their corrections.
pub(crate) static SPELLINGS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    "accomodate:accommodate acheive:achieve arguement:argument becuase:because
     begining:beginning beleive:believe comming:coming completly:completely couldnt:couldn't
     definately:definitely didnt:didn't doesnt:doesn't embarass:embarrass enviroment:environment
     existance:existence finaly:finally freind:friend goverment:government happend:happened
     i'd:I'd i'll:I'll i'm:I'm i've:I've independant:independent isnt:isn't neccessary:necessary
     noticable:noticeable occured:occurred occurence:occurrence realy:really recieve:receive
     recieved:received recomend:recommend seperate:separate shouldnt:shouldn't
     succesful:successful suprise:surprise teh:the thier:their tommorow:tomorrow truely:truly
     untill:until wasnt:wasn't wich:which wierd:weird wouldnt:wouldn't writting:writing"
        .split_whitespace()
        .filter_map(|pair| pair.split_once(':'))
        .collect()
});

// Sound picks the article, and "a" may be a name ("if a is"), so no rule on letters would do.
pub(crate) static TAKES_AN: Words = LazyLock::new(|| {
    set("agent amazing animal apple article awful early easy egg elephant empty error essay example
         excellent expensive extra heir honest honour hour idea image important interesting issue
         item object obvious old opinion option orange ordinary ugly umbrella unexpected unusual")
});
pub(crate) static TAKES_A: Words = LazyLock::new(|| {
    set("bad big book bug car cat day dog few file fox good great house large little long lot new
         person problem question simple single small task test unicorn uniform union unique unit
         university useful user very week year")
});

/// After these, "i" is the author and not a variable.
pub(crate) static FOLLOWS_I: Words = LazyLock::new(|| {
    set("am believe bought feel felt guess have hope know learned love saw think thought want went")
});

/// Words that begin sentences, and are never names that must stay in lower case.
pub(crate) static OPENERS: Words =
    LazyLock::new(|| set("he it my our she the there these they this we you"));

/// Whether a full stop after this word surely ends a sentence. Most abbreviations are short.
pub(crate) fn ends_sentences(word: &str) -> bool {
    word.len() > 4
        && word.chars().all(char::is_lowercase)
        && !matches!(word, "approx" | "assoc" | "config" | "equiv" | "param" | "prelim")
}

static COMMON: Words = LazyLock::new(|| {
    set("about after again also another because been before being between both could does down each
         even ever every from have here into just like made make many more most much must never
         next once only other over same should since some still such than that their them then
         there these they this those through under until very well were what when where which
         while will with without would your")
});

/// Up to `count` of the words that a Markdown text repeats most.
pub(crate) fn topics(text: &str, count: usize) -> Vec<String> {
    // The opening says what a long text is about, at a fixed cost.
    let opening = &text[..text.floor_char_boundary(64 << 10)];
    let mut uses: HashMap<String, (usize, usize)> = HashMap::new();
    for word in markdown::words(opening) {
        let lower = word.text.to_lowercase();
        if (4..20).contains(&lower.chars().count())
            && lower.chars().all(char::is_alphabetic)
            && !COMMON.contains(&*lower)
            && !SPELLINGS.contains_key(&*lower)
        {
            uses.entry(lower).or_insert((0, word.start)).0 += 1;
        }
    }
    let mut ranked: Vec<_> = uses.into_iter().filter(|(_, (times, _))| *times > 1).collect();
    ranked.sort_by_key(|&(_, (times, first))| (Reverse(times), first));

    let mut stems = HashSet::new();
    let words = ranked.into_iter().map(|(word, _)| word);
    let distinct = words.filter(|word| stems.insert(word.trim_end_matches(['s', 'e']).to_owned()));
    distinct.take(count).collect()
}

pub(crate) fn capitalise(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

#[test]
fn topics_are_the_repeated_words_of_the_prose() {
    let text = "Foxes dig dens. Dens shelter foxes, and foxes like that. `code` `code` that that";
    assert_eq!(topics(text, 3), ["foxes", "dens"]);
}
