//! Takes the human's own words out of a prompt that a program has added to.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::{pattern, without_own_output, without_private};

/// A program wrote all of a text that begins so.
const MACHINE_OPENINGS: [&str; 12] = [
    "<local-command-",
    "<task-notification>",
    "<session-start-hook>",
    "<session_context>",
    "<teammate-message",
    "[Request interrupted",
    "Stop hook feedback:",
    "This session is being continued",
    "Another Claude session sent a message",
    "[OpenClaw ",
    "[cron:",
    "[Inter-session message]",
];
/// These are added after the human's words too.
const INSERTED: [&str; 2] = ["system-reminder", "hook_context"];
const EDITOR_PREAMBLE: [&str; 3] =
    ["# Context from my IDE setup:", "# Selected text:", "# Files mentioned by the user:"];
const EDITOR_REQUESTS: [&str; 2] = ["## My request for Codex:", "## My request:"];

/// What stands between the first `<tag>` and its end.
pub(super) fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.rsplit_once(&format!("</{tag}>")).map_or(rest, |(inner, _)| inner).trim())
}

/// Programs name their tags with two words or more, as in `<ide_selection>`. People rarely begin a prompt with one.
fn after_leading_blocks(mut text: &str) -> &str {
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\A<([A-Za-z]+(?:[-_][A-Za-z]+)+)(?: [^>\n]*)?>"));
    while let Some(tag) = OPENING.captures(text) {
        text = text.split_once(&format!("</{}>", &tag[1])).map_or("", |(_, rest)| rest.trim_start());
    }
    text
}

fn without_blocks(text: &str, tag: &str) -> String {
    let opening = format!("<{tag}>");
    let mut parts = text.split(&opening);
    let before = parts.next().into_iter();
    let after = parts.filter_map(|part| Some(part.split_once(&format!("</{tag}>"))?.1));
    before.chain(after).map(str::trim).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// The human's words in one block of a prompt; empty if there are none.
pub(crate) fn own_words(block: &str) -> String {
    let block =
        INSERTED.iter().fold(without_private(block).into_owned(), |text, tag| without_blocks(&text, tag));
    // Several clients hand a hook's hold to the agent as a prompt.
    let block = without_own_output(&block);
    let is_machine = |text: &str| MACHINE_OPENINGS.iter().any(|opening| text.starts_with(opening));
    let words = match block.trim() {
        text if is_machine(text) => "",
        text if text.starts_with("<command-") => inside(text, "command-args").unwrap_or(""),
        text if EDITOR_PREAMBLE.iter().any(|preamble| text.starts_with(preamble)) => {
            let requests = EDITOR_REQUESTS.iter().filter_map(|heading| Some(text.rsplit_once(heading)?.1));
            requests.min_by_key(|request| request.len()).unwrap_or("")
        }
        text => after_leading_blocks(text),
    };
    if is_machine(words) { String::new() } else { words.trim().to_owned() }
}
