//! Session logs in plain text or Markdown, where a line may begin with who speaks.

use serde::{Deserialize, Serialize};

use crate::document::dates;
use crate::text::{is_pasted_line, speaker};
use crate::transcript::format::{Format, Happening, Line, Record};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct PlainLog {
    /// Whether the human has the floor; `None` until somebody is named.
    human_speaks: Option<bool>,
    /// How many more lines may belong to a briefing that was pasted in.
    pasted_lines: usize,
}

impl Format for PlainLog {
    const NAME: &str = "plain text";
    const EXTENSIONS: &[&str] = &["md", "txt", "log"];
    const IS_PROSE: bool = true;

    fn recognises(&self, _: &Line<'_>) -> bool {
        true
    }

    fn read(&mut self, line: &Line<'_>) -> Record {
        let named = speaker(line.text);
        self.human_speaks = named.map(|(is_human, _)| is_human).or(self.human_speaks);
        let said = named.map_or(line.text, |(_, said)| said).trim();
        if is_pasted_line(said, &mut self.pasted_lines) || said.is_empty() {
            return Record::default();
        }
        let turn = if self.human_speaks == Some(true) { Happening::Typed } else { Happening::Replied };
        let noted = Happening::Noted { text: said.to_owned(), is_in_turn: self.human_speaks.is_some() };
        Record {
            happenings: vec![turn(said.to_owned()), noted],
            dated: line.text.get(..12).and_then(dates::find),
            ..Record::default()
        }
    }
}

/// Whether `text` is a conversation from its first lines on, rather than a document that quotes one.
pub fn is_chat(text: &str) -> bool {
    let turns = |lines| {
        text.lines()
            .filter(|line| !line.trim().is_empty())
            .take(lines)
            .filter(|line| !line.starts_with(['>', '-']))
            .filter_map(speaker)
    };
    turns(3).next().is_some()
        && turns(40).any(|(is_human, _)| is_human)
        && turns(40).any(|(is_human, _)| !is_human)
}
