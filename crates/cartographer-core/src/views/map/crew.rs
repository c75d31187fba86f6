//! Each crew member: where they are, what they work on, and what they left open.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::drift::{Drift, drift};
use super::records::records;
use super::{Activity, Conditions, RECENT, SessionView};
use crate::base::kind::Phase;
use crate::base::text::file_name;
use crate::base::time::{MINUTE, age};
use crate::catalog::{CommitFacts, DocumentFacts};
use crate::features::authors::Authors;
use crate::features::reports::Reports;
use crate::features::work::{Work, WorkByAuthor, is_standing_file, mail_for};
use crate::read::document::Edition;
use crate::read::transcript::Fill;

/// Loop capture needs this many recent commits, and this share of them in one area.
const LOOP_COMMITS: usize = 10;
const LOOP_SHARE: f64 = 0.9;

records! {
    /// A crew member as the map shows them.
    Member {
        /// Their name in the roster.
        name: String,
        /// Where they last worked.
        station: Option<String>,
        /// The beat that their session is in.
        phase: Option<Phase>,
        /// Their latest document, commit or turn.
        last_seen: Option<Timestamp>,
        /// How long ago that is.
        activity: Activity,
        /// How full their live session's context is.
        context: Option<Fill>,
        /// The title and path of their latest document, or the subject of a later commit.
        working_on: Option<String>,
        /// The path of that document.
        working_path: Option<String>,
        /// The path of their latest handoff.
        handoff: Option<String>,
        /// Its one line for the next session.
        wake_line: Option<String>,
        /// What it says to do first, unless that has been done.
        next_action: Option<String>,
        /// What it leaves unfinished.
        open_items: Vec<String>,
        /// Paths of the mail that came since they last wrote, newest first.
        new_mail: Vec<String>,
        /// Where it and the bridge have come apart.
        drift: Vec<Drift>,
        /// Why they seem stuck on one folder, if they do.
        loop_capture: Option<String>,
        /// For each item of the handoff that is no longer open, where it is reported as finished.
        finished_in: Vec<String>,
        /// Without a handoff, whether their last session is inferred from their latest work.
        is_inferred: bool,
    }

}

/// When and on which line a crew member last reached a phase.
type LastPhase = (Timestamp, usize, Phase);

fn last_phases(authors: Authors<'_>) -> BTreeMap<&str, LastPhase> {
    let mut phases: BTreeMap<&str, LastPhase> = BTreeMap::new();
    for sighting in authors.catalog.signals.sightings.values() {
        let Some(phase) = sighting.signal.phase else { continue };
        for source in &sighting.sources {
            if let Some(crew) = authors.crew_of(source) {
                let reached = (source.when, source.lines.0, phase);
                phases.entry(crew).and_modify(|last| *last = reached.max(*last)).or_insert(reached);
            }
        }
    }
    phases
}

/// Everybody who has work or a session, the latest seen first.
pub(super) fn crew(
    work: &WorkByAuthor<'_>,
    sessions: &[SessionView],
    authors: Authors<'_>,
    conditions: &Conditions,
    now: Timestamp,
) -> Vec<Member> {
    let nothing = Work::default();
    let phases = last_phases(authors);
    let in_sessions = sessions.iter().filter_map(|session| session.crew.as_deref());
    let mut names: Vec<&str> =
        work.keys().map(String::as_str).filter(|name| authors.roster.has(name)).chain(in_sessions).collect();
    names.sort_unstable();
    names.dedup();
    let member = |name| {
        let session = sessions.iter().find(|session| session.crew.as_deref() == Some(name));
        member(name, work.get(name).unwrap_or(&nothing), session, phases.get(name), authors, conditions, now)
    };
    let mut crew: Vec<Member> = names.into_iter().map(member).collect();
    crew.sort_by_key(|member| std::cmp::Reverse(member.last_seen));
    crew
}

