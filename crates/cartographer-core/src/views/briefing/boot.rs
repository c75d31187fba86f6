//! The few files that orient a crew member, and whether they are fit to.

use jiff::Timestamp;

use super::position::Position;
use crate::base::globs::path_set;
use crate::base::text::{clean_line, count};
use crate::base::time::{DAY, age, ago};

/// More than this are no longer an orientation.
const MOST_FILES: usize = 10;

pub(super) struct BootFile {
    pub(super) path: String,
    /// Its size and its last change, if it exists.
    state: Option<(u64, Timestamp)>,
}

/// Everybody's, then this crew member's own.
pub(super) fn files(position: &Position<'_>) -> Vec<BootFile> {
    let (catalog, settings) = (position.confirmed.cards.catalog, position.confirmed.cards.authors.settings);
    let name = &position.member.name;
    let own = settings.member(name).into_iter().flat_map(|member| &member.boot_files);
    let find = |pattern: &String| {
        let pattern = clean_line(pattern.trim_start_matches("./")).replace("{crew}", name);
        let set = path_set(std::slice::from_ref(&pattern)).unwrap_or_default();
        let newest = catalog
            .bridge
            .documents
            .iter()
            .filter(|(path, _)| set.is_match(path))
            .max_by_key(|(_, facts)| facts.when);
        let path = newest.map_or(pattern, |(path, _)| path.clone());
        // A checkout makes every file look new, so git's date comes first.
        let committed = newest.map(|(_, facts)| facts.when).or_else(|| {
            catalog
                .bridge
                .commits
                .values()
                .filter(|commit| commit.paths.contains(&path))
                .map(|commit| commit.at)
                .max()
        });
        let state = position
            .documents
            .library
            .file(&path)
            .map(|(bytes, written)| (bytes, committed.unwrap_or(written)));
        BootFile { path, state }
    };
    settings
        .boot_files
        .iter()
        .chain(own)
        .filter(|pattern| !name.is_empty() || !pattern.contains("{crew}"))
        .map(find)
        .collect()
}

impl BootFile {
    pub(super) fn exists(&self) -> bool {
        self.state.is_some()
    }
}

/// What is wrong with them, and what they come to.
pub(super) fn problems(files: &[BootFile], position: &Position<'_>) -> (Vec<String>, String) {
    let limits = &position.confirmed.cards.authors.settings.upkeep;
    let problem = |BootFile { path, state }: &BootFile| match state {
        None => Some(format!("{path} is missing")),
        Some((_, changed)) => (age(*changed, position.now) > i64::from(limits.boot_days) * DAY)
            .then(|| format!("{path} is stale, from {}", ago(*changed, position.now))),
    };
    let mut problems: Vec<String> = files.iter().filter_map(problem).collect();
    let bytes: u64 = files.iter().filter_map(|file| Some(file.state?.0)).sum();
    let size = format!("{} with {bytes} bytes", count(files.len(), "file"));
    problems.extend(
        (bytes > limits.boot_bytes).then(|| format!("{size} are over the budget of {}", limits.boot_bytes)),
    );
    problems.extend(
        (files.len() > MOST_FILES).then(|| format!("{} files are more than {MOST_FILES}", files.len())),
    );
    (problems, format!("{size}, all there and fresh"))
}
