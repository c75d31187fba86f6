//! Counts how each name is used across the bridge, to tell crew and stations from words that stand where names do.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Names;
use crate::catalog::Catalog;
use crate::language::names::title_case;
use crate::read::document::Byline;

/// Up to this many documents, nobody can be expected to have signed twice.
const TINY_BRIDGE: usize = 10;
/// A name that only a heuristic found must have this share of the commonest one's uses.
const LEAST_SHARE: usize = 25;
const LEAST_STATION_SHARE: usize = 8;
const MODELS: [&str; 8] = ["opus", "sonnet", "haiku", "claude", "gpt", "codex", "gemini", "bot"];

/// In how many documents and commits a name has each part.
#[derive(Default)]
struct Uses {
    author: usize,
    /// With a glyph or a model, or both in the header and the name of a handoff.
    agent: usize,
    /// Only the file's name suggests it.
    owner: usize,
    handoff_owner: usize,
    recipient: usize,
    authority: usize,
    station: usize,
    declared_station: usize,
    /// In lower case, in a title or a commit's subject.
    plain_word: usize,
    has_signed_handoff: bool,
}

pub(super) struct Census {
    /// By lower-case name.
    uses: BTreeMap<String, Uses>,
    /// The initials of a full name, with its first part.
    initials: BTreeMap<String, String>,
    /// The first name under which most others' work is committed.
    committer: Option<String>,
    least: usize,
}

impl Census {
    pub(super) fn take(catalog: &Catalog) -> Self {
        let least = if catalog.bridge.documents.values().len() > TINY_BRIDGE { 2 } else { 1 };
        let mut census =
            Self { uses: BTreeMap::new(), initials: BTreeMap::new(), committer: committer(catalog), least };
        let mut alike: FxHashMap<(&Byline, bool), usize> = FxHashMap::default();
        let documents =
            catalog.bridge.documents.values().map(|facts| (&*facts.byline, facts.handoff.is_some()));
        for key in documents.chain(catalog.bridge.commits.values().map(|commit| (&commit.byline, false))) {
            *alike.entry(key).or_default() += 1;
        }
        for ((byline, is_handoff), times) in alike {
            census.count(byline, is_handoff, times);
        }
        let titles = catalog.bridge.documents.values().map(|facts| facts.title.as_str());
        let subjects = catalog.bridge.commits.values().map(|commit| commit.subject.as_str());
        for word in titles.chain(subjects).flat_map(|text| text.split(' ').skip(1)) {
            census.uses.get_mut(word).into_iter().for_each(|uses| uses.plain_word += 1);
        }
        census
    }

    fn count(&mut self, byline: &Byline, is_handoff: bool, times: usize) {
        let mut note = |name: Option<&String>, change: &dyn Fn(&mut Uses)| {
            name.into_iter().for_each(|name| change(self.uses.entry(name.to_lowercase()).or_default()));
        };
        note(byline.crew.as_ref(), &|uses| {
            uses.author += times;
            uses.agent += if byline.is_agent { times } else { 0 };
            uses.has_signed_handoff |= is_handoff && byline.owner == byline.crew;
        });
        note(byline.owner.as_ref().filter(|_| byline.crew.is_none()), &|uses| {
            uses.owner += times;
            uses.handoff_owner += if is_handoff || !byline.to.is_empty() { times } else { 0 };
        });
        note(byline.station.as_ref(), &|uses| {
            uses.station += times;
            uses.declared_station += if byline.is_station_declared { times } else { 0 };
        });
        note(byline.authority.as_ref(), &|uses| uses.authority += times);
        byline.to.iter().for_each(|name| note(Some(name), &|uses| uses.recipient += times));
        if let Some((initials, name)) = byline.initials.as_ref().zip(byline.crew.as_ref()) {
            self.initials.insert(initials.to_lowercase(), name.to_lowercase());
        }
    }

    /// Whom documents name as the one who rules, or else whose name the others' commits carry.
    pub(super) fn operator(&self) -> Option<String> {
        let rulers = self.uses.iter().filter(|(_, uses)| uses.agent < uses.authority);
        let ruler = rulers.max_by_key(|(_, uses)| uses.authority).map(|(name, _)| name);
        let is_human = |name: &&String| {
            self.uses.get(*name).is_some_and(|uses| uses.agent == 0 && !uses.has_signed_handoff)
        };
        ruler.or(self.committer.as_ref().filter(is_human)).map(|name| title_case(name))
    }

    /// How many uses a doubtful name needs beside those that have `uses_of`.
    fn bar(&self, uses_of: impl Fn(&Uses) -> usize) -> usize {
        self.least.max(self.uses.values().map(uses_of).max().unwrap_or(0) / LEAST_SHARE)
    }

