//! Cards as the operator meets them: picked by a filter, listed, shown, and drafted into facts.

mod card;
mod draft;
mod filter;
pub(crate) mod grouping;
mod order;
mod related;
mod repeats;
mod trust;
mod view;
mod worth;

pub(crate) use card::occurrences;
pub use card::{Card, Status};
pub(crate) use draft::{draft_fact, take_suggestion};
pub use filter::Filter;
pub use repeats::RepeatView;
pub(crate) use repeats::repeats_by_week;
pub use view::{CardDetail, CardView, EarlierCard, Occasion, SourceView};
pub(crate) use view::{UNSHOWN, is_said};

use crate::base::{Id, Result};
use crate::catalog::{Catalog, Sighting, Source};
use crate::features::authors::Authors;
use crate::features::cards::grouping::Grouping;
use crate::guards::suggest;
use crate::model::guard::{Guard, Shorthand};
use crate::model::ledger::{Kept, Ledger};
use crate::model::project::Project;

/// The grouping, with what it takes to say what each card is about and whose it is.
#[derive(Clone, Copy)]
pub struct Cards<'a> {
    pub(crate) grouping: &'a Grouping,
    pub(crate) catalog: &'a Catalog,
    pub(crate) ledger: &'a Ledger,
    pub(crate) authors: Authors<'a>,
}

impl<'a> Cards<'a> {
    /// The card that a unique prefix of any of its ids, or its fact's file, names.
    pub fn named(self, name: &str) -> Result<&'a Card> {
        self.grouping.named(name)
    }

    /// The card that a sighting belongs to.
    pub fn of_sighting(self, sighting: Id) -> Option<&'a Card> {
        self.grouping.card_of(sighting)
    }

    /// A card as it is listed.
    pub fn view(self, card: &Card) -> CardView {
        CardView::of(card, self)
    }

    /// The corrections and decisions that no current document holds, with their quotes.
    pub fn without_document(self) -> impl Iterator<Item = (&'a Card, &'a str)> {
        self.grouping.without_document(self.catalog)
    }

    /// What has been said in more than one session or document, most often first.
    pub fn repeats(self) -> Vec<RepeatView> {
        repeats::repeats(self)
    }

    /// The fact that a card was promoted to, even if it no longer holds.
    pub fn fact_of(self, card: &Card) -> Option<&'a Kept> {
        card.fact(self.ledger)
    }

    pub(crate) fn title(self, card: &Card) -> &'a str {
        let kept = card.fact(self.ledger).filter(|_| card.status == Status::Promoted || card.lead.is_none());
        kept.map(|kept| kept.fact.title.as_str())
            .or_else(|| self.final_wording(card))
            .or_else(|| Some(&card.lead(self.catalog)?.signal.title))
            .unwrap_or("")
    }

    pub(crate) fn final_wording(self, card: &Card) -> Option<&'a str> {
        card.suggestion(self.catalog).filter(|(_, it)| it.sort.is_some())?.1.wording.as_deref()
    }

    /// The project that it was said in. What was said in several is about none of them.
    pub fn project_of(self, card: &Card) -> Option<&'a Project> {
        let mut projects =
            card.sources(self.catalog).filter_map(|(_, source)| self.catalog.project_of(source));
        projects.next().filter(|first| projects.all(|other| other.is_same(first)))
    }

    /// The guards to offer with it: those that have been checked, or else those that its words give.
    pub(crate) fn guards_for(self, card: &Card) -> Vec<Guard> {
        let suggestion = card.suggestion(self.catalog).map(|(_, it)| it.clone()).unwrap_or_default();
        let signal = card.lead(self.catalog).map(|lead| &lead.signal);
        let fact = card.fact(self.ledger).filter(|_| card.status == Status::Promoted).map(|kept| &kept.fact);
        let mut guards = suggestion.guards.unwrap_or_else(|| {
            let text = fact.map(|fact| &fact.text).or(signal.map(|it| &it.quote)).map_or("", String::as_str);
            let own = suggest(text, signal.and_then(|it| it.wrong.as_deref()));
            let retired = suggestion.retire.iter().map(|phrase| Guard::short(Shorthand::Retire, phrase));
            if own.is_empty() {
                suggest(suggestion.wording.as_deref().unwrap_or(""), None)
                    .into_iter()
                    .chain(retired)
                    .collect()
            } else {
                own
            }
        });
        guards.retain(|guard| {
            card.kind.is_durable()
                && guard.check().is_ok()
                && fact.is_none_or(|fact| fact.guards().all(|own| own != *guard))
        });
        guards
    }

    /// The sighting that words a card, and the source to cite for it.
    pub(crate) fn quoted(self, card: &Card) -> Option<(&'a Sighting, &'a Source)> {
        let lead = card.lead(self.catalog)?;
        Some((lead, self.catalog.places().best_source(lead)?))
    }

    /// Its words have not left this station.
    pub(crate) fn is_private(self, card: &Card) -> bool {
        card.status != Status::Promoted
            && card
                .lead(self.catalog)
                .is_some_and(|lead| lead.sources.iter().all(|source| !source.is_in_bridge()))
    }

    /// The crew members who said it.
    pub(crate) fn crew_of(self, card: &Card) -> impl Iterator<Item = &'a str> {
        card.sources(self.catalog).filter_map(move |(_, source)| self.authors.crew_of(source))
    }
}
