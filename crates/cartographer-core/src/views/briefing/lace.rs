//! Three laces of five checks: past, present and future.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::boot;
use super::position::Position;
use crate::base::text::{clean_line, count, shorten};
use crate::base::time::{DAY, age, ago};
use crate::base::{Error, Result};
use crate::features::cards::Status;
use crate::model::alert::{AlertKind, some_of};
use crate::model::progress::{Yield, following};
use crate::views::map::DriftKind;

/// How a check came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Knot {
    /// It passed, on evidence.
    Tied,
    /// It failed.
    Loose,
    /// Only the agent can answer.
    Question,
    /// Only the operator can end it.
    Waiting,
}

/// What is said of the checks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Answers {
    /// Each with the name of its check.
    pub answers: Vec<(String, String)>,
    /// The agent's story, told back.
    pub synthesis: Option<String>,
    /// The operator confirms that.
    pub confirms: bool,
}

/// Answers are of one session, which a handoff ends.
fn is_current(told: &Yield, position: &Position<'_>) -> bool {
    position.closed() <= Some(told.at)
        && (age(told.at, position.now) < DAY || told.is_waiting(position.confirmed.cards.authors.settings))
}

/// The crew member's yield, with `given` taken in.
pub(super) fn answered(position: &Position<'_>, given: &Answers) -> Result<Yield> {
    let crew = &position.member.name;
    let known = position.confirmed.cards.catalog.status.yields.get(&Yield::id_of(crew));
    let now = known.map_or(position.now, |told| following(told.changed(), position.now));
    if given.confirms {
        let none = || {
            Error::new(
                format!("{crew} has yielded nothing"),
                "an agent does that with `automap lace --yield TEXT`",
            )
        };
        return Ok(Yield {
            confirmed: Some(now),
            ..known.filter(|told| !told.synthesis.is_empty()).ok_or_else(none)?.clone()
        });
    }
    let tidy = |text: &str| shorten(&clean_line(text), LONGEST_ANSWER);
    let mut told = known
        .filter(|told| is_current(told, position) && told.confirmed.is_none())
        .cloned()
        .unwrap_or_default();
    let names: Vec<String> = checks(position, None).into_iter().map(|check| check.check).collect();
    for (name, answer) in &given.answers {
        let unknown = || {
            Error::usage(
                format!("no check is called `{}`", tidy(name)),
                format!("the checks are: {}", names.join(", ")),
            )
        };
        told.answers.insert(
            names.iter().find(|known| known.eq_ignore_ascii_case(name.trim())).ok_or_else(unknown)?.clone(),
            tidy(answer),
        );
    }
    Ok(Yield {
        crew: crew.clone(),
        synthesis: given.synthesis.as_deref().map_or(told.synthesis, tidy),
        at: now,
        ..told
    })
}

const LONGEST_ANSWER: usize = 1000;

/// One of the fifteen checks that an agent goes through before it works.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    /// Its group: past, present or future.
    pub lace: String,
    /// What is checked.
    pub check: String,
    /// How it came out.
    pub state: Knot,
    /// The evidence, or the question.
    pub detail: String,
}

type Finding = (Knot, String);

fn ask(question: impl Into<String>) -> Finding {
    (Knot::Question, question.into())
}

/// Loose if there are `problems`, else tied on the given evidence.
fn judge(problems: Vec<String>, evidence: impl Into<String>) -> Finding {
    if problems.is_empty() { (Knot::Tied, evidence.into()) } else { (Knot::Loose, problems.join("; ")) }
}

pub(super) fn checks(position: &Position<'_>, map_stale_after: Option<Timestamp>) -> Vec<Check> {
    let laces = [
        ("past", past(position)),
        ("present", present(position, map_stale_after)),
        ("future", future(position)),
    ];
    let check = |lace: &str, (check, (state, detail)): (&str, Finding)| Check {
        lace: lace.into(),
        check: check.into(),
        state,
        detail,
    };
    let mut checks: Vec<Check> =
        laces.into_iter().flat_map(|(lace, checks)| checks.map(|finding| check(lace, finding))).collect();
    let told = position
        .confirmed
        .cards
        .catalog
        .status
        .yields
        .get(&Yield::id_of(&position.member.name))
        .filter(|told| is_current(told, position));
    for check in checks.iter_mut().filter(|check| check.state == Knot::Question) {
        if let Some(answer) = told.and_then(|told| told.answers.get(&check.check)) {
            (check.state, check.detail) = (Knot::Tied, format!("answered: {answer}"));
        }
    }
    if let Some(told) = told.filter(|told| !told.synthesis.is_empty()) {
        let finding = match told.is_waiting(position.confirmed.cards.authors.settings) {
            true => (Knot::Waiting, format!("the operator has yet to confirm: {}", told.synthesis)),
            false => (Knot::Tied, format!("complete: {}", told.synthesis)),
        };
        checks.push(check("yield", ("synthesis", finding)));
    }
    let files = boot::files(position);
    if !files.is_empty() {
        let (problems, evidence) = boot::problems(&files, position);
        checks.push(check("boot", ("boot files", judge(problems, evidence))));
    }
    checks
}

fn drift(position: &Position<'_>, wanted: &[DriftKind]) -> Vec<String> {
    position
        .member
        .drift
        .iter()
        .filter(|drift| wanted.contains(&drift.kind))
        .map(|drift| drift.message.clone())
        .collect()
}

