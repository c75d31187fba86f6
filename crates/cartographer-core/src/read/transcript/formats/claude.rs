//! Claude Code's records.

use std::collections::VecDeque;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::super::tool::{Outcome, Returned};
use crate::base::Id;
use crate::read::transcript::format::{
    Driver, Format, Happening, Line, Record, calls, items, owned_at, parse_json, replies, text_at,
    text_blocks, time_of, tokens_at,
};
use crate::read::transcript::gauge::LARGE_WINDOW;
use crate::read::transcript::trail::{Trail, mark, remember};
use crate::read::transcript::wrappers::own_words;
use crate::read::transcript::{Surroundings, UsualPlace};

const TURNS: [&str; 5] = ["user", "assistant", "system", "attachment", "queue-operation"];
const BOOKKEEPING: [&str; 21] = [
    "api-request",
    "api-request-route",
    "api-request-shape",
    "atis-latch",
    "call-started",
    "cost-state",
    "tools-used",
    "summary",
    "file-history-snapshot",
    "last-prompt",
    "api-request-blob",
    "progress",
    "permission-mode",
    "mode",
    "ai-title",
    "custom-title",
    "agent-name",
    "pr-link",
    "worktree-state",
    "bridge-session",
    "tag",
];
const REJECTION: &str = "The user doesn't want to proceed with this tool use.";
const QUEUE_KEPT: usize = 16;
const SETTINGS: UsualPlace =
    UsualPlace { variable: "CLAUDE_CONFIG_DIR", folder: ".claude", inside: "settings.json" };

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct ClaudeCode {
    /// The model that the user has chosen with a window of a million. A transcript gives only its bare name.
    large_model: Option<String>,
    trail: Trail,
    /// What was typed in mid-turn and has not been taken up yet.
    queue: VecDeque<String>,
    /// Queued prompts that have come as one of their two possible records.
    heard_once: VecDeque<u32>,
}

impl Format for ClaudeCode {
    const NAME: &str = "Claude Code";
    const EXTENSIONS: &[&str] = &["jsonl"];
    const PLACES: &[UsualPlace] = &[UsualPlace { inside: "projects", ..SETTINGS }];

    fn is_side_file(name: &str) -> bool {
        ["subagents", "tool-results", "memory"].contains(&name)
            || (name.starts_with("agent-") && name.ends_with(".jsonl"))
    }

    fn introduce(&mut self, _: &Path, around: &dyn Surroundings) -> Record {
        let settings =
            around.locate(&SETTINGS).and_then(|path| around.read(&path)).map(|text| parse_json(&text));
        self.large_model =
            settings.and_then(|settings| Some(settings["model"].as_str()?.strip_suffix("[1m]")?.to_owned()));
        Record::default()
    }

    fn recognises(&self, line: &Line<'_>) -> bool {
        line.json()["type"].as_str().is_some_and(|kind| TURNS.contains(&kind) || BOOKKEEPING.contains(&kind))
    }

