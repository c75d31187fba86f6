//! A ledger or memory file that changed without an operation.

use cartographer_core::base::text::file_name;
use cartographer_core::base::{Id, ObjectId};
use cartographer_core::model::alert::{Alert, AlertKind};
use cartographer_core::model::fact::MEMORY_FOLDER;
use cartographer_core::model::ledger::LEDGER_FOLDER;
use serde::{Deserialize, Serialize};

use crate::os::files::is_under;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Tampering {
    Edited,
    Added,
    Removed,
}

/// A ledger or memory file that changed without an operation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Breach {
    /// Its path in the bridge.
    pub path: String,
    pub(super) change: Tampering,
    /// `None` for a change that is only in the work tree.
    pub commit: Option<ObjectId>,
    /// The author of that commit.
    pub author: Option<String>,
    /// The fact in force that the file is of.
    pub fact: Option<Id>,
}

impl std::fmt::Display for Breach {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let change = match self.change {
            Tampering::Edited => "edited",
            Tampering::Added => "added",
            Tampering::Removed => "removed",
        };
        write!(out, "{} was {change} without an operation, ", self.path)?;
        match self.commit.zip(self.author.as_deref()) {
            Some((commit, author)) => write!(out, "in commit {} by {author}", commit.short()),
            None => write!(out, "in the work tree"),
        }
    }
}

pub(super) fn is_ledger_file(path: &str) -> bool {
    path.strip_prefix(LEDGER_FOLDER).is_some_and(|rest| rest.rfind('/') == Some(0) && rest.ends_with(".json"))
}

pub(super) fn is_memory_file(path: &str) -> bool {
    is_under(path, MEMORY_FOLDER) && !file_name(path).starts_with('.')
}

pub(super) fn alerts(breaches: &[Breach]) -> Vec<Alert> {
    const REMEDY: &str = "`automap memory restore` puts it back; `automap memory accept` makes it the truth";
    let described: Vec<String> = breaches.iter().map(Breach::to_string).collect();
    let alert = match breaches {
        [only] => Some(Alert::new(AlertKind::Integrity, &described[0], &described[0], REMEDY).at(&only.path)),
        _ => {
            Alert::gathering(AlertKind::Integrity, "file", "changed without an operation", &described, REMEDY)
        }
    };
    Vec::from_iter(alert)
}
