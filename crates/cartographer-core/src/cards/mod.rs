//! Cards as the operator meets them: picked by a filter, listed, shown, and drafted into facts.

mod draft;
mod filter;
mod related;
mod repeats;
mod view;

pub(crate) use draft::draft_fact;
pub use filter::Filter;
pub use repeats::RepeatView;
pub(crate) use repeats::{repeats, repeats_by_week};
pub use view::{CardDetail, CardView, EarlierCard, SourceView};
pub(crate) use view::{UNSHOWN, is_said};

use crate::atlas::{Atlas, Sighting, Source};
use crate::authors::Authors;
use crate::deck::Deck;
pub use crate::deck::{Card, Status};
use crate::ledger::Ledger;

/// The deck, with what it takes to say what each card is about and whose it is.
#[derive(Clone, Copy)]
pub(crate) struct Cards<'a> {
    pub(crate) deck: &'a Deck,
    pub(crate) atlas: &'a Atlas,
    pub(crate) ledger: &'a Ledger,
    pub(crate) authors: Authors<'a>,
}

impl<'a> Cards<'a> {
    pub(crate) fn title(self, card: &Card) -> &'a str {
        let kept = card.fact(self.ledger).filter(|_| card.status == Status::Promoted || card.lead.is_none());
        kept.map(|kept| kept.fact.title.as_str())
            .or_else(|| Some(&card.lead(self.atlas)?.signal.title))
            .unwrap_or("")
    }

    /// The sighting that words a card, and the source to cite for it.
    pub(crate) fn quoted(self, card: &Card) -> Option<(&'a Sighting, &'a Source)> {
        let lead = card.lead(self.atlas)?;
        Some((lead, self.atlas.best_source(lead)?))
    }

    /// Its words have not left this station.
    pub(crate) fn is_private(self, card: &Card) -> bool {
        card.status != Status::Promoted
            && card
                .lead(self.atlas)
                .is_some_and(|lead| lead.sources.iter().all(|source| !source.is_in_bridge()))
    }

    /// The crew members who said it.
    pub(crate) fn crew_of(self, card: &Card) -> impl Iterator<Item = &'a str> {
        card.sources(self.atlas).filter_map(move |(_, source)| self.authors.crew_of(source))
    }
}
