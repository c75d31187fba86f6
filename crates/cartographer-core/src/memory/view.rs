//! Facts as they are drafted from cards, ranked and shown.

use serde::{Deserialize, Serialize};

use super::{Fact, Provenance};
use crate::atlas::Origin;
use crate::cards::{Card, Statement};
use crate::ledger::{FactState, Kept};
use crate::signal::Kind;
use crate::text::{file_name, plain};
use crate::time::day;
use crate::word_enum::words;
use crate::{Id, Outlook};

/// A fact that was put before agents this often, and never used, is worth retiring.
const FAIR_CHANCES: u32 = 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FactView {
    #[serde(flatten)]
    pub kept: Kept,
    pub path: String,
    pub scope: String,
    pub in_force: bool,
    pub caution: Option<String>,
    pub surfaced: u32,
    pub used: u32,
    pub relapses: usize,
    /// Why the operator might retire it.
    pub retire_hint: Option<String>,
}

words! {
    Relation {
        Duplicate = "duplicate",
        Reversal = "reversal",
        Replacement = "replacement",
    }
}

/// A kept fact that a card may repeat or overturn.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Related {
    pub id: Id,
    pub relation: Relation,
    pub title: String,
    pub text: String,
    pub caution: Option<String>,
}

impl<'a> Outlook<'a> {
    /// The facts that agents may be given.
    pub fn facts_in_force(&self) -> impl Iterator<Item = &'a Kept> {
        self.ledger
            .facts()
            .filter(|kept| kept.is_in_force(self.now) && !self.deck().is_contested(kept.fact.id))
    }

    pub fn fact_of(&self, card: &Card) -> Option<&'a Kept> {
        card.ruled.iter().filter_map(|id| self.ledger.fact(*id)).min_by_key(|kept| kept.state)
    }

    /// Above zero for a fact that gets used, below for one that is only ever shown.
    pub fn usefulness(&self, id: Id) -> f64 {
        match self.atlas.usage.get(&id) {
            Some(usage) if usage.used > 0 => f64::from(usage.used).ln_1p(),
            Some(usage) => {
                -f64::from(usage.surfaced.saturating_sub(2).min(FAIR_CHANCES)) / f64::from(FAIR_CHANCES)
            }
            None => 0.0,
        }
    }

    pub fn fact_view(&self, kept: &Kept) -> FactView {
        let fact = &kept.fact;
        let (surfaced, used) =
            self.atlas.usage.get(&fact.id).map_or((0, 0), |usage| (usage.surfaced, usage.used));
        let caution = fact.caution(self.settings, self.now);
        let relapses = self.atlas.relapses.values().filter(|relapse| relapse.fact == fact.id).count();
        let retire_hint = match () {
            () if kept.state != FactState::Current || fact.pinned => None,
            () if !kept.is_in_force(self.now) => Some("it has expired".to_owned()),
            () if used > 0 || relapses > 0 => None,
            () if surfaced >= FAIR_CHANCES => Some(format!("surfaced {surfaced} times and never used")),
            () => caution.as_ref().map(|_| "old, unconfirmed and never used".to_owned()),
        };
        let in_force = kept.is_in_force(self.now) && !self.deck().is_contested(fact.id);
        FactView {
            kept: kept.clone(),
            path: fact.path(),
            scope: fact.scope(),
            in_force,
            caution,
            surfaced,
            used,
            relapses,
            retire_hint,
        }
    }

    /// The file of a fact, drawn from the ledger whatever the folder holds.
    pub fn fact_text(&self, kept: &Kept) -> String {
        kept.fact.render(self.settings, self.now)
    }

    /// The fact that promoting `card` as it stands would make.
    pub(crate) fn draft_fact(&self, card: &Card, may_quote: bool) -> Fact {
        let mut fact = Fact::new(card.id, card.kind, self.title(card), self.now);
        let Some((signal, source)) =
            self.lead(card).and_then(|lead| Some((&lead.signal, self.best_source(lead)?)))
        else {
            return fact;
        };
        let (crew, station) = self.who(source);
        let said = plain(&crate::extract::statement(&signal.quote));
        fact.text = match (&signal.wrong, &signal.right) {
            _ if signal.whole && !said.contains(&signal.title) => {
                format!("{}. {said}", signal.title.trim_end_matches('.'))
            }
            (Some(wrong), Some(right)) if signal.rule.starts_with("layout.") => {
                format!("Go by this: {right}. Not this: {wrong}.")
            }
            _ if said.is_empty() => signal.title.clone(),
            _ => said,
        };
        let date = source.byline.date.unwrap_or(day(source.at));
        let noun = if card.kind == Kind::Correction {
            "correction"
        } else if card.kind == Kind::Decision {
            "decision"
        } else {
            "note"
        };
        fact.why = match (source.origin, crew) {
            (Origin::Session, _) => format!("The operator gave this {noun} in a session on {date}."),
            (Origin::Hand, _) => format!("The operator wrote this {noun} down on {date}."),
            (_, Some(crew)) => {
                format!("{crew} recorded this {noun} on {date}, and the operator chose to keep it.")
            }
            (_, None) => format!("This {noun} was recorded on {date}, and the operator chose to keep it."),
        };
        if let Some(why) = signal.why.as_ref().filter(|why| may_quote && !fact.text.contains(*why)) {
            fact.why.clone_from(why);
        }
        fact.quote.clone_from(&signal.quote);
        fact.source = Provenance {
            path: source.public_path(),
            commit: source.commit.map(|commit| commit.to_string()),
            lines: source.lines,
            crew: crew.map(str::to_owned),
            station: station.map(str::to_owned),
            date: Some(date),
        };
        fact
    }

    pub(crate) fn related_facts(&self, card: &Card) -> Vec<Related> {
        let Some(signal) = self.lead(card).map(|lead| &lead.signal) else { return Vec::new() };
        let said = Statement::read(&signal.quote);
        let title = Statement::read(&signal.title);
        let mut related: Vec<(f64, Related)> = Vec::new();
        for fact in self.facts_in_force().map(|kept| &kept.fact).filter(|fact| !card.ruled.contains(&fact.id))
        {
            let is_superseded = signal.supersedes.as_ref().is_some_and(|link| {
                fact.source.path.contains('.')
                    && link.contains(file_name(&fact.source.path).trim_end_matches(".md"))
            });
            let pairs = [
                (&said, Statement::read(&fact.quote)),
                (&said, Statement::read(&fact.text)),
                (&title, Statement::read(&fact.title)),
            ];
            let closest = pairs
                .iter()
                .map(|(ours, theirs)| (ours.overlap(theirs), ours.contradicts(theirs)))
                .max_by(|a, b| a.0.total_cmp(&b.0));
            let (overlap, relation) = match closest {
                _ if is_superseded => (1.0, Relation::Replacement),
                Some((overlap, true)) if overlap >= 0.5 => (overlap, Relation::Reversal),
                Some((overlap, false)) if overlap >= 0.5 => (overlap, Relation::Duplicate),
                _ => continue,
            };
            let caution = fact.caution(self.settings, self.now);
            related.push((
                overlap,
                Related {
                    id: fact.id,
                    relation,
                    title: fact.title.clone(),
                    text: fact.text.clone(),
                    caution,
                },
            ));
        }
        related.sort_by(|a, b| b.0.total_cmp(&a.0));
        related.into_iter().take(3).map(|(_, related)| related).collect()
    }
}
