//! Cards as they are listed and shown.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Card, Status};
use crate::atlas::{Origin, Sighting, Source};
use crate::ledger::{Place, Target};
use crate::memory::{FactView, Related};
use crate::signal::{Kind, Lines};
use crate::time::{clock, day};
use crate::{Id, ObjectId, Outlook};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SourceView {
    pub path: String,
    pub commit: Option<String>,
    pub lines: Lines,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// The quote is no longer at this path.
    pub gone: bool,
    /// Given where it differs from the card's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CardView {
    pub id: Id,
    pub kind: Kind,
    pub status: Status,
    pub title: String,
    pub quote: String,
    pub confidence: f64,
    pub rule: String,
    pub crew: Option<String>,
    pub station: Option<String>,
    pub date: Date,
    pub wrong: Option<String>,
    pub right: Option<String>,
    pub supersedes: Option<String>,
    /// How many times it was said.
    pub sightings: usize,
    pub source_gone: bool,
    /// The quote's own source comes first.
    pub sources: Vec<SourceView>,
}

impl CardView {
    /// Whether it quotes words that were typed into a session.
    pub fn is_from_transcript(&self) -> bool {
        self.kind.is_durable() && self.sources.first().is_some_and(|source| source.session.is_some())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CardDetail {
    #[serde(flatten)]
    pub card: CardView,
    /// The end of the agent's preceding turn.
    pub context: Option<String>,
    /// Numbered lines around the quote.
    pub excerpt: Vec<(usize, String)>,
    pub blob: Option<ObjectId>,
    pub fact: Option<FactView>,
    pub related: Vec<Related>,
    pub verdicts: Vec<String>,
}

/// Renames, copies and rebases repeat a source without anybody saying it again.
pub(super) fn occurrences<'a>(sources: impl Iterator<Item = &'a Source>) -> usize {
    let mut distinct: SmallVec<[Result<ObjectId, &str>; 2]> =
        sources.map(|source| source.blob.ok_or(source.key.as_str())).collect();
    distinct.sort_unstable();
    distinct.dedup();
    distinct.len().max(1)
}

impl<'a> Outlook<'a> {
    /// The corrections and decisions that no current document holds, with their quotes.
    pub fn cards_without_document(&self) -> impl Iterator<Item = (&Card, &'a str)> {
        let is_housed = |(sighting, source): (&Sighting, &Source)| {
            source.origin == Origin::Document && !self.is_gone(sighting, source)
        };
        let homeless = self
            .deck()
            .cards
            .iter()
            .filter(move |card| card.kind.is_durable() && !self.sources(card).any(is_housed));
        homeless.filter_map(|card| Some((card, self.lead(card)?.signal.quote.as_str())))
    }

    /// The quotes of a document's corrections and decisions.
    pub fn quotes_in(
        &self,
        document: &crate::atlas::DocumentFacts,
    ) -> impl Iterator<Item = &'a crate::signal::Signal> {
        document
            .sightings
            .iter()
            .filter_map(|id| self.atlas.sightings.get(id))
            .map(|sighting| &sighting.signal)
            .filter(|signal| signal.kind.is_durable())
    }

