//! A recurring routine, whose phases are kept in order so that an agent can resume in the middle.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::text::{CommandLine, clean_line, shorten};
use crate::base::time::{MINUTE, age, ago};
use crate::base::{Error, Id, Result, Settings};
use crate::model::alert::{Alert, AlertKind, some_of};

const LONGEST_NOTE: usize = 500;

/// What an agent says of its cycle.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Move {
    /// It only asks where it stands.
    Look,
    /// It has finished a phase.
    Done {
        /// Which.
        phase: String,
        /// What the next phase should know.
        note: Option<String>,
    },
    /// It gives up this round.
    Restart,
}

/// A phase that is done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// Which.
    pub phase: String,
    /// What the agent noted.
    pub note: Option<String>,
    /// When.
    pub at: Timestamp,
}

/// A move, as the session log has it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Advance {
    cycle: String,
    crew: String,
    /// None for a restart.
    step: Option<Step>,
    ends_round: bool,
    #[serde(default)]
    made: Timestamp,
}

/// Names one crew member's round in one cycle.
pub fn round_id(cycle: &str, crew: &str) -> Id {
    Id::of("round", &[cycle, &crew.to_lowercase()])
}

impl Advance {
    pub(crate) fn round(&self) -> Id {
        round_id(&self.cycle, &self.crew)
    }
}

impl std::fmt::Display for Advance {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            out,
            "{}'s {}: {}",
            self.crew,
            self.cycle,
            self.step.as_ref().map_or("begun afresh", |step| &step.phase)
        )
    }
}

/// One crew member's progress in one cycle.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Round {
    pub(super) cycle: String,
    pub(super) crew: String,
    pub(super) changed: Timestamp,
    steps: Vec<Step>,
    last_round: Vec<Step>,
}

impl Round {
    pub(crate) fn take(&mut self, advance: &Advance) {
        (self.cycle, self.crew) = (advance.cycle.clone(), advance.crew.clone());
        self.changed = super::progress::following(
            self.changed,
            advance.step.as_ref().map_or(advance.made, |step| step.at),
        );
        match &advance.step {
            Some(step) => self.steps.push(step.clone()),
            None => self.steps.clear(),
        }
        if advance.ends_round {
            self.last_round = std::mem::take(&mut self.steps);
        }
    }

    /// None once the settings no longer have the cycle.
    pub(crate) fn view(&self, settings: &Settings, now: Timestamp) -> Option<CycleView> {
        let phases = settings.cycles.get(&self.cycle)?;
        let is_done = |phase: &String| self.steps.iter().any(|step| step.phase == *phase);
        let (completed, remaining): (Vec<String>, Vec<String>) = phases.iter().cloned().partition(is_done);
        let longest_pause = i64::from(settings.upkeep.stall_minutes) * MINUTE;
        Some(CycleView {
            cycle: self.cycle.clone(),
            crew: self.crew.clone(),
            next: remaining.first().cloned(),
            is_stalled: self.steps.last().is_some_and(|last| age(last.at, now) > longest_pause),
            completed,
            remaining,
            notes: self.steps.clone(),
            last_round: self.last_round.clone(),
        })
    }
}

/// Where a crew member stands in a cycle.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CycleView {
    /// The cycle's name.
    pub cycle: String,
    /// Whose it is.
    pub crew: String,
    /// The phases of this round that are done. The last phase begins a new round.
    pub completed: Vec<String>,
    /// Those that are not.
    pub remaining: Vec<String>,
    /// The one to do now.
    pub next: Option<String>,
    /// The completed phases, each with its note and time.
    pub notes: Vec<Step>,
    /// The same for the last round that was finished.
    pub last_round: Vec<Step>,
    /// Whether the round has begun and then stood still.
    pub is_stalled: bool,
}

