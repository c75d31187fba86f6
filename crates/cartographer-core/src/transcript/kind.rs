//! Tells from a file's name whether, and as what, it may be a transcript.

use std::path::Path;

use super::format::Line;
use super::formats::{ALL, Formats, is_chat};

/// A file ending that some transcript format uses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileKind {
    pub(super) extension: &'static str,
    is_prose: bool,
}

impl FileKind {
    pub(super) const JSON_LINES: Self = Self { extension: "jsonl", is_prose: false };
    /// A chat in plain text.
    pub const PLAIN: Self = Self { extension: "txt", is_prose: true };

    /// The kind of the file at `path`, if any format has its ending.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?.to_lowercase();
        let formats = || ALL.iter().filter(|format| format.extensions.contains(&extension.as_str()));
        let extension = formats().flat_map(|format| format.extensions).find(|known| **known == extension)?;
        Some(Self { extension, is_prose: formats().any(|format| format.is_prose) })
    }

    /// Whether an agent keeps a file or folder of this name beside its transcripts, for other things.
    pub fn is_side_file(name: &str) -> bool {
        ALL.iter().any(|format| (format.is_side_file)(name))
    }

    /// Whether such a file can as well be a document, and need not say which project it is about.
    pub fn is_prose(self) -> bool {
        self.is_prose
    }

    /// Whether `text`, from a file that can as well be a document, is a transcript.
    pub fn holds_transcript(self, text: &str) -> bool {
        let first =
            text.lines().next().and_then(|line| Formats::default().read(self.extension, &Line::new(line)));
        is_chat(text) || first.is_some_and(|record| record.session.is_some())
    }
}
