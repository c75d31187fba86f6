//! What a table's columns say about its rows.

use super::approval::Approval;
use super::evidence::Clue;
use super::pair::Side;
use super::wording::{self, as_sentence};
use crate::base::kind::Kind;
use crate::base::text::{as_typed, plain, table_cells};
use crate::model::signal::Signal;
use crate::read::rules::{LayoutRule, Rules};

#[derive(Default)]
pub(super) struct Columns {
    pub(super) sides: Vec<Option<Side>>,
    /// The column that holds the decision or the lesson.
    statement: Option<(usize, Kind)>,
    reason: Option<usize>,
    status: Option<usize>,
    /// Those that say who, when or which number.
    captions: Vec<usize>,
}

impl Columns {
    pub(super) fn read(header: &str, rules: &Rules) -> Self {
        let cells = table_cells(header);
        let labels: Vec<_> = cells.iter().map(|cell| rules.tokens(cell)).collect();
        let find = |term| labels.iter().position(|label| rules.opens(term, label));
        let is_caption =
            |at: &usize| rules.opens("caption", &labels[*at]) || !cells[*at].contains(char::is_alphabetic);
        Self {
            sides: cells.iter().map(|cell| Side::of_label(cell, rules)).collect(),
            statement: (find("decision_column").map(|at| (at, Kind::Decision)))
                .or_else(|| find("lesson_column").map(|at| (at, Kind::Correction))),
            reason: find("why_heading"),
            status: find("status_column"),
            captions: (0..cells.len()).filter(is_caption).collect(),
        }
    }

    /// The clue that a row gets from a "Decision" or "Lesson" column.
    pub(super) fn clue(&self, row: &str, rules: &Rules) -> Option<Clue<'static>> {
        let (column, kind) = self.statement?;
        let stated = rules.tokens(table_cells(row).get(column)?);
        // Without a reason, a date or a status beside it, "Decision" may head the outcomes of a procedure.
        let is_record = kind == Kind::Correction || self.reason.is_some() || !self.captions.is_empty();
        let clue = Clue { kind, ..Clue::of_layout(LayoutRule::COLUMN) };
        (is_record && !stated.tokens.is_empty() && !rules.has("nothing", &stated) && !rules.is_off(clue.id))
            .then_some(clue)
    }

    /// Where the rows have a status, only one that says so is settled.
    pub(super) fn is_settled(&self, row: &str, rules: &Rules) -> bool {
        let cells = table_cells(row);
        let Some(status) = self.status.and_then(|column| cells.get(column)) else { return true };
        let approval = Approval::of(status, rules);
        approval.map_or_else(|| rules.says("carried_out", status), |approval| approval == Approval::InForce)
    }

    /// Words a row's signal from the cells that say something.
    pub(super) fn word(&self, signal: &mut Signal, row: &str, rules: &Rules) {
        let cells = table_cells(row);
        let says_something = |at: &usize| {
            !self.captions.contains(at)
                && Some(*at) != self.reason
                && cells[*at].contains(char::is_alphabetic)
        };
        let mut telling: Vec<usize> = (0..cells.len()).filter(says_something).collect();
        if let Some((column, _)) = self.statement.filter(|(column, _)| telling.contains(column)) {
            let needs_topic = !wording::is_statement(&cells[column], rules);
            let topic = telling[0];
            telling.retain(|at| *at == column || *at == topic && needs_topic);
        }
        let said: Vec<String> = telling.iter().map(|at| as_typed(&cells[*at])).collect();
        let Some((first, rest)) = said.split_first() else { return };
        let said = if rest.is_empty() { first.clone() } else { format!("{first}: {}", rest.join("; ")) };
        signal.retitle(&wording::opening(&said));
        signal.gist = Some(as_sentence(&said));
        signal.why =
            self.reason.and_then(|at| cells.get(at)).map(|why| plain(why)).filter(|why| !why.is_empty());
    }
}
