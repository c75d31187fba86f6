//! The catalog with the verdicts and the time laid over it: all that any render is a function of.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::Settings;
use crate::atlas::{Atlas, CommitFacts, DocumentFacts, Source};
use crate::cards::Deck;
use crate::extract::Role;
use crate::ledger::Ledger;
use crate::roster::Roster;
use crate::transcript::Session;

#[non_exhaustive]
pub struct Outlook<'a> {
    pub atlas: &'a Atlas,
    pub ledger: &'a Ledger,
    pub(crate) settings: &'a Settings,
    pub(crate) station: &'a str,
    pub now: Timestamp,
    derived: Rc<Derived>,
    work: OnceCell<BTreeMap<String, Work<'a>>>,
}

/// The costly part of an outlook, which later ones can share while the rows stay as they are.
#[derive(Default)]
pub struct Derived {
    revisions: [u64; 3],
    made: Timestamp,
    deck: OnceCell<Deck>,
    roster: OnceCell<Roster>,
}

/// Rank and expiry go by the day, so they may be this many seconds late.
const LONGEST_SHARED: i64 = 600;

/// What one author has put into the bridge, newest first.
#[derive(Default)]
pub(crate) struct Work<'a> {
    pub(crate) documents: Vec<(&'a str, &'a DocumentFacts)>,
    pub(crate) commits: Vec<&'a CommitFacts>,
}

impl<'a> Work<'a> {
    pub(crate) fn handoff(&self) -> Option<(&'a str, &'a DocumentFacts)> {
        self.documents.iter().find(|(_, facts)| facts.handoff.is_some()).copied()
    }

    pub(crate) fn last_wrote(&self) -> Option<Timestamp> {
        self.documents.first().map(|(_, facts)| facts.when)
    }
}

/// A document and whom it is attributed to.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DocumentView {
    pub path: String,
    pub title: String,
    pub role: Role,
    pub crew: Option<String>,
    pub station: Option<String>,
    pub date: Date,
    pub to: Vec<String>,
    pub commit: String,
    pub unread: Option<String>,
}

impl<'a> Outlook<'a> {
    pub fn new(
        atlas: &'a Atlas,
        ledger: &'a Ledger,
        settings: &'a Settings,
        station: &'a str,
        now: Timestamp,
    ) -> Self {
        let revisions = [atlas.sightings.revision, atlas.documents.revision, atlas.commits.revision];
        let derived = Rc::new(Derived { revisions, made: now, ..Derived::default() });
        Self { atlas, ledger, settings, station, now, derived, work: OnceCell::new() }
    }

    /// Shares `kept` if it still holds, and else replaces it. The caller clears it when the ledger or the settings change.
    pub fn sharing(mut self, kept: &mut Option<Rc<Derived>>) -> Self {
        let holds = |kept: &Rc<Derived>| {
            kept.revisions == self.derived.revisions
                && (0..LONGEST_SHARED).contains(&(self.now.as_second() - kept.made.as_second()))
                && !self.ledger.has_deadline(kept.made..=self.now)
        };
        self.derived = kept.take().filter(holds).unwrap_or_else(|| self.derived.clone());
        *kept = Some(self.derived.clone());
        self
    }

    pub(crate) fn deck(&self) -> &Deck {
        self.derived.deck.get_or_init(|| Deck::deal(self))
    }

    pub(crate) fn roster(&self) -> &Roster {
        self.derived.roster.get_or_init(|| Roster::infer(self.atlas, self.settings))
    }

    /// Everybody's work, by author.
    pub(crate) fn work(&self) -> &BTreeMap<String, Work<'a>> {
        self.work.get_or_init(|| {
            let roster = self.roster();
            let mut all: BTreeMap<&str, Work<'a>> =
                roster.crew().map(|name| (name, Work::default())).collect();
            for (path, facts) in self.atlas.documents.iter() {
                roster
                    .author(&facts.byline)
                    .and_then(|name| all.get_mut(name))
                    .into_iter()
                    .for_each(|work| work.documents.push((path, facts)));
            }
            for commit in self.atlas.commits.values().filter(|commit| !commit.is_own) {
                roster
                    .author(&commit.byline)
                    .and_then(|name| all.get_mut(name))
                    .into_iter()
                    .for_each(|work| work.commits.push(commit));
            }
            for work in all.values_mut() {
                work.documents.sort_unstable_by_key(|(path, facts)| {
                    std::cmp::Reverse((facts.when, facts.byline.date, *path))
                });
                work.commits.sort_unstable_by_key(|commit| std::cmp::Reverse((commit.at, &commit.id)));
            }
            all.into_iter().map(|(name, work)| (name.to_owned(), work)).collect()
        })
    }

    /// Each crew member's latest handoff, for the caller to check against the repository.
    pub fn latest_handoffs(&self) -> Vec<(&'a str, &'a DocumentFacts)> {
        self.work().values().filter_map(Work::handoff).collect()
    }

    /// The crew member and the station of a source.
    pub(crate) fn who<'s>(&'s self, source: &'s Source) -> (Option<&'s str>, Option<&'s str>) {
        match &source.session {
            Some(id) => (self.session_crew(id, self.atlas.sessions.get(&source.path)), Some(self.station)),
            None => (self.roster().author(&source.byline), self.roster().station(&source.byline)),
        }
    }

    /// Whose session this is: by its hook, else its model, else its folder.
    pub fn session_crew(&self, id: &str, session: Option<&Session>) -> Option<&str> {
        let bound = self.atlas.bindings.get(id).and_then(|binding| binding.crew.as_deref());
        let name = bound.or_else(|| {
            self.settings.crew_for(session?.model.as_deref(), session?.project.as_deref().map(Path::new))
        })?;
        Some(self.roster().canonical(name))
    }

    pub fn document_view(&self, path: &str, facts: &DocumentFacts) -> DocumentView {
        let roster = self.roster();
        DocumentView {
            path: path.to_owned(),
            title: facts.title.clone(),
            role: facts.role,
            crew: roster.author(&facts.byline).map(str::to_owned),
            station: roster.station(&facts.byline).map(str::to_owned),
            date: facts.byline.date.unwrap_or(crate::time::day(facts.when)),
            to: roster.recipients(&facts.byline).into_iter().map(str::to_owned).collect(),
            commit: facts.commit.to_string(),
            unread: facts.unread.clone(),
        }
    }
}
