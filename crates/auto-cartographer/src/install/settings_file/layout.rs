//! The spacing that an edit disturbed, so that a file can be put back byte for byte without a copy of it.

use std::collections::BTreeMap;

use cartographer_core::base::Id;
use serde::{Deserialize, Serialize};

/// It holds only white space, brackets and commas, so none of the user's secrets.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Layout {
    /// A hash of the one text that it applies to.
    applies_to: Id,
    /// What stood before the character with this number, where only content is counted.
    gaps: BTreeMap<usize, String>,
}

pub(super) fn is_content(character: char) -> bool {
    !character.is_ascii_whitespace() && !"{}[],".contains(character)
}

fn digest(text: &str) -> Id {
    Id::of("layout", &[text])
}

impl Layout {
    /// What makes `original` of `disturbed`, if they differ and only in their layout.
    pub(super) fn between(disturbed: &str, original: &str) -> Option<Self> {
        let pairs = disturbed.split(is_content).zip(original.split(is_content)).enumerate();
        let gaps = pairs.filter(|(_, (now, then))| now != then).map(|(at, (_, then))| (at, then.to_owned()));
        (disturbed != original && disturbed.matches(is_content).eq(original.matches(is_content)))
            .then(|| Self { applies_to: digest(disturbed), gaps: gaps.collect() })
    }

    /// `None` for a text that the user has changed since.
    pub(super) fn restore(&self, text: &str) -> Option<String> {
        let gaps = text
            .split(is_content)
            .enumerate()
            .map(|(at, gap)| self.gaps.get(&at).map_or(gap, String::as_str));
        let content = text.matches(is_content).chain([""]);
        (digest(text) == self.applies_to).then(|| gaps.zip(content).flat_map(<[&str; 2]>::from).collect())
    }
}
