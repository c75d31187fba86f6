//! Session logs in plain text or Markdown, where a line may begin with who speaks.

use serde::{Deserialize, Serialize};

use crate::base::text::{is_pasted_line, speaker, without_private};
use crate::read::document::dates;
use crate::read::transcript::format::{Format, Happening, Line, Record};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct PlainLog {
    /// Whether the human has the floor; `None` until somebody is named.
    human_speaks: Option<bool>,
    /// How many more lines may belong to a briefing that was pasted in.
    pasted_lines: usize,
    is_in_fence: bool,
    is_in_private: bool,
}

impl Format for PlainLog {
    const NAME: &str = "plain text";
    const EXTENSIONS: &[&str] = &["md", "txt", "log"];
    const IS_PROSE: bool = true;

    fn recognises(&self, _: &Line<'_>) -> bool {
        true
    }

    fn read(&mut self, line: &Line<'_>) -> Record {
        let opened = if self.is_in_private { "<private>" } else { "" };
        let text = format!("{opened}{}", line.text);
        // A mark after the line shows whether a private passage runs on.
        self.is_in_private = !without_private(&format!("{text}\0")).ends_with('\0');
        let text = without_private(&text);
        let named = speaker(&text).filter(|_| !self.is_in_fence);
        self.human_speaks = named.map(|(is_human, _)| is_human).or(self.human_speaks);
        let said = named.map_or(&*text, |(_, said)| said).trim();
        let is_code = self.is_in_fence;
        self.is_in_fence ^= said.matches("```").count() % 2 == 1;
        if is_pasted_line(said, &mut self.pasted_lines) || said.is_empty() || is_code {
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
