//! What a hook's event tells the catalog about its session, and the words that follow from that.

use cartographer_core::atlas::{Atlas, Event};
use cartographer_core::cards::Status;
use cartographer_core::signal::Phase;
use cartographer_core::text::CommandLine;
use cartographer_core::text::{marked, shorten};
use cartographer_core::transcript::Session;
use cartographer_core::{Id, Outlook, Settings};

use super::{HookCall, HookEvent};
use crate::clock;
use crate::transcripts::SessionState;

/// Tells the operator how to keep the point of the sighting or fact `earlier`, which they are making again.
pub(crate) fn repeat_notice(outlook: &Outlook<'_>, earlier: Id) -> Option<String> {
    let card = outlook.card_of(earlier)?;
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
pub(crate) fn note_session(call: &HookCall, settings: &Settings, atlas: &mut Atlas) {
    if let Some(crew) = call.crew(settings).filter(|_| !call.session().is_empty()) {
        atlas.record(Event::Bound { session: call.session(), crew });
    }
    if call.follows_compaction() {
        atlas.record(Event::Nudged { session: call.session(), compactions: None });
    }
    if call.event() == HookEvent::SessionEnd {
        atlas.record(Event::Ended { session: call.session(), ended: clock::now() });
    }
}

/// Records the phase that the event begins; `false` if it begins none.
pub(crate) fn note_phase(call: &HookCall, atlas: &mut Atlas) -> bool {
    let (phase, what, cause) = match call.event() {
        HookEvent::SessionStart if call.follows_compaction() => (Phase::Story, "started", &call.source),
        HookEvent::SessionStart => (Phase::Contact, "started", &call.source),
        HookEvent::BeforeCompaction => (Phase::Sheet, "is about to be compacted", &call.trigger),
        HookEvent::SessionEnd => (Phase::Sheet, "ended", &call.reason),
        _ => return false,
    };
    let id = call.session();
    let cause = cause.as_deref().map(|cause| format!(" ({})", shorten(cause, 30))).unwrap_or_default();
    atlas.mark_phase(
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
    outlook: &Outlook<'_>,
) -> Option<(Event, Option<String>)> {
    let SessionState { mut session, is_whole } = state;
    session.id = call.session();
    session.grew_at = Some(clock::now());
    let mut view = outlook.session_view(&session);
    // The end of a transcript cannot count compactions, so there a fall below the threshold arms it again.
    if !is_whole {
        view.compactions = u32::MAX;
    }
    let was_nudged = outlook.was_nudged(&view);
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
