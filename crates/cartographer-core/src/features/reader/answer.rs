//! Takes a reader's answer, which is untrusted: each finding is checked, and refused alone.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::batch::prompts_of;
use crate::base::kind::Kind;
use crate::base::text::{clean_line, shorten};
use crate::base::time::{DAY, age};
use crate::base::{Id, Result};
use crate::catalog::{Catalog, Event, Suggestion};
use crate::features::repeats::RepeatFinder;
use crate::guards::watchlist::Watchlist;
use crate::model::signal::Lines;
use crate::read::extract::{prompt_signal, read_prompt};
use crate::read::rules::Rules;

const RULE: &str = "reader";
const CONFIDENCE: f64 = 0.9;
const LONGEST_WORDING: usize = 300;

/// What a reader says about a batch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    /// The batch's name.
    #[serde(default)]
    pub batch: String,
    /// Each is read as a [`Finding`].
    signals: Vec<Value>,
}

/// One thing that lasts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    /// The prompt's id.
    pub prompt: String,
    /// With none, a decision.
    pub kind: Option<Kind>,
    /// The operator's words, exactly.
    pub quote: String,
    /// One sentence that makes sense alone.
    pub wording: Option<String>,
    /// Another prompt, or a known card, that makes the same point.
    pub same_as: Option<String>,
    guard: Value,
}

/// What came of an answer.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Receipt {
    /// How many prompts are now read.
    pub prompts: usize,
    /// The sightings that were taken. Each id names its card.
    pub accepted: Vec<Id>,
    /// Why the others were not.
    pub refused: Vec<String>,
}

impl Receipt {
    /// Why the answer changed nothing, if every signal was refused.
    pub fn unusable(&self) -> Option<String> {
        let first = self.refused.first().filter(|_| self.accepted.is_empty())?;
        Some(format!("no signal of the answer could be used ({first})"))
    }
}

impl Answer {
    pub(super) fn has_signals(&self) -> bool {
        !self.signals.is_empty()
    }

    /// The ids that its findings give as `same_as`.
    pub fn references(&self) -> impl Iterator<Item = &str> {
        self.signals.iter().filter_map(|signal| signal["same_as"].as_str())
    }
}

/// Takes findings into a catalog.
pub struct Sifter<'a> {
    catalog: &'a mut Catalog,
    rules: &'a Rules,
    watchlist: &'a Watchlist,
    /// For each `same_as` that names a card: its fact, or else one of its sightings.
    cards: BTreeMap<String, Id>,
}

impl<'a> Sifter<'a> {
    /// `cards` has, for each `same_as` that names a card, its fact or else one of its sightings.
    pub fn new(
        catalog: &'a mut Catalog,
        rules: &'a Rules,
        watchlist: &'a Watchlist,
        cards: BTreeMap<String, Id>,
    ) -> Self {
        Self { catalog, rules, watchlist, cards }
    }

    /// Takes the answer to a batch. An error changes nothing, and neither does an answer whose
    /// signals are all refused.
    pub fn take_answer(&mut self, answer: &Answer) -> Result<Receipt> {
        let prompts = prompts_of(self.catalog, &answer.batch)?;
        let mut receipt = Receipt::default();
        let mut named = BTreeSet::new();
        let mut links = Vec::new();
        for (number, signal) in (1..).zip(&answer.signals) {
            let prompt = prompts.iter().copied().find(|id| {
                signal["prompt"].as_str().is_some_and(|name| name.len() >= 8 && id.has_prefix(name))
            });
            let finding = Finding::deserialize(signal).map_err(|_| "it does not have the shape of a signal");
            match finding.and_then(|finding| {
                Ok((self.take(&finding, prompt.ok_or("its prompt is not in the batch")?)?, finding))
            }) {
                Ok((id, finding)) => {
                    named.extend(prompt);
                    receipt.accepted.push(id);
                    links.extend(
                        finding.same_as.and_then(|other| other.parse::<Id>().ok()).map(|other| (id, other)),
                    );
                }
                Err(reason) => {
                    named.extend(self.meant_by(signal, prompt, &prompts));
                    receipt.refused.push(format!("signal {number}: {reason}"));
                }
            }
        }
        if receipt.unusable().is_some() {
            return Ok(receipt);
        }
        receipt.prompts = prompts.len();
        for (id, other) in links {
            let sighting = self
                .catalog
                .transcripts
                .prompts
                .get(&other)
                .and_then(|prompt| prompt.sightings.last().copied());
            self.catalog.join(id, sighting);
        }
        let (lasting, passing) = prompts.into_iter().partition(|id| named.contains(id));
        self.catalog.record(Event::Sifted { lasting, passing });
        Ok(receipt)
    }

