//! The alerts that follow from the catalog. Causes of one sort gather on one alert.

use jiff::Timestamp;

use super::fleet_map::RelapseCount;
use super::{DriftKind, FleetMap, RECENT};
use crate::base::Id;
use crate::base::globs::path_set;
use crate::base::settings::BRIDGE_SETTINGS_FILE;
use crate::base::text::{CommandLine, count};
use crate::base::time::{DAY, age};
use crate::catalog::{Catalog, CommitFacts, Origin, Source};
use crate::features::authors::Authors;
use crate::features::cards::{Cards, Status};
use crate::model::alert::{Alert, AlertKind, EXAMPLES, some_of};
use crate::model::ledger::{Verdict, Via};

const HOOK_SECONDS: i64 = 10;

/// `faults` and the alerts of the catalog, ranked.
pub(super) fn alerts(map: &FleetMap, faults: &[Alert], cards: Cards<'_>) -> Vec<Alert> {
    let catalog = cards.catalog;
    let now = map.drawn;
    let mut alerts = faults.to_vec();
    alerts.extend(context_alerts(map));
    alerts.extend(map.relapses.iter().filter_map(|count| relapse_alert(count, cards.authors, now)));
    alerts.extend(super::repeat_alerts::of_facts(cards, now));
    alerts.extend(super::repeat_alerts::of_readers(catalog, cards.authors.settings, now));
    alerts.extend(ledger_alerts(cards, now));
    alerts.extend(commit_alerts(cards.authors, now));
    alerts.extend(unread_alert(catalog));
    alerts.extend(map.cycles.iter().filter_map(|cycle| cycle.alert(now)));
    alerts.extend(map.once.iter().filter_map(|record| record.alert(cards.authors.settings, now)));
    alerts.extend(crew_alerts(map, catalog, now));
    let silent_until = |id: &Id| catalog.status.alerts.get(id).and_then(|open| open.silent_until);
    let is_silent = |id: &Id| silent_until(id).is_some_and(|until| now < until);
    for alert in &mut alerts {
        let goes_by_causes = alert.causes.iter().any(|cause| silent_until(cause).is_some());
        alert.silenced =
            if goes_by_causes { alert.causes.iter().all(is_silent) } else { is_silent(&alert.id) };
    }
    alerts.sort_by_key(|alert| (alert.quiet, alert.kind));
    alerts
}

fn context_alerts(map: &FleetMap) -> impl Iterator<Item = Alert> {
    map.sessions.iter().filter_map(|session| {
        let why = session.sheet_due.as_ref()?;
        let who = session.crew.as_ref().map_or_else(
            || format!("Session {}", session.label),
            |crew| format!("{crew}'s session {}", session.label),
        );
        let remedy = match &session.crew {
            _ if session.is_guess => {
                "the window is a guess: state it under `[sessions.windows]` in the settings".to_owned()
            }
            crew => {
                let crew = crew.as_deref().unwrap_or("NAME");
                format!("`{}` drafts it", CommandLine::new("automap sheet").option("crew", crew))
            }
        };
        let subject = format!("{} {} {}", session.id, session.compactions, session.is_guess);
        let alert = Alert::new(
            AlertKind::Context,
            &subject,
            format!("{who} on {} {why}: write the SHEET now", session.station),
            remedy,
        );
        // The session's own station does the notifying.
        Some(Alert { quiet: session.is_guess || session.station != map.station, ..alert })
    })
}

