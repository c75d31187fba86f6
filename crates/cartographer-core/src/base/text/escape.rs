//! Makes text stay text in each kind of output. Stored text is never escaped.

use std::fmt::Write;

use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

use super::{code, pattern, shorten};

/// What would start HTML, a link or a fence.
static LIVE: LazyLock<Regex> = LazyLock::new(|| pattern(r"<[A-Za-z/!?]|<.*@|\][(:]|`|~~~"));
/// That, and whatever else would not be shown as it stands.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"<[A-Za-z/!?]|<.*@|[\[\]`*\\]|~~|&#?[A-Za-z0-9]+;|(?:^|[^A-Za-z0-9])_|_(?:$|[^A-Za-z0-9])")
});

/// One line of the map, which a Markdown reader shows as typed, also inside a table.
pub(crate) fn markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut previous = ' ';
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let inside_word =
            previous.is_alphanumeric() && chars.peek().is_some_and(|next| next.is_alphanumeric());
        match c {
            '<' if chars.peek().is_some_and(|next| !next.is_whitespace()) => escaped.push_str("&lt;"),
            '\n' | '\t' => escaped.push(' '),
            '_' if inside_word => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
        previous = c;
    }
    escaped
}

/// One line that reads as typed both raw, as agents get it, and rendered: a word that Markdown would
/// take for markup becomes inline code.
pub(crate) fn literal(text: &str) -> String {
    words_as_code(&text.replace(['\n', '\t'], " "), &MARKUP)
}

/// [`literal`], shortened to at most `limit` characters.
pub(crate) fn literal_within(text: &str, limit: usize) -> String {
    let shorter = (1..=limit).rev().map(|room| literal(&shorten(text, room)));
    shorter.into_iter().find(|line| line.chars().count() <= limit).unwrap_or_default()
}

/// Markdown that keeps its emphasis and code, holds no HTML, link or image, and leaves no fence open.
pub(crate) fn prose(text: &str) -> String {
    let blocks: Vec<_> = Parser::new(text)
        .into_offset_iter()
        .filter(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_))))
        .map(|(_, range)| range)
        .collect();
    let mut disarmed = String::with_capacity(text.len());
    let mut start = 0;
    for line in text.split('\n') {
        let end = start + line.len();
        let is_code = blocks.iter().any(|block| block.start < end && start < block.end);
        disarmed.push_str(&if is_code { line.to_owned() } else { words_as_code(line, &LIVE) });
        disarmed.push_str(if end < text.len() { "\n" } else { "" });
        start = end + 1;
    }
    let last_fence = blocks.last().map_or("", |block| {
        let opening = &text[block.clone()];
        &opening[..opening.find(|c| c != '`' && c != '~').unwrap_or(opening.len())]
    });
    let closed = format!("{disarmed}\n{last_fence}");
    [disarmed, closed].into_iter().find(|text| is_inert(text)).unwrap_or_else(|| {
        let fence = "`".repeat(code::longest_run(text).max(2) + 1);
        format!("{fence}\n{text}\n{fence}")
    })
}

/// Whether `text` has nothing live, and a paragraph after it would still be a paragraph.
fn is_inert(text: &str) -> bool {
    let followed = format!("{text}\n\nx");
    let parser = Parser::new(&followed);
    let has_definitions = parser.reference_definitions().iter().next().is_some();
    let events: Vec<Event<'_>> = parser.collect();
    let is_live = |event: &Event<'_>| {
        matches!(
            event,
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. } | Tag::Image { .. })
        )
    };
    !has_definitions
        && !events.iter().any(is_live)
        && events.last() == Some(&Event::End(Tag::Paragraph.to_end()))
}

/// `line`, with each word that has a `hazard` outside its code spans made one code span.
fn words_as_code(line: &str, hazard: &Regex) -> String {
    let mut words = Vec::new();
    let mut start = 0;
    for end in code::outside_code(line, ' ').chain([line.len()]) {
        let word = &line[start..end];
        let mut outside = word.to_owned();
        code::spans(word).into_iter().rev().for_each(|span| outside.replace_range(span, "x"));
        if hazard.is_match(&outside) || outside.contains("\\x") && word.contains("\\`") {
            let (inner, punctuation) = word.split_at(word.trim_end_matches(['.', ',', ';']).len());
            words.push(code::marked(inner) + punctuation);
        } else {
            words.push(word.to_owned());
        }
        start = end + 1;
    }
    words.join(" ")
}

/// A YAML string. JSON's escapes serve, but YAML allows fewer characters unescaped, and where front
/// matter is shown as text a tag would be live.
pub(crate) fn yaml(text: &str) -> String {
    static UNSAFE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"[\x7f-\x9f\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}]|<[A-Za-z/!?]"));
    let escape = |found: &regex::Captures<'_>| {
        let mut chars = found[0].chars();
        format!("\\u{:04x}{}", chars.next().map_or(0, u32::from), chars.as_str())
    };
    UNSAFE.replace_all(&serde_json::Value::from(text).to_string(), escape).into_owned()
}

/// A bridge path as the target of a link from a top-level folder.
pub(crate) fn link_target(path: &str) -> String {
    let mut target = String::from("..");
    for part in path.split('/').filter(|part| !matches!(*part, "" | "." | "..")) {
        target.push('/');
        for byte in part.bytes() {
            if byte.is_ascii_alphanumeric() || b"._-".contains(&byte) {
                target.push(byte.into());
            } else {
                let _ = write!(target, "%{byte:02X}");
            }
        }
    }
    target
}

/// Lower-case ASCII words joined by hyphens: safe as a file name or a ref on any system.
pub fn slug(text: &str, limit: usize) -> String {
    let mut slug = String::new();
    for word in text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        if !slug.is_empty() {
            if slug.len() + word.len() >= limit {
                break;
            }
            slug.push('-');
        }
        slug.push_str(&word[..word.len().min(limit)].to_ascii_lowercase());
    }
    slug
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_traversal_come_out_dead() {
        assert_eq!(markdown("<b>|[x](y)\nsnake_case _it_"), r"&lt;b>\|\[x\](y) snake_case \_it\_");
        assert_eq!(link_target("MAIL/../a b).md"), "../MAIL/a%20b%29.md");
        assert_eq!(slug("../../Etc: Passwd", 40), "etc-passwd");
    }

    #[test]
    fn what_agents_read_raw_keeps_its_characters() {
        assert_eq!(
            literal("a < b & `c | d` in __main__.py, [x](y)."),
            "a < b & `c | d` in `__main__.py`, `[x](y)`."
        );
        assert_eq!(prose("**Use** `f[0](x)` for Vec<u8>."), "**Use** `f[0](x)` for `Vec<u8>`.");
        assert_eq!(prose("Run:\n\n~~~sh\nmake <in"), "Run:\n\n~~~sh\nmake <in\n~~~");
        assert_eq!(yaml("a\u{fffe} < <b>"), r#""a\ufffe < \u003cb>""#);
    }

    proptest::proptest! {
        #[test]
        fn no_text_comes_out_live(text in r"( |    |\n|`|```|~~~|<b>|<|>|\[|\]|\(|\)|:|!|\\|\*|- |a|@){0,24}") {
            proptest::prop_assert!(is_inert(&prose(&text)));
            let item = format!("- x {}", literal(&text));
            proptest::prop_assert!(is_inert(&item));
        }
    }
}
