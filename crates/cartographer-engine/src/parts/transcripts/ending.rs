//! Reads the end of a transcript outside the catalog, and keeps nothing.

use std::io;
use std::path::Path;

use cartographer_core::base::Settings;
use cartographer_core::read::rules::Rules;
use cartographer_core::read::transcript::{FileKind, Heard, Session, Storage};

use super::{Lines, Machine, Position, RecordReader};

/// How much is looked at while an agent waits.
const LOOK_BACK_BYTES: u64 = 4 << 20;
/// Enough to hold an agent's last answer.
const LEAST_BYTES: u64 = 128 << 10;

#[derive(Clone, Copy)]
pub(crate) struct TranscriptEnd<'a> {
    rules: &'a Rules,
    settings: &'a Settings,
    bytes: u64,
}

impl<'a> TranscriptEnd<'a> {
    pub(crate) fn long(rules: &'a Rules, settings: &'a Settings) -> Self {
        Self { rules, settings, bytes: LOOK_BACK_BYTES }
    }

    pub(crate) fn within(self, bytes: u64) -> Self {
        Self { bytes: bytes.clamp(LEAST_BYTES, self.bytes), ..self }
    }

    /// The session as the end of its transcript shows it. One that cannot be read is empty, and the agent goes on.
    pub(crate) fn read(self, path: &Path, listen: impl FnMut(&Session, &Heard)) -> Session {
        let mut session = Session::at(path, &Machine::Whole);
        if let Some(kind) =
            FileKind::of(path).filter(|kind| kind.storage() == Storage::Lines && path.is_file())
        {
            let _ = self.read_lines(path, kind, &mut session, listen);
        }
        session
    }

    fn read_lines(
        self,
        path: &Path,
        kind: FileKind,
        session: &mut Session,
        mut listen: impl FnMut(&Session, &Heard),
    ) -> io::Result<()> {
        let mut lines = Lines::open(path)?;
        let offset = lines.length()?.saturating_sub(self.bytes);
        lines.go_to(offset)?;
        let position = Position { offset, is_mid_line: offset > 0 };
        let mut reader = RecordReader {
            lines,
            kind,
            rules: self.rules,
            settings: self.settings,
            position,
            is_at_rest: true,
        };
        while let Some(line) = reader.next(session)? {
            line.iter().for_each(|heard| listen(session, heard));
        }
        Ok(())
    }
}
