//! The draft of a handoff, from what happened since the last one.

use super::position::Position;
use crate::base::kind::Kind;
use crate::base::text::{BEGIN, END, literal, slug};
use crate::base::time::{clock, day};
use crate::features::cards::{Card, Status};
use crate::read::document::WAKE_LINE_PLACEHOLDER;
use crate::views::map::WaitKind;

const MOST_LINES: usize = 20;
const MOST_UNCONFIRMED: usize = 3;

fn section(heading: &str, lines: &[String]) -> String {
    let mut listed: String =
        lines.iter().take(MOST_LINES).map(|line| format!("- {}\n", literal(line))).collect();
    match lines.len() {
        0 => listed.push_str("None on record.\n"),
        count if count > MOST_LINES => listed.push_str(&format!("- and {} more\n", count - MOST_LINES)),
        _ => {}
    }
    format!("\n## {heading}\n\n{listed}")
}

/// The stem of a file name for the draft, and its text. What stands between the markers is
/// never staged; the open items and the wake line are read back.
pub(super) fn draft(position: &Position<'_>) -> (String, String) {
    let all = position.confirmed.cards;
    let name = literal(&position.member.name);
    let commits = position.commits_since_close(&position.member.name);
    let mut files: Vec<String> = commits
        .iter()
        .flat_map(|commit| &commit.paths)
        .filter(|path| all.catalog.bridge.documents.get(*path).is_some() || !path.ends_with(".md"))
        .cloned()
        .collect();
    files.sort();
    files.dedup();
    let commits: Vec<String> =
        commits.iter().map(|commit| format!("{} {}", commit.id.short(), commit.subject)).collect();
    let cards = |kind| {
        let is_new = |card: &&Card| {
            let promoted = card
                .fact(all.ledger)
                .filter(|kept| card.status == Status::Promoted && kept.fact.crew.is_none());
            promoted.is_some_and(|kept| position.is_since_close(kept.promoted, None))
                || (position.is_since_close(card.when, None) && position.is_own(card))
        };
        let (kept, unconfirmed): (Vec<&Card>, Vec<&Card>) = all
            .grouping
            .cards
            .iter()
            .filter(|card| card.kind == kind)
            .filter(is_new)
            .partition(|card| card.status == Status::Promoted);
        kept.into_iter()
            .chain(unconfirmed.into_iter().take(MOST_UNCONFIRMED))
            .map(|card| position.cite_card(card))
            .collect::<Vec<_>>()
    };
    let since = position
        .handoff
        .map_or("No earlier handoff is known.".into(), |(path, _)| format!("Since {}.", literal(path)));
    let inferred =
        position.loose_ends().into_iter().map(|line| line.text.trim_start_matches("Open: ").to_owned());
    let open: Vec<String> = position
        .member
        .next_action
        .iter()
        .chain(&position.member.open_items)
        .cloned()
        .chain(inferred)
        .collect();
    // The new handoff takes the place of the one that has these.
    let waits = position
        .map
        .waiting
        .iter()
        .filter(|it| it.kind == WaitKind::Request && it.from == position.member.name);
    let waits: Vec<String> = waits.map(|wait| wait.text.clone()).collect();
    let risks: Vec<String> = position.risks().iter().filter(|risk| !waits.contains(risk)).cloned().collect();
    let if_any =
        |heading, lines: &[String]| if lines.is_empty() { String::new() } else { section(heading, lines) };
    let text = [
        format!("# SHEET — {name} — {}\n\n", day(position.now)),
        format!(
            "**From:** {name}\n**Station:** {}\n**Date:** {}\n",
            literal(all.authors.station),
            clock(position.now)
        ),
        format!("**Bridge HEAD:** {}\n", position.map.bridge.head.as_deref().unwrap_or("none")),
        format!("\n## WAKE LINE\n\n{WAKE_LINE_PLACEHOLDER}\n"),
        section("Open items", &open),
        if_any("Waiting on the operator", &waits),
        if_any("Risks", &risks),
        format!("\n<!-- {BEGIN} -->\n"),
        format!("\n## Covers\n\n{since}\n"),
        section("Commits", &commits),
        section("Files", &files),
        section("Corrections", &cards(Kind::Correction)),
        section("Decisions", &cards(Kind::Decision)),
        format!("\n<!-- {END} -->\n"),
    ];
    let owner = crate::language::names::title_case(&slug(&position.member.name, 40));
    (
        format!(
            "SHEET_{}_{}",
            if owner.is_empty() { "Crew" } else { &owner },
            position.now.strftime("%Y-%m-%d_%H%M")
        ),
        text.concat(),
    )
}
