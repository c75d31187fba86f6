//! Finds where agents write in a repository that was not laid out as a bridge.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::base::Settings;
use crate::base::text::count;
use crate::model::alert::some_of;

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

/// A shorter word also turns up inside others, as `adr` does in `quadrant`.
const DISTINCT_WORD_LENGTH: usize = 7;

/// A folder, or a kind of file, that agents seem to write in.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AgentFolder {
    /// Its path in the repository, with `*` for what will differ in the next one.
    pub path: String,
    /// What it seems to hold.
    pub holds: &'static str,
    /// How many Markdown files it has.
    pub documents: usize,
}

/// The first of `words` that tells what is held, and what that is.
fn sort_of<'a>(mut words: impl Iterator<Item = &'a str>) -> Option<(&'a str, &'static str)> {
    let has = |names: &[&str], word: &str| names.iter().any(|name| name.eq_ignore_ascii_case(word));
    words.find_map(|word| SORTS.iter().find(|(_, names)| has(names, word)).map(|(sort, _)| (word, *sort)))
}

/// A folder's name with `*` from its first digit on, since a date or a number will be another next time.
fn any_number(name: &str) -> String {
    name.find(|character: char| character.is_ascii_digit())
        .map_or(name.to_owned(), |at| format!("{}*", &name[..at]))
}

/// The names that have `word` as `name` has it.
fn any_name_with(word: &str, name: &str) -> String {
    let (before, after) =
        name.split_once(word).filter(|_| word.len() < DISTINCT_WORD_LENGTH).unwrap_or((" ", " "));
    let is_separator = |character: &char| word.len() < DISTINCT_WORD_LENGTH && "-_. ".contains(*character);
    let separator = |next: Option<char>| String::from_iter(next.filter(is_separator));
    let start =
        if before.is_empty() { String::new() } else { format!("*{}", separator(before.chars().last())) };
    format!("{start}{}{}*", word.to_lowercase(), separator(after.chars().next()))
}

/// The files that are named like `name`, if that tells what they hold.
fn kind_of_file(name: &str) -> Option<(String, &'static str)> {
    let words = crate::language::names::words(name);
    match sort_of(words.iter().copied()) {
        // `memory-allocator.md` is about memory, and `MEMORY.md` is one.
        Some((_, sort @ ("memory" | "mail"))) if words.len() == 1 => Some((name.to_owned(), sort)),
        Some((word, sort)) if !["memory", "mail"].contains(&sort) => {
            Some((any_name_with(word, &name[..name.len() - ".md".len()]) + ".md", sort))
        }
        _ => name
            .to_lowercase()
            .replace(['-', '_'], "")
            .contains("decisionlog")
            .then(|| ("*decision*log*.md".into(), SORTS[0].0)),
    }
}

/// The outermost folder of `path` whose name tells, or else the files of its kind. The place is given name by name.
fn place_of(path: &str) -> Option<(Vec<String>, &'static str)> {
    let mut names: Vec<&str> = path.split('/').collect();
    let file = names.pop()?;
    let mut place = Vec::new();
    for name in names {
        let home = AGENT_HOMES.contains(&name).then_some((name, "agents' notes"));
        let general = any_number(name);
        if let Some((word, sort)) = home.or_else(|| sort_of(name.split(['-', '_', '.', ' ']))) {
            place.push(if general.contains(word) { general } else { any_name_with(word, name) });
            return Some((place, sort));
        }
        place.push(general);
    }
    let (kind, sort) = kind_of_file(file)?;
    place.push(kind);
    Some((place, sort))
}

/// Puts `*` for a folder in which alone two places differ, as with one for each agent. A top folder stays as it is.
fn join_neighbours(places: &mut [(Vec<String>, &'static str)]) {
    for depth in 1..places.iter().map(|(place, _)| place.len()).max().unwrap_or(0) {
        let mut neighbours: BTreeMap<Vec<String>, Vec<&mut String>> = BTreeMap::new();
        for (place, _) in places.iter_mut().filter(|(place, _)| depth + 1 < place.len()) {
            let mut others = place.clone();
            others[depth].clear();
            neighbours.entry(others).or_default().push(&mut place[depth]);
        }
        let differing = neighbours.into_values().filter(|names| names.iter().any(|name| *name != names[0]));
        differing.flatten().for_each(|name| *name = "*".into());
    }
}

/// The places among `paths` that `settings` neither read nor exclude, the fullest first.
pub fn agent_folders<'a>(paths: impl Iterator<Item = &'a str>, settings: &Settings) -> Vec<AgentFolder> {
    let is_own_markdown = |path: &&str| {
        path.to_lowercase().ends_with(".md") && !path.split('/').any(|part| FOREIGN.contains(&part))
    };
    let unread = paths
        .filter(is_own_markdown)
        .filter(|path| !settings.is_in_folders(path) && !settings.exclude.is_match(path));
    let mut places: Vec<_> = unread.filter_map(place_of).collect();
    join_neighbours(&mut places);
    let mut counts: BTreeMap<(String, &'static str), usize> = BTreeMap::new();
    places.into_iter().for_each(|(place, holds)| *counts.entry((place.join("/"), holds)).or_default() += 1);
    let folder = |((path, holds), documents)| AgentFolder { path, holds, documents };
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_found_covers_the_next_document_of_its_kind_and_no_other() {
        let cases: [(&[&str], &str, &str); 8] = [
            (&["notes/handoff-0301.md"], "notes/Handoff-0302.md", "notes/seeds.md"),
            (&["HANDOFF.md"], "2026-03-02_HANDOFF.md", "README.md"),
            (&["docs/adr-001-tides.md"], "docs/adr-002-radar.md", "docs/adrift.md"),
            (&["docs/03-retro.md"], "docs/04-retro.md", "docs/retrofit.md"),
            (&["log/2026/03/lessons.md"], "log/2027/01/lessons.md", "log/2027/01/menu.md"),
            (&["docs/2026-handoffs/a.md"], "docs/2027-handoffs/b.md", "docs/2027-prices/b.md"),
            (
                &["crew/otter/MEMORY.md", "crew/heron/MEMORY.md"],
                "crew/tern/MEMORY.md",
                "crew/tern/memory-pool.md",
            ),
            (&["app/[id]/DecisionLog.md"], "app/[id]/decision-log-2.md", "app/i/DecisionLog.md"),
        ];
        for (present, next, other) in cases {
            let mut settings = Settings::default();
            settings.folders.clear();
            let found = agent_folders(present.iter().copied(), &settings);
            settings.folders.extend(found.into_iter().map(|folder| folder.path));
            let is_read = |path: &&str| settings.is_in_folders(path);
            assert!(
                present.iter().all(is_read) && is_read(&next) && !is_read(&other),
                "{:?}",
                settings.folders
            );
        }
    }
}