    fn read(&mut self, line: &Line<'_>) -> Record {
        let value = line.json();
        let kind = value["type"].as_str().unwrap_or("");
        if value["isSidechain"] == true || BOOKKEEPING.contains(&kind) {
            return Record::default();
        }
        let is_scripted = text_at(value, "/entrypoint")
            .map(|entry| entry.starts_with("sdk") || value["teamName"].is_string());
        let mut record = Record {
            session: owned_at(value, "/sessionId"),
            identity: owned_at(value, "/forkedFrom/messageUuid").or_else(|| owned_at(value, "/uuid")),
            at: time_of(&value["timestamp"]),
            project: owned_at(value, "/cwd"),
            branch: owned_at(value, "/gitBranch").filter(|branch| !branch.is_empty()),
            version: owned_at(value, "/version"),
            driver: is_scripted.map(|is_scripted| if is_scripted { Driver::Script } else { Driver::Human }),
            ..Record::default()
        };
        let is_human =
            |holder: &Value| text_at(holder, "/origin/kind").is_none_or(|origin| origin == "human");
        let is_typed = is_human(value) && value["isMeta"] != true && value["teamName"].is_null();
        let attachment = &value["attachment"];
        let is_queued = attachment["type"] == "queued_command" && attachment["commandMode"] == "prompt";
        match kind {
            "user" if value["isCompactSummary"] == true => record.happenings.extend([
                Happening::Typed(String::new()),
                Happening::Summarised(text_blocks(&value["message"]["content"]).join("\n")),
            ]),
            "user" if is_typed => self.read_user(value, &mut record),
            "attachment" if is_typed && is_human(attachment) && is_queued => {
                self.take_queued(words_in(&attachment["prompt"]), &mut record)
            }
            "queue-operation" => self.follow_queue(value, &mut record),
            "assistant" if value["message"]["model"] != "<synthetic>" => {
                self.read_assistant(line, &mut record)
            }
            "system" if value["subtype"] == "compact_boundary" => {
                record.happenings.push(Happening::Compacted { evidence: line.excerpt("subtype") })
            }
            _ => {}
        }
        text_at(value, "/uuid").into_iter().for_each(|uuid| self.trail.pass(uuid));
        record
    }
}

impl ClaudeCode {
    fn read_user(&mut self, value: &Value, record: &mut Record) {
        let content = &value["message"]["content"];
        let blocks = text_blocks(content);
        let is_result = items(content).any(|block| block["type"] == "tool_result");
        record.happenings.extend(items(content).filter_map(result));
        let mut said: Vec<Happening> =
            items(content).flat_map(rejection).chain(typed_answers(&value["toolUseResult"])).collect();
        if blocks.iter().any(|text| text.starts_with("[Request interrupted")) {
            said.insert(0, Happening::Interrupted);
        }
        let words = words_in(content);
        let identity = record.identity.as_deref().unwrap_or("");
        if !is_result && !words.is_empty() {
            record
                .happenings
                .push(Happening::Withdrawn(self.trail.branch_off(identity, text_at(value, "/parentUuid"))));
        }
        said.extend((!blocks.is_empty()).then_some(Happening::Typed(words)));
        if said.iter().any(|happening| matches!(happening, Happening::Typed(words) if !words.is_empty())) {
            self.trail.note_prompt(identity);
        }
        record.happenings.extend(said);
    }

    fn read_assistant(&self, line: &Line<'_>, record: &mut Record) {
        let message = &line.json()["message"];
        record.model = owned_at(message, "/model");
        let is_large = record
            .model
            .as_ref()
            .zip(self.large_model.as_ref())
            .is_some_and(|(model, large)| model.contains(large));
        record.likely_window = is_large.then_some(LARGE_WINDOW);
        record.happenings.extend(replies(&message["content"]).chain(calls(
            &message["content"],
            "tool_use",
            "input",
        )));
        let has_text = !text_blocks(&message["content"]).is_empty();
        record
            .happenings
            .extend((has_text && message["stop_reason"] == "end_turn").then_some(Happening::Finished));
        let usage = &message["usage"];
        let usage =
            items(&usage["iterations"]).filter(|entry| entry["type"] == "message").last().unwrap_or(usage);
        let tokens =
            tokens_at(usage, &["/input_tokens", "/cache_creation_input_tokens", "/cache_read_input_tokens"]);
        record.happenings.extend(tokens.map(|tokens| Happening::Used {
            tokens,
            window: None,
            evidence: line.excerpt("usage"),
        }));
    }

