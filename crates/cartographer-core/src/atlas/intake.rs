//! Takes in commits and the documents that they change.

use super::{Atlas, CommitFacts, DocumentFacts, Event, Origin, Sighting, Source};
use crate::cards::Statement;
use crate::document::{Byline, MAX_DOCUMENT_BYTES, Refusal};
use crate::extract::{Reading, Role, read_document, read_message};

use crate::signal::{Lines, Signal, normalise};
use crate::text::{decode, shorten};
use crate::time::noon;
use crate::{Id, Rules};

/// A commit that adds this many documents is an import, and their own dates order them.
const ARCHIVE_DOCUMENTS: usize = 8;
const RECENT_COMMITS: usize = 1000;
pub(super) const MESSAGE_PATH: &str = "(commit message)";

/// One version of a document.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct Version<'a> {
    pub blob: &'a str,
    pub bytes: &'a [u8],
}

impl<'a> Version<'a> {
    pub fn new(blob: &'a str, bytes: &'a [u8]) -> Self {
        Self { blob, bytes }
    }
}

#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Change<'a> {
    pub commit: &'a CommitFacts,
    pub path: &'a str,
    pub new: Version<'a>,
    /// What it replaced, at this path or the one that it was moved from.
    pub old: Option<Version<'a>>,
    pub moved_from: Option<&'a str>,
}

impl<'a> Change<'a> {
    pub fn new(commit: &'a CommitFacts, path: &'a str, new: Version<'a>, old: Option<Version<'a>>) -> Self {
        Self { commit, path, new, old, moved_from: None }
    }

    /// Whether `facts` are those of the version that this change replaces.
    fn follows(&self, facts: &DocumentFacts) -> bool {
        self.moved_from.is_none() && self.old.is_some_and(|old| old.blob == facts.blob)
    }

    pub(super) fn source(&self, lines: Lines, facts: &DocumentFacts) -> Source {
        let (commit, blob) = (Some(self.commit.id.clone()), Some(self.new.blob.to_owned()));
        Source {
            commit,
            blob,
            when: facts.when,
            byline: facts.byline.clone(),
            ..Source::new(Origin::Document, self.path, lines, facts.at)
        }
    }
}

impl Atlas {
    /// Reads a new version of a document.
    pub fn take_document(&mut self, rules: &Rules, change: Change<'_>) {
        let before = self.documents.remove(change.moved_from.unwrap_or(change.path));
        let appended = before
            .as_ref()
            .zip(change.old)
            .filter(|(facts, old)| change.follows(facts) && change.new.bytes.starts_with(old.bytes));
        let tail = appended.and_then(|(facts, old)| {
            facts.resume.as_ref()?.read(rules, change.path, change.new.bytes, old.bytes.len())
        });
        let is_tail = tail.is_some();
        let read = tail.or_else(|| {
            let text = decode(change.new.bytes)?;
            Some(
                read_document(rules, change.path, &text, &change.commit.subject, false)
                    .map(|reading| (reading, text)),
            )
        });
        match read {
            _ if change.new.bytes.len() > MAX_DOCUMENT_BYTES => {
                self.leave_unread(change.commit, change.path, change.new.blob, &Refusal::TooLarge)
            }
            Some(Ok((reading, text))) => self.take_reading(change, reading, &text, before, is_tail),
            Some(Err(refusal)) => self.leave_unread(change.commit, change.path, change.new.blob, &refusal),
            None => self.documents.insert(
                change.path.to_owned(),
                DocumentFacts { passed_over: true, ..bare_facts(change.commit, change.new.blob) },
            ),
        }
    }

    /// Notes that a document could not be read, and why.
    pub fn leave_unread(
        &mut self,
        commit: &CommitFacts,
        path: &str,
        blob: &str,
        reason: &dyn std::fmt::Display,
    ) {
        self.documents.insert(
            path.to_owned(),
            DocumentFacts { unread: Some(reason.to_string()), ..bare_facts(commit, blob) },
        );
    }

