//! Inline code: what stands between backticks is never markup.

use std::ops::Range;

/// The code spans of one line, with their backticks. A run of backticks is closed by the next run of its length.
pub(super) fn spans(line: &str) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for at in memchr::memchr_iter(b'`', line.as_bytes()) {
        match runs.last_mut() {
            Some(run) if run.end == at => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    let mut spans = Vec::new();
    let mut rest = &runs[..];
    while let Some((opening, later)) = rest.split_first() {
        let closing = later.iter().position(|run| run.len() == opening.len());
        spans.extend(closing.map(|closing| opening.start..later[closing].end));
        rest = &later[closing.map_or(0, |closing| closing + 1)..];
    }
    spans
}

/// `code` as a span, in more backticks than it holds in a row.
pub(crate) fn marked(code: &str) -> String {
    let ticks = "`".repeat(longest_run(code) + 1);
    let padding = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{padding}{code}{padding}{ticks}")
}

pub(super) fn longest_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// `line` with each code span replaced by its content.
pub(crate) fn without_code_marks(line: &str) -> String {
    let mut bare = String::with_capacity(line.len());
    let mut copied = 0;
    for span in spans(line) {
        bare.push_str(&line[copied..span.start]);
        bare.push_str(line[span.clone()].trim_matches('`').trim());
        copied = span.end;
    }
    bare + &line[copied..]
}

/// Where `line` has a `separator` outside its code spans.
pub(super) fn outside_code(line: &str, separator: char) -> impl Iterator<Item = usize> {
    let spans = spans(line);
    let is_outside = move |at: &usize| {
        spans.get(spans.partition_point(|span| span.end <= *at)).is_none_or(|span| *at < span.start)
    };
    line.match_indices(separator).map(|(at, _)| at).filter(is_outside)
}

/// The cells of a table row. A pipe that is escaped, or in code, is part of its cell.
pub(crate) fn table_cells(row: &str) -> Vec<String> {
    let row = row.trim().trim_start_matches('|');
    let bars = outside_code(row, '|').filter(|at| !row[..*at].ends_with('\\'));
    let mut cells = Vec::new();
    let mut start = 0;
    for end in bars.chain([row.len()]) {
        cells.push(row[start..end].trim().replace("\\|", "|"));
        start = end + 1;
    }
    cells.pop_if(|last| last.is_empty());
    cells
}
