//! Finds the facts that contradict, repeat or resemble one another.

use std::collections::{BTreeMap, BTreeSet};

use super::{Finding, Flaw, cite};
use crate::guard::GuardKind;
use crate::memory::Fact;
use crate::signal::{Kind, normalise};
use crate::subject::{Stance, Subject};
use crate::terms::{terms, weight};

/// With each of its words, a fact is compared with at most this many before it.
const LATEST_WITH_WORD: usize = 24;
const FEWEST_SIMILAR: usize = 3;
/// The share of their words that similar corrections have in common.
const LEAST_LIKENESS: f32 = 0.33;
/// The word after one of these is a choice, of which there can be only one.
const CHOOSING: [&str; 9] = ["is", "are", "use", "uses", "prefer", "with", "in", "as", "be"];

struct Read<'a> {
    fact: &'a Fact,
    subject: Subject,
    words: Vec<String>,
    terms: BTreeSet<String>,
    is_ban: bool,
}

impl<'a> Read<'a> {
    fn of(fact: &'a Fact) -> Self {
        let normal = normalise(&fact.text.replace("n't", " not"));
        let words: Vec<String> = normal
            .split(' ')
            .filter(|word| !["always", "please", "the", "a"].contains(word))
            .map(str::to_owned)
            .collect();
        Self {
            fact,
            subject: Subject::of(&fact.text),
            is_ban: words
                .iter()
                .take(4)
                .any(|word| ["not", "never", "no", "avoid", "stop"].contains(&word.as_str())),
            words,
            terms: terms(&fact.text).into_iter().collect(),
        }
    }

    /// Whether some agent is told both.
    fn meets(&self, other: &Self) -> bool {
        fn overlap<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
            a.is_none() || b.is_none() || a == b
        }
        let (a, b) = (self.fact, other.fact);
        overlap(&a.crew, &b.crew) && overlap(&a.project, &b.project) && overlap(&a.project_id, &b.project_id)
    }

    fn has_scope_of(&self, other: &Self) -> bool {
        (&self.fact.crew, &self.fact.project) == (&other.fact.crew, &other.fact.project)
    }

    /// "The limit is 30" and "The limit is 60", but not "Berth 1 is shut" and "Berth 2 is shut".
    fn chooses_otherwise(&self, other: &Self) -> bool {
        let mut differing = (0..self.words.len()).filter(|at| other.words.get(*at) != Some(&self.words[*at]));
        let (Some(at @ 1..), None) = (differing.next(), differing.next()) else { return false };
        let is_value = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_digit()) || word.trim_end_matches('s').ends_with("day")
        };
        let has_subject = at >= 2
            && is_value(&self.words[at])
            && !self.words[at..].iter().any(|word| ["is", "are"].contains(&word.as_str()));
        self.words.len() == other.words.len()
            && self.words.len() >= 3
            && !self.is_ban
            && (CHOOSING.contains(&self.words[at - 1].as_str()) || has_subject)
    }

    fn forbids_what_it_demands(&self, other: &Self) -> bool {
        let demanded = |pattern: &str| {
            other
                .fact
                .guards()
                .any(|guard| guard.kind == GuardKind::RunBeforeDone && guard.pattern == pattern)
        };
        self.fact.never_run.iter().any(|pattern| demanded(pattern))
    }

    fn flaw_with(&self, other: &Self) -> Option<Flaw> {
        let shared = self.terms.intersection(&other.terms).count();
        let (short, long) =
            (self.terms.len().min(other.terms.len()), self.terms.len().max(other.terms.len()));
        let clashes = self.chooses_otherwise(other)
            || self.forbids_what_it_demands(other)
            || other.forbids_what_it_demands(self);
        match () {
            () if !self.meets(other) => None,
            () if clashes || self.subject.reverses(&other.subject) => Some(Flaw::Contradiction),
            () if self.subject.stance_to(&other.subject) != Some(Stance::Same) => None,
            () => (shared == short && 2 * short > long || 4 * shared >= 3 * long).then_some(Flaw::Duplicate),
        }
    }

    fn resembles(&self, other: &Self) -> bool {
        let shared = || self.terms.intersection(&other.terms);
        // One everyday word in common is chance.
        let is_telling = shared().count() > 1 || shared().any(|term| weight(term) >= 1.0);
        let likeness = 2.0 * shared().count() as f32 / (self.terms.len() + other.terms.len()) as f32;
        is_telling && self.is_ban == other.is_ban && self.has_scope_of(other) && likeness >= LEAST_LIKENESS
    }
}

fn of_pair(kind: Flaw, old: &Read<'_>, new: &Read<'_>) -> Finding {
    let facts = [old.fact, new.fact];
    let (verb, spare) = match kind {
        Flaw::Contradiction => ("contradict one another; the command keeps the newer", old),
        // The one that holds for fewer agents, or else has fewer guards, is the one to lose.
        _ => {
            let reach = |it: &&Read<'_>| {
                (it.fact.project.is_none(), it.fact.crew.is_none(), it.fact.guards().count())
            };
            ("say the same thing", std::cmp::min_by_key(old, new, reach))
        }
    };
    Finding::new(
        kind,
        &facts,
        format!("Facts {} and {} {verb}.", cite(old.fact), cite(new.fact)),
        format!("memory retire {}", spare.fact.id.short()),
    )
}

