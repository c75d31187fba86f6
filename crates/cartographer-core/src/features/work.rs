//! What each crew member has put into the bridge, and the mail that they have been sent.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::catalog::{Catalog, CommitFacts, DocumentFacts};
use crate::features::roster::Roster;

pub(crate) type WorkByAuthor<'a> = BTreeMap<String, Work<'a>>;

/// One author's documents and commits, newest first.
#[derive(Default)]
pub(crate) struct Work<'a> {
    pub(crate) documents: Vec<(&'a str, &'a DocumentFacts)>,
    pub(crate) commits: Vec<&'a CommitFacts>,
}

impl<'a> Work<'a> {
    pub(crate) fn handoff(&self) -> Option<(&'a str, &'a DocumentFacts)> {
        self.documents
            .iter()
            .find(|(path, facts)| facts.handoff.is_some() && !crate::read::document::is_archived(path))
            .copied()
    }

    pub(crate) fn last_worked(&self) -> Option<Timestamp> {
        self.last_wrote().max(self.commits.first().map(|commit| commit.at))
    }

    pub(crate) fn last_wrote(&self) -> Option<Timestamp> {
        self.documents.first().map(|(_, facts)| facts.when)
    }
}

pub(crate) fn by_author<'a>(catalog: &'a Catalog, roster: &Roster) -> WorkByAuthor<'a> {
    let mut all: WorkByAuthor<'a> = roster.crew().map(|name| (name.to_owned(), Work::default())).collect();
    for (path, facts) in catalog.bridge.documents.iter() {
        if let Some(work) = roster.author(&facts.byline).and_then(|name| all.get_mut(name)) {
            work.documents.push((path, facts));
        }
    }
    for commit in catalog.bridge.commits.values().filter(|commit| !commit.is_own) {
        if let Some(work) = roster.author(&commit.byline).and_then(|name| all.get_mut(name)) {
            work.commits.push(commit);
        }
    }
    for work in all.values_mut() {
        work.documents.sort_unstable_by_key(|(path, facts)| Reverse((facts.when, facts.byline.date, *path)));
        work.commits.sort_unstable_by_key(|commit| Reverse((commit.at, &commit.id)));
    }
    all
}

/// A member's own running file, such as their history, whose title says nothing of the work.
pub(crate) fn is_standing_file(path: &str, facts: &DocumentFacts) -> bool {
    crate::read::document::folder_owner(path).is_some()
        && facts.handoff.is_none()
        && facts.byline.crew.is_none()
}

/// Mail to `name` from others after `since`, newest first.
pub(crate) fn mail_for<'a>(
    catalog: &'a Catalog,
    roster: &Roster,
    name: &str,
    station: Option<&str>,
    since: Timestamp,
) -> Vec<(&'a str, &'a DocumentFacts)> {
    let is_new = |facts: &DocumentFacts| {
        facts.when >= since
            && roster.is_for(&facts.byline, name, station)
            && roster.author(&facts.byline) != Some(name)
    };
    let mut mail: Vec<_> = catalog
        .bridge
        .documents
        .iter()
        .filter(|(_, facts)| is_new(facts))
        .map(|(path, facts)| (path.as_str(), facts))
        .collect();
    mail.sort_by_key(|(path, facts)| Reverse((facts.when, *path)));
    mail.dedup_by_key(|(_, facts)| &facts.blob);
    mail
}

/// From when on things are news to somebody who has left no trace.
pub(crate) fn a_week_before(now: Timestamp) -> Timestamp {
    Timestamp::from_second(now.as_second() - 7 * crate::base::time::DAY).unwrap_or(now)
}
