//! Finds the facts that name a path that has gone.

use std::sync::LazyLock;

use regex::Regex;

use super::{Finding, Flaw, cite};
use crate::base::text::pattern;
use crate::features::cards::Cards;
use crate::language::keywords::paths_in;
use crate::model::alert::some_of;
use crate::model::fact::Fact;

/// Words before a path that say that it should not be there.
static DISOWNED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)\b(?:not(?: this:)?|instead of|rather than|formerly|replace[sd]|(?:away|moved|renamed|migrated|switched|changed)[\w ]{0,40} from|no|(?:n't|not|never) (?:re)?(?:create|commit|add|use|restore))(?: (?:the|an?|old|any))* [`'\x22]?$",
    )
});
/// And words after it.
static GONE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)^[`'\x22]? (?:(?:is|was|has|been|now) )*(?:gone|removed|deleted|renamed|moved|replaced|obsolete|no longer|does not exist)\b",
    )
});

/// The file systems and repositories that a fact may be about.
pub trait Places {
    /// Whether `path` has gone. `said_in` has the folders of the sessions that the fact comes from.
    /// A path that may belong to a project which this station cannot see has not gone.
    fn has_gone(&self, path: &str, fact: &Fact, said_in: &[&str]) -> bool;

    /// Whether the file that a fact was taken from no longer has that rule. One that this station cannot see still has.
    fn is_struck_out(&self, written: &crate::model::fact::Written, fact: &Fact) -> bool;
}

fn relied_on(fact: &Fact) -> Vec<&str> {
    let is_relied_on = |path: &&str| {
        let is_disowned = |(at, _)| {
            DISOWNED.is_match(fact.text[..at].trim_end_matches("./"))
                || GONE.is_match(&fact.text[at + path.len()..])
        };
        !path.contains(['*', '<', '{', '$'])
            && !fact.text.match_indices(path).any(is_disowned)
            && !fact.retires.iter().any(|phrase| path.contains(phrase))
    };
    let mut paths: Vec<&str> = paths_in(&fact.text).filter(is_relied_on).collect();
    paths.dedup();
    paths
}

pub(super) fn finding(fact: &Fact, cards: Cards<'_>, places: &dyn Places) -> Option<Finding> {
    let sources = cards.grouping.card_of(fact.id).into_iter().flat_map(|card| card.sources(cards.catalog));
    let said_in: Vec<&str> = sources.filter_map(|(_, source)| source.project.as_deref()).collect();
    let gone: Vec<&str> =
        relied_on(fact).into_iter().filter(|path| places.has_gone(path, fact, &said_in)).collect();
    let id = fact.id.short();
    let message = format!(
        "Fact {} names {}, which has gone. Retire it, or mend it with `automap promote {id} --edit`.",
        cite(fact),
        some_of(&gone, 3)
    );
    (!gone.is_empty()).then(|| Finding::new(Flaw::DeadPath, &[fact], message, format!("memory retire {id}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::kind::Kind;

    #[test]
    fn a_path_that_the_fact_itself_disowns_is_not_relied_on() {
        for (text, paths) in [
            ("Run `tools/tide.sh`, not tools/old.sh.", &["tools/tide.sh"][..]),
            ("Never edit gen/tables.rs by hand.", &["gen/tables.rs"]),
            ("Never create a NOTES.md.", &[]),
            ("Read the port from etc/gauge.toml.", &["etc/gauge.toml"]),
            ("We moved the tables from old/tides.csv to data/tides.csv.", &["data/tides.csv"]),
            ("RELAY/PLAN.md was removed; see RELAY/CHART.md.", &["RELAY/CHART.md"]),
            ("Logs go to LOG/<date>.md.", &[]),
        ] {
            assert_eq!(
                relied_on(&Fact::new(Default::default(), Kind::Decision, text, Default::default())),
                paths
            );
        }
    }
}
