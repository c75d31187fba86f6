//! The state of one transcript, and the signals that each further line gives.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::FileKind;
use super::format::{Happening, Line, Record};
use super::formats::Formats;
use crate::extract::{read_message, read_prompt};
use crate::signal::{Kind, Lines, Signal};
use crate::text::{clean, clean_line, shorten};
use crate::{Rules, Settings};

const USUAL_WINDOW: u64 = 200_000;
const LARGE_WINDOW: u64 = 1_000_000;
const CONTEXT_CHARS: usize = 300;

/// How full a context window is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fill {
    /// The tokens in the context.
    pub used: u64,
    /// The most that it can hold.
    pub window: u64,
    /// The first as a share of the second.
    pub percent: f64,
    /// Neither the transcript nor the settings state the window.
    pub estimated: bool,
}

/// What a line gave.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Heard {
    /// The signals in it.
    pub signals: Vec<Signal>,
    /// The human or the agent did something, as opposed to the program keeping its books.
    pub is_activity: bool,
    /// The record's own time.
    pub at: Option<Timestamp>,
    pub(crate) dated: Option<jiff::civil::Date>,
    /// Names the record, so that a fork's copy counts once.
    pub(crate) identity: String,
    pub(crate) replies: Vec<String>,
    pub(crate) opened: Vec<String>,
}

/// The state of one transcript.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Session {
    /// The session's id, or the file's name until a record gives one.
    pub id: String,
    /// The folder that it began in.
    pub project: Option<String>,
    pub(crate) model: Option<String>,
    pub(crate) last_at: Option<Timestamp>,
    /// When the file was last seen to grow, for records whose times are missing or wrong.
    pub grew_at: Option<Timestamp>,
    /// When the present context began: the first record, or the last compaction.
    pub(crate) context_since: Option<Timestamp>,
    pub(crate) compactions: u32,
    /// How many lines have been read.
    pub lines: usize,
    /// Lines since the last one that was understood.
    pub unknown_lines: usize,
    /// Lines since the last one that said anything, for records that keep their name and change their shape.
    pub barren_lines: usize,
    /// Some line came from the main thread, so this is no subagent's file.
    pub is_main: bool,
    used: u64,
    peak: u64,
    stated_window: Option<u64>,
    has_crossed: bool,
    last_reply: String,
    formats: Formats,
}

impl Session {
    /// `name` stands for the session until a record gives its id.
    pub fn named(name: &str) -> Self {
        Self { id: clean_line(name), ..Self::default() }
    }

    pub(crate) fn fill(&self, settings: &Settings) -> Fill {
        let model = self.model.as_deref().unwrap_or("").to_lowercase();
        let windows = &settings.sessions.windows;
        let by_model = windows
            .iter()
            .filter(|(name, _)| model.contains(&name.to_lowercase()))
            .max_by_key(|(name, _)| name.len());
        let configured =
            by_model.map(|(_, size)| size).or(windows.get("*")).copied().filter(|size| self.peak <= *size);
        let known = self.stated_window.or(configured);
        let window = known.unwrap_or(if self.peak > USUAL_WINDOW {
            LARGE_WINDOW.max(self.peak)
        } else {
            USUAL_WINDOW
        });
        let percent = (1000.0 * self.used as f64 / window as f64).round() / 10.0;
        Fill { used: self.used, window, percent, estimated: known.is_none() }
    }

    pub(crate) fn last_active(&self) -> Option<Timestamp> {
        self.last_at.max(self.grew_at)
    }

    /// Counts a line that could not be read.
    pub fn skip_line(&mut self) {
        self.lines += 1;
    }

    /// [`Self::read_line`] for a `.jsonl` file.
    pub fn hear_record(&mut self, line: &str, rules: &Rules, settings: &Settings) -> Heard {
        self.read_line(FileKind::JSON_LINES, line, rules, settings)
    }

    /// [`Self::read_line`] for a plain log.
    pub fn hear_text(&mut self, line: &str, rules: &Rules, settings: &Settings) -> Heard {
        self.read_line(FileKind::PLAIN, line, rules, settings)
    }

