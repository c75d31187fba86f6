//! Codex's rollout records.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Happening, Record, excerpt, text_at, text_blocks};
use crate::id::{frozen_option, frozen_string};

/// What the first `session_meta` says about the lines after it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Rollout {
    started: bool,
    /// Earlier ordinals replay the parent's history.
    first_own_ordinal: u64,
    /// Its prompts come from another agent.
    is_subagent: bool,
    /// The session that it was forked from, or else itself.
    lineage: String,
    compactions: u32,
}

impl Rollout {
    pub(super) fn read(&mut self, value: &Value, line: &str) -> Option<Record> {
        let payload = value.get("payload")?;
        let owned = |pointer| text_at(payload, pointer).map(str::to_owned);
        let mut record = Record {
            at: text_at(value, "/timestamp").and_then(|time| time.parse().ok()),
            ..Record::default()
        };
        let kind = value["type"].as_str()?;
        if kind == "session_meta" && !self.started {
            self.started = true;
            self.lineage = owned("/forked_from_id").or_else(|| owned("/id")).unwrap_or_default();
            self.first_own_ordinal = payload["subagent_history_start_ordinal"].as_u64().unwrap_or(0);
            self.is_subagent = payload.pointer("/source/subagent").is_some();
            return Some(Record { session: owned("/id"), project: owned("/cwd"), ..record });
        }
        self.compactions += u32::from(kind == "compacted");
        if value["ordinal"].as_u64().is_some_and(|ordinal| ordinal < self.first_own_ordinal) {
            return Some(Record::default());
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
                    Happening::Used { tokens, window, evidence: excerpt(line, "last_token_usage") }
                })
            }
            ("compacted", ..) => Some(Happening::Compacted { evidence: "\"compacted\"".into() }),
            ("turn_context", ..) => {
                record.model = owned("/model");
                None
            }
            ("event_msg" | "response_item" | "session_meta", ..) => None,
            _ => return None,
        };
        // A fork replays its parent under new times, and a prompt may be recorded twice.
        record.identity = happening.as_ref().map(|happening| {
            crate::Id::of(
                "codex",
                &[&self.lineage, &self.compactions.to_string(), &frozen_spelling(happening)],
            )
            .to_string()
        });
        record.happenings.extend(
            happening.filter(|happening| !(self.is_subagent && matches!(happening, Happening::Typed(_)))),
        );
        Some(record)
    }
}

/// Stored ids hash this text, so it stays the same whatever the variants and fields are called.
fn frozen_spelling(happening: &Happening) -> String {
    match happening {
        Happening::Typed(text) => format!("Typed({})", frozen_string(text)),
        Happening::Replied(text) => format!("Replied({})", frozen_string(text)),
        Happening::Opened(path) => format!("Opened({})", frozen_string(path)),
        Happening::Used { tokens, window, evidence } => {
            let window = frozen_option(*window);
            format!("Used {{ tokens: {tokens}, window: {window}, evidence: {} }}", frozen_string(evidence))
        }
        Happening::Compacted { evidence } => format!("Compacted {{ evidence: {} }}", frozen_string(evidence)),
    }
}
