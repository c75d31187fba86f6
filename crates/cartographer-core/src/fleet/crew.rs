//! Each crew member: where they are, what they work on, and what they left open.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::drift::Drift;
use super::{Conditions, RECENT, SessionView, records};
use crate::Outlook;
use crate::atlas::{CommitFacts, DocumentFacts};
use crate::outlook::Work;
use crate::signal::Phase;
use crate::time::{HOUR, MINUTE, age};
use crate::transcript::Fill;

/// Loop capture needs this many recent commits, and this share of them in one area.
const LOOP_COMMITS: usize = 10;
const LOOP_SHARE: f64 = 0.9;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Activity {
    Active,
    Idle,
    #[default]
    Silent,
}

records! {
    Member {
        name: String,
        station: Option<String>,
        phase: Option<Phase>,
        last_seen: Option<Timestamp>,
        activity: Activity,
        context: Option<Fill>,
        /// The title and path of their latest document, or the subject of a later commit.
        working_on: Option<String>,
        working_path: Option<String>,
        handoff: Option<String>,
        wake_line: Option<String>,
        open_items: Vec<String>,
        /// Paths of the mail that came since they last wrote, newest first.
        new_mail: Vec<String>,
        drift: Vec<Drift>,
        loop_capture: Option<String>,
    }

}

pub(super) type Phases<'a> = BTreeMap<&'a str, (Timestamp, usize, Phase)>;

impl<'a> Outlook<'a> {
    pub(super) fn activity_since(&self, last: Option<Timestamp>) -> Activity {
        match last.map(|last| age(last, self.now)) {
            Some(quiet) if quiet <= i64::from(self.settings.map.idle_minutes) * MINUTE => Activity::Active,
            Some(quiet) if quiet <= i64::from(self.settings.map.silent_hours) * HOUR => Activity::Idle,
            _ => Activity::Silent,
        }
    }

    pub(super) fn last_phases(&self) -> Phases<'_> {
        let mut phases = Phases::new();
        for sighting in self.atlas.sightings.values() {
            for (phase, source) in sighting
                .signal
                .phase
                .iter()
                .flat_map(|phase| sighting.sources.iter().map(move |source| (*phase, source)))
            {
                if let (Some(crew), _) = self.who(source) {
                    let mark = (source.when, source.lines.0, phase);
                    phases.entry(crew).and_modify(|last| *last = mark.max(*last)).or_insert(mark);
                }
            }
        }
        phases
    }

    pub(super) fn crew(
        &self,
        conditions: &Conditions,
        sessions: &[SessionView],
        phases: &Phases<'_>,
    ) -> Vec<Member> {
        let nothing = Work::default();
        let mut names: Vec<&str> = self
            .work()
            .keys()
            .map(String::as_str)
            .chain(sessions.iter().filter_map(|session| session.crew.as_deref()))
            .collect();
        names.sort_unstable();
        names.dedup();
        let member = |name| {
            let session = sessions.iter().find(|session| session.crew.as_deref() == Some(name));
            self.member(
                name,
                self.work().get(name).unwrap_or(&nothing),
                session,
                phases.get(name),
                conditions,
            )
        };
        let mut crew: Vec<Member> = names.into_iter().map(member).collect();
        crew.sort_by_key(|member| std::cmp::Reverse(member.last_seen));
        crew
    }

    fn member(
        &self,
        name: &str,
        work: &Work<'a>,
        session: Option<&SessionView>,
        phase: Option<&(Timestamp, usize, Phase)>,
        conditions: &Conditions,
    ) -> Member {
        let roster = self.roster();
        let document = work.documents.first();
        // An import says nothing about when its authors last worked.
        let commit =
            work.commits.iter().find(|commit| document.is_none_or(|(_, facts)| facts.commit != commit.id));
        let commit = commit.filter(|commit| document.is_none_or(|(_, facts)| commit.at > facts.when));
        let wrote = commit.map(|commit| commit.at).or(work.last_wrote());
        let last_seen =
            wrote.max(session.and_then(|session| session.last_active)).max(phase.map(|(at, ..)| *at));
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
        let activity = self.activity_since(last_seen);
        let has_moved_on = |at: Timestamp| last_seen.is_some_and(|seen| age(at, seen) > 10 * MINUTE);
        Member {
            name: name.to_owned(),
            station: station.map(str::to_owned),
            phase: phase.map_or(live.map(|_| Phase::Telling), |(at, _, phase)| {
                Some(if has_moved_on(*at) { Phase::Telling } else { *phase })
            }),
            last_seen,
            activity,
            context: live.map(|session| session.context).filter(|fill| fill.used > 0),
            working_on: commit
                .map(|commit| commit.subject.clone())
                .or(document.map(|(_, facts)| facts.title.clone())),
            working_path: document.filter(|_| commit.is_none()).map(|(path, _)| (*path).to_owned()),
            handoff: handoff.map(|(path, _)| path.to_owned()),
            wake_line: state.and_then(|state| state.wake_line.clone()),
            open_items: state.map(|state| state.open_items.clone()).unwrap_or_default(),
            new_mail: self
                .mail_for(name, station, work.last_wrote())
                .into_iter()
                .map(|(path, _)| path.to_owned())
                .collect(),
            drift: self.drift(work, activity, conditions),
            loop_capture: self.loop_capture(&work.commits),
        }
    }

    /// Mail to `name` from others after `since`, newest first.
    pub(crate) fn mail_for(
        &self,
        name: &str,
        station: Option<&str>,
        since: Option<Timestamp>,
    ) -> Vec<(&'a str, &'a DocumentFacts)> {
        let roster = self.roster();
        let is_new = |facts: &DocumentFacts| {
            since.is_none_or(|since| facts.when >= since)
                && roster.is_for(&facts.byline, name, station)
                && roster.author(&facts.byline) != Some(name)
        };
        let mut mail: Vec<_> = self
            .atlas
            .documents
            .iter()
            .filter(|(_, facts)| is_new(facts))
            .map(|(path, facts)| (path.as_str(), facts))
            .collect();
        mail.sort_by_key(|(path, facts)| std::cmp::Reverse((facts.when, *path)));
        mail.dedup_by_key(|(_, facts)| &facts.blob);
        mail
    }

    fn loop_capture(&self, commits: &[&CommitFacts]) -> Option<String> {
        let recent: Vec<_> = commits
            .iter()
            .take(2 * LOOP_COMMITS)
            .filter(|commit| age(commit.at, self.now) <= RECENT)
            .collect();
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
}

/// A file's folder, at most two levels deep.
fn area(path: &str) -> &str {
    path.match_indices('/').take(2).last().map_or(path, |(slash, _)| &path[..=slash])
}
