//! Tells from a file's name whether, and as what, it may be a transcript.

use std::path::Path;

use super::Storage;
use super::format::{Line, items, parse_json};
use super::formats::{ALL, Formats, is_chat};

/// A file ending that some transcript format uses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileKind {
    pub(super) extension: &'static str,
    is_prose: bool,
    storage: Storage,
}

impl FileKind {
    /// A file of JSON Lines.
    pub const JSON_LINES: Self = Self { extension: "jsonl", is_prose: false, storage: Storage::Lines };
    /// A chat in plain text.
    pub const PLAIN: Self = Self { extension: "txt", is_prose: true, storage: Storage::Lines };

    /// The kind of the file at `path`, if any format has its ending.
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        if name.ends_with(".jsonl.zst") {
            return Some(Self { storage: Storage::Compressed, ..Self::JSON_LINES });
        }
        let extension = name.rsplit_once('.')?.1.to_owned();
        let storage = match extension.as_str() {
            "json" => Some(Storage::OneObject).filter(|_| !Self::is_side_file(&name))?,
            "db" | "sqlite" => Storage::Database,
            _ => Storage::Lines,
        };
        let formats = || ALL.iter().filter(|format| format.extensions.contains(&extension.as_str()));
        let extension = formats().flat_map(|format| format.extensions).find(|known| **known == extension)?;
        Some(Self { extension, is_prose: formats().any(|format| format.is_prose), storage })
    }

    /// How such a file holds its records.
    pub fn storage(self) -> Storage {
        self.storage
    }

    /// A file that is one object, as lines: the object, then each of its `messages`. `None` if it is cut off.
    pub fn unfold(text: &str) -> Option<String> {
        let mut whole = parse_json(text.trim_start_matches('\u{feff}'));
        let messages = whole.as_object_mut()?.remove("messages").unwrap_or_default();
        Some([&whole].into_iter().chain(items(&messages)).map(|record| format!("{record}\n")).collect())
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
        is_chat(text) || first.is_some_and(|(_, record)| record.session.is_some())
    }
}
