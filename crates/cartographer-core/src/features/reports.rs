//! Finds the later document or commit that reports a piece of work as finished.

use std::cmp::Reverse;
use std::rc::Rc;

use jiff::Timestamp;

use crate::features::authors::Authors;
use crate::features::documents::Documents;
use crate::language::gist::{Claim, Gist};
use crate::read::document::Edition;

/// Each is read whole, so there is a limit. The author's own come first, then the newest.
const MOST_DOCUMENTS: usize = 40;
const MOST_COMMITS: usize = 200;

/// Where each report stands, and what it says.
pub(crate) struct Reports(Vec<(String, Rc<Gist>)>);

impl Reports {
    /// What was written after the document that `crew` listed the work in, up to `until`.
    pub(crate) fn between(
        listed: &Edition,
        until: Timestamp,
        crew: Option<&str>,
        authors: Authors<'_>,
        documents: Documents<'_>,
    ) -> Self {
        let span = listed.when..=until;
        let later = authors.catalog.bridge.documents.iter().filter(|(_, facts)| {
            span.contains(&facts.when) && facts.blob != listed.blob && !facts.passed_over
        });
        let mut later: Vec<_> = later.collect();
        later.sort_by_cached_key(|(_, facts)| {
            (authors.roster.author(&facts.byline) != crew, Reverse(facts.when))
        });
        let has_brought_the_list = |commit: &crate::catalog::CommitFacts| {
            commit.at == listed.when
                && commit
                    .paths
                    .iter()
                    .filter_map(|path| authors.catalog.bridge.documents.get(path))
                    .any(|facts| facts.blob == listed.blob)
        };
        let mut commits: Vec<_> = authors
            .catalog
            .bridge
            .commits
            .values()
            .filter(|commit| !commit.is_own && span.contains(&commit.at) && !has_brought_the_list(commit))
            .collect();
        commits.sort_by_key(|commit| Reverse(commit.at));
        let later = later
            .into_iter()
            .take(MOST_DOCUMENTS)
            .filter_map(|(path, facts)| Some((path.clone(), documents.gist(facts.blob)?)));
        let commits = commits
            .into_iter()
            .take(MOST_COMMITS)
            .map(|it| (format!("commit {}", it.id.short()), Rc::new(Gist::of_commit(&it.subject))));
        Self(later.chain(commits).collect())
    }

    /// Where this work is reported as finished, if it is.
    pub(crate) fn finishing(&self, work: &str) -> Option<&str> {
        let work = Claim::of_task(work);
        self.0.iter().find(|(_, gist)| gist.reports_finished(&work)).map(|(place, _)| place.as_str())
    }

    /// Those of a document's open items that still are, and where the others are reported as finished.
    pub(crate) fn settle(
        listed: &Edition,
        crew: &str,
        authors: Authors<'_>,
        documents: Documents<'_>,
    ) -> (Vec<String>, Vec<String>) {
        let reports = std::cell::LazyCell::new(|| {
            Self::between(listed, Timestamp::MAX, Some(crew), authors, documents)
        });
        let (mut open, mut places) = (Vec::new(), Vec::new());
        for item in &listed.open_items {
            match reports.finishing(item) {
                Some(place) => places.push(place.to_owned()),
                None => open.push(item.clone()),
            }
        }
        (open, places)
    }
}
