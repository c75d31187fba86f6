//! The words by which two texts are matched, and how much each says.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::is_unspaced;

const EVERYDAY_WEIGHT: f32 = 0.2;

fn stem(word: &str) -> String {
    frostem::Stemmer::new(frostem::Algorithm::English).stem(word).into_owned()
}

struct Lexicon {
    empty: FxHashSet<&'static str>,
    everyday: FxHashSet<String>,
}

static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| Lexicon {
    empty: include_str!("../../config/words/empty.txt").split_whitespace().collect(),
    everyday: include_str!("../../config/words/everyday.txt").split_whitespace().map(stem).collect(),
});

static COMMON: LazyLock<FxHashSet<String>> =
    LazyLock::new(|| include_str!("../../config/words/common.txt").split_whitespace().map(stem).collect());

/// Words that belong together, a group to a line.
struct Groups(Vec<Vec<String>>);

static ALIKE: LazyLock<Groups> = LazyLock::new(|| Groups::of(include_str!("../../config/words/alike.txt")));
static NEAR: LazyLock<Groups> = LazyLock::new(|| Groups::of(include_str!("../../config/words/near.txt")));
static TOPICS: LazyLock<Groups> = LazyLock::new(|| Groups::of(include_str!("../../config/words/topics.txt")));

impl Groups {
    fn of(lines: &str) -> Self {
        Self(lines.lines().map(|line| line.split(' ').map(stem).collect()).collect())
    }

    fn beside(&self, term: &str) -> impl Iterator<Item = &str> {
        let groups = self.0.iter().filter(move |group| group.iter().any(|own| own == term));
        groups.flatten().map(String::as_str).filter(move |other| *other != term)
    }
}

/// The stems of the words that say something, in order. Scripts without spaces give each pair of characters.
pub(crate) fn terms(text: &str) -> Vec<String> {
    let text = text.replace(['\'', '’'], "");
    let spaced =
        text.split(|c: char| !c.is_alphanumeric() || is_unspaced(c)).flat_map(crate::language::names::words);
    let words =
        spaced.map(str::to_lowercase).filter(|word| word.len() > 1 && !LEXICON.empty.contains(word.as_str()));
    let characters: Vec<char> = text.chars().collect();
    let pairs =
        characters.windows(2).filter(|pair| pair.iter().all(|c| is_unspaced(*c))).map(String::from_iter);
    words.map(|word| stem(&word)).chain(pairs).collect()
}

/// How much a term says about a subject, whatever the other texts are.
pub(crate) fn weight(term: &str) -> f32 {
    if is_everyday(term) || term.bytes().all(|byte| byte.is_ascii_digit()) { EVERYDAY_WEIGHT } else { 1.0 }
}

/// Whether a stem is frequent in general English, though not an everyday one.
pub(crate) fn is_common(term: &str) -> bool {
    COMMON.contains(term)
}

/// The stems that mean the same as this one in talk about software.
pub(crate) fn alike(term: &str) -> impl Iterator<Item = &'static str> {
    ALIKE.beside(term)
}

/// The stems that belong to a subject with this one.
pub(crate) fn on_topic(term: &str) -> impl Iterator<Item = &'static str> {
    TOPICS.beside(term)
}

/// Whether a stem turns up in talk on any subject.
pub(crate) fn is_everyday(term: &str) -> bool {
    LEXICON.everyday.contains(term)
}

/// The stems that a fact may have where a prompt has this one.
pub(crate) fn near(term: &str) -> impl Iterator<Item = &'static str> {
    NEAR.beside(term)
}
