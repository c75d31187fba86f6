//! Holds the tool calls in transcripts against the guards, for agents that no hook has stopped.

use std::path::Path;

use crate::base::{Id, Settings};
use crate::catalog::{Catalog, Event, Relapse, Source};
use crate::guards::watchlist::Watchlist;
use crate::guards::{Action, Ground, Inspector, Step};
use crate::model::guard::{Guard, Response, Target};
use crate::read::retention::{FACTS_COUNTED, Retention};
use crate::read::transcript::{Session, Summary};

/// What it takes to judge a transcript's calls.
#[derive(Clone, Copy)]
pub struct BreachFinder<'a> {
    watchlist: &'a Watchlist,
    ground: &'a dyn Ground,
    settings: &'a Settings,
}

fn folder_of(session: &Session) -> &Path {
    Path::new(session.project.as_deref().unwrap_or("/"))
}

impl<'a> BreachFinder<'a> {
    /// With the guards of `watchlist`.
    pub fn new(watchlist: &'a Watchlist, ground: &'a dyn Ground, settings: &'a Settings) -> Self {
        Self { watchlist, ground, settings }
    }

    pub(super) fn watchlist(self) -> &'a Watchlist {
        self.watchlist
    }

    fn crew_of(self, catalog: &Catalog, session: &Session) -> Option<String> {
        let bound = catalog.facts.bindings.get(&session.id).and_then(|binding| binding.crew.clone());
        bound.or_else(|| {
            self.settings.crew_for(session.model.as_deref(), Some(folder_of(session))).map(str::to_owned)
        })
    }

    /// Adds the facts that held in the session to what a summary kept and lost: its project's first, then the newest.
    pub(super) fn judge_summary(
        self,
        catalog: &Catalog,
        session: &Session,
        summary: Summary,
        at: jiff::Timestamp,
    ) -> Retention {
        let Summary { gist, mut retention } = summary;
        let crew = self.crew_of(catalog, session);
        let project = std::cell::LazyCell::new(|| self.ground.project_of(folder_of(session)));
        let rules = self.watchlist.rulebook().facts().iter().rev();
        let mut rules: Vec<_> = rules
            .filter(|rule| {
                rule.holds_for(crew.as_deref(), self.settings, at) && rule.holds_in(|| project.clone())
            })
            .collect();
        rules.sort_by_key(|rule| !rule.is_scoped());
        for rule in
            rules.into_iter().filter(|rule| self.watchlist.was_in_force(rule.id, at)).take(FACTS_COUNTED)
        {
            retention.count_fact(rule.id, &rule.text, &gist);
        }
        retention
    }

    /// Records what the `steps` of one record of `session` break. `source` is where that record stands.
    pub(super) fn watch(self, catalog: &mut Catalog, session: &Session, steps: &[Step], source: &Source) {
        if self.watchlist.guarded_since().is_none_or(|since| source.at < since) {
            return;
        }
        let crew = self.crew_of(catalog, session);
        let inspector =
            Inspector::new(self.watchlist.rulebook(), self.ground, crew.as_deref(), self.settings, source.at);
        let place = Action::at(folder_of(session)).on_branch(session.branch.clone());
        let mut follower = catalog.transcripts.followers.remove(&session.id).unwrap_or_default();
        let mut offences = Vec::new();
        for step in steps {
            offences.extend(follower.take(step, &inspector, &place));
            if let Step::Reply(reply) = step {
                offences.extend(inspector.phrases_in(reply, &place));
            }
        }
        if !follower.duties.is_empty() || !follower.reply().is_empty() {
            catalog.transcripts.followers.insert(session.id.clone(), follower);
        }
        // The operator may have said yes to a question, and a check of the agent's own leaves no trace.
        let is_breach = |guard: &Guard| {
            guard.action == Response::Refuse && (guard.on != Target::Done || guard.needs.is_some())
        };
        for offence in offences.into_iter().filter(|offence| is_breach(offence.guard)) {
            let guard = offence.guard;
            let phrase = guard.as_short().map_or_else(|| guard.to_string(), |(_, value)| value.to_owned());
            let id = Id::of("relapse", &[&source.key, &phrase]);
            let relapse = Relapse {
                fact: offence.fact.id,
                phrase,
                text: String::new(),
                source: source.clone(),
                mended: false,
                guard: None,
                deed: guard.phrase.is_none().then(|| guard.deed()),
                mark: Some(offence.mark(&session.id)),
            };
            catalog.record(Event::Relapse { id, relapse: Box::new(relapse) });
        }
    }

    /// Gives the key of the session's project, which the catalog then knows.
    pub(super) fn note_project(self, catalog: &mut Catalog, session: &Session) -> Id {
        let project = self.ground.project_of(folder_of(session));
        if session.project.is_some() {
            catalog
                .transcripts
                .projects
                .insert_new(project.key(), crate::model::project::Project::clone(&project));
        }
        project.key()
    }
}
