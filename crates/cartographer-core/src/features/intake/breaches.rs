//! Holds the tool calls in transcripts against the guards, for agents that no hook has stopped.

use std::path::Path;

use crate::base::{Id, Settings};
use crate::catalog::{Catalog, Event, Relapse, Source};
use crate::guards::watchlist::Watchlist;
use crate::guards::{Action, Debt, Ground, Inspector, Offence};
use crate::model::guard::GuardKind;
use crate::read::retention::{FACTS_COUNTED, Retention};
use crate::read::transcript::{Heard, Session, Summary};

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

    /// Records what one record of `session` breaks. `source` is where that record stands.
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
        let rules = self.watchlist.rulebook().rules().iter().rev();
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

    pub(super) fn watch(self, catalog: &mut Catalog, session: &Session, heard: &Heard, source: &Source) {
        if self.watchlist.guarded_since().is_none_or(|since| source.at < since) {
            return;
        }
        let (folder, crew) = (folder_of(session), self.crew_of(catalog, session));
        let inspector =
            Inspector::new(self.watchlist.rulebook(), self.ground, crew.as_deref(), self.settings, source.at);

        let mut offences: Vec<Offence<'_>> = heard
            .replies
            .iter()
            .flat_map(|reply| inspector.offences(&Action::saying(reply, folder)))
            .collect();
        let mut debts = catalog.transcripts.debts.remove(&session.id).unwrap_or_default();
        for action in Action::all_in(heard, folder) {
            let broken = inspector.offences(&action);
            if !broken.iter().any(|offence| catalog.facts.stops.get(&offence.mark(&session.id)).is_some()) {
                debts = Debt::balance(debts.into_iter().chain(inspector.debts(&action)));
            }
            offences.extend(broken);
        }
        match heard.turn_end() {
            Some(is_finished) => {
                offences.extend(inspector.unpaid(&debts).into_iter().filter(|_| is_finished))
            }
            None if debts.iter().any(|debt| debt.is_owed()) => {
                catalog.transcripts.debts.insert(session.id.clone(), debts)
            }
            None => {}
        }
        for offence in offences {
            let Offence { rule, guard, .. } = offence;
            let relapse = Relapse {
                fact: rule.id,
                phrase: guard.pattern.clone(),
                text: String::new(),
                source: source.clone(),
                mended: false,
                guard: Some(guard.kind).filter(|kind| *kind != GuardKind::Retire),
                mark: Some(offence.mark(&session.id)),
            };
            let id = Id::of("relapse", &[&heard.identity, &guard.pattern]);
            catalog.record(Event::Relapse { id, relapse: Box::new(relapse) });
        }
    }
}
