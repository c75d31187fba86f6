//! What has had to be said more than once.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Card, CardView, Cards, SourceView, Status};
use crate::base::Id;
use crate::base::time::{DAY, age};
use crate::features::cards::occurrences;

const WEEKS: usize = 8;

/// One point that was made in several sessions or documents.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RepeatView {
    /// Its card.
    pub card: Id,
    /// The fact that it was promoted to.
    pub fact: Option<Id>,
    /// What it says.
    pub title: String,
    /// In how many sessions or documents.
    pub count: usize,
    /// Where.
    pub sources: Vec<SourceView>,
}

/// When it was said, once for each session or document, oldest first.
fn times_said(card: &Card, cards: Cards<'_>) -> Vec<Timestamp> {
    let sources = || card.sayings(cards.catalog).filter(|source| !cards.catalog.signals.is_withdrawn(source));
    let elsewhere = card
        .fact(cards.ledger)
        .filter(|kept| !card.members.is_empty() && !card.members.contains(&kept.fact.id));
    let is_said_elsewhere =
        elsewhere.is_some() && card.members.iter().any(|id| cards.catalog.signals.anchor_of(*id) != *id);
    if !card.kind.is_durable()
        || matches!(card.status, Status::Rejected | Status::Expired)
        || occurrences(sources()) < 2 && !is_said_elsewhere
    {
        return Vec::new();
    }
    let mut firsts: Vec<_> = sources().map(|source| (source.occasion(), source.when)).collect();
    firsts.sort();
    firsts.dedup_by_key(|(occasion, _)| *occasion);
    let mut times: Vec<Timestamp> = firsts.into_iter().map(|(_, when)| when).collect();
    times.extend(elsewhere.filter(|_| is_said_elsewhere).map(|kept| kept.promoted));
    times.sort();
    times
}

pub(crate) fn repeats(cards: Cards<'_>) -> Vec<RepeatView> {
    let view = |card: &Card| {
        let count = Some(times_said(card, cards).len()).filter(|count| *count > 1)?;
        let CardView { title, sources, .. } = CardView::of(card, cards);
        let fact =
            card.fact(cards.ledger).filter(|_| card.status == Status::Promoted).map(|kept| kept.fact.id);
        Some(RepeatView { card: card.id, fact, title, count, sources })
    };
    let mut repeats: Vec<RepeatView> = cards.grouping.cards.iter().filter_map(view).collect();
    repeats.sort_by_key(|repeat| std::cmp::Reverse(repeat.count));
    repeats
}

/// How often something was said again in each of the last weeks, ending with the seven days before `now`.
pub(crate) fn repeats_by_week(cards: Cards<'_>, now: Timestamp) -> Vec<usize> {
    let mut weeks = vec![0; WEEKS];
    for time in cards.grouping.cards.iter().flat_map(|card| times_said(card, cards).into_iter().skip(1)) {
        let weeks_ago = (age(time, now).max(0) / (7 * DAY)) as usize;
        weeks.iter_mut().rev().nth(weeks_ago).into_iter().for_each(|count| *count += 1);
    }
    weeks
}
