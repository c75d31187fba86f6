//! Finds the kept facts that a card may repeat or overturn.

use super::Card;
use crate::fact::Fact;
use crate::memory::{Memory, Related, Relation};
use crate::signal::Signal;
use crate::statement::Statement;
use crate::subject::{Stance, Subject};
use crate::text::file_name;

const LEAST_OVERLAP: f64 = 0.5;
const SHOWN: usize = 3;

/// The closest first. `signal` is the one that words the card.
pub(super) fn related_facts(card: &Card, signal: &Signal, memory: Memory<'_>) -> Vec<Related> {
    let said = Statement::read(&signal.quote);
    let title = Statement::read(&signal.title);
    let subject = Subject::of(&signal.title);
    let relate = |fact: &Fact| {
        let stem = file_name(&fact.source.path).trim_end_matches(".md");
        if signal
            .supersedes
            .as_ref()
            .is_some_and(|link| fact.source.path.contains('.') && link.contains(stem))
        {
            return Some((1.0_f64, Relation::Replacement));
        }
        if [&fact.title, &fact.text]
            .iter()
            .any(|said| subject.stance_to(&Subject::of(said)) == Some(Stance::Opposed))
        {
            return Some((1.0, Relation::Reversal));
        }
        let compare = |(ours, theirs): (&Statement, &String)| {
            let theirs = Statement::read(theirs);
            (
                ours.overlap(&theirs),
                if ours.contradicts(&theirs) { Relation::Reversal } else { Relation::Duplicate },
            )
        };
        let compared = [(&said, &fact.quote), (&said, &fact.text), (&title, &fact.title)].map(compare);
        compared
            .into_iter()
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .filter(|(overlap, _)| *overlap >= LEAST_OVERLAP)
    };
    let others = memory.in_force().map(|kept| &kept.fact).filter(|fact| !card.ruled.contains(&fact.id));
    let mut related: Vec<_> = others.filter_map(|fact| Some((relate(fact)?, fact))).collect();
    related.sort_by(|((a, _), _), ((b, _), _)| b.total_cmp(a));
    let view = |((_, relation), fact): ((f64, Relation), &Fact)| Related {
        id: fact.id,
        relation,
        title: fact.title.clone(),
        text: fact.text.clone(),
        caution: memory.caution(fact),
    };
    related.into_iter().take(SHOWN).map(view).collect()
}
