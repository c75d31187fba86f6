//! What an agent is told at each beat of its session. Everything cites its source.

mod budget;
mod lace;
mod sheet;
mod standing;
mod story;

use jiff::Timestamp;

pub use lace::{Check, Knot};
pub use standing::Skip;
pub use story::{DEFAULT_BUDGET, Story};

use crate::atlas::{CommitFacts, DocumentFacts};
use crate::cards::{Card, Status};
use crate::extract::Role;
use crate::fleet::{FleetMap, Member};
use crate::signal::Kind;
use crate::text::{clean_line, shorten};
use crate::{ObjectId, Outlook};

/// One crew member's position, gathered once for the story, the lace and the sheet.
pub struct Briefing<'a, 'atlas> {
    outlook: &'a Outlook<'atlas>,
    map: &'a FleetMap,
    member: Member,
    is_known: bool,
    project: Option<&'a str>,
    handoff: Option<(&'a str, &'a DocumentFacts)>,
}

impl<'a, 'atlas> Briefing<'a, 'atlas> {
    /// `project` is the folder that the agent works in, if that is known.
    pub fn new(
        outlook: &'a Outlook<'atlas>,
        map: &'a FleetMap,
        crew: &str,
        project: Option<&'a str>,
    ) -> Self {
        let name = shorten(&clean_line(outlook.roster().canonical(crew)), 64);
        let known = map.crew.iter().find(|member| member.name.eq_ignore_ascii_case(&name));
        let member = known.cloned().unwrap_or(Member { name, ..Member::default() });
        let handoff = outlook.work().get(&member.name).and_then(crate::outlook::Work::handoff);
        Self { outlook, map, is_known: known.is_some(), member, project, handoff }
    }

    fn closed(&self) -> Option<Timestamp> {
        self.handoff.map(|(_, facts)| facts.when)
    }

    fn is_since_close(&self, at: Timestamp, commit: Option<ObjectId>) -> bool {
        self.handoff.is_none_or(|(_, facts)| {
            at > facts.when || (at == facts.when && commit.is_some_and(|commit| commit != facts.commit))
        })
    }

    fn commits_since_close(&self, name: &str) -> Vec<&'a CommitFacts> {
        let commits = self.outlook.work().get(name).into_iter().flat_map(|work| work.commits.iter().copied());
        commits
            .filter(|commit| {
                self.is_since_close(commit.at, Some(commit.id))
                    && self.handoff.is_none_or(|(_, facts)| facts.commit != commit.id)
            })
            .collect()
    }

    /// One line for each other crew member who has worked since the handoff.
    fn parallel_work(&self) -> Vec<String> {
        let line = |(name, work): (&String, &crate::outlook::Work<'_>)| {
            let documents: Vec<_> = work
                .documents
                .iter()
                .filter(|(_, facts)| self.is_since_close(facts.when, Some(facts.commit)))
                .collect();
            let commits = self.commits_since_close(name);
            let in_documents = documents.iter().map(|(path, facts)| match facts.role {
                // Its title is a claim that the operator may have turned down or retired.
                Role::Ruling | Role::Proposal => (*path).to_owned(),
                _ => format!("{} ({path})", shorten(&facts.title, 70)),
            });
            let bare_commits = commits
                .iter()
                .filter(|commit| documents.iter().take(50).all(|(_, facts)| facts.commit != commit.id));
            let latest: Vec<String> = in_documents
                .chain(bare_commits.map(|commit| format!("{} ({})", commit.subject, commit.id.short())))
                .take(3)
                .collect();
            (!latest.is_empty()).then(|| {
                format!(
                    "{name}, {}: {}",
                    crate::text::count(documents.len().max(commits.len()), "change"),
                    latest.join("; ")
                )
            })
        };
        self.outlook.work().iter().filter(|(name, _)| **name != self.member.name).filter_map(line).collect()
    }

    /// A correction or decision in play that this crew member wrote down or was told.
    fn is_own(&self, card: &Card) -> bool {
        let (outlook, name) = (self.outlook, &self.member.name);
        let in_fact = || {
            outlook.fact_of(card).is_some_and(|kept| {
                [&kept.fact.crew, &kept.fact.source.crew]
                    .into_iter()
                    .flatten()
                    .any(|crew| crew.eq_ignore_ascii_case(name))
            })
        };
        let is_for_others = || {
            outlook
                .fact_of(card)
                .and_then(|kept| kept.fact.crew.as_ref())
                .is_some_and(|crew| !crew.eq_ignore_ascii_case(name))
        };
        let is_proposed = || {
            card.status == Status::Staged
                && outlook.sources(card).all(|(_, source)| source.origin == crate::atlas::Origin::Agent)
        };
        card.kind.is_durable()
            && !is_proposed()
            && matches!(card.status, Status::Promoted | Status::Staged)
            && (outlook.sources(card).any(|(_, source)| outlook.who(source).0 == Some(name)) || in_fact())
            && !is_for_others()
    }

    /// A staged card is marked as such, and a private one is not quoted.
    fn cite_card(&self, card: &Card) -> String {
        let view = self.outlook.card_view(card);
        let kept = self.outlook.fact_of(card).filter(|_| card.status == Status::Promoted);
        match kept {
            Some(kept) => {
                let caution = self.outlook.bracketed_caution(&kept.fact);
                format!("{} ({}){caution}", view.title, kept.fact.path())
            }
            None if self.outlook.is_private(card) => format!(
                "unconfirmed: a {} from a session, card {}, which awaits the operator",
                card.kind,
                card.id.short()
            ),
            None => format!(
                "unconfirmed: {} ({})",
                view.title,
                view.sources.first().map_or("", |source| &source.path)
            ),
        }
    }

    fn last_correction(&self) -> Option<String> {
        let mut corrections: Vec<&Card> =
            self.outlook.deck().cards.iter().filter(|card| card.kind == Kind::Correction).collect();
        corrections.sort_by_key(|card| std::cmp::Reverse(card.when));
        corrections.into_iter().find(|card| self.is_own(card)).map(|card| self.cite_card(card))
    }

    /// Facts and skips that lapse within two weeks.
    fn expiries(&self) -> Vec<String> {
        let outlook = self.outlook;
        let is_soon = |at: &Timestamp| crate::time::age(outlook.now, *at) <= 14 * crate::time::DAY;
        let facts = outlook
            .facts_for(&self.member.name, self.project)
            .into_iter()
            .filter_map(|fact| Some((fact.expires?, format!("the fact \"{}\" expires", fact.title))));
        let skips = outlook
            .skip_list()
            .into_iter()
            .map(|skip| (skip.until, format!("the skip of \"{}\" lapses", skip.what)));
        facts
            .chain(skips)
            .filter(|(at, _)| is_soon(at))
            .map(|(at, what)| format!("{what} on {}", crate::time::day(at)))
            .collect()
    }

    fn risks(&self) -> &[String] {
        self.handoff.and_then(|(_, facts)| facts.handoff.as_deref()).map_or(&[], |handoff| &handoff.risks)
    }
}
