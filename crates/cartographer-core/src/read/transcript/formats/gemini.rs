//! Gemini CLI's chat records. It writes a message again when it changes, and under a new id after a compaction.

use std::collections::VecDeque;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::super::tool::{Call, Outcome, Returned};
use crate::base::Id;
use crate::base::text::clean;
use crate::read::transcript::format::{
    Driver, Format, Happening, Line, Record, items, owned_at, text_at, time_of, tokens_at,
};
use crate::read::transcript::trail::{mark, remember};
use crate::read::transcript::wrappers::own_words;
use crate::read::transcript::{Surroundings, UsualPlace};

/// The client assumes this, and records no window.
const WINDOW: u64 = 1_048_576;
const MESSAGES_KEPT: usize = 64;
const PARTS_KEPT: usize = 256;
const UPDATES: [&str; 3] = ["$set", "$patch", "$rewindTo"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct GeminiCli {
    session: String,
    /// The latest messages, each with its identity if it is a prompt.
    messages: VecDeque<(u32, Option<String>)>,
    /// The texts and calls that have been given out.
    seen: VecDeque<u32>,
    summary: Summary,
}

/// A compaction's summary is stored as a prompt. Only what follows shows that it was none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Summary {
    #[default]
    None,
    /// The latest new prompt, unanswered.
    Possible(String),
    /// It got the stock reply.
    Likely(String),
    /// It has the tag that the model was asked for.
    Tagged(String),
}

impl Format for GeminiCli {
    const NAME: &str = "Gemini CLI";
    const EXTENSIONS: &[&str] = &["jsonl", "json"];
    const PLACES: &[UsualPlace] =
        &[UsualPlace { variable: "GEMINI_CLI_HOME", folder: "", inside: ".gemini/tmp" }];

    fn is_side_file(name: &str) -> bool {
        ["tool-outputs", "tool_output"].contains(&name)
            || name.ends_with(".json") && !name.starts_with("session-")
    }

    fn introduce(&mut self, path: &Path, around: &dyn Surroundings) -> Record {
        let chats = path.ancestors().skip(1).take(2).find(|folder| folder.ends_with("chats"));
        let root = chats.and_then(|chats| around.read(&chats.with_file_name(".project_root")));
        Record { project: root.map(|root| root.trim().to_owned()), ..Record::default() }
    }

    fn recognises(&self, line: &Line<'_>) -> bool {
        let value = line.json();
        let is_message =
            ["id", "type"].iter().all(|key| value[key].is_string()) && value.get("content").is_some();
        is_message || value["projectHash"].is_string() || UPDATES.iter().any(|key| value.get(key).is_some())
    }

    fn read(&mut self, line: &Line<'_>) -> Record {
        let value = line.json();
        if let Some(session) = owned_at(value, "/sessionId") {
            self.session.clone_from(&session);
            let driver = if value["kind"] == "subagent" { Driver::Agent } else { Driver::Human };
            let at = time_of(&value["startTime"]);
            return Record {
                session: Some(session),
                at,
                driver: Some(driver),
                likely_window: Some(WINDOW),
                ..Record::default()
            };
        }
        if let Some(id) = text_at(value, "/$rewindTo") {
            return self.rewind_to(id);
        }
        if let Some(history) = value.pointer("/$set/messages") {
            // Its prompts have been heard already, but for the summary.
            let summary = items(history).take(3).find(|message| self.is_summary(message));
            summary.into_iter().for_each(|message| self.summary = Summary::Tagged(clean(&text_of(message))));
            return self.compaction(line.excerpt("$set").split(':').next().unwrap_or(""), false);
        }
        if let Some(removed) = value.pointer("/$patch/removeIds") {
            let is_removed = |identity: &String| {
                let ids = self.messages.iter().filter(|(_, prompt)| prompt.as_ref() == Some(identity));
                ids.take(1).any(|(id, _)| {
                    items(removed).filter_map(Value::as_str).any(|removed| mark(removed) == *id)
                })
            };
            let is_compaction = matches!(&self.summary, Summary::Likely(identity) if !is_removed(identity));
            return self.compaction("\"removeIds\"", is_compaction);
        }
        self.read_message(line)
    }
}

