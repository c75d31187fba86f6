//! Finds the facts that contradict, repeat or resemble one another.

use std::collections::{BTreeMap, BTreeSet};

use super::{Finding, Flaw, cite};
use crate::base::kind::Kind;
use crate::language::relation::{Compared, Relation};
use crate::model::fact::Fact;

/// With each of its words, a fact is compared with at most this many before it.
const LATEST_WITH_WORD: usize = 24;
const FEWEST_SIMILAR: usize = 3;

struct Read<'a> {
    fact: &'a Fact,
    text: Compared,
}

impl<'a> Read<'a> {
    fn of(fact: &'a Fact) -> Self {
        Self { fact, text: Compared::of(&fact.text) }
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

    fn forbids_what_it_demands(&self, other: &Self) -> bool {
        self.fact.never_run.iter().any(|words| other.fact.run_before_done.contains(words))
    }

    fn flaw_with(&self, other: &Self) -> Option<Flaw> {
        let clashes = self.forbids_what_it_demands(other) || other.forbids_what_it_demands(self);
        match self.text.relation_to(&other.text) {
            _ if !self.meets(other) => None,
            _ if clashes => Some(Flaw::Contradiction),
            Some(Relation::Opposed) => Some(Flaw::Contradiction),
            Some(Relation::Same) => Some(Flaw::Duplicate),
            _ => None,
        }
    }

    fn resembles(&self, other: &Self) -> bool {
        self.text.is_ban == other.text.is_ban
            && self.has_scope_of(other)
            && self.text.relation_to(&other.text).is_some()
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
        crate::model::alert::some_of(&cited, 5)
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
        for term in new.text.terms.iter().chain(guards) {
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
            !reported.contains(at) && (all[*at].fact.kind == Kind::Correction || all[*at].text.is_ban)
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
            .map(|text| {
                Fact::new(crate::base::Id::of("", &[text]), Kind::Correction, text, Default::default())
            })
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
