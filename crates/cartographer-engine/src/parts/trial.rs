//! Tries guards on this station's transcripts, to show what they would have stopped.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use cartographer_core::base::Result;
use cartographer_core::base::text::count;
use cartographer_core::guards::{Action, Debt, Ground, Inspector, Rulebook};
use cartographer_core::model::guard::Guard;
use cartographer_core::model::project::Project;
use cartographer_core::read::rules::Rules;
use cartographer_core::read::transcript::{Heard, Session};
use serde::Serialize;

use crate::os::clock;
use crate::os::home::Home;
use crate::parts::projects::Projects;
use crate::parts::transcripts::{Listing, TranscriptEnd};

const EXAMPLES: usize = 3;

/// What one guard would have stopped.
#[derive(Clone, Debug, Serialize)]
pub struct Trial {
    /// The guard.
    #[serde(flatten)]
    pub guard: Guard,
    /// How many calls or turns.
    pub stopped: usize,
    /// In which sessions.
    pub sessions: BTreeSet<String>,
    /// The first few commands, paths or lines.
    pub examples: Vec<String>,
    /// How many transcripts were read, the newest first.
    pub transcripts_read: usize,
    /// How many there are.
    pub transcripts: usize,
}

impl std::fmt::Display for Trial {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let all = count(self.transcripts, "transcript");
        let read = if self.transcripts_read < self.transcripts {
            format!("the newest {} of {all}", self.transcripts_read)
        } else {
            all
        };
        match self.stopped {
            0 if self.transcripts == 0 => write!(out, "there is no transcript here to try it on"),
            0 => write!(out, "it would have stopped nothing in {read}"),
            stopped => write!(out, "it would have stopped an agent {} in {read}", count(stopped, "time")),
        }
    }
}

struct Bench<'a> {
    trial: Trial,
    inspector: Inspector<'a>,
    debts: Vec<Debt>,
    judged: BTreeSet<String>,
}

impl Bench<'_> {
    fn hear(&mut self, session: &Session, heard: &Heard, actions: &[Action]) {
        let mut offences: Vec<_> =
            actions.iter().flat_map(|action| self.inspector.offences(action)).collect();
        self.debts = Debt::balance(
            self.debts.drain(..).chain(actions.iter().flat_map(|action| self.inspector.debts(action))),
        );
        if let Some(is_finished) = heard.turn_end() {
            offences.extend(
                self.inspector.unpaid(&std::mem::take(&mut self.debts)).into_iter().filter(|_| is_finished),
            );
        }
        // A fork holds its parent's records too.
        if offences.is_empty() || !self.judged.insert(heard.identity().to_owned()) {
            return;
        }
        for offence in offences {
            let examples = &mut self.trial.examples;
            if examples.len() < EXAMPLES
                && !offence.evidence.is_empty()
                && !examples.contains(&offence.evidence)
            {
                examples.push(offence.evidence);
            }
            self.trial.stopped += 1;
            self.trial.sessions.insert(session.id.clone());
        }
    }
}

/// Tries `guards` for about `patience`, on the sessions of `project` or on all.
pub fn try_guards(
    home: &Home,
    guards: &[Guard],
    project: Option<&Project>,
    patience: Duration,
) -> Result<Vec<Trial>> {
    let mut files = if guards.is_empty() { Vec::new() } else { Listing::of(home).files };
    files.sort_by_key(|(_, (_, modified))| std::cmp::Reverse(*modified));
    let untried = |guard: &Guard| Trial {
        guard: guard.clone(),
        stopped: 0,
        sessions: BTreeSet::new(),
        examples: Vec::new(),
        transcripts_read: 0,
        transcripts: files.len(),
    };
    if files.is_empty() {
        return Ok(guards.iter().map(untried).collect());
    }
    let settings = &home.settings;
    let rules = Rules::new(settings)?;
    let projects = Projects::in_hindsight(home, &rules);
    let rulebooks: Vec<Rulebook> = guards.iter().map(|guard| Rulebook::on_trial(guard, project)).collect();
    let bench = |(guard, rulebook)| Bench {
        trial: untried(guard),
        inspector: Inspector::new(rulebook, &projects as &dyn Ground, None, settings, clock::now()),
        debts: Vec::new(),
        judged: BTreeSet::new(),
    };
    let mut benches: Vec<Bench<'_>> = guards.iter().zip(&rulebooks).map(bench).collect();
    let deadline = Instant::now() + patience;
    for (path, _) in files.iter().take_while(|_| Instant::now() < deadline) {
        let mut listen = |session: &Session, heard: &Heard| {
            if session.is_in(&settings.sessions.projects) != Some(false) {
                let actions: Vec<Action> =
                    Action::all_in(heard, Path::new(session.project.as_deref().unwrap_or("/"))).collect();
                benches.iter_mut().for_each(|bench| bench.hear(session, heard, &actions));
            }
            if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let was_read = TranscriptEnd { rules: &rules, settings }.at_whole(path, &mut listen).is_ok();
        for bench in &mut benches {
            bench.debts.clear();
            bench.trial.transcripts_read += usize::from(was_read);
        }
    }
    Ok(benches.into_iter().map(|bench| bench.trial).collect())
}
