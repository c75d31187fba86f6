//! Adds up what speaks for and against a signal.

use std::ops::Range;

use serde::Serialize;

use crate::base::kind::{Kind, Phase};
use crate::model::signal::Lines;
use crate::read::rules::{Hit, LayoutRule, Rule};

/// Cues further apart than this many sentences are about different things.
const REACH: usize = 4;

/// Everything that bears on one block.
#[derive(Clone, Default)]
pub(super) struct Evidence<'a> {
    /// From the layout: holds for the whole block.
    pub(super) layout: Vec<Clue<'a>>,
    pub(super) cues: Vec<Hit<'a>>,
    /// Count against the cues of their own sentence.
    pub(super) sentence_doubts: Vec<Hit<'a>>,
    /// Count against everything.
    pub(super) doubts: Vec<&'a Rule>,
}

#[derive(Clone, Copy)]
pub(super) struct Clue<'a> {
    pub(super) id: &'a str,
    pub(super) kind: Kind,
    pub(super) phase: Option<Phase>,
    pub(super) weight: f64,
}

impl<'a> Clue<'a> {
    pub(super) fn of(rule: &'a Rule) -> Option<Self> {
        Some(Self { id: &rule.id, kind: rule.kind?, phase: rule.phase, weight: rule.weight })
    }

    pub(super) const fn of_layout(rule: LayoutRule) -> Self {
        Self { id: rule.id, kind: rule.kind, phase: None, weight: rule.weight }
    }

    pub(super) fn strongest(hits: &[Hit<'a>]) -> Option<Self> {
        hits.iter().filter_map(|hit| Self::of(hit.rule)).max_by(|a, b| a.weight.total_cmp(&b.weight))
    }
}

/// The case for one kind.
#[derive(Clone)]
pub(super) struct Case<'a> {
    /// The strongest clue, whose rule gets the credit.
    pub(super) lead: Clue<'a>,
    pub(super) confidence: f64,
    /// The sentences that carry it; empty if only the layout does.
    pub(super) sentences: Range<usize>,
}

fn left_after<'a>(doubts: impl Iterator<Item = &'a Rule>, kind: Kind) -> f64 {
    doubts.filter(|rule| rule.against.contains(&kind)).map(|rule| 1.0 - rule.weight).product()
}

impl<'a> Evidence<'a> {
    pub(super) fn is_empty(&self) -> bool {
        self.layout.is_empty() && self.cues.is_empty()
    }

    pub(super) fn case(&self, kind: Kind) -> Option<Case<'a>> {
        let starts = self.cues.iter().filter(|hit| hit.rule.kind == Some(kind)).map(|hit| hit.sentence);
        let cases =
            starts.take(64).chain([usize::MAX - REACH]).filter_map(|start| self.case_from(kind, start));
        cases.reduce(|best, case| if case.confidence > best.confidence { case } else { best })
    }

    /// The likelier of correction and decision.
    pub(super) fn durable_case(&self) -> Option<Case<'a>> {
        let cases = [Kind::Decision, Kind::Correction].into_iter().filter_map(|kind| self.case(kind));
        cases.max_by(|a, b| a.confidence.total_cmp(&b.confidence))
    }

    /// Independent clues combine as chances do: two of 0.4 make 0.64.
    fn case_from(&self, kind: Kind, start: usize) -> Option<Case<'a>> {
        let doubted = |sentence| {
            left_after(
                self.sentence_doubts.iter().filter(|hit| hit.sentence == sentence).map(|hit| hit.rule),
                kind,
            )
        };
        let layout = self.layout.iter().filter(|clue| clue.kind == kind);
        let mut clues: Vec<Clue<'a>> =
            layout.map(|clue| Clue { weight: clue.weight * doubted(0).sqrt(), ..*clue }).collect();
        let mut sentences = 0..0;
        for hit in self.cues.iter().filter(|hit| (start..start + REACH).contains(&hit.sentence)) {
            if let Some(clue) = Clue::of(hit.rule)
                .filter(|clue| clue.kind == kind && clues.iter().all(|known| known.id != clue.id))
            {
                clues.push(Clue { weight: clue.weight * doubted(hit.sentence), ..clue });
                sentences = start..sentences.end.max(hit.sentence + 1);
            }
        }
        let lead = *clues.iter().max_by(|a, b| a.weight.total_cmp(&b.weight))?;
        let combined = 1.0 - clues.iter().map(|clue| 1.0 - clue.weight).product::<f64>();
        Some(Case {
            lead,
            confidence: combined.min(0.98) * left_after(self.doubts.iter().copied(), kind),
            sentences,
        })
    }

    pub(super) fn reasons(&self) -> Vec<String> {
        let clues = self.layout.iter().copied().chain(self.cues.iter().filter_map(|hit| Clue::of(hit.rule)));
        let doubts = self.sentence_doubts.iter().map(|hit| hit.rule).chain(self.doubts.iter().copied());
        let mut reasons: Vec<String> = clues.map(|clue| format!("+{:.2} {}", clue.weight, clue.id)).collect();
        reasons.extend(doubts.map(|rule| format!("-{:.0}% {}", rule.weight * 100.0, rule.id)));
        reasons.dedup();
        reasons
    }
}

/// Why one block passed or failed.
#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    /// The block's lines.
    pub lines: Lines,
    /// Its first words.
    pub text: String,
    /// Whether it gave a signal.
    pub passed: bool,
    /// That of its strongest case.
    pub confidence: f64,
    /// The rules for and against it, with their weights.
    pub reasons: Vec<String>,
}
