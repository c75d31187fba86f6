//! Where one crew member stands: their last handoff, and what has happened since.

use jiff::Timestamp;

use crate::base::ObjectId;
use crate::base::kind::Kind;
use crate::base::text::{clean_line, shorten};
use crate::base::time::{DAY, age};
use crate::catalog::{CommitFacts, DocumentFacts, Origin};
use crate::features::cards::{Card, CardView, Status};
use crate::features::documents::Documents;
use crate::features::facts::Confirmed;
use crate::features::portrait::Line;
use crate::features::reports::Reports;
use crate::features::work::{Work, WorkByAuthor, is_standing_file};
use crate::model::project::Project;
use crate::read::document::{Edition, Handoff};
use crate::read::extract::Role;
use crate::views::map::{FleetMap, Member};

/// How many of their latest documents, and of their commits, stand in for a handoff.
const TRACES: usize = 3;

static NO_WORK: Work<'static> = Work { documents: Vec::new(), commits: Vec::new() };

/// Gathered once for the story, the lace and the sheet.
pub(super) struct Position<'a> {
    pub(super) confirmed: Confirmed<'a>,
    work: &'a WorkByAuthor<'a>,
    pub(super) own: &'a Work<'a>,
    pub(super) documents: Documents<'a>,
    pub(super) map: &'a FleetMap,
    pub(super) member: Member,
    pub(super) is_known: bool,
    pub(super) project: Option<Project>,
    pub(super) handoff: Option<(&'a str, &'a DocumentFacts)>,
    pub(super) now: Timestamp,
}

impl<'a> Position<'a> {
    pub(super) fn new(
        confirmed: Confirmed<'a>,
        work: &'a WorkByAuthor<'a>,
        map: &'a FleetMap,
        crew: &str,
        project: Option<Project>,
        documents: Documents<'a>,
    ) -> Self {
        let name = shorten(&clean_line(confirmed.cards.authors.roster.canonical(crew)), 64);
        let known = map.crew.iter().find(|member| member.name.eq_ignore_ascii_case(&name));
        let member = known.cloned().unwrap_or(Member { name, ..Member::default() });
        let own = work.get(&member.name).unwrap_or(&NO_WORK);
        let handoff = own.handoff();
        Self {
            own,
            documents,
            confirmed,
            work,
            map,
            is_known: known.is_some(),
            member,
            project,
            handoff,
            now: confirmed.memory.now,
        }
    }

    /// Their latest documents, letters and commits after a time, the newest first.
    pub(super) fn traces(&self, after: Option<Timestamp>) -> Vec<Line> {
        let roster = self.confirmed.cards.authors.roster;
        let documents =
            self.own.documents.iter().filter(|(_, facts)| facts.handoff.is_none()).take(TRACES).map(
                |(path, facts)| {
                    let title = shorten(&facts.title, 90);
                    let text = match (facts.role, &roster.recipients(&facts.byline)[..]) {
                        // Its title is a claim that the operator may have turned down or retired.
                        (Role::Ruling | Role::Proposal, _) => "Filed a decision or a proposal".to_owned(),
                        _ if is_standing_file(path, facts) => "Wrote in your own notes".to_owned(),
                        (_, []) => format!("Wrote: {title}"),
                        (_, to) => format!("Wrote to {}: {title}", to.join(", ")),
                    };
                    (facts.when, Line::new(text, *path))
                },
            );
        let is_bare = |commit: &&&CommitFacts| {
            self.own.documents.iter().take(50).all(|(_, facts)| facts.commit != commit.id)
        };
        let commits = self.own.commits.iter().filter(is_bare).take(TRACES);
        let commits = commits.map(|it| {
            (it.at, Line::new(format!("Committed: {}", it.subject), format!("commit {}", it.id.short())))
        });
        let mut traces: Vec<_> = documents.chain(commits).filter(|(at, _)| Some(*at) > after).collect();
        traces.retain(|(at, _)| after.is_some() || age(*at, self.last_present()) < DAY);
        traces.sort_by_key(|(at, _)| std::cmp::Reverse(*at));
        traces.into_iter().map(|(_, line)| line).collect()
    }

