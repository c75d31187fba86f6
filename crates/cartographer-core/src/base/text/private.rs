//! Leaves out what the operator has marked as private.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Match, Regex};

use super::pattern;

static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"<(?i-u:/?private(?:\s+[\w-]+=[ -;=?-~]*)?\s*)>"));

fn is_closing(tag: &Match<'_>) -> bool {
    tag.as_str().starts_with("</")
}

/// A tag that fills a code span is being talked about.
fn is_mention(text: &str, tag: &Match<'_>) -> bool {
    text[..tag.start()].ends_with('`') && text[tag.end()..].starts_with('`')
}

/// Whether `text` opens or closes a private passage.
pub fn has_private_tag(text: &str) -> bool {
    TAG.find_iter(text).any(|tag| !is_mention(text, &tag))
}

/// `text` without its `<private>` passages. One that is never closed runs to the end.
pub(crate) fn without_private(text: &str) -> Cow<'_, str> {
    if !TAG.find_iter(text).any(|tag| is_closing(&tag) || !is_mention(text, &tag)) {
        return Cow::Borrowed(text);
    }
    let mut public = String::new();
    let mut depth = 0_usize;
    let mut from = 0;
    for tag in TAG.find_iter(text) {
        if depth == 0 {
            public += &text[from..tag.start()];
        }
        depth = if is_closing(&tag) { depth.saturating_sub(1) } else { depth + 1 };
        from = tag.end();
    }
    Cow::Owned(if depth == 0 { public + &text[from..] } else { public })
}

/// A file without its closed passages; every line keeps its number. A lone tag stays, since files hold
/// code and logs, and `Key<Private>` must not hide all that follows.
pub(super) fn without_closed_passages(text: &str) -> Cow<'_, str> {
    let mut open = Vec::new();
    let mut passages: Vec<std::ops::Range<usize>> = Vec::new();
    for tag in TAG.find_iter(text).filter(|tag| !is_mention(text, tag)) {
        if !is_closing(&tag) {
            open.push(tag.start());
        } else if let Some(start) = open.pop() {
            passages.truncate(passages.partition_point(|inner| inner.start < start));
            passages.push(start..tag.end());
        }
    }
    if passages.is_empty() {
        return Cow::Borrowed(text);
    }
    let mut public = String::new();
    let mut from = 0;
    for passage in passages {
        public += &text[from..passage.start];
        from = passage.end;
        public.extend(text[passage].matches('\n'));
    }
    Cow::Owned(public + &text[from..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_and_unclosed_passages_stay_hidden() {
        assert_eq!(without_private("a <PRIVATE>b <private>c</private> d</private>e <private>f"), "a e ");
        assert_eq!(without_private("a <private why=\"name\">b</Private > c"), "a  c");
    }

    #[test]
    fn talk_about_the_tag_stays() {
        for text in ["Put names in `<private>` tags.", "ssh -i <private key> pier"] {
            assert_eq!(without_private(text), text);
        }
    }

    #[test]
    fn a_file_keeps_its_lines_and_its_code() {
        assert_eq!(
            without_closed_passages("Key<Private> a <private>b\n<private>c</private>\nd</private>e"),
            "Key<Private> a \n\ne"
        );
    }
}
