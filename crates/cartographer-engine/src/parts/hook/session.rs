//! What a hook's event tells the catalog about its session, and the words that follow from that.

use cartographer_core::base::Settings;
use cartographer_core::base::kind::Phase;
use cartographer_core::base::text::{CommandLine, marked, shorten};
use cartographer_core::catalog::{Catalog, Event};
use cartographer_core::features::intake;
use cartographer_core::features::snapshot::Snapshot;
use cartographer_core::read::transcript::Session;
use cartographer_core::views::map::SessionView;

use super::{Beginning, HookCall, HookEvent};
use crate::os::clock;
use crate::parts::transcripts::SessionState;

/// Records whose the session is, and that it has been compacted or has ended.
pub(crate) fn note_session(call: &HookCall, settings: &Settings, catalog: &mut Catalog) {
    if let Some(crew) = call.crew(settings).filter(|_| !call.session().is_empty()) {
        catalog.record(Event::Bound { session: call.session(), crew });
    }
    if matches!(call.event, HookEvent::Start(Beginning::Compact)) {
        catalog.record(Event::Nudged { session: call.session(), compactions: None });
    }
    if matches!(call.event, HookEvent::End(_)) {
        catalog.record(Event::Ended { session: call.session(), ended: clock::now() });
    }
}

/// Records the phase that the event begins; `false` if it begins none.
pub(crate) fn note_phase(call: &HookCall, catalog: &mut Catalog) -> bool {
    let (phase, what, cause) = match &call.event {
        HookEvent::Start(Beginning::Compact) => {
            (Phase::Story, "started", Some(Beginning::Compact.to_string()))
        }
        HookEvent::Start(beginning) => (Phase::Contact, "started", Some(beginning.to_string())),
        HookEvent::BeforeCompaction(trigger) => (Phase::Sheet, "is about to be compacted", trigger.clone()),
        HookEvent::End(reason) => (Phase::Sheet, "ended", reason.clone()),
        _ => return false,
    };
    let id = call.session();
    let cause = cause.as_deref().map(|cause| format!(" ({})", shorten(cause, 30))).unwrap_or_default();
    intake::mark_phase(
        catalog,
        &id,
        phase,
        &format!("Session {} {what}{cause}", Session::named(&id).label()),
        clock::now(),
    );
    true
}

/// One nudge for each context, and none on a guess. Gives the event to record, with the words if any are due.
pub(crate) fn nudge(
    call: &HookCall,
    state: SessionState,
    snapshot: &Snapshot<'_>,
) -> Option<(Event, Option<String>)> {
    let SessionState { mut session, is_whole } = state;
    session.id = call.session();
    session.grew_at = Some(clock::now());
    let mut view = SessionView::of(&session, snapshot.authors(), snapshot.now);
    // The end of a transcript cannot count compactions, so there a fall below the threshold arms it again.
    if !is_whole {
        view.compactions = u32::MAX;
    }
    let was_nudged = snapshot.catalog.facts.was_nudged(&view.id, view.compactions);
    let why = view.sheet_due.filter(|_| !view.is_guess);
    if was_nudged == why.is_some() {
        return None;
    }
    let event = Event::Nudged { session: session.id, compactions: why.is_some().then_some(view.compactions) };
    let draft = CommandLine::new("automap sheet")
        .option("crew", view.crew.as_deref().unwrap_or("NAME"))
        .flag("--write");
    let words = |why| {
        marked(&format!(
            "This session {why}. At this point the crew's practice is to write the SHEET now, before a compaction loses the detail. `{draft}` drafts it."
        ))
    };
    Some((event, why.map(words)))
}
