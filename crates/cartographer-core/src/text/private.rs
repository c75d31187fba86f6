//! Leaves out what the operator has marked as private.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

/// `text` without its `<private>` passages. One that is never closed runs to the end.
pub(crate) fn without_private(text: &str) -> Cow<'_, str> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)<(/)?private\s*>"));
    if !TAG.is_match(text) {
        return Cow::Borrowed(text);
    }
    let mut public = String::new();
    let mut depth = 0_usize;
    let mut from = 0;
    for tag in TAG.find_iter(text) {
        if depth == 0 {
            public += &text[from..tag.start()];
        }
        depth = if tag.as_str().starts_with("</") { depth.saturating_sub(1) } else { depth + 1 };
        from = tag.end();
    }
    Cow::Owned(if depth == 0 { public + &text[from..] } else { public })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_and_unclosed_passages_stay_hidden() {
        assert_eq!(without_private("a <PRIVATE>b <private>c</private> d</private>e <private>f"), "a e ");
    }
}
