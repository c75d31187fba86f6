//! Session logs in plain text or Markdown, where a line may begin with who speaks.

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

/// Whether `text` is a conversation from its first lines on, rather than a document that quotes one.
pub fn is_chat(text: &str) -> bool {
    let turns = |lines| {
        text.lines()
            .filter(|line| !line.trim().is_empty())
            .take(lines)
            .filter(|line| !line.starts_with(['>', '-']))
            .filter_map(speaker)
    };
    turns(3).next().is_some()
        && turns(40).any(|(is_human, _)| is_human)
        && turns(40).any(|(is_human, _)| !is_human)
}
