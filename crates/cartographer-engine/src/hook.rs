//! Claude Code's hook events.

use std::path::{Path, PathBuf};

use cartographer_core::atlas::{Atlas, Echoes, Event};
use cartographer_core::cards::Status;
use cartographer_core::signal::Phase;
use cartographer_core::text::{clean_line, marked, shorten};
use cartographer_core::transcript::Session;
use cartographer_core::{Id, Outlook, Settings};
use serde::{Deserialize, Serialize};

use crate::clock;
use crate::transcripts::{self, SessionState};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum HookEvent {
    SessionStart,
    Prompt,
    BeforeCompaction,
    SessionEnd,
    Other,
}

/// A hook's standard input, and the crew member if the command line names one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct HookCall {
    /// The event, in Claude Code's spelling.
    pub hook_event_name: String,
    /// The folder that the agent works in.
    pub cwd: Option<String>,
    /// The crew member that the command line names.
    pub crew: Option<String>,
    session_id: String,
    transcript_path: Option<PathBuf>,
    model: Option<serde_json::Value>,
    source: Option<String>,
    trigger: Option<String>,
    reason: Option<String>,
    prompt: Option<String>,
}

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

impl HookCall {
    /// The crew member, as far as the call and the settings tell.
    pub fn crew(&self, settings: &Settings) -> Option<String> {
        let model = self.model.as_ref().and_then(|model| model.as_str().or(model["id"].as_str()));
        self.crew
            .as_deref()
            .or_else(|| settings.crew_for(model, self.cwd.as_deref().map(Path::new)))
            .map(|crew| shorten(&clean_line(crew), 64))
    }

    pub(crate) fn event(&self) -> HookEvent {
        match self.hook_event_name.as_str() {
            "SessionStart" => HookEvent::SessionStart,
            "UserPromptSubmit" => HookEvent::Prompt,
            "PreCompact" => HookEvent::BeforeCompaction,
            "SessionEnd" => HookEvent::SessionEnd,
            _ => HookEvent::Other,
        }
    }

    pub(crate) fn transcript(&self) -> Option<&Path> {
        self.transcript_path.as_deref()
    }

    fn session(&self) -> String {
        shorten(&clean_line(&self.session_id), 100)
    }

    fn follows_compaction(&self) -> bool {
        self.event() == HookEvent::SessionStart && self.source.as_deref() == Some("compact")
    }

    /// [`Self::crew`], or whom an earlier call or the transcript has shown the session to be.
    pub(crate) fn crew_on_record(&self, outlook: &Outlook<'_>, settings: &Settings) -> Option<String> {
        let session = self.transcript().and_then(|path| outlook.atlas.sessions.get(&transcripts::key(path)));
        self.crew(settings).or_else(|| outlook.session_crew(&self.session(), session).map(str::to_owned))
    }

    /// Records whose the session is, and that it has been compacted or has ended.
    pub(crate) fn note_session(&self, settings: &Settings, atlas: &mut Atlas) {
        if let Some(crew) = self.crew(settings).filter(|_| !self.session().is_empty()) {
            atlas.record(Event::Bound { session: self.session(), crew });
        }
        if self.follows_compaction() {
            atlas.record(Event::Nudged { session: self.session(), compactions: None });
        }
        if self.event() == HookEvent::SessionEnd {
            atlas.record(Event::Ended { session: self.session(), ended: clock::now() });
        }
    }

    pub(crate) fn note_told(&self, facts: Vec<Id>, atlas: &mut Atlas) {
        if !facts.is_empty() && !self.session().is_empty() {
            atlas.record(Event::Told { session: self.session(), facts });
        }
    }

    /// The sighting or fact that the event's prompt says again.
    pub(crate) fn repeated(&self, echoes: &mut Echoes<'_>) -> Option<Id> {
        echoes.foresee(self.prompt.as_deref()?, &self.session())
    }

    /// Whether the event comes with what the operator has just typed.
    pub fn has_prompt(&self) -> bool {
        self.event() == HookEvent::Prompt && self.prompt.is_some()
    }

    /// Records the phase that the event begins; `false` if it begins none.
    pub(crate) fn note_phase(&self, atlas: &mut Atlas) -> bool {
        let (phase, what, cause) = match self.event() {
            HookEvent::SessionStart if self.follows_compaction() => (Phase::Story, "started", &self.source),
            HookEvent::SessionStart => (Phase::Contact, "started", &self.source),
            HookEvent::BeforeCompaction => (Phase::Sheet, "is about to be compacted", &self.trigger),
            HookEvent::SessionEnd => (Phase::Sheet, "ended", &self.reason),
            HookEvent::Prompt | HookEvent::Other => return false,
        };
        let id = self.session();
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
        &self,
        state: SessionState,
        outlook: &Outlook<'_>,
    ) -> Option<(Event, Option<String>)> {
        let SessionState { mut session, is_whole } = state;
        session.id = self.session();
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
        let event =
            Event::Nudged { session: session.id, compactions: why.is_some().then_some(view.compactions) };
        let crew = view.crew.unwrap_or("NAME".into());
        let words = |why| {
            marked(&format!(
                "This session {why}. At this point the crew's practice is to write the SHEET now, before a compaction loses the detail. `automap sheet --crew {crew} --write` drafts it."
            ))
        };
        Some((event, why.map(words)))
    }
}
