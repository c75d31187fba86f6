//! Which documents say that they replace which.

use cartographer_core::base::text::file_name;
use cartographer_core::features::snapshot::Snapshot;

/// The documents whose header names others, each with those names.
pub(super) struct Succession<'a>(Vec<(&'a str, Vec<String>)>);

impl<'a> Succession<'a> {
    pub(super) fn of(snapshot: &Snapshot<'a>) -> Self {
        let names = |link: &str| {
            let words =
                link.split([' ', '/', ',', ';', '(', ')', '[', ']', '`']).filter(|word| !word.is_empty());
            words.map(|word| word.trim_end_matches('.').trim_end_matches(".md").to_lowercase()).collect()
        };
        let documents = snapshot.catalog.bridge.documents.iter();
        Self(
            documents
                .filter_map(|(path, facts)| Some((path.as_str(), names(facts.supersedes.as_ref()?))))
                .collect(),
        )
    }

    /// A link gives a file's name or, between records in one folder, only its number.
    pub(super) fn successors_of(&self, path: &str) -> Vec<String> {
        let name = file_name(path).trim_end_matches(".md").to_lowercase();
        let folder = |path: &'_ str| path.len() - file_name(path).len();
        let is_named = |other: &str, word: &String| {
            let is_sibling = other[..folder(other)] == path[..folder(path)];
            *word == name || is_sibling && serial(word).is_some_and(|number| Some(number) == serial(&name))
        };
        let links = self
            .0
            .iter()
            .filter(|(other, words)| *other != path && words.iter().any(|word| is_named(other, word)));
        links.map(|(other, _)| (*other).to_owned()).collect()
    }
}

/// The number in `0007-pumps`, `adr-7` or `decision_007_pumps`, and not that of a date or a version.
fn serial(name: &str) -> Option<u16> {
    let mut parts = name.split(['-', '_']).skip_while(|part| ["adr", "decision", "rule"].contains(part));
    let number = parts.next()?.parse().ok().filter(|number| *number < 1900)?;
    parts.next().is_none_or(|next| next.parse::<u16>().is_err()).then_some(number)
}
