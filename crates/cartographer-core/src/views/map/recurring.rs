//! What keeps coming back in the crew's journals, and has been looked into nowhere.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;

use super::records::records;
use crate::base::time::day;
use crate::catalog::Catalog;
use crate::features::facts::Memory;
use crate::language::terms::terms;

const FEWEST_DAYS: usize = 3;
const MOST_TOPICS: usize = 5;
const MOST_CANDIDATES: usize = 40;
/// What more of the journals than this, and more than half of them, have is their template.
const MOST_BEFORE_TEMPLATE: usize = 10;

records! {
    /// Something to look into.
    Topic {
        /// The words that recur.
        words: String,
        /// On how many days.
        days: usize,
        /// In which documents.
        sources: Vec<String>,
    }
}

pub(super) fn recurring(catalog: &Catalog, memory: Memory<'_>) -> Vec<Topic> {
    let documents = || catalog.bridge.documents.iter();
    let mut uses: BTreeMap<&str, (BTreeSet<Date>, BTreeSet<&str>)> = BTreeMap::new();
    for (path, facts) in documents() {
        for theme in &facts.themes {
            let (days, paths) = uses.entry(&theme.words).or_default();
            days.insert(theme.day.or(facts.byline.date).unwrap_or_else(|| day(facts.when)));
            paths.insert(path);
        }
    }
    let journals = documents().filter(|(_, facts)| !facts.themes.is_empty()).count();
    let mut found: Vec<_> = uses
        .into_iter()
        .filter(|(_, (days, paths))| {
            days.len() >= FEWEST_DAYS && paths.len() <= MOST_BEFORE_TEMPLATE.max(journals / 2)
        })
        .collect();
    found.sort_by_key(|(_, (days, _))| std::cmp::Reverse((days.len(), days.last().copied())));
    let covers = std::cell::LazyCell::new(|| {
        let titles = documents()
            .filter(|(_, facts)| facts.themes.is_empty() && facts.handoff.is_none())
            .map(|(path, facts)| format!("{path} {}", facts.title));
        titles
            .chain(memory.in_force().map(|kept| kept.fact.text.clone()))
            .map(|text| text.to_lowercase())
            .collect::<Vec<_>>()
    });
    let mut topics: Vec<Topic> = Vec::new();
    for (words, (days, paths)) in found.into_iter().take(MOST_CANDIDATES) {
        let stems = terms(words);
        let is_covered =
            covers.iter().any(|text| stems.iter().all(|stem| text.contains(stem.trim_end_matches('i'))));
        let sources: Vec<String> = paths.into_iter().map(str::to_owned).collect();
        // Several pairs of one sentence are one topic.
        if !is_covered
            && topics.len() < MOST_TOPICS
            && topics.iter().all(|other| {
                other.sources != sources || terms(&other.words).iter().all(|stem| !stems.contains(stem))
            })
        {
            topics.push(Topic { words: words.to_owned(), days: days.len(), sources });
        }
    }
    topics
}
