//! Finds retired phrases in use, and passes their mention as history.

use std::sync::OnceLock;

use jiff::Timestamp;
use jiff::civil::Date;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::Id;
use crate::base::text::without_own_output;
use crate::base::time::{MINUTE, age};
use crate::guards::Rulebook;
use crate::guards::phrase::Phrase;
use crate::language::subject::{Stance, Subject};
use crate::model::ledger::Ledger;
use crate::model::project::{Project, ProjectId};
use crate::read::rules::Rules;

pub use crate::guards::phrase::ALLOW_MARK;

/// A phrase whose further use is a relapse.
pub struct Retired {
    /// The words.
    pub phrase: String,
    /// The fact that retires it.
    pub fact: Id,
    /// That fact's title.
    pub title: String,
    /// That fact's file.
    pub fact_path: String,
    /// When it was retired.
    pub since: Timestamp,
    /// The ledger file that retired it: a commit that holds this file is later than the verdict.
    pub ledger_file: String,
    /// A commit whose text is all older than the correction.
    pub baseline: Option<String>,
    /// The bridge's commit when it was retired.
    pub head: Option<String>,
    /// The date of the correction itself.
    pub corrected_on: Option<Date>,
    /// The correction itself may say the phrase.
    pub source_path: String,
    quote: String,
    words: Phrase,
    project: Option<(String, Option<ProjectId>)>,
}

impl Retired {
    /// Whether it is retired in this project.
    pub fn holds_in(&self, project: &Project) -> bool {
        self.project.as_ref().is_none_or(|(name, id)| project.answers_to(name, id.as_ref()))
    }

    /// The same for the bridge, where the first release watched for every project's phrases.
    pub fn holds_in_bridge<P: std::ops::Deref<Target = Project>>(&self, bridge: impl FnOnce() -> P) -> bool {
        !matches!(self.project, Some((_, Some(_)))) || self.holds_in(&bridge())
    }
}

/// A retired phrase in use.
pub struct Found<'a> {
    /// The phrase.
    pub retired: &'a Retired,
    /// The line's number.
    pub line: usize,
    /// The line's text.
    pub text: String,
}

/// What new text is searched for: retired phrases, and the ids of facts.
#[derive(Default)]
pub struct Watchlist {
    retired: Vec<Retired>,
    facts: FxHashMap<String, Id>,
    /// When each fact was promoted, and its wordings.
    wordings: Vec<(Id, Timestamp, [String; 3])>,
    /// Those as subjects, which only a new prompt needs.
    points: OnceLock<Vec<(Id, Subject)>>,
    rulebook: Rulebook,
    guarded_since: Option<Timestamp>,
    /// No earlier text can be a relapse or a citation.
    since: Option<Timestamp>,
}

impl Watchlist {
    /// The phrases and ids of the facts in force at `now`.
    pub fn new(ledger: &Ledger, now: Timestamp) -> Self {
        let rulebook = Rulebook::of(ledger, now);
        let mut watchlist = Self { guarded_since: rulebook.guarded_since(), rulebook, ..Self::default() };
        for kept in ledger.facts().filter(|kept| kept.is_in_force(now)) {
            let fact = &kept.fact;
            watchlist.facts.insert(fact.id.short(), fact.id);
            watchlist.wordings.push((
                fact.id,
                kept.promoted,
                [&fact.title, &fact.text, &fact.quote].map(String::clone),
            ));
            watchlist.since = Some(watchlist.since.map_or(kept.promoted, |since| since.min(kept.promoted)));
            for (phrase, operation) in fact.retires.iter().zip(&kept.retired_in) {
                let Some((operation, file)) = ledger.operation(*operation) else {
                    continue;
                };
                watchlist.retired.push(Retired {
                    phrase: phrase.clone(),
                    fact: fact.id,
                    title: fact.title.clone(),
                    fact_path: fact.path(),
                    since: operation.at,
                    ledger_file: file.to_owned(),
                    baseline: fact.source.commit.clone().or(operation.head.clone()),
                    head: operation.head.clone(),
                    corrected_on: fact.source.date,
                    source_path: fact.source.path.clone(),
                    quote: fact.quote.clone(),
                    words: Phrase::new(phrase),
                    project: fact.project.clone().map(|name| (name, fact.project_id.clone())),
                });
            }
        }
        watchlist
    }

    /// The retired phrases.
    pub fn retired(&self) -> &[Retired] {
        &self.retired
    }

    pub(crate) fn rulebook(&self) -> &Rulebook {
        &self.rulebook
    }

    pub(crate) fn guarded_since(&self) -> Option<Timestamp> {
        self.guarded_since
    }

    /// When the oldest of the facts was promoted.
    pub fn since(&self) -> Option<Timestamp> {
        self.since
    }

    /// Uses of retired phrases on the lines of `text` that `old` does not have.
    pub fn find(&self, rules: &Rules, path: &str, text: &str, old: &str) -> Vec<Found<'_>> {
        let text = without_own_output(text);
        let old_lines = std::cell::LazyCell::new(|| old.lines().map(str::trim).collect::<FxHashSet<&str>>());
        let mut found: Vec<Found<'_>> = Vec::new();
        let lower = std::cell::LazyCell::new(|| text.to_lowercase());
        for retired in self.retired.iter().filter(|retired| Phrase::may_be_in(&retired.phrase, &lower)) {
            // A journal that holds the correction can still relapse further down.
            let is_correction = |own: &str| {
                retired.quote.contains(own) && own.len() > retired.phrase.len() + 8
                    || retired.source_path == path && (old.is_empty() || own.contains(&retired.quote))
            };
            let uses = retired.words.uses(&text).filter(|it| {
                !old_lines.contains(it.text) && !is_correction(it.text) && !it.is_history(rules)
            });
            found.extend(uses.map(|it| Found { retired, line: it.line, text: it.text.to_owned() }));
        }
        found.sort_by_key(|found| found.line);
        found
    }

    pub(crate) fn fact_that_says(&self, subject: &Subject) -> Option<Id> {
        let subjects = |(id, _, wordings): &(Id, Timestamp, [String; 3])| {
            wordings.each_ref().map(|wording| (*id, Subject::of(wording)))
        };
        let points = self.points.get_or_init(|| self.wordings.iter().flat_map(subjects).collect());
        points.iter().find(|(_, point)| subject.stance_to(point) == Some(Stance::Same)).map(|(id, _)| *id)
    }

    /// Whether `id` is a fact that held at `time`, give or take two machines' clocks.
    pub(crate) fn was_in_force(&self, id: Id, time: Timestamp) -> bool {
        self.wordings.iter().any(|(fact, promoted, _)| *fact == id && age(time, *promoted) < MINUTE)
    }

    /// The facts whose id `text` holds, alone or in their file's name.
    pub(crate) fn cited_in(&self, text: &str) -> Vec<Id> {
        let words = text
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| word.len() == 8 || word.len() == 16);
        let mut cited: Vec<Id> = words.filter_map(|word| self.facts.get(&word[..8]).copied()).collect();
        cited.sort();
        cited.dedup();
        cited
    }
}