fn relapse_alert(fact: &RelapseCount, authors: Authors<'_>, now: Timestamp) -> Option<Alert> {
    let mut open: Vec<_> = authors
        .catalog
        .facts
        .relapses
        .iter()
        .filter(|(_, relapse)| relapse.fact == fact.fact && relapse.is_unmended(&authors.catalog.bridge, now))
        .collect();
    open.sort_by_key(|(id, relapse)| std::cmp::Reverse((relapse.source.at, **id)));
    // Named after the first, so that a further one brings no second notification.
    let ((id, _), (_, last)) = open.last().zip(open.first())?;
    let place = |source: &Source| {
        source
            .session
            .as_ref()
            .map_or_else(|| format!("{}:{}", source.path, source.lines), |id| format!("session {id}"))
    };
    let places =
        some_of(&open.iter().map(|(_, relapse)| place(&relapse.source)).collect::<Vec<_>>(), EXAMPLES);
    let who = authors.crew_of(&last.source).unwrap_or("Somebody");
    let message =
        format!("{who} {} in {places}. The correction ({}): {}", last.deed(), fact.fact.short(), fact.title);
    let mending = match last.source.origin {
        Origin::Document => format!(
            "`automap check` lists the places; mend each or mark its line `{}`",
            crate::guards::watchlist::ALLOW_MARK
        ),
        _ => "tell them now if it matters, and this clears in a day".to_owned(),
    };
    let remedy = format!("{mending}; their next story leads with the correction");
    let causes: Vec<String> = open.iter().map(|(id, _)| id.to_string()).collect();
    let alert =
        Alert::new(AlertKind::Relapse, &id.to_string(), message, remedy).at(&fact.path).caused_by(&causes);
    // A call stands in the transcript a moment before its hook stops it.
    let may_be_stopped = |relapse: &crate::catalog::Relapse| {
        let binding =
            relapse.source.session.as_deref().and_then(|session| authors.catalog.facts.bindings.get(session));
        binding.is_some_and(|binding| !binding.told.is_empty()) && age(relapse.source.at, now) < HOOK_SECONDS
    };
    Some(Alert { quiet: open.iter().all(|(_, relapse)| may_be_stopped(relapse)), ..alert })
}

fn ledger_alerts(cards: Cards<'_>, now: Timestamp) -> Vec<Alert> {
    let mut alerts = Vec::new();
    let contested: Vec<String> =
        cards.grouping.with_status(Status::Contested).map(|card| card.id.short()).collect();
    alerts.extend(Alert::gathering(
        AlertKind::Contested,
        "card",
        "withheld from agents, since stations disagree",
        &contested,
        "`automap show ID`, then promote or reject it",
    ));
    let by_agents = cards
        .ledger
        .in_force()
        .filter(|(operation, _)| operation.via == Via::Agent && age(operation.at, now) <= RECENT);
    let promoted: Vec<String> = by_agents
        .filter_map(|(operation, ruling)| match &ruling.verdict {
            Verdict::Promote { fact } => Some(format!("{} on {}", fact.id.short(), operation.station)),
            _ => None,
        })
        .collect();
    let in_force = cards.ledger.facts().filter(|kept| kept.is_in_force(now)).map(|kept| &kept.fact);
    let unread: Vec<String> = in_force
        .flat_map(|fact| fact.bad_guards().map(|error| format!("fact {}: {error}", fact.id.short())))
        .collect();
    let remedy = "agents are still told the fact; upgrade automap here, or give it its guards anew with `automap promote ID --unguard`";
    alerts.extend(Alert::gathering(AlertKind::Ledger, "guard", "cannot be checked", &unread, remedy));
    alerts.extend(Alert::gathering(
        AlertKind::AgentVerdict,
        "fact",
        "promoted from an agent's shell",
        &promoted,
        "`automap memory confirm ID` if you meant it, else `automap undo ID`",
    ));
    if let [(path, reason), rest @ ..] = cards.ledger.unreadable() {
        let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        alerts.push(
            Alert::new(
                AlertKind::Ledger,
                path,
                format!("The verdicts in {path}{more} are kept but not counted: {reason}"),
                "upgrade automap on this station",
            )
            .at(path),
        );
    }
    alerts
}