    /// A prompt that leaves the queue by `dequeue` comes again as an ordinary record.
    fn follow_queue(&mut self, value: &Value, record: &mut Record) {
        let named = value.get("content").map(|content| crate::base::text::clean(&words_in(content)));
        if value["operation"] == "enqueue" {
            return remember(&mut self.queue, named.unwrap_or_default(), QUEUE_KEPT);
        }
        let position =
            named.as_ref().map_or(Some(0), |named| self.queue.iter().position(|words| words == named));
        let words = position.and_then(|position| self.queue.remove(position)).or(named);
        match words {
            _ if value["operation"] == "popAll" => self.queue.clear(),
            Some(words) if value["reason"] == "absorbed_mid_turn" => self.take_queued(words, record),
            _ => {}
        }
    }

    fn take_queued(&mut self, words: String, record: &mut Record) {
        let words = crate::base::text::clean(&words);
        if let Some(position) = self.heard_once.iter().position(|heard| *heard == mark(&words)) {
            self.heard_once.remove(position);
        } else if !words.is_empty() {
            remember(&mut self.heard_once, mark(&words), QUEUE_KEPT);
            // A fork may copy either record, and only one of them has an id.
            let day = record.at.map(|at| crate::base::time::day(at).to_string()).unwrap_or_default();
            let identity = Id::of("queued", &[&words, &day]).to_string();
            self.trail.note_prompt(record.identity.insert(identity));
            record.happenings.push(Happening::Typed(words));
        }
    }
}

fn words_in(content: &Value) -> String {
    let own: Vec<String> =
        text_blocks(content).into_iter().map(own_words).filter(|words| !words.is_empty()).collect();
    own.join("\n\n")
}

fn result(block: &Value) -> Option<Happening> {
    let text = text_blocks(&block["content"]).into_iter().next().unwrap_or("");
    let is_refused = || {
        let start = text.lines().next().unwrap_or("");
        [REJECTION, "PreToolUse:", "Permission ", "Hook "].iter().any(|opening| start.starts_with(opening))
            || start.contains("requires approval")
    };
    let outcome = match block["is_error"] == true {
        false => Outcome::Succeeded,
        true if is_refused() => Outcome::Refused,
        true => Outcome::Failed,
    };
    (block["type"] == "tool_result")
        .then(|| Happening::Returned(Returned::new(block["tool_use_id"].as_str(), outcome, text)))
}

/// The same words further into a result are a program's output.
fn rejection(block: &Value) -> Vec<Happening> {
    let result = text_blocks(&block["content"]).into_iter().next().unwrap_or("");
    if block["type"] != "tool_result" || block["is_error"] != true || !result.starts_with(REJECTION) {
        return Vec::new();
    }
    let openings = ["the user said:\n", "The user provided the following reason for the rejection:"];
    let said = openings
        .iter()
        .find_map(|opening| result.split_once(opening)?.1.split("\n\nNote: The user's").next());
    [Happening::Interrupted].into_iter().chain(said.map(|said| Happening::Typed(said.to_owned()))).collect()
}

/// An answer that equals an option's label was picked, and the options are the agent's.
fn typed_answers(result: &Value) -> Vec<Happening> {
    let options = items(&result["questions"]).flat_map(|question| items(&question["options"]));
    let labels: Vec<&str> = options.filter_map(|option| option["label"].as_str()).collect();
    let after_picks = |mut answer: &str| {
        let after = |answer, label: &&str| {
            str::strip_prefix(answer, label)
                .and_then(|rest| rest.strip_prefix(", ").or(rest.is_empty().then_some("")))
        };
        // Several picks are joined by commas, but "No, the other documents" is typed.
        let allows_several = items(&result["questions"]).any(|question| question["multiSelect"] == true);
        while let Some(rest) = labels
            .iter()
            .find_map(|label| after(answer, label))
            .filter(|rest| rest.len() < answer.len() && (allows_several || rest.is_empty()))
        {
            answer = rest;
        }
        Happening::Typed(answer.to_owned())
    };
    let answers = result["answers"].as_object().into_iter().flat_map(|answers| answers.values());
    answers.filter_map(Value::as_str).map(after_picks).collect()
}
