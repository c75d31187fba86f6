//! Puts the queue in order: each subject where its worthiest card would stand, with its newest statement first.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{Card, Status};
use crate::catalog::{Catalog, Origin};
use crate::language::subject;

/// Each further card from one document is worth this much less, so that one long list cannot fill the screen.
const CROWDING: f64 = 0.25;

fn document_of<'a>(card: &Card, catalog: &'a Catalog) -> Option<&'a str> {
    let source = card.lead(catalog)?.sources.first()?;
    (source.origin == Origin::Document).then_some(source.path.as_str())
}

fn is_queued(card: &Card) -> bool {
    card.status == Status::Staged && card.kind.is_durable() && card.lead.is_some()
}

pub(super) fn arrange(cards: &mut [Card], catalog: &Catalog) {
    cards.sort_unstable_by_key(|card| (!is_queued(card), Reverse(card.when), card.id));
    let queued = cards.partition_point(is_queued);
    let queue = &mut cards[..queued];
    let documents: Vec<Option<&str>> = queue.iter().map(|card| document_of(card, catalog)).collect();
    thin_out_lists(queue, &documents);
    let subjects: Vec<_> = queue.iter().filter_map(|card| Some(&card.lead(catalog)?.subject)).collect();
    // What one version of a document sets side by side, its author meant as different things.
    // Nor is there anything to settle among written rules, or what a reader has told apart.
    let is_settled = |card: &Card| {
        card.suggestion(catalog).is_some_and(|(_, it)| it.sort.is_some() || it.guards.is_some())
    };
    let are_apart = |a: usize, b: usize| {
        !is_settled(&queue[a])
            && !is_settled(&queue[b])
            && (documents[a].is_none() || (documents[a], queue[a].when) != (documents[b], queue[b].when))
    };
    let newest = subject::group(&subjects, are_apart);
    for (position, newest) in newest.iter().enumerate().filter(|(position, newest)| position != *newest) {
        queue[*newest].earlier += 1;
        queue[*newest].rank = queue[*newest].rank.max(queue[position].rank);
        queue[position].newest = Some(queue[*newest].id);
    }
    for (position, newest) in newest.into_iter().enumerate() {
        let recurrence = 1.0 + f64::from(queue[position].earlier + 1).ln() / 2.0;
        queue[position].rank = queue[newest].rank * recurrence;
    }
    let place =
        |card: &Card| (card.newest.unwrap_or(card.id), card.newest.is_some(), Reverse(card.when), card.id);
    cards.sort_unstable_by(|a, b| {
        (a.status, !a.kind.is_durable())
            .cmp(&(b.status, !b.kind.is_durable()))
            .then(b.rank.total_cmp(&a.rank))
            .then_with(|| place(a).cmp(&place(b)))
    });
}

fn thin_out_lists(queue: &mut [Card], documents: &[Option<&str>]) {
    let mut worthiest_first: Vec<usize> = (0..queue.len()).collect();
    worthiest_first.sort_by(|a, b| queue[*b].rank.total_cmp(&queue[*a].rank));
    let mut taken: FxHashMap<&str, f64> = FxHashMap::default();
    for position in worthiest_first {
        if let Some(before) = documents[position].map(|path| taken.entry(path).or_default()) {
            queue[position].rank /= 1.0 + CROWDING * *before;
            *before += 1.0;
        }
    }
}