impl CycleView {
    /// Where a crew member stands in a cycle.
    pub fn of<'a>(
        name: &str,
        crew: &str,
        round: impl Fn(&Id) -> Option<&'a Round>,
        settings: &Settings,
        now: Timestamp,
    ) -> Result<Self> {
        let names: Vec<&String> = settings.cycles.keys().collect();
        let view = names.iter().find(|known| known.eq_ignore_ascii_case(name)).and_then(|cycle| {
            let fresh = Round { cycle: (*cycle).clone(), crew: crew.to_owned(), ..Round::default() };
            round(&round_id(cycle, crew)).unwrap_or(&fresh).view(settings, now)
        });
        view.ok_or_else(|| {
            let known =
                if names.is_empty() { String::new() } else { format!("; there are {}", some_of(&names, 8)) };
            let name = shorten(&clean_line(name), 64);
            Error::new(
                format!("no cycle is called `{name}`{known}"),
                format!("list its phases under `[cycles]` in the settings: {name} = [\"first\", \"second\"]"),
            )
        })
    }

    /// What to log for a move. Only the next phase can be done.
    pub fn advance(&self, wanted: &Move, now: Timestamp) -> Result<Option<Advance>> {
        let step = match wanted {
            Move::Look => return Ok(None),
            Move::Restart => None,
            Move::Done { phase, note } => {
                let next = self.next.clone().filter(|next| next.eq_ignore_ascii_case(phase.trim()));
                let note = note.as_deref().map(|note| shorten(&clean_line(note), LONGEST_NOTE));
                Some(Step { phase: next.ok_or_else(|| self.refusal(phase.trim()))?, note, at: now })
            }
        };
        let ends_round = step.is_some() && self.remaining.len() == 1;
        Ok(Some(Advance { cycle: self.cycle.clone(), crew: self.crew.clone(), step, ends_round, made: now }))
    }

    fn refusal(&self, phase: &str) -> Error {
        let is_among = |phases: &[String]| phases.iter().any(|known| known.eq_ignore_ascii_case(phase));
        let problem = match () {
            () if is_among(&self.completed) => "is done already in this round",
            () if is_among(&self.remaining) => "is out of order",
            () => "is not one of its phases",
        };
        let next = self.next.as_ref().map(|next| format!("the next phase is `{next}`; ")).unwrap_or_default();
        Error::new(
            format!("cycle {}: `{}` {problem}", self.cycle, shorten(&clean_line(phase), 64)),
            format!("{next}--restart begins the round afresh"),
        )
    }

    /// Where it stands, in one line.
    pub fn summary(&self, now: Timestamp) -> String {
        let next = self.next.as_deref().unwrap_or("a restart");
        let done = |step: &Step| {
            format!(
                "{}{}",
                step.phase,
                step.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default()
            )
        };
        match (self.notes.last(), self.last_round.last()) {
            (Some(last), _) => {
                let done: Vec<String> = self.notes.iter().map(done).collect();
                format!(
                    "Cycle {}: next is {next}. Done, the last {}: {}.",
                    self.cycle,
                    ago(last.at, now),
                    done.join(", ")
                )
            }
            (None, Some(last)) => format!(
                "Cycle {}: next is {next}, in a new round. The last ended {}.",
                self.cycle,
                ago(last.at, now)
            ),
            (None, None) => format!("Cycle {}: next is {next}, in its first round.", self.cycle),
        }
    }

    pub(crate) fn alert(&self, now: Timestamp) -> Option<Alert> {
        let Self { cycle, crew, .. } = self;
        let last = self.notes.last().filter(|_| self.is_stalled)?;
        let message = format!(
            "{crew}'s cycle {cycle} has stalled: {} was done {}, and {} was not",
            last.phase,
            ago(last.at, now),
            self.next.as_deref().unwrap_or("a restart")
        );
        let restart = CommandLine::new("automap cycle").operand(cycle).option("crew", crew).flag("--restart");
        let remedy = format!("their next story resumes it; `{restart}` gives up the round");
        Some(Alert::new(AlertKind::Cycle, &format!("{cycle} {crew} {}", last.at), message, remedy))
    }
}
