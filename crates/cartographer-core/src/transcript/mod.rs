//! Agents' transcripts, a line at a time.

mod claude;
mod codex;
mod plain;
mod session;

use jiff::Timestamp;

pub use plain::is_chat;
pub(crate) use plain::speaker;
pub use session::{Fill, Heard, Session};

pub const MAX_LINE_BYTES: usize = 32 << 20;

/// What one record means, whichever agent wrote it.
#[derive(Debug, PartialEq)]
enum Happening {
    Typed(String),
    Replied(String),
    /// `evidence` is the part of the record that says so.
    Used {
        tokens: u64,
        window: Option<u64>,
        evidence: String,
    },
    Compacted {
        evidence: String,
    },
    /// The agent opened a file.
    Opened(String),
}

#[derive(Default)]
struct Record {
    session: Option<String>,
    /// The same in a fork's copy of the record.
    identity: Option<String>,
    at: Option<Timestamp>,
    /// A plain log's line may give a date, and no time zone.
    dated: Option<jiff::civil::Date>,
    project: Option<String>,
    model: Option<String>,
    happenings: Vec<Happening>,
}

fn text_at<'a>(value: &'a serde_json::Value, pointer: &str) -> Option<&'a str> {
    value.pointer(pointer)?.as_str()
}

/// A string, or the text blocks of an array.
fn text_blocks(content: &serde_json::Value) -> Vec<&str> {
    match content.as_array() {
        Some(blocks) => blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
        None => content.as_str().into_iter().collect(),
    }
}

/// `"key":value` as the line spells it, so that a machine's record can be quoted like any source.
fn excerpt(line: &str, key: &str) -> String {
    let rest = line.find(&format!("\"{key}\"")).map_or(line, |start| &line[start..]);
    let end = rest.find('}').map_or(rest.len(), |brace| brace + 1);
    crate::text::clean_line(&rest[..rest.floor_char_boundary(end.min(200))])
}
