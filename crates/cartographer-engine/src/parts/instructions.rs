//! The instruction files that agents load by themselves.

use std::path::{Path, PathBuf};
use std::time::Duration;

use cartographer_core::base::text::decode;
use cartographer_core::features::intake::WrittenRule;
use cartographer_core::model::project::Project;
use cartographer_core::read::instructions::{
    Instruction, imports, paths_in, remembered_correction, rules_in,
};
use jiff::Timestamp;

use crate::os::git::Git;
use crate::os::options::absolute;
use crate::os::{clock, files};

/// Claude Code follows imports this deep.
const DEEPEST_IMPORT: usize = 5;

/// Adds the file at `path` with its text, and those that it imports.
pub(crate) fn collect(path: &Path, depth: usize, found: &mut Vec<(PathBuf, String)>) {
    let Ok(real) = path.canonicalize() else { return };
    let is_new = found.iter().all(|(known, _)| *known != real);
    let Some(text) = is_new.then(|| decode(&files::read_regular(&real)?)).flatten() else { return };
    found.push((real, text.clone()));
    for name in imports(&text).filter(|_| depth < DEEPEST_IMPORT) {
        let imported =
            if name.starts_with('~') { absolute(name.as_ref()) } else { path.with_file_name("").join(name) };
        collect(&imported, depth + 1, found);
    }
}

/// The rules and the exported facts in the files with `names`, as one text.
pub(crate) fn loaded(top: &Path, names: &[PathBuf]) -> String {
    let mut found = Vec::new();
    names.iter().for_each(|name| collect(&top.join(name), 0, &mut found));
    found
        .iter()
        .flat_map(|(_, text)| rules_in(text).into_iter().map(|rule| rule.text).chain([text.clone()]))
        .collect::<Vec<_>>()
        .join("\n")
}

const NAMES: [&str; 4] = ["CLAUDE.md", "AGENTS.md", "GEMINI.md", "CLAUDE.local.md"];
const FILES: [&str; 2] = [".claude/CLAUDE.md", ".github/copilot-instructions.md"];
/// Each with the ending of the files that count there.
const FOLDERS: [(&str, &str); 3] =
    [(".claude/rules", ".md"), (".cursor/rules", ".mdc"), (".github/instructions", ".instructions.md")];
const GIT_LIMIT: Duration = Duration::from_secs(20);

fn files_under(folder: &Path, ending: &str, depth: usize) -> Vec<PathBuf> {
    let below = |path: PathBuf| {
        if path.is_dir() && depth > 0 { files_under(&path, ending, depth - 1) } else { vec![path] }
    };
    files::list(folder)
        .into_iter()
        .flat_map(below)
        .filter(|path| files::name(path).ends_with(ending))
        .collect()
}

fn agent_folder(variable: &str, usual: &str) -> PathBuf {
    std::env::var_os(variable)
        .filter(|path| !path.is_empty())
        .map_or_else(|| absolute(&Path::new("~").join(usual)), PathBuf::from)
}

/// When each line was last changed, as far as git knows.
fn line_times(path: &Path) -> Vec<Timestamp> {
    let blame = Git::new(&path.with_file_name(""), GIT_LIMIT)
        .args(["blame", "--line-porcelain", "-w", "-M", "--"])
        .args([files::name(path).to_string()])
        .run();
    let text = String::from_utf8_lossy(&blame.unwrap_or_default()).into_owned();
    text.lines()
        .filter_map(|line| Timestamp::from_second(line.strip_prefix("author-time ")?.parse().ok()?).ok())
        .collect()
}

