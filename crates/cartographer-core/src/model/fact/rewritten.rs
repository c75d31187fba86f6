//! Finds code that reached a stored fact with its punctuation taken for Markdown.

use pulldown_cmark::{Event, Parser, Tag};

use crate::language::label::statement;

/// The characters that were dropped or replaced.
const FRAGILE: [char; 8] = ['|', '*', '_', '\\', '[', '<', '&', '~'];

/// The code and addresses of `quote` that `text` lacks, though it has the words around or in them.
/// A text that the operator reworded has neither.
pub(super) fn code(quote: &str, text: &str) -> Vec<String> {
    let said = letters(text);
    let is_altered = |typed: &str| {
        let stripped = letters(&stripped(typed));
        typed.contains(FRAGILE) && !text.contains(typed) && !stripped.is_empty() && said.contains(&stripped)
    };
    let mut found: Vec<String> = Vec::new();
    for event in Parser::new(quote) {
        match event {
            // In a table, the backslash before a pipe is not part of the code.
            Event::Code(code) if is_altered(&code) && is_altered(&code.replace("\\|", "|")) => {
                found.push(code.to_string())
            }
            Event::Start(Tag::Link { dest_url, .. })
                if !text.contains(&*dest_url) && said.contains(&letters(&statement(&stripped(quote)))) =>
            {
                found.push(dest_url.to_string())
            }
            _ => {}
        }
    }
    // What was typed without backticks.
    let typed = statement(quote);
    let words: Vec<&str> = typed.trim_end_matches('.').split(' ').collect();
    let pipes = words.windows(3).filter(|words| words[1] == "|").map(|words| words.join(" "));
    for word in words.iter().map(|word| word.trim_end_matches([',', ';']).to_owned()).chain(pipes) {
        if is_altered(&word) && !found.iter().any(|known| known.contains(&word) || word.contains(known)) {
            found.push(word);
        }
    }
    found
}

/// What is left of `text` when all that Markdown takes for markup is gone.
fn stripped(text: &str) -> String {
    let words = Parser::new(text).filter_map(|event| match event {
        Event::Text(part) | Event::Code(part) => Some(part),
        _ => None,
    });
    words.map(|part| part.to_string()).collect()
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_altered_form_is_named_and_a_faithful_or_reworded_text_is_not() {
        for (quote, stored, lost) in [
            ("Decision: run `cargo test | tail` first.", "run cargo test · tail first.", "cargo test | tail"),
            ("Decision: run ls | wc first.", "run ls · wc first.", "ls | wc"),
            ("Decision: start from `__main__.py`.", "start from main.py.", "__main__.py"),
            ("Decision: lint docs/**/*.md daily.", "lint docs//*.md daily.", "docs/**/*.md"),
            ("Decision: call `rows[2](left)`.", "call rows2.", "rows[2](left)"),
            (
                "**Decision:** use [the rota](https://example.org/r).",
                "use the rota.",
                "https://example.org/r",
            ),
        ] {
            assert_eq!(code(quote, stored), [lost]);
            assert!(code(quote, &crate::language::label::typed_statement(quote)).is_empty(), "{quote}");
            assert!(code(quote, "Ask Ines.").is_empty(), "{quote}");
        }
    }
}
