//! The stems by which a prompt finds a statement. They are stored, so that a hook stems only its prompt.

use serde::{Deserialize, Serialize};

use super::terms::terms;

/// Each list is joined by spaces, which is the quickest to load.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Keywords(String, String);

impl Keywords {
    /// Those of a statement, and of the cues that are words.
    pub fn of(statement: &str, cues: &[String]) -> Self {
        let mut cued: Vec<String> =
            cues.iter().filter(|cue| !cue.contains(['/', '*'])).flat_map(|cue| terms(cue)).collect();
        cued.sort();
        cued.dedup();
        Self(terms(statement).join(" "), cued.join(" "))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty() && self.1.is_empty()
    }

    pub(crate) fn has_cues(&self) -> bool {
        !self.1.is_empty()
    }

    pub(crate) fn stems(&self) -> impl Iterator<Item = &str> {
        self.placed_stems().map(|(_, stem)| stem)
    }

    /// Each with its position in the statement. A cue counts as its first word.
    pub(crate) fn placed_stems(&self) -> impl Iterator<Item = (usize, &str)> {
        self.1.split_ascii_whitespace().map(|cue| (0, cue)).chain(self.0.split_ascii_whitespace().enumerate())
    }
}

/// The words of `text` that are written as paths are.
pub(crate) fn paths_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "`\"'()[],;".contains(c));
    words.map(|word| word.trim_end_matches(['.', ':', '!', '?']).trim_start_matches("./")).filter(|word| {
        let has_ending =
            word.rsplit_once('.').is_some_and(|(_, ending)| ending.starts_with(char::is_alphabetic));
        word.len() > 3
            && !word.contains("://")
            && (word.contains('/')
                || has_ending
                || word.ends_with("file") && word.len() > 7 && word.starts_with(char::is_uppercase))
    })
}
