//! Fits sections into a number of characters, and says what was left out.

use crate::base::Id;

/// Room for a section's "left out" line.
const OMISSION_CHARS: usize = 80;

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Section {
    heading: String,
    /// Each with the fact that it surfaces, if any. The most important first.
    lines: Vec<(String, Option<Id>)>,
    /// The command that shows the rest.
    rest: String,
    /// The part of the budget that is its own, before any takes what others have left.
    share: f64,
}

impl Section {
    pub(crate) fn new(
        heading: &'static str,
        rest: &'static str,
        share: f64,
        lines: impl IntoIterator<Item = String>,
    ) -> Self {
        Self::of_facts(heading, rest, share, lines.into_iter().map(|line| (line, None)).collect())
    }

    pub(crate) fn of_facts(
        heading: &'static str,
        rest: &'static str,
        share: f64,
        lines: Vec<(String, Option<Id>)>,
    ) -> Self {
        let lines = lines.into_iter().map(|(line, fact)| (format!("- {}\n", line.replace('\n', " ")), fact));
        Self { heading: heading.into(), lines: lines.collect(), rest: rest.into(), share }
    }

    fn render(&self, kept: usize) -> String {
        if kept == 0 {
            return String::new();
        }
        let lines: String = self.lines[..kept].iter().map(|(line, _)| line.as_str()).collect();
        let left_out = self.lines.len() - kept;
        let omission = if left_out > 0 {
            format!("- ({left_out} more left out: `automap {}`)\n", self.rest)
        } else {
            String::new()
        };
        format!("\n## {}\n{lines}{omission}", self.heading)
    }

    /// How many lines fit into `room`.
    fn fitting(&self, room: usize) -> usize {
        let mut used = self.heading.chars().count() + 5;
        let fits = |(index, (line, _)): &(usize, &(String, Option<Id>))| {
            used += line.chars().count();
            used + if index + 1 < self.lines.len() { OMISSION_CHARS } else { 0 } <= room
        };
        self.lines.iter().enumerate().take_while(fits).count()
    }
}

/// The text, and the facts that made it in.
pub(crate) fn fit(sections: &[Section], budget: usize) -> (String, Vec<Id>) {
    const DROPPED: &str =
        "\n(Whole sections are left out: `automap story` with a larger `--budget` has them.)\n";
    let room = budget.saturating_sub(DROPPED.len());
    let size = |section: &Section, kept| section.render(kept).chars().count();
    let mut kept: Vec<usize> =
        sections.iter().map(|section| section.fitting((room as f64 * section.share) as usize)).collect();
    // In a tight budget the first section comes before the others' shares.
    if kept.first() == Some(&0) && !sections[0].lines.is_empty() {
        kept.fill(0);
    }
    for (index, section) in sections.iter().enumerate() {
        let others: usize =
            sections.iter().zip(&kept).map(|(section, kept)| size(section, *kept)).sum::<usize>()
                - size(section, kept[index]);
        kept[index] = kept[index].max(section.fitting(room.saturating_sub(others)));
    }
    let mut text: String = sections.iter().zip(&kept).map(|(section, kept)| section.render(*kept)).collect();
    if sections.iter().zip(&kept).any(|(section, kept)| *kept == 0 && !section.lines.is_empty()) {
        text.push_str(DROPPED);
    }
    let facts = sections
        .iter()
        .zip(&kept)
        .flat_map(|(section, kept)| section.lines[..*kept].iter().filter_map(|(_, fact)| *fact));
    (text, facts.collect())
}
