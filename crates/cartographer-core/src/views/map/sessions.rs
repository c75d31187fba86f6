//! An agent's session as the map shows it.

use jiff::Timestamp;

use super::Activity;
use super::records::records;
use crate::base::Settings;
use crate::base::text::file_name;
use crate::base::time::{HOUR, age};
use crate::features::authors::Authors;
use crate::read::transcript::{Fill, Session};

/// A session that has been quiet this long is over, and needs no SHEET.
const OVER_AFTER: i64 = 6 * HOUR;

records! {
    /// An agent's session as the map shows it.
    SessionView {
        /// The agent's own id for it.
        id: String,
        /// Enough of that to tell sessions apart by eye.
        label: String,
        /// Where it runs.
        station: String,
        /// Whose it is.
        crew: Option<String>,
        /// The last part of its folder.
        project: Option<String>,
        /// The model that last answered.
        model: Option<String>,
        /// How full its context is.
        context: Fill,
        /// When that context began.
        context_since: Option<Timestamp>,
        /// When somebody last did something in it.
        last_active: Option<Timestamp>,
        /// How long ago that is.
        activity: Activity,
        /// How many it has had.
        compactions: u32,
        /// Why the SHEET is due, if it is.
        sheet_due: Option<String>,
        /// That rests on a guessed window.
        is_guess: bool,
        /// What it waits for the operator at, and since when.
        stands_at: Option<(Pause, Timestamp)>,
    }
}

/// Where a session cannot go on by itself.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Pause {
    /// The agent has asked something.
    #[strum(to_string = "a question")]
    Question,
    /// The client asks whether a call may run.
    #[strum(to_string = "a permission prompt")]
    Permission,
}

impl SessionView {
    /// A session as the map shows it.
    pub fn of(session: &Session, authors: Authors<'_>, now: Timestamp) -> Self {
        let context = session.fill(authors.catalog.facts.window_of(&session.id), authors.settings);
        let has_ended = authors
            .catalog
            .facts
            .bindings
            .get(&session.id)
            .and_then(|binding| binding.ended)
            .is_some_and(|ended| session.last_active().is_none_or(|last| age(ended, last) < 60));
        let is_live = !has_ended && session.last_active().is_some_and(|last| age(last, now) < OVER_AFTER);
        let prompted = authors
            .catalog
            .facts
            .bindings
            .get(&session.id)
            .and_then(|binding| binding.prompted)
            .filter(|at| session.last_at <= Some(*at));
        let asked = session
            .last_at
            .filter(|_| session.is_asking && session.is_human())
            .map(|at| (Pause::Question, at));
        let stands_at = asked.or(prompted.map(|at| (Pause::Permission, at))).filter(|_| is_live);
        let (sheet_due, is_guess) = sheet_due(session, &context, authors.settings, now);
        Self {
            stands_at,
            id: session.id.clone(),
            label: session.label().to_owned(),
            station: authors.station.to_owned(),
            crew: authors.of_session(&session.id, Some(session)).map(str::to_owned),
            project: session.project.as_deref().map(|folder| file_name(folder).to_owned()),
            model: session.model.clone(),
            context,
            context_since: session.context_since,
            last_active: session.last_active(),
            activity: Activity::since(session.last_active(), authors.settings, now),
            compactions: session.compactions,
            sheet_due: sheet_due.filter(|_| is_live),
            is_guess,
        }
    }
}

/// Why the session's handoff is due, if it is, and whether that rests on a guessed window.
pub fn sheet_due(
    session: &Session,
    context: &Fill,
    settings: &Settings,
    now: Timestamp,
) -> (Option<String>, bool) {
    let limits = &settings.sessions;
    let hours = session
        .context_since
        .zip(session.last_at)
        .map_or(0, |(since, last)| age(since, last.min(now)) / HOUR);
    let too_long =
        (hours >= i64::from(limits.max_hours)).then(|| format!("has spent {hours} hours in one context"));
    let window = if context.estimated { "a guessed" } else { "its" };
    let too_full = (context.percent >= limits.threshold)
        .then(|| format!("is at {:.0}% of {window} context window", context.percent));
    let is_guess = context.estimated && too_long.is_none();
    (if context.estimated { too_long.or(too_full) } else { too_full.or(too_long) }, is_guess)
}
