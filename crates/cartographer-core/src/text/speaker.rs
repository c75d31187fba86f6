//! Finds who speaks at the start of a line of a chat.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

static SPEAKER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi-u) ^[>\ *-]* (?: \[[\w\ :.+/-]{1,30}\] | [0-9][0-9:TZ\ .-]{3,24} )? [\ *]*
        (?: \#+\ (?: (user|human|operator|you) | assistant|agent|claude|codex|ai|system|tool ) [\ :*]*$
          | (?: (user|human|operator|you) | assistant|agent|claude|codex|ai|system|tool ) \**[:>]\**\ * )",
    )
});

/// If the text begins a turn: whether it is the human's, and what follows the name.
pub(crate) fn speaker(text: &str) -> Option<(bool, &str)> {
    let found = SPEAKER.captures(text)?;
    Some((found.get(1).or(found.get(2)).is_some(), &text[found.get(0)?.end()..]))
}
