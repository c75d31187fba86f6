//! What it takes to read one agent's transcripts.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::storage::{Surroundings, Tables, UsualPlace};
use super::tool::{Call, Returned};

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
    /// Where the agent keeps its transcripts.
    const PLACES: &[UsualPlace] = &[];
    /// For an agent that keeps them in SQLite, the queries that give its records as lines.
    const TABLES: &[Tables] = &[];

    /// Whether a file or folder of this name, among the transcripts, holds nothing that a human typed.
    fn is_side_file(_name: &str) -> bool {
        false
    }

    /// What the file's place and its neighbours say, before any line is read. It is asked about every file.
    fn introduce(&mut self, _path: &Path, _around: &dyn Surroundings) -> Record {
        Record::default()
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
        self.json.get_or_init(|| parse_json(self.text))
    }

    /// `"key":value` as the line spells it, so that a machine's record can be quoted like any source.
    pub(super) fn excerpt(&self, key: &str) -> String {
        let start = memchr::memmem::find(self.text.as_bytes(), format!("\"{key}\"").as_bytes());
        let rest = &self.text[start.unwrap_or(0)..];
        let end = rest.find('}').map_or(rest.len(), |brace| brace + 1);
        rest[..rest.floor_char_boundary(end.min(200))].to_owned()
    }
}

/// JavaScript can cut an emoji in half, and leave an escape that is no character.
pub(super) fn parse_json(text: &str) -> Value {
    static HALF: LazyLock<Regex> = LazyLock::new(|| {
        crate::base::text::pattern(
            r"(?i-u)(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}",
        )
    });
    serde_json::from_str(text)
        .or_else(|_| serde_json::from_str(&HALF.replace_all(text, "$1")))
        .unwrap_or_default()
}

/// Who gives a session its prompts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, serde::Deserialize)]
pub(super) enum Driver {
    #[default]
    Human,
    Script,
    /// It is a subagent's.
    Agent,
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
    /// The branch that is checked out there, and the URL of its remote.
    pub(super) branch: Option<String>,
    pub(super) remote: Option<String>,
    pub(super) model: Option<String>,
    /// That of the agent's program.
    pub(super) version: Option<String>,
    /// It holds from this record on.
    pub(super) driver: Option<Driver>,
    /// A context window that is likely, but not stated.
    pub(super) likely_window: Option<u64>,
    pub(super) happenings: Vec<Happening>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Happening {
    /// A prompt, which may still have a wrapper's blocks around the human's words. It may be empty.
    Typed(String),
    /// The human stopped the agent, or rejected a tool call.
    Interrupted,
    /// The human took back the prompts with these identities.
    Withdrawn(Vec<String>),
    /// The agent ended its turn.
    Finished,
    /// The agent began afresh in the same session.
    Cleared,
    /// The agent's words.
    Replied(String),
    /// A line to be read as a document would be. In somebody's turn, only the passing kinds of signal count.
    Noted {
        text: String,
        is_in_turn: bool,
    },
    /// The context holds this many tokens. `evidence` is the part of the record that says so.
    Used {
        tokens: u64,
        window: Option<u64>,
        evidence: String,
    },
    /// The context was compacted.
    Compacted {
        evidence: String,
    },
    /// What the agent was left with by the compaction before this.
    Summarised(String),
    Called(Call),
    Returned(Returned),
}

impl Record {
    pub(super) fn with(mut self, happenings: impl IntoIterator<Item = Happening>) -> Self {
        self.happenings.extend(happenings);
        self
    }
}

pub(super) fn owned_at(value: &Value, pointer: &str) -> Option<String> {
    text_at(value, pointer).map(str::to_owned)
}

/// A time as text, or in milliseconds.
pub(super) fn time_of(value: &Value) -> Option<Timestamp> {
    value.as_str().map_or_else(|| Timestamp::from_millisecond(value.as_i64()?).ok(), |text| text.parse().ok())
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The sum of the counts at `pointers`, unless it is 0.
pub(super) fn tokens_at(usage: &Value, pointers: &[&str]) -> Option<u64> {
    let counts = pointers.iter().filter_map(|pointer| at(usage, pointer)?.as_u64());
    Some(counts.fold(0, u64::saturating_add)).filter(|tokens| *tokens > 0)
}

pub(super) fn replies(content: &Value) -> impl Iterator<Item = Happening> {
    text_blocks(content).into_iter().map(|text| Happening::Replied(text.to_owned()))
}

/// The blocks of `content` that have the type `kind`, as calls with their input under the key `input`.
pub(super) fn calls(content: &Value, kind: &str, input: &str) -> Vec<Happening> {
    let call = |block: &Value| {
        Happening::Called(Call::of(block["id"].as_str(), block["name"].as_str().unwrap_or(""), &block[input]))
    };
    items(content).filter(|block| block["type"] == kind).map(call).collect()
}

/// As `Value::pointer` for plain keys, without its two allocations for each.
fn at<'a>(value: &'a Value, pointer: &str) -> Option<&'a Value> {
    pointer.split('/').skip(1).try_fold(value, |value, key| value.get(key))
}

pub(super) fn text_at<'a>(value: &'a Value, pointer: &str) -> Option<&'a str> {
    at(value, pointer)?.as_str()
}

/// A string, or the text blocks of an array.
pub(super) fn text_blocks(content: &Value) -> Vec<&str> {
    match content.as_array() {
        Some(blocks) => blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
        None => content.as_str().into_iter().collect(),
    }
}
