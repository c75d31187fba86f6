//! Cursor's agent transcripts. They have no ids, token counts or working folder.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::read::document::dates;
use crate::read::transcript::{Surroundings, UsualPlace};
use crate::read::transcript::format::{Format, Happening, Line, Record, calls, replies, text_blocks};
use crate::read::transcript::wrappers::inside;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Cursor;

impl Format for Cursor {
    const NAME: &str = "Cursor";
    const EXTENSIONS: &[&str] = &["jsonl"];
    const PLACES: &[UsualPlace] = &[UsualPlace { variable: "", folder: ".cursor", inside: "projects" }];

    fn is_side_file(name: &str) -> bool {
        ["terminals", "agent-tools", "mcps"].contains(&name)
    }

    fn introduce(&mut self, path: &Path, around: &dyn Surroundings) -> Record {
        let transcripts = path.ancestors().find(|folder| folder.ends_with("agent-transcripts"));
        let encoded =
            transcripts.and_then(Path::parent).and_then(Path::file_name).and_then(|name| name.to_str());
        Record {
            project: encoded.map(|encoded| decoded(encoded, around).to_string_lossy().into_owned()),
            ..Record::default()
        }
    }

    fn recognises(&self, line: &Line<'_>) -> bool {
        let value = line.json();
        value["type"] == "turn_ended" || value["role"].is_string() && value["message"].is_object()
    }

    fn read(&mut self, line: &Line<'_>) -> Record {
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
                record.with(inside(&text, "user_query").map(|query| Happening::Typed(query.to_owned())))
            }
            Some("assistant") => {
                Record::default().with(replies(content).chain(calls(content, "tool_use", "input")))
            }
            _ => Record::default(),
        }
    }
}

/// A dash stands for a slash or for itself, so the folders that exist decide.
fn decoded(encoded: &str, around: &dyn Surroundings) -> PathBuf {
    let words: Vec<&str> = encoded.split('-').filter(|word| !word.is_empty()).collect();
    let mut path = PathBuf::from("/");
    let mut rest = &words[..];
    while !rest.is_empty() {
        let taken = (1..=rest.len())
            .rev()
            .find(|taken| around.is_folder(&path.join(rest[..*taken].join("-"))))
            .unwrap_or(1);
        path.push(rest[..taken].join("-"));
        rest = &rest[taken..];
    }
    path
}
