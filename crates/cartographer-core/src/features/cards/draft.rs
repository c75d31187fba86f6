//! The fact that promoting a card as it stands would make.

use jiff::Timestamp;

use super::{Card, Cards};
use crate::base::kind::Kind;
use crate::base::text::without_code_marks;
use crate::base::time::day;
use crate::catalog::Origin;
use crate::language::label::typed_statement;
use crate::model::fact::{Fact, Provenance, Wording, Written};
use crate::model::signal::Signal;

pub(crate) fn draft_fact(card: &Card, cards: Cards<'_>, may_quote: bool, now: Timestamp) -> Fact {
    let mut fact = Fact::new(card.id, card.kind, cards.title(card), now);
    let Some((lead, source)) = cards.quoted(card) else { return fact };
    let signal = &lead.signal;
    let crew = cards.authors.crew_of(source);
    let date = source.byline.date.unwrap_or(day(source.at));
    let noun = match card.kind {
        Kind::Correction => "correction",
        Kind::Decision => "decision",
        _ => "note",
    };
    fact.text = cards.final_wording(card).map_or_else(|| instruction(signal), str::to_owned);
    fact.cues = card.suggestion(cards.catalog).map(|(_, it)| it.cues.clone()).unwrap_or_default();
    if source.origin == Origin::Written {
        cards.project_of(card).into_iter().for_each(|project| fact.scope_to(project));
        fact.written = Some(Written { file: source.path.clone(), text: signal.quote.clone() });
    }
    fact.why = match (source.origin, crew) {
        (Origin::Session, _) => format!("The operator gave this {noun} in a session on {date}."),
        (Origin::Written, _) => format!("It has stood in {} since {date}.", source.path),
        (Origin::Hand, _) => format!("The operator wrote this {noun} down on {date}."),
        (_, Some(crew)) => {
            format!("{crew} recorded this {noun} on {date}, and the operator chose to keep it.")
        }
        (_, None) => format!("This {noun} was recorded on {date}, and the operator chose to keep it."),
    };
    if let Some(why) =
        signal.why.as_ref().filter(|why| may_quote && !without_code_marks(&fact.text).contains(*why))
    {
        fact.why.clone_from(why);
    }
    fact.quote.clone_from(&signal.quote);
    fact.source = Provenance {
        path: source.public_path(),
        commit: source.commit.map(|commit| commit.to_string()),
        lines: source.lines,
        crew: crew.map(str::to_owned),
        station: cards.authors.station_of(source).map(str::to_owned),
        date: Some(date),
        ..Provenance::default()
    };
    fact
}

/// Gives `fact` all that is suggested for its card: the wording, the scope and the guards.
pub(crate) fn take_suggestion(fact: &mut Fact, card: &Card, cards: Cards<'_>) {
    let suggestion = card.suggestion(cards.catalog).map(|(_, it)| it.clone()).unwrap_or_default();
    if card.status != super::Status::Promoted {
        Wording { title: suggestion.wording.clone(), text: suggestion.wording, ..Wording::default() }
            .apply(fact);
        // A folder that has gone without a trace would be a scope that matches nothing.
        let project = cards
            .project_of(card)
            .filter(|project| suggestion.sort.is_some() && !suggestion.is_general && project.is_repository());
        project.into_iter().for_each(|project| fact.scope_to(project));
    }
    Wording {
        guards: suggestion.guards.map(|_| cards.guards_for(card)).unwrap_or_default(),
        ..Wording::default()
    }
    .apply(fact);
}

/// What the next agent is told.
fn instruction(signal: &Signal) -> String {
    let said = typed_statement(signal.gist.as_ref().unwrap_or(&signal.quote));
    match (&signal.wrong, &signal.right) {
        (Some(wrong), Some(right))
            if signal.rule.starts_with("layout.") && signal.rule != "layout.column" =>
        {
            format!("Go by this: {right}. Not this: {wrong}.")
        }
        (Some(wrong), _)
            if signal.gist.is_some() && !without_code_marks(&said).contains(wrong.trim_end_matches('…')) =>
        {
            format!("{said} Not this: {wrong}.")
        }
        _ if said.is_empty() => signal.title.clone(),
        _ => said,
    }
}
