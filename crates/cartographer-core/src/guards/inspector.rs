//! Holds what an agent does against the guards in force.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::action::{Act, Action};
use super::command;
use super::rulebook::{Rule, Rulebook};
use crate::base::text::{clean_line, is_render, marked, shorten, without_own_output};
use crate::base::{Globs, Id, Settings};
use crate::guards::phrase::Phrase;
use crate::model::guard::{Guard, GuardKind};
use crate::model::project::Project;
use crate::read::rules::Rules;

const LONGEST_EVIDENCE: usize = 160;

/// The machine that an agent works on, as far as a guard has to ask about it.
pub trait Ground {
    /// `path` without `~`, `..` and links, whether or not it exists.
    fn real(&self, path: &Path) -> PathBuf;

    /// The project around a file or folder.
    fn project_of(&self, path: &Path) -> Rc<Project>;

    /// What a file holds before the call that is being judged, if that can be known.
    fn text_of(&self, _path: &Path) -> Option<String> {
        None
    }

    /// The rules that tell the use of a phrase from its mention. They are slow to compile, and rarely needed.
    fn rules(&self) -> Option<&Rules>;
}

/// A guard that a call breaks.
#[derive(Clone, Debug)]
pub struct Offence<'a> {
    /// The fact.
    pub rule: &'a Rule,
    /// Its guard.
    pub guard: &'a Guard,
    /// The command, the path or the line.
    pub evidence: String,
}

impl Offence<'_> {
    /// The same in a hook and in the transcript, so that a call that was stopped is not taken for a relapse.
    pub fn mark(&self, session: &str) -> Id {
        Id::of("offence", &[session, &self.rule.id.to_string(), &self.guard.to_string(), &self.evidence])
    }

    /// Tells the agent why its call is refused or its turn held, and quotes each fact.
    pub fn explain(offences: &[Self]) -> String {
        let offences = &offences[..offences.len().min(3)];
        let what = |Self { guard, evidence, .. }: &Self| {
            let pattern = &guard.pattern;
            match guard.kind {
                GuardKind::Retire => format!(
                    "This call was not run: it adds the retired phrase \"{pattern}\". A line that has to name it can carry the mark `{}`.",
                    crate::guards::phrase::ALLOW_MARK
                ),
                GuardKind::NeverRun => {
                    format!("This call was not run: `{evidence}` is a use of `{pattern}`.")
                }
                GuardKind::NeverTouch => {
                    format!("This call was not run: it writes to {evidence}, which matches `{pattern}`.")
                }
                GuardKind::RunBeforeDone => {
                    format!("Files were edited, and `{pattern}` has not run since the last edit.")
                }
            }
        };
        let paragraph = |alike: &[Self]| {
            let facts: Vec<String> = alike.iter().map(|offence| offence.rule.line()).collect();
            format!("{}\nThe operator has confirmed:\n{}", what(&alike[0]), facts.join("\n"))
        };
        marked(&offences.chunk_by(|a, b| what(a) == what(b)).map(paragraph).collect::<Vec<_>>().join("\n\n"))
    }
}

/// A change in what a turn owes to a `run-before-done` guard.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Debt {
    duty: Id,
    is_owed: bool,
}

impl Debt {
    /// The last of `changes` for each duty.
    pub fn balance(changes: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let last: std::collections::BTreeMap<Id, Self> =
            changes.into_iter().map(|debt| (debt.duty, debt)).collect();
        last.into_values().collect()
    }

    /// Whether the command has yet to run.
    pub fn is_owed(self) -> bool {
        self.is_owed
    }
}

/// Judges the calls of one session at one moment.
pub struct Inspector<'a> {
    guards: Vec<(&'a Rule, &'a Guard)>,
    ground: &'a dyn Ground,
}

/// Where a file lies.
struct Site {
    path: PathBuf,
    project: Rc<Project>,
    /// Its path in the project, if it is in one.
    inside: Option<String>,
}

fn duty(rule: &Rule, guard: &Guard) -> Id {
    Id::of("duty", &[&rule.id.to_string(), &guard.pattern])
}

fn is_glob_match(pattern: &str, site: &Site, ground: &dyn Ground) -> bool {
    let is_match = |pattern: &str, path: &str| {
        // Compiling hundreds of globs would take longer than the whole check may.
        let plain = pattern
            .split(['[', '{', '\\'])
            .next()
            .unwrap_or("")
            .split(['*', '?', '/'])
            .max_by_key(|part| part.len());
        plain.is_none_or(|plain| plain == "." || path.to_lowercase().contains(&plain.to_lowercase()))
            && Globs::try_from(vec![pattern.to_owned()]).is_ok_and(|globs| globs.is_match(path))
    };
    // A leading slash anchors a glob to the project, as in .gitignore, or begins a full path.
    let is_full_match = || {
        is_match(
            &ground.real(pattern.as_ref()).to_string_lossy(),
            site.path.to_string_lossy().trim_start_matches('/'),
        )
    };
    site.inside.as_ref().is_some_and(|inside| is_match(pattern, inside))
        || pattern.starts_with(['/', '~']) && is_full_match()
}

impl<'a> Inspector<'a> {
    /// With the guards that hold for `crew` at `time`.
    pub fn new(
        rulebook: &'a Rulebook,
        ground: &'a dyn Ground,
        crew: Option<&str>,
        settings: &Settings,
        time: Timestamp,
    ) -> Self {
        let rules = rulebook.rules().iter().filter(|rule| rule.holds_for(crew, settings, time));
        let guards = rules.flat_map(|rule| {
            rule.guards.iter().filter(|(_, since)| *since <= time).map(move |(guard, _)| (rule, guard))
        });
        Self { guards: guards.collect(), ground }
    }

