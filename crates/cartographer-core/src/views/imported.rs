//! What has come of the written rules.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::Id;
use crate::base::text::count;
use crate::features::cards::Status;
use crate::features::snapshot::Snapshot;
use crate::model::alert::some_of;
use crate::model::guard::Guard;
use crate::model::project::Project;

/// A written rule that has a card.
#[derive(Debug, Serialize, Deserialize)]
pub struct Row {
    /// The card's id.
    pub card: Id,
    /// Where it stands with the operator.
    pub status: Status,
    /// The rule.
    pub title: String,
    /// Its file and line.
    pub source: String,
    /// The guards that are offered for it.
    pub guards: Vec<Guard>,
    /// How many calls have broken them since it was written.
    pub broken: usize,
}

/// The written rules of one project or of all.
#[derive(Debug, Serialize, Deserialize)]
pub struct Imported {
    /// The files that have any.
    pub files: BTreeSet<String>,
    /// How many there are.
    pub rules: usize,
    /// Those with a card, the most often broken first.
    pub rows: Vec<Row>,
}

impl Imported {
    /// Those of `project` and the user's own; with none, all.
    pub fn of(snapshot: &Snapshot<'_>, project: Option<&Project>) -> Self {
        let (signals, cards) = (&snapshot.catalog.signals, snapshot.cards());
        let lists = signals
            .written
            .iter()
            .filter(|(key, _)| project.is_none_or(|project| [project.key(), Id::default()].contains(key)));
        let rules: Vec<_> = lists
            .flat_map(|(_, written)| &written.rules)
            .filter_map(|id| signals.sightings.get(id))
            .collect();
        let row = |rule: &&crate::catalog::Sighting| {
            let (card, source) = (cards.of_sighting(rule.id)?, rule.sources.last()?);
            let suggestion = signals.suggestions.get(&rule.id).cloned().unwrap_or_default();
            let source = format!("{}:{}", source.path, source.lines);
            Some(Row {
                card: card.id,
                status: card.status,
                title: cards.title(card).to_owned(),
                source,
                guards: suggestion.guards.unwrap_or_default(),
                broken: suggestion.broken,
            })
        };
        let mut rows: Vec<Row> = rules.iter().filter_map(row).collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.broken));
        Self {
            files: rules.iter().filter_map(|rule| Some(rule.sources.last()?.path.clone())).collect(),
            rules: rules.len(),
            rows,
        }
    }
}

impl fmt::Display for Imported {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let files: Vec<&String> = self.files.iter().collect();
        if files.is_empty() {
            return write!(out, "No written rules were found.");
        }
        write!(
            out,
            "Your {} {} {}.",
            some_of(&files, 2),
            if files.len() == 1 { "has" } else { "have" },
            count(self.rules, "rule")
        )?;
        let guarded = self.rows.iter().filter(|row| !row.guards.is_empty()).count();
        match self.rows.iter().filter(|row| row.broken > 0).count() {
            0 if guarded == 0 => write!(out, " No guard has been found for them."),
            0 => write!(out, " A guard could check {guarded} of them."),
            broken => write!(
                out,
                " Agents broke {broken} of them, {}.",
                count(self.rows.iter().map(|row| row.broken).sum(), "time")
            ),
        }
    }
}
