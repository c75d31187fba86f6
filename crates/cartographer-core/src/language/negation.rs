//! The words that turn a statement round.

use super::tokens::Words;

const NEGATIONS: [&str; 9] = ["not", "no", "never", "nor", "without", "nothing", "nobody", "none", "neither"];
/// These speak against what follows them.
const REFUSALS: [&str; 7] = ["stop", "avoid", "avoiding", "avoided", "instead", "rather", "quit"];
/// These speak against what stands before them, as in "yarn is banned".
const BANS: [&str; 9] =
    ["forbid", "forbidden", "prohibited", "ban", "banned", "limits", "untouched", "unchanged", "alone"];

/// A word that means "not", and no more.
pub(crate) fn is_negation(word: &str) -> bool {
    NEGATIONS.contains(&word)
}

/// Whether the rest of the word's clause is spoken against.
pub(crate) fn denies_what_follows(word: &str) -> bool {
    is_negation(word) || REFUSALS.contains(&word)
}

/// The byte at which `text` first speaks against something.
pub(crate) fn first_denial(text: &str) -> Option<usize> {
    let words = Words::read(text, |word| denies_what_follows(word) || BANS.contains(&word));
    words.tokens.iter().find(|token| token.word).map(|token| token.start)
}