    /// The prompts that a refused signal may be about. They have not been passed over, so the rules' cards for them stay.
    fn meant_by(&self, signal: &Value, named: Option<Id>, prompts: &[Id]) -> Vec<Id> {
        let holds_quote = |id: &Id| {
            let prompt = self.catalog.transcripts.prompts.get(id);
            prompt
                .zip(signal["quote"].as_str())
                .is_some_and(|(it, quote)| it.said.text.contains(quote.trim()))
        };
        let meant: Vec<Id> = prompts.iter().copied().filter(holds_quote).chain(named).collect();
        if meant.is_empty() { prompts.to_vec() } else { meant }
    }

    /// Takes what an agent proposes in a live session. `None` if no prompt of the last day holds its quote.
    pub fn take_proposal(&mut self, finding: &Finding, now: Timestamp) -> Option<Id> {
        let holds = |text: &str| text.contains(finding.quote.trim());
        let recent = self
            .catalog
            .transcripts
            .prompts
            .iter()
            .filter(|(_, prompt)| age(prompt.source.at, now) < DAY && holds(&prompt.said.text));
        let (prompt, _) = recent.max_by_key(|(_, prompt)| prompt.source.at)?;
        let prompt = *prompt;
        let id = self.take(finding, prompt).ok()?;
        self.catalog.record(Event::Sifted { lasting: vec![prompt], passing: Vec::new() });
        Some(id)
    }

    /// Keeps a finding's wording and guard as suggestions for the sighting `id`.
    pub fn suggest(&mut self, id: Id, finding: &Finding) {
        let line =
            |text: &str| Some(shorten(&clean_line(text), LONGEST_WORDING)).filter(|text| !text.is_empty());
        let suggestion = Suggestion {
            wording: finding.wording.as_deref().and_then(line),
            retire: finding.guard["retire"].as_str().and_then(line),
        };
        if suggestion != Suggestion::default() {
            self.catalog.record(Event::Suggested { id, suggestion: Box::new(suggestion) });
        }
    }

    /// The sighting whose card a finding takes over: it has these words, and makes no further point that would be lost.
    fn sibling(&self, prompt: Id, quote: &str) -> Option<Id> {
        let sibling = self.catalog.sighting_in_prompt(prompt, quote)?;
        let mut rest = sibling.signal.quote.replace(quote, "");
        let others = self
            .catalog
            .sightings_of_prompt(prompt)
            .filter(|it| it.signal.rule == RULE && !it.overlaps(quote));
        for other in others {
            if self.catalog.signals.anchor_of(other.id) == self.catalog.signals.anchor_of(sibling.id) {
                return None;
            }
            rest = rest.replace(&other.signal.quote, "");
        }
        let says_more = !quote.contains(&sibling.signal.quote)
            && read_prompt(self.rules, &rest, Lines::default())
                .iter()
                .any(|signal| signal.confidence >= self.rules.threshold);
        (!says_more).then_some(sibling.id)
    }

    fn take(&mut self, finding: &Finding, prompt: Id) -> Result<Id, &'static str> {
        let kind = Some(finding.kind.unwrap_or(Kind::Decision))
            .filter(|kind| kind.is_durable())
            .ok_or("its kind is not one that lasts")?;
        let quote = finding.quote.trim();
        let typed = self
            .catalog
            .transcripts
            .prompts
            .get(&prompt)
            .filter(|typed| quote.contains(char::is_alphanumeric) && typed.said.text.contains(quote));
        let typed = typed.ok_or("its quote is not in the prompt")?;
        let signal = typed.said.around(prompt_signal(
            kind,
            quote,
            typed.source.lines,
            CONFIDENCE.max(self.rules.threshold),
            RULE,
            self.rules,
        ));
        let source = typed.source.clone();
        let sibling = self.sibling(prompt, quote);
        let known = finding.same_as.as_ref().and_then(|name| self.cards.get(name)).copied();
        let id = RepeatFinder::new(self.catalog, self.rules, self.watchlist)
            .take_signal_like(signal, source, known);
        if let Some(sibling) = sibling {
            self.catalog.join(sibling, Some(id));
        }
        self.suggest(id, finding);
        Ok(id)
    }
}
