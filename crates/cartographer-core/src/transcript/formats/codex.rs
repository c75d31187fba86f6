//! Codex's rollout records.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::id::{frozen_option, frozen_string};
use crate::transcript::format::{Format, Happening, Line, Record, text_at, text_blocks};

/// What the first `session_meta` says about the lines after it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Codex {
    started: bool,
    /// Earlier ordinals replay the parent's history.
    first_own_ordinal: u64,
    /// Its prompts come from another agent.
    is_subagent: bool,
    /// The session that it was forked from, or else itself.
    lineage: String,
    compactions: u32,
}

impl Format for Codex {
    const NAME: &str = "Codex";
    const EXTENSIONS: &[&str] = &["jsonl"];

    fn recognises(&self, line: &Line<'_>) -> bool {
        let kind = line.json()["type"].as_str();
        let is_known = matches!(
            kind,
            Some("session_meta" | "turn_context" | "event_msg" | "response_item" | "compacted")
        );
        line.json().get("payload").is_some() && (is_known || self.is_replayed(line.json()))
    }

    fn read(&mut self, line: &Line<'_>) -> Record {
        let value = line.json();
        let payload = &value["payload"];
        let owned = |pointer| text_at(payload, pointer).map(str::to_owned);
        let mut record = Record {
            at: text_at(value, "/timestamp").and_then(|time| time.parse().ok()),
            ..Record::default()
        };
        let kind = value["type"].as_str().unwrap_or("");
        if kind == "session_meta" && !self.started {
            self.started = true;
            self.lineage = owned("/forked_from_id").or_else(|| owned("/id")).unwrap_or_default();
            self.first_own_ordinal = payload["subagent_history_start_ordinal"].as_u64().unwrap_or(0);
            self.is_subagent = payload.pointer("/source/subagent").is_some();
            return Record { session: owned("/id"), project: owned("/cwd"), ..record };
        }
        self.compactions += u32::from(kind == "compacted");
        if self.is_replayed(value) {
            return Record::default();
        }
        let item_text = || text_blocks(&payload["item"]["content"]).join("\n\n");
        let happening = match (kind, payload["type"].as_str(), text_at(payload, "/item/type")) {
            ("event_msg", Some("user_message"), _) => owned("/message").map(Happening::Typed),
            ("event_msg", Some("item_completed"), Some("UserMessage")) => Some(Happening::Typed(item_text())),
            ("event_msg", Some("agent_message"), _) => owned("/message").map(Happening::Replied),
            ("event_msg", Some("item_completed"), Some("AgentMessage")) => {
                Some(Happening::Replied(item_text()))
            }
            ("event_msg", Some("token_count"), _) => {
                payload.pointer("/info/last_token_usage/total_tokens").and_then(Value::as_u64).map(|tokens| {
                    let window =
                        payload["info"]["model_context_window"].as_u64().filter(|window| *window > 0);
                    Happening::Used { tokens, window, evidence: line.excerpt("last_token_usage") }
                })
            }
            ("compacted", ..) => Some(Happening::Compacted { evidence: "\"compacted\"".into() }),
            ("turn_context", ..) => {
                record.model = owned("/model");
                None
            }
            _ => None,
        };
        // A fork replays its parent under new times, and a prompt may be recorded twice.
        record.identity = happening.as_ref().and_then(frozen_spelling).map(|spelling| {
            crate::Id::of("codex", &[&self.lineage, &self.compactions.to_string(), &spelling]).to_string()
        });
        record.happenings.extend(
            happening.filter(|happening| !(self.is_subagent && matches!(happening, Happening::Typed(_)))),
        );
        record
    }
}

impl Codex {
    fn is_replayed(&self, value: &Value) -> bool {
        value["ordinal"].as_u64().is_some_and(|ordinal| ordinal < self.first_own_ordinal)
    }
}

/// Stored ids hash this text, so it stays the same whatever the variants and fields are called.
fn frozen_spelling(happening: &Happening) -> Option<String> {
    Some(match happening {
        Happening::Typed(text) => format!("Typed({})", frozen_string(text)),
        Happening::Replied(text) => format!("Replied({})", frozen_string(text)),
        Happening::Opened(_) | Happening::Noted { .. } => return None,
        Happening::Used { tokens, window, evidence } => {
            let window = frozen_option(*window);
            format!("Used {{ tokens: {tokens}, window: {window}, evidence: {} }}", frozen_string(evidence))
        }
        Happening::Compacted { evidence } => format!("Compacted {{ evidence: {} }}", frozen_string(evidence)),
    })
}
