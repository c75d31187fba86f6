//! Draws a crew member's portrait, from the bridge and the confirmed facts alone.

use std::collections::BTreeMap;

use super::position::Position;
use crate::base::kind::Kind;
use crate::base::settings::BRIDGE_SETTINGS_FILE;
use crate::base::text::{clean_line, count, file_name, plain, shorten};
use crate::features::portrait::{Line, Portrait};
use crate::read::document::{Declaration, Declared};

const MOST_LINES: usize = 5;
const DOCUMENTS_READ: usize = 10;

pub(super) fn portrait(position: &Position<'_>) -> Portrait {
    Portrait {
        crew: position.member.name.clone(),
        taken: position.now,
        role: role(position),
        values: declarations(position)
            .flat_map(|(path, member)| member.about.iter().map(move |line| Line::new(line, path)))
            .take(2 * MOST_LINES)
            .collect(),
        work: work(position),
        corrections: corrections(position),
        relations: relations(position),
    }
}

/// What the team's files say of them, the roster first.
fn declarations<'a>(position: &Position<'a>) -> impl Iterator<Item = (&'a str, &'a Declared)> {
    let cards = position.confirmed.cards;
    let all = cards
        .catalog
        .bridge
        .documents
        .iter()
        .flat_map(|(path, facts)| facts.declares.iter().map(move |member| (path.as_str(), member)));
    let mut own: Vec<_> = all
        .filter(|(_, member)| {
            cards.authors.roster.canonical(&member.name).eq_ignore_ascii_case(&position.member.name)
        })
        .collect();
    own.sort_by_key(|(path, _)| Declaration::at(path));
    own.into_iter()
}

fn role(position: &Position<'_>) -> Vec<Line> {
    let (cards, name) = (position.confirmed.cards, position.member.name.to_lowercase());
    let member = cards.authors.settings.member(&name);
    let set = member
        .and_then(|member| member.role.as_deref())
        .map(|role| Line::new(shorten(&clean_line(role), 200), BRIDGE_SETTINGS_FILE));
    let stated = || {
        let is_about_them = |path: &str| {
            let path = path.to_lowercase();
            path.contains(&name)
                && ["identity", "charter", "profile", "role", "soul"]
                    .iter()
                    .any(|word| file_name(&path).contains(word))
        };
        let about = cards
            .catalog
            .bridge
            .documents
            .iter()
            .map(|(path, facts)| (path.as_str(), facts))
            .filter(|(path, _)| is_about_them(path));
        about.chain(position.own.documents.iter().copied()).take(DOCUMENTS_READ).find_map(|(path, facts)| {
            Some(Line::new(
                shorten(
                    &plain(&position.documents.field(path, facts.blob, &["role", "title and role"])?),
                    200,
                ),
                path,
            ))
        })
    };
    let lanes = member.filter(|member| !member.lanes.is_empty());
    let lanes = lanes.map(|member| {
        Line::new(clean_line(&format!("Lanes: {}", member.lanes.join(", "))), BRIDGE_SETTINGS_FILE)
    });
    let declared =
        || declarations(position).find_map(|(path, member)| Some(Line::new(member.role.as_ref()?, path)));
    let station = position.own.documents.iter().find_map(|(path, facts)| {
        Some(Line::new(format!("Works on {}", cards.authors.roster.station(&facts.byline)?), *path))
    });
    [set.or_else(declared).or_else(stated), lanes, station].into_iter().flatten().collect()
}

fn work(position: &Position<'_>) -> Vec<Line> {
    let member = &position.member;
    let latest = position.traces(None).into_iter().take(2);
    let handed_on = position.handoff.into_iter().flat_map(|(path, _)| {
        let wake_line = member.wake_line.iter().map(|line| format!("Wake line: {line}"));
        wake_line
            .chain(member.open_items.iter().map(|item| format!("Open: {item}")))
            .map(move |text| Line::new(text, path))
    });
    latest.chain(handed_on).chain(position.loose_ends()).take(MOST_LINES + 2).collect()
}

/// Those that are theirs alone, or that they got or broke, come first.
fn corrections(position: &Position<'_>) -> Vec<Line> {
    let (confirmed, name) = (position.confirmed, &position.member.name);
    let mut facts = confirmed.facts_for(name, None);
    facts.sort_by_key(|fact| {
        let is_theirs = fact.crew.is_some()
            || fact.source.crew.as_ref() == Some(name)
            || confirmed.own_relapse(fact, name).is_some();
        (!is_theirs, fact.kind != Kind::Correction)
    });
    facts.into_iter().take(MOST_LINES).map(|fact| Line::new(fact.statement(200), fact.path())).collect()
}

fn relations(position: &Position<'_>) -> Vec<Line> {
    let (cards, name) = (position.confirmed.cards, position.member.name.as_str());
    let roster = cards.authors.roster;
    let mut letters: BTreeMap<String, Vec<_>> = BTreeMap::new();
    for (path, facts) in
        cards.catalog.bridge.documents.iter().filter(|(_, facts)| !facts.byline.to.is_empty())
    {
        let recipients = roster.recipients(&facts.byline);
        let ties = match roster.author(&facts.byline) {
            Some(author) if author == name => recipients.iter().map(|to| format!("Writes to {to}")).collect(),
            Some(author) if recipients.contains(&name) => vec![format!("Hears from {author}")],
            _ => Vec::new(),
        };
        ties.into_iter().for_each(|tie| letters.entry(tie).or_default().push((facts.when, path)));
    }
    let mut ties: Vec<_> = letters.into_iter().collect();
    ties.sort_by_key(|(_, letters)| std::cmp::Reverse(letters.len()));
    let line = |(tie, letters): (String, Vec<(_, &String)>)| {
        Some(Line::new(
            tie,
            format!("{}, the latest {}", count(letters.len(), "letter"), letters.iter().max()?.1),
        ))
    };
    ties.into_iter().take(MOST_LINES).filter_map(line).collect()
}
