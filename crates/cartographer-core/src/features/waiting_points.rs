//! The cards from sessions that a prompt may say again, in the form that a hook matches.

use serde::{Deserialize, Serialize};

use crate::base::Id;
use crate::features::cards::{Card, Status};
use crate::features::snapshot::Snapshot;
use crate::language::keywords::Keywords;
use crate::model::guard::Guard;
use crate::read::extract::as_rule;

/// The rest of the queue is hardly worth an interruption.
const MOST_POINTS: usize = 300;

/// A card that waits, or a late remark.
#[derive(Serialize, Deserialize)]
pub struct WaitingPoint {
    /// Its id. A remark gets a card only once it is said again.
    pub card: Option<Id>,
    /// The operator's words.
    pub quote: String,
    /// The rule as it would be kept.
    pub text: String,
    /// A reader's guards, if one has been asked.
    pub guards: Option<Vec<Guard>>,
    /// What finds it.
    pub keywords: Keywords,
    /// The session that it was said in, if there was only one.
    pub session: Option<String>,
}

impl WaitingPoint {
    /// The most worthwhile first.
    pub fn all(snapshot: &Snapshot<'_>) -> Vec<Self> {
        let cards = snapshot.cards();
        let point = |card: &Card| {
            let lead = card.lead(snapshot.catalog).filter(|_| card.kind.is_durable())?;
            let mut sessions = card.sources(snapshot.catalog).map(|(_, source)| source.session.as_deref());
            let first = sessions.next()??;
            let suggestion = card.suggestion(snapshot.catalog).map(|(_, it)| it.clone()).unwrap_or_default();
            let text = suggestion
                .wording
                .unwrap_or_else(|| as_rule(lead.signal.gist.as_ref().unwrap_or(&lead.signal.quote)));
            Some(Self {
                card: Some(card.id),
                quote: lead.signal.quote.clone(),
                keywords: Keywords::of(&text, &suggestion.cues),
                text,
                guards: suggestion.guards,
                session: sessions.all(|other| other == Some(first)).then(|| first.to_owned()),
            })
        };
        let catalog = snapshot.catalog;
        let is_unread = |id| catalog.reader.sifted.get(id).is_none();
        let mut prompts: Vec<_> = catalog
            .transcripts
            .prompts
            .iter()
            .filter(|(id, it)| !it.remarks.is_empty() && it.sightings.is_empty() && is_unread(*id))
            .map(|(_, it)| it)
            .collect();
        prompts.sort_by_key(|prompt| std::cmp::Reverse(prompt.source.at));
        let remarks = prompts.into_iter().flat_map(|prompt| {
            prompt.remarks.iter().map(|(remark, _)| Self {
                card: None,
                quote: remark.clone(),
                text: as_rule(remark),
                guards: None,
                keywords: Keywords::of(remark, &[]),
                session: prompt.source.session.as_deref().map(str::to_owned),
            })
        });
        cards
            .grouping
            .with_status(Status::Staged)
            .filter_map(point)
            .take(MOST_POINTS)
            .chain(remarks.take(MOST_POINTS))
            .collect()
    }
}
