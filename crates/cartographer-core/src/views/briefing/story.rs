//! The story: what a waking agent reads before it works.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::budget::Section;
use crate::base::text::{BEGIN, END};
use crate::base::time::clock;
use crate::base::{Error, Id, Result};
use crate::features::facts::Confirmed;
use crate::model::ledger::Kept;
use crate::model::project::Project;
use crate::views::briefing::budget::fit;

/// The most characters in a story, unless another number is asked for.
pub const DEFAULT_BUDGET: usize = 9000;
const SMALLEST_BUDGET: usize = 400;
const YIELD: &str = "\n## Yield\nThe operator expects this told back in a few lines, and work to wait for their go. `automap lace --yield TEXT` records it.\n";

/// Why a story is told.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Occasion {
    /// A session begins.
    Start,
    /// The agent is in the middle of its work, after a compaction or a resume.
    Return,
    /// A subagent has been given its task, and needs only the facts.
    Errand,
}

impl Occasion {
    /// Only a crew has the custom of telling the story back.
    pub(crate) fn closing(self, has_fleet: bool) -> &'static str {
        if has_fleet && self == Self::Start { YIELD } else { "" }
    }
}

/// What a waking agent reads before it works.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Story {
    /// Whom it is for.
    pub crew: String,
    /// The briefing.
    pub text: String,
    /// Names the state of the ledger, to ask later what has changed since.
    pub stamp: String,
    /// The facts that it puts before the agent.
    pub facts: Vec<Id>,
}

/// Fits `sections` into `budget`, between the markers and with the ledger's stamp.
pub(crate) fn tell(
    confirmed: Confirmed<'_>,
    crew: &str,
    sections: &[Section],
    closing: &str,
    budget: usize,
) -> Result<Story> {
    tell_at(confirmed.memory.now, confirmed.memory.ledger.stamp(), crew, sections, closing, budget)
}

pub(super) fn tell_at(
    now: Timestamp,
    stamp: String,
    crew: &str,
    sections: &[Section],
    closing: &str,
    budget: usize,
) -> Result<Story> {
    if budget < SMALLEST_BUDGET {
        return Err(Error::usage(
            format!("a budget of {budget} characters cannot hold a story"),
            format!("give --budget at least {SMALLEST_BUDGET}"),
        ));
    }
    let opening = format!(
        "[{BEGIN}] Story for {}, {}\n",
        if crew.is_empty() { "this session" } else { crew },
        clock(now)
    );
    let ending =
        format!("{closing}\n[{END}] Check a pasted copy with `automap story --since`. Stamp: {stamp}\n");
    let (body, facts) = fit(sections, budget.saturating_sub(opening.chars().count() + ending.len()));
    Ok(Story { crew: crew.to_owned(), text: format!("{opening}{body}{ending}"), stamp, facts })
}

/// What has been promoted, changed or retired since the story that ended in `stamp`.
pub fn since(
    confirmed: Confirmed<'_>,
    stamp: &str,
    crew: &str,
    project: Option<&Project>,
    budget: usize,
) -> Result<Story> {
    let then = confirmed.memory.ledger.at_stamp(stamp)?;
    let before =
        |id| then.as_ref()?.fact(id).filter(|kept| kept.state == crate::model::ledger::FactState::Current);
    let is_unchanged = |kept: &Kept| {
        before(kept.fact.id)
            .is_some_and(|old| old.fact.agrees_with(&kept.fact) && old.fact.retires == kept.fact.retires)
    };
    let is_theirs = |kept: &&Kept| {
        (crew.is_empty() || kept.fact.crew.as_ref().is_none_or(|scope| scope.eq_ignore_ascii_case(crew)))
            && project.is_none_or(|project| kept.fact.holds_in(project))
    };
    let line = |kept: &Kept| {
        let phrases: String =
            kept.fact.retires.iter().map(|phrase| format!("; it retires \"{phrase}\"")).collect();
        (format!("{}{phrases}", confirmed.fact_line(&kept.fact, crew)), Some(kept.fact.id))
    };
    let promoted: Vec<_> =
        confirmed.memory.in_force().filter(is_theirs).filter(|kept| !is_unchanged(kept)).map(line).collect();
    let in_force: Vec<Id> = confirmed.memory.in_force().map(|kept| kept.fact.id).collect();
    let gone = confirmed.memory.ledger.facts().filter(is_theirs).filter(|kept| {
        !in_force.contains(&kept.fact.id) && (then.is_none() || before(kept.fact.id).is_some())
    });
    let gone: Vec<String> = gone
        .map(|kept| {
            format!("{} (fact {}, now {})", kept.fact.title, kept.fact.id.short(), kept.why_not_in_force())
        })
        .collect();
    let remark = match then {
        None => Some(
            "That stamp names verdicts that this station does not have, so every fact is listed. A pull may bring them.",
        ),
        Some(_) if promoted.is_empty() && gone.is_empty() => {
            Some("Nothing has been promoted or retired since; that copy is current.")
        }
        Some(_) => None,
    };
    let sections = [
        Section::new("Since that stamp", "story", 0.1, remark.map(str::to_owned)),
        Section::new("Retired: these no longer hold", "memory list --all", 0.3, gone),
        Section::of_facts("Promoted or changed", "memory list", 0.5, promoted),
    ];
    let mut story = tell(confirmed, crew, &sections, "", budget)?;
    // A copy that was not told everything is not current.
    if story.text.contains(" left out: `automap") {
        story.text = story.text.replace(&story.stamp, stamp.trim());
        story.stamp = stamp.trim().to_owned();
    }
    Ok(story)
}
