//! The session log: append-only JSON Lines, one file a day.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use cartographer_core::base::time::day;
use cartographer_core::base::{Explain, Result};
use cartographer_core::catalog::{Entry, Event};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::os::files::{self, DISK_REMEDY};

/// How far the log has been read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LogPosition {
    file: String,
    offset: u64,
}

impl LogPosition {
    /// The start of the day that `at` falls on.
    pub fn start_of_day(at: Timestamp) -> Self {
        Self { file: format!("{}.jsonl", day(at)), offset: 0 }
    }
}

/// The append-only record of all that the bridge cannot give again.
pub struct SessionLog {
    folder: PathBuf,
}

impl SessionLog {
    /// The log in this state folder.
    pub fn at(state: &Path) -> Self {
        Self { folder: state.join("log") }
    }

    /// Appends and syncs, and moves `position` to the new end.
    pub(crate) fn append(&self, events: &[Event], at: Timestamp, position: &mut LogPosition) -> Result<()> {
        // If the clock steps back, the log still only grows at its end.
        let name = LogPosition::start_of_day(at).file.max(position.file.clone());
        let path = self.folder.join(&name);
        files::private_folder(&self.folder)?;
        let append = || -> std::io::Result<u64> {
            let mut file = File::options().read(true).append(true).create(true).open(&path)?;
            let length = file.metadata()?.len();
            let mut last = [b'\n'];
            file.read_at(&mut last, length.saturating_sub(1))?;
            // A line that a crash cut short must not swallow the next.
            let mut lines = if last == [b'\n'] { Vec::new() } else { vec![b'\n'] };
            for event in events {
                serde_json::to_writer(&mut lines, &Entry::new(at, event.clone()))?;
                lines.push(b'\n');
            }
            file.write_all(&lines)
                .and_then(|()| file.sync_data())
                .inspect_err(|_| drop(file.set_len(length)))?;
            Ok(length + lines.len() as u64)
        };
        *position = LogPosition {
            offset: append().explain(format!("cannot write {}", path.display()), DISK_REMEDY)?,
            file: name,
        };
        Ok(())
    }

    /// Gives each whole entry after `position`, with its line, and moves `position` past it.
    pub fn read(&self, position: &mut LogPosition, mut take: impl FnMut(Entry, &str)) -> Result<()> {
        for path in files::list(&self.folder) {
            let name = files::name(&path);
            if !name.ends_with(".jsonl") || name < position.file {
                continue;
            }
            if name > position.file {
                *position = LogPosition { file: name, offset: 0 };
            }
            let mut read = || -> std::io::Result<()> {
                let mut reader = BufReader::new(File::open(&path)?);
                reader.seek(SeekFrom::Start(position.offset))?;
                let mut line = Vec::new();
                while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
                    position.offset += line.len() as u64;
                    if let Ok(entry) = serde_json::from_slice(&line) {
                        take(entry, String::from_utf8_lossy(&line).trim_end());
                    }
                    line.clear();
                }
                Ok(())
            };
            read().explain(format!("cannot read {}", path.display()), "check its permissions")?;
        }
        Ok(())
    }
}
