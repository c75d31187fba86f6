//! Text from agents is data: decoded, stripped of anything live, and escaped where it is shown.

mod code;
mod command_line;
mod decode;
mod escape;
mod own;
mod private;
mod secrets;
mod speaker;
mod typed;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

pub(crate) use code::{marked as as_code, table_cells, without_code_marks};
pub use command_line::{CommandLine, quoted};
pub(crate) use decode::as_committed;
pub use decode::{Undecodable, decode, decode_commit, is_utf16, try_decode, unicode};
pub use escape::slug;
pub(crate) use escape::{link_target, literal, literal_within, markdown, prose, yaml};
pub(crate) use own::{BEGIN, END, FACT_MARK, READER_MARK, RENDER_MARK, is_pasted_line};
pub use own::{is_render, marked, without_own_output};
pub use private::has_private_tag;
pub(crate) use private::without_private;
pub(crate) use speaker::speaker;
pub(crate) use typed::{as_typed, plain};

static TERMINAL_ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"));

/// Compiles a regular expression that is written in this crate.
pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("built-in patterns are valid")
}

fn is_live(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// Removes terminal escapes and direction overrides. Every line keeps its number.
pub fn inert(text: &str) -> Cow<'_, str> {
    // Every live character begins with one of these bytes, and bytes are far quicker to scan.
    const CHUNK: usize = 64;
    let is_suspect = |byte: u8| matches!(byte, ..b'\t' | 0x0b..b' ' | 0x7f | 0xc2 | 0xe2 | 0xef);
    let has_live = |(chunk, bytes): (usize, &[u8])| {
        // Without an early exit the compiler checks a whole chunk at once.
        bytes.iter().fold(false, |any, byte| any | is_suspect(*byte))
            && (chunk * CHUNK..)
                .zip(bytes)
                .any(|(at, byte)| is_suspect(*byte) && text[at..].starts_with(is_live))
    };
    if !text.as_bytes().chunks(CHUNK).enumerate().any(has_live) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(TERMINAL_ESCAPE.replace_all(text, "").replace(is_live, ""))
}

/// All text passes here on its way in: it is made [`inert`], private passages are dropped, and secrets
/// are masked. Clean a text before cutting it up, since a passage may span the parts.
pub fn clean(text: &str) -> String {
    secrets::mask(&without_private(&inert(text))).into_owned()
}

/// For text that is on its way out, or was stored before, and so must stay whole: [`inert`], and with
/// secrets masked.
pub fn masked(text: &str) -> String {
    secrets::mask(&inert(text)).into_owned()
}

/// [`clean`] for names, paths and subjects, which must also stay on one line.
pub fn clean_line(text: &str) -> String {
    let cleaned = clean(text);
    if cleaned.contains(['\n', '\t']) { cleaned.replace(['\n', '\t'], " ") } else { cleaned }
}

/// Parses JSON that another station wrote, with every string [`masked`].
pub fn clean_json<T: serde::de::DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    fn scrub(value: &mut serde_json::Value) {
        match value {
            serde_json::Value::String(text) => *text = masked(text),
            serde_json::Value::Array(items) => items.iter_mut().for_each(scrub),
            serde_json::Value::Object(fields) => fields.values_mut().for_each(scrub),
            _ => {}
        }
    }
    let mut value = serde_json::from_str(json)?;
    scrub(&mut value);
    serde_json::from_value(value)
}

/// One line of at most `limit` characters, cut at a word where that is possible.
pub fn shorten(text: &str, limit: usize) -> String {
    let line = text.split_whitespace().take(limit + 1).collect::<Vec<_>>().join(" ");
    if line.chars().count() <= limit {
        return line;
    }
    let head: String = line.chars().take(limit.saturating_sub(1)).collect();
    let cut = head.rfind(' ').filter(|space| *space > head.len() / 2).unwrap_or(head.len());
    format!("{}…", head[..cut].trim_end_matches([',', ';', ':', ' ', '—', '-']))
}

pub(crate) const LONGEST_TITLE: usize = 160;

/// A statement as a title. One that is too long loses its asides, then its last clauses, and only then words.
pub(crate) fn headline(text: &str) -> String {
    static ASIDE: LazyLock<Regex> = LazyLock::new(|| pattern(r" \([^()]*\)"));
    static CLAUSE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"[.;] | [—–] | -- |,? (?:because|so that|since|rather than) |, (?:so|which|and) ")
    });
    static CITATION: LazyLock<Regex> =
        LazyLock::new(|| pattern(r" ?\([^ ()]+/[^ ()]+\.md(?: \([^ ()]+\))?\)| ?[✅✓]$"));
    const SHORTEST: usize = 40;
    let text = CITATION.replace_all(text, "");
    let text = text.trim_start_matches([' ', '—']);
    let fits = |text: &str| text.chars().count() <= LONGEST_TITLE;
    if fits(text) {
        return shorten(text, LONGEST_TITLE);
    }
    let text = ASIDE.replace_all(text, "");
    let ends = CLAUSE.find_iter(&text).map(|found| found.start()).chain([text.len()]);
    let end = ends.take_while(|end| fits(&text[..*end])).last().filter(|end| *end >= SHORTEST);
    shorten(&text[..end.unwrap_or(text.len())], LONGEST_TITLE)
}

/// `1 card`, `2 cards`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The last part of a bridge path.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_escape_cannot_hide_a_secret_from_the_mask() {
        let split = format!("ghp_{}\x1b[0m{}", "a1".repeat(5), "b2".repeat(13));
        assert_eq!(clean(&format!("\x1b]0;title\x07key {split}\u{202e}")), "key [masked]");
    }

    #[test]
    fn an_escape_cannot_hide_a_private_tag() {
        assert_eq!(clean("a <pri\u{200b}vate>b</private>c"), "a c");
    }

    #[test]
    fn shortening_counts_characters() {
        assert_eq!(shorten("één  twee\ndrie vier", 14), "één twee…");
        assert_eq!(shorten(&"é".repeat(50), 10).chars().count(), 10);
    }
}