    fn take_reading(
        &mut self,
        change: Change<'_>,
        reading: Reading,
        text: &str,
        before: Option<DocumentFacts>,
        is_tail: bool,
    ) {
        let is_archive = change.commit.paths.len() >= ARCHIVE_DOCUMENTS
            && change.old.is_none_or(|old| old.blob == change.new.blob);
        let own_date = reading
            .byline
            .date
            .and_then(noon)
            .filter(|date| is_archive && crate::time::age(*date, change.commit.at) > crate::time::DAY);
        let mut facts = DocumentFacts {
            when: own_date.unwrap_or(change.commit.at),
            title: reading.title,
            role: reading.role,
            byline: reading.byline,
            cites: reading.cites,
            supersedes: reading.supersedes,
            passed_over: reading.role == Role::Render,
            handoff: reading.handoff.map(Box::new),
            proposals: reading.proposals,
            topics: reading.topics,
            resume: reading.resume.map(Box::new),
            ..bare_facts(change.commit, change.new.blob)
        };
        // A move is nobody's new work.
        if let Some(before) = before.as_ref().filter(|before| before.blob == facts.blob) {
            (facts.at, facts.when) = (before.at, before.when);
        }
        let earlier = before.as_ref().map_or(&[][..], |before| &before.sightings);
        let is_sequel = before.as_ref().is_some_and(|before| change.follows(before));
        let old_text =
            std::cell::LazyCell::new(|| change.old.and_then(|old| decode(old.bytes)).unwrap_or_default());
        for mut signal in reading.signals {
            let mut id = signal.id(&reading.occasion);
            let mut was_here = earlier.iter().rev().any(|other| *other == id);
            // An edit that left the old quote standing makes no second card.
            if let Some(old) =
                (!was_here).then(|| self.still_quoted(earlier, &signal, text, is_tail)).flatten()
            {
                let lines = text.find(&old.signal.quote).filter(|_| !is_tail).map_or(signal.lines, |at| {
                    let first = text[..at].matches('\n').count() + 1;
                    Lines(first, first + old.signal.quote.matches('\n').count())
                });
                (id, signal, was_here) = (old.id, Signal { lines, ..old.signal.clone() }, true);
            }
            // A source cites the commit that brought the quote, not each that kept it.
            let is_cited = || {
                self.sightings
                    .get(&id)
                    .is_some_and(|known| known.sources.iter().any(|source| source.path == change.path))
            };
            if !(was_here && is_sequel || is_cited() && old_text.contains(&signal.quote)) {
                let extent = signal.whole.then(|| Lines(1, text.lines().count()));
                let source = Source { extent, ..change.source(signal.lines, &facts) };
                self.note(
                    id,
                    signal,
                    source,
                    if reading.occasion.is_empty() { change.path } else { &reading.occasion },
                );
            }
            facts.sightings.push(id);
        }
        for title in &facts.proposals {
            let (path, commit) = (change.path.to_owned(), change.commit.id.clone());
            self.record(Event::Proposal {
                id: Id::of("proposal", &[&normalise(title)]),
                title: title.clone(),
                path,
                commit,
            });
        }
        if let Some(before) = before.filter(|_| is_tail) {
            facts = before.grown_by(facts);
        } else {
            self.note_mended(change.path, text);
        }
        facts.sightings.shrink_to_fit();
        self.documents.insert(change.path.to_owned(), facts);
    }

    /// An earlier sighting in this document of which `signal` is only a longer or a moved quote.
    fn still_quoted(&self, earlier: &[Id], signal: &Signal, text: &str, is_tail: bool) -> Option<&Sighting> {
        let candidates =
            earlier.iter().rev().take(if is_tail { 16 } else { 256 }).filter_map(|id| self.sightings.get(id));
        let mut same_family =
            candidates.filter(|old| old.signal.kind.is_durable() == signal.kind.is_durable());
        let holds = |old: &Signal| match (old.whole, signal.whole) {
            (true, true) => text.contains(&old.quote),
            (true, false) => signal.quote.contains(&old.quote),
            (false, _) => {
                old.rule == signal.rule
                    && signal
                        .quote
                        .strip_prefix(&old.quote)
                        .is_some_and(|more| more.starts_with('\n') || old.quote.ends_with('.'))
            }
        };
        same_family.find(|old| holds(&old.signal))
    }

