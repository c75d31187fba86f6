//! Records what a reader has found in prompts, and what an agent proposes.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Checked, Receipt, shown};
use crate::base::kind::Kind;
use crate::base::time::{DAY, age};
use crate::base::{Id, Result};
use crate::catalog::{Catalog, Event, Prompt, Suggestion};
use crate::features::repeats::RepeatFinder;
use crate::guards::watchlist::Watchlist;
use crate::model::guard::Guard;
use crate::model::signal::Lines;
use crate::read::extract::{prompt_signal, read_prompt};
use crate::read::rules::Rules;

const RULE: &str = "reader";
const CONFIDENCE: f64 = 0.9;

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
    /// A guard's record, or `{"retire": PHRASE}`.
    pub guard: Value,
    /// Words and globs that show when it matters.
    pub cues: Vec<String>,
}

impl Finding {
    pub(super) fn check(&self, prompt: Option<&Prompt>) -> Result<(), &'static str> {
        let quote = self.quote.trim();
        match () {
            () if self.kind.is_some_and(|kind| !kind.is_durable()) => Err("its kind is not one that lasts"),
            () if !quote.contains(char::is_alphanumeric)
                || prompt.is_none_or(|prompt| !prompt.said.text.contains(quote)) =>
            {
                Err("its quote is not in the prompt")
            }
            () => Ok(()),
        }
    }
}

/// Takes findings into a catalog.
pub struct Sifter<'a> {
    catalog: &'a mut Catalog,
    rules: &'a Rules,
    watchlist: &'a Watchlist,
}

impl<'a> Sifter<'a> {
    /// `watchlist` has the facts that a finding may repeat.
    pub fn new(catalog: &'a mut Catalog, rules: &'a Rules, watchlist: &'a Watchlist) -> Self {
        Self { catalog, rules, watchlist }
    }

    /// Records an answer.
    pub fn record(&mut self, checked: Checked) -> Receipt {
        let Checked { mut receipt, findings, twins, joined, events, lasting, asked, .. } = checked;
        let taken: Vec<Option<Id>> =
            findings.iter().map(|(prompt, finding, anchor)| self.take(finding, *prompt, *anchor)).collect();
        for (position, other) in twins {
            let sighting = self
                .catalog
                .transcripts
                .prompts
                .get(&other)
                .and_then(|prompt| prompt.sightings.last().copied());
            taken[position].into_iter().for_each(|id| self.catalog.join(id, sighting));
        }
        receipt.accepted.extend(taken.into_iter().flatten());
        joined.into_iter().for_each(|(id, other)| self.catalog.join(id, Some(other)));
        events.into_iter().for_each(|event| _ = self.catalog.record(event));
        let passing: Vec<Id> = asked.into_iter().filter(|id| !lasting.contains(id)).collect();
        if receipt.items > 0 {
            self.catalog.record(Event::Sifted { lasting, passing });
        }
        receipt
    }

    /// Takes what an agent proposes in a live session. `None` if no prompt of the last day holds its quote.
    pub fn take_proposal(&mut self, finding: &Finding, anchor: Option<Id>, now: Timestamp) -> Option<Id> {
        let holds = |text: &str| text.contains(finding.quote.trim());
        let recent = self
            .catalog
            .transcripts
            .prompts
            .iter()
            .filter(|(_, prompt)| age(prompt.source.at, now) < DAY && holds(&prompt.said.text));
        let (prompt, _) = recent.max_by_key(|(_, prompt)| prompt.source.at)?;
        let prompt = *prompt;
        let id = self.take(finding, prompt, anchor)?;
        self.catalog.record(Event::Sifted { lasting: vec![prompt], passing: Vec::new() });
        Some(id)
    }

    /// Keeps a finding's wording and guard as suggestions for the sighting `id`.
    pub fn suggest(&mut self, id: Id, finding: &Finding) {
        let known = self.catalog.signals.suggestions.get(&id).cloned().unwrap_or_default();
        let suggestion = Suggestion {
            wording: finding.wording.as_deref().and_then(shown::line),
            retire: finding.guard["retire"].as_str().and_then(shown::line),
            cues: shown::cues(&finding.cues),
            ..Suggestion::default()
        };
        if suggestion != Suggestion::default() && known.sort.is_none() {
            self.catalog.record(Event::Suggested { id, suggestion: Box::new(suggestion) });
        }
    }

    /// Offers `guard` with the sighting `id`.
    pub fn offer_guard(&mut self, id: Id, guard: Guard) {
        let suggestion = Suggestion {
            guards: Some(vec![guard]),
            ..self.catalog.signals.suggestions.get(&id).cloned().unwrap_or_default()
        };
        self.catalog.record(Event::Suggested { id, suggestion: Box::new(suggestion) });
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

    /// `known` is the sighting or fact that it says again.
    fn take(&mut self, finding: &Finding, prompt: Id, known: Option<Id>) -> Option<Id> {
        let (kind, quote) = (finding.kind.unwrap_or(Kind::Decision), finding.quote.trim());
        let typed = self
            .catalog
            .transcripts
            .prompts
            .get(&prompt)
            .filter(|typed| finding.check(Some(typed)).is_ok())?;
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

        let id = RepeatFinder::new(self.catalog, self.rules, self.watchlist)
            .take_signal_like(signal, source, known);
        if let Some(sibling) = sibling {
            self.catalog.join(sibling, Some(id));
        }
        self.suggest(id, finding);
        Some(id)
    }
}
