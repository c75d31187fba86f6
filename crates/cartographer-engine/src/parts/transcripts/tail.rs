//! Follows one transcript as it grows, or one database as its sessions change.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::time::Instant;

use cartographer_core::base::Settings;
use cartographer_core::base::time::age;
use cartographer_core::catalog::{Catalog, TranscriptTables};
use cartographer_core::features::intake::{self, BreachFinder};
use cartographer_core::guards::Step;
use cartographer_core::read::rules::Rules;
use cartographer_core::read::transcript::{FileKind, Heard, Session, Storage};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::database::Database;
use super::lines::Lines;
use super::listing::{Stamp, stamp};
use super::machine::Machine;
use super::records::{Position, RecordReader, Skipped};
use crate::parts::actions::ActionIndex;
use crate::parts::projects::Projects;

/// A plain log's last line is taken without its line end once the file has been still this long.
const REST_SECONDS: i64 = 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Tail {
    position: Position,
    fingerprint: String,
    /// The length of its file in the index of actions.
    indexed: u64,
    /// For a database, the version of each session that has been read.
    versions: BTreeMap<String, String>,
    /// The file when it was last read to its end.
    pub(super) seen: Option<Stamp>,
    pub(super) long_lines: usize,
    pub(super) undecodable_lines: usize,
    /// It belongs to a project that the settings leave out.
    pub(super) is_excluded: bool,
    /// Why it could not be read.
    pub(super) problem: Option<String>,
}

/// One turn at reading one file, and where what is heard goes.
pub(super) struct Turn<'a> {
    pub(super) path: &'a Path,
    /// How the catalog knows that path.
    pub(super) key: &'a str,
    pub(super) rules: &'a Rules,
    pub(super) settings: &'a Settings,
    pub(super) breaches: BreachFinder<'a>,
    pub(super) projects: &'a Projects<'a>,
    pub(super) catalog: &'a mut Catalog,
    pub(super) actions: ActionIndex<'a>,
    /// Those that the index has yet to get.
    pub(super) steps: Vec<Step>,
    pub(super) deadline: Instant,
    pub(super) signals: &'a mut usize,
}

impl Turn<'_> {
    /// `false` if the session has turned out to be of a project that is left out.
    fn take(
        &mut self,
        session: &mut Session,
        heard: Heard,
        kind: FileKind,
        modified: Timestamp,
        has_grown: bool,
    ) -> bool {
        let projects = &self.settings.sessions.projects;
        // A plain log does not say where it worked, so its own place has to.
        let by_place = kind.is_prose().then(|| projects.iter().any(|project| self.path.starts_with(project)));
        let is_wanted = session.is_in(projects).or(by_place);
        if is_wanted == Some(true) && heard.is_activity {
            if has_grown || heard.at.is_none() {
                session.grew_at = Some(modified);
            }
            // A prompt is filed under its project, which a vanished folder shows only by what the session says.
            if heard.is_prompt() && session.prompts() == 1 {
                self.projects.settle(session);
            }
            let logged = self.catalog.unlogged().len();
            self.steps.extend(intake::take_heard(
                self.catalog,
                self.rules,
                self.breaches,
                self.key,
                session,
                heard,
                modified,
            ));
            *self.signals += self.catalog.unlogged().len() - logged;
        }
        is_wanted != Some(false)
    }
}

impl Tail {
    /// Reads what is new. `true` if it reached the end.
    pub(super) fn follow(&mut self, turn: &mut Turn<'_>) -> io::Result<bool> {
        let stamp = stamp(turn.path)?;
        match FileKind::of(turn.path).filter(|_| !self.is_excluded && turn.path.is_file()) {
            None => Ok(true),
            Some(kind) if kind.storage() == Storage::Database => self.follow_database(turn, kind, stamp),
            Some(kind) => {
                let known = turn.catalog.transcripts.sessions.remove(turn.key);
                let mut session = known.unwrap_or_else(|| Session::at(turn.path, &Machine::Whole));
                turn.catalog
                    .facts
                    .window_of(&session.id)
                    .into_iter()
                    .for_each(|window| session.state_window(window));
                let mut followed = self.follow_lines(turn, &mut session, kind, stamp);
                if !self.is_excluded {
                    let indexed = turn.actions.extend(
                        turn.key,
                        self.indexed,
                        &session,
                        &std::mem::take(&mut turn.steps),
                    );
                    followed = indexed.map(|length| self.indexed = length).and(followed);
                    turn.projects.settle(&session);
                    turn.catalog.transcripts.sessions.insert(turn.key.to_owned(), session);
                }
                followed
            }
        }
    }

