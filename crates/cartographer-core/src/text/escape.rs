//! Moves text between Markdown, file names and plain words.

use std::fmt::Write;

use pulldown_cmark::{Event, Options, Parser};

/// One line that a Markdown reader shows as typed, also inside a table.
pub(crate) fn markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut previous = ' ';
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let inside_word =
            previous.is_alphanumeric() && chars.peek().is_some_and(|next| next.is_alphanumeric());
        match c {
            '<' => escaped.push_str("&lt;"),
            '\n' | '\t' => escaped.push(' '),
            '_' if inside_word => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
        previous = c;
    }
    escaped
}

/// Keeps emphasis and code readable, and disarms HTML, links and images.
pub(crate) fn prose(text: &str) -> String {
    text.replace('<', "&lt;").replace("](", "]\\(").replace("]:", "]\\:")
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

/// The words of some Markdown without its markup, on one line.
pub(crate) fn plain(source: &str) -> String {
    let mut text = String::new();
    for event in Parser::new_ext(source, Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Text(part) | Event::Code(part) | Event::InlineHtml(part) | Event::Html(part) => {
                text.push_str(&part);
            }
            Event::SoftBreak | Event::HardBreak => text.push(' '),
            Event::Start(pulldown_cmark::Tag::Paragraph | pulldown_cmark::Tag::Item) => text.push(' '),
            Event::End(pulldown_cmark::TagEnd::Heading(_)) => text.push(' '),
            _ => {}
        }
    }
    text.replace("**", "").split_whitespace().collect::<Vec<_>>().join(" ")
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
}