    pub(crate) fn lead(&self, card: &Card) -> Option<&'a Sighting> {
        self.atlas.sightings.get(&card.lead?)
    }

    pub(crate) fn title(&self, card: &Card) -> &'a str {
        let kept = self.fact_of(card).filter(|_| card.status == Status::Promoted || card.lead.is_none());
        kept.map(|kept| kept.fact.title.as_str())
            .or_else(|| Some(&self.lead(card)?.signal.title))
            .unwrap_or("")
    }

    pub(crate) fn sources<'s>(
        &'s self,
        card: &'s Card,
    ) -> impl Iterator<Item = (&'a Sighting, &'a Source)> + 's {
        let members = card.members.iter().filter_map(|id| self.atlas.sightings.get(id));
        members.flat_map(|sighting| sighting.sources.iter().map(move |source| (sighting, source)))
    }

    /// Its words have not left this station.
    pub(crate) fn is_private(&self, card: &Card) -> bool {
        card.status != Status::Promoted
            && self.lead(card).is_some_and(|lead| lead.sources.iter().all(|source| !source.is_in_bridge()))
    }

    fn is_gone(&self, sighting: &Sighting, source: &Source) -> bool {
        match source.origin {
            Origin::Document => self
                .atlas
                .documents
                .get(&source.path)
                .is_none_or(|document| !document.sightings.contains(&sighting.id)),
            Origin::Session => {
                !source.path.starts_with('(') && self.atlas.sessions.get(&source.path).is_none()
            }
            _ => false,
        }
    }

    /// The oldest source that is still there, else the oldest.
    pub(crate) fn best_source(&self, sighting: &'a Sighting) -> Option<&'a Source> {
        sighting
            .sources
            .iter()
            .min_by_key(|source| (self.is_gone(sighting, source), source.when, &source.path))
    }

    pub(crate) fn targets(&self, card: &Card) -> Vec<Target> {
        let place = |source: &Source| {
            Some(Place {
                blob: source.blob?.to_string(),
                lines: source.extent.unwrap_or(source.lines),
                durable: card.kind.is_durable(),
            })
        };
        let placed = self
            .sources(card)
            .map(|(sighting, source)| Target { sighting: sighting.id, place: place(source) });
        let inherited = card
            .ruled
            .iter()
            .filter(|id| !card.members.contains(id))
            .map(|id| Target { sighting: *id, place: None });
        placed.chain(inherited).collect()
    }

    pub fn card_view(&self, card: &Card) -> CardView {
        let mut view = CardView {
            id: card.id,
            kind: card.kind,
            status: card.status,
            title: self.title(card).to_owned(),
            quote: String::new(),
            confidence: card.confidence,
            rule: "ledger".into(),
            crew: None,
            station: None,
            date: day(card.when),
            wrong: None,
            right: None,
            supersedes: None,
            sightings: occurrences(self.sources(card).map(|(_, source)| source)),
            source_gone: false,
            sources: Vec::new(),
        };
        if let Some((lead, best)) = self.lead(card).and_then(|lead| Some((lead, self.best_source(lead)?))) {
            let (signal, (crew, station)) = (lead.signal.clone(), self.who(best));
            let mut sources: Vec<_> = self.sources(card).collect();
            sources.sort_by_key(|(_, source)| (!std::ptr::eq(*source, best), source.when, &source.path));
            view.sources.extend(sources.into_iter().map(|(sighting, source)| SourceView {
                path: source.path.clone(),
                commit: source.commit.map(|commit| commit.to_string()),
                lines: source.lines,
                session: source.session.as_deref().map(Into::into),
                project: source.project.as_deref().map(Into::into),
                gone: self.is_gone(sighting, source),
                quote: (sighting.id != lead.id).then(|| sighting.signal.quote.clone()),
            }));
            (view.quote, view.rule, view.wrong, view.right, view.supersedes) =
                (signal.quote, signal.rule, signal.wrong, signal.right, signal.supersedes);
            (view.crew, view.station) = (crew.map(str::to_owned), station.map(str::to_owned));
            view.date = best.byline.date.filter(|_| best.when != best.at).unwrap_or(day(best.when));
            view.source_gone = view.sources.iter().all(|source| source.gone);
        } else if let Some(fact) = self.fact_of(card).map(|kept| kept.fact.clone()) {
            let source = fact.source;
            (view.quote, view.crew, view.station) = (fact.quote, source.crew, source.station);
            view.sources.push(SourceView {
                path: source.path,
                commit: source.commit,
                lines: source.lines,
                session: None,
                project: None,
                gone: false,
                quote: None,
            });
        }
        view
    }

    pub fn card_detail(&self, card: &Card) -> CardDetail {
        let lead = self.lead(card);
        let operations = self.ledger.operations_on(card.ruled.iter().copied());
        CardDetail {
            card: self.card_view(card),
            context: lead.and_then(|lead| lead.signal.context.clone()),
            excerpt: Vec::new(),
            blob: lead.and_then(|lead| self.best_source(lead)?.blob),
            fact: self.fact_of(card).map(|kept| self.fact_view(kept)),
            related: self.related_facts(card),
            verdicts: operations
                .iter()
                .map(|done| format!("{} on {} ({}), {}", done.action, done.station, done.via, clock(done.at)))
                .collect(),
        }
    }
}