fn past(position: &Position<'_>) -> [(&'static str, Finding); 5] {
    let Position { confirmed, member, map, .. } = position;
    let bridge = &map.bridge;
    let last_session = match position.handoff {
        Some((path, facts)) => (Knot::Tied, format!("{path}, {}", ago(facts.when, position.now))),
        None => {
            let inferred =
                if member.working_on.is_some() { ", so the story infers the last session" } else { "" };
            (Knot::Loose, format!("the bridge has no handoff by {}{inferred}", member.name))
        }
    };
    let unpulled = (bridge.behind > 0).then(|| format!("{} not pulled", count(bridge.behind, "commit")));
    let others = position.parallel_work();
    let unfinished = match position.handoff {
        Some((path, _)) => judge(
            drift(position, &[DriftKind::NoHandoff]),
            format!("{} in {path}", count(member.open_items.len(), "open item")),
        ),
        None => ask("With no handoff to say, what did you leave unfinished?"),
    };
    let facts = confirmed.facts_for(&member.name, position.project.as_ref());
    let tampered = position
        .map
        .alerts
        .iter()
        .chain(&position.map.silenced)
        .filter(|alert| alert.kind == AlertKind::Integrity)
        .map(|alert| alert.message.clone());
    let relapses = confirmed.memory.relapses.values().filter(|relapse| {
        relapse.is_unmended(&confirmed.cards.catalog.bridge, position.now)
            && confirmed.cards.authors.crew_of(&relapse.source) == Some(&member.name)
            && facts.iter().any(|fact| fact.id == relapse.fact)
    });
    let relapses =
        relapses.take(3).map(|relapse| format!("you {} in {}", relapse.deed(), relapse.source.public_path()));
    let lessons = match judge(
        tampered.collect(),
        format!("{} in scope, and memory agrees with the ledger", count(facts.len(), "fact")),
    ) {
        (Knot::Tied, _) if facts.is_empty() => {
            ask("The operator has confirmed no fact for you. What have you been taught?")
        }
        finding => finding,
    };
    let relapses: Vec<String> = relapses.collect();
    let last_correction = match position.last_correction() {
        _ if !relapses.is_empty() => judge(relapses, ""),
        Some(card) if card.status == Status::Promoted => (Knot::Tied, position.cite_card(card)),
        Some(card) => ask(format!("{}. Does it hold?", position.cite_card(card))),
        None => ask("None is on record. What did the operator last correct?"),
    };
    [
        ("own last session", last_session),
        (
            "parallel work",
            judge(
                Vec::from_iter(unpulled),
                if others.is_empty() { "the bridge shows none since".into() } else { some_of(&others, 2) },
            ),
        ),
        ("unfinished work", unfinished),
        ("lessons", lessons),
        ("last correction", last_correction),
    ]
}

fn present(position: &Position<'_>, map_stale_after: Option<Timestamp>) -> [(&'static str, Finding); 5] {
    let map = position.map;
    let now = position.now;
    let stale = map_stale_after.map_or(Some("no map has been drawn".into()), |at| {
        (at < now).then(|| format!("the map went stale {}", ago(at, now)))
    });
    let faults = map.alerts.iter().filter(|alert| alert.stops_work()).map(|alert| alert.message.clone());
    let stopped =
        map.bridge.in_progress.as_ref().map(|what| format!("the bridge is in the middle of a {what}"));
    let state = format!(
        "the map is fresh: {}, {}",
        count(map.crew.len(), "crew member"),
        count(map.stations.len(), "station")
    );
    let drift = match position.handoff {
        Some(_) => judge(
            drift(position, &[DriftKind::MissingFile, DriftKind::UnknownCommit, DriftKind::StaleStatus]),
            "the files and the commit that your handoff cites exist",
        ),
        None => ask("With no handoff to compare, what has changed that you know of?"),
    };
    let offline =
        map.bridge.remote.trouble().map(|trouble| format!("This station is {trouble}. ")).unwrap_or_default();
    [
        ("fleet and tool state", judge(stale.into_iter().chain(faults).chain(stopped).collect(), state)),
        ("the operator's context", ask("What is the operator doing now, and how much time do they have?")),
        ("drift", drift),
        (
            "what is possible now",
            ask(format!("{offline}What can you do from here with the tools that you have?")),
        ),
        (
            "observed before assumed",
            ask("Which of your beliefs about the present have you checked in this session?"),
        ),
    ]
}

fn future(position: &Position<'_>) -> [(&'static str, Finding); 5] {
    let member = &position.member;
    let with = |lead: &str, items: &[String], question: &str| {
        ask(if items.is_empty() {
            question.into()
        } else {
            format!("{lead}: {}. {question}", some_of(items, 3).trim_end_matches('.'))
        })
    };
    let open = match position.handoff {
        Some((path, _)) if !member.open_items.is_empty() => {
            (Knot::Tied, format!("{} ({path})", some_of(&member.open_items, 3)))
        }
        _ => ask("No open item is on record. Is there really none?"),
    };
    let risks = match position.map.sessions.iter().find(|session| {
        session.crew.as_ref() == Some(&member.name) && session.sheet_due.is_some() && !session.is_guess
    }) {
        Some(session) => (
            Knot::Loose,
            format!(
                "session {} {}: write the SHEET now",
                session.label,
                session.sheet_due.as_deref().unwrap_or("")
            ),
        ),
        None => with("Your handoff lists", position.risks(), "What could go wrong next?"),
    };
    [
        (
            "the likely next request",
            with("New mail", &member.new_mail, "What will the operator ask for next?"),
        ),
        ("open items", open),
        ("risks", risks),
        ("timeline", with("Coming up", &position.expiries(), "What is due, and when?")),
        ("next step", with("Your wake line", member.wake_line.as_slice(), "What is your next step?")),
    ]
}