    fn follow_lines(
        &mut self,
        turn: &mut Turn<'_>,
        session: &mut Session,
        kind: FileKind,
        stamp: Stamp,
    ) -> io::Result<bool> {
        let (_, modified) = stamp;
        let mut lines = Lines::open(turn.path)?;
        if self.position.offset > 0 && lines.fingerprint(self.position.offset)? != self.fingerprint {
            *self = Self::default();
            *session = Session::at(turn.path, &Machine::Whole);
        }
        lines.go_to(self.position.offset)?;
        let is_at_rest = age(modified, Timestamp::now()) >= REST_SECONDS;
        let mut reader = RecordReader {
            lines,
            kind,
            rules: turn.rules,
            settings: turn.settings,
            position: self.position,
            is_at_rest,
        };
        // Any other file would have to be unpacked again for each turn.
        let may_pause = kind.storage() == Storage::Lines;
        let mut has_reached_end = true;
        while !self.is_excluded
            && let Some(line) = reader.next(session)?
        {
            self.position = reader.position;
            match line {
                Err(Skipped::TooLong) => self.long_lines += 1,
                Err(Skipped::Undecodable) => self.undecodable_lines += 1,
                Ok(heard) => {
                    self.is_excluded = !turn.take(session, heard, kind, modified, self.seen.is_some())
                }
            }
            if may_pause && Instant::now() >= turn.deadline && !reader.lines.is_at_end()? {
                has_reached_end = false;
                break;
            }
        }
        self.position = reader.position;
        self.fingerprint = reader.lines.fingerprint(self.position.offset)?;
        // A last line that was held back is looked at again, even if the file stays as it is.
        if !has_reached_end || self.is_excluded || self.position.offset >= reader.lines.length()? {
            self.seen = has_reached_end.then_some(stamp);
        }
        Ok(has_reached_end)
    }

    /// Hearing a record twice changes nothing, so a session that has changed is read from its start.
    fn follow_database(&mut self, turn: &mut Turn<'_>, kind: FileKind, stamp: Stamp) -> io::Result<bool> {
        let database = Database::open(turn.path)?;
        let sessions = database
            .sessions()?
            .ok_or_else(|| io::Error::other("it has the tables of no agent that is known"))?;
        for (id, _) in self.versions.extract_if(.., |id, _| !sessions.contains_key(id)) {
            turn.catalog.transcripts.sessions.remove(&TranscriptTables::session_key(turn.key, &id));
        }
        for (id, stored) in &sessions {
            if self.versions.get(id) == Some(&stored.version) {
                continue;
            }
            let mut session = Session::named(id);
            let is_wanted = database.records(id, stored)?.iter().all(|line| {
                let heard = session.read_line(kind, line, turn.rules, turn.settings);
                turn.take(&mut session, heard, kind, stamp.1, false)
            });
            let steps = std::mem::take(&mut turn.steps);
            if is_wanted {
                let key = TranscriptTables::session_key(turn.key, id);
                turn.actions.extend(&key, 0, &session, &steps)?;
                turn.projects.settle(&session);
                turn.catalog.transcripts.sessions.insert(key, session);
            }
            self.versions.insert(id.clone(), stored.version.clone());
            if Instant::now() >= turn.deadline {
                return Ok(false);
            }
        }
        self.seen = Some(stamp);
        Ok(true)
    }
}
