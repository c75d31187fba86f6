//! Keeps the facts in a marked block of an instruction file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cartographer_core::base::{Error, Explain, Id, Result};
use cartographer_core::guards::ActiveFact;
use cartographer_core::model::project::Project;
use cartographer_core::views::export::with_block;
use serde::{Deserialize, Serialize};

use super::verdicts::rulebook;
use crate::os::home::Home;
use crate::os::{clock, files};

/// The exports that are kept current.
const FILE: &str = "exports.json";

/// Which facts go into a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Export {
    /// The project whose facts join the general ones.
    pub project: Project,
    /// Also the facts that hold for this crew member alone.
    pub crew: Option<String>,
}

fn kept(home: &Home) -> BTreeMap<PathBuf, Export> {
    files::load(&home.state.join(FILE)).unwrap_or_default()
}

impl Export {
    /// Gives the facts in the block, and whether the file has changed.
    pub fn write(&self, home: &Home, path: &Path) -> Result<(Vec<Id>, bool)> {
        let rulebook = rulebook(home)?;
        let holds = |fact: &&ActiveFact| {
            fact.holds_in(|| &self.project)
                && fact.holds_for(self.crew.as_deref(), &home.settings, clock::now())
        };
        let facts: Vec<&ActiveFact> = rulebook.facts().iter().filter(holds).collect();
        let before = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => String::new(),
            read => read.explain(
                format!("cannot read {}", path.display()),
                "check its permissions, and save it as UTF-8",
            )?,
        };
        let (mark, text) = before.split_at(if before.starts_with('\u{feff}') { 3 } else { 0 });
        let after = with_block(text, &facts)
            .map_err(|error| Error::new(format!("{}: {error}", path.display()), &error.remedy))?;
        if after != text {
            files::replace(path, format!("{mark}{after}").as_bytes())?;
        }
        Ok((facts.iter().map(|fact| fact.id).collect(), after != text))
    }

    /// Has `path` written again whenever the facts change, for as long as it has the block.
    pub fn keep_current(self, home: &Home, path: PathBuf) -> Result<()> {
        let mut all = kept(home);
        all.insert(path, self);
        files::save(&home.state.join(FILE), &all)
    }
}

pub(crate) fn refresh(home: &Home) -> Result<()> {
    let has_block = |path: &Path| {
        std::fs::read_to_string(path).is_ok_and(|text| text.contains("`automap export` rewrites this block"))
    };
    let results: Vec<_> = kept(home)
        .iter()
        .filter(|(path, _)| has_block(path))
        .map(|(path, export)| export.write(home, path))
        .collect();
    results.into_iter().try_for_each(|result| result.map(drop))
}
