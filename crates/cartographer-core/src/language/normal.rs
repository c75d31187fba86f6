//! The form of a quote that ids hash. Stored ids depend on it, so it is frozen.

/// Lower-case letters and digits, without the markup, spacing and punctuation that a copy may
/// change. Signs and operators carry meaning, and stay.
pub(crate) fn normalise(quote: &str) -> String {
    let mut normal = String::with_capacity(quote.len());
    for line in quote.lines() {
        let mut chars = line.trim_start_matches(['>', ' ']).chars().peekable();
        let mut previous = ' ';
        while let Some(c) = chars.next() {
            let is_sign = c == '-' && previous == ' ' && chars.peek().is_some_and(char::is_ascii_digit);
            let is_suffix = matches!(c, '+' | '#') && (previous.is_alphanumeric() || previous == '+');
            if c.is_alphanumeric()
                || is_sign
                || is_suffix
                || matches!(c, '<' | '>' | '%' | '≠' | '≤' | '≥' | '$' | '€' | '£')
            {
                normal.extend(c.to_lowercase());
            } else if !normal.is_empty() && !normal.ends_with(' ') {
                normal.push(' ');
            }
            previous = c;
        }
        if !normal.is_empty() && !normal.ends_with(' ') {
            normal.push(' ');
        }
    }
    normal.truncate(normal.trim_end().len());
    normal
}
