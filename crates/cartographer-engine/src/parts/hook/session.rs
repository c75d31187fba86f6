//! What a hook's event tells the catalog about its session, and the words that follow from that.

use cartographer_core::base::kind::Phase;
use cartographer_core::base::text::{CommandLine, marked, shorten};
use cartographer_core::base::{Id, Settings};
use cartographer_core::catalog::{Catalog, Event};
use cartographer_core::features::cards::Status;
use cartographer_core::features::intake;
use cartographer_core::features::snapshot::Snapshot;
use cartographer_core::read::transcript::Session;
use cartographer_core::views::map::SessionView;

use super::{HookCall, HookEvent};
use crate::os::clock;
use crate::parts::transcripts::SessionState;

/// Tells the operator how to keep the point of the sighting or fact `earlier`, which they are making again.
pub(crate) fn repeat_notice(snapshot: &Snapshot<'_>, earlier: Id) -> Option<String> {
    let card = snapshot.cards().of_sighting(earlier)?;
    let id = card.id.short();
    match card.status {
        Status::Staged => {
            Some(format!("automap: you have said this before. To keep it for good: automap promote {id}"))
        }
        Status::Promoted => Some(format!(
            "automap: you have said this before, and it is fact {id}. To make it plainer: automap promote {id} --edit"
        )),
        _ => None,
    }
}

/// Records whose the session is, and that it has been compacted or has ended.
pub(crate) fn note_session(call: &HookCall, settings: &Settings, catalog: &mut Catalog) {
    if let Some(crew) = call.crew(settings).filter(|_| !call.session().is_empty()) {
        catalog.record(Event::Bound { session: call.session(), crew });
    }
    if call.follows_compaction() {
        catalog.record(Event::Nudged { session: call.session(), compactions: None });
    }
    if call.event() == HookEvent::SessionEnd {
        catalog.record(Event::Ended { session: call.session(), ended: clock::now() });
    }
}

/// Records the phase that the event begins; `false` if it begins none.
pub(crate) fn note_phase(call: &HookCall, catalog: &mut Catalog) -> bool {
    let (phase, what, cause) = match call.event() {
        HookEvent::SessionStart if call.follows_compaction() => (Phase::Story, "started", &call.source),
        HookEvent::SessionStart => (Phase::Contact, "started", &call.source),
        HookEvent::BeforeCompaction => (Phase::Sheet, "is about to be compacted", &call.trigger),
        HookEvent::SessionEnd => (Phase::Sheet, "ended", &call.reason),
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
