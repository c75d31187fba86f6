//! The state of one transcript, and the signals that each further line gives.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::format::{Driver, Happening, Line, Record};
use super::formats::Formats;
use super::gauge::{Fill, Gauge};
use super::listener::{Listener, Said};
use super::tally::Tally;
use super::thread::{Summary, Thread};
use super::tool::{Call, Returned};
use super::wrappers::own_words;
use super::{FileKind, Surroundings};
use crate::base::Settings;
use crate::base::kind::Kind;
use crate::base::text::{READER_MARK, clean, clean_line, shorten};
use crate::language::order::Order;
use crate::model::signal::{Lines, Signal};
use crate::read::extract::read_message;
use crate::read::rules::Rules;

/// Tools that return only once the operator has answered.
const ASKING_TOOLS: [&str; 5] =
    ["askuserquestion", "exitplanmode", "requestuserinput", "askuser", "question"];

/// What a line gave.
#[derive(Debug, Default)]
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
    pub(crate) said: Option<Said>,
    /// The signals of an earlier record, with its identity, now that the agent has answered it.
    pub(crate) answered: Vec<(String, Signal)>,
    pub(crate) replies: Vec<String>,
    pub(crate) calls: Vec<Call>,
    pub(crate) results: Vec<Returned>,
    /// The folder that the agent stood in, if the record says so.
    pub(crate) folder: Option<String>,
    /// The identities of the prompts that it takes back.
    pub(crate) withdrawn: Vec<String>,
    pub(crate) summary: Option<Summary>,
    is_finished: bool,
    is_interrupted: bool,
    /// It is a prompt that follows a reply, and not a tool call.
    follows_reply: bool,
}

impl Heard {
    /// If a turn ends here, whether the agent ended it.
    pub fn turn_end(&self) -> Option<bool> {
        let is_finished = self.is_finished || self.follows_reply;
        (is_finished || self.is_interrupted).then_some(!self.is_interrupted)
    }

    /// Whether the human typed it.
    pub fn is_prompt(&self) -> bool {
        self.said.is_some()
    }

    /// Names the record.
    pub fn identity(&self) -> &str {
        &self.identity
    }
}

/// The state of one transcript.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    /// The session's id, or the file's name until a record gives one.
    pub id: String,
    /// The folder that it began in.
    pub project: Option<String>,
    /// The branch that it was last on.
    pub branch: Option<String>,
    /// The URL of its repository's remote, without any login.
    pub remote: Option<String>,
    /// The model that last answered.
    pub model: Option<String>,
    pub(crate) last_at: Option<Timestamp>,
    /// When the file was last seen to grow, for records whose times are missing or wrong.
    pub grew_at: Option<Timestamp>,
    /// When the present context began: the first record, or the last compaction.
    pub context_since: Option<Timestamp>,
    pub(crate) compactions: u32,
    /// How many lines have been read.
    pub lines: usize,
    /// Lines since the last one that was understood.
    pub unknown_lines: usize,
    /// Lines since the last one that said anything, for records that keep their name and change their shape.
    pub barren_lines: usize,
    /// Some line came from the main thread, so this is no subagent's file.
    pub is_main: bool,
    driver: Driver,
    /// The identity of the latest prompt's record.
    pub(crate) last_prompt: String,
    /// The agent's last deed was to speak.
    has_replied: bool,
    /// Its last deed was to ask the operator something.
    pub(crate) is_asking: bool,
    pub(super) tally: Tally,
    pub(crate) thread: Thread,
    gauge: Gauge,
    listener: Listener,
    formats: Formats,
}

impl Session {
    /// `name` stands for the session until a record gives its id.
    pub fn named(name: &str) -> Self {
        Self { id: clean_line(name), ..Self::default() }
    }

    /// The session of the file at `path`, with what its place and its neighbours say.
    pub fn at(path: &Path, around: &dyn Surroundings) -> Self {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        // Plain logs in two folders often share a name.
        let folder = path
            .parent()
            .and_then(Path::file_name)
            .filter(|_| FileKind::of(path).is_some_and(FileKind::is_prose));
        let mut session = Self::named(
            &folder.map_or_else(|| stem.to_string(), |folder| format!("{}/{stem}", folder.display())),
        );
        session.formats.introduce(path, around).iter_mut().for_each(|record| session.describe(record));
        session
    }

    /// `window` is its size, if a hook has stated that.
    pub fn fill(&self, window: Option<u64>, settings: &Settings) -> Fill {
        let mut gauge = self.gauge.clone();
        gauge.stated_window = window.or(gauge.stated_window);
        gauge.fill(self.model.as_deref(), settings)
    }

    /// Whether it works in one of `projects`, or there are none; `None` until it has said where it works.
    pub fn is_in(&self, projects: &[PathBuf]) -> Option<bool> {
        if projects.is_empty() {
            return Some(true);
        }
        self.project
            .as_ref()
            .map(|folder| projects.iter().any(|project| Path::new(folder).starts_with(project)))
    }

