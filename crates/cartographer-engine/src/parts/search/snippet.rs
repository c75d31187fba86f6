//! The words that are shown with a hit.

use cartographer_core::base::text::shorten;

use super::stems::Stems;

/// What one of the query's own words scores.
const WORD_POINTS: usize = 10;
const SNIPPET_CHARS: usize = 220;
const SNIPPET_SOURCE_BYTES: usize = 200 << 10;

/// The paragraph or item with the most of the query's words, from the first of them on.
pub(super) fn snippet(body: &str, terms: &[String], stemmer: &mut Stems) -> String {
    let body = &body[..body.floor_char_boundary(SNIPPET_SOURCE_BYTES)];
    let passages = body
        .split("\n\n")
        .flat_map(|block| block.split("\n- "))
        .filter(|passage| passage.contains(char::is_alphabetic));
    let mut matches = |text: &str| {
        let own = stemmer.of(text);
        WORD_POINTS * terms.iter().filter(|term| own.contains(term)).count()
    };
    // The title is shown anyway, so prose wins a tie with it.
    let scored = passages.enumerate().map(|(index, passage)| {
        (
            matches(passage).saturating_sub(if passage.starts_with('#') { 3 * WORD_POINTS / 2 } else { 0 }),
            !passage.starts_with('#'),
            std::cmp::Reverse(index),
            passage,
        )
    });
    let words: Vec<&str> = scored
        .max()
        .map_or("", |(.., passage)| passage)
        .split_whitespace()
        .filter(|word| !word.trim_matches(['#', '>', '-', '|']).is_empty())
        .collect();
    let start = words
        .iter()
        .position(|word| 2 * matches(word) > WORD_POINTS)
        .filter(|first| *first > 14)
        .map_or(0, |first| first - 8);
    shorten(
        &format!("{}{}", if start > 0 { "…" } else { "" }, words[start..].join(" ").replace("**", "")),
        SNIPPET_CHARS,
    )
}
