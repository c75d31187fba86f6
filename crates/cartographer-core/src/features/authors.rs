//! Says whose a document, a commit or a session is.

use std::path::Path;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::base::Settings;
use crate::catalog::{Catalog, DocumentFacts, Source};
use crate::features::roster::Roster;
use crate::read::extract::Role;
use crate::read::transcript::Session;

/// Who wrote what.
#[derive(Clone, Copy)]
pub struct Authors<'a> {
    pub(crate) roster: &'a Roster,
    pub(crate) catalog: &'a Catalog,
    pub(crate) settings: &'a Settings,
    /// This station, where every session that has a transcript runs.
    pub(crate) station: &'a str,
}

impl<'a> Authors<'a> {
    /// A document and whom it is attributed to.
    pub fn document_view(self, path: &str, facts: &DocumentFacts) -> DocumentView {
        DocumentView::of(path, facts, self.roster)
    }

    /// A crew member's name as the roster has it.
    pub fn canonical(self, crew: &str) -> String {
        crate::base::text::shorten(&crate::base::text::clean_line(self.roster.canonical(crew)), 64)
    }

    pub(crate) fn crew_of(self, source: &'a Source) -> Option<&'a str> {
        match &source.session {
            Some(id) => self.of_session(id, self.catalog.places().session_of(source)),
            None => self.roster.author(&source.byline),
        }
    }

    pub(crate) fn station_of(self, source: &'a Source) -> Option<&'a str> {
        if source.session.is_some() { Some(self.station) } else { self.roster.station(&source.byline) }
    }

    /// Whose session this is: by its hook, else its model, else its folder.
    pub fn of_session(self, id: &str, session: Option<&Session>) -> Option<&'a str> {
        let bound = self.catalog.facts.bindings.get(id).and_then(|binding| binding.crew.as_deref());
        let name = bound.or_else(|| {
            self.settings.crew_for(session?.model.as_deref(), session?.project.as_deref().map(Path::new))
        })?;
        Some(self.roster.canonical(name))
    }
}

/// A document and whom it is attributed to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DocumentView {
    /// Its path in the bridge.
    pub path: String,
    /// Its heading, or the words of its file name.
    pub title: String,
    /// What sort of document it is.
    pub role: Role,
    /// Its author.
    pub crew: Option<String>,
    /// Where it was written.
    pub station: Option<String>,
    /// Its own date, else that of its commit.
    pub date: Date,
    /// Its recipients.
    pub to: Vec<String>,
    /// The commit that brought this version.
    pub commit: String,
    /// Why it was skipped, if it was.
    pub unread: Option<String>,
}

impl DocumentView {
    pub(crate) fn of(path: &str, facts: &DocumentFacts, roster: &Roster) -> Self {
        Self {
            path: path.to_owned(),
            title: facts.title.clone(),
            role: facts.role,
            crew: roster.author(&facts.byline).map(str::to_owned),
            station: roster.station(&facts.byline).map(str::to_owned),
            date: facts.byline.date.unwrap_or(crate::base::time::day(facts.when)),
            to: roster.recipients(&facts.byline).into_iter().map(str::to_owned).collect(),
            commit: facts.commit.to_string(),
            unread: facts.unread.clone(),
        }
    }
}
