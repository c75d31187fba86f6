//! Changes the user's settings files, in JSON or TOML, and keeps their comments and layout.

mod addition;
mod disk;
pub(crate) mod journal;
mod json;
mod layout;
mod toml;

use std::path::Path;

use cartographer_core::base::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use disk::{DISK_REMEDY, UserFile, hide_from_git, real};

const REMEDY: &str = "mend it, then try again";

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Syntax {
    #[default]
    Json,
    Toml,
}

impl Syntax {
    /// `name` is what the agent calls the file. A link's target may have any ending.
    pub(crate) fn of(name: &Path) -> Self {
        if name.extension().is_some_and(|extension| extension == "toml") { Self::Toml } else { Self::Json }
    }

    fn refusal(self, path: &Path, cause: &str) -> Error {
        let expected = match self {
            Self::Json => "a JSON object",
            Self::Toml => "valid TOML",
        };
        Error::new(format!("{} is not {expected}, so it is left alone: {cause}", path.display()), REMEDY)
    }

    fn parse(self, text: &str, path: &Path) -> Result<Value> {
        match self {
            Self::Json => json::parse(text),
            Self::Toml => toml::parse(text),
        }
        .map_err(|cause| self.refusal(path, &cause))
    }

    fn comments(self, text: &str) -> Vec<String> {
        match self {
            Self::Json => json::comments(text),
            Self::Toml => toml::comments(text),
        }
    }

    /// `text`, changed as little as possible so that it says `wanted`.
    fn saying(self, text: &str, wanted: &Value, path: &Path) -> Result<String> {
        if self.parse(text, path)? == *wanted {
            return Ok(text.to_owned());
        }
        let changed = match self {
            Self::Json => json::saying(text, wanted),
            Self::Toml => toml::saying(text, wanted),
        };
        let changed = self.with_comments_of(text, changed.map_err(|cause| self.refusal(path, &cause))?);
        // As where a key stands twice, and the wrong one was changed.
        if self.parse(&changed, path).ok().as_ref() != Some(wanted) {
            return Err(unexpected_shape(path));
        }
        Ok(changed)
    }

    /// Every comment is the user's. Those that went with a removed entry are put where the change begins.
    fn with_comments_of(self, before: &str, mut after: String) -> String {
        let mut lost = self.comments(before);
        for kept in self.comments(&after) {
            lost.iter().position(|comment| *comment == kept).into_iter().for_each(|at| _ = lost.remove(at));
        }
        let lines = before.split_inclusive('\n').zip(after.split_inclusive('\n'));
        let same = lines.take_while(|(old, new)| old == new && new.ends_with('\n'));
        let start = same.map(|(line, _)| line.len()).sum();
        let line_end = if before.contains("\r\n") { "\r\n" } else { "\n" };
        after.insert_str(start, &lost.into_iter().map(|comment| comment + line_end).collect::<String>());
        after
    }
}

fn unexpected_shape(path: &Path) -> Error {
    Error::new(format!("{} has an unexpected shape, so it is left alone", path.display()), REMEDY)
}

/// An empty object if there is no such file.
pub(crate) fn read(path: &Path) -> Result<Value> {
    Syntax::of(path).parse(&UserFile::read(path)?.text, path)
}

/// Changes a TOML file for good, unlike an edit through the journal. A new one begins with `preamble`.
pub(crate) fn edit_toml(
    path: &Path,
    preamble: &str,
    change: impl FnOnce(&mut toml_edit::DocumentMut),
) -> Result<()> {
    let file = UserFile::read(path)?;
    Syntax::Toml.parse(&file.text, path)?;
    let changed = toml::edited(&file.text, change).map_err(|cause| Syntax::Toml.refusal(path, &cause))?;
    file.write(&format!("{}{changed}", if file.exists() { "" } else { preamble }))
}
