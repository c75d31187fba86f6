//! What the hooks remember of one context, between their processes.

use std::collections::BTreeSet;
use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::time::Duration;

use cartographer_core::Id;
use cartographer_core::guard::Debt;
use cartographer_core::time::{DAY, age};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::home::Home;
use crate::{clock, files};

const FOLDER: &str = "contexts";
/// Agents delete their transcripts after this long, and then nothing resumes a session.
const KEPT_FOR: i64 = 30 * DAY;
/// An agent makes several calls at once.
const LOCK_PATIENCE: Duration = Duration::from_millis(200);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Notes {
    pub(super) crew: Option<String>,
    pub(super) briefed_at: Option<Timestamp>,
    /// The facts whose words this context has been given.
    pub(super) told: BTreeSet<Id>,
    /// What the present turn owes.
    pub(super) debts: Vec<Debt>,
    /// The transcript's last edit when the end of a turn was last held.
    pub(super) held_after: Option<String>,
}

pub(super) struct Notebook {
    path: PathBuf,
}

impl Notebook {
    /// A subagent has a context of its own.
    pub(super) fn of(home: &Home, session: &str, subagent: Option<&str>) -> Self {
        Self {
            path: home
                .state
                .join(FOLDER)
                .join(Id::of("context", &[session, subagent.unwrap_or("")]).to_string()),
        }
    }

    pub(super) fn read(&self) -> Notes {
        files::load(&self.path).unwrap_or_default()
    }

    /// `None` if the change could not be kept.
    pub(super) fn edit<T>(&self, change: impl FnOnce(&mut Notes) -> T) -> Option<T> {
        files::private_folder(self.path.parent()?).ok()?;
        let mut file = files::lock(&self.path, LOCK_PATIENCE).ok()??;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let before: Notes = serde_json::from_slice(&bytes).unwrap_or_default();
        let mut notes = before.clone();
        let result = change(&mut notes);
        if notes != before {
            let bytes = serde_json::to_vec(&notes).ok()?;
            file.rewind()
                .and_then(|()| file.write_all(&bytes))
                .and_then(|()| file.set_len(bytes.len() as u64))
                .ok()?;
        }
        Some(result)
    }

    pub(super) fn sweep(home: &Home) {
        let is_old = |path: &PathBuf| {
            path.metadata().is_ok_and(|file| age(clock::modified(&file), Timestamp::now()) > KEPT_FOR)
        };
        files::list(&home.state.join(FOLDER))
            .into_iter()
            .filter(is_old)
            .for_each(|path| drop(files::remove(&path)));
    }
}