    /// The agent and its version, if it has answered a human whose prompts were not understood.
    pub fn deaf_agent(&self) -> Option<String> {
        (self.driver == Driver::Human && self.tally.is_deaf()).then(|| self.agent()).flatten()
    }

    /// Its agent, as the formats call it.
    pub fn agent_name(&self) -> &str {
        self.tally.agent.as_deref().unwrap_or("")
    }

    /// The agent, with its version where the transcript has it.
    pub fn agent(&self) -> Option<String> {
        let version = self.tally.version.as_deref().unwrap_or("(of unknown version)");
        Some(format!("{} {version}", self.tally.agent.as_ref()?))
    }

    /// When its context was last compacted.
    pub fn compacted_at(&self) -> Option<Timestamp> {
        self.context_since.filter(|_| self.compactions > 0)
    }

    /// Whether a human's session stands in the middle of a plan, or of a turn after some edits.
    pub fn is_unfinished(&self) -> bool {
        let is_mid_turn = !self.has_replied && !self.thread.files.is_empty();
        self.driver == Driver::Human && (is_mid_turn || self.thread.plan.open().next().is_some())
    }

    /// Whether a human gives it its prompts, as far as is known.
    pub fn is_human(&self) -> bool {
        self.driver == Driver::Human
    }

    /// How many prompts a human has typed.
    pub fn prompts(&self) -> usize {
        self.tally.prompts
    }

    /// Takes the size of the window from a hook.
    pub fn state_window(&mut self, window: u64) {
        self.gauge.stated_window = Some(window);
    }

    /// When somebody last did something in it.
    pub fn last_active(&self) -> Option<Timestamp> {
        self.last_at.max(self.grew_at)
    }

    /// Counts a line that could not be read.
    pub fn skip_line(&mut self) {
        self.lines += 1;
    }

    /// Takes the next line of the transcript.
    pub fn read_line(&mut self, kind: FileKind, line: &str, rules: &Rules, settings: &Settings) -> Heard {
        self.lines += 1;
        self.is_main |= kind.is_prose();
        let line = Line::new(line);
        let Some((agent, record)) = self.formats.read(kind.extension, &line) else {
            self.unknown_lines += usize::from(!line.text.is_empty());
            self.tally.unknown_records += usize::from(!line.text.is_empty());
            self.tally.silent_records += usize::from(!line.text.is_empty());
            return Heard::default();
        };
        self.tally.agent.get_or_insert_with(|| agent.to_owned());
        // A plain log need not have turns.
        self.tally.was_prompted |= kind.is_prose();
        self.tally.silent_records += usize::from(record.happenings.is_empty());
        self.unknown_lines = 0;
        self.barren_lines = if record.happenings.is_empty() {
            self.barren_lines + usize::from(record.at.is_some())
        } else {
            0
        };
        self.take_record(record, rules, settings)
    }

    /// Takes what a record says about the session itself.
    fn describe(&mut self, record: &mut Record) {
        let name = |text: String| shorten(&clean_line(&text), 100);
        self.id = record
            .session
            .take()
            .filter(|id| *id != self.id)
            .map_or_else(|| std::mem::take(&mut self.id), name);
        self.project = self.project.take().or_else(|| record.project.as_deref().map(clean_line));
        self.branch = record
            .branch
            .take()
            .filter(|branch| Some(branch) != self.branch.as_ref())
            .map(name)
            .or(self.branch.take());
        let remote = record.remote.as_deref().and_then(crate::model::project::normalised_remote);
        self.remote = remote.map(|remote| format!("https://{remote}")).or(self.remote.take());
        let other_model = record.model.take().filter(|model| Some(model) != self.model.as_ref());
        self.model = other_model.map(name).or(self.model.take());
        self.driver = record.driver.unwrap_or(self.driver);
        self.gauge.likely_window = record.likely_window.or(self.gauge.likely_window);
        let other_version =
            record.version.take().filter(|version| Some(version) != self.tally.version.as_ref());
        other_version.into_iter().for_each(|version| self.tally.take_version(name(version)));
        self.last_at = record.at.max(self.last_at);
        self.context_since = self.context_since.or(record.at);
        self.is_main |= !record.happenings.is_empty() && self.driver != Driver::Agent;
    }

    fn take_record(&mut self, mut record: Record, rules: &Rules, settings: &Settings) -> Heard {
        self.describe(&mut record);
        let identity = (record.identity.or(record.at.map(|at| at.to_string())))
            .unwrap_or_else(|| format!("{} {}", self.id, self.lines));
        let mut heard = Heard {
            dated: record.dated,
            folder: record.project,
            is_activity: !record.happenings.is_empty(),
            at: record.at,
            identity: self.listener.unspent(identity),
            ..Heard::default()
        };
        for happening in record.happenings {
            self.take_happening(happening, &mut heard, rules, settings);
        }
        heard
    }

