//! The whole story of one crew member: the confirmed facts, then where they left off and what happened since.

use super::boot;
use super::draft::{FactLine, StoryDraft};
use super::position::Position;
use crate::base::text::{count, shorten};
use crate::base::time::ago;
use crate::features::portrait::Line;
use crate::features::rotations::{Ending, Matter, Scorer};
use crate::features::work::mail_for;
use crate::model::alert::AlertKind;
use crate::model::fact::Fact;
use crate::model::once::State;
use crate::views::briefing::budget::Section;
use crate::views::map::{DriftKind, WaitKind};

pub(super) fn draft(position: &Position<'_>) -> StoryDraft {
    let Position { confirmed, member, map, .. } = position;
    let line = |fact: &Fact| FactLine {
        id: fact.id,
        whole: confirmed.fact_line(fact, &member.name),
        brief: fact.project.is_none().then(|| {
            format!("{}{} — fact {}", fact.title, confirmed.bracketed_caution(fact), fact.id.short())
        }),
        is_urgent: fact.pinned || confirmed.own_relapse(fact, &member.name).is_some(),
        retires: fact.retires.clone(),
    };
    let mut draft = StoryDraft {
        crew: member.name.clone(),
        stamp: confirmed.memory.ledger.stamp(),
        facts: confirmed.facts_for(&member.name, None).into_iter().map(line).collect(),
        skips: confirmed.skip_list(),
        under_way: under_way(position),
        doubts: map
            .audit
            .iter()
            .filter(|finding| finding.misleads())
            .map(|finding| (finding.facts.clone(), finding.message.clone()))
            .collect(),
        ..StoryDraft::default()
    };
    if position.has_fleet() {
        draft.questions = questions(position);
        draft.fleet = vec![
            Section::new("Scan: where you left off", "map", 0.2, left_off(position)),
            Section::new(
                "Translate: what happened since, in the crew's own unconfirmed words",
                "map",
                0.12,
                happened_since(position),
            ),
            Section::new(
                "Observe: where your handoff and the present differ",
                "lace --crew NAME",
                0.07,
                differences(position),
            ),
        ];
    }
    draft
}

fn left_off(position: &Position<'_>) -> Vec<String> {
    let member = &position.member;
    let mut lines = vec![match position.handoff {
        Some((path, facts)) => {
            format!("Your last handoff is {path}, from {}.", ago(facts.when, position.map.drawn))
        }
        None if member.name.is_empty() => {
            "Which crew member you are is unknown, so your handoff is too. AUTOMAP_CREW names one.".into()
        }
        None if !position.traces(None).is_empty() => {
            let when = ago(position.last_present(), position.now);
            format!(
                "You left no handoff, so your last session ({when}) is inferred from your latest documents, mail and commits."
            )
        }
        None if position.is_known => {
            "Your last session is unknown: the bridge has no handoff of yours.".into()
        }
        None => {
            let names: Vec<&str> = position.map.crew.iter().map(|member| member.name.as_str()).collect();
            let known =
                if names.is_empty() { "none".into() } else { crate::model::alert::some_of(&names, 12) };
            format!("{} is unknown to the bridge, so there is no handoff. Known crew: {known}.", member.name)
        }
    }];
    lines.extend(position.handoff.map(|_| {
        format!("Wake line: {}", member.wake_line.as_deref().unwrap_or("unknown; the handoff has none."))
    }));
    if let Some(left) = position.left() {
        lines.extend(member.next_action.iter().map(|action| format!("Next action: {action}")));
        lines.extend(left.cautions.iter().take(3).map(|caution| format!("Take care: {caution}")));
        lines.extend(
            (!left.read_first.is_empty())
                .then(|| format!("Read first: {}", crate::model::alert::some_of(&left.read_first, 6))),
        );
    }
    let waiting =
        position.map.waiting.iter().filter(|wait| wait.from == member.name && wait.kind == WaitKind::Request);
    lines.extend(waiting.take(3).map(|wait| format!("The operator has yet to answer: {}", wait.text)));
    lines.push(format!(
        "Your last correction or lesson: {}",
        position.last_correction().map_or("none on record.".into(), |card| position.cite_card(card))
    ));
    lines.extend(
        member
            .loop_capture
            .iter()
            .map(|why| format!("You may be caught in a loop: {why}. Is that still the task?")),
    );
    lines.extend(member.open_items.iter().map(|item| format!("Open: {item}")));
    if !member.finished_in.is_empty() {
        let places = crate::model::alert::some_of(&member.finished_in, 3);
        lines.push(format!(
            "No longer open: {} of that handoff, reported as finished in {places}.",
            count(member.finished_in.len(), "item")
        ));
    }
    lines.extend(dropped_by_handoff(position));
    if position.handoff.is_none() || member.drift.iter().any(|drift| drift.kind == DriftKind::NoHandoff) {
        let inferred = position.loose_ends().into_iter().chain(position.traces(position.closed()));
        lines.extend(inferred.map(|Line { text, source }| format!("{text} (inferred from {source})")));
    }
    lines
}

