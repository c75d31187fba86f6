//! What every part of a hook's answer starts from.

use std::path::Path;

use cartographer_core::catalog::Event;
use cartographer_core::guards::{ActiveFact, Ground, Rulebook};
use cartographer_core::read::rules::Rules;
use cartographer_core::read::transcript::{Heard, Session};

use super::notes::Notebook;
use super::{HookCall, Letter, Spool};
use crate::os::clock;
use crate::os::home::Home;
use crate::parts::projects::Projects;
use crate::parts::transcripts::TranscriptEnd;

pub(crate) struct Scene<'a> {
    pub(crate) home: &'a Home,
    pub(crate) call: &'a HookCall,
    pub(super) rulebook: &'a Rulebook,
    pub(crate) projects: Projects<'a>,
    pub(crate) crew: Option<String>,
    /// A subagent's edits are its parent's to answer for.
    pub(super) session: Notebook,
    pub(super) context: Notebook,
}

impl<'a> Scene<'a> {
    pub(crate) fn new(home: &'a Home, call: &'a HookCall, rulebook: &'a Rulebook) -> Self {
        let session = Notebook::of(home, &call.session(), None);
        Self {
            home,
            call,
            rulebook,
            projects: Projects::new(home),
            // Not every event names the model.
            crew: call.crew(&home.settings).or_else(|| session.read().crew),
            context: Notebook::of(home, &call.session(), call.subagent.as_deref()),
            session,
        }
    }

    pub(super) fn facts_in(&self, path: &Path) -> Vec<&'a ActiveFact> {
        let project = std::cell::LazyCell::new(|| self.projects.project_of(path));
        let now = clock::now();
        let holds = |fact: &&ActiveFact| {
            fact.holds_for(self.crew.as_deref(), &self.home.settings, now)
                && fact.holds_in(|| project.clone())
        };
        self.rulebook.facts().iter().filter(holds).collect()
    }

    /// Leaves events for the session log.
    pub(crate) fn post(&self, events: Vec<Event>) {
        if !events.is_empty() {
            Spool::of(self.home).post(&Letter::Events(events));
        }
    }

    /// Goes through the end of the session's transcript, if it has one.
    pub(super) fn read_transcript(&self, listen: impl FnMut(&Session, &Heard)) -> Option<Session> {
        Some(
            TranscriptEnd::long(&Rules::none(), &self.home.settings)
                .read(self.call.transcript.as_deref()?, listen),
        )
    }

    /// The session as the part of its transcript since the last prompt shows it.
    pub(crate) fn latest_turn(&self) -> Option<Session> {
        let path = self.call.transcript.as_deref()?;
        let length = path.metadata().ok()?.len();
        let known = self.session.edit(|notes| std::mem::replace(&mut notes.transcript_bytes, length));
        Some(
            TranscriptEnd::long(&Rules::none(), &self.home.settings)
                .within(length.saturating_sub(known))
                .read(path, |_, _| {}),
        )
    }

    /// Whose another session is, as far as its hooks or the settings tell.
    pub(super) fn crew_of(&self, session: &Session) -> Option<String> {
        let by_settings = || {
            self.home
                .settings
                .crew_for(session.model.as_deref(), session.project.as_deref().map(Path::new))
                .map(str::to_owned)
        };
        Notebook::of(self.home, &session.id, None).read().bound_to.or_else(by_settings)
    }

    /// Whether the operator has typed the prompt, as far as the client and the transcript tell.
    pub(crate) fn is_operators(&self) -> bool {
        !self.call.is_scripted
            && self.call.subagent.is_none()
            && self.read_transcript(|_, _| {}).is_none_or(|session| session.is_human())
    }

    /// Passes on the size of the window, when it is news.
    pub(crate) fn note_window(&self) {
        let Some(tokens) = self.call.window.filter(|_| self.call.subagent.is_none()) else { return };
        if self.session.edit(|notes| notes.window.replace(tokens)) != Some(tokens) {
            self.post(vec![Event::Window { session: self.call.session(), tokens }]);
        }
    }
}