    /// Without a handoff: what their last day's latest document with such a list leaves to be done, or has in the way.
    pub(super) fn loose_ends(&self) -> Vec<Line> {
        let is_latest =
            |facts: &DocumentFacts| self.own.last_worked().is_some_and(|last| age(facts.when, last) < DAY);
        let latest = self
            .own
            .documents
            .iter()
            .take(TRACES)
            .filter(|(_, facts)| self.handoff.is_none() && is_latest(facts));
        let mut lists =
            latest.map(|(path, facts)| (*path, facts, self.documents.loose_ends(path, facts.blob)));
        let Some((path, facts, left)) = lists.find(|(.., left)| {
            !left.open_items.is_empty() || !left.risks.is_empty() || left.next_action.is_some()
        }) else {
            return Vec::new();
        };
        let listed = Edition {
            blob: facts.blob,
            when: facts.when,
            open_items: left.next_action.into_iter().chain(left.open_items).collect(),
        };
        let (open, _) =
            Reports::settle(&listed, &self.member.name, self.confirmed.cards.authors, self.documents);
        let risks = left.risks.into_iter().take(TRACES).map(|risk| format!("In the way: {risk}"));
        risks
            .chain(open.into_iter().map(|item| format!("Open: {item}")))
            .map(|text| Line::new(text, path))
            .collect()
    }

    /// When they last knew how things stood.
    pub(super) fn last_present(&self) -> Timestamp {
        self.closed()
            .or(self.own.last_worked())
            .unwrap_or_else(|| crate::features::work::a_week_before(self.now))
    }