fn of_similar(facts: &[&Fact]) -> Finding {
    let cited: Vec<String> = facts.iter().map(|fact| cite(fact)).collect();
    let others: String = facts[1..].iter().map(|fact| format!(" --supersedes {}", fact.id.short())).collect();
    let message = format!(
        "These {} corrections are alike, and could be one rule: {}.",
        facts.len(),
        crate::alert::some_of(&cited, 5)
    );
    Finding::new(Flaw::Similar, facts, message, format!("promote {} --edit{others}", facts[0].id.short()))
}

/// `facts` are in the order of their promotion.
pub(super) fn findings(facts: &[&Fact]) -> Vec<Finding> {
    let all: Vec<Read<'_>> = facts.iter().map(|fact| Read::of(fact)).collect();
    let mut findings = Vec::new();
    let mut with_term: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    let mut reported = BTreeSet::new();
    for (position, new) in all.iter().enumerate() {
        let guards = new.fact.never_run.iter().chain(&new.fact.run_before_done);
        let mut earlier: BTreeSet<usize> = BTreeSet::new();
        for term in new.terms.iter().chain(guards) {
            let others = with_term.entry(term).or_default();
            earlier.extend(others.iter().rev().take(LATEST_WITH_WORD).filter(|other| **other != position));
            others.push(position);
        }
        // One finding for each fact, or a template with a hundred values would give five thousand.
        if let Some((old, kind)) =
            earlier.into_iter().rev().find_map(|old| Some((old, new.flaw_with(&all[old])?)))
        {
            findings.push(of_pair(kind, &all[old], new));
            reported.extend([old, position]);
        }
    }
    let mut lists: Vec<_> =
        with_term.into_iter().filter(|(_, having)| having.len() >= FEWEST_SIMILAR).collect();
    lists.sort_by_key(|(_, having)| std::cmp::Reverse(having.len()));
    for (_, mut having) in lists {
        having.dedup();
        having.retain(|at| {
            !reported.contains(at) && (all[*at].fact.kind == Kind::Correction || all[*at].is_ban)
        });
        let like = |first: &usize| {
            having.iter().copied().filter(|at| all[*at].resembles(&all[*first])).collect::<Vec<_>>()
        };
        if let Some(group) =
            having.iter().take(LATEST_WITH_WORD).map(like).find(|group| group.len() >= FEWEST_SIMILAR)
        {
            findings.push(of_similar(&group.iter().map(|at| all[*at].fact).collect::<Vec<_>>()));
            reported.extend(group);
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flaws(texts: &[&str]) -> Vec<Flaw> {
        let facts: Vec<Fact> = texts
            .iter()
            .map(|text| Fact::new(crate::Id::of("", &[text]), Kind::Correction, text, Default::default()))
            .collect();
        findings(&facts.iter().collect::<Vec<_>>()).into_iter().map(|finding| finding.kind).collect()
    }

    #[test]
    fn a_contradiction_is_another_answer_to_the_same_question() {
        for pair in [
            ["Always paint the buoys in spring.", "Never paint the buoys in spring."],
            ["Use metres, not feet.", "Use feet, not metres."],
            ["The gauge host is newquay.", "The gauge host is oldpier."],
            ["Use tabs for indentation.", "Always use spaces for indentation."],
            ["The upload timeout is 30 seconds.", "The upload timeout is 60 seconds."],
            ["The gauge listens on port 8080.", "The gauge listens on port 9090."],
            ["The ferry is serviced on Mondays.", "The ferry is serviced on Fridays."],
        ] {
            assert_eq!(flaws(&pair), [Flaw::Contradiction], "{pair:?}");
        }
        for pair in [
            ["Berth 1 is kept for the lifeboat.", "Berth 2 is kept for the lifeboat."],
            ["The crane needs two people.", "The winch needs two people."],
            ["Never moor in the channel.", "Never moor in the lock."],
            ["Run the tests before committing.", "Run the linter before committing."],
            ["Never push to the main branch.", "Push your work to a feature branch."],
            ["Use metres for depths.", "Use knots for speeds."],
        ] {
            assert_eq!(flaws(&pair), [], "{pair:?}");
        }
    }

    #[test]
    fn repeats_and_families_are_told_apart() {
        assert_eq!(
            flaws(&["Lock the harbour gate at night.", "At night the harbour gate must be locked."]),
            [Flaw::Duplicate]
        );
        let family = [
            "Never hard-code the tide height.",
            "Do not hard-code berth numbers.",
            "Never hard-code a ferry's fare.",
        ];
        assert_eq!((flaws(&family), flaws(&family[..2])), (vec![Flaw::Similar], vec![]));
    }
}
