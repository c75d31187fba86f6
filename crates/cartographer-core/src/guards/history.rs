//! A session as the steps that guards care about, which can be stored and gone through again.

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::action::Action;
use super::duties::Duties;
use super::inspector::Inspector;
use super::offence::Offence;
use crate::base::Id;
use crate::base::text::{clean_line, shorten};
use crate::read::transcript::{Heard, Outcome, Session, ToolCall};

const PROMPT_CHARS: usize = 400;
const RESULT_CHARS: usize = 120;
const REPLY_BYTES: usize = 3000;

/// One thing that happened in a session, with secrets masked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Step {
    /// The operator typed something.
    Prompt {
        /// The prompt's id in the catalog.
        id: Id,
        /// Its start.
        text: String,
    },
    /// The agent called a tool.
    Call {
        /// The same in a fork's copy.
        id: String,
        /// When it did.
        at: Timestamp,
        /// What the call does.
        action: Action,
    },
    /// A call has ended.
    Result {
        /// The call's id; with none, it is the latest call.
        id: Option<String>,
        /// How it went.
        outcome: Outcome,
        /// Its output reports a failure.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        tells_of_failure: bool,
        /// The start of what it printed.
        text: String,
    },
    /// The end of what the agent said.
    Reply(String),
    /// The agent ended its turn.
    Finished {
        /// Names the record.
        id: String,
        /// When it did.
        at: Timestamp,
    },
}

impl Step {
    /// The steps in one record of `session`, whose time is `at`.
    pub fn all_in(heard: &Heard, session: &Session, at: Timestamp) -> Vec<Self> {
        let root = session.project.as_deref().map(Path::new);
        let folder = heard.folder.as_deref().map(Path::new).or(root).unwrap_or("/".as_ref());
        let replies = heard.replies.iter().map(|reply| {
            Self::Reply(reply[reply.ceil_char_boundary(reply.len().saturating_sub(REPLY_BYTES))..].to_owned())
        });
        let calls =
            heard.calls.iter().enumerate().filter(|(_, call)| !matches!(call.does, ToolCall::Plan(_))).map(
                |(number, call)| Self::Call {
                    id: format!(
                        "{}:{}",
                        call.id.as_deref().unwrap_or(""),
                        Id::of("call", &[&heard.identity, &number.to_string()]).short()
                    ),
                    at,
                    action: Action::of_past(call, folder, root, session.branch.as_deref()),
                },
            );
        let mut results = heard.results.iter().map(|result| Self::Result {
            id: result.id.clone(),
            outcome: result.outcome,
            tells_of_failure: result.tells_of_failure,
            text: shorten(&clean_line(&result.text), RESULT_CHARS),
        });
        // A record with both has each result right after its call.
        let mut steps: Vec<Self> =
            replies.chain(calls.flat_map(|call| [Some(call), results.next()]).flatten()).collect();
        steps.extend(results);
        steps.extend(
            (heard.turn_end() == Some(true)).then(|| Self::Finished { id: heard.identity.clone(), at }),
        );
        let prompt = heard.said.as_ref().map(|said| shorten(&said.text, PROMPT_CHARS));
        steps.extend(prompt.map(|text| Self::Prompt { id: Id::of("prompt", &[&heard.identity]), text }));
        steps
    }
}

/// Goes through the steps of one session, and says which guards each breaks.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Follower {
    /// What the session owes.
    pub duties: Duties,
    /// The calls that await their results.
    open: Vec<String>,
    /// Not stored, since it is a transcript's text.
    #[serde(skip)]
    reply: String,
    #[serde(skip)]
    has_finished: bool,
}

impl Follower {
    /// The agent's last words in this turn.
    pub fn reply(&self) -> &str {
        &self.reply
    }

    /// The call that a result with this id belongs to.
    pub(crate) fn call_of(&self, result: Option<&str>) -> Option<&str> {
        self.open
            .iter()
            .rfind(|call| result.is_none_or(|id| call.rsplit_once(':').is_some_and(|(own, _)| own == id)))
            .map(String::as_str)
    }

    /// `place` is any action where the agent stands.
    pub fn take<'a>(&mut self, step: &Step, inspector: &Inspector<'a>, place: &Action) -> Vec<Offence<'a>> {
        match step {
            Step::Prompt { .. } => {
                self.duties.begin_turn();
                (self.open, self.reply, self.has_finished) = (Vec::new(), String::new(), false);
            }
            Step::Reply(text) => text.clone_into(&mut self.reply),
            Step::Call { id, action, .. } => {
                let offences = inspector.offences(action, &|| self.duties.clone());
                self.duties.note(id, inspector.effects(action));
                self.open.drain(..self.open.len().saturating_sub(16));
                self.open.push(id.clone());
                return offences;
            }
            Step::Result { id, outcome, tells_of_failure, .. } => {
                if let Some(call) = self.call_of(id.as_deref()).map(str::to_owned) {
                    let has_failed = *tells_of_failure && self.duties.hides_status(&call);
                    self.duties.settle(&call, if has_failed { Outcome::Failed } else { *outcome });
                }
            }
            Step::Finished { .. } if !std::mem::replace(&mut self.has_finished, true) => {
                return inspector.at_turn_end(&self.reply, &self.duties, place);
            }
            Step::Finished { .. } => {}
        }
        Vec::new()
    }
}
