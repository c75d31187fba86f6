//! Finds who speaks at the start of a line of a chat.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::pattern;

static SPEAKER: LazyLock<Regex> = LazyLock::new(|| {
    const NAMES: &str = "(user|human|operator|you|me|prompt) | assistant|agent|claude(?:\\ code)?|codex|ai|system|tool|chatgpt|gpt[0-9o.-]*
        |cursor|gemini|(?:github\\ )?copilot|model|bot|response|grok|deepseek|cline|aider|cascade|opencode";
    let name = format!(r"(?:{NAMES}) (?:\ said|\ \([\ -(*-~]*\))?");
    pattern(&format!(
        r"(?xi-u) ^[>\ *_-]* (?: \[[\w\ :.+/-]{{1,30}}\] | [0-9][0-9:TZ\ .-]{{3,24}} )? [\ *]*
        (?: \#+\ (?u:[^\w\s]*)\ ?\** {name} [\ :*]*$ | {name} (?: \*\*_?$ | \**[:>]\**\ * ) )"
    ))
});

/// If the text begins a turn: whether it is the human's, and what follows the name.
pub(crate) fn speaker(text: &str) -> Option<(bool, &str)> {
    let found = SPEAKER.captures(text)?;
    Some((found.get(1).or(found.get(2)).is_some(), &text[found.get(0)?.end()..]))
}
