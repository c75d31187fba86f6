//! Who the crew and the stations are: from the settings, else from the team's own files, else from the bylines.

mod census;

use census::Census;
use rustc_hash::FxHashMap;

use crate::base::Settings;
use crate::catalog::Catalog;
use crate::read::document::{Byline, Declaration, EVERYONE};

/// Names by their lower-case spellings.
type Names = FxHashMap<String, String>;

#[derive(Default)]
pub(crate) struct Roster {
    people: Names,
    stations: Names,
    pub(crate) operator: Option<String>,
    /// The team's own files name some of them.
    pub(crate) is_declared: bool,
    /// The settings or a roster list the crew, so no other name is one.
    is_closed: bool,
}

/// The members whom the team's files name, and whether those list the whole team.
fn declared(catalog: &Catalog) -> (Vec<&String>, bool) {
    let files = catalog.bridge.documents.iter().filter(|(_, facts)| !facts.declares.is_empty());
    let files: Vec<_> = files
        .filter_map(|(path, facts)| {
            Some((Declaration::at(path)?, path.matches('/').count(), &facts.declares))
        })
        .collect();
    // A roster deeper down is that of a part, or of another team.
    let top =
        files.iter().filter(|(sort, ..)| *sort == Declaration::Roster).map(|(_, depth, _)| *depth).min();
    let counted = files
        .into_iter()
        .filter(|(sort, depth, _)| top.is_none_or(|top| (*sort, *depth) == (Declaration::Roster, top)));
    (counted.flat_map(|(.., members)| members.iter().map(|member| &member.name)).collect(), top.is_some())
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
    pub(crate) fn infer(catalog: &Catalog, settings: &Settings) -> Self {
        let census = Census::take(catalog);
        let spelled = |name: &String| (name.to_lowercase(), name.clone());
        let mut roster = Self { is_closed: !settings.crew.is_empty(), ..Self::default() };
        roster.operator = settings.operator.clone().or_else(|| census.operator());
        for (name, member) in &settings.crew {
            roster.people.extend(
                member.aliases.iter().chain([name]).map(|alias| (alias.to_lowercase(), name.clone())),
            );
        }
        if !roster.is_closed {
            let (members, is_whole) = declared(catalog);
            roster.is_closed = is_whole;
            roster.is_declared = !members.is_empty();
            // A byline has the first name alone.
            roster.people.extend(
                members
                    .iter()
                    .filter_map(|name| Some((name.split_once(' ')?.0.to_lowercase(), (*name).clone()))),
            );
            roster.people.extend(members.into_iter().map(spelled));
        }
        roster.people.extend(roster.operator.iter().map(spelled));
        if !roster.is_closed || settings.stations.is_empty() {
            roster.stations = census.stations(&roster.people);
        }
        roster.stations.extend(settings.stations.iter().map(spelled));
        if !roster.is_closed {
            roster.people = census.people(roster.people, &roster.stations);
        }
        roster.people.extend(census.other_spellings(&roster.people, &roster.stations));
        if !roster.is_closed || settings.stations.is_empty() {
            roster.stations.retain(|spelling, name| {
                settings.stations.contains(name) || !roster.people.contains_key(spelling)
            });
        }
        roster
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        lookup(&self.people, name).is_some()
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
        // `Heron-2` is not Heron.
        let is_namesake = |name: &&str| {
            let suffix = stated.and_then(|stated| stated.strip_prefix(*name)?.strip_prefix('-'));
            suffix.is_some_and(|suffix| lookup(&self.stations, suffix).is_none())
        };
        stated.and_then(known).or_else(|| hinted().filter(|name| !is_namesake(name))).or(unlisted)
    }

    pub(crate) fn station<'a>(&'a self, byline: &'a Byline) -> Option<&'a str> {
        let known = |word: &str| lookup(&self.stations, word);
        let stated = byline.station.as_deref();
        stated
            .and_then(known)
            .or_else(|| byline.hints.split(' ').find_map(known))
            .or(stated.filter(|name| byline.is_station_declared && lookup(&self.people, name).is_none()))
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
