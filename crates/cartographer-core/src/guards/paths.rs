//! Holds a path against a guard's globs.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::base::Globs;
use crate::base::globs::fits;

thread_local! {
    static COMPILED: RefCell<FxHashMap<String, Globs>> = RefCell::default();
}

/// Whether `path` matches as in `.gitignore`. The folder `vendor` matches `vendor/**`.
pub(super) fn is_match(glob: &str, path: &str) -> bool {
    // Compiling hundreds of globs would take longer than the whole check may.
    let lower = path.to_lowercase();
    let mut plain = glob.split(['[', '{', '\\']).next().unwrap_or("").split(['*', '?', '/']);
    plain.all(|part| part == "." || lower.contains(&part.to_lowercase()))
        && COMPILED.with_borrow_mut(|compiled| {
            let globs = compiled
                .entry(glob.to_owned())
                .or_insert_with(|| Globs::try_from(vec![glob.to_owned()]).unwrap_or_default());
            globs.is_match(path) || glob.ends_with("/**") && globs.is_match(&format!("{path}/a"))
        })
}

/// Whether `path`, which may be a shell's glob or a folder that goes whole, takes in what `glob` names.
pub(super) fn covers(path: &str, glob: &str, is_tree: bool) -> bool {
    let glob = glob.trim_start_matches("./").trim_start_matches('/');
    let is_above =
        is_tree && (path.is_empty() || glob.strip_prefix(path).is_some_and(|rest| rest.starts_with('/')));
    // A shell's `*` passes over hidden files.
    let is_hidden = |path: &str| crate::base::text::file_name(path).starts_with('.');
    is_above
        || path.contains('*')
            && !glob.contains('*')
            && is_hidden(path) == is_hidden(glob)
            && fits(glob.as_bytes(), path)
}

/// Whether a list, in which `!` excludes, has a glob that `matches`. One of exclusions alone has all the rest.
pub(super) fn is_listed(globs: &[String], matches: impl Fn(&str) -> bool) -> bool {
    let mut included = globs.iter().filter(|glob| !glob.starts_with('!')).peekable();
    (included.peek().is_none() || included.any(|glob| matches(glob)))
        && !globs.iter().filter_map(|glob| glob.strip_prefix('!')).any(&matches)
}
