//! Finds the kept facts that a card may repeat or overturn.

use super::Card;
use crate::base::text::file_name;
use crate::features::facts::{Memory, Related, Relation};
use crate::language::relation::{self, Compared};
use crate::model::fact::Fact;
use crate::model::signal::Signal;

const SHOWN: usize = 3;

/// The closest first. `signal` is the one that words the card.
pub(super) fn related_facts(card: &Card, signal: &Signal, memory: Memory<'_>) -> Vec<Related> {
    let (quote, title) = (Compared::of(&signal.quote), Compared::of(&signal.title));
    let relate = |fact: &Fact| {
        let stem = file_name(&fact.source.path).trim_end_matches(".md");
        if signal
            .supersedes
            .as_ref()
            .is_some_and(|link| fact.source.path.contains('.') && link.contains(stem))
        {
            return Some(Relation::Replacement);
        }
        // The audit will compare the texts, so what they say of each other comes first.
        let by_text = quote.relation_to(&Compared::of(&fact.text));
        let by_title = || title.relation_to(&Compared::of(&fact.title));
        match by_text
            .filter(|found| *found >= relation::Relation::Same)
            .or_else(|| by_title().max(by_text))?
        {
            relation::Relation::Opposed => Some(Relation::Reversal),
            relation::Relation::Same => Some(Relation::Duplicate),
            relation::Relation::Variant => Some(Relation::Variant),
            relation::Relation::Similar => None,
        }
    };
    let others = memory.in_force().map(|kept| &kept.fact).filter(|fact| !card.ruled.contains(&fact.id));
    let mut related: Vec<_> = others.filter_map(|fact| Some((relate(fact)?, fact))).collect();
    related.sort_by_key(|(relation, _)| std::cmp::Reverse(*relation));
    let view = |(relation, fact): (Relation, &Fact)| Related {
        id: fact.id,
        relation,
        title: fact.title.clone(),
        text: fact.text.clone(),
        caution: memory.caution(fact),
    };
    related.into_iter().take(SHOWN).map(view).collect()
}

/// The written rule that says what the card does, and the rule or fact that says otherwise.
pub(super) fn written_beside(card: &Card, cards: super::Cards<'_>) -> (Option<String>, Option<String>) {
    let catalog = cards.catalog;
    if card.sources(catalog).all(|(_, source)| source.session.is_none()) {
        return (None, None);
    }
    let own = Compared::of(cards.title(card));
    let project = cards.project_of(card).map(|project| project.key()).unwrap_or_default();
    let by_words = |wanted| {
        catalog
            .written_rules(project)
            .find(|rule| own.relation_to(&Compared::of(&rule.signal.title)) == Some(wanted))
            .map(|rule| rule.id)
    };
    let cite = |id| match (cards.ledger.fact(id), catalog.signals.sightings.get(&id)) {
        (Some(kept), _) => Some(format!("fact {}: {}", kept.fact.id.short(), kept.fact.title)),
        (None, rule) => rule.and_then(|rule| {
            Some(format!("{}:{}: {}", rule.sources.first()?.path, rule.signal.lines, rule.signal.title))
        }),
    };
    let read = card.suggestion(catalog).map(|(_, it)| (it.covered_by, it.contradicts)).unwrap_or_default();
    (
        read.0.or_else(|| by_words(relation::Relation::Same)).and_then(cite),
        read.1.or_else(|| by_words(relation::Relation::Opposed)).and_then(cite),
    )
}
