//! Cards: groups of sightings, with the status that the ledger gives them, in the order to review.

mod find;
mod statement;
mod trust;
mod view;

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use find::Filter;
pub(crate) use statement::{Sketch, Statement, WordBits};
use trust::Trust;
pub use view::{CardDetail, CardView, SourceView};

use crate::atlas::Sighting;
use crate::ledger::Standing;
use crate::signal::Kind;
use crate::time::{DAY, age};
use crate::word_enum::words;
use crate::{Id, Outlook};

words! {
    Status {
        Contested = "contested",
        Staged = "staged",
        Skipped = "skipped",
        Promoted = "promoted",
        Rejected = "rejected",
        Expired = "expired",
    }
}

/// Nearly every card has one sighting.
type Ids = SmallVec<[Id; 2]>;

#[derive(Debug)]
#[non_exhaustive]
pub struct Card {
    /// The id of its first sighting.
    pub id: Id,
    pub kind: Kind,
    pub status: Status,
    /// Oldest first. Empty for a fact that was promoted from another station's transcript.
    pub(crate) members: Ids,
    /// The member that words the card.
    lead: Option<Id>,
    /// The ids under which the ledger may know it: its members, then any others.
    pub(crate) ruled: Ids,
    pub(crate) confidence: f64,
    pub(crate) when: Timestamp,
    rank: f64,
}

pub(crate) struct Deck {
    /// The most worthwhile first.
    pub(crate) cards: Vec<Card>,
    by_sighting: FxHashMap<Id, usize>,
}

impl Deck {
    pub(crate) fn deal(outlook: &Outlook<'_>) -> Self {
        let mut trust = Trust::of(outlook);
        let groups = group(outlook);
        let mut cards = Vec::with_capacity(groups.len() + outlook.ledger.facts().count());
        cards.extend(groups.into_iter().filter_map(|members| card(outlook, &members, &mut trust)));
        let ruled = cards.iter().flat_map(|card| card.ruled.iter().copied());
        let known: FxHashSet<Id> = ruled.filter(|id| outlook.ledger.knows(*id)).collect();
        for kept in outlook.ledger.facts().filter(|kept| !kept.sightings.iter().any(|id| known.contains(id)))
        {
            let standing = outlook.ledger.standing(kept.sightings.iter().copied());
            let (id, kind, when) = (kept.fact.id, kept.fact.kind, kept.promoted);
            let status = status(outlook, standing, false);
            cards.push(Card {
                id,
                kind,
                status,
                members: Ids::new(),
                lead: None,
                ruled: kept.sightings[..].into(),
                confidence: 1.0,
                when,
                rank: 1.0,
            });
        }
        cards.sort_unstable_by(|a, b| {
            (a.status, !a.kind.is_durable())
                .cmp(&(b.status, !b.kind.is_durable()))
                .then(b.rank.total_cmp(&a.rank))
                .then(a.id.cmp(&b.id))
        });
        // A card's own members come last, and so win over ids that it only inherits a verdict from.
        let numbered = || cards.iter().enumerate();
        let inherited = numbered().map(|(index, card)| (index, &card.ruled[card.members.len()..]));
        let own = numbered().map(|(index, card)| (index, &card.members[..]));
        let mut by_sighting = FxHashMap::with_capacity_and_hasher(cards.len(), Default::default());
        by_sighting
            .extend(inherited.chain(own).flat_map(|(index, ids)| ids.iter().map(move |id| (*id, index))));
        Self { cards, by_sighting }
    }

    pub(crate) fn card_of(&self, sighting: Id) -> Option<&Card> {
        self.by_sighting.get(&sighting).map(|index| &self.cards[*index])
    }

    pub(crate) fn is_contested(&self, sighting: Id) -> bool {
        self.card_of(sighting).is_some_and(|card| card.status == Status::Contested)
    }

    pub(crate) fn with_status(&self, status: Status) -> impl Iterator<Item = &Card> {
        self.cards.iter().filter(move |card| card.status == status)
    }
}

type Member<'a> = (Id, &'a Sighting);
type Group<'a> = SmallVec<[Member<'a>; 1]>;

