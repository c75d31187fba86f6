//! Claude Code's records.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::transcript::format::{Format, Happening, Line, Record, text_at, text_blocks};

/// Text that the program, not the person, put into a user turn.
const MACHINE_OPENINGS: [&str; 11] = [
    "<command-name>",
    "<command-message>",
    "<local-command-",
    "<task-notification>",
    "<session-start-hook>",
    "<bash-",
    "<teammate-message",
    "<user-prompt-submit-hook>",
    "[Request interrupted",
    "Stop hook feedback:",
    "This session is being continued",
];
const WRAPPERS: [&str; 2] = ["ide_opened_file", "ide_selection"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct ClaudeCode;

impl Format for ClaudeCode {
    const NAME: &str = "Claude Code";
    const EXTENSIONS: &[&str] = &["jsonl"];

    fn is_side_file(name: &str) -> bool {
        ["subagents", "tool-results", "memory"].contains(&name)
            || (name.starts_with("agent-") && name.ends_with(".jsonl"))
    }

    fn recognises(&self, line: &Line<'_>) -> bool {
        matches!(line.json()["type"].as_str(), Some("user" | "assistant" | "system" | "attachment"))
    }

    fn read(&mut self, line: &Line<'_>) -> Record {
        let value = line.json();
        let owned = |pointer| text_at(value, pointer).map(str::to_owned);
        let is_set = |flag: &str| value[flag] == true;
        if is_set("isSidechain") {
            return Record::default();
        }
        let mut record = Record {
            session: owned("/sessionId"),
            identity: owned("/forkedFrom/messageUuid").or_else(|| owned("/uuid")),
            at: text_at(value, "/timestamp").and_then(|time| time.parse().ok()),
            project: owned("/cwd"),
            ..Record::default()
        };
        let is_human =
            |holder: &Value| text_at(holder, "/origin/kind").is_none_or(|origin| origin == "human");
        let is_typed = is_human(value)
            && !is_set("isMeta")
            && !is_set("isCompactSummary")
            && value["teamName"].is_null();
        let message = &value["message"];
        let attachment = &value["attachment"];
        match value["type"].as_str().unwrap_or("") {
            "user" if is_typed => record.happenings.extend(typed(&message["content"])),
            "attachment"
                if is_typed
                    && is_human(attachment)
                    && attachment["type"] == "queued_command"
                    && attachment["commandMode"] == "prompt" =>
            {
                record.happenings.extend(typed(&attachment["prompt"]));
            }
            "assistant" if message["model"] != "<synthetic>" => {
                record.model = owned("/message/model");
                record.happenings.extend(
                    text_blocks(&message["content"])
                        .into_iter()
                        .map(|text| Happening::Replied(text.to_owned())),
                );
                let reads = message["content"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter(|block| block["name"] == "Read");
                record.happenings.extend(
                    reads
                        .filter_map(|block| text_at(block, "/input/file_path"))
                        .map(|path| Happening::Opened(path.to_owned())),
                );
                record.happenings.extend(fill(&message["usage"]).map(|tokens| Happening::Used {
                    tokens,
                    window: None,
                    evidence: line.excerpt("usage"),
                }));
            }
            "system" if value["subtype"] == "compact_boundary" => {
                record.happenings.push(Happening::Compacted { evidence: line.excerpt("subtype") })
            }
            _ => {}
        }
        record
    }
}

fn typed(content: &Value) -> Option<Happening> {
    let blocks = text_blocks(content).into_iter().flat_map(outside_reminders).map(unwrapped);
    let own: Vec<&str> = blocks
        .filter(|text| !text.is_empty() && !MACHINE_OPENINGS.iter().any(|opening| text.starts_with(opening)))
        .collect();
    (!own.is_empty()).then(|| Happening::Typed(own.join("\n\n")))
}

/// Real text can stand after the editor's notes.
fn unwrapped(text: &str) -> &str {
    let mut text = text.trim();
    while let Some(tag) =
        WRAPPERS.iter().find(|tag| text.strip_prefix('<').is_some_and(|rest| rest.starts_with(*tag)))
    {
        text = text.split_once(&format!("</{tag}>")).map_or("", |(_, rest)| rest.trim_start());
    }
    text.trim_end()
}

fn outside_reminders(text: &str) -> impl Iterator<Item = &str> {
    let mut parts = text.split("<system-reminder>");
    parts.next().into_iter().chain(parts.filter_map(|part| Some(part.split_once("</system-reminder>")?.1)))
}

fn fill(usage: &Value) -> Option<u64> {
    let last_message =
        usage["iterations"].as_array().and_then(|all| all.iter().rfind(|entry| entry["type"] == "message"));
    let usage = last_message.unwrap_or(usage);
    let parts = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    Some(parts.iter().filter_map(|part| usage[part].as_u64()).fold(0, u64::saturating_add))
        .filter(|tokens| *tokens > 0)
}