    pub(super) fn left(&self) -> Option<&'a Handoff> {
        self.handoff.and_then(|(_, facts)| facts.handoff.as_deref())
    }

    /// Whether the bridge or the settings name any crew. One person with one agent has none.
    pub(super) fn has_fleet(&self) -> bool {
        !self.work.is_empty()
    }

    pub(super) fn closed(&self) -> Option<Timestamp> {
        self.handoff.map(|(_, facts)| facts.when)
    }

    pub(super) fn is_since_close(&self, at: Timestamp, commit: Option<ObjectId>) -> bool {
        match self.handoff {
            Some((_, facts)) => {
                at > facts.when || (at == facts.when && commit.is_some_and(|commit| commit != facts.commit))
            }
            // Their last session is taken to be the day up to their latest work.
            None => age(at, self.last_present()) < DAY,
        }
    }

    pub(super) fn commits_since_close(&self, name: &str) -> Vec<&'a CommitFacts> {
        let commits = self.work.get(name).into_iter().flat_map(|work| work.commits.iter().copied());
        commits
            .filter(|commit| {
                self.is_since_close(commit.at, Some(commit.id))
                    && self.handoff.is_none_or(|(_, facts)| facts.commit != commit.id)
            })
            .collect()
    }

    /// One line for each other crew member who has worked since the handoff.
    pub(super) fn parallel_work(&self) -> Vec<String> {
        // What came in one commit with their own last work is not news to them.
        let own_last = self.own.documents.first().map(|(_, facts)| facts.commit);
        let line = |(name, work): (&String, &Work<'_>)| {
            let documents: Vec<_> = work
                .documents
                .iter()
                .filter(|(_, facts)| {
                    self.is_since_close(facts.when, Some(facts.commit))
                        && facts.when >= self.last_present()
                        && Some(facts.commit) != own_last
                })
                .collect();
            let mut commits = self.commits_since_close(name);
            commits.retain(|commit| commit.at >= self.last_present() && Some(commit.id) != own_last);
            let in_documents = documents.iter().map(|(path, facts)| match facts.role {
                // Its title is a claim that the operator may have turned down or retired.
                Role::Ruling | Role::Proposal => (*path).to_owned(),
                _ if is_standing_file(path, facts) => (*path).to_owned(),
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
                    crate::base::text::count(documents.len().max(commits.len()), "change"),
                    latest.join("; ")
                )
            })
        };
        self.work
            .iter()
            .filter(|(name, _)| **name != self.member.name)
            .filter_map(line)
            .chain(self.unsigned_work())
            .collect()
    }

    /// The commits since then that are no crew member's, such as people's.
    fn unsigned_work(&self) -> Option<String> {
        let cards = self.confirmed.cards;
        let is_signed = |commit: &CommitFacts| {
            cards.authors.roster.author(&commit.byline).is_some_and(|name| self.work.contains_key(name))
        };
        let mut commits: Vec<&CommitFacts> = cards.catalog.bridge.commits.values().collect();
        commits.retain(|commit| commit.at > self.last_present() && !commit.is_own && !is_signed(commit));
        commits.sort_by_key(|commit| std::cmp::Reverse((commit.at, commit.id)));
        let latest: Vec<String> = commits
            .iter()
            .take(TRACES)
            .map(|it| format!("{} ({})", shorten(&it.subject, 70), it.id.short()))
            .collect();
        let number = crate::base::text::count(commits.len(), "commit");
        (!latest.is_empty()).then(|| format!("Others, {number}: {}", latest.join("; ")))
    }

    /// A correction or decision in play that this crew member wrote down or was told.
    pub(super) fn is_own(&self, card: &Card) -> bool {
        let cards = self.confirmed.cards;
        let name = &self.member.name;
        let fact = card.fact(cards.ledger).map(|kept| &kept.fact);
        let is_in_fact = fact.is_some_and(|fact| {
            [&fact.crew, &fact.source.crew].into_iter().flatten().any(|crew| crew.eq_ignore_ascii_case(name))
        });
        let is_for_others =
            fact.and_then(|fact| fact.crew.as_ref()).is_some_and(|crew| !crew.eq_ignore_ascii_case(name));
        let is_elsewhere =
            fact.zip(self.project.as_ref()).is_some_and(|(fact, project)| !fact.holds_in(project));
        let is_proposed = || {
            card.status == Status::Staged
                && card.sources(cards.catalog).all(|(_, source)| source.origin == Origin::Agent)
        };
        card.kind.is_durable()
            && !is_proposed()
            && matches!(card.status, Status::Promoted | Status::Staged)
            && (cards.crew_of(card).any(|crew| crew == name) || is_in_fact)
            && !is_for_others
            && !is_elsewhere
    }

    /// A staged card is marked as such, and a private one is not quoted.
    pub(super) fn cite_card(&self, card: &Card) -> String {
        let cards = self.confirmed.cards;
        let view = CardView::of(card, cards);
        let kept = card.fact(cards.ledger).filter(|_| card.status == Status::Promoted);
        match kept {
            Some(kept) => {
                let caution = self.confirmed.bracketed_caution(&kept.fact);
                format!("{} ({}){caution}", view.title, kept.fact.path())
            }
            None if cards.is_private(card) => format!(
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

    pub(super) fn last_correction(&self) -> Option<&'a Card> {
        let mut corrections: Vec<&Card> =
            self.confirmed.cards.grouping.cards.iter().filter(|card| card.kind == Kind::Correction).collect();
        corrections.sort_by_key(|card| std::cmp::Reverse(card.when));
        corrections.into_iter().find(|card| self.is_own(card))
    }

    /// Facts and skips that lapse within two weeks.
    pub(super) fn expiries(&self) -> Vec<String> {
        let is_soon = |at: &Timestamp| crate::base::time::age(self.now, *at) <= 14 * crate::base::time::DAY;
        let facts = self
            .confirmed
            .facts_for(&self.member.name, self.project.as_ref())
            .into_iter()
            .filter_map(|fact| Some((fact.expires?, format!("the fact \"{}\" expires", fact.title))));
        let skips = self
            .confirmed
            .skip_list()
            .into_iter()
            .map(|skip| (skip.until, format!("the skip of \"{}\" lapses", skip.what)));
        facts
            .chain(skips)
            .filter(|(at, _)| is_soon(at))
            .map(|(at, what)| format!("{what} on {}", crate::base::time::day(at)))
            .collect()
    }

    pub(super) fn risks(&self) -> &[String] {
        self.left().map_or(&[], |handoff| &handoff.risks)
    }
}
