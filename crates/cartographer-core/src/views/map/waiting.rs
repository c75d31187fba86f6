//! Who is waiting on the operator.

use jiff::Timestamp;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::records::records;
use crate::base::Id;
use crate::base::text::{CommandLine, file_name, shorten};
use crate::base::time::{DAY, MINUTE, age};
use crate::catalog::DocumentFacts;
use crate::features::authors::Authors;
use crate::features::documents::Documents;
use crate::features::work::WorkByAuthor;
use crate::language::terms::{is_everyday, terms};
use crate::model::alert::{Alert, AlertKind};
use crate::read::document::{OPERATOR_WORDS, Request, is_archived, is_status_file};
use crate::read::extract::Role;
use crate::views::map::FleetMap;

/// What the bridge has gone on without for this long is taken to be settled elsewhere.
pub(super) const LONGEST_WAIT: i64 = 30 * DAY;
/// Until then the operator may well be sitting in front of the session.
const NOTIFIED_AFTER: i64 = 2 * MINUTE;

/// What somebody waits for. The most pressing come first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WaitKind {
    /// A session stands at a question or a permission prompt.
    Session,
    /// An agent has told its story back.
    Yield,
    /// A document asks for something.
    #[default]
    Request,
    /// A proposal has no ruling.
    Proposal,
}

records! {
    /// Somebody who cannot go on without the operator.
    Wait {
        /// Dismisses it.
        id: Id,
        /// What sort of thing they wait for.
        kind: WaitKind,
        /// Who waits.
        from: String,
        /// For what. Never a transcript's words.
        text: String,
        /// Since when.
        since: Timestamp,
        /// By when, in their words.
        deadline: Option<String>,
        /// The file and line, or the session.
        source: String,
        /// The bridge file to look at.
        path: Option<String>,
        /// The command that ends it.
        remedy: String,
    }
}

impl Wait {
    fn new(
        kind: WaitKind,
        key: &str,
        from: Option<&str>,
        text: String,
        since: Timestamp,
        source: String,
    ) -> Self {
        let id = Id::of("waiting", &[key]);
        let from = from.unwrap_or("somebody").to_owned();
        Self {
            id,
            kind,
            from,
            text,
            since,
            source,
            remedy: format!("automap dismiss {}", id.short()),
            ..Self::default()
        }
    }

    /// As the alert command and `dismiss` take it.
    pub fn alert(&self, now: Timestamp) -> Alert {
        let alert = Alert::new(
            AlertKind::Waiting,
            "",
            format!("{} waits for you: {}", self.from, self.text),
            format!("see {}, or `{}`", self.source, self.remedy),
        );
        Alert {
            id: self.id,
            path: self.path.clone(),
            quiet: self.kind == WaitKind::Session && age(self.since, now) < NOTIFIED_AFTER,
            ..alert
        }
    }
}

/// What follows the `Re:` of its title, in lower case.
fn replied_to(answer: &DocumentFacts) -> Option<String> {
    Some(answer.title.to_lowercase().strip_prefix("re:")?.trim().to_owned())
}

struct Requests<'a> {
    authors: Authors<'a>,
    work: &'a WorkByAuthor<'a>,
    /// What the operator has written.
    answers: Vec<&'a DocumentFacts>,
    documents: Documents<'a>,
}

impl Requests<'_> {
    fn is_operator(&self, word: &str) -> bool {
        let name = self.authors.roster.operator.as_deref().and_then(|name| name.split(' ').next());
        name.into_iter().chain(OPERATOR_WORDS).any(|name| name.eq_ignore_ascii_case(word))
    }

    fn is_for_operator(&self, path: &str, facts: &DocumentFacts, request: &Request) -> bool {
        match request.called.as_deref() {
            Some(name) if self.is_operator(name.split(' ').next().unwrap_or(name)) => return true,
            Some(name) if self.authors.roster.has(name) => return false,
            _ => {}
        }
        let is_their_mail = facts.byline.to.iter().any(|to| self.is_operator(to));
        // The "you" of a handoff is the next session, and that of a status file the operator.
        let is_their_report = facts.role == Role::Other && is_status_file(path);
        request.awaited.iter().any(|name| self.is_operator(name))
            || is_their_mail && (request.is_to_reader || request.text.to_lowercase().starts_with("blocked"))
            || is_their_report && request.is_to_reader
    }

    /// Whether the operator has written back under a proposal's title, with or without a label such as "Proposal:".
    fn has_reply(&self, title: &str, since: Timestamp) -> bool {
        let title = title.to_lowercase();
        let is_it = |subject: String| subject == title || subject.ends_with(&format!(": {title}"));
        self.answers.iter().any(|answer| answer.when >= since && replied_to(answer).is_some_and(is_it))
    }

    fn is_superseded(&self, path: &str, facts: &DocumentFacts, from: Option<&str>) -> bool {
        let all = || self.authors.catalog.bridge.documents.iter();
        let stem = file_name(path).trim_end_matches(".md");
        let is_replaced = || {
            all().any(|(_, other)| {
                other.supersedes.as_ref().is_some_and(|link| link.contains(stem)) && other.blob != facts.blob
            })
        };
        let folder = |path: &'_ str| path.rsplit_once('/').map(|(folder, _)| folder.to_owned());
        let has_successor = || match from.and_then(|name| self.work.get(name)) {
            Some(work) => work.handoff().is_some_and(|(latest, _)| latest != path),
            None => all().any(|(other, later)| {
                later.handoff.is_some() && later.when > facts.when && folder(other) == folder(path)
            }),
        };
        facts.is_withdrawn || is_archived(path) || facts.handoff.is_some() && has_successor() || is_replaced()
    }

    /// By a reply under the same title, or a later word of the operator's on the same thing.
    fn is_answered(&self, facts: &DocumentFacts, request: &Request, from: Option<&str>) -> bool {
        let is_subject = |term: &String| {
            !is_everyday(term)
                && !terms("blocked waiting need go choice decision approval").contains(term)
                && !self.is_operator(term)
        };
        let subject: Vec<String> = terms(&request.text).into_iter().filter(is_subject).collect();
        let is_later = |answer: &&&DocumentFacts| {
            answer.when > facts.when || answer.when == facts.when && answer.commit != facts.commit
        };
        self.answers.iter().filter(is_later).take(20).any(|answer| {
            let is_to_them = answer.byline.to.is_empty()
                || from.is_none_or(|from| self.authors.roster.is_for(&answer.byline, from, None));
            let said =
                || self.documents.library.text(answer.blob).map(|text| terms(&text)).unwrap_or_default();
            is_to_them
                && (replied_to(answer) == Some(facts.title.to_lowercase())
                    || 2 * said()
                        .iter()
                        .filter(|term| subject.contains(term))
                        .collect::<FxHashSet<_>>()
                        .len()
                        >= subject.len().clamp(1, 6))
        })
    }

    fn waits(&self, path: &str, facts: &DocumentFacts) -> Vec<Wait> {
        let from = self.authors.roster.author(&facts.byline);
        let mut requests: Vec<&Request> =
            facts.requests.iter().filter(|request| self.is_for_operator(path, facts, request)).collect();
        if requests.is_empty()
            || from.is_some_and(|from| self.is_operator(from))
            || self.is_superseded(path, facts, from)
        {
            return Vec::new();
        }
        requests.retain(|request| !self.is_answered(facts, request, from));
        let wait = |request: &Request| Wait {
            deadline: request.deadline.clone(),
            path: Some(path.to_owned()),
            ..Wait::new(
                WaitKind::Request,
                &format!("{from:?} {}", request.text),
                from,
                request.text.clone(),
                facts.when,
                format!("{path}:{}", request.line),
            )
        };
        requests.into_iter().map(wait).collect()
    }
}

