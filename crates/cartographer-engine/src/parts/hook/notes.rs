//! What the hooks remember of one context, between their processes.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cartographer_core::base::Id;
use cartographer_core::base::time::{DAY, HOUR, age};
use cartographer_core::guards::Duties;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::spare;
use crate::os::home::Home;
use crate::os::{clock, files};

pub(super) const FOLDER: &str = "contexts";
/// Agents delete their transcripts after this long, and then nothing resumes a session.
const KEPT_FOR: i64 = 30 * DAY;
/// An agent makes several calls at once.
const LOCK_PATIENCE: Duration = Duration::from_millis(500);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Notes {
    pub(super) crew: Option<String>,
    pub(super) briefed_at: Option<Timestamp>,
    pub(super) window: Option<u64>,
    /// The crew member that the session log has been told of.
    pub(super) bound_to: Option<String>,
    /// The compaction that began the context which has been told to write its handoff.
    pub(super) nudged_in: Option<Timestamp>,
    /// How long the transcript was at the last prompt.
    pub(super) transcript_bytes: u64,
    /// The facts whose words this context has been given.
    pub(super) told: BTreeSet<Id>,
    /// What the session's calls have made it owe, as far as hooks saw them.
    pub(super) duties: Duties,
    /// Counts those calls, to give each a name.
    pub(super) calls: u64,
    /// What the end of a turn was last held for.
    pub(super) held_for: Option<Id>,
    /// The present turn has been held, and the client has handed that back as a prompt.
    pub(super) is_held: bool,
    /// The offences of the call that was last refused, and those that the operator has let through once.
    pub(super) refused: Vec<Refused>,
    pub(super) allowed: Vec<Refused>,
    /// The guards that the operator has opened until the session ends.
    pub(super) opened: BTreeSet<Id>,
    /// The guards whose warning this context has been given.
    pub(super) warned: BTreeSet<Id>,
    /// What `automap keep` would keep.
    pub(super) offer: Option<super::Offer>,
    /// When that offer was kept.
    pub(super) kept: Option<jiff::Timestamp>,
    pub(super) has_offered_this_turn: bool,
}

/// One guard that has stopped a call.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Refused {
    pub(super) fact: Id,
    pub(super) guard: Id,
    pub(super) mark: Id,
    /// The guard in words.
    pub(super) words: String,
}

/// Whether the operator has yet to hear of `trouble` in this session today, or without a session in this hour.
/// `owner` is the state folder, or else any path of this user's.
pub(crate) fn is_first_mention(owner: &Path, session: &str, trouble: &str) -> bool {
    let period = clock::now().as_second() / if session.is_empty() { HOUR } else { DAY };
    is_first(owner, Id::of("trouble", &[session, trouble, &period.to_string()]))
}

/// Whether `what` has not come up in the last month. Where no mark can be left, it is always so.
pub(super) fn is_first(owner: &Path, what: Id) -> bool {
    let mark = owner.join(FOLDER).join(what.to_string());
    let _ = std::fs::create_dir(owner.join(FOLDER));
    // The mark is an empty file, for which even a full disk mostly has room.
    let leave = |path: &Path| match File::create_new(path) {
        Ok(_) => Some(true),
        Err(error) => (error.kind() == ErrorKind::AlreadyExists).then_some(false),
    };
    leave(&mark).or_else(|| leave(&spare::prepared(&mark)?)).unwrap_or(true)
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

    /// A spare copy is the later one, since it goes when the state folder takes a write again.
    pub(super) fn read(&self) -> Notes {
        let spare = spare::existing(&self.path).and_then(|path| files::load(&path));
        spare.or_else(|| files::load(&self.path)).unwrap_or_default()
    }

    /// A change that cannot be kept still gives its result: a reminder had better come twice than never.
    pub(super) fn edit<T>(&self, change: impl FnOnce(&mut Notes) -> T) -> T {
        let _ = self.path.parent().map(files::private_folder);
        let _lock = files::lock(&self.path, LOCK_PATIENCE);
        let before = self.read();
        let mut notes = before.clone();
        let result = change(&mut notes);
        if notes != before {
            // In place, since the file is its own lock.
            let write = |path: &Path| std::fs::write(path, serde_json::to_vec(&notes)?);
            if write(&self.path).is_ok() {
                spare::existing(&self.path).map(std::fs::remove_file);
            } else {
                spare::prepared(&self.path).map(|path| write(&path));
            }
        }
        result
    }

    /// Deletes old notes, once a day.
    pub(super) fn sweep(home: &Home) {
        if !is_first(&home.state, Id::of("sweep", &[&(clock::now().as_second() / DAY).to_string()])) {
            return;
        }
        let is_old = |path: &PathBuf| {
            path.metadata().is_ok_and(|file| age(clock::modified(&file), Timestamp::now()) > KEPT_FOR)
        };
        files::list(&home.state.join(FOLDER))
            .into_iter()
            .filter(is_old)
            .for_each(|path| drop(files::remove(&path)));
    }
}
