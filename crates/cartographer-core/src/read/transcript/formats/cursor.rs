//! Cursor's agent transcripts. They have no ids, token counts or working folder.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::read::document::dates;
use crate::read::transcript::format::{Format, Happening, Line, Record, calls, replies, text_blocks};
use crate::read::transcript::wrappers::inside;
use crate::read::transcript::{Surroundings, UsualPlace};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Cursor {
    /// For a file in the older form, which is plain text.
    text: Option<Turn>,
}

/// Whose turn a line of plain text is in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Turn {
    Agent,
    User,
    /// The lines of `<user_query>` so far.
    Query(String),
}

impl Format for Cursor {
    const NAME: &str = "Cursor";
    const EXTENSIONS: &[&str] = &["jsonl", "txt"];
    const PLACES: &[UsualPlace] = &[UsualPlace { variable: "", folder: ".cursor", inside: "projects" }];

    fn is_side_file(name: &str) -> bool {
        ["terminals", "agent-tools", "mcps"].contains(&name)
    }

    fn introduce(&mut self, path: &Path, around: &dyn Surroundings) -> Record {
        let transcripts = path.ancestors().find(|folder| folder.ends_with("agent-transcripts"));
        self.text = transcripts
            .filter(|_| path.extension().is_some_and(|ending| ending == "txt"))
            .map(|_| Turn::Agent);
        let encoded =
            transcripts.and_then(Path::parent).and_then(Path::file_name).and_then(|name| name.to_str());
        Record {
            project: encoded.map(|encoded| decoded(encoded, around).to_string_lossy().into_owned()),
            ..Record::default()
        }
    }

    fn recognises(&self, line: &Line<'_>) -> bool {
        let value = line.json();
        self.text.is_some()
            || value["type"] == "turn_ended"
            || value["role"].is_string() && value["message"].is_object()
    }

    fn read(&mut self, line: &Line<'_>) -> Record {
        if let Some(turn) = &mut self.text {
            return Record::default().with(turn.read(line.text));
        }
        let content = &line.json()["message"]["content"];
        match line.json()["role"].as_str() {
            Some("user") => {
                let text = text_blocks(content).join("\n");
                let time = inside(&text, "timestamp");
                let record = Record {
                    at: time.and_then(|time| time.parse().ok()),
                    dated: time.and_then(dates::find),
                    ..Record::default()
                };
                record.with([Happening::Typed(
                    inside(&text, "user_query").unwrap_or_else(|| untagged(&text)).to_owned(),
                )])
            }
            Some("assistant") => {
                Record::default().with(replies(content).chain(calls(content, "tool_use", "input")))
            }
            _ => Record::default().with([Happening::Finished]),
        }
    }
}

impl Turn {
    fn read(&mut self, line: &str) -> Option<Happening> {
        match (&mut *self, line) {
            (Self::Query(query), _) => {
                let end = line.split_once("</user_query>");
                *query += &crate::base::text::clean(&format!("\n{}", end.map_or(line, |(last, _)| last)));
                let typed = end.map(|_| Happening::Typed(query.trim().to_owned()))?;
                *self = Self::Agent;
                return Some(typed);
            }
            (_, "user:") => *self = Self::User,
            (_, "assistant:") => *self = Self::Agent,
            (Self::User, _) if line.contains("<user_query>") => {
                *self = Self::Query(String::new());
                return self.read(line.split_once("<user_query>")?.1);
            }
            (Self::User, _) => return Some(Happening::Typed(untagged(line).to_owned())),
            (Self::Agent, _) if line.starts_with(['[', ' ']) => {}
            (Self::Agent, _) => return Some(Happening::Replied(line.to_owned())),
        }
        None
    }
}

/// What Cursor adds always comes in tags.
fn untagged(text: &str) -> &str {
    let text = text.rsplit_once("</timestamp>").map_or(text, |(_, rest)| rest).trim();
    if text.starts_with('<') { "" } else { text }
}

/// A dash stands for a slash, a dot, an underscore or itself, so the folders that exist decide.
fn decoded(encoded: &str, around: &dyn Surroundings) -> PathBuf {
    let words_of = |name: &str| -> Vec<String> {
        name.split(['-', '.', '_', ' ']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
    };
    let words = words_of(encoded);
    let mut path = PathBuf::from("/");
    let mut rest = &words[..];
    while let Some(first) = rest.first() {
        let folders = around.folders_in(&path).into_iter().map(|name| (words_of(&name), name));
        let fitting = folders.filter(|(own, _)| !own.is_empty() && rest.starts_with(own));
        // Of `shop` and `.shop`, the plainer name is the likelier.
        let best = fitting.max_by_key(|(own, name)| (own.len(), std::cmp::Reverse(name.len())));
        let (taken, name) = best.map_or((1, first.clone()), |(own, name)| (own.len(), name));
        path.push(name);
        rest = &rest[taken..];
    }
    path
}