/// Also those that have been dismissed.
pub(super) fn waiting<'a>(
    map: &FleetMap,
    authors: Authors<'a>,
    work: &'a WorkByAuthor<'a>,
    documents: Documents<'a>,
) -> Vec<Wait> {
    let all = || authors.catalog.bridge.documents.iter();
    let latest = all().map(|(_, facts)| facts.when).max().unwrap_or_default();
    let is_recent = |at: Timestamp| age(at, latest) <= LONGEST_WAIT;
    let mut requests = Requests { authors, work, answers: Vec::new(), documents };
    let asking: Vec<_> =
        all().filter(|(_, facts)| !facts.requests.is_empty() && is_recent(facts.when)).collect();
    if !asking.is_empty() || !map.awaiting_ruling.is_empty() {
        let is_operators = |facts: &&DocumentFacts| {
            facts.byline.crew.as_deref().is_some_and(|name| requests.is_operator(name))
        };
        requests.answers = all().map(|(_, facts)| facts).filter(is_operators).collect();
        requests.answers.sort_by_key(|facts| facts.when);
    }
    let mut waits: Vec<Wait> =
        asking.into_iter().flat_map(|(path, facts)| requests.waits(path, facts)).collect();
    let is_for_the_crew = |path: &str| {
        let awaits = authors.catalog.bridge.documents.get(path).and_then(|facts| facts.awaits.as_deref());
        let words = || awaits.unwrap_or_default().split(|c: char| !c.is_alphanumeric() && c != '-');
        words().any(|word| authors.roster.has(word))
            && !words().any(|word| requests.is_operator(word) || ["you", "your"].contains(&word))
    };
    waits.extend(
        map.awaiting_ruling
            .iter()
            .filter(|it| {
                is_recent(it.since) && !is_for_the_crew(&it.path) && !requests.has_reply(&it.title, it.since)
            })
            .map(|it| Wait {
                path: Some(it.path.clone()),
                ..Wait::new(
                    WaitKind::Proposal,
                    &it.title,
                    it.crew.as_deref(),
                    format!("Proposal awaiting a ruling: {}", it.title),
                    it.since,
                    it.path.clone(),
                )
            }),
    );
    waits.extend(map.sessions.iter().filter_map(|session| {
        let (pause, since) = session.stands_at?;
        let who = session.crew.as_deref().or(session.project.as_deref());
        Some(Wait::new(
            WaitKind::Session,
            &format!("{} {since}", session.id),
            who,
            format!("Its session stands at {pause}"),
            since,
            format!("session {}", session.label),
        ))
    }));
    waits.extend(authors.catalog.status.yields.values().filter(|it| it.is_waiting(authors.settings)).map(
        |it| Wait {
            remedy: CommandLine::new("automap lace").option("crew", &it.crew).flag("--confirm").to_string(),
            ..Wait::new(
                WaitKind::Yield,
                &format!("{} {}", it.crew, it.at),
                Some(&it.crew),
                shorten(&it.synthesis, 400),
                it.at,
                "its lace".into(),
            )
        },
    ));
    waits.extend(authors.catalog.status.roster.values().filter(|_| authors.settings.crew.is_empty()).map(
        |it| Wait {
            remedy: "automap roster --accept".into(),
            ..Wait::new(
                WaitKind::Proposal,
                &it.to_string(),
                Some("the reader"),
                format!("It proposes a roster: {it}"),
                it.at,
                "the bridge's bylines".into(),
            )
        },
    ));
    waits.sort_by_key(|wait| (wait.kind, wait.deadline.is_none(), std::cmp::Reverse(wait.since)));
    let mut seen = FxHashSet::default();
    waits.retain(|wait| seen.insert(wait.id));
    waits
}
