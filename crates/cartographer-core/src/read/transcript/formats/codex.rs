//! Codex's rollout records.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::super::tool::{Call, Outcome, Returned};
use crate::base::id::{frozen_option, frozen_string};
use crate::base::text::pattern;
use crate::read::transcript::UsualPlace;
use crate::read::transcript::format::{
    Driver, Format, Happening, Line, Record, items, owned_at, parse_json, text_at, text_blocks, time_of,
};
use crate::read::transcript::plan::PlanChange;
use crate::read::transcript::tool::{Edit, ToolCall};
use crate::read::transcript::trail::Trail;

const KINDS: [&str; 7] = [
    "token_usage_record",
    "session_meta",
    "turn_context",
    "event_msg",
    "response_item",
    "compacted",
    "world_state",
];
const SESSIONS: UsualPlace = UsualPlace { variable: "CODEX_HOME", folder: ".codex", inside: "sessions" };

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Codex {
    /// From the first `session_meta`.
    id: Option<String>,
    is_fork: bool,
    /// The earliest ancestor that the file names, or else the session itself.
    lineage: String,
    /// Earlier ordinals replay the parent's history.
    first_own_ordinal: u64,
    is_in_copied_turn: bool,
    /// It records what ran, which is better than what the model asked for.
    has_items: bool,
    compactions: u32,
    trail: Trail,
}

impl Format for Codex {
    const NAME: &str = "Codex";
    const EXTENSIONS: &[&str] = &["jsonl"];
    const PLACES: &[UsualPlace] = &[SESSIONS, UsualPlace { inside: "archived_sessions", ..SESSIONS }];

    fn recognises(&self, line: &Line<'_>) -> bool {
        let is_known = line.json()["type"].as_str().is_some_and(|kind| KINDS.contains(&kind));
        line.json().get("payload").is_some() && (is_known || self.is_replayed(line.json()))
    }

    fn read(&mut self, line: &Line<'_>) -> Record {
        let value = line.json();
        let payload = &value["payload"];
        let at = time_of(&value["timestamp"]);
        if value["type"] == "session_meta" {
            return Record { at, ..self.read_meta(payload) };
        }
        self.compactions += u32::from(value["type"] == "compacted");
        // Both are UUIDv7, which sort by their time.
        let is_timed = |id: &&str| id.len() == 36 && id.as_bytes()[14] == b'7';
        if let Some((turn, own)) =
            text_at(payload, "/turn_id").filter(is_timed).zip(self.id.as_deref().filter(is_timed))
        {
            self.is_in_copied_turn = self.is_fork && turn < own;
        }
        if self.is_replayed(value) || self.is_in_copied_turn {
            return Record { happenings: vec![Happening::Typed(String::new())], ..Record::default() };
        }
        let happening = self.happening(line);
        // A fork replays its parent under new times, and a prompt may be recorded twice.
        let identity = happening.as_ref().and_then(frozen_spelling).map(|spelling| {
            crate::base::Id::of("codex", &[&self.lineage, &self.compactions.to_string(), &spelling])
                .to_string()
        });
        if let Some((Happening::Typed(_), identity)) = happening.as_ref().zip(identity.as_ref()) {
            self.trail.note_prompt(identity);
        }
        let model = owned_at(payload, "/model").filter(|_| value["type"] == "turn_context");
        let summary = owned_at(payload, "/message").filter(|_| value["type"] == "compacted");
        Record { at, identity, model, ..Record::default() }
            .with(happening)
            .with(summary.map(Happening::Summarised))
            .with(self.result(payload))
    }
}

impl Codex {
    fn is_replayed(&self, value: &Value) -> bool {
        value["ordinal"].as_u64().is_some_and(|ordinal| ordinal < self.first_own_ordinal)
    }

