//! Lists of globs over bridge paths.

use std::fmt;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};

/// Matches bridge paths against globs; a folder stands for everything in it.
pub(crate) fn path_set(patterns: &[String]) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let pattern = pattern.trim_matches('/');
        for glob in [pattern.to_owned(), format!("{pattern}/**")] {
            set.add(GlobBuilder::new(&glob).case_insensitive(true).literal_separator(true).build()?);
        }
    }
    set.build()
}

/// Whether `name` is `pattern`, in any letter case, where `*` stands for any text.
pub(crate) fn fits(name: &[u8], pattern: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return name.eq_ignore_ascii_case(pattern.as_bytes());
    };
    let Some((head, mut name)) = name.split_at_checked(start.len()) else { return false };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    for part in middle.split('*').filter(|part| !part.is_empty()) {
        let Some(at) = name.windows(part.len()).position(|text| text.eq_ignore_ascii_case(part.as_bytes()))
        else {
            return false;
        };
        name = &name[at + part.len()..];
    }
    head.eq_ignore_ascii_case(start.as_bytes())
        && name.len().checked_sub(end.len()).is_some_and(|at| name[at..].eq_ignore_ascii_case(end.as_bytes()))
}

/// Whether `path` is, or lies in, an entry of `folders`. Only `*` is special there, so `[id]` stays a folder's name.
pub(crate) fn lies_in(path: &str, folder: &str) -> bool {
    let mut names = path.split('/');
    let mut patterns = folder.split('/').filter(|pattern| !matches!(*pattern, "" | "."));
    patterns.all(|pattern| names.next().is_some_and(|name| fits(name.as_bytes(), pattern)))
}

/// Globs as `.gitignore` has them: one without a slash inside matches at any depth.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Globs {
    patterns: Vec<String>,
    set: GlobSet,
}

impl Globs {
    /// Whether `path`, or a folder that it lies in, matches any.
    pub fn is_match(&self, path: &str) -> bool {
        self.set.is_match(path)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }
}

impl TryFrom<Vec<String>> for Globs {
    type Error = String;

    fn try_from(patterns: Vec<String>) -> Result<Self, String> {
        let placed = |pattern: &String| match pattern.trim_end_matches('/') {
            anchored if anchored.contains('/') => anchored.trim_start_matches("./").to_owned(),
            anywhere => format!("**/{anywhere}"),
        };
        let set =
            path_set(&patterns.iter().map(placed).collect::<Vec<_>>()).map_err(|error| error.to_string())?;
        Ok(Self { patterns, set })
    }
}

impl From<Globs> for Vec<String> {
    fn from(globs: Globs) -> Self {
        globs.patterns
    }
}

impl PartialEq for Globs {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

impl fmt::Debug for Globs {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.patterns.fmt(out)
    }
}