fn text_of(message: &Value) -> String {
    let content = message.get("displayContent").unwrap_or(&message["content"]);
    let parts = items(content)
        .filter(|part| part["thought"] != true)
        .filter_map(|part| part["text"].as_str().or(part.as_str()));
    content.as_str().into_iter().chain(parts).collect::<Vec<_>>().join("\n\n")
}

fn result(call: &Value) -> Returned {
    let text = text_at(&call["result"][0], "/functionResponse/response/output").unwrap_or("");
    let has_failed = text.split_once("Exit Code: ").is_some_and(|(_, code)| !code.starts_with('0'));
    let outcome = match call["status"].as_str() {
        Some("cancelled") => Outcome::Refused,
        status if has_failed || status == Some("error") => Outcome::Failed,
        _ => Outcome::Succeeded,
    };
    Returned::new(None, outcome, text)
}

impl GeminiCli {
    fn is_new(&mut self, part: &str) -> bool {
        let is_new = !self.seen.contains(&mark(part));
        if is_new {
            remember(&mut self.seen, mark(part), PARTS_KEPT);
        }
        is_new
    }

    fn is_summary(&mut self, message: &Value) -> bool {
        let text = text_of(message);
        message["type"] == "user"
            && text.contains("<state_snapshot>")
            && text.contains("</state_snapshot>")
            && self.is_new(&text)
    }

    fn compaction(&mut self, evidence: &str, is_compaction: bool) -> Record {
        let summary = std::mem::take(&mut self.summary);
        let compacted = Happening::Compacted { evidence: evidence.to_owned() };
        match summary {
            Summary::Tagged(text) => Record::default().with([compacted, Happening::Summarised(text)]),
            Summary::Likely(identity) if is_compaction => {
                Record::default().with([Happening::Withdrawn(vec![identity]), compacted])
            }
            _ => Record::default(),
        }
    }

    fn rewind_to(&mut self, id: &str) -> Record {
        let first =
            self.messages.iter().position(|(known, _)| *known == mark(id)).unwrap_or(self.messages.len());
        let withdrawn: Vec<String> = self.messages.drain(first..).filter_map(|(_, prompt)| prompt).collect();
        self.seen.retain(|seen| withdrawn.iter().all(|identity| mark(identity) != *seen));
        Record::default().with([Happening::Withdrawn(withdrawn)])
    }

    fn read_message(&mut self, line: &Line<'_>) -> Record {
        let message = line.json();
        let id = message["id"].as_str().unwrap_or("");
        let text = text_of(message);
        let mut record = Record {
            at: time_of(&message["timestamp"]),
            model: owned_at(message, "/model"),
            ..Record::default()
        };
        let mut prompt = None;
        if self.is_summary(message) {
            self.summary = Summary::Tagged(clean(&text));
        } else if message["type"] == "user" && !text.contains("</state_snapshot>") {
            let words = own_words(&text);
            let identity = Id::of("gemini", &[&self.session, &words]).to_string();
            if !words.is_empty() && self.is_new(&identity) {
                self.summary = Summary::Possible(identity.clone());
                record.happenings.push(Happening::Typed(words));
            }
            prompt = Some(identity);
        } else if message["type"] == "gemini" {
            if let Summary::Possible(identity) = &self.summary {
                self.summary = if text.starts_with("Got it.") {
                    Summary::Likely(identity.clone())
                } else {
                    Summary::None
                };
            }
            record.happenings.extend(self.is_new(&text).then_some(Happening::Replied(text)));
            for call in
                items(&message["toolCalls"]).filter(|call| self.is_new(call["id"].as_str().unwrap_or(id)))
            {
                record.happenings.push(Happening::Called(Call::of(
                    None,
                    call["name"].as_str().unwrap_or(""),
                    &call["args"],
                )));
                record.happenings.push(Happening::Returned(result(call)));
                record.happenings.extend((call["status"] == "cancelled").then_some(Happening::Interrupted));
            }
            let tokens = tokens_at(message, &["/tokens/input"]);
            record.happenings.extend(tokens.map(|tokens| Happening::Used {
                tokens,
                window: None,
                evidence: line.excerpt("tokens"),
            }));
        }
        record.identity = prompt.clone().or_else(|| Some(id.to_owned()));
        if self.messages.iter().all(|(known, _)| *known != mark(id)) {
            remember(&mut self.messages, (mark(id), prompt), MESSAGES_KEPT);
        }
        record
    }
}
