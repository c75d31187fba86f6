//! Claude Code transcripts, written a record at a time.

use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::Station;

pub(crate) const SETTINGS: &str =
    "[sessions]\npaths = ['~/sessions']\nwindows = { opus = 200000 }\ncrew_by_model = { opus = 'Heron' }\n";

pub(crate) struct Transcript {
    pub(crate) path: PathBuf,
    session: String,
    pub(crate) folder: PathBuf,
}

impl Transcript {
    pub(crate) fn new(station: &Station, session: &str) -> Self {
        std::fs::create_dir_all(station.home.join("sessions/harbour")).unwrap();
        Self {
            path: station.home.join(format!("sessions/harbour/{session}.jsonl")),
            session: session.to_owned(),
            folder: "/srv/harbour".into(),
        }
    }

    pub(crate) fn append(&self, text: &str) {
        std::fs::File::options()
            .append(true)
            .create(true)
            .open(&self.path)
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
    }

    /// A record's line, with the fields that every record has unless `fields` sets them.
    pub(crate) fn line(&self, fields: Value) -> String {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let mut record = json!({"sessionId": self.session, "uuid": format!("u{}", NEXT.fetch_add(1, Ordering::Relaxed)), "cwd": self.folder, "timestamp": jiff::Timestamp::now()});
        record.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        format!("{record}\n")
    }

    pub(crate) fn record(&self, fields: Value) {
        self.append(&self.line(fields));
    }

    pub(crate) fn prompt(&self, text: &str) {
        self.record(json!({"type": "user", "message": {"content": text}}));
    }

    pub(crate) fn reply(&self, model: &str, text: &str, tokens: u64) {
        let usage = json!({"input_tokens": 10, "cache_read_input_tokens": tokens - 10});
        self.record(json!({"type": "assistant", "message": {"model": model, "content": [{"type": "text", "text": text}], "usage": usage}}));
    }

    pub(crate) fn call(&self, tool: &str, input: Value) {
        self.record(json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "name": tool, "input": input}]}}));
    }

    pub(crate) fn compact_to(&self, summary: &str) {
        self.compact();
        self.record(json!({"type": "user", "isCompactSummary": true, "message": {"content": summary}}));
    }

    pub(crate) fn compact(&self) {
        self.record(json!({"type": "system", "subtype": "compact_boundary", "compactMetadata": {"trigger": "auto", "preTokens": 167_189}}));
    }
}
