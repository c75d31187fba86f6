//! The alerts for transcripts that are not heard, or not wholly.

use std::collections::BTreeMap;

use cartographer_core::base::time::{DAY, age};
use cartographer_core::catalog::Table;
use cartographer_core::model::alert::{Alert, AlertKind};
use cartographer_core::read::transcript::Session;
use jiff::Timestamp;

use super::tail::Tail;
use crate::os::clock;

const CHANGED_FORMAT: &str = "the format may have changed: upgrade automap, or narrow `[sessions] paths`; `automap doctor` has the counts";

fn is_recent(modified: Option<Timestamp>) -> bool {
    modified.is_none_or(|modified| age(modified, clock::now()) < 7 * DAY)
}

pub(super) fn of_files(tails: &Table<String, Tail>, unlisted: &[String]) -> Vec<Alert> {
    let recent = |fits: fn(&Tail) -> bool| -> Vec<String> {
        let tails =
            tails.iter().filter(|(_, tail)| fits(tail) && is_recent(tail.seen.map(|(_, modified)| modified)));
        tails.map(|(path, _)| path.clone()).collect()
    };
    let unreadable =
        tails.iter().filter_map(|(path, tail)| Some(format!("{path} ({})", tail.problem.as_ref()?)));
    let causes = [
        (
            unlisted.iter().cloned().chain(unreadable).collect(),
            "cannot be read",
            "mend `[sessions] paths`, or the permissions",
        ),
        (
            recent(|tail| tail.long_lines > 0),
            "had a line above the limit of 32 MiB skipped",
            "the other lines were read; `automap ack` this alert",
        ),
        (
            recent(|tail| tail.undecodable_lines > 0),
            "had lines that are not valid UTF-8 skipped",
            "save it as UTF-8, and it is read again",
        ),
    ];
    let alert = |(paths, what, remedy): (Vec<String>, _, _)| {
        Alert::gathering(AlertKind::Transcript, "transcript", what, &paths, remedy)
    };
    causes.into_iter().filter_map(alert).collect()
}

/// One alert for each agent and version whose format seems to have changed.
pub(super) fn of_formats(sessions: &Table<String, Session>, tails: &Table<String, Tail>) -> Vec<Alert> {
    let mut by_cause: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (path, session) in sessions.iter() {
        let yields_nothing = (!session.is_main && session.unknown_lines >= 10)
            || session.unknown_lines.max(session.barren_lines) >= 200;
        let of_agent = session.agent().map(|agent| format!("of {agent} ")).unwrap_or_default();
        let what = match session.deaf_agent() {
            Some(agent) => format!("of {agent} gave turns but no prompts"),
            None if yields_nothing => format!("{of_agent}grew and yielded nothing"),
            None => continue,
        };
        let modified = tails.get(path).and_then(|tail| tail.seen).map(|(_, modified)| modified);
        if is_recent(modified.or(session.last_active())) {
            by_cause.entry(what).or_default().push(path.clone());
        }
    }
    let alert = |(what, paths): (&String, &Vec<String>)| {
        Alert::gathering(AlertKind::Transcript, "transcript", what, paths, CHANGED_FORMAT)
    };
    by_cause.iter().filter_map(alert).collect()
}