    fn take_happening(
        &mut self,
        happening: Happening,
        heard: &mut Heard,
        rules: &Rules,
        settings: &Settings,
    ) {
        let lines = Lines(self.lines, self.lines);
        self.is_asking = match &happening {
            Happening::Replied(reply) if !reply.trim().is_empty() => reply
                .trim_end_matches(|c: char| c.is_whitespace() || "*_)".contains(c))
                .ends_with(['?', '？']),
            Happening::Called(call) => {
                ASKING_TOOLS.contains(&call.name.to_lowercase().replace('_', "").as_str())
            }
            Happening::Typed(_) | Happening::Returned(_) | Happening::Interrupted | Happening::Cleared => {
                false
            }
            _ => self.is_asking,
        };
        match happening {
            Happening::Typed(prompt) if prompt.contains(READER_MARK) => self.driver = Driver::Script,
            Happening::Typed(prompt) if self.driver == Driver::Human => {
                let words = own_words(&prompt);
                self.tally.was_prompted = true;
                if !words.is_empty() && Order::of(&words).is_none() {
                    self.last_prompt.clone_from(&heard.identity);
                    self.tally.prompts += 1;
                    heard.follows_reply |= std::mem::take(&mut self.has_replied);
                    let (mut said, signals) =
                        self.listener.hear_prompt(&words, &heard.identity, lines, rules);
                    self.thread.hear_prompt(&said.text, &heard.identity, &signals);
                    said.text =
                        heard.said.take().map(|first| format!("{}\n\n", first.text)).unwrap_or_default()
                            + &said.text;
                    heard.said = Some(said);
                    heard.signals.extend(signals);
                }
            }
            Happening::Replied(reply) if !reply.trim().is_empty() => {
                self.tally.replies += 1;
                self.has_replied = true;
                let (reply, answered) = self.listener.hear_reply(&reply, rules);
                heard.replies.push(reply);
                heard.answered.extend(answered);
            }
            Happening::Typed(_) | Happening::Replied(_) => {}
            Happening::Interrupted => {
                heard.is_interrupted = true;
                self.listener.hear_interruption();
            }
            Happening::Finished => heard.is_finished = true,
            Happening::Withdrawn(prompts) => {
                heard.withdrawn.extend(prompts.into_iter().map(|identity| self.listener.withdraw(identity)));
                self.thread.withdraw(&heard.withdrawn);
            }
            Happening::Noted { text, is_in_turn } => {
                let noted = read_message(rules, &clean(&text)).unwrap_or_default().into_iter();
                let counted = noted.filter(|signal| !is_in_turn || !signal.kind.is_durable());
                heard.signals.extend(counted.map(|signal| Signal { lines, ..signal }));
            }
            Happening::Called(call) => {
                self.has_replied = false;
                self.thread.hear_call(&call.does);
                self.listener.hear_call(&call);
                heard.calls.push(call);
            }
            Happening::Returned(result) => heard.results.push(result),
            Happening::Used { tokens, window, evidence } => {
                let crossed = self.gauge.take(tokens, window, self.model.as_deref(), settings);
                heard.signals.extend(crossed.filter(|_| self.is_main).map(|fill| {
                    let (window, confidence) =
                        if fill.estimated { ("a guessed window", 0.65) } else { ("its window", 0.9) };
                    let title = format!("Session {} reached {:.0}% of {window}", self.label(), fill.percent);
                    let quote = clean_line(&evidence);
                    Signal::new(Kind::Compression, &title, &quote, lines, confidence, "session.threshold")
                }));
            }
            Happening::Cleared => {
                self.begin_context(heard.at);
                self.thread = Thread::default();
            }
            Happening::Summarised(text) => {
                heard.summary = (!text.trim().is_empty()).then(|| self.thread.hear_summary(&clean(&text)))
            }
            Happening::Compacted { evidence } => {
                self.begin_context(heard.at);
                self.compactions += 1;
                self.thread.hear_compaction();
                let title = format!("Session {} was compacted", self.label());
                let quote = clean_line(&evidence);
                let signal =
                    Signal::new(Kind::Compression, &title, &quote, lines, 0.95, "session.compaction");
                heard.signals.extend(self.is_main.then_some(signal));
            }
        }
    }

    fn begin_context(&mut self, at: Option<Timestamp>) {
        self.gauge.empty();
        self.context_since = at.or(self.last_at);
    }

    /// Enough of the id to tell sessions apart by eye.
    pub fn label(&self) -> &str {
        let is_uuid = self.id.len() == 36 && self.id.matches('-').count() == 4;
        self.id.get(..8).filter(|_| is_uuid).unwrap_or(&self.id)
    }
}
