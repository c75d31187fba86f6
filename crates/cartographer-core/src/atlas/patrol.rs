//! Holds the tool calls in transcripts against the guards, for agents that no hook has stopped.

use std::path::Path;

use super::{Atlas, Event, Relapse, Source};
use crate::guard::{Action, Debt, Ground, GuardKind, Inspector, Offence};
use crate::relapse::Watchlist;
use crate::transcript::{Heard, Session};
use crate::{Id, Settings};

/// What it takes to judge a transcript's calls.
#[derive(Clone, Copy)]
pub struct Patrol<'a> {
    watchlist: &'a Watchlist,
    ground: &'a dyn Ground,
    settings: &'a Settings,
}

impl<'a> Patrol<'a> {
    /// With the guards of `watchlist`.
    pub fn new(watchlist: &'a Watchlist, ground: &'a dyn Ground, settings: &'a Settings) -> Self {
        Self { watchlist, ground, settings }
    }

    pub(super) fn watchlist(self) -> &'a Watchlist {
        self.watchlist
    }

    /// Records what one record of `session` breaks. `source` is where that record stands.
    pub(super) fn watch(self, atlas: &mut Atlas, session: &Session, heard: &Heard, source: &Source) {
        if self.watchlist.guarded_since().is_none_or(|since| source.at < since) {
            return;
        }
        let folder = Path::new(session.project.as_deref().unwrap_or("/"));
        let bound = atlas.bindings.get(&session.id).and_then(|binding| binding.crew.clone());
        let crew =
            bound.as_deref().or_else(|| self.settings.crew_for(session.model.as_deref(), Some(folder)));
        let inspector =
            Inspector::new(self.watchlist.rulebook(), self.ground, crew, self.settings, source.at);

        let mut offences: Vec<Offence<'_>> = heard
            .replies
            .iter()
            .flat_map(|reply| inspector.offences(&Action::saying(reply, folder)))
            .collect();
        let mut debts = atlas.debts.remove(&session.id).unwrap_or_default();
        for action in Action::all_in(heard, folder) {
            let broken = inspector.offences(&action);
            if !broken.iter().any(|offence| atlas.stops.get(&offence.mark(&session.id)).is_some()) {
                debts = Debt::balance(debts.into_iter().chain(inspector.debts(&action)));
            }
            offences.extend(broken);
        }
        match heard.turn_end() {
            Some(is_finished) => {
                offences.extend(inspector.unpaid(&debts).into_iter().filter(|_| is_finished))
            }
            None if debts.iter().any(|debt| debt.is_owed()) => atlas.debts.insert(session.id.clone(), debts),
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
            atlas.record(Event::Relapse { id, relapse: Box::new(relapse) });
        }
    }
}
