//! The one way in which a transcript is read, whether it is tailed, extracted or glanced at.

use std::io;

use cartographer_core::base::Settings;
use cartographer_core::base::text::{try_decode, unicode};
use cartographer_core::read::rules::Rules;
use cartographer_core::read::transcript::{FileKind, Heard, Session};
use serde::{Deserialize, Serialize};

use super::lines::Lines;

/// How far a transcript has been read.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Position {
    pub(super) offset: u64,
    /// `offset` is inside a line that has been dealt with, or that is not wanted.
    pub(super) is_mid_line: bool,
}

/// Why a line was not read.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Skipped {
    #[error("it is longer than the limit of 32 MiB")]
    TooLong,
    #[error("it is not valid UTF-8; save the file as UTF-8")]
    Undecodable,
}

pub(crate) struct RecordReader<'a> {
    pub(crate) lines: Lines,
    pub(crate) kind: FileKind,
    pub(crate) rules: &'a Rules,
    pub(crate) settings: &'a Settings,
    /// Where `lines` stands.
    pub(crate) position: Position,
    /// Nobody is still writing a last line that has no line end.
    pub(crate) is_at_rest: bool,
}

impl RecordReader<'_> {
    /// What the next line gives to `session`; `None` when no whole line is left.
    pub(crate) fn next(&mut self, session: &mut Session) -> io::Result<Option<Result<Heard, Skipped>>> {
        while let Some(line) = self.lines.next()? {
            let is_dealt_with = self.position.is_mid_line;
            if !line.has_line_end
                && !is_dealt_with
                && line.bytes.as_ref().is_some_and(|bytes| !self.is_whole(bytes))
            {
                break;
            }
            self.position =
                Position { offset: self.position.offset + line.length, is_mid_line: !line.has_line_end };
            if !is_dealt_with {
                let heard = line.bytes.ok_or(Skipped::TooLong).and_then(|bytes| self.read(&bytes, session));
                return Ok(Some(heard.inspect_err(|_| session.skip_line())));
            }
        }
        Ok(None)
    }

    /// A record shows by its own syntax whether it is all there.
    fn is_whole(&self, bytes: &[u8]) -> bool {
        let is_record = !self.kind.is_prose() && bytes.starts_with(b"{");
        if is_record {
            serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_ok()
        } else {
            self.is_at_rest
        }
    }

    /// Masking a whole record could break its syntax, so the session masks the texts in it instead.
    fn read(&self, bytes: &[u8], session: &mut Session) -> Result<Heard, Skipped> {
        let text = if self.kind.is_prose() { try_decode(bytes).map(Into::into) } else { unicode(bytes) };
        Ok(session.read_line(self.kind, &text.map_err(|_| Skipped::Undecodable)?, self.rules, self.settings))
    }
}
