//! GitHub Copilot CLI's events. It saves token counts only when it compacts or shuts down.

use serde::{Deserialize, Serialize};

use crate::read::transcript::{ToolCall, UsualPlace};
use crate::read::transcript::format::{Format, Happening, Line, Record, owned_at, text_at, time_of, tokens_at};

const FAMILIES: [&str; 9] =
    ["session", "user", "assistant", "tool", "subagent", "hook", "skill", "system", "abort"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct CopilotCli;

impl Format for CopilotCli {
    const NAME: &str = "GitHub Copilot CLI";
    const EXTENSIONS: &[&str] = &["jsonl"];
    const PLACES: &[UsualPlace] =
        &[UsualPlace { variable: "COPILOT_HOME", folder: ".copilot", inside: "session-state" }];

    fn is_side_file(name: &str) -> bool {
        ["checkpoints", "plan.md", "session.db", "rewind-snapshots"].contains(&name)
    }

    fn recognises(&self, line: &Line<'_>) -> bool {
        let family = line.json()["type"].as_str().and_then(|kind| kind.split('.').next());
        line.json()["data"].is_object() && family.is_some_and(|family| FAMILIES.contains(&family))
    }

    fn read(&mut self, line: &Line<'_>) -> Record {
        let event = line.json();
        let data = &event["data"];
        if event["agentId"].is_string() {
            return Record::default();
        }
        let is_machine = data["isAutopilotContinuation"] == true
            || text_at(data, "/source")
                .is_some_and(|source| ["skill", "agent", "system"].iter().any(|it| source.starts_with(it)));
        let used = || {
            let window = tokens_at(data, &["/tokenLimit"]);
            Some(Happening::Used {
                tokens: tokens_at(data, &["/currentTokens"])?,
                window,
                evidence: line.excerpt("currentTokens"),
            })
        };
        let kind = event["type"].as_str().unwrap_or("");
        let happening = match kind {
            "user.message" if is_machine => Some(Happening::Typed(String::new())),
            "user.message" => owned_at(data, "/content").map(Happening::Typed),
            "assistant.message" => owned_at(data, "/content").map(Happening::Replied),
            "tool.execution_start" => text_at(data, "/toolName")
                .map(|name| Happening::Called(ToolCall::of(name, &data["arguments"]))),
            "abort" => Some(Happening::Interrupted),
            "session.shutdown" | "session.compaction_start" => used(),
            "session.compaction_complete" if data["success"] == true => {
                Some(Happening::Compacted { evidence: format!("\"{kind}\"") })
            }
            _ => None,
        };
        let record = Record {
            session: owned_at(data, "/sessionId").filter(|_| kind == "session.start"),
            identity: owned_at(event, "/id"),
            at: time_of(&event["timestamp"]),
            project: owned_at(data, "/context/cwd"),
            branch: owned_at(data, "/context/branch"),
            model: ["/selectedModel", "/newModel", "/model"].iter().find_map(|key| owned_at(data, key)),
            version: owned_at(data, "/copilotVersion"),
            ..Record::default()
        };
        record.with(happening)
    }
}
