//! Tries a guard on what agents have done here, to show what it would have stopped.

use std::collections::BTreeSet;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::Id;
use crate::base::text::count;
use crate::guards::{Action, Follower, Inspector, Step};
use crate::language::negation::first_denial;
use crate::model::guard::{Guard, Target};
use crate::read::transcript::Outcome;

const SAMPLE: usize = 8;
/// With fewer calls of its kind, a share says nothing.
const FEWEST_FOR_A_SHARE: usize = 20;

/// One call or turn that a guard would have stopped.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hit {
    /// When it was.
    pub at: Timestamp,
    /// The agent, as the transcript formats call it.
    pub agent: String,
    /// The command, the path or the line that breaks the guard.
    pub evidence: String,
    /// The whole call, in one line.
    pub call: String,
    /// What the operator had asked for.
    pub prompt: String,
    /// What became of the call, if the transcript says.
    pub outcome: Option<Outcome>,
    /// The start of what it printed.
    pub result: String,
    /// That prompt names the very thing.
    pub was_asked_for: bool,
    #[serde(skip)]
    id: String,
    /// The prompt that came next.
    #[serde(skip)]
    pub(crate) drew: Option<Id>,
}

/// What one guard would have stopped.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trial {
    /// The guard.
    pub guard: Guard,
    /// How many calls or turns.
    pub stopped: usize,
    /// Out of how many of their kind.
    pub calls: usize,
    /// When the rule was stated, if that is known.
    pub stated: Option<Timestamp>,
    /// How many of the stops came after that.
    pub since: usize,
    /// How many of those went ahead without having been asked for.
    pub broken: usize,
    /// In which sessions.
    pub sessions: BTreeSet<String>,
    /// How many sessions were gone through.
    pub transcripts: usize,
    /// A sample of the stops, as varied as can be, newest first.
    pub hits: Vec<Hit>,
    #[serde(skip)]
    calls_since: usize,
    /// Forks hold their parents' calls too.
    #[serde(skip)]
    seen: rustc_hash::FxHashSet<String>,
}

/// Whether `prompt` asks for what the guard is about, by its words.
fn asks_for(prompt: &str, guard: &Guard, evidence: &str) -> bool {
    let prompt = prompt.to_lowercase();
    let mut sentences = prompt
        .split(['\n', ',', ';', '!'])
        .flat_map(|line| line.split(". "))
        .filter(|sentence| first_denial(sentence).is_none());
    sentences.any(|sentence| {
        let has = |word: &str| {
            sentence
                .split(|c: char| !c.is_alphanumeric())
                .any(|own| own == word.trim_matches('-').to_lowercase())
        };
        match guard.on {
            Target::Command => guard
                .words
                .iter()
                .any(|words| words.split(' ').skip(usize::from(words.contains(' '))).all(has)),
            Target::Write | Target::Read => {
                sentence.contains(&crate::base::text::file_name(evidence).to_lowercase())
            }
            _ => false,
        }
    })
}

impl Trial {
    /// Before any session has been gone through.
    pub fn new(guard: &Guard, stated: Option<Timestamp>) -> Self {
        Self { guard: guard.clone(), stated, ..Self::default() }
    }

    /// Goes through one session. `inspector` has this guard alone, and `place` is where the agent stood.
    pub fn take_session(
        &mut self,
        session: &str,
        agent: &str,
        steps: &[Step],
        inspector: &Inspector<'_>,
        place: &Action,
    ) {
        self.transcripts += 1;
        let (mut follower, mut prompt, mut turn) = (Follower::default(), "", self.hits.len());
        let judges_turns = matches!(self.guard.on, Target::Reply | Target::Done);
        for step in steps {
            let offence = follower.take(step, inspector, place).into_iter().next();
            let (id, at, call) = match step {
                Step::Call { id, at, action } if action.is_of_kind(self.guard.on) || offence.is_some() => {
                    (id, *at, Some(action))
                }
                Step::Finished { id, at } if judges_turns => (id, *at, None),
                Step::Prompt { id, text } => {
                    self.hits[turn..].iter_mut().for_each(|hit| hit.drew = Some(*id));
                    (prompt, turn) = (text, self.hits.len());
                    continue;
                }
                Step::Result { id, outcome, text, .. } => {
                    let call = follower.call_of(id.as_deref());
                    for hit in self.hits[turn..].iter_mut().filter(|hit| Some(hit.id.as_str()) == call) {
                        (hit.outcome, hit.result) = (Some(*outcome), text.clone());
                    }
                    continue;
                }
                _ => continue,
            };
            if !self.seen.insert(id.clone()) {
                continue;
            }
            self.calls += 1;
            self.calls_since += usize::from(self.stated.is_none_or(|stated| stated <= at));
            let Some(offence) = offence else { continue };
            let evidence = if self.guard.on == Target::Done { offence.finding() } else { offence.evidence };
            self.sessions.insert(session.to_owned());
            self.hits.push(Hit {
                at,
                agent: agent.to_owned(),
                was_asked_for: asks_for(prompt, &self.guard, &evidence),
                call: call.map(Action::summary).unwrap_or_default(),
                evidence,
                prompt: prompt.to_owned(),
                outcome: None,
                result: String::new(),
                id: id.clone(),
                drew: None,
            });
        }
    }

    /// Counts the stops, once every session has been gone through.
    pub fn counted(mut self) -> Self {
        let since = || self.hits.iter().filter(|hit| self.stated.is_none_or(|stated| stated <= hit.at));
        self.broken =
            since().filter(|hit| !hit.was_asked_for && hit.outcome != Some(Outcome::Refused)).count();
        (self.stopped, self.since) = (self.hits.len(), since().count());
        self
    }

    /// Leaves only a sample of the stops, from `agents` if any are named.
    pub fn sampled(mut self, agents: &[String]) -> Self {
        self.hits.retain(|hit| agents.is_empty() || agents.contains(&hit.agent));
        self.hits.sort_by_key(|hit| std::cmp::Reverse(hit.at));
        let mut seen = BTreeSet::new();
        self.hits.retain(|hit| seen.insert((hit.evidence.clone(), hit.prompt.clone())));
        let all = self.hits.len();
        let spread = (0..all.min(SAMPLE)).map(|number| self.hits[number * all / all.min(SAMPLE)].clone());
        Self { hits: spread.collect(), ..self }
    }

    /// Whether it stops over half of the calls of its kind. A habit that ended when the rule was stated does not count.
    pub fn is_too_wide(&self) -> bool {
        match (self.calls_since, self.calls) {
            (calls @ FEWEST_FOR_A_SHARE.., _) => 2 * self.since > calls,
            (_, calls @ FEWEST_FOR_A_SHARE..) => self.guard.on != Target::Message && 2 * self.stopped > calls,
            _ => false,
        }
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = match self.guard.on {
            Target::Command => "shell call",
            Target::Write | Target::Text => "edit",
            Target::Read => "read",
            Target::Message => "message",
            Target::Tool => "call",
            Target::Reply | Target::Done => "turn",
        };
        let all = format!("{} of {}", count(self.calls, noun), count(self.transcripts, "session"));
        match self.stopped {
            0 if self.transcripts == 0 => return write!(out, "there is no transcript here to try it on"),
            0 => return write!(out, "it would have stopped nothing in {all}"),
            stopped => write!(out, "it would have stopped an agent {} in {all}", count(stopped, "time"))?,
        }
        self.stated.iter().try_for_each(|_| {
            write!(
                out,
                ": {} before the rule was stated, and {} since",
                self.stopped - self.since,
                self.since
            )
        })
    }
}
