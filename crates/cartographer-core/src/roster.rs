//! Who the crew and the stations are: from the settings, else from the documents.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::Settings;
use crate::atlas::Atlas;
use crate::document::names::title_case;
use crate::document::{Byline, EVERYONE};

/// In a bridge with more documents than this, a name seen once is taken for noise.
const SMALL_BRIDGE: usize = 80;

/// Names by their lower-case spelling.
type Names = FxHashMap<String, String>;

#[derive(Default)]
pub(crate) struct Roster {
    people: Names,
    stations: Names,
    operator: Option<String>,
    /// The settings list the crew, so no other name is one.
    is_closed: bool,
}

fn tally<'a>(names: impl Iterator<Item = &'a str>) -> BTreeMap<&'a str, usize> {
    let mut counts = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts
}

fn lookup<'a>(names: &'a Names, word: &str) -> Option<&'a str> {
    // This runs for every document on every map, and most rosters are a handful of names.
    if names.len() <= 16 && word.is_ascii() {
        return names
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(word))
            .map(|(_, name)| name.as_str());
    }
    names.get(&word.to_lowercase()).map(String::as_str)
}

impl Roster {
    pub(crate) fn infer(atlas: &Atlas, settings: &Settings) -> Self {
        let documents = || atlas.documents.values().map(|facts| &*facts.byline);
        let bylines = || documents().chain(atlas.commits.values().map(|commit| &commit.byline));
        let least = if atlas.documents.values().len() > SMALL_BRIDGE { 2 } else { 1 };
        let authors = tally(bylines().filter_map(|byline| byline.crew.as_deref()));
        let agents =
            tally(documents().filter(|byline| byline.is_agent).filter_map(|byline| byline.crew.as_deref()));
        let owners = tally(
            documents().filter(|byline| byline.crew.is_none()).filter_map(|byline| byline.owner.as_deref()),
        );
        let places = tally(bylines().filter_map(|byline| byline.station.as_deref()));
        let rulers = tally(documents().filter_map(|byline| byline.authority.as_deref()));
        let count = |counts: &BTreeMap<&str, usize>, name: &str| counts.get(name).copied().unwrap_or(0);

        let mut roster = Self { is_closed: !settings.crew.is_empty(), ..Self::default() };
        let ruler = rulers
            .iter()
            .filter(|(name, times)| count(&agents, name) < **times)
            .max_by_key(|(_, times)| **times);
        roster.operator = settings.operator.clone().or(ruler.map(|(name, _)| (*name).to_owned()));
        for (name, member) in &settings.crew {
            roster.people.extend(
                member.aliases.iter().chain([name]).map(|alias| (alias.to_lowercase(), name.clone())),
            );
        }
        roster.people.extend(roster.operator.iter().map(|name| (name.to_lowercase(), name.clone())));
        let is_station = |(name, times): &(&&str, &usize)| {
            **times >= least
                && **times > count(&authors, &title_case(name))
                && lookup(&roster.people, name).is_none()
        };
        let stations: Vec<&str> = places.iter().filter(is_station).map(|(name, _)| *name).collect();
        roster.stations.extend(
            stations
                .into_iter()
                .chain(settings.stations.iter().map(String::as_str))
                .map(|name| (name.to_lowercase(), name.to_owned())),
        );
        let named = authors.iter().filter(|(_, times)| **times >= least);
        let guessed =
            owners.iter().filter(|(_, times)| **times >= if authors.is_empty() { least } else { least + 1 });
        for (name, _) in named.chain(guessed).filter(|_| !roster.is_closed) {
            if lookup(&roster.stations, name).is_none() {
                roster.people.insert(name.to_lowercase(), (*name).to_owned());
            }
        }
        roster
    }

    /// The author, who may be the operator.
    pub(crate) fn author<'a>(&'a self, byline: &'a Byline) -> Option<&'a str> {
        let known = |word: &str| lookup(&self.people, word);
        let stated = byline.crew.as_deref();
        let by_hint = || byline.hints.split(' ').filter_map(known).min_by_key(|name| self.is_operator(name));
        let unlisted = stated.filter(|name| !self.is_closed && lookup(&self.stations, name).is_none());
        let hinted = || match (by_hint(), byline.owner.as_deref().and_then(known)) {
            // Most commits carry the operator's name, whoever made them.
            (Some(name), Some(owner)) if self.is_operator(name) => Some(owner),
            (hinted, owner) => hinted.or(owner),
        };
        stated.and_then(known).or_else(hinted).or(unlisted)
    }

    pub(crate) fn station<'a>(&'a self, byline: &'a Byline) -> Option<&'a str> {
        let known = |word: &str| lookup(&self.stations, word);
        let stated = byline.station.as_deref();
        stated
            .and_then(known)
            .or_else(|| byline.hints.split(' ').find_map(known))
            .or(stated.filter(|name| lookup(&self.people, name).is_none()))
    }

    pub(crate) fn recipients<'a>(&'a self, byline: &'a Byline) -> Vec<&'a str> {
        // Beside a person, a word in capitals is their station.
        let stranger = |name: &'a String| {
            Some(name.as_str())
                .filter(|name| name.contains(char::is_lowercase) && lookup(&self.stations, name).is_none())
        };
        let people: Vec<&str> = byline
            .to
            .iter()
            .filter_map(|name| lookup(&self.people, name).or_else(|| stranger(name)))
            .collect();
        if people.is_empty() { byline.to.iter().map(String::as_str).collect() } else { people }
    }

    pub(crate) fn is_for(&self, byline: &Byline, name: &str, station: Option<&str>) -> bool {
        let may_be = |to: &String| {
            to == EVERYONE || self.canonical(to).eq_ignore_ascii_case(name) || Some(to.as_str()) == station
        };
        byline.to.iter().any(may_be)
            && self
                .recipients(byline)
                .iter()
                .any(|to| *to == EVERYONE || to.eq_ignore_ascii_case(name) || Some(*to) == station)
    }

    /// The roster's spelling of `name`.
    pub(crate) fn canonical<'a>(&'a self, name: &'a str) -> &'a str {
        lookup(&self.people, name).unwrap_or(name)
    }

    pub(crate) fn is_operator(&self, name: &str) -> bool {
        self.operator.as_deref().is_some_and(|operator| operator.eq_ignore_ascii_case(name))
    }

    pub(crate) fn crew(&self) -> impl Iterator<Item = &str> {
        self.people.values().map(String::as_str).filter(|name| !self.is_operator(name))
    }

    pub(crate) fn stations(&self) -> impl Iterator<Item = &str> {
        self.stations.values().map(String::as_str)
    }
}
