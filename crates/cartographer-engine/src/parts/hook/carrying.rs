//! Picks the session whose work an agent is given back. Its text never goes to another project.

use std::path::Path;

use cartographer_core::base::time::{DAY, age};
use cartographer_core::features::snapshot::Snapshot;
use cartographer_core::read::transcript::{Gap, Session, carry_on};

use super::{Beginning, HookCall, HookEvent};
use crate::parts::projects::Projects;

/// After this long, unfinished work has been given up.
const LONGEST_PAUSE: i64 = 3 * DAY;

/// `own` is the session of the call's transcript.
pub(crate) fn work_to_carry(
    call: &HookCall,
    own: Option<&Session>,
    crew: &str,
    snapshot: &Snapshot<'_>,
    projects: &Projects<'_>,
) -> Option<String> {
    let here = projects.around(call.folder());
    let is_here = |folder: &str| projects.around(Path::new(folder)).is_same(&here);
    let gap = match call.event {
        HookEvent::Start(Beginning::Compact) => Gap::Compaction,
        HookEvent::Start(Beginning::Resume) | HookEvent::Prompt(_) => Gap::Resume,
        HookEvent::Start(Beginning::Startup) => Gap::Interruption,
        _ => return None,
    };
    if gap != Gap::Interruption {
        return carry_on(own.filter(|own| own.project.as_deref().is_none_or(is_here))?, gap, snapshot.now);
    }
    let is_recent = |session: &&Session| {
        session.last_active().is_some_and(|last| age(last, snapshot.now) < LONGEST_PAUSE)
    };
    let is_theirs = |session: &Session| {
        snapshot
            .authors()
            .of_session(&session.id, Some(session))
            .is_none_or(|other| other.eq_ignore_ascii_case(crew))
    };
    let mut others: Vec<&Session> = snapshot
        .catalog
        .transcripts
        .sessions
        .values()
        .filter(is_recent)
        .filter(|session| session.is_main && session.id != call.session())
        .collect();
    others.sort_by_key(|session| std::cmp::Reverse(session.last_active()));
    let last = others
        .into_iter()
        .find(|session| is_theirs(session) && session.project.as_deref().is_some_and(is_here));
    carry_on(last.filter(|last| last.is_unfinished())?, gap, snapshot.now)
}
