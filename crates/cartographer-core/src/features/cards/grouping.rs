//! Groups the sightings into cards, and puts those in the order to review.

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Card, Status, order};
use crate::base::kind::Kind;
use crate::base::text::{clean_line, file_name, shorten};
use crate::base::time::{DAY, age};
use crate::base::{Error, Id, Result, Settings};
use crate::catalog::{Catalog, Origin, Sighting, Sort, Source};
use crate::features::cards::card::Ids;
use crate::features::cards::worth::Appraiser;
use crate::features::intake::WRITTEN;
use crate::model::ledger::{Kept, Ledger, Resolution};

/// Every card.
pub(crate) struct Grouping {
    /// The most worthwhile first.
    pub(crate) cards: Vec<Card>,
    by_sighting: FxHashMap<Id, usize>,
}

impl Grouping {
    pub(crate) fn build(catalog: &Catalog, ledger: &Ledger, settings: &Settings, now: Timestamp) -> Self {
        let mut appraiser = Appraiser::new(catalog, ledger, now);
        let groups = group(catalog);
        let mut cards = Vec::with_capacity(groups.len() + ledger.facts().count());
        cards.extend(
            groups
                .into_iter()
                .filter_map(|members| card(&members, catalog, ledger, settings, &mut appraiser, now)),
        );
        let ruled = cards.iter().flat_map(|card| card.ruled.iter().copied());
        let known: FxHashSet<Id> = ruled.filter(|id| ledger.knows(*id)).collect();
        for kept in ledger.facts().filter(|kept| !kept.sightings.iter().any(|id| known.contains(id))) {
            let resolution = ledger.resolve(kept.sightings.iter().copied());
            cards.push(Card {
                id: kept.fact.id,
                kind: kept.fact.kind,
                status: Status::of(resolution, false, now),
                members: Ids::new(),
                lead: None,
                ruled: kept.sightings[..].into(),
                confidence: 1.0,
                when: kept.promoted,
                rank: 1.0,
                newest: None,
                earlier: 0,
            });
        }
        order::arrange(&mut cards, catalog);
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

    /// The queued cards on the subject of `card`, itself among them, newest first.
    pub(crate) fn on_subject_of(&self, card: &Card) -> &[Card] {
        let newest = self.by_sighting.get(&card.newest.unwrap_or(card.id));
        newest.map_or(&[], |at| &self.cards[*at..=at + self.cards[*at].earlier as usize])
    }

    /// The card that a unique prefix of any of its ids, or its fact's file, names.
    pub(crate) fn named(&self, name: &str) -> Result<&Card> {
        let name = name.trim();
        let prefix = if name.contains('-') {
            file_name(name).trim_end_matches(".md").rsplit('-').next().unwrap_or(name)
        } else {
            name
        };
        if let Some(card) = prefix.parse().ok().filter(|_| prefix.len() == 16).and_then(|id| self.card_of(id))
        {
            return Ok(card);
        }
        let mut found: Vec<usize> =
            self.by_sighting.iter().filter(|(id, _)| id.has_prefix(prefix)).map(|(_, card)| *card).collect();
        found.sort_unstable();
        found.dedup();
        let name = shorten(&clean_line(name), 60);
        match found[..] {
            [card] => Ok(&self.cards[card]),
            [] => {
                Err(Error::new(format!("no card has the id `{name}`"), "`automap list --all` shows the ids"))
            }
            _ => {
                let ids: Vec<String> =
                    found.iter().take(5).map(|card| self.cards[*card].id.short()).collect();
                Err(Error::new(
                    format!(
                        "`{name}` is ambiguous: {} cards begin with it, such as {}",
                        found.len(),
                        ids.join(", ")
                    ),
                    "give more of the id",
                ))
            }
        }
    }

    pub(crate) fn all_named(&self, names: &[String]) -> Result<Vec<&Card>> {
        let mut seen = FxHashSet::default();
        let cards = names.iter().map(|name| self.named(name)).collect::<Result<Vec<_>>>()?;
        Ok(cards.into_iter().filter(|card| seen.insert(card.id)).collect())
    }

    /// Whether agents may be given the fact. Joining a rejected card makes it contested too.
    pub(crate) fn has_in_force(&self, kept: &Kept, now: Timestamp) -> bool {
        kept.is_in_force(now)
            && self.card_of(kept.fact.id).is_none_or(|card| card.status != Status::Contested)
    }

    /// The corrections and decisions that no current document holds, with their quotes.
    pub(crate) fn without_document<'a>(
        &self,
        catalog: &'a Catalog,
    ) -> impl Iterator<Item = (&Card, &'a str)> {
        let is_housed = |(sighting, source): (&Sighting, &Source)| {
            source.origin == Origin::Document && !catalog.places().is_gone(sighting, source)
        };
        let homeless = self
            .cards
            .iter()
            .filter(move |card| card.kind.is_durable() && !card.sources(catalog).any(is_housed));
        homeless.filter_map(|card| Some((card, card.lead(catalog)?.signal.quote.as_str())))
    }

    pub(crate) fn with_status(&self, status: Status) -> impl Iterator<Item = &Card> {
        self.cards.iter().filter(move |card| card.status == status)
    }
}