    pub(super) fn stations(&self, people: &Names) -> Names {
        // A word in capitals is as often a shift, a project or an emphasis, so it has to be among the commonest.
        let bar = (2 * self.least - 1)
            .max(self.uses.values().map(|uses| uses.station).max().unwrap_or(0) / LEAST_STATION_SHARE);
        let is_station = |(name, uses): &(&String, &Uses)| {
            let is_attested = uses.declared_station >= self.least
                || uses.station >= bar && uses.station > 4 * uses.plain_word;
            is_attested
                && uses.station > uses.author
                && !people.contains_key(*name)
                && !self.initials.contains_key(*name)
        };
        let found: Vec<(&String, &Uses)> = self.uses.iter().filter(is_station).collect();
        // `STN` is what is left of `STN-2`.
        let is_fragment = |name: &str, uses: &Uses| {
            found.iter().any(|(other, theirs)| {
                theirs.station > 2 * uses.station
                    && other.strip_prefix(name).is_some_and(|rest| rest.parse::<u8>().is_ok())
            }) && uses.declared_station == 0
        };
        let whole = found.iter().filter(|(name, uses)| !is_fragment(name, uses));
        whole.map(|(name, _)| ((*name).clone(), name.to_uppercase())).collect()
    }

    /// `known` and the crew, the commonest first so that a rarer spelling finds its name.
    pub(super) fn people(&self, mut known: Names, stations: &Names) -> Names {
        let bar = self.bar(|uses| uses.author);
        let nobody_signs = self.uses.values().all(|uses| uses.author == 0);
        let is_crew = |uses: &Uses| {
            let mentions = uses.author + uses.owner + uses.recipient;
            let signs = uses.author > 0 && mentions >= bar && mentions > uses.plain_word;
            let owns_files = uses.owner >= bar && (nobody_signs || uses.handoff_owner + uses.recipient >= 2);
            signs || owns_files || uses.agent >= self.least || uses.has_signed_handoff
        };
        let mut crew: Vec<(&String, &Uses)> =
            self.uses.iter().filter(|(name, uses)| is_crew(uses) && !stations.contains_key(*name)).collect();
        crew.sort_by_key(|(name, uses)| (std::cmp::Reverse(uses.author + uses.owner), name.len()));
        for (name, _) in crew {
            if !known.contains_key(name) && self.name_behind(name, &known, stations).is_none() {
                // A plain name takes the place of its commoner spelling with a model or a station.
                let plain = Names::from_iter([(name.clone(), title_case(name))]);
                known.retain(|other, _| !is_compound(other, &plain, stations));
                known.extend(plain);
            }
        }
        known
    }

    /// The spellings of `people` that are in use beside their own.
    pub(super) fn other_spellings(&self, people: &Names, stations: &Names) -> Names {
        let others = self.uses.keys().chain(self.initials.keys()).filter(|name| !people.contains_key(*name));
        others
            .filter_map(|name| Some((name.clone(), self.name_behind(name, people, stations)?.clone())))
            .collect()
    }

    /// The name that `spelling` abbreviates, or joins to a station or a model.
    fn name_behind<'a>(&self, spelling: &str, people: &'a Names, stations: &Names) -> Option<&'a String> {
        let by_initials = self.initials.get(spelling).and_then(|name| people.get(name));
        let abbreviated: FxHashSet<&String> = (people.iter())
            .filter(|(known, _)| {
                spelling.len() == 2 && known.starts_with(spelling) && !stations.contains_key(spelling)
            })
            .map(|(_, name)| name)
            .collect();
        let only = abbreviated.iter().next().copied().filter(|_| abbreviated.len() == 1);
        by_initials.or(only).or_else(|| joined_name(spelling, people, stations))
    }
}

fn is_compound(spelling: &str, people: &Names, stations: &Names) -> bool {
    joined_name(spelling, people, stations).is_some()
}

fn joined_name<'a>(spelling: &str, people: &'a Names, stations: &Names) -> Option<&'a String> {
    let is_affix = |rest: &str| {
        let model = rest.trim_end_matches(|c: char| c.is_ascii_digit());
        stations.contains_key(rest) || MODELS.contains(&model)
    };
    let is_joined =
        |known: &str| spelling.strip_prefix(known).or(spelling.strip_suffix(known)).is_some_and(is_affix);
    people
        .iter()
        .filter(|(known, _)| is_joined(known))
        .max_by_key(|(known, _)| (known.len(), *known))
        .map(|(_, name)| name)
}

/// The first name of the git author who commits for at least two crew members, and for the most.
fn committer(catalog: &Catalog) -> Option<String> {
    let mut served: BTreeMap<&str, FxHashSet<&str>> = BTreeMap::new();
    for commit in catalog.bridge.commits.values() {
        let documents = commit
            .paths
            .iter()
            .filter_map(|path| catalog.bridge.documents.get(path))
            .filter(|facts| facts.commit == commit.id);
        let authors = documents
            .map(|facts| &*facts.byline)
            .chain([&commit.byline])
            .filter_map(|byline| byline.crew.as_deref());
        let first_name = commit.author.split(' ').next().unwrap_or("");
        served
            .entry(first_name)
            .or_default()
            .extend(authors.filter(|name| !name.eq_ignore_ascii_case(first_name)));
    }
    let (name, crew) = served.into_iter().max_by_key(|(_, crew)| crew.len())?;
    (crew.len() >= 2).then(|| name.to_lowercase())
}
