//! A wrong form and a right one, set side by side in two blocks or in one row.

use super::evidence::Clue;
use super::wording;
use crate::base::text::table_cells;
use crate::read::document::blocks::Shape;
use crate::read::document::{Document, field};
use crate::read::rules::{LayoutRule, Rules};

/// Which half of a wrong/right or old/new pair a label names.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Wrong,
    Right,
    Old,
    New,
}

impl Side {
    pub(super) fn of_label(label: &str, rules: &Rules) -> Option<Self> {
        let label = rules.tokens(label);
        let sides = [
            ("wrong_label", Self::Wrong),
            ("right_label", Self::Right),
            ("old_label", Self::Old),
            ("new_label", Self::New),
        ];
        sides
            .into_iter()
            .find_map(|(term, side)| (label.tokens.len() <= 4 && rules.opens(term, &label)).then_some(side))
    }

    /// The side and the text of a block such as `Wrong: oldpier`.
    pub(super) fn of_block(source: &str, rules: &Rules) -> Option<(Self, String)> {
        if let Some((key, _)) = field(source) {
            return Some((
                Self::of_label(&key, rules)?,
                source.split_once(':')?.1.trim_start_matches(['*', ' ']).to_owned(),
            ));
        }
        let marked = |marks: [char; 2], side| source.strip_prefix(marks).map(|rest| (side, rest.to_owned()));
        marked(['❌', '✗'], Self::Wrong).or_else(|| marked(['✅', '✓'], Self::Right))
    }

    pub(super) fn is_former(self) -> bool {
        matches!(self, Self::Wrong | Self::Old)
    }
}

pub(super) struct Pair {
    pub(super) clue: Clue<'static>,
    /// The block in which it ends.
    pub(super) last: usize,
    pub(super) wrong: String,
    pub(super) right: String,
}

impl Pair {
    /// The pair that begins at `block`. `columns` are the sides of the table that it may be a row of.
    pub(super) fn at(
        document: &Document<'_>,
        block: usize,
        columns: &[Option<Side>],
        rules: &Rules,
    ) -> Option<Self> {
        let source = document.source(block);
        let (last, (former, wrong), (latter, right)) = if document.blocks[block].shape == Shape::Row {
            let sided =
                || columns.iter().zip(table_cells(source)).filter_map(|(side, cell)| Some(((*side)?, cell)));
            (block, sided().find(|(side, _)| side.is_former())?, sided().find(|(side, _)| !side.is_former())?)
        } else {
            let first = Side::of_block(source, rules).filter(|(side, _)| side.is_former())?;
            let next = Some(block + 1).filter(|next| *next < document.blocks.len())?;
            (next, first, Side::of_block(document.source(next), rules).filter(|(side, _)| !side.is_former())?)
        };
        // Ticks and crosses also mark tasks, and an error with its fix is a bug report.
        let is_plain_pair =
            former == Side::Wrong && latter == Side::Right && !source.starts_with(['❌', '✗'])
                || source.to_lowercase().contains("wrong");
        let clue = Clue::of_layout(if is_plain_pair { LayoutRule::WRONG_RIGHT } else { LayoutRule::OLD_NEW });
        (!wrong.is_empty() && !right.is_empty() && !rules.is_off(clue.id)).then_some(Self {
            clue,
            last,
            wrong,
            right,
        })
    }
}

pub(super) fn pair_title(wrong: &str, right: &str) -> String {
    let wrong = wording::opening(wrong);
    let right = wording::opening(right);
    let both = format!("{right} (not: {wrong})");
    if both.chars().count() <= crate::base::text::LONGEST_TITLE { both } else { right }
}
