//! GitHub Copilot CLI's events. It saves token counts only when it compacts or shuts down.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::super::tool::{Call, Outcome, Returned};
use crate::read::transcript::UsualPlace;
use crate::read::transcript::format::{
    Format, Happening, Line, Record, owned_at, text_at, time_of, tokens_at,
};

const FAMILIES: [&str; 10] =
    ["permission", "session", "user", "assistant", "tool", "subagent", "hook", "skill", "system", "abort"];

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
            "tool.execution_start" => text_at(data, "/toolName").map(|name| {
                Happening::Called(Call::of(data["toolCallId"].as_str(), name, &data["arguments"]))
            }),
            "tool.execution_complete" => Some(Happening::Returned(result(data))),
            "permission.completed" => owned_at(data, "/result/feedback").map(Happening::Typed),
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
        let is_rejection = kind == "permission.completed" && happening.is_some();
        record.with(is_rejection.then_some(Happening::Interrupted)).with(happening)
    }
}

/// A command that exits with an error still counts as a success of the tool.
fn result(data: &Value) -> Returned {
    let text = text_at(data, "/result/content").or_else(|| text_at(data, "/error/message")).unwrap_or("");
    let has_failed = text.rsplit_once("exit code ").is_some_and(|(_, code)| !code.starts_with('0'));
    let outcome = match text_at(data, "/error/code") {
        Some("denied" | "rejected") => Outcome::Refused,
        _ if data["success"] == false || has_failed => Outcome::Failed,
        _ => Outcome::Succeeded,
    };
    Returned::new(data["toolCallId"].as_str(), outcome, text)
}
