//! Finds where agents write in a repository that was not laid out as a bridge.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::Settings;
use crate::alert::some_of;
use crate::document::name_words;
use crate::text::count;

/// What a folder or a file holds, by a word in its name.
const SORTS: [(&str, &[&str]); 6] = [
    ("decision records", &["adr", "adrs", "decisions"]),
    ("handoffs", &["handoff", "handoffs", "handover", "handovers", "sessions"]),
    ("lessons", &["lessons", "learnings", "gotchas", "pitfalls", "corrections", "mistakes", "solutions"]),
    ("retrospectives", &["retro", "retros", "retrospective", "retrospectives", "postmortem", "postmortems"]),
    ("memory", &["memory", "memories"]),
    ("mail", &["comms", "mail", "inbox"]),
];
/// Agents keep their notes in these, under any name.
const AGENT_HOMES: [&str; 6] = [".squad", ".ai-team", ".agents", ".agent", ".planning", ".ai"];
const FOREIGN: [&str; 9] = [
    "node_modules",
    "vendor",
    "third_party",
    "skills",
    "templates",
    "fixtures",
    "testdata",
    "examples",
    "tests",
];

/// A folder, or a single file, that agents seem to write in.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AgentFolder {
    /// Its path in the repository.
    pub path: String,
    /// What it seems to hold.
    pub holds: &'static str,
    /// How many Markdown files it has.
    pub documents: usize,
}

fn sort_of<'a>(mut words: impl Iterator<Item = &'a str>) -> Option<&'static str> {
    let has = |names: &[&str], word: &str| names.iter().any(|name| name.eq_ignore_ascii_case(word));
    words.find_map(|word| SORTS.iter().find(|(_, names)| has(names, word))).map(|(sort, _)| *sort)
}

/// The outermost folder of `path` whose name tells, or else the file itself if its name does.
fn place_of(path: &str) -> Option<(&str, &'static str)> {
    let by_folder = path.match_indices('/').find_map(|(end, _)| {
        let name = crate::text::file_name(&path[..end]);
        let home = AGENT_HOMES.contains(&name).then_some("agents' notes");
        Some((&path[..end], home.or_else(|| sort_of(name.split(['-', '_', '.', ' '])))?))
    });
    by_folder.or_else(|| {
        let words = name_words(path);
        // `memory-allocator.md` is about memory, and `MEMORY.md` is one.
        let sort = sort_of(words.iter().copied())
            .filter(|sort| words.len() == 1 || !["memory", "mail"].contains(sort));
        let is_log =
            || path.to_lowercase().replace(['-', '_'], "").contains("decisionlog").then_some(SORTS[0].0);
        Some((path, sort.or_else(is_log)?))
    })
}

/// The places among `paths` that `settings` neither read nor exclude, the fullest first.
pub fn agent_folders<'a>(paths: impl Iterator<Item = &'a str>, settings: &Settings) -> Vec<AgentFolder> {
    let is_own_markdown = |path: &&str| {
        path.to_lowercase().ends_with(".md") && !path.split('/').any(|part| FOREIGN.contains(&part))
    };
    let unread = paths
        .filter(is_own_markdown)
        .filter(|path| !settings.is_in_folders(path) && !settings.exclude.is_match(path));
    let mut counts: BTreeMap<(&str, &'static str), usize> = BTreeMap::new();
    unread.filter_map(place_of).for_each(|place| *counts.entry(place).or_default() += 1);
    let folder =
        |((path, holds), documents): ((&str, _), _)| AgentFolder { path: path.to_owned(), holds, documents };
    let mut folders: Vec<AgentFolder> = counts.into_iter().map(folder).collect();
    folders.sort_by_key(|folder| std::cmp::Reverse(folder.documents));
    folders
}

impl std::fmt::Display for AgentFolder {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} ({}: {})", self.path, self.holds, count(self.documents, "document"))
    }
}

/// Why a repository whose HEAD has `paths` gave no document.
pub fn why_nothing_was_read(paths: &[String], settings: &Settings) -> String {
    let folders = settings.folders.join(", ");
    let excluded =
        paths.iter().filter(|path| settings.is_in_folders(path) && settings.exclude.is_match(path)).count();
    let found: Vec<String> =
        agent_folders(paths.iter().map(String::as_str), settings).iter().map(ToString::to_string).collect();
    let cause = match () {
        () if paths.is_empty() => "nothing is committed yet, and only committed files are read".to_owned(),
        () if excluded > 0 => {
            format!("the setting \"exclude\" leaves out {} in {folders}", count(excluded, "file"))
        }
        () if found.is_empty() => {
            format!("none is committed in {folders}; the setting \"folders\" names others")
        }
        () => format!(
            "none is committed in {folders}. Agents seem to write in {}; \"automap init --found-folders\" adds those to \"folders\"",
            some_of(&found, 3)
        ),
    };
    format!("No document was read: {cause}.")
}
