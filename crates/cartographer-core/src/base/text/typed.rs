//! The words of some Markdown as they were typed.
//!
//! People type commands, globs and paths without backticks, and Markdown takes parts of those for
//! markup. So only what is plainly markup goes, and all else stays.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Parser, Tag, TagEnd};

use super::code::{self, without_code_marks};

/// [`as_typed`] without the backticks around code.
pub(crate) fn plain(source: &str) -> String {
    without_code_marks(&as_typed(source))
}

/// One line without emphasis, bullets or heading marks. Code keeps its backticks, and a link its address.
pub(crate) fn as_typed(source: &str) -> String {
    let mut text = String::with_capacity(source.len());
    // What to write at the end of each emphasis or link that is open.
    let mut endings: Vec<String> = Vec::new();
    let mut is_in_code_block = false;
    let mut copied_to = 0;
    for (event, range) in Parser::new(source).into_offset_iter() {
        let raw = &source[range.clone()];
        // Markdown drops a backslash before punctuation, which a path or a pattern needs.
        let is_escaped = source[..range.start].ends_with('\\') && copied_to < range.start;
        match event {
            Event::Start(Tag::CodeBlock(kind)) => is_in_code_block = kind.is_fenced(),
            Event::End(TagEnd::CodeBlock) => is_in_code_block = false,
            Event::Text(lines) if is_in_code_block => {
                let lines = lines.lines().map(str::trim).filter(|line| !line.is_empty());
                text.extend(lines.map(|line| format!(" {} ", code::marked(line))));
            }
            Event::Text(part) => {
                text.push_str(if is_escaped { "\\" } else { "" });
                text.push_str(if is_broken_emphasis(source, &range) { "" } else { &part });
                copied_to = range.end;
            }
            Event::Code(part) => text.push_str(&code::marked(&part)),
            Event::InlineHtml(part) | Event::Html(part) => text.push_str(&part),
            Event::Start(tag @ (Tag::Emphasis | Tag::Strong)) => {
                let marks = &raw[..if tag == Tag::Strong { 2 } else { 1 }];
                let kept = if is_emphasis(source, &range, marks) { "" } else { marks };
                text.push_str(kept);
                endings.push(kept.to_owned());
            }
            Event::Start(Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }) => {
                let (label, address) = raw.split_at(raw.rfind("](").unwrap_or(0));
                let is_call = link_type == LinkType::Inline
                    && source[..range.start]
                        .ends_with(|c: char| c.is_ascii_alphanumeric() || "_)]".contains(c));
                let is_spelled_out =
                    matches!(link_type, LinkType::Autolink | LinkType::Email) || label.contains(&*dest_url);
                text.push_str(if is_call { "[" } else { "" });
                endings.push(match () {
                    () if is_call => address.to_owned(),
                    () if is_spelled_out => String::new(),
                    () => format!(" ({dest_url})"),
                });
            }
            Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image) => {
                text.extend(endings.pop())
            }
            Event::SoftBreak | Event::HardBreak | Event::Start(_) | Event::End(_) => text.push(' '),
            _ => {}
        }
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Tells `**bold**` from `__init__.py`, `2**3**2` and `src/**/*.rs`.
fn is_emphasis(source: &str, range: &Range<usize>, marks: &str) -> bool {
    let inner = source[range.clone()].trim_matches(['*', '_']);
    let before = &source[..range.start];
    let after = &source[range.end..];
    let is_glued = |c: char| c.is_ascii_alphanumeric() || "\\=".contains(c);
    let is_name = marks == "__" && !inner.contains(' ');
    let is_path = inner.starts_with(['/', '.'])
        || inner.ends_with('/')
        || after.strip_prefix(['.', '(']).is_some_and(|rest| rest.starts_with(is_glued));
    // A star on each side of one part is a wildcard where a slash or a dash joins it to more.
    let is_wildcard = marks == "*"
        && (before.ends_with(['/', '.', '-', '\''])
            || after.starts_with('/')
            || inner.starts_with(['-', '_']));
    let is_label = inner.ends_with(':');
    is_label
        || !(is_name
            || is_path
            || is_wildcard
            || before.ends_with(is_glued)
            || (marks.len() == 1 && after.starts_with(is_glued)))
}

/// A star of a `**` at the edge of a phrase, whose partner was cut off with the rest of the block.
fn is_broken_emphasis(source: &str, range: &Range<usize>) -> bool {
    if !source[range.clone()].bytes().all(|byte| byte == b'*') {
        return false;
    }
    let before = source[..range.start].trim_end_matches('*');
    let after = source[range.end..].trim_start_matches('*');
    let is_edge = |c: Option<char>| c.is_none_or(char::is_whitespace);
    let opens =
        is_edge(before.chars().next_back()) && after.starts_with(|c: char| c.is_uppercase() || c == '`');
    let closes = before.ends_with([':', '：'])
        || (!before.ends_with(['/', ' '])
            && is_edge(after.trim_start_matches([':', '.', ',']).chars().next()));
    source.len() - before.len() - after.len() == 2 && (opens || closes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_stays_as_typed_with_or_without_backticks() {
        for code in [
            "cargo test | tail -3",
            "pkg/__main__.py",
            "__slots__",
            "docs/**/*.md and **/*.txt",
            "**/build/**",
            "3**2**4",
            "w*h*d",
            "f(**kwargs)",
            r"\\pier\logs\_old",
            r"^\w+\.\w+\*$",
            "rows[2](left)",
            "Vec<String> & more",
            "cp ~/a ~/b",
            "logs/*old*",
        ] {
            assert_eq!(as_typed(&format!("Use {code} here")), format!("Use {code} here"));
            assert_eq!(as_typed(&format!("**Use** `{code}`.")), format!("Use `{code}`."));
            assert_eq!(plain(&format!("Use `{code}`.")), format!("Use {code}."));
        }
    }

    #[test]
    fn markup_goes_and_a_link_keeps_its_address() {
        for (source, words) in [
            ("## The **gate** is *shut*,\n_for now_.", "The gate is shut, for now."),
            ("**Gate:**shut", "Gate:shut"),
            ("is shut.** Ask Ines", "is shut. Ask Ines"),
            (
                "See [the rota](https://example.org/a_b) or <https://example.org>",
                "See the rota (https://example.org/a_b) or https://example.org",
            ),
            ("Run:\n\n```sh\nmake\nmake *\n```", "Run: `make` `make *`"),
        ] {
            assert_eq!(as_typed(source), words);
        }
    }
}
