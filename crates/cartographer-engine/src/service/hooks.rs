//! Answers the hook events that need the catalog.

use std::time::Instant;

use cartographer_core::base::Result;
use cartographer_core::catalog::Use;
use cartographer_core::features::cards::{CardDetail, Status};
use cartographer_core::features::repeats::RepeatFinder;
use cartographer_core::views::briefing::Occasion;

use super::Change;
use super::parts::Parts;
use crate::parts::hook::{self, Briefed, Context, HookCall, Offer};
use crate::parts::projects::Projects;
use crate::parts::queries;

pub(super) struct Hooks<'a> {
    pub(super) parts: &'a mut Parts,
}

impl Hooks<'_> {
    /// Offers the rule in `prompt`, or says that it is a fact already.
    fn judge_prompt(&mut self, prompt: &str, session: &str, briefed: &mut Briefed) -> Result<()> {
        let parts = &mut *self.parts;
        let rules = parts.configuration.rules()?;
        let stated = cartographer_core::read::extract::stated_rule(rules, prompt);
        let earlier = RepeatFinder::new(&mut parts.store.catalog, rules, parts.verdicts.watchlist())
            .foresee(prompt, session);
        briefed.offer = stated.map(|(quote, text)| Offer { quote, ..Offer::of_text(&text) });
        let Some(earlier) = earlier else { return Ok(()) };
        parts.note(Change::Signals);
        let snapshot = parts.snapshot();
        let Some(card) = snapshot.cards().of_sighting(earlier) else { return Ok(()) };
        let detail = CardDetail::of(card, snapshot.cards(), snapshot.memory());
        briefed.offer =
            (card.status == Status::Staged).then(|| Offer { is_repeat: true, ..queries::offer_of(&detail) });
        briefed.notice = detail.fact.filter(|view| view.in_force).map(|view| {
            format!(
                "automap: you have said this before, and it is fact {}. {}",
                card.id.short(),
                view.kept.fact.next_rung()
            )
        });
        Ok(())
    }

    pub(super) fn brief_hook(&mut self, call: &HookCall, context: &Context) -> Result<Briefed> {
        hook::note_session(call, &self.parts.configuration.home.settings, &mut self.parts.store.catalog);
        self.parts.intake().take_spool();
        let mut occasion = call.occasion();
        let mut own = None;
        if let Some(path) = call
            .transcript
            .as_deref()
            .filter(|_| call.prompt().is_some() || occasion == Some(Occasion::Return))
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
            && session.and_then(|session| session.compacted_at()) > context.briefed_at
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
            let carried = hook::work_to_carry(call, session, &crew, &snapshot, &projects);
            let project = call.folder.as_ref().map(|_| projects.around(call.folder()));
            drop(snapshot);
            briefed = self.parts.drawing().brief(&crew, project, |briefing| {
                call.fit(carried, |budget| briefing.story_on(occasion, budget, &context.known))
            })?;
            self.parts.count_use(Use::Surfaced, briefed.facts.clone().unwrap_or_default());
        } else if let Some((event, nudge)) = own
            .filter(|_| !self.parts.home().is_private())
            .and_then(|own| hook::nudge(call, own, &self.parts.snapshot()))
        {
            self.parts.store.catalog.record(event);
            briefed.text = nudge;
        }
        if let Some(prompt) = call.prompt().filter(|prompt| !prompt.is_empty()) {
            self.judge_prompt(prompt, &call.session(), &mut briefed)?;
        }
        // Loading the model takes longer than a hook may, so only the daemon has one at hand.
        #[cfg(feature = "semantic")]
        if let Some(prompt) = call.prompt().filter(|_| self.parts.is_daemon) {
            briefed.closeness = self.parts.search.closeness(&self.parts.snapshot(), prompt);
        }
        if hook::note_phase(call, &mut self.parts.store.catalog) {
            self.parts.note(Change::Status);
        }
        if !self.parts.is_daemon {
            self.parts.save_or_alert();
        }
        Ok(briefed)
    }
}
