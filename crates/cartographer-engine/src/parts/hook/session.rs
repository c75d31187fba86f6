//! What a hook's event says about its session, and the words that follow from that.

use cartographer_core::base::kind::Phase;
use cartographer_core::base::text::{CommandLine, marked, shorten};
use cartographer_core::catalog::Event;
use cartographer_core::features::intake::phase_event;
use cartographer_core::read::transcript::Session;
use cartographer_core::views::map::sheet_due;

use super::{Beginning, HookEvent, Scene};
use crate::os::clock;

fn phase(event: &HookEvent) -> Option<(Phase, &'static str, Option<String>)> {
    Some(match event {
        HookEvent::Start(Beginning::Compact) => {
            (Phase::Story, "started", Some(Beginning::Compact.to_string()))
        }
        HookEvent::Start(beginning) => (Phase::Contact, "started", Some(beginning.to_string())),
        HookEvent::BeforeCompaction(trigger) => (Phase::Sheet, "is about to be compacted", trigger.clone()),
        HookEvent::End(reason) => (Phase::Sheet, "ended", reason.clone()),
        _ => return None,
    })
}

/// Passes on whose the session is, the phase that it begins, and that it has ended.
pub(crate) fn note_session(scene: &Scene<'_>) {
    let (call, now) = (scene.call, clock::now());
    let session = call.session();
    let crew = call.crew(&scene.home.settings).filter(|crew| {
        !session.is_empty()
            && scene.session.edit(|notes| notes.bound_to.replace(crew.clone())).as_ref() != Some(crew)
    });
    let mut events: Vec<Event> =
        crew.map(|crew| Event::Bound { session: session.clone(), crew }).into_iter().collect();
    if let Some((phase, what, cause)) = phase(&call.event) {
        let cause = cause.map(|cause| format!(" ({})", shorten(&cause, 30))).unwrap_or_default();
        events.push(phase_event(
            &session,
            phase,
            &format!("Session {} {what}{cause}", Session::named(&session).label()),
            now,
        ));
    }
    match call.event {
        HookEvent::Start(Beginning::Compact) => scene.session.edit(|notes| notes.nudged_in = None),
        HookEvent::Permission => events.push(Event::Prompted { session, prompted: now }),
        HookEvent::End(_) => events.push(Event::Ended { session, ended: now }),
        _ => {}
    }
    scene.post(events);
}

/// One nudge for each context, and none on a guess. `session` is what its transcript ends with.
pub(crate) fn nudge(scene: &Scene<'_>, mut session: Session) -> Option<String> {
    let (settings, notes) = (&scene.home.settings, scene.session.read());
    // The start of a long context lies before the end that was read.
    if session.compacted_at().is_none() {
        session.context_since = session.context_since.into_iter().chain(notes.briefed_at).min();
    }
    let (why, is_guess) = sheet_due(&session, &session.fill(notes.window, settings), settings, clock::now());
    let why = why.filter(|_| !is_guess);
    let context = why.as_ref().map(|_| session.compacted_at().max(notes.nudged_in).unwrap_or_default());
    if scene.session.edit(|notes| std::mem::replace(&mut notes.nudged_in, context)) == context {
        return None;
    }
    scene.post(why.iter().map(|_| Event::Nudged { session: scene.call.session() }).collect());
    let crew = scene.crew.clone().or_else(|| scene.crew_of(&session));
    let draft =
        CommandLine::new("automap sheet").option("crew", crew.as_deref().unwrap_or("NAME")).flag("--write");
    Some(marked(&format!(
        "This session {}. At this point the crew's practice is to write the SHEET now, before a compaction loses the detail. `{draft}` drafts it.",
        why?
    )))
}
