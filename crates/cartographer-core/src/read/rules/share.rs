//! Reads "72%", "171k of 200k" and "182,000/200,000" as percentages.

/// Smaller totals count pages or tests, not tokens.
const SMALLEST_WINDOW: f64 = 30_000.0;

/// The share that `text` begins with.
pub(super) fn percent(text: &str) -> Option<f64> {
    let (part, rest) = amount(text)?;
    let rest = rest.trim_start();
    if rest.starts_with('%') {
        return Some(part);
    }
    let (total, _) = amount(rest.strip_prefix('/').or_else(|| rest.strip_prefix("of"))?.trim_start())?;
    (total >= SMALLEST_WINDOW).then(|| 100.0 * part / total)
}

fn amount(text: &str) -> Option<(f64, &str)> {
    let (digits, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != ',' && c != '.').unwrap_or(text.len()));
    let number: f64 = digits.trim_end_matches('.').replace(',', "").parse().ok()?;
    Some(match rest.as_bytes().first() {
        Some(b'k' | b'K') => (number * 1e3, &rest[1..]),
        Some(b'M') => (number * 1e6, &rest[1..]),
        _ => (number, rest),
    })
}