    /// Takes in a commit and its message, after its documents. `added` are the paths that are new.
    pub fn take_commit(&mut self, rules: &Rules, mut commit: CommitFacts, message: &str, added: &[&str]) {
        commit.byline = Byline::of_subject(&commit.subject);
        commit.byline.hints = format!("{} {}", commit.byline.hints, commit.author).trim().to_owned();
        let mut authors =
            added.iter().filter_map(|path| self.documents.get(*path)).map(|facts| &facts.byline);
        if let Some(first) = authors.next().filter(|first| authors.all(|other| other.crew == first.crew)) {
            commit.byline.owner = first.crew.clone().or(first.owner.clone());
            commit.byline.station = commit.byline.station.take().or(first.station.clone());
        }
        let signals =
            if commit.is_own { Vec::new() } else { read_message(rules, message).unwrap_or_default() };
        for signal in
            signals.into_iter().filter(|signal| !self.is_announcement(signal, &commit)).collect::<Vec<_>>()
        {
            let key = commit.at.to_string();
            let source = Source {
                key,
                commit: Some(commit.id.clone()),
                byline: commit.byline.clone(),
                ..Source::new(Origin::Message, MESSAGE_PATH, signal.lines, commit.at)
            };
            let occasion = format!("{:?} {}", commit.byline.crew, crate::time::day(commit.at));
            self.note(signal.id(&occasion), signal, source, &occasion);
        }
        commit.subject = shorten(&commit.subject, 120);
        self.commits.insert(commit.id.clone(), commit);
        if self.commits.values().len() > RECENT_COMMITS + RECENT_COMMITS / 4 {
            let mut times: Vec<_> =
                self.commits.values().map(|commit| (commit.at, commit.id.clone())).collect();
            times.sort();
            times[..times.len() - RECENT_COMMITS].iter().for_each(|(_, id)| drop(self.commits.remove(id)));
        }
    }

    /// A message that only announces what the commit's documents say.
    fn is_announcement(&self, signal: &Signal, commit: &CommitFacts) -> bool {
        let said = Statement::read(&signal.quote);
        let documents = commit.paths.iter().filter_map(|path| self.documents.get(path));
        let mut own = documents
            .flat_map(|facts| facts.sightings.iter().rev().take(64))
            .filter_map(|id| self.sightings.get(id));
        own.any(|other| {
            let is_new = other.sources.iter().any(|source| source.commit.as_ref() == Some(&commit.id));
            let is_same = || {
                !signal.kind.is_durable()
                    || said
                        .overlap(&Statement::read(&format!("{} {}", other.signal.title, other.signal.quote)))
                        >= 0.5
            };
            is_new && other.signal.kind.is_durable() == signal.kind.is_durable() && is_same()
        })
    }
}

fn bare_facts(commit: &CommitFacts, blob: &str) -> DocumentFacts {
    DocumentFacts {
        blob: blob.to_owned(),
        commit: commit.id.clone(),
        at: commit.at,
        when: commit.at,
        ..DocumentFacts::default()
    }
}

impl DocumentFacts {
    /// These facts, with those of the text that was appended.
    fn grown_by(mut self, tail: Self) -> Self {
        fn add<T: PartialEq>(list: &mut Vec<T>, more: Vec<T>) {
            for item in more {
                if !list.iter().rev().any(|known| *known == item) {
                    list.push(item);
                }
            }
        }
        add(&mut self.sightings, tail.sightings);
        add(&mut self.proposals, tail.proposals);
        if self.cites.len() < 40 {
            add(&mut self.cites, tail.cites);
        }
        Self {
            blob: tail.blob,
            commit: tail.commit,
            at: tail.at,
            when: tail.when,
            resume: tail.resume,
            ..self
        }
    }
}
