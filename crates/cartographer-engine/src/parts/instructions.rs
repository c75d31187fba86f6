//! The instruction files that agents load by themselves.

use std::path::{Path, PathBuf};

use cartographer_core::base::text::decode;
use cartographer_core::read::instructions::{imports, rules_in};

use crate::os::files;
use crate::os::options::absolute;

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
