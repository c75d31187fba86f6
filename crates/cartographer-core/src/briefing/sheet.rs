//! The draft of a handoff, from what happened since the last one.

use super::Briefing;
use crate::document::WAKE_LINE_PLACEHOLDER;
use crate::signal::Kind;
use crate::text::{BEGIN, END, markdown, slug};
use crate::time::{clock, day};

const MOST_LINES: usize = 40;

fn section(heading: &str, lines: &[String]) -> String {
    let mut listed: String =
        lines.iter().take(MOST_LINES).map(|line| format!("- {}\n", markdown(line))).collect();
    match lines.len() {
        0 => listed.push_str("None on record.\n"),
        count if count > MOST_LINES => listed.push_str(&format!("- and {} more\n", count - MOST_LINES)),
        _ => {}
    }
    format!("\n## {heading}\n\n{listed}")
}

impl Briefing<'_, '_> {
    /// The stem of a file name for the draft, and its text. What stands between the markers is
    /// never staged; the open items and the wake line are read back.
    pub fn sheet(&self) -> (String, String) {
        let (outlook, name) = (self.outlook, markdown(&self.member.name));
        let commits = self.commits_since_close(&self.member.name);
        let mut files: Vec<String> = commits
            .iter()
            .flat_map(|commit| &commit.paths)
            .filter(|path| outlook.atlas.documents.get(*path).is_some() || !path.ends_with(".md"))
            .cloned()
            .collect();
        files.sort();
        files.dedup();
        let commits: Vec<String> =
            commits.iter().map(|commit| format!("{} {}", commit.id.short(), commit.subject)).collect();
        let cards = |kind| {
            let is_new = |card: &&crate::cards::Card| {
                let promoted = outlook
                    .fact_of(card)
                    .filter(|kept| card.status == crate::cards::Status::Promoted && kept.fact.crew.is_none());
                promoted.is_some_and(|kept| self.is_since_close(kept.promoted, None))
                    || (self.is_since_close(card.when, None) && self.is_own(card))
            };
            outlook
                .deck()
                .cards
                .iter()
                .filter(|card| card.kind == kind)
                .filter(is_new)
                .map(|card| self.cite_card(card))
                .collect::<Vec<_>>()
        };
        let since = self
            .handoff
            .map_or("No earlier handoff is known.".into(), |(path, _)| format!("Since {}.", markdown(path)));
        let text = [
            format!("# SHEET — {name} — {}\n\n", day(outlook.now)),
            format!(
                "**From:** {name}\n**Station:** {}\n**Date:** {}\n",
                markdown(outlook.station),
                clock(outlook.now)
            ),
            format!("**Bridge HEAD:** {}\n", self.map.bridge.head.as_deref().unwrap_or("none")),
            format!("\n## WAKE LINE\n\n{WAKE_LINE_PLACEHOLDER}\n"),
            section("Open items", &self.member.open_items),
            format!("\n<!-- {BEGIN} -->\n"),
            format!("\n## Covers\n\n{since}\n"),
            section("Commits", &commits),
            section("Files", &files),
            section("Corrections", &cards(Kind::Correction)),
            section("Decisions", &cards(Kind::Decision)),
            format!("\n<!-- {END} -->\n"),
        ];
        let owner = crate::document::names::title_case(&slug(&self.member.name, 40));
        (
            format!(
                "SHEET_{}_{}",
                if owner.is_empty() { "Crew" } else { &owner },
                outlook.now.strftime("%Y-%m-%d_%H%M")
            ),
            text.concat(),
        )
    }
}