fn commit_alerts(authors: Authors<'_>, now: Timestamp) -> Vec<Alert> {
    let recent = authors
        .catalog
        .bridge
        .commits
        .values()
        .filter(|commit| !commit.is_own && !commit.is_root && age(commit.at, now) <= RECENT);
    let mut recent: Vec<&CommitFacts> = recent.collect();
    recent.sort_by_key(|commit| std::cmp::Reverse(commit.at));
    let alert = |kind, what: &str, offends: &dyn Fn(&CommitFacts, &str) -> bool| {
        let mut offences = recent
            .iter()
            .filter_map(|commit| Some((commit, commit.paths.iter().find(|path| offends(commit, path))?)));
        let (commit, path) = offences.next()?;
        let id = commit.id.short();
        let earlier = offences.count();
        let more = if earlier > 0 {
            format!(" ({} this week)", count(earlier + 1, "such commit"))
        } else {
            String::new()
        };
        let message = format!("Commit {id} by {} changed {path}, {what}{more}", commit.author);
        Some(
            Alert::new(
                kind,
                &format!("{what} {} {}", commit.at, commit.subject),
                message,
                format!("look at `git show {id}`, then `automap ack` this alert"),
            )
            .at(path),
        )
    };
    let protected = path_set(&authors.settings.integrity.protected).unwrap_or_default();
    let mut alerts = Vec::from_iter(alert(AlertKind::SettingsEdit, "the bridge's settings", &|_, path| {
        path == BRIDGE_SETTINGS_FILE
    }));
    alerts.extend(alert(AlertKind::Protected, "a protected path", &|_, path| protected.is_match(path)));
    for (name, member) in authors.settings.crew.iter().filter(|(_, member)| !member.lanes.is_empty()) {
        let lanes = path_set(&member.lanes).unwrap_or_default();
        let strays = |commit: &CommitFacts, path: &str| {
            !lanes.is_match(path) && authors.roster.author(&commit.byline) == Some(name)
        };
        alerts.extend(alert(AlertKind::Lane, &format!("outside {name}'s lane"), &strays));
    }
    alerts
}

fn unread_alert(catalog: &Catalog) -> Option<Alert> {
    let unread: Vec<String> = catalog
        .bridge
        .documents
        .iter()
        .filter_map(|(path, facts)| Some(format!("{path} ({})", facts.unread.as_ref()?)))
        .collect();
    let remedy =
        "split or mend each, or leave it out with `exclude`; `automap documents --unread` lists them";
    Alert::gathering(AlertKind::Unread, "document", "skipped", &unread, remedy)
}

fn crew_alerts(map: &FleetMap, catalog: &Catalog, now: Timestamp) -> Vec<Alert> {
    // Nobody will act on the handoff of an agent that has been gone for a month.
    let is_recent = |path: &&String| {
        catalog.bridge.documents.get(*path).is_some_and(|facts| age(facts.at, now) <= 30 * DAY)
    };
    let handoffs =
        || map.crew.iter().filter_map(|member| Some((member, member.handoff.as_ref().filter(is_recent)?)));
    let drifted = |(kind, first_choice): (DriftKind, &str)| {
        let found: Vec<_> = handoffs()
            .filter_map(|(member, path)| {
                Some((member, path, member.drift.iter().find(|it| it.misleads && it.kind == kind)?))
            })
            .collect();
        let examples: Vec<String> =
            found.iter().map(|(member, _, drift)| format!("{}: {}", member.name, drift.message)).collect();
        let causes: Vec<String> = found.iter().map(|(_, path, _)| format!("{path} {kind}")).collect();
        let (member, path, _) = found.first()?;
        let sheet = CommandLine::new("automap sheet").option("crew", &member.name).flag("--write");
        let message = format!(
            "{} would mislead the next session. {}",
            count(found.len(), "handoff"),
            some_of(&examples, EXAMPLES)
        );
        let alert = Alert::new(
            AlertKind::Drift,
            &causes.join(" "),
            message,
            format!("{first_choice}`{sheet}` drafts a new handoff"),
        );
        Some(alert.at(path).caused_by(&causes))
    };
    let mend = "push what is missing, or ";
    let remedies =
        [(DriftKind::MissingFile, mend), (DriftKind::UnknownCommit, mend), (DriftKind::NoHandoff, "")];
    let (names, loops): (Vec<String>, Vec<String>) = (map.crew.iter())
        .filter_map(|member| {
            Some((member.name.clone(), format!("{} ({})", member.name, member.loop_capture.as_ref()?)))
        })
        .unzip();
    let looping = (!loops.is_empty()).then(|| {
        let message = format!(
            "{} may be caught in a loop: {}",
            count(loops.len(), "crew member"),
            some_of(&loops, EXAMPLES)
        );
        let remedy = "ask whether that is still the task; if it is, `automap ack` this alert";
        Alert::new(AlertKind::Loop, &names.join(" "), message, remedy).caused_by(&names)
    });
    remedies.into_iter().filter_map(drifted).chain(looping).collect()
}
