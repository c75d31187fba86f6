//! Follows one transcript as it grows.

use std::io;
use std::path::Path;
use std::time::Instant;

use cartographer_core::time::age;
use cartographer_core::transcript::{FileKind, Heard, Session};
use cartographer_core::{Rules, Settings};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::lines::Lines;
use super::reader::{Position, Reader, Skipped};
use crate::{clock, files};

/// A plain log's last line is taken without its line end once the file has been still this long.
const REST_SECONDS: i64 = 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Tail {
    position: Position,
    fingerprint: String,
    /// The file's length and time when it was last read to its end.
    pub(super) seen: Option<(u64, Timestamp)>,
    pub(super) long_lines: usize,
    pub(super) undecodable_lines: usize,
    /// It belongs to a project that the settings leave out.
    pub(super) is_excluded: bool,
    /// Why it could not be read.
    pub(super) problem: Option<String>,
}

/// A session that goes by its file's name until a record gives its id.
pub(super) fn session_for(path: &Path) -> Session {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    // Plain logs in two folders often share a name.
    let folder =
        path.parent().map(files::name).filter(|_| FileKind::of(path).is_some_and(FileKind::is_prose));
    Session::named(&folder.map_or_else(|| stem.to_string(), |folder| format!("{folder}/{stem}")))
}

impl Tail {
    /// Gives `take` each new line in which somebody did something, with the file's time. `true` if it reached the end.
    pub(super) fn follow(
        &mut self,
        path: &Path,
        session: &mut Session,
        rules: &Rules,
        settings: &Settings,
        deadline: Instant,
        mut take: impl FnMut(&Session, Heard, Timestamp),
    ) -> io::Result<bool> {
        let metadata = std::fs::metadata(path)?;
        let Some(kind) = FileKind::of(path).filter(|_| !self.is_excluded && metadata.is_file()) else {
            return Ok(true);
        };
        let modified = clock::modified(&metadata);
        let mut lines = Lines::open(path)?;
        if self.position.offset > 0 && lines.fingerprint(self.position.offset)? != self.fingerprint {
            *self = Self::default();
            *session = session_for(path);
        }
        lines.go_to(self.position.offset)?;
        let is_at_rest = age(modified, Timestamp::now()) >= REST_SECONDS;
        let mut reader = Reader { lines, kind, rules, settings, position: self.position, is_at_rest };
        let projects = if kind.is_prose() { &[][..] } else { &settings.sessions.projects };
        let is_wanted = |session: &Session| {
            projects.is_empty()
                || session.project.as_ref().is_some_and(|folder| {
                    projects.iter().any(|project| Path::new(folder).starts_with(project))
                })
        };
        let mut has_reached_end = true;
        while !self.is_excluded
            && let Some(line) = reader.next(session)?
        {
            self.position = reader.position;
            match line {
                Err(Skipped::TooLong) => self.long_lines += 1,
                Err(Skipped::Undecodable) => self.undecodable_lines += 1,
                Ok(_) if !is_wanted(session) => self.is_excluded = session.project.is_some(),
                Ok(heard) if heard.is_activity => {
                    if self.seen.is_some() || heard.at.is_none() {
                        session.grew_at = Some(modified);
                    }
                    take(session, heard, modified);
                }
                Ok(_) => {}
            }
            if Instant::now() >= deadline && !reader.lines.is_at_end()? {
                has_reached_end = false;
                break;
            }
        }
        self.position = reader.position;
        self.fingerprint = reader.lines.fingerprint(self.position.offset)?;
        // A last line that was held back is looked at again, even if the file stays as it is.
        if !has_reached_end || self.is_excluded || self.position.offset >= reader.lines.length()? {
            self.seen = has_reached_end.then_some((metadata.len(), modified));
        }
        Ok(has_reached_end)
    }
}
