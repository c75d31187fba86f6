//! The story: what a waking agent reads before it works.

use serde::{Deserialize, Serialize};

use super::Briefing;
use super::budget::{Section, fit};
use crate::alert::AlertKind;
use crate::ledger::Kept;
use crate::memory::Fact;
use crate::text::{BEGIN, END, count, shorten};
use crate::time::{ago, clock, day};
use crate::{Error, Id, Outlook, Result};

pub const DEFAULT_BUDGET: usize = 9000;
const SMALLEST_BUDGET: usize = 400;
/// With many facts, only the first are given whole, and the rest by title.
const FULL_FACTS: usize = 8;
const YIELD: &str =
    "\n## Yield\nThe operator expects this told back in a few lines, and work to wait for their go.\n";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Story {
    pub crew: String,
    pub text: String,
    pub stamp: String,
    /// The facts that it puts before the agent.
    pub facts: Vec<Id>,
}

impl Outlook<'_> {
    fn standing_sections(&self, crew: &str, project: Option<&str>) -> Vec<Section> {
        let facts = self.facts_for(crew, project);
        let line = |(rank, fact): (usize, &&Fact)| {
            let caution = self.bracketed_caution(fact);
            let is_brief = rank >= FULL_FACTS && facts.len() > 2 * FULL_FACTS && fact.project.is_none();
            (
                if is_brief {
                    format!("{}{caution} — fact {}", fact.title, fact.id.short())
                } else {
                    self.fact_line(fact, crew)
                },
                Some(fact.id),
            )
        };
        let mut lines: Vec<_> = facts.iter().enumerate().map(line).collect();
        if lines.is_empty() {
            lines.push(("None has been promoted for you yet.".into(), None));
        }
        let retired = self.facts_in_force().flat_map(|kept| {
            kept.fact
                .retires
                .iter()
                .map(|phrase| format!("\"{phrase}\" is retired (fact {})", kept.fact.id.short()))
        });
        let skips = self.skip_list().into_iter().map(|skip| {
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
        ]
    }

    fn tell(&self, crew: &str, sections: &[Section], closing: &str, budget: usize) -> Result<Story> {
        if budget < SMALLEST_BUDGET {
            return Err(Error::usage(
                format!("a budget of {budget} characters cannot hold a story"),
                format!("give --budget at least {SMALLEST_BUDGET}"),
            ));
        }
        let stamp = self.ledger.stamp();
        let opening = format!(
            "[{BEGIN}] Story for {}, {}\n",
            if crew.is_empty() { "the crew" } else { crew },
            clock(self.now)
        );
        let ending =
            format!("{closing}\n[{END}] Check a pasted copy with `automap story --since`. Stamp: {stamp}\n");
        let (body, facts) = fit(sections, budget.saturating_sub(opening.chars().count() + ending.len()));
        Ok(Story { crew: crew.to_owned(), text: format!("{opening}{body}{ending}"), stamp, facts })
    }

    /// The part of the story that needs the ledger alone, for when the catalog is out of reach.
    pub fn bare_story(&self, crew: &str, project: Option<&str>, budget: usize) -> Result<Story> {
        let mut sections = self.standing_sections(crew, project);
        sections.push(Section::new(
            "Not known",
            "story",
            0.1,
            ["Your handoff, mail and the others' work could not be read in time; `automap story` has them."
                .to_owned()],
        ));
        self.tell(crew, &sections, YIELD, budget)
    }

    /// What has been promoted, changed or retired since the story that ended in `stamp`.
    pub fn story_since(&self, stamp: &str, crew: &str, budget: usize) -> Result<Story> {
        let then = self.ledger.at_stamp(stamp)?;
        let before =
            |id| then.as_ref()?.fact(id).filter(|kept| kept.state == crate::ledger::FactState::Current);
        let is_unchanged = |kept: &Kept| {
            before(kept.fact.id)
                .is_some_and(|old| old.fact.agrees_with(&kept.fact) && old.fact.retires == kept.fact.retires)
        };
        let is_theirs = |kept: &&Kept| {
            crew.is_empty() || kept.fact.crew.as_ref().is_none_or(|scope| scope.eq_ignore_ascii_case(crew))
        };
        let line = |kept: &Kept| {
            let phrases: String =
                kept.fact.retires.iter().map(|phrase| format!("; it retires \"{phrase}\"")).collect();
            (format!("{}{phrases}", self.fact_line(&kept.fact, crew)), Some(kept.fact.id))
        };
        let promoted: Vec<_> =
            self.facts_in_force().filter(is_theirs).filter(|kept| !is_unchanged(kept)).map(line).collect();
        let in_force: Vec<Id> = self.facts_in_force().map(|kept| kept.fact.id).collect();
        let gone = self.ledger.facts().filter(is_theirs).filter(|kept| {
            !in_force.contains(&kept.fact.id) && (then.is_none() || before(kept.fact.id).is_some())
        });
        let gone: Vec<String> = gone
            .map(|kept| {
                format!(
                    "{} (fact {}, now {})",
                    kept.fact.title,
                    kept.fact.id.short(),
                    kept.why_not_in_force()
                )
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
        let mut story = self.tell(crew, &sections, "", budget)?;
        // A copy that was not told everything is not current.
        if story.text.contains(" left out: `automap") {
            (story.text, story.stamp) =
                (story.text.replace(&story.stamp, stamp.trim()), stamp.trim().to_owned());
        }
        Ok(story)
    }
}

impl Briefing<'_, '_> {
    pub fn story(&self, budget: usize) -> Result<Story> {
        let mut sections = self.outlook.standing_sections(&self.member.name, self.project);
        sections.extend([
            Section::new("Scan: where you left off", "map", 0.14, self.scan()),
            Section::new(
                "Translate: what happened since, in the crew's own unconfirmed words",
                "map",
                0.12,
                self.translate(),
            ),
            Section::new(
                "Observe: where your handoff and the present differ",
                "lace --crew NAME",
                0.07,
                self.observe(),
            ),
            Section::new("Reflect: questions to answer", "lace --crew NAME", 0.09, self.reflect()),
        ]);
        self.outlook.tell(&self.member.name, &sections, YIELD, budget)
    }

    fn scan(&self) -> Vec<String> {
        let member = &self.member;
        let mut lines = vec![match self.handoff {
            Some((path, facts)) => {
                format!("Your last handoff is {path}, from {}.", ago(facts.when, self.outlook.now))
            }
            None if member.name.is_empty() => {
                "Which crew member you are is unknown, so your handoff is too. AUTOMAP_CREW names one.".into()
            }
            None if self.is_known => {
                "Your last session is unknown: the bridge has no handoff of yours.".into()
            }
            None => {
                let names: Vec<&str> = self.map.crew.iter().map(|member| member.name.as_str()).collect();
                let known = if names.is_empty() { "none".into() } else { crate::alert::some_of(&names, 12) };
                format!(
                    "{} is unknown to the bridge, so there is no handoff. Known crew: {known}.",
                    member.name
                )
            }
        }];
        lines.extend(self.handoff.map(|_| {
            format!("Wake line: {}", member.wake_line.as_deref().unwrap_or("unknown; the handoff has none."))
        }));
        lines.push(format!(
            "Last correction you got: {}",
            self.last_correction().unwrap_or("none on record.".into())
        ));
        lines.extend(member.open_items.iter().map(|item| format!("Open: {item}")));
        lines
    }

    fn translate(&self) -> Vec<String> {
        let outlook = self.outlook;
        let mail = outlook.mail_for(&self.member.name, self.member.station.as_deref(), self.closed());
        let letter = |(path, facts): &(&str, &crate::atlas::DocumentFacts)| {
            format!(
                "Mail from {}: {} ({path})",
                outlook.roster().author(&facts.byline).unwrap_or("an unknown sender"),
                shorten(&facts.title, 80)
            )
        };
        let (first, rest) = mail.split_at(mail.len().min(4));
        let mut lines: Vec<String> = first
            .iter()
            .map(letter)
            .chain(self.parallel_work())
            .chain(rest.iter().take(200).map(letter))
            .collect();
        if lines.is_empty() {
            lines.push("The bridge shows no mail for you and no work by others since.".into());
        }
        lines
    }

    fn observe(&self) -> Vec<String> {
        let (bridge, queue) = (&self.map.bridge, &self.map.queue);
        let mut lines: Vec<String> =
            self.member.drift.iter().map(|drift| format!("Drift: {}.", drift.message)).collect();
        lines.extend(
            (bridge.behind > 0)
                .then(|| format!("This clone is {} behind its upstream.", count(bridge.behind, "commit"))),
        );
        lines.extend(
            bridge
                .remote
                .offline
                .as_ref()
                .map(|_| "This station is offline, so others' latest work is unknown.".to_owned()),
        );
        lines.extend(
            self.map
                .alerts
                .iter()
                .filter(|alert| alert.kind == AlertKind::Integrity)
                .map(|alert| format!("Integrity alert: {}", alert.message)),
        );
        lines.extend(
            (self.map.coverage.commits_to_read > 0)
                .then(|| "The bridge is still being read, so this story may be incomplete.".to_owned()),
        );
        lines.push(format!(
            "The bridge is at {}.",
            bridge.head.as_deref().map_or("no commit", crate::short_commit)
        ));
        lines.extend((queue.staged > 0).then(|| {
            format!(
                "Unconfirmed, and not shown here: {} awaiting the operator.",
                count(queue.staged, "staged card")
            )
        }));
        lines
    }

    fn reflect(&self) -> Vec<String> {
        let open = self
            .member
            .open_items
            .iter()
            .take(3)
            .map(|item| format!("Is \"{}\" still open, and is it next?", shorten(item, 90)));
        let risks = self
            .risks()
            .iter()
            .take(3)
            .map(|risk| format!("Does this risk still stand: \"{}\"?", shorten(risk, 120)));
        let expiries = self.expiries().into_iter().map(|expiry| format!("What changes when {expiry}?"));
        open.chain(risks)
            .chain(expiries)
            .chain(["What is the operator most likely to ask for next?".to_owned()])
            .collect()
    }
}
