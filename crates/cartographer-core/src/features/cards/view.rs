//! Cards as they are listed and shown.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::related::related_facts;
use super::{Card, Cards, Status};
use crate::base::kind::Kind;
use crate::base::time::{clock, day};
use crate::base::{Id, ObjectId};
use crate::catalog::{Prompt, Sort, Source};
use crate::features::cards::occurrences;
use crate::features::facts::{FactView, Memory, Related};
use crate::model::guard::Guard;
use crate::model::signal::Lines;

/// Stands on the map for the words of a transcript.
pub(crate) const UNSHOWN: &str = "(said in a session; automap review shows it)";

/// Whether a session's signals by this rule hold somebody's words, rather than a program's counts.
pub(crate) fn is_said(rule: &str) -> bool {
    !rule.starts_with("session.") && rule != "hook"
}

/// One place where a card was said.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceView {
    /// A bridge path, a transcript's path, or words in brackets.
    pub path: String,
    /// The commit that brought the quote.
    pub commit: Option<String>,
    /// The quote's lines there.
    pub lines: Lines,
    /// The session's id, for a transcript.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The folder that the session worked in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// The quote is no longer at this path.
    pub gone: bool,
    /// Given where it differs from the card's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
}

/// A card as it is listed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CardView {
    /// That of its oldest sighting.
    pub id: Id,
    /// What sort of signal it is.
    pub kind: Kind,
    /// Where it stands.
    pub status: Status,
    /// What it says, in one line.
    pub title: String,
    /// The source's own words.
    pub quote: String,
    /// From 0 to 1.
    pub confidence: f64,
    /// The id of the rule that staged it.
    pub rule: String,
    /// Who said it.
    pub crew: Option<String>,
    /// Where it was said.
    pub station: Option<String>,
    /// When it was said.
    pub date: Date,
    /// What a correction takes back.
    pub wrong: Option<String>,
    /// What it puts in its place.
    pub right: Option<String>,
    /// What its document says it replaces.
    pub supersedes: Option<String>,
    /// How many times it was said.
    pub sightings: usize,
    /// No source has the quote any more.
    pub source_gone: bool,
    /// The quote's own source comes first.
    pub sources: Vec<SourceView>,
    /// How a reader would word its fact.
    #[serde(default)]
    pub wording: Option<String>,
    /// A phrase that the reader would retire.
    #[serde(default)]
    pub retire: Option<String>,
    /// What a reader has found it to be.
    pub sort: Option<Sort>,
    /// The guards that have been written and checked for it.
    pub guards: Vec<Guard>,
    /// A reader takes it to hold in every project.
    pub is_general: bool,
    /// The queued card with the newest statement on its subject, if that is another.
    #[serde(default)]
    pub newest: Option<Id>,
    /// The queued cards that say something earlier on its subject, newest first.
    #[serde(default)]
    pub earlier: Vec<EarlierCard>,
}

/// A queued card that a newer one on the same subject stands for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EarlierCard {
    /// Its id.
    pub id: Id,
    /// When it was said.
    pub date: Date,
    /// What it says.
    pub title: String,
}

/// One time that the operator made a card's point.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Occasion {
    /// When it was.
    pub date: Date,
    /// Their own words.
    pub quote: String,
    /// The agent's last calls before that.
    pub did: Vec<String>,
}

impl Occasion {
    fn all_of(card: &Card, cards: Cards<'_>) -> Vec<Self> {
        let catalog = cards.catalog;
        let mut typed: Vec<_> = card
            .sources(catalog)
            .filter(|(_, source)| source.session.is_some() && !catalog.is_passed_over(source))
            .collect();
        typed.sort_by_key(|(sighting, source)| {
            (std::cmp::Reverse(source.when), &source.key, sighting.signal.rule != "reader")
        });
        typed.dedup_by_key(|(_, source)| &source.key);
        let did = |source: &Source| {
            catalog.transcripts.prompts.get(&Prompt::id_of(&source.key)).map(|prompt| prompt.said.did.clone())
        };
        typed
            .into_iter()
            .map(|(sighting, source)| Self {
                date: day(source.when),
                quote: sighting.signal.quote.clone(),
                did: did(source).unwrap_or_default(),
            })
            .collect()
    }
}

/// A card with all that bears on a verdict.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CardDetail {
    /// The card itself.
    #[serde(flatten)]
    pub card: CardView,
    /// The end of the agent's preceding turn.
    pub context: Option<String>,
    /// The prompt that the quote is a part of.
    #[serde(default)]
    pub prompt: Option<String>,
    /// The start of what the agent answered.
    #[serde(default)]
    pub answer: Option<String>,
    /// Numbered lines around the quote.
    pub excerpt: Vec<(usize, String)>,
    /// The version of the document that it quotes.
    pub blob: Option<ObjectId>,
    /// What it was promoted to.
    pub fact: Option<FactView>,
    /// Kept facts that it may repeat or overturn.
    pub related: Vec<Related>,
    /// The verdicts on it so far, in words.
    pub verdicts: Vec<String>,
    /// Each time that the operator said it, newest first.
    pub occasions: Vec<Occasion>,
    /// The written rule that says it already, with its place.
    pub covered_by: Option<String>,
    /// The written rule or the fact that says otherwise.
    pub contradicts: Option<String>,
    /// When it was first said.
    pub stated: Option<jiff::Timestamp>,
    /// The guards that its words give, and that its fact does not have.
    #[serde(default)]
    pub suggested_guards: Vec<Guard>,
}