/// Oldest first, each sighting joins the first group whose every member it restates. That depends
/// only on which sightings there are, and lets no chain join two that differ.
fn group<'a>(outlook: &Outlook<'a>) -> Vec<Group<'a>> {
    let mut sightings: Vec<(Timestamp, Member<'a>)> = outlook
        .atlas
        .sightings
        .iter()
        .map(|(id, sighting)| (sighting.first_seen(), (*id, sighting)))
        .collect();
    sightings.sort_unstable_by_key(|(first_seen, (id, _))| (*first_seen, *id));
    let mut groups: Vec<Group<'a>> = Vec::new();
    let mut homes: FxHashMap<Id, usize> = FxHashMap::default();
    for (_, (id, sighting)) in sightings {
        let fits = |home: &usize| groups[*home].iter().all(|(member, _)| sighting.near.contains(member));
        let by_words = sighting.near.iter().filter_map(|near| homes.get(near).copied()).filter(fits).min();
        let home = sighting
            .gathers_on
            .and_then(|occasion| homes.get(&occasion).copied())
            .or(by_words)
            .unwrap_or(groups.len());
        if home == groups.len() {
            groups.push(Group::new());
        }
        groups[home].push((id, sighting));
        let sought = Some(id).filter(|_| !sighting.near.is_empty());
        homes.extend(sought.into_iter().chain(sighting.gathers_on).map(|key| (key, home)));
    }
    groups
}

fn card<'a>(outlook: &Outlook<'_>, members: &[Member<'a>], trust: &mut Trust<'a>) -> Option<Card> {
    let settings = outlook.settings;
    let &(lead_id, lead) =
        members.iter().rev().max_by(|a, b| a.1.signal.confidence.total_cmp(&b.1.signal.confidence))?;
    let (kind, confidence) = (lead.signal.kind, lead.signal.confidence);
    let sources = || members.iter().flat_map(|(_, sighting)| &sighting.sources);
    let ids: Ids = members.iter().map(|(id, _)| *id).collect();
    let mut ruled = ids.clone();
    for source in sources() {
        let here = source
            .blob
            .iter()
            .flat_map(|blob| outlook.ledger.ruled_at(*blob, source.lines, kind.is_durable()));
        ruled.extend(here.filter(|id| !ids.contains(id)));
    }
    let standing = outlook.ledger.standing(ruled.iter().copied());
    let is_wanted = (kind != Kind::Phase || settings.cards.stage_phases)
        && confidence >= settings.cards.threshold
        && !settings.is_rule_off(&lead.signal.rule);
    if standing == Standing::Open && !is_wanted {
        return None;
    }
    let arrived = sources().map(|source| source.at).max()?;
    let when = sources().map(|source| source.when).max()?;
    let has_lapsed =
        !kind.is_durable() && age(arrived, outlook.now) > i64::from(settings.cards.compression_days) * DAY;

    let recurrence = 1.0 + 0.25 * (view::occurrences(sources()) as f64).ln();
    let freshness = 0.7 + 0.3 * 0.5_f64.powf((age(when, outlook.now) / DAY) as f64 / 30.0);
    let rank = confidence * trust.in_rule(&lead.signal.rule) * recurrence * freshness;
    Some(Card {
        id: ids[0],
        kind,
        status: status(outlook, standing, has_lapsed),
        members: ids,
        lead: Some(lead_id),
        ruled,
        confidence,
        when,
        rank,
    })
}

fn status(outlook: &Outlook<'_>, standing: Standing<'_>, has_lapsed: bool) -> Status {
    match standing {
        Standing::Promoted(fact) if fact.expires.is_some_and(|expiry| expiry <= outlook.now) => {
            Status::Expired
        }
        Standing::Promoted(_) => Status::Promoted,
        Standing::Rejected => Status::Rejected,
        Standing::Retired => Status::Expired,
        Standing::Contested => Status::Contested,
        Standing::Skipped(until) if outlook.now < until => Status::Skipped,
        Standing::Skipped(_) | Standing::Open if has_lapsed => Status::Expired,
        Standing::Skipped(_) | Standing::Open => Status::Staged,
    }
}
