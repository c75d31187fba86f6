//! Holds added and published text against a guard's pattern or phrase.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::inspector::Ground;
use super::phrase::Phrase;
use super::rulebook::Armed;
use crate::base::text::{is_render, pattern, without_own_output};
use crate::model::guard::Target;

/// A message that ends so before a match says that it takes that out.
static REMOVAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?i-u)\b(?:remov|drop|delet|strip|replac|ban|forbid|disallow)[a-z]* (?:[a-z]+ ){0,2}[`"']?\z"#)
});
static EXPANSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A\$[({A-Za-z_]"));
const PROSE: [&str; 5] = ["md", "mdx", "txt", "rst", "adoc"];

fn line_around(text: &str, at: usize) -> &str {
    let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    text[start..].lines().next().unwrap_or("").trim()
}

fn is_removal(text: &str, at: usize) -> bool {
    let before = &text[text[..at]
        .rfind('\n')
        .map_or(0, |end| end + 1)
        .max(text.floor_char_boundary(at.saturating_sub(80)))..at];
    text[at..].starts_with(|c: char| c.is_ascii_graphic()) && REMOVAL.is_match(before)
}

/// The first new one of `lines`, if there are more of them than of `known`.
fn first_added(lines: &[&str], known: &[&str]) -> Option<String> {
    let first = lines.iter().find(|line| !known.contains(line)).or(lines.first());
    first.filter(|_| lines.len() > known.len()).map(|line| (*line).to_owned())
}

/// A text, with its lower case for ruling guards out.
pub(super) struct Text<'a> {
    text: &'a str,
    lower: String,
}

impl<'a> Text<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, lower: text.to_lowercase() }
    }

    pub(super) fn may_break(&self, armed: &Armed) -> bool {
        match &armed.guard.phrase {
            Some(phrase) => Phrase::may_be_in(phrase, &self.lower),
            None => armed.pattern_for(&self.lower).is_some(),
        }
    }

    /// The line with which it breaks the guard, where it goes into the file at `path` in the place of `old`.
    pub(super) fn added(&self, armed: &Armed, old: &str, path: &Path, ground: &dyn Ground) -> Option<String> {
        let (new, old) =
            (Some(without_own_output(self.text)).filter(|new| !is_render(new))?, without_own_output(old));
        let is_prose = path.extension().is_none_or(|ending| PROSE.iter().any(|prose| ending == *prose));
        let phrase = armed.guard.phrase.as_deref().map(Phrase::new);
        let [lines, known] = [&new, &old].map(|text| {
            let mut lines: Vec<&str> = match (&phrase, armed.pattern_for(&self.lower)) {
                (Some(phrase), _) => {
                    // In code, only a comment can speak of the past.
                    let may_be_history =
                        |line: &str| is_prose || line.starts_with(['#', '/', '*', '-', ';', '<']);
                    let uses = phrase.uses(text).filter(|it| {
                        !may_be_history(it.text) || ground.rules().is_some_and(|rules| !it.is_history(rules))
                    });
                    uses.map(|it| it.text).collect()
                }
                (None, regex) => regex
                    .iter()
                    .flat_map(|regex| regex.find_iter(text))
                    .map(|found| line_around(text, found.start()))
                    .collect(),
            };
            lines.retain(|line| !armed.excuses(line));
            lines
        });
        first_added(&lines, &known)
    }

    /// The line with which a whole message or reply breaks the guard.
    pub(super) fn said(&self, armed: &Armed, ground: &dyn Ground) -> Option<String> {
        let text = self.text;
        let line = match (&armed.guard.phrase, &armed.guard.pattern) {
            (Some(phrase), _) => {
                let is_removed =
                    |line: &str| line.find(phrase.as_str()).is_some_and(|at| is_removal(line, at));
                self.may_break(armed)
                    .then(|| self.added(armed, "", "".as_ref(), ground))?
                    .filter(|line| !is_removed(line))?
            }
            (None, Some(_)) => {
                let found = armed
                    .pattern_for(&self.lower)?
                    .find_iter(text)
                    .find(|found| !is_removal(text, found.start()))?;
                line_around(text, found.start()).to_owned()
            }
            // What a variable holds may well be what is asked for.
            (None, None) if armed.guard.on == Target::Message && EXPANSION.is_match(text) => return None,
            (None, None) => text.lines().find(|line| !line.trim().is_empty())?.to_owned(),
        };
        (!armed.excuses(text)).then_some(line)
    }
}
