//! Takes the label and the number off a statement, such as "Decision 4:".

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::{as_typed, pattern, table_cells, without_code_marks};

static NUMBERING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:§ ?[0-9A-Z]+|\[[A-Z]{2,4}-[0-9][0-9A-Z-]*\]|[A-Z]{1,4}-20[0-9]{2}-[a-z0-9-]+:|[0-9]{1,2}\.[0-9]{1,2}\.?|\[20[0-9]{2}-[0-9 :-]+\]|[0-9]{1,3}[.)]|[IVX]+\.|[A-Z]{1,4}-?[0-9]{1,4}|20[0-9]{2}-[0-9]{2}-[0-9]{2}|\[?~?[0-9]{1,2}:[0-9]{2}(?: ?[ap]m)?\]?)[ .:·—–-]+",
    )
});

pub(crate) static TYPE_LABEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"^[^A-Za-z0-9`]*(?i-u:(?:(?:standard|standing|new|key|final|canonical|operator|user|design|informal)[ _])?(?:{TYPE_WORDS})s?)(?:[ _#-]*[0-9]+)?(?: \([^)]*\))?(?: *[:·—–|]| --?|$) *"
    ))
});

static STATUS_SUFFIX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r" *(?:[—–·|(]|--) *(?i-u:canonical|canon|candidate|proposed|draft|all crew)\)?$")
});

/// How many bytes of `heading` are its number, date or time.
pub(crate) fn numbering(heading: &str) -> usize {
    NUMBERING.find(heading).map_or(0, |found| found.end()).min(heading.len())
}

/// [`typed_statement`] without the backticks around code.
pub(crate) fn statement(text: &str) -> String {
    without_code_marks(&typed_statement(text))
}

/// The words of `text` as they were typed, without the label that says what kind of signal it is.
pub(crate) fn typed_statement(text: &str) -> String {
    let text = text.trim();
    let is_row = text.starts_with('|') || text.ends_with('|');
    let text = if is_row { as_typed(&table_cells(text).join(" · ")) } else { as_typed(text) };
    let (number, after) = text.split_at(numbering(&text));
    // In "S3 buckets are private" and "09:30 is the cut-off" the number is the subject.
    let is_subject = number.trim_end().ends_with(char::is_alphanumeric)
        && after.starts_with(char::is_lowercase)
        && !TYPE_LABEL.is_match(after);
    let mut rest = if is_subject { &text } else { after };
    for _ in 0..2 {
        rest = &rest[TYPE_LABEL.find(rest).map_or(0, |label| label.end())..];
    }
    STATUS_SUFFIX.replace(rest, "").trim().to_owned()
}

const TYPE_WORDS: &str = "canonical|canon|correction|decision|decided|rule|directive|how to apply|calibration|lesson|learning|takeaway|gotcha|pitfall|ruling|adr|retraction|error|mistake|policy|resolved|agreed";