type Member<'a> = (Id, &'a Sighting);
type Group<'a> = SmallVec<[Member<'a>; 1]>;

/// Oldest first, each sighting joins the first group whose every member it restates. That depends
/// only on which sightings there are, and lets no chain join two that differ.
fn group<'a>(catalog: &'a Catalog) -> Vec<Group<'a>> {
    let mut sightings: Vec<(Timestamp, Member<'a>)> = catalog
        .signals
        .sightings
        .iter()
        .map(|(id, sighting)| (sighting.first_seen(), (*id, sighting)))
        .collect();
    sightings
        .sort_unstable_by_key(|(first_seen, (id, sighting))| (sighting.succeeds.is_some(), *first_seen, *id));
    let succeeded: FxHashSet<Id> =
        catalog.signals.sightings.values().filter_map(|sighting| sighting.succeeds).collect();
    let anchors: FxHashSet<Id> = catalog.signals.anchors().collect();
    let mut groups: Vec<Group<'a>> = Vec::new();
    let mut homes: FxHashMap<Id, usize> = FxHashMap::default();
    for (_, (id, sighting)) in sightings {
        let anchor = Some(catalog.signals.anchor_of(id)).filter(|anchor| anchors.contains(anchor));
        let fits = |home: &usize| groups[*home].iter().all(|(member, _)| sighting.near.contains(member));
        let by_words = sighting.near.iter().filter_map(|near| homes.get(near).copied()).filter(fits).min();
        let home = sighting
            .succeeds
            .or(sighting.gathers_on)
            .or(anchor)
            .and_then(|key| homes.get(&key).copied())
            .or(by_words)
            .unwrap_or(groups.len());
        if home == groups.len() {
            groups.push(Group::new());
        }
        groups[home].push((id, sighting));
        let sought = Some(id).filter(|_| !sighting.near.is_empty() || succeeded.contains(&id));
        homes.extend(sought.into_iter().chain(sighting.gathers_on).chain(anchor).map(|key| (key, home)));
    }
    groups
}

fn card<'a>(
    members: &[Member<'a>],
    catalog: &Catalog,
    ledger: &Ledger,
    settings: &Settings,
    appraiser: &mut Appraiser<'a>,
    now: Timestamp,
) -> Option<Card> {
    let &(lead_id, lead) = members.iter().rev().max_by(|(_, a), (_, b)| {
        a.extractor().cmp(&b.extractor()).then(a.signal.confidence.total_cmp(&b.signal.confidence))
    })?;
    let kind = lead.signal.kind;
    let confidence = lead.signal.confidence;
    let sources = || members.iter().flat_map(|(_, sighting)| &sighting.sources);
    let ids: Ids = members.iter().map(|(id, _)| *id).collect();
    let mut ruled = ids.clone();
    for source in sources() {
        let here =
            source.blob.iter().flat_map(|blob| ledger.ruled_at(*blob, source.lines, kind.is_durable()));
        ruled.extend(here.filter(|id| !ids.contains(id)));
    }
    // A fact from another station's transcript has no sighting here.
    ruled.extend(ids.iter().map(|id| catalog.signals.anchor_of(*id)).filter(|anchor| !ids.contains(anchor)));
    let resolution = ledger.resolve(ruled.iter().copied());
    let suggestion =
        super::card::suggestion_among(ids.iter().copied(), catalog).map(|(_, suggestion)| suggestion);
    let sort = suggestion.and_then(|it| it.sort);
    // A written rule is memory already, and a card only for its guard.
    let is_unguarded =
        lead.signal.rule == WRITTEN && suggestion.and_then(|it| it.guards.as_ref()).is_none_or(Vec::is_empty);
    let is_wanted = (kind != Kind::Phase || settings.cards.stage_phases)
        && (confidence >= settings.cards.threshold || sort == Some(Sort::Rule))
        && !is_unguarded
        && !settings.is_rule_off(&lead.signal.rule);
    if resolution == Resolution::Open && !is_wanted {
        return None;
    }
    let arrived = sources().map(|source| source.at).max()?;
    let when = sources().map(|source| source.when).max()?;
    let is_old = !kind.is_durable() && age(arrived, now) > i64::from(settings.cards.compression_days) * DAY;
    let is_excluded =
        |source: &Source| source.origin == Origin::Document && settings.exclude.is_match(&source.path);
    let is_passed_over = |source: &Source| kind.is_durable() && catalog.is_passed_over(source);
    let has_lapsed = is_old
        || matches!(sort, Some(Sort::Incident | Sort::Noise))
        || lead.sources.iter().all(|source| catalog.signals.is_struck_out(lead, source))
        || sources().all(|source| {
            is_excluded(source) || catalog.signals.is_withdrawn(source) || is_passed_over(source)
        })
        || members.iter().all(|(_, sighting)| catalog.places().is_disowned(sighting));
    let sightings: SmallVec<[&Sighting; 2]> = members.iter().map(|(_, sighting)| *sighting).collect();
    let rank = appraiser.worth(lead, &sightings, suggestion, when);
    Some(Card {
        id: ids[0],
        kind,
        status: Status::of(resolution, has_lapsed, now),
        members: ids,
        lead: Some(lead_id),
        ruled,
        confidence,
        when,
        rank,
        newest: None,
        earlier: 0,
    })
}
