//! Reads a transcript outside the catalog, and keeps nothing.

use std::io;
use std::ops::ControlFlow;
use std::path::Path;

use cartographer_core::base::Settings;
use cartographer_core::read::rules::Rules;
use cartographer_core::read::transcript::{FileKind, Heard, Session, Storage};

use super::{Database, Lines, Machine, Position, Reader};

/// The end of a transcript that is looked at while an agent waits.
const LOOK_BACK_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy)]
pub(crate) struct TranscriptEnd<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) settings: &'a Settings,
}

type Listen<'a> = &'a mut dyn FnMut(&Session, &Heard) -> ControlFlow<()>;

impl TranscriptEnd<'_> {
    /// The session as the end of its transcript shows it. One that cannot be read is empty, and the agent goes on.
    pub(crate) fn at_end(self, path: &Path, mut listen: impl FnMut(&Session, &Heard)) -> Session {
        let mut session = Session::at(path, &Machine::Whole);
        if let Some(kind) =
            FileKind::of(path).filter(|kind| kind.storage() == Storage::Lines && path.is_file())
        {
            let _ = self.read_lines(path, kind, LOOK_BACK_BYTES, &mut session, &mut |session, heard| {
                listen(session, heard);
                ControlFlow::Continue(())
            });
        }
        session
    }

    /// Every record of every session in the file, until `listen` has had enough.
    pub(crate) fn at_whole(self, path: &Path, listen: Listen<'_>) -> io::Result<()> {
        let Some(kind) = FileKind::of(path) else { return Ok(()) };
        if kind.storage() != Storage::Database {
            return self.read_lines(path, kind, u64::MAX, &mut Session::at(path, &Machine::Whole), listen);
        }
        let database = Database::open(path)?;
        for (id, stored) in database.sessions()?.iter().flatten() {
            let mut session = Session::named(id);
            for line in database.records(id, stored)? {
                let heard = session.read_line(kind, &line, self.rules, self.settings);
                if listen(&session, &heard).is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn read_lines(
        self,
        path: &Path,
        kind: FileKind,
        last_bytes: u64,
        session: &mut Session,
        listen: Listen<'_>,
    ) -> io::Result<()> {
        let mut lines = Lines::open(path)?;
        let offset = lines.length()?.saturating_sub(last_bytes);
        lines.go_to(offset)?;
        let position = Position { offset, is_mid_line: offset > 0 };
        let mut reader =
            Reader { lines, kind, rules: self.rules, settings: self.settings, position, is_at_rest: true };
        while let Some(line) = reader.next(session)? {
            if line.is_ok_and(|heard| listen(session, &heard).is_break()) {
                break;
            }
        }
        Ok(())
    }
}
