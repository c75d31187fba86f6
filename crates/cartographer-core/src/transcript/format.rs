//! What it takes to read one agent's transcripts.

use std::cell::OnceCell;

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// One way of writing a transcript, a record on each line.
///
/// A value of the type is what the format remembers between the lines of one file. It is stored in
/// the catalog, and may be a unit struct.
pub(super) trait Format:
    Clone + std::fmt::Debug + Default + PartialEq + Serialize + DeserializeOwned
{
    /// The agent's name, for messages.
    const NAME: &str;
    /// The endings of its files, in lower case and without the dot.
    const EXTENSIONS: &[&str];
    /// Its files can as well be documents, and do not say which session or project they are.
    const IS_PROSE: bool = false;

    /// Whether a file or folder of this name, among the transcripts, holds nothing that a human typed.
    fn is_side_file(_name: &str) -> bool {
        false
    }

    /// Whether the line is one of this format's records. The first format in the list to say so reads it.
    fn recognises(&self, line: &Line<'_>) -> bool;

    /// What a recognised line means. Bookkeeping gives a record without happenings.
    fn read(&mut self, line: &Line<'_>) -> Record;
}

/// One line of a transcript, without its line end.
pub(super) struct Line<'a> {
    pub(super) text: &'a str,
    json: OnceCell<Value>,
}

impl<'a> Line<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text: text.trim_start_matches('\u{feff}').trim_end(), json: OnceCell::new() }
    }

    /// The line as JSON, parsed once for all formats; null if it is not JSON.
    pub(super) fn json(&self) -> &Value {
        self.json.get_or_init(|| serde_json::from_str(self.text).unwrap_or_default())
    }

    /// `"key":value` as the line spells it, so that a machine's record can be quoted like any source.
    pub(super) fn excerpt(&self, key: &str) -> String {
        let rest = self.text.find(&format!("\"{key}\"")).map_or(self.text, |start| &self.text[start..]);
        let end = rest.find('}').map_or(rest.len(), |brace| brace + 1);
        crate::text::clean_line(&rest[..rest.floor_char_boundary(end.min(200))])
    }
}

/// What one line means, whichever agent wrote it. Whatever the line does not say is left out.
#[derive(Default)]
pub(super) struct Record {
    /// The session's id.
    pub(super) session: Option<String>,
    /// Names the record, and is the same in a fork's copy of it. Stored ids hash it.
    pub(super) identity: Option<String>,
    pub(super) at: Option<Timestamp>,
    /// For a line that gives a date, and no time zone.
    pub(super) dated: Option<jiff::civil::Date>,
    /// The folder that the agent works in.
    pub(super) project: Option<String>,
    pub(super) model: Option<String>,
    pub(super) happenings: Vec<Happening>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Happening {
    /// The human's own words.
    Typed(String),
    /// The agent's words.
    Replied(String),
    /// A line to be read as a document would be. In somebody's turn, only the passing kinds of signal count.
    Noted { text: String, is_in_turn: bool },
    /// The context holds this many tokens. `evidence` is the part of the record that says so.
    Used { tokens: u64, window: Option<u64>, evidence: String },
    /// The context was compacted.
    Compacted { evidence: String },
    /// A tool call read the file at this path.
    Opened(String),
}

pub(super) fn text_at<'a>(value: &'a Value, pointer: &str) -> Option<&'a str> {
    value.pointer(pointer)?.as_str()
}

/// A string, or the text blocks of an array.
pub(super) fn text_blocks(content: &Value) -> Vec<&str> {
    match content.as_array() {
        Some(blocks) => blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
        None => content.as_str().into_iter().collect(),
    }
}