    /// Takes the next line of the transcript.
    pub fn read_line(&mut self, kind: FileKind, line: &str, rules: &Rules, settings: &Settings) -> Heard {
        self.lines += 1;
        self.is_main |= kind.is_prose();
        let line = Line::new(line);
        let Some(record) = self.formats.read(kind.extension, &line) else {
            self.unknown_lines += usize::from(!line.text.is_empty());
            return Heard::default();
        };
        self.unknown_lines = 0;
        self.barren_lines = if record.happenings.is_empty() {
            self.barren_lines + usize::from(record.at.is_some())
        } else {
            0
        };
        self.take_record(record, rules, settings)
    }

    fn take_record(&mut self, record: Record, rules: &Rules, settings: &Settings) -> Heard {
        if let Some(id) = record.session.filter(|id| *id != self.id) {
            self.id = shorten(&clean_line(&id), 100);
        }
        self.project = self.project.take().or(record.project.as_deref().map(clean_line));
        self.model = record.model.as_deref().map(clean_line).or(self.model.take());
        self.last_at = record.at.max(self.last_at);
        self.context_since = self.context_since.or(record.at);
        self.is_main |= !record.happenings.is_empty();
        let identity = record
            .identity
            .or(record.at.map(|at| at.to_string()))
            .unwrap_or_else(|| format!("{} {}", self.id, self.lines));
        let mut heard = Heard {
            dated: record.dated,
            is_activity: !record.happenings.is_empty(),
            at: record.at,
            identity,
            ..Heard::default()
        };
        let lines = Lines(self.lines, self.lines);
        for happening in record.happenings {
            match happening {
                Happening::Typed(prompt) => {
                    let context = Some(self.last_reply.clone()).filter(|reply| !reply.is_empty());
                    let signals = read_prompt(rules, &clean(&prompt), lines);
                    heard.signals.extend(
                        signals.into_iter().map(|signal| Signal { context: context.clone(), ..signal }),
                    );
                }
                Happening::Replied(reply) if !reply.trim().is_empty() => {
                    let reply = clean(&reply);
                    let start = reply.char_indices().rev().nth(CONTEXT_CHARS - 1).map_or(0, |(at, _)| at);
                    self.last_reply = shorten(&reply[start..], CONTEXT_CHARS);
                    heard.replies.push(reply);
                }
                Happening::Replied(_) => {}
                Happening::Noted { text, is_in_turn } => {
                    let noted = read_message(rules, &clean(&text)).unwrap_or_default().into_iter();
                    let counted = noted.filter(|signal| !is_in_turn || !signal.kind.is_durable());
                    heard.signals.extend(counted.map(|signal| Signal { lines, ..signal }));
                }
                Happening::Opened(path) => heard.opened.push(path),
                Happening::Used { tokens, window, evidence } => {
                    self.used = tokens;
                    self.peak = self.peak.max(tokens);
                    self.stated_window = window.or(self.stated_window);
                    heard.signals.extend(self.crossing(settings, &evidence, lines));
                }
                Happening::Compacted { evidence } => {
                    self.used = 0;
                    self.has_crossed = false;
                    self.context_since = record.at.or(self.last_at);
                    self.compactions += 1;
                    let title = format!("Session {} was compacted", self.label());
                    heard.signals.push(Signal::new(
                        Kind::Compression,
                        &title,
                        &evidence,
                        lines,
                        0.95,
                        "session.compaction",
                    ));
                }
            }
        }
        heard
    }

    fn crossing(&mut self, settings: &Settings, evidence: &str, lines: Lines) -> Option<Signal> {
        let fill = self.fill(settings);
        // A guessed window that has just proved larger was never crossed.
        if fill.estimated
            && fill.window > USUAL_WINDOW
            && self.used > USUAL_WINDOW
            && fill.percent < settings.sessions.threshold
        {
            self.has_crossed = false;
        }
        if self.has_crossed || fill.percent < settings.sessions.threshold {
            return None;
        }
        self.has_crossed = true;
        let (window, confidence) =
            if fill.estimated { ("a guessed window", 0.65) } else { ("its window", 0.9) };
        let title = format!("Session {} reached {:.0}% of {window}", self.label(), fill.percent);
        Some(Signal::new(Kind::Compression, &title, evidence, lines, confidence, "session.threshold"))
    }

    /// Enough of the id to tell sessions apart by eye.
    pub fn label(&self) -> &str {
        let is_uuid = self.id.len() == 36 && self.id.matches('-').count() == 4;
        self.id.get(..8).filter(|_| is_uuid).unwrap_or(&self.id)
    }
}