fn member(
    name: &str,
    work: &Work<'_>,
    session: Option<&SessionView>,
    phase: Option<&LastPhase>,
    authors: Authors<'_>,
    conditions: &Conditions,
    now: Timestamp,
) -> Member {
    let roster = authors.roster;
    let document = work.documents.first();
    // An import says nothing about when its authors last worked.
    let commit =
        work.commits.iter().find(|commit| document.is_none_or(|(_, facts)| facts.commit != commit.id));
    let commit = commit.filter(|commit| document.is_none_or(|(_, facts)| commit.at > facts.when));
    let wrote = commit.map(|commit| commit.at).or(work.last_wrote());
    let last_seen = wrote.max(session.and_then(|session| session.last_active)).max(phase.map(|(at, ..)| *at));
    let live = session.filter(|session| session.activity != Activity::Silent);
    let bylines = commit
        .map(|commit| &commit.byline)
        .into_iter()
        .chain(work.documents.iter().map(|(_, facts)| &*facts.byline));
    let station = live
        .map(|session| session.station.as_str())
        .or_else(|| bylines.into_iter().find_map(|byline| roster.station(byline)));
    let handoff = work.handoff();
    let state = handoff.and_then(|(_, facts)| facts.handoff.as_deref());
    let activity = Activity::since(last_seen, authors.settings, now);
    let subject = |(path, facts): &(&str, &DocumentFacts)| {
        if is_standing_file(path, facts) { format!("their {}", file_name(path)) } else { facts.title.clone() }
    };
    let has_moved_on = |at: Timestamp| last_seen.is_some_and(|seen| age(at, seen) > 10 * MINUTE);
    Member {
        name: name.to_owned(),
        station: station.map(str::to_owned),
        phase: phase
            .filter(|(at, ..)| !has_moved_on(*at))
            .map(|(.., phase)| *phase)
            .or((activity != Activity::Silent && (live.is_some() || phase.is_some()))
                .then_some(Phase::Telling)),
        last_seen,
        activity,
        context: live.map(|session| session.context).filter(|fill| fill.used > 0),
        working_on: commit.map(|commit| commit.subject.clone()).or(document.map(subject)),
        working_path: document.filter(|_| commit.is_none()).map(|(path, _)| (*path).to_owned()),
        handoff: handoff.map(|(path, _)| path.to_owned()),
        wake_line: state.and_then(|state| state.wake_line.clone()),
        next_action: state.and_then(|state| state.next_action.clone()),
        open_items: state.map(|state| state.open_items.clone()).unwrap_or_default(),
        new_mail: mail_for(
            authors.catalog,
            roster,
            name,
            station,
            work.last_worked().unwrap_or_else(|| crate::features::work::a_week_before(now)),
        )
        .into_iter()
        .map(|(path, _)| path.to_owned())
        .collect(),
        drift: drift(work, activity, conditions, now),
        loop_capture: loop_capture(&work.commits, now),
        finished_in: Vec::new(),
        is_inferred: handoff.is_none() && wrote.is_some(),
    }
}

fn loop_capture(commits: &[&CommitFacts], now: Timestamp) -> Option<String> {
    let recent: Vec<_> =
        commits.iter().take(2 * LOOP_COMMITS).filter(|commit| age(commit.at, now) <= RECENT).collect();
    let mut areas: BTreeMap<&str, usize> = BTreeMap::new();
    for commit in &recent {
        let mut touched: Vec<&str> = commit.paths.iter().map(|path| area(path)).collect();
        touched.dedup();
        if let [only] = touched[..] {
            *areas.entry(only).or_default() += 1;
        }
    }
    let (area, inside) = areas.into_iter().max_by_key(|(_, inside)| *inside)?;
    (recent.len() >= LOOP_COMMITS && inside as f64 >= LOOP_SHARE * recent.len() as f64)
        .then(|| format!("{inside} of their last {} commits touch only {area}", recent.len()))
}

/// A file's folder, at most two levels deep.
fn area(path: &str) -> &str {
    path.match_indices('/').take(2).last().map_or(path, |(slash, _)| &path[..=slash])
}

/// Takes the items that are reported as finished off a member's list.
pub(super) fn settle_items(
    member: &mut Member,
    authors: Authors<'_>,
    documents: crate::features::documents::Documents<'_>,
) {
    if let Some(facts) = member.handoff.as_ref().and_then(|path| authors.catalog.bridge.documents.get(path)) {
        let listed = Edition {
            blob: facts.blob,
            when: facts.when,
            open_items: member
                .next_action
                .iter()
                .cloned()
                .chain(std::mem::take(&mut member.open_items))
                .collect(),
        };
        (member.open_items, member.finished_in) = Reports::settle(&listed, &member.name, authors, documents);
        member.next_action.take_if(|action| !member.open_items.contains(action));
        member.open_items.retain(|item| Some(item) != member.next_action.as_ref());
    }
}
