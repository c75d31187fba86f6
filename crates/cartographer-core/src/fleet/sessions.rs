//! Live sessions, here and on other stations.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Activity, Heartbeat, records};
use crate::Outlook;
use crate::text::file_name;
use crate::time::{HOUR, age};
use crate::transcript::{Fill, Session};

const SHOWN_SESSIONS: usize = 200;
/// A session that has been quiet this long is over, and needs no SHEET.
const OVER_AFTER: i64 = 6 * HOUR;

records! {
    SessionView {
        id: String,
        label: String,
        station: String,
        crew: Option<String>,
        /// The last part of its folder.
        project: Option<String>,
        model: Option<String>,
        context: Fill,
        context_since: Option<Timestamp>,
        last_active: Option<Timestamp>,
        activity: Activity,
        compactions: u32,
        /// Why the SHEET is due, if it is.
        sheet_due: Option<String>,
        /// That rests on a guessed window.
        is_guess: bool,
    }
}

impl Outlook<'_> {
    pub(super) fn sessions(&self, heartbeats: &[Heartbeat]) -> Vec<SessionView> {
        let mut own: Vec<&Session> = self.atlas.sessions.values().filter(|session| session.is_main).collect();
        own.sort_by_key(|session| std::cmp::Reverse(session.last_active()));
        let mut seen = rustc_hash::FxHashSet::default();
        let own = own
            .into_iter()
            .filter(|session| seen.insert(&session.id))
            .take(SHOWN_SESSIONS)
            .map(|session| self.session_view(session));
        let others = heartbeats.iter().filter(|beat| !beat.station.eq_ignore_ascii_case(self.station));
        let others = others.flat_map(|beat| {
            beat.sessions.iter().map(|session| SessionView {
                station: beat.station.clone(),
                activity: self.activity_since(session.last_active),
                ..session.clone()
            })
        });
        let mut sessions: Vec<SessionView> = own.chain(others).collect();
        sessions.sort_by_key(|session| std::cmp::Reverse(session.last_active));
        sessions
    }

    pub fn session_view(&self, session: &Session) -> SessionView {
        let (limits, context) = (&self.settings.sessions, session.fill(self.settings));
        let has_ended = self
            .atlas
            .bindings
            .get(&session.id)
            .and_then(|binding| binding.ended)
            .is_some_and(|ended| session.last_active().is_none_or(|last| age(ended, last) < 60));
        let is_live =
            !has_ended && session.last_active().is_some_and(|last| age(last, self.now) < OVER_AFTER);
        let hours = session
            .context_since
            .zip(session.last_at)
            .map_or(0, |(since, last)| age(since, last.min(self.now)) / HOUR);
        let too_long =
            (hours >= i64::from(limits.max_hours)).then(|| format!("has spent {hours} hours in one context"));
        let window = if context.estimated { "a guessed" } else { "its" };
        let too_full = (context.percent >= limits.threshold)
            .then(|| format!("is at {:.0}% of {window} context window", context.percent));
        let is_guess = context.estimated && too_long.is_none();
        SessionView {
            id: session.id.clone(),
            label: session.label().to_owned(),
            station: self.station.to_owned(),
            crew: self.session_crew(&session.id, Some(session)).map(str::to_owned),
            project: session.project.as_deref().map(|folder| file_name(folder).to_owned()),
            model: session.model.clone(),
            context,
            context_since: session.context_since,
            last_active: session.last_active(),
            activity: self.activity_since(session.last_active()),
            compactions: session.compactions,
            sheet_due: if context.estimated { too_long.or(too_full) } else { too_full.or(too_long) }
                .filter(|_| is_live),
            is_guess,
        }
    }

    /// Whether the session has been told to write its SHEET since its last compaction.
    pub fn was_nudged(&self, session: &SessionView) -> bool {
        self.atlas
            .bindings
            .get(&session.id)
            .is_some_and(|binding| binding.nudged == Some(session.compactions))
    }
}