/// The rules in `found`. `top` is their project's root.
fn rules_of(
    found: Vec<(PathBuf, String)>,
    top: Option<&Path>,
    read: impl Fn(&str) -> Vec<Instruction>,
    is_remembered: bool,
) -> Vec<WrittenRule> {
    let home = absolute("~".as_ref());
    let mut rules = Vec::new();
    for (path, text) in found {
        let inside = top.and_then(|top| path.strip_prefix(top).ok());
        let file = inside
            .map(Path::to_owned)
            .or_else(|| Some(Path::new("~").join(path.strip_prefix(&home).ok()?)))
            .unwrap_or(path.clone());
        let folder = inside
            .filter(|_| NAMES.contains(&&*files::name(&path)))
            .and_then(Path::parent)
            .filter(|folder| !["", ".claude"].contains(&&*folder.to_string_lossy()));
        let paths = folder.map_or_else(|| paths_in(&text), |folder| vec![format!("{}/**", folder.display())]);
        let (times, modified) =
            (line_times(&path), path.metadata().map(|file| clock::modified(&file)).unwrap_or_default());
        for rule in read(&text) {
            let since =
                times.iter().take(rule.lines.1).skip(rule.lines.0 - 1).max().copied().unwrap_or(modified);
            rules.push(WrittenRule::new(rule, &file.to_string_lossy(), &paths, since, is_remembered));
        }
    }
    rules
}

fn read_all(paths: impl IntoIterator<Item = PathBuf>) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    paths.into_iter().for_each(|path| collect(&path, 0, &mut found));
    found
}

/// Claude Code names a project's folder by its path, with a dash for all but letters and digits.
fn memory_folder(project: &Project) -> PathBuf {
    let name = project.top().to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    agent_folder("CLAUDE_CONFIG_DIR", ".claude").join("projects").join(name).join("memory")
}

fn remembered_in(folders: impl IntoIterator<Item = PathBuf>) -> Vec<WrittenRule> {
    let notes = folders.into_iter().flat_map(|folder| files_under(&folder, ".md", 0));
    rules_of(read_all(notes), None, |text| remembered_correction(text).into_iter().collect(), true)
}

/// The rules in the instruction files of `project`, and the corrections that Claude Code remembers there.
pub fn written_rules(project: &Project) -> Vec<WrittenRule> {
    let top = project.top();
    let listed = Git::new(top, GIT_LIMIT)
        .args(["ls-files", "-z", "--"])
        .args(NAMES.map(|name| format!("*/{name}")))
        .run()
        .unwrap_or_default();
    let listed = String::from_utf8_lossy(&listed).into_owned();
    let named =
        NAMES.into_iter().chain(FILES).chain(listed.split_terminator('\0')).map(|name| top.join(name));
    let mut found = read_all(
        named.chain(FOLDERS.iter().flat_map(|(folder, ending)| files_under(&top.join(folder), ending, 3))),
    );
    // A repository's file may link to or import anything on this machine, and what is read here can go to a reader.
    found.retain(|(path, _)| path.starts_with(top));
    [rules_of(found, Some(top), rules_in, false), remembered_in([memory_folder(project)])].concat()
}

/// The rules in the user's own files, and the corrections that Claude Code remembers for folders that none of `known` is.
pub fn own_written_rules(known: &[Project]) -> Vec<WrittenRule> {
    let (claude, copilot) =
        (agent_folder("CLAUDE_CONFIG_DIR", ".claude"), agent_folder("COPILOT_HOME", ".copilot"));
    let named = [
        claude.join("CLAUDE.md"),
        agent_folder("CODEX_HOME", ".codex").join("AGENTS.md"),
        agent_folder("GEMINI_CLI_HOME", "").join(".gemini/GEMINI.md"),
        copilot.join("copilot-instructions.md"),
    ];
    let listed = [
        files_under(&claude.join("rules"), ".md", 3),
        files_under(&copilot.join("instructions"), ".instructions.md", 3),
    ];
    let placed: Vec<PathBuf> = known.iter().map(memory_folder).collect();
    let unplaced = files::list(&claude.join("projects"))
        .into_iter()
        .map(|folder| folder.join("memory"))
        .filter(|folder| !placed.contains(folder));
    [
        rules_of(read_all(named.into_iter().chain(listed.concat())), None, rules_in, false),
        remembered_in(unplaced),
    ]
    .concat()
}
