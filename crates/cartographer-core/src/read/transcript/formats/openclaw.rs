//! OpenClaw's entries, from its database or from the files of older versions.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::super::tool::{Outcome, Returned};
use crate::base::text::pattern;
use crate::read::transcript::format::{
    Driver, Format, Happening, Line, Record, calls, owned_at, parse_json, replies, text_at, text_blocks,
    time_of, tokens_at,
};
use crate::read::transcript::trail::Trail;
use crate::read::transcript::{Surroundings, Tables, UsualPlace};

const KINDS: [&str; 12] = [
    "session",
    "message",
    "compaction",
    "reset",
    "model_change",
    "thinking_level_change",
    "custom",
    "custom_message",
    "branch_summary",
    "label",
    "session_info",
    "openclaw.index",
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct OpenClaw {
    session: String,
    /// Anybody may write in it.
    is_group: bool,
    trail: Trail,
}

impl Format for OpenClaw {
    const NAME: &str = "OpenClaw";
    const EXTENSIONS: &[&str] = &["jsonl", "sqlite"];
    const PLACES: &[UsualPlace] =
        &[UsualPlace { variable: "OPENCLAW_STATE_DIR", folder: ".openclaw", inside: "agents" }];
    const TABLES: &[Tables] = &[Tables {
        sessions: "SELECT session_id, count(*) || ' ' || max(seq) || ' ' || max(rowid) FROM transcript_events GROUP BY session_id",
        preambles: &[
            "SELECT json_object('type', 'openclaw.index', 'key', session_key) FROM session_windows WHERE session_id = ?1",
            "SELECT json_object('type', 'openclaw.index', 'contextTokens', json_extract(entry_json, '$.contextTokens'))
             FROM session_nodes WHERE session_key IN (SELECT session_key FROM session_windows WHERE session_id = ?1)",
        ],
        records: "SELECT coalesce(event_json, event_zstd) FROM transcript_events WHERE session_id = ?1 ORDER BY seq",
    }];

    /// These are its locks.
    fn is_side_file(name: &str) -> bool {
        name.starts_with("openclaw-agent.sqlite.")
    }

    fn introduce(&mut self, path: &Path, around: &dyn Surroundings) -> Record {
        let index = around
            .read(&path.with_file_name("sessions.json"))
            .map(|text| parse_json(&text))
            .unwrap_or_default();
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut entries = index.as_object().into_iter().flatten();
        let entry =
            entries.find(|(_, entry)| text_at(entry, "/sessionId").is_some_and(|id| stem.starts_with(id)));
        entry.map(|(key, entry)| self.indexed(Some(key), entry)).unwrap_or_default()
    }

    fn recognises(&self, line: &Line<'_>) -> bool {
        line.json()["type"].as_str().is_some_and(|kind| KINDS.contains(&kind))
    }

    fn read(&mut self, line: &Line<'_>) -> Record {
        let entry = line.json();
        let id = entry["id"].as_str().unwrap_or("");
        let at = time_of(&entry["timestamp"]);
        // An id is short, and so only unique together with its time. A fork keeps both.
        let identity = at.filter(|_| !id.is_empty()).map(|at| format!("{id} {at}"));
        let mut record = Record { identity, at, ..Record::default() };
        match (entry["type"].as_str().unwrap_or(""), text_at(entry, "/message/role")) {
            ("openclaw.index", _) => return self.indexed(entry["key"].as_str(), entry),
            ("session", _) => {
                id.clone_into(&mut self.session);
                record =
                    Record { session: owned_at(entry, "/id"), project: owned_at(entry, "/cwd"), ..record };
            }
            ("message", Some("user")) => {
                let identity = record.identity.get_or_insert_with(|| format!("{id} {}", self.session));
                let abandoned = self.trail.branch_off(identity, text_at(entry, "/parentId"));
                self.trail.note_prompt(identity);
                record = record.with([
                    Happening::Withdrawn(abandoned),
                    Happening::Typed(self.owners_words(&entry["message"])),
                ]);
            }
            ("message", Some("assistant")) => {
                let message = &entry["message"];
                let usage = &message["usage"];
                let tokens = tokens_at(usage, &["/totalTokens"])
                    .or_else(|| tokens_at(usage, &["/input", "/output", "/cacheRead", "/cacheWrite"]));
                let used = tokens.map(|tokens| Happening::Used {
                    tokens,
                    window: None,
                    evidence: line.excerpt("usage"),
                });
                record.model = owned_at(message, "/model");
                record = record.with(
                    replies(&message["content"])
                        .chain(calls(&message["content"], "toolCall", "arguments"))
                        .chain(used),
                );
            }
            ("message", Some("toolResult")) => {
                let message = &entry["message"];
                let has_failed = message["isError"] == true
                    || message["details"]["exitCode"].as_i64().is_some_and(|code| code != 0);
                let outcome = if has_failed { Outcome::Failed } else { Outcome::Succeeded };
                let text = text_blocks(&message["content"]).into_iter().next().unwrap_or("");
                record.happenings.push(Happening::Returned(Returned::new(
                    message["toolCallId"].as_str(),
                    outcome,
                    text,
                )));
            }
            ("compaction", _) => {
                record.happenings.push(Happening::Compacted { evidence: "\"compaction\"".into() });
                record.happenings.extend(owned_at(line.json(), "/summary").map(Happening::Summarised));
            }
            ("reset", _) => record.happenings.push(Happening::Cleared),
            _ => {}
        }
        self.trail.pass(id);
        record
    }
}

impl OpenClaw {
    /// What the index says about a session.
    fn indexed(&mut self, key: Option<&str>, entry: &Value) -> Record {
        let has = |part: &str| key.is_some_and(|key| key.split(':').any(|word| word == part));
        self.is_group |= has("group") || has("channel");
        let driver = (has("subagent").then_some(Driver::Agent))
            .or((has("cron") || has("hook")).then_some(Driver::Script));
        Record { driver, likely_window: tokens_at(entry, &["/contextTokens"]), ..Record::default() }
    }

    /// Empty unless the owner typed the message.
    fn owners_words(&self, message: &Value) -> String {
        static HEADER: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?x)\A(?: \s* (?:
                    [^\n]* (?: \(untrusted[^\n]*\) | ⟦openclaw:ctx⟧ ) [^\n]* \n (?: ```(?s:.*?)``` | (?:[^\n]+\n)+\n )?
                  | \[ (?: Telegram|WhatsApp|Discord|Slack|Signal|iMessage|Matrix|WebChat|Mon|Tue|Wed|Thu|Fri|Sat|Sun ) \ [^\]\n]* \]
                  | System:\ \[[^\n]*\n ) )+ | \n\[message_id:[^\]]*\]\s*\z",
            )
        });
        let text = text_blocks(&message["content"]).join("\n\n");
        let is_owner =
            message.pointer("/__openclaw/senderIsOwner").and_then(Value::as_bool).unwrap_or(!self.is_group);
        let is_external = text_at(message, "/provenance/kind").is_none_or(|kind| kind == "external_user");
        let is_heartbeat = text.contains("HEARTBEAT.md")
            && (text.contains("HEARTBEAT_OK") || text.contains("Read HEARTBEAT.md"));
        if is_owner && is_external && !is_heartbeat {
            HEADER.replace_all(&text, "").into_owned()
        } else {
            String::new()
        }
    }
}
