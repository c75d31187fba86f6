//! Answers the hook events that need the catalog.

use std::time::Instant;

use cartographer_core::base::Result;
use cartographer_core::catalog::Use;
use cartographer_core::features::repeats::RepeatFinder;
use cartographer_core::views::briefing::Occasion;

use super::Change;
use super::parts::Parts;
use crate::parts::hook::{self, Briefed, HookCall, HookEvent};
use crate::parts::projects::Projects;

pub(super) struct Hooks<'a> {
    pub(super) parts: &'a mut Parts,
}

impl Hooks<'_> {
    pub(super) fn notice_repeat(&mut self, call: HookCall) -> Result<Option<String>> {
        let mut finder = RepeatFinder::new(
            &mut self.parts.store.catalog,
            self.parts.configuration.rules()?,
            self.parts.verdicts.watchlist(),
        );
        let Some(earlier) = call.prompt.as_deref().and_then(|prompt| finder.foresee(prompt, &call.session()))
        else {
            return Ok(None);
        };
        self.parts.note(Change::Signals);
        self.parts.save_or_alert();
        Ok(hook::repeat_notice(&self.parts.snapshot(), earlier))
    }

    pub(super) fn brief_hook(&mut self, call: HookCall) -> Result<Briefed> {
        hook::note_session(&call, &self.parts.configuration.home.settings, &mut self.parts.store.catalog);
        let mut occasion = call.occasion();
        let mut own = None;
        if let Some(path) = call
            .transcript()
            .filter(|_| call.event() == HookEvent::Prompt || occasion == Some(Occasion::Return))
        {
            self.parts.transcripts.queue(&self.parts.configuration.home, path.to_owned());
            self.parts.intake().read_transcripts(Instant::now() + super::STEP)?;
            own = Some(self.parts.transcripts.session_at(
                path,
                &self.parts.configuration,
                &self.parts.store.catalog,
            )?);
        }
        let session = own.as_ref().map(|own| &own.session);
        if call.limits.hides_compactions
            && session.and_then(|session| session.compacted_at()) > call.briefed_at
        {
            occasion = Some(Occasion::Return);
        }
        let mut briefed = Briefed::default();
        if let Some(occasion) = occasion {
            let (snapshot, projects) = (self.parts.snapshot(), Projects::new(self.parts.home()));
            let crew = call
                .crew(&self.parts.home().settings)
                .or_else(|| snapshot.authors().of_session(&call.session(), session).map(str::to_owned))
                .unwrap_or_default();
            let carried = hook::work_to_carry(&call, session, &crew, &snapshot, &projects);
            let project = call.cwd.as_ref().map(|_| projects.around(call.folder()));
            drop(snapshot);
            briefed = self.parts.drawing().brief(&crew, project, |briefing| {
                call.fit(carried, |budget| briefing.story_on(occasion, budget))
            })?;
            self.parts.count_use(Use::Surfaced, briefed.facts.clone().unwrap_or_default());
        } else if let Some((event, nudge)) = own
            .filter(|_| !self.parts.home().is_private())
            .and_then(|own| hook::nudge(&call, own, &self.parts.snapshot()))
        {
            self.parts.store.catalog.record(event);
            briefed.text = nudge;
        }
        // Loading the model takes longer than a hook may, so only the daemon has one at hand.
        #[cfg(feature = "semantic")]
        if let Some(prompt) = call.prompt.as_deref().filter(|_| self.parts.is_daemon) {
            briefed.closeness = self.parts.search.closeness(&self.parts.snapshot(), prompt);
        }
        if hook::note_phase(&call, &mut self.parts.store.catalog) {
            self.parts.note(Change::Status);
        }
        if !self.parts.is_daemon {
            self.parts.save_or_alert();
        }
        Ok(briefed)
    }
}