fn dropped_by_handoff(position: &Position<'_>) -> Vec<String> {
    let scorer = Scorer { confirmed: position.confirmed, documents: position.documents };
    let own = scorer.rotations(1, |crew| crew == Some(&position.member.name)).scored;
    let lost = own
        .into_iter()
        .filter(|rotation| rotation.kind == Ending::Handoff)
        .flat_map(|rotation| rotation.lost);
    let items = lost.filter(|lost| lost.kind == Matter::OpenItem).take(3);
    items
        .map(|lost| {
            format!("The handoff before it listed this, and nothing says that it was finished: {}", lost.text)
        })
        .collect()
}

/// What to read, to resume, and not to do again.
fn under_way(position: &Position<'_>) -> Vec<String> {
    let Position { map, member, now, .. } = position;
    let files: Vec<String> =
        boot::files(position).into_iter().filter(|file| file.exists()).map(|file| file.path).collect();
    let boot =
        (!files.is_empty()).then(|| format!("Read first, in {}: {}", map.bridge.path, files.join(", ")));
    let cycles = map
        .cycles
        .iter()
        .filter(|cycle| cycle.crew.eq_ignore_ascii_case(&member.name))
        .map(|cycle| cycle.summary(*now));
    let actions = map.once.iter().filter(|record| record.state != State::Expired).take(5);
    let actions = actions.map(|record| format!("Not to be repeated: {}.", record.summary(*now)));
    boot.into_iter().chain(cycles).chain(actions).collect()
}

fn happened_since(position: &Position<'_>) -> Vec<String> {
    let cards = position.confirmed.cards;
    let mail = mail_for(
        cards.catalog,
        cards.authors.roster,
        &position.member.name,
        position.member.station.as_deref(),
        position.last_present(),
    );
    let letter = |(path, facts): &(&str, &crate::catalog::DocumentFacts)| {
        format!(
            "Mail from {}: {} ({path})",
            cards.authors.roster.author(&facts.byline).unwrap_or("an unknown sender"),
            shorten(&facts.title, 80)
        )
    };
    let (first, rest) = mail.split_at(mail.len().min(4));
    let mut lines: Vec<String> = first
        .iter()
        .map(letter)
        .chain(position.parallel_work())
        .chain(rest.iter().take(200).map(letter))
        .collect();
    if lines.is_empty() {
        lines.push("The bridge shows no mail for you and no work by others since.".into());
    }
    lines
}

fn differences(position: &Position<'_>) -> Vec<String> {
    let bridge = &position.map.bridge;
    let queue = &position.map.queue;
    let mut lines: Vec<String> =
        position.member.drift.iter().map(|drift| format!("Drift: {}.", drift.message)).collect();
    lines.extend(
        (bridge.behind > 0)
            .then(|| format!("This clone is {} behind its upstream.", count(bridge.behind, "commit"))),
    );
    lines.extend(
        bridge
            .remote
            .trouble()
            .map(|trouble| format!("This station is {trouble}, so others' latest work is unknown.")),
    );
    lines.extend(
        position
            .map
            .alerts
            .iter()
            .filter(|alert| alert.kind == AlertKind::Integrity)
            .map(|alert| format!("Integrity alert: {}", alert.message)),
    );
    lines.extend(
        (position.map.coverage.commits_to_read > 0)
            .then(|| "The bridge is still being read, so this story may be incomplete.".to_owned()),
    );
    lines.push(format!(
        "The bridge is at {}.",
        bridge.head.as_deref().map_or("no commit", crate::base::short_commit)
    ));
    lines.extend((queue.staged > 0).then(|| {
        format!(
            "Unconfirmed, and not shown here: {} awaiting the operator.",
            count(queue.staged, "staged card")
        )
    }));
    lines
}

fn questions(position: &Position<'_>) -> Vec<String> {
    let open = position
        .member
        .open_items
        .iter()
        .take(3)
        .map(|item| format!("Is \"{}\" still open, and is it next?", shorten(item, 90)));
    let risks = position
        .risks()
        .iter()
        .take(3)
        .map(|risk| format!("Does this risk still stand: \"{}\"?", shorten(risk, 120)));
    let expiries = position.expiries().into_iter().map(|expiry| format!("What changes when {expiry}?"));
    open.chain(risks)
        .chain(expiries)
        .chain(["What is the operator most likely to ask for next?".to_owned()])
        .collect()
}
