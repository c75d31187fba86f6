//! Recognises the product's own output, wherever it was pasted.

use std::borrow::Cow;

/// Begins a line of every rendered file.
pub(crate) const RENDER_MARK: &str = "<!-- automap:render";
/// These two enclose generated text inside somebody's document or prompt.
pub(crate) const BEGIN: &str = "automap:begin";
pub(crate) const END: &str = "automap:end";

/// Stands in a reader's instructions, so that its own session is known for one.
pub(crate) const READER_MARK: &str = "[automap:sift]";

/// Ends the first line of a refusal, which is the rule and so can have no marker before it.
pub(crate) const FACT_MARK: &str = "(automap fact ";

const LONGEST_BRIEFING_LINES: usize = 100;
const LONGEST_REFUSAL_LINES: usize = 8;

/// Whether `text` is a file that the product drew.
pub fn is_render(text: &str) -> bool {
    text.contains(RENDER_MARK) && text.lines().any(|line| line.starts_with(RENDER_MARK))
}

/// `text` between the markers, so that it is never read back as somebody's words.
pub fn marked(text: &str) -> String {
    format!("[{BEGIN}]\n{text}\n[{END}]\n")
}

/// A marker stands at the start of its line; in a sentence it is only being talked about.
fn is_marker(line: &str, marker: &str) -> bool {
    line.find(marker).is_some_and(|at| !line[..at].contains(|c: char| c.is_alphabetic() || c == '`'))
}

/// Empties the generated lines. Every other line keeps its number.
pub fn without_own_output(text: &str) -> Cow<'_, str> {
    if !text.contains(BEGIN) && !text.contains(FACT_MARK) {
        return Cow::Borrowed(text);
    }
    let mut lines: Vec<&str> = text.split('\n').collect();
    for first in 0..lines.len() {
        if lines[first].contains(FACT_MARK) {
            let more =
                lines[first..].iter().take(LONGEST_REFUSAL_LINES).position(|line| is_marker(line, END));
            lines[first..=first + more.unwrap_or(0)].fill("");
        }
    }
    let mut at = 0;
    while let Some(begin) = (at..lines.len()).find(|line| is_marker(lines[*line], BEGIN)) {
        let next_marker = (begin + 1..lines.len())
            .find(|line| is_marker(lines[*line], END) || is_marker(lines[*line], BEGIN));
        // A paste that was cut off must not hide the rest of a journal.
        let cut_off = || (begin + LONGEST_BRIEFING_LINES).min(next_marker.unwrap_or(lines.len()));
        at = next_marker.filter(|end| is_marker(lines[*end], END)).map_or_else(cut_off, |end| end + 1);
        lines[begin..at].fill("");
    }
    Cow::Owned(lines.join("\n"))
}

/// [`without_own_output`] for text that comes a line at a time. `left` carries the state.
pub(crate) fn is_pasted_line(line: &str, left: &mut usize) -> bool {
    if is_marker(line, BEGIN) {
        *left = LONGEST_BRIEFING_LINES;
    }
    let is_pasted = *left > 0 || line.contains(FACT_MARK);
    *left = if is_marker(line, END) { 0 } else { left.saturating_sub(1) };
    is_pasted
}
