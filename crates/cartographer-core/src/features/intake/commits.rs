//! Takes in commits and their messages.

use crate::base::id::{frozen_option, frozen_string};
use crate::base::text::shorten;
use crate::catalog::{Catalog, CommitFacts, Origin, Source};
use crate::language::statement::Statement;
use crate::model::signal::Signal;
use crate::read::document::Byline;
use crate::read::extract::read_message;
use crate::read::rules::Rules;

const RECENT_COMMITS: usize = 1000;
pub(super) const MESSAGE_PATH: &str = "(commit message)";

/// Takes commits into the catalog.
pub struct CommitIntake<'a> {
    catalog: &'a mut Catalog,
}

impl<'a> CommitIntake<'a> {
    /// Writes to `catalog`.
    pub fn new(catalog: &'a mut Catalog) -> Self {
        Self { catalog }
    }

    /// Takes in a commit and its message, after its documents. `added` are the paths that are new.
    pub fn take_commit(&mut self, rules: &Rules, mut commit: CommitFacts, message: &str, added: &[&str]) {
        commit.byline = Byline::of_subject(&commit.subject);
        commit.byline.hints = format!("{} {}", commit.byline.hints, commit.author).trim().to_owned();
        let mut authors = added
            .iter()
            .filter_map(|path| self.catalog.bridge.documents.get(*path))
            .map(|facts| &facts.byline);
        if let Some(first) = authors.next().filter(|first| authors.all(|other| other.crew == first.crew)) {
            commit.byline.owner = first.crew.clone().or(first.owner.clone());
            commit.byline.station = commit.byline.station.take().or(first.station.clone());
        }
        let signals =
            if commit.is_own { Vec::new() } else { read_message(rules, message).unwrap_or_default() };
        for signal in
            signals.into_iter().filter(|signal| !self.is_announcement(signal, &commit)).collect::<Vec<_>>()
        {
            let key = commit.at.to_string();
            let source = Source {
                key,
                commit: Some(commit.id),
                byline: commit.byline.clone().into(),
                ..Source::new(Origin::Message, MESSAGE_PATH, signal.lines, commit.at)
            };
            let crew = frozen_option(commit.byline.crew.as_deref().map(frozen_string));
            let occasion = format!("{crew} {}", crate::base::time::day(commit.at));
            self.catalog.note(signal.id(&occasion), signal, source, &occasion);
        }
        commit.subject = shorten(&commit.subject, 120);
        self.catalog.bridge.commits.insert(commit.id, commit);
        if self.catalog.bridge.commits.values().len() > RECENT_COMMITS + RECENT_COMMITS / 4 {
            let mut times: Vec<_> =
                self.catalog.bridge.commits.values().map(|commit| (commit.at, commit.id)).collect();
            times.sort();
            times[..times.len() - RECENT_COMMITS]
                .iter()
                .for_each(|(_, id)| drop(self.catalog.bridge.commits.remove(id)));
        }
    }

    /// A message that only announces what the commit's documents say.
    fn is_announcement(&self, signal: &Signal, commit: &CommitFacts) -> bool {
        let said = Statement::read(&signal.quote);
        let documents = commit.paths.iter().filter_map(|path| self.catalog.bridge.documents.get(path));
        let mut own = documents
            .flat_map(|facts| facts.sightings.iter().rev().take(64))
            .filter_map(|id| self.catalog.signals.sightings.get(id));
        own.any(|other| {
            let is_new = other.sources.iter().any(|source| source.commit.as_ref() == Some(&commit.id));
            let is_same = || {
                !signal.kind.is_durable()
                    || said
                        .overlap(&Statement::read(&format!("{} {}", other.signal.title, other.signal.quote)))
                        >= 0.5
            };
            is_new && other.signal.kind.is_durable() == signal.kind.is_durable() && is_same()
        })
    }
}
