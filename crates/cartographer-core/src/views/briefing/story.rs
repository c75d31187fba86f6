//! The story: what a waking agent reads before it works.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::budget::Section;
use crate::base::text::{BEGIN, END};
use crate::base::time::{clock, day};
use crate::base::{Error, Id, Result};
use crate::features::facts::{Confirmed, Skip};
use crate::model::fact::Fact;
use crate::model::ledger::Kept;
use crate::model::project::Project;
use crate::views::briefing::budget::fit;

/// The most characters in a story, unless another number is asked for.
pub const DEFAULT_BUDGET: usize = 9000;
const SMALLEST_BUDGET: usize = 400;
/// With many facts, only the first are given whole, and the rest by title.
const FULL_FACTS: usize = 8;
const INVITATION: &str = "When the operator says something that later sessions should know, `automap propose --quote \"their exact words\" --wording \"one sentence\"` offers it to them to keep. If a breach would show in a command or a path, add a guard such as `--never-run WORDS` or `--never-touch GLOB`.";
const YIELD: &str =
    "\n## Yield\nThe operator expects this told back in a few lines, and work to wait for their go.\n";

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

/// The facts, retired phrases and skip list with which every story opens.
pub(crate) fn confirmed_sections(
    confirmed: Confirmed<'_>,
    crew: &str,
    project: Option<&Project>,
    occasion: Occasion,
    known: &[Id],
) -> Vec<Section> {
    let mut facts = confirmed.facts_for(crew, project);
    facts.retain(|fact| !known.contains(&fact.id));
    let line = |(rank, fact): (usize, &&Fact)| {
        let caution = confirmed.bracketed_caution(fact);
        let is_brief = rank >= FULL_FACTS && facts.len() > 2 * FULL_FACTS && fact.project.is_none();
        (
            if is_brief {
                format!("{}{caution} — fact {}", fact.title, fact.id.short())
            } else {
                confirmed.fact_line(fact, crew)
            },
            Some(fact.id),
        )
    };
    let retired = facts.iter().flat_map(|fact| fact.retires.iter().map(|phrase| (phrase.as_str(), fact.id)));
    opening_sections(facts.iter().enumerate().map(line).collect(), retired, confirmed.skip_list(), occasion)
}

pub(super) fn opening_sections<'a>(
    mut lines: Vec<(String, Option<Id>)>,
    retired: impl Iterator<Item = (&'a str, Id)>,
    skips: Vec<Skip>,
    occasion: Occasion,
) -> Vec<Section> {
    if lines.is_empty() {
        lines.push(("There is none that you have not been given.".into(), None));
    }
    let retired = retired.map(|(phrase, fact)| format!("\"{phrase}\" is retired (fact {})", fact.short()));
    let skips = skips.into_iter().map(|skip| {
        format!(
            "{} (until {}{})",
            skip.what,
            day(skip.until),
            skip.why.map(|why| format!(": {why}")).unwrap_or_default()
        )
    });
    vec![
        Section::of_facts(
            "Corrections and decisions that the operator has confirmed",
            "memory list",
            0.45,
            lines,
        ),
        Section::new("Retired phrases", "memory list", 0.07, retired),
        Section::new("Skip list: decided against for now", "memory skips", 0.06, skips),
        Section::new(
            "What should last",
            "propose --help",
            0.03,
            (occasion != Occasion::Errand).then(|| INVITATION.to_owned()),
        ),
    ]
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