impl CardView {
    pub(crate) fn of(card: &Card, cards: Cards<'_>) -> Self {
        let earlier = |card: &Card| EarlierCard {
            id: card.id,
            date: day(card.when),
            title: cards.title(card).to_owned(),
        };
        let suggestion = card.suggestion(cards.catalog).map(|(_, it)| it.clone()).unwrap_or_default();
        let mut view = Self {
            id: card.id,
            kind: card.kind,
            status: card.status,
            title: cards.title(card).to_owned(),
            quote: String::new(),
            confidence: card.confidence,
            rule: "ledger".into(),
            crew: None,
            station: None,
            date: day(card.when),
            wrong: None,
            right: None,
            supersedes: None,
            sightings: occurrences(card.sayings(cards.catalog)),
            source_gone: false,
            sources: Vec::new(),
            wording: suggestion.wording,
            retire: suggestion.retire,
            sort: suggestion.sort,
            guards: suggestion.guards.unwrap_or_default(),
            is_general: suggestion.is_general,
            newest: card.newest,
            earlier: cards
                .grouping
                .on_subject_of(card)
                .iter()
                .filter(|other| other.newest == Some(card.id))
                .map(earlier)
                .collect(),
        };
        if let Some((lead, best)) = cards.quoted(card) {
            let signal = lead.signal.clone();
            let mut sources: Vec<_> = card.sources(cards.catalog).collect();
            let succeeded: Vec<Id> = sources.iter().filter_map(|(sighting, _)| sighting.succeeds).collect();
            sources.retain(|(sighting, _)| sighting.id == lead.id || !succeeded.contains(&sighting.id));
            sources.sort_by_key(|(_, source)| (!std::ptr::eq(*source, best), source.when, &source.path));
            view.sources.extend(sources.into_iter().map(|(sighting, source)| SourceView {
                path: source.path.clone(),
                commit: source.commit.map(|commit| commit.to_string()),
                lines: source.lines,
                session: source.session.as_deref().map(Into::into),
                project: source.project.as_deref().map(Into::into),
                gone: cards.catalog.places().is_gone(sighting, source),
                quote: (sighting.id != lead.id).then(|| sighting.signal.quote.clone()),
            }));
            view.quote = signal.quote;
            view.rule = signal.rule;
            view.wrong = signal.wrong;
            view.right = signal.right;
            view.supersedes = signal.supersedes;
            view.crew = cards.authors.crew_of(best).map(str::to_owned);
            view.station = cards.authors.station_of(best).map(str::to_owned);
            view.date = best.byline.date.filter(|_| best.when != best.at).unwrap_or(day(best.when));
            view.source_gone = view.sources.iter().all(|source| source.gone);
        } else if let Some(fact) = card.fact(cards.ledger).map(|kept| kept.fact.clone()) {
            let source = fact.source;
            view.quote = fact.quote;
            view.crew = source.crew;
            view.station = source.station;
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

    /// For the map, which lies in the bridge.
    pub(crate) fn without_transcript_text(mut self) -> Self {
        (self.wording, self.retire, self.guards) = (None, None, Vec::new());
        self.earlier.iter_mut().for_each(|earlier| earlier.title.clear());
        self.sources.iter_mut().for_each(|source| source.quote = None);
        if self.sources.first().is_some_and(|source| source.session.is_some()) && is_said(&self.rule)
            || ["written", "remembered"].contains(&self.rule.as_str())
        {
            self = Self { title: UNSHOWN.into(), quote: String::new(), wrong: None, right: None, ..self };
        }
        self
    }

    /// Whether it quotes words that were typed into a session.
    pub fn is_from_transcript(&self) -> bool {
        self.kind.is_durable() && self.sources.first().is_some_and(|source| source.session.is_some())
    }
}

impl CardDetail {
    /// A card with its verdicts, its fact and the facts that it may repeat.
    pub fn of(card: &Card, cards: Cards<'_>, memory: Memory<'_>) -> Self {
        let lead = card.lead(cards.catalog);
        let operations = cards.ledger.operations_on(card.ruled.iter().copied());
        let view = CardView::of(card, cards);
        let suggested_guards = cards.guards_for(card);
        let (covered_by, contradicts) = super::related::written_beside(card, cards);
        Self {
            card: view,
            suggested_guards,
            covered_by,
            contradicts,
            occasions: Occasion::all_of(card, cards),
            stated: card.sources(cards.catalog).map(|(_, source)| source.when).min(),
            context: lead.and_then(|lead| lead.signal.context.clone()),
            prompt: lead.and_then(|lead| lead.signal.prompt.clone()),
            answer: lead.and_then(|lead| lead.signal.answer.clone()),
            excerpt: Vec::new(),
            blob: lead.and_then(|lead| cards.catalog.places().best_source(lead)?.blob),
            fact: card.fact(cards.ledger).map(|kept| memory.view(kept)),
            related: lead.map(|lead| related_facts(card, &lead.signal, memory)).unwrap_or_default(),
            verdicts: operations
                .iter()
                .map(|done| format!("{} on {} ({}), {}", done.action, done.station, done.via, clock(done.at)))
                .collect(),
        }
    }
}
