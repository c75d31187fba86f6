//! The alerts that follow from the catalog. Causes of one sort gather on one alert.

use super::{Conditions, DriftKind, FleetMap, RECENT};
use crate::alert::{Alert, AlertKind, some_of};
use crate::atlas::{CommitFacts, Origin, Relapse};
use crate::cards::Status;
use crate::ledger::{Verdict, Via};
use crate::settings::path_set;
use crate::text::count;
use crate::time::{DAY, age};
use crate::{BRIDGE_SETTINGS_FILE, Outlook};

impl Outlook<'_> {
    pub(super) fn alerts(&self, map: &FleetMap, conditions: &Conditions) -> Vec<Alert> {
        let mut alerts = conditions.faults.clone();
        alerts.extend(self.context_alerts(map));
        alerts.extend(map.relapses.iter().filter_map(|count| self.relapse_alert(count)));
        alerts.extend(self.ledger_alerts());
        alerts.extend(self.commit_alerts());
        alerts.extend(self.unread_alert());
        alerts.extend(self.crew_alerts(map));
        for alert in &mut alerts {
            alert.silenced = self
                .atlas
                .alerts
                .get(&alert.id)
                .and_then(|open| open.silent_until)
                .is_some_and(|until| self.now < until);
        }
        alerts.sort_by_key(|alert| (alert.quiet, alert.kind));
        alerts
    }

    fn context_alerts<'m>(&self, map: &'m FleetMap) -> impl Iterator<Item = Alert> + 'm {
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
                crew => format!("`automap sheet --crew {}` drafts it", crew.as_deref().unwrap_or("NAME")),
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

    /// A relapse in a file stands until its line is mended; one in a reply or a message, for a day.
    pub(crate) fn is_open(&self, relapse: &Relapse) -> bool {
        let source = &relapse.source;
        match source.origin {
            Origin::Document => {
                !relapse.mended && (source.blob.is_none() || self.atlas.documents.get(&source.path).is_some())
            }
            _ => age(source.at, self.now) <= DAY,
        }
    }

    fn relapse_alert(&self, fact: &super::RelapseCount) -> Option<Alert> {
        let open: Vec<_> = self
            .atlas
            .relapses
            .iter()
            .filter(|(_, relapse)| relapse.fact == fact.fact && self.is_open(relapse))
            .collect();
        // Named after the first, so that a further one does not undo an acknowledgement.
        let (id, _) = open.iter().min_by_key(|(id, relapse)| (relapse.source.at, **id))?;
        let (_, last) = open.iter().max_by_key(|(id, relapse)| (relapse.source.at, **id))?;
        let place = last.source.session.as_ref().map_or_else(
            || format!("{}:{}", last.source.path, last.source.lines),
            |id| format!("a reply in session {id}"),
        );
        let more = if open.len() > 1 {
            format!(" and {}", count(open.len() - 1, "other place"))
        } else {
            String::new()
        };
        let who = self.who(&last.source).0.unwrap_or("Somebody");
        let message = format!(
            "{who} used the retired phrase \"{}\" in {place}{more}. The correction ({}): {}",
            last.phrase,
            fact.fact.short(),
            fact.title
        );
        let mending = match last.source.origin {
            Origin::Document => format!("mend the text or mark the line `{}`", crate::relapse::ALLOW_MARK),
            _ => "tell them now if it matters, and this clears in a day".to_owned(),
        };
        let remedy = format!("{mending}; their next story leads with the correction");
        Some(Alert::new(AlertKind::Relapse, &id.to_string(), message, remedy).at(&fact.path))
    }

    fn ledger_alerts(&self) -> Vec<Alert> {
        let mut alerts = Vec::new();
        let contested: Vec<String> =
            self.deck().with_status(Status::Contested).map(|card| card.id.short()).collect();
        if !contested.is_empty() {
            let message = format!(
                "Stations disagree about {}, withheld from agents: {}",
                count(contested.len(), "card"),
                some_of(&contested, 5)
            );
            alerts.push(Alert::new(
                AlertKind::Contested,
                &contested.join(" "),
                message,
                "`automap show ID`, then promote or reject it",
            ));
        }
        let by_agents = self
            .ledger
            .in_force()
            .filter(|(operation, _)| operation.via == Via::Agent && age(operation.at, self.now) <= RECENT);
        let promoted: Vec<String> = by_agents
            .filter_map(|(operation, ruling)| match &ruling.verdict {
                Verdict::Promote { fact } => Some(format!("{} on {}", fact.id.short(), operation.station)),
                _ => None,
            })
            .collect();
        if !promoted.is_empty() {
            let message = format!(
                "{} promoted from an agent's shell: {}",
                count(promoted.len(), "fact"),
                some_of(&promoted, 5)
            );
            alerts.push(Alert::new(
                AlertKind::AgentVerdict,
                &promoted.join(" "),
                message,
                "`automap memory confirm ID` if you meant it, else `automap undo ID`",
            ));
        }
        if let [(path, reason), rest @ ..] = self.ledger.unreadable() {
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

    fn commit_alerts(&self) -> Vec<Alert> {
        let recent = self
            .atlas
            .commits
            .values()
            .filter(|commit| !commit.is_own && !commit.is_root && age(commit.at, self.now) <= RECENT);
        let mut recent: Vec<&CommitFacts> = recent.collect();
        recent.sort_by_key(|commit| std::cmp::Reverse(commit.at));
        let alert = |kind, what: &str, offends: &dyn Fn(&CommitFacts, &str) -> bool| {
            let mut offences = recent
                .iter()
                .filter_map(|commit| Some((commit, commit.paths.iter().find(|path| offends(commit, path))?)));
            let (commit, path) = offences.next()?;
            let (id, earlier) = (commit.id.short(), offences.count());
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
        let protected = path_set(&self.settings.integrity.protected).unwrap_or_default();
        let mut alerts =
            Vec::from_iter(alert(AlertKind::SettingsEdit, "the bridge's settings", &|_, path| {
                path == BRIDGE_SETTINGS_FILE
            }));
        alerts.extend(alert(AlertKind::Protected, "a protected path", &|_, path| protected.is_match(path)));
        for (name, member) in self.settings.crew.iter().filter(|(_, member)| !member.lanes.is_empty()) {
            let lanes = path_set(&member.lanes).unwrap_or_default();
            let strays = |commit: &CommitFacts, path: &str| {
                !lanes.is_match(path) && self.roster().author(&commit.byline) == Some(name)
            };
            alerts.extend(alert(AlertKind::Lane, &format!("outside {name}'s lane"), &strays));
        }
        alerts
    }

    fn unread_alert(&self) -> Option<Alert> {
        let unread: Vec<String> = self
            .atlas
            .documents
            .iter()
            .filter_map(|(path, facts)| Some(format!("{path} ({})", facts.unread.as_ref()?)))
            .collect();
        let message = format!("{} skipped: {}", count(unread.len(), "document"), some_of(&unread, 3));
        (!unread.is_empty()).then(|| {
            Alert::new(
                AlertKind::Unread,
                &unread.join(" "),
                message,
                "split or mend each; `automap documents --unread` lists them",
            )
        })
    }

    fn crew_alerts(&self, map: &FleetMap) -> Vec<Alert> {
        let mut alerts = Vec::new();
        for member in &map.crew {
            let misleading: Vec<_> = member.drift.iter().filter(|drift| drift.misleads).collect();
            // Nobody will act on the handoff of an agent that has been gone for a month.
            let handoff = member.handoff.as_ref().filter(|path| {
                self.atlas.documents.get(*path).is_some_and(|facts| age(facts.at, self.now) <= 30 * DAY)
            });
            if let Some(path) = handoff.filter(|_| !misleading.is_empty()) {
                let message = format!(
                    "{}: {}",
                    member.name,
                    misleading.iter().map(|drift| drift.message.as_str()).collect::<Vec<_>>().join("; ")
                );
                let remedy = if misleading.iter().all(|drift| drift.kind == DriftKind::NoHandoff) {
                    format!("`automap sheet --crew {} --write` drafts a new handoff", member.name)
                } else {
                    format!("push what is missing, or mend {path}")
                };
                let subject = format!(
                    "{path} {}",
                    misleading.iter().map(|drift| drift.kind.to_string()).collect::<String>()
                );
                alerts.push(Alert::new(AlertKind::Drift, &subject, message, remedy).at(path));
            }
            if let Some(capture) = &member.loop_capture {
                alerts.push(Alert::new(
                    AlertKind::Loop,
                    &member.name,
                    format!("{} may be caught in a loop: {capture}", member.name),
                    "ask whether that is still the task",
                ));
            }
        }
        alerts
    }
}
