//! The words packed into file names and session codes.

use crate::base::text::file_name;

/// The parts of a file name between its separators, without the extension.
pub(crate) fn parts(path: &str) -> Vec<&str> {
    let name = file_name(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    stem.split(['_', '-', ' ', '.']).filter(|part| !part.is_empty()).collect()
}

/// [`parts`], with PascalCase split too.
pub fn words(path: &str) -> Vec<&str> {
    parts(path).into_iter().flat_map(split_case).collect()
}

/// `SRV1HostName` is `SRV1`, `Host`, `Name`.
pub(crate) fn split_case(text: &str) -> Vec<&str> {
    let chars: Vec<(usize, char)> = text.char_indices().collect();
    let mut words = Vec::new();
    let mut start = 0;
    for (index, &(at, c)) in chars.iter().enumerate().skip(1) {
        let starts_lower_run = chars.get(index + 1).is_some_and(|(_, next)| next.is_lowercase());
        if c.is_uppercase() && (chars[index - 1].1.is_lowercase() || starts_lower_run) {
            words.push(&text[start..at]);
            start = at;
        }
    }
    words.push(&text[start..]);
    words
}

/// `quill` and `QUILL` are `Quill`.
pub(crate) fn title_case(word: &str) -> String {
    let mut chars = word.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars.flat_map(char::to_lowercase)).collect()
}
