//! Where a crew member's handoff and the bridge have come apart.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::{Activity, Conditions};
use crate::base::text::count;
use crate::base::time::{DAY, MINUTE, age, ago};
use crate::features::work::Work;
use crate::model::alert::some_of;

const STALE_STATUS: i64 = 3 * DAY;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum DriftKind {
    MissingFile,
    UnknownCommit,
    Behind,
    NoHandoff,
    StaleStatus,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Drift {
    pub kind: DriftKind,
    pub message: String,
    /// It would mislead the next session, rather than merely date the handoff.
    pub misleads: bool,
}

pub(super) fn drift(
    work: &Work<'_>,
    activity: Activity,
    conditions: &Conditions,
    now: Timestamp,
) -> Vec<Drift> {
    let mut drift = Vec::new();
    let mut note = |kind, message: String, misleads| drift.push(Drift { kind, message, misleads });
    if let Some((path, facts)) = work.handoff() {
        let check = conditions.handoffs.get(path).cloned().unwrap_or_default();
        if !check.missing.is_empty() {
            note(
                DriftKind::MissingFile,
                format!("the handoff cites {}, which the bridge does not have", some_of(&check.missing, 3)),
                true,
            );
        }
        match (
            facts
                .handoff
                .as_ref()
                .and_then(|handoff| handoff.commit.as_deref())
                .map(crate::base::short_commit),
            check.commits_behind,
        ) {
            (Some(commit), None) => note(
                DriftKind::UnknownCommit,
                format!("the handoff states bridge commit {commit}, which is unknown here"),
                true,
            ),
            (Some(commit), Some(behind @ 1..)) => note(
                DriftKind::Behind,
                format!("the handoff's commit {commit} is {} behind", count(behind, "commit")),
                false,
            ),
            _ => {}
        }
        let is_later = |at: Timestamp| age(facts.when, at) > 10 * MINUTE;
        let commits =
            work.commits.iter().filter(|commit| commit.id != facts.commit && is_later(commit.at)).count();
        let documents = work.documents.iter().filter(|(_, other)| is_later(other.when)).count();
        if commits + documents > 0 {
            let what = if commits > 0 { count(commits, "commit") } else { count(documents, "document") };
            note(
                DriftKind::NoHandoff,
                format!("{what} since the last close, and no new handoff"),
                activity == Activity::Silent && commits > 0,
            );
        }
    }
    let status = work
        .documents
        .iter()
        .find(|(path, _)| path.get(..7).is_some_and(|folder| folder.eq_ignore_ascii_case("STATUS/")));
    if let Some(((path, facts), wrote)) =
        status.zip(work.last_wrote()).filter(|((_, facts), wrote)| age(facts.when, *wrote) > STALE_STATUS)
    {
        note(
            DriftKind::StaleStatus,
            format!(
                "{path} was last changed {}, though they wrote {}",
                ago(facts.when, now),
                ago(wrote, now)
            ),
            false,
        );
    }
    drift
}