    fn result(&self, payload: &Value) -> Option<Happening> {
        static FAILURE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"(?i-u)(?:exited with code|exit[ _]code"?:) *[1-9]"#));
        let item = &payload["item"];
        let returned = match (payload["type"].as_str()?, item["type"].as_str()) {
            ("item_completed", Some("CommandExecution" | "FileChange")) => {
                let outcome = match item["status"].as_str() {
                    Some("declined") => Outcome::Refused,
                    status
                        if status == Some("failed")
                            || item["exit_code"].as_i64().is_some_and(|code| code != 0) =>
                    {
                        Outcome::Failed
                    }
                    _ => Outcome::Succeeded,
                };
                Returned::new(None, outcome, item["aggregated_output"].as_str().unwrap_or(""))
            }
            ("function_call_output" | "custom_tool_call_output", _) if !self.has_items => {
                let text = payload["output"].as_str()?;
                let outcome = if FAILURE.is_match(text) { Outcome::Failed } else { Outcome::Succeeded };
                Returned::new(payload["call_id"].as_str(), outcome, text)
            }
            _ => return None,
        };
        Some(Happening::Returned(returned))
    }

    /// An older fork copies the `session_meta` of each ancestor after its own.
    fn read_meta(&mut self, meta: &Value) -> Record {
        if self.id.is_none() || self.is_fork {
            self.lineage =
                owned_at(meta, "/forked_from_id").or_else(|| owned_at(meta, "/id")).unwrap_or_default();
        }
        if self.id.is_some() {
            return Record::default();
        }
        self.id = Some(owned_at(meta, "/id").unwrap_or_default());
        self.is_fork = meta["forked_from_id"].is_string();
        self.first_own_ordinal = meta["subagent_history_start_ordinal"].as_u64().unwrap_or(0);
        let driver = match &meta["source"] {
            source if source.get("subagent").is_some() => Driver::Agent,
            source if source == "exec" || source == "mcp" => Driver::Script,
            _ => Driver::Human,
        };
        Record {
            session: owned_at(meta, "/id"),
            project: owned_at(meta, "/cwd"),
            branch: owned_at(meta, "/git/branch"),
            remote: owned_at(meta, "/git/repository_url"),
            version: owned_at(meta, "/cli_version"),
            driver: Some(driver),
            ..Record::default()
        }
    }

    fn happening(&mut self, line: &Line<'_>) -> Option<Happening> {
        let payload = &line.json()["payload"];
        let name = payload["name"].as_str().unwrap_or("");
        match (line.json()["type"].as_str()?, payload["type"].as_str().unwrap_or("")) {
            ("event_msg", "user_message") => owned_at(payload, "/message").map(Happening::Typed),
            ("event_msg", "agent_message") => owned_at(payload, "/message").map(Happening::Replied),
            ("event_msg", "item_completed") => {
                self.has_items = true;
                completed(&payload["item"])
            }
            ("event_msg", "token_count") => Some(Happening::Used {
                tokens: payload.pointer("/info/last_token_usage/total_tokens")?.as_u64()?,
                window: payload["info"]["model_context_window"].as_u64().filter(|window| *window > 0),
                evidence: line.excerpt("last_token_usage"),
            }),
            ("event_msg", "task_complete") => Some(Happening::Finished),
            ("event_msg", "turn_aborted") => Some(Happening::Interrupted),
            ("event_msg", "thread_rolled_back") => {
                Some(Happening::Withdrawn(self.trail.take_last(payload["num_turns"].as_u64()? as usize)))
            }
            ("event_msg", "plan_update") => Some(Happening::Called(Call::of(None, "update_plan", payload))),
            ("response_item", "function_call")
                if !self.has_items || ["update_plan", "write_stdin"].contains(&name) =>
            {
                Some(Happening::Called(Call::of(
                    payload["call_id"].as_str(),
                    name,
                    &parse_json(payload["arguments"].as_str()?),
                )))
            }
            ("response_item", "custom_tool_call") if !self.has_items => {
                Some(Happening::Called(Call::of(payload["call_id"].as_str(), name, &payload["input"])))
            }
            ("compacted", _) => Some(Happening::Compacted { evidence: "\"compacted\"".into() }),
            _ => None,
        }
    }
}

fn completed(item: &Value) -> Option<Happening> {
    let text = || text_blocks(&item["content"]).join("\n\n");
    let edit = |(path, change): (&String, &Value)| {
        let mut edit = Edit { path: path.clone(), ..Edit::default() };
        edit.added = owned_at(change, "/content").filter(|_| change["type"] != "delete").unwrap_or_default();
        change["unified_diff"].as_str().unwrap_or("").lines().for_each(|line| edit.take_diff_line(line));
        edit
    };
    Some(match item["type"].as_str()? {
        "UserMessage" => Happening::Typed(text()),
        "AgentMessage" => Happening::Replied(text()),
        "CommandExecution" => {
            let line = items(&item["command"]).last()?.as_str()?.to_owned();
            let folder = text_at(item, "/cwd").map(|folder| folder.trim_start_matches("file://").to_owned());
            Happening::Called(Call { folder, ..Call::doing("Bash", ToolCall::Shell(line)) })
        }
        "Plan" => Happening::Called(Call::doing(
            "update_plan",
            ToolCall::Plan(PlanChange::of_prose(item["text"].as_str()?)),
        )),
        "FileChange" => Happening::Called(Call::doing(
            "apply_patch",
            ToolCall::Edit(item["changes"].as_object()?.iter().map(edit).collect()),
        )),
        "McpToolCall" => {
            let name = format!("mcp__{}__{}", item["server"].as_str()?, item["tool"].as_str()?);
            Happening::Called(Call::of(None, &name, &item["arguments"]))
        }
        _ => return None,
    })
}

/// Stored ids hash this text, so it stays the same whatever the variants and fields are called.
fn frozen_spelling(happening: &Happening) -> Option<String> {
    Some(match happening {
        Happening::Typed(text) => format!("Typed({})", frozen_string(text)),
        Happening::Replied(text) => format!("Replied({})", frozen_string(text)),
        Happening::Used { tokens, window, evidence } => {
            let window = frozen_option(*window);
            let evidence = frozen_string(&crate::base::text::clean_line(evidence));
            format!("Used {{ tokens: {tokens}, window: {window}, evidence: {evidence} }}")
        }
        Happening::Compacted { evidence } => format!("Compacted {{ evidence: {} }}", frozen_string(evidence)),
        _ => return None,
    })
}
