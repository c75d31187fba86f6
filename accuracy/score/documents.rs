//! Holds the signals of documents against labels that give their lines.

use std::path::Path;

use cartographer_core::base::Settings;
use cartographer_core::model::signal::Signal;
use cartographer_core::read::rules::Rules;
use cartographer_engine::extract_file;
use serde::Deserialize;

use crate::Outcome;
use crate::tally::{DURABLE, Tallies, Verdict};

#[derive(Deserialize)]
struct Labels {
    files: Vec<File>,
}

#[derive(Deserialize)]
struct File {
    path: String,
    genre: Option<String>,
    signals: Vec<Label>,
}

#[derive(Deserialize)]
struct Label {
    /// A kind of signal, or `candidate` for a proposal.
    kind: String,
    from: usize,
    to: usize,
    #[serde(default)]
    whole: bool,
    sure: Option<bool>,
}

fn family(kind: &str) -> &str {
    if ["compression", "phase"].contains(&kind) { kind } else { DURABLE }
}

impl Label {
    fn is_required(&self) -> bool {
        self.sure != Some(false) && self.kind != "candidate"
    }

    fn covers(&self, signal: &Signal) -> bool {
        let (first, last) = (signal.lines.0, signal.lines.1);
        let is_near = first <= self.to && self.from <= last && last - first <= 3 * (self.to - self.from) + 12;
        family(&self.kind) == family(&signal.kind.to_string()) && (self.whole || is_near)
    }
}

/// The verdicts on one file, each with its kind and first line.
fn judge(signals: &[Signal], labels: &[Label]) -> Vec<(Verdict, String, usize)> {
    // Staging a document that is only a proposal is a mistake, so such a label excuses nothing.
    let mut claims: Vec<(&Label, Option<&Signal>)> = labels
        .iter()
        .filter(|label| !label.whole || label.kind != "candidate")
        .map(|label| (label, None))
        .collect();
    claims.sort_by_key(|(label, _)| (!label.is_required(), label.whole));
    let mut verdicts = Vec::new();
    for signal in signals {
        if let Some((_, claim)) =
            claims.iter_mut().find(|(label, claim)| claim.is_none() && label.covers(signal))
        {
            *claim = Some(signal);
            continue;
        }
        let neighbours: Vec<&Signal> = claims
            .iter()
            .filter(|(label, _)| !label.whole && label.covers(signal))
            .filter_map(|(_, claim)| *claim)
            .collect();
        let is_apart = |other: &&Signal| other.lines.1 < signal.lines.0 || signal.lines.1 < other.lines.0;
        let is_further_item = !neighbours.is_empty() && neighbours.iter().all(is_apart);
        verdicts
            .extend((!is_further_item).then(|| (Verdict::False, signal.kind.to_string(), signal.lines.0)));
    }
    let required = claims.iter().filter(|(label, _)| label.is_required());
    verdicts.extend(required.map(|(label, claim)| {
        (claim.map_or(Verdict::Missed, |_| Verdict::Found), label.kind.clone(), label.from)
    }));
    verdicts
}

pub(crate) fn score(folder: &Path) -> Outcome<Tallies> {
    let labels: Labels = serde_json::from_slice(&std::fs::read(folder.with_extension("labels.json"))?)?;
    let settings = Settings::default();
    let rules = Rules::new(&settings)?;
    let mut tallies = Tallies::default();
    for file in labels.files {
        let signals = extract_file(&folder.join(&file.path), &rules, &settings, false)?.signals;
        for (verdict, kind, line) in judge(&signals, &file.signals) {
            let by_genre = file
                .genre
                .iter()
                .filter(|_| family(&kind) == DURABLE)
                .map(|genre| format!("{DURABLE}: {genre}"));
            let rows: Vec<String> = by_genre.chain([family(&kind).to_owned()]).collect();
            tallies.add(&rows, verdict, &format!("{kind} {}:{line}", file.path));
        }
    }
    Ok(tallies)
}
