//! The product's own failures: a fact that had to be said again, and a reader that does not answer.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::base::preset::ReaderCommand;
use crate::base::text::count;
use crate::base::time::{DAY, age};
use crate::base::{Id, Settings};
use crate::catalog::{Catalog, Repeat};
use crate::features::cards::Cards;
use crate::model::alert::{Alert, AlertKind};
use crate::model::ledger::Kept;

const LASTS: i64 = 14 * DAY;

/// One for each fact.
pub(super) fn of_facts(cards: Cards<'_>, now: Timestamp) -> Vec<Alert> {
    let mut by_fact: BTreeMap<Id, Vec<(&Id, &Repeat)>> = BTreeMap::new();
    let is_withdrawn = |id: &Id| {
        cards
            .catalog
            .transcripts
            .prompts
            .get(id)
            .is_some_and(|prompt| cards.catalog.signals.is_withdrawn(&prompt.source))
    };
    for (id, repeat) in cards
        .catalog
        .facts
        .repeats
        .iter()
        .filter(|(id, repeat)| age(repeat.said, now) < LASTS && !is_withdrawn(id))
    {
        by_fact.entry(repeat.fact).or_default().push((id, repeat));
    }
    let alert = |(fact, repeats): (Id, Vec<_>)| {
        let kept = cards.ledger.fact(fact).filter(|kept| cards.grouping.has_in_force(kept, now))?;
        alert_for(kept, &repeats, cards.catalog)
    };
    by_fact.into_iter().filter_map(alert).collect()
}

fn alert_for(kept: &Kept, repeats: &[(&Id, &Repeat)], catalog: &Catalog) -> Option<Alert> {
    let fact = &kept.fact;
    let (_, last) = repeats.iter().max_by_key(|(_, repeat)| repeat.said)?;
    let id = fact.id.short();
    let had_hook = catalog.facts.bindings.get(&last.session).is_some_and(|binding| !binding.told.is_empty());
    let was_told = repeats.iter().any(|(_, repeat)| repeat.was_told);
    let (told, remedy) = match () {
        () if was_told => ("The agent had been told", fact.next_rung()),
        () if fact.project.is_some() || fact.crew.is_some() => (
            "The agent had not been told",
            format!(
                "its scope is {}: change that with `automap promote {id} --for-project NAME` or `--everywhere`",
                fact.scope()
            ),
        ),
        () if had_hook => (
            "The agent had not been told",
            format!("it was not in that briefing: `automap memory pin {id}` keeps it there"),
        ),
        () => {
            ("The agent had not been told", "no hook briefed that session: `automap hook install`".to_owned())
        }
    };
    let title = fact.title.trim_end_matches('.');
    let message =
        format!("You had to say fact {id} again, {}: {title}. {told}", count(repeats.len(), "time"));
    let causes: Vec<String> = repeats.iter().map(|(prompt, _)| prompt.to_string()).collect();
    let remedy = format!("{remedy}; then `automap ack` this alert");
    Some(
        Alert::new(AlertKind::Repeat, &fact.id.to_string(), message, remedy)
            .at(&fact.path())
            .caused_by(&causes),
    )
}

/// How long the alert about a prompt that was set aside lasts.
const SET_ASIDE_SHOWN: i64 = 14 * DAY;

pub(super) fn of_readers(catalog: &Catalog, settings: &Settings, now: Timestamp) -> Vec<Alert> {
    let readers = ReaderCommand::all(&settings.reader);
    let failed = |reader: &ReaderCommand| {
        let (_, cause) = catalog.reader.readers.get(&reader.program)?.failure.as_ref()?;
        Some(Alert::new(
            AlertKind::Reader,
            &format!("{} {cause}", reader.program),
            format!("The reader failed, and its prompts stay unread: {cause}"),
            "`automap sift` tries again and shows what it says; or mend `[reader]` in your settings",
        ))
    };
    let mut alerts: Vec<Alert> = readers.iter().filter_map(failed).collect();
    let set_aside = || catalog.reader.setbacks.values().filter(|setback| setback.is_set_aside());
    let latest = set_aside().map(|setback| setback.at).max();
    if let Some(latest) = latest.filter(|at| age(*at, now) < SET_ASIDE_SHOWN && !readers.is_empty()) {
        alerts.push(Alert::new(
            AlertKind::Reader,
            &format!("set aside {latest}"),
            format!(
                "Set aside unread: {} that the reader kept failing on",
                count(set_aside().count(), "prompt")
            ),
            "the rules have read them; `automap sift --retry` gives them to the reader again",
        ));
    }
    alerts
}