    fn of_kind(&self, kind: GuardKind) -> impl Iterator<Item = (&'a Rule, &'a Guard)> {
        self.guards.iter().copied().filter(move |(_, guard)| guard.kind == kind)
    }

    /// A file belongs to the repository around it, or else to the folder that the agent stands in.
    fn site(&self, path: &Path, action: &Action) -> Site {
        let path = self.ground.real(path);
        let around = self.ground.project_of(&path);
        let own = Some(self.ground.project_of(&action.folder)).filter(|own| path.starts_with(own.top()));
        let project = if around.is_repository() { Some(around.clone()) } else { own };
        let inside = project.as_ref().and_then(|project| path.strip_prefix(project.top()).ok());
        Site {
            inside: inside.map(|inside| inside.to_string_lossy().into_owned()),
            project: project.unwrap_or(around),
            path,
        }
    }

    /// The guards that are checked before a call, and that `action` breaks.
    pub fn offences(&self, action: &Action) -> Vec<Offence<'a>> {
        let mut offences: Vec<Offence<'a>> = Vec::new();
        for act in &action.acts {
            let (Act::Run { folder: place, .. }
            | Act::Commit { folder: place, .. }
            | Act::Write { path: place, .. }) = act;
            let site = LazyCell::new(|| self.site(place, action));
            let lower = match act {
                Act::Write { added: text, .. } | Act::Commit { message: text, .. } => text.to_lowercase(),
                Act::Run { .. } => String::new(),
            };
            for (rule, guard) in self.guards.iter().copied() {
                let pattern = &guard.pattern;
                let evidence = match (guard.kind, act) {
                    (GuardKind::NeverRun, Act::Run { words, environment, .. }) => {
                        command::matches(pattern, words, environment)
                            .then(|| command::evidence(pattern, words))
                    }
                    (GuardKind::NeverTouch, Act::Write { .. }) => is_glob_match(pattern, &site, self.ground)
                        .then(|| site.inside.clone().unwrap_or_else(|| site.path.display().to_string())),
                    (GuardKind::Retire, _) if !Phrase::may_be_in(pattern, &lower) => None,
                    (GuardKind::Retire, Act::Commit { message, .. }) => self.added_use(pattern, message, ""),
                    (GuardKind::Retire, Act::Write { added, removed, .. }) => {
                        let old = removed.clone().or_else(|| self.ground.text_of(&site.path));
                        self.added_use(pattern, added, &old.unwrap_or_default())
                    }
                    _ => None,
                };
                let is_new = || offences.iter().all(|known| !std::ptr::eq(known.guard, guard));
                if let Some(evidence) =
                    evidence.filter(|_| is_new() && rule.holds_in(|| site.project.clone()))
                {
                    offences.push(Offence {
                        rule,
                        guard,
                        evidence: shorten(&clean_line(&evidence), LONGEST_EVIDENCE),
                    });
                }
            }
        }
        offences
    }

    /// The first new line that uses the phrase, if `new` has more uses than `old`.
    fn added_use(&self, phrase: &str, new: &str, old: &str) -> Option<String> {
        let phrase = Phrase::new(phrase);
        let new = Some(without_own_output(new)).filter(|new| !is_render(new))?;
        let uses = |text| {
            phrase
                .uses(text)
                .filter(|found| self.ground.rules().is_some_and(|rules| !found.is_history(rules)))
        };
        let known: Vec<&str> = uses(old).map(|found| found.text).collect();
        let lines: Vec<&str> = uses(&new).map(|found| found.text).collect();
        let first = lines.iter().find(|line| !known.contains(line)).or(lines.first());
        first.filter(|_| lines.len() > known.len()).map(|line| (*line).to_owned())
    }

    /// What `action` makes the turn owe, and what it pays.
    pub fn debts(&self, action: &Action) -> Vec<Debt> {
        let mut debts = Vec::new();
        // `make test > test.log` does not undo itself.
        let mut has_paid = false;
        for act in &action.acts {
            let site = LazyCell::new(|| {
                if let Act::Write { path, .. } = act { Some(self.site(path, action)) } else { None }
            });
            for (rule, guard) in self.of_kind(GuardKind::RunBeforeDone) {
                let is_owed = match (act, &*site) {
                    (Act::Run { words, environment, .. }, _)
                        if command::fulfils(&guard.pattern, words, environment) =>
                    {
                        false
                    }
                    (_, Some(Site { inside: Some(_), project, .. }))
                        if !has_paid && rule.holds_in(|| project.clone()) =>
                    {
                        true
                    }
                    _ => continue,
                };
                has_paid |= !is_owed;
                debts.push(Debt { duty: duty(rule, guard), is_owed });
            }
        }
        Debt::balance(debts)
    }

    /// The guards that a turn breaks by ending with this balance.
    pub fn unpaid(&self, balance: &[Debt]) -> Vec<Offence<'a>> {
        let owed = self
            .of_kind(GuardKind::RunBeforeDone)
            .filter(|(rule, guard)| balance.contains(&Debt { duty: duty(rule, guard), is_owed: true }));
        owed.map(|(rule, guard)| Offence { rule, guard, evidence: String::new() }).collect()
    }
}
