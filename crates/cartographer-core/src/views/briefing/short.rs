//! The story that a hook can tell from the rulebook, with neither the catalog nor the ledger.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::budget::Section;
use super::story::{Occasion, Story, opening_sections, tell_at};
use crate::base::Result;
use crate::base::text::shorten;
use crate::features::facts::Skip;
use crate::guards::ActiveFact;
use crate::model::ledger::Ledger;

const LONGEST_FACT: usize = 400;

/// What that story needs beside the rulebook.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ShortStory {
    stamp: String,
    skips: Vec<Skip>,
}

impl ShortStory {
    /// As the ledger has it at `now`.
    pub fn of(ledger: &Ledger, now: Timestamp) -> Self {
        Self { stamp: ledger.stamp(), skips: Skip::all_in(ledger, now, |_| None) }
    }

    /// `rules` are those in the agent's scope, the oldest first.
    pub fn tell(
        &self,
        rules: &[&ActiveFact],
        crew: &str,
        occasion: Occasion,
        now: Timestamp,
        budget: usize,
    ) -> Result<Story> {
        let mut rules: Vec<&ActiveFact> = rules.iter().rev().copied().collect();
        rules.sort_by_key(|rule| (!rule.pinned, !rule.is_scoped()));
        let lines = rules.iter().map(|rule| {
            let scope =
                rule.project.as_ref().map(|name| format!(" [project {name} only]")).unwrap_or_default();
            (
                format!("{}{scope} — fact {}", shorten(&rule.text, LONGEST_FACT), rule.id.short()),
                Some(rule.id),
            )
        });
        let retired = rules
            .iter()
            .flat_map(|rule| rule.guards().filter_map(|guard| Some((guard.phrase.as_deref()?, rule.id))));
        let skips = self.skips.iter().filter(|skip| now < skip.until).cloned().collect();
        let mut sections = opening_sections(lines.collect(), retired, skips, occasion);
        let has_fleet = !crew.is_empty() && occasion != Occasion::Errand;
        let unread =
            "Your handoff, mail and the others' work could not be read in time; `automap story` has them.";
        sections.push(Section::new("Not known", "story", 0.1, has_fleet.then(|| unread.to_owned())));
        tell_at(now, self.stamp.clone(), crew, &sections, occasion.closing(has_fleet), budget)
    }
}
