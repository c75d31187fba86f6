//! The words by which two texts are matched, and how much each says.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

const EVERYDAY_WEIGHT: f32 = 0.2;

fn stem(word: &str) -> String {
    frostem::Stemmer::new(frostem::Algorithm::English).stem(word).into_owned()
}

struct Lexicon {
    empty: FxHashSet<&'static str>,
    everyday: FxHashSet<String>,
    /// The lines of `alike.txt` that each stem is on, as bits.
    alike: FxHashMap<String, u64>,
}

static NEAR: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| {
    include_str!("../config/words/near.txt").lines().map(|line| line.split(' ').map(stem).collect()).collect()
});

static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    let mut alike: FxHashMap<String, u64> = FxHashMap::default();
    for (line, bit) in include_str!("../config/words/alike.txt").lines().zip(0..u64::BITS) {
        line.split(' ').for_each(|word| *alike.entry(stem(word)).or_default() |= 1 << bit);
    }
    Lexicon {
        empty: include_str!("../config/words/empty.txt").split_whitespace().collect(),
        everyday: include_str!("../config/words/everyday.txt").split_whitespace().map(stem).collect(),
        alike,
    }
});

/// The stems of the words that say something, in order. Scripts without spaces give each pair of characters.
pub(crate) fn terms(text: &str) -> Vec<String> {
    let is_unspaced = |c: char| matches!(c, '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}');
    let text = text.replace(['\'', '’'], "");
    let spaced =
        text.split(|c: char| !c.is_alphanumeric() || is_unspaced(c)).flat_map(crate::document::name_words);
    let words =
        spaced.map(str::to_lowercase).filter(|word| word.len() > 1 && !LEXICON.empty.contains(word.as_str()));
    let characters: Vec<char> = text.chars().collect();
    let pairs =
        characters.windows(2).filter(|pair| pair.iter().all(|c| is_unspaced(*c))).map(String::from_iter);
    words.map(|word| stem(&word)).chain(pairs).collect()
}

/// How much a term says about a subject, whatever the other texts are.
pub(crate) fn weight(term: &str) -> f32 {
    if is_everyday(term) || term.bytes().all(|byte| byte.is_ascii_digit()) {
        EVERYDAY_WEIGHT
    } else {
        1.0
    }
}

/// The groups of words with a like meaning that a term is in, as bits.
pub(crate) fn groups(term: &str) -> u64 {
    LEXICON.alike.get(term).copied().unwrap_or(0)
}

/// Whether a stem turns up in talk on any subject.
pub fn is_everyday(term: &str) -> bool {
    LEXICON.everyday.contains(term)
}

/// The stems that a document may have where a question has this one.
pub fn near(term: &str) -> impl Iterator<Item = &'static str> {
    let groups = NEAR.iter().filter(move |group| group.iter().any(|own| own == term));
    groups.flatten().map(String::as_str).filter(move |other| *other != term)
}
