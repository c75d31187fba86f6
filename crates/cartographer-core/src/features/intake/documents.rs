//! Takes in the documents that commits change.

use crate::base::text::{Undecodable, decode, file_name, try_decode};
use crate::base::time::noon;
use crate::base::{Id, ObjectId};
use crate::catalog::{Catalog, CommitFacts, DocumentFacts, Event, Origin, Sighting, Source};
use crate::language::normalise;
use crate::model::signal::{Lines, Signal};
use crate::read::document::{MAX_DOCUMENT_BYTES, MOST_THEMES, Refusal, is_archived};
use crate::read::extract::{Reading, Role, read_document};
use crate::read::rules::Rules;

/// A commit that adds this many documents is an import, and their own dates order them.
const ARCHIVE_DOCUMENTS: usize = 8;

/// One version of a document.
#[derive(Clone, Copy, Default)]
pub struct Version<'a> {
    pub(crate) blob: ObjectId,
    pub(crate) bytes: &'a [u8],
}

impl<'a> Version<'a> {
    /// The version with this blob and these bytes.
    pub fn new(blob: ObjectId, bytes: &'a [u8]) -> Self {
        Self { blob, bytes }
    }
}

/// What one commit did to one file.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub(crate) commit: &'a CommitFacts,
    pub(crate) path: &'a str,
    pub(crate) new: Version<'a>,
    /// What it replaced, at this path or the one that it was moved from.
    pub(crate) old: Option<Version<'a>>,
    /// Its earlier path, if the commit moved it.
    pub moved_from: Option<&'a str>,
}

impl<'a> Change<'a> {
    /// A change that left `new` at `path`.
    pub fn new(commit: &'a CommitFacts, path: &'a str, new: Version<'a>, old: Option<Version<'a>>) -> Self {
        Self { commit, path, new, old, moved_from: None }
    }

    /// Whether `facts` are those of the version that this change replaces.
    fn follows(&self, facts: &DocumentFacts) -> bool {
        self.moved_from.is_none() && self.old.is_some_and(|old| old.blob == facts.blob)
    }

    pub(super) fn source(&self, lines: Lines, facts: &DocumentFacts) -> Source {
        let commit = Some(self.commit.id);
        let blob = Some(self.new.blob);
        Source {
            commit,
            blob,
            when: facts.when,
            byline: facts.byline.clone(),
            ..Source::new(Origin::Document, self.path, lines, facts.at)
        }
    }
}

/// The reading of a whole document, which needs no catalog and so can be done on any thread.
pub struct Draft(Result<Result<(Reading, String), Refusal>, Undecodable>);

impl Draft {
    /// Reads a document. `subject` is that of the commit that brought it.
    pub fn read(rules: &Rules, path: &str, bytes: &[u8], subject: &str) -> Self {
        Self(try_decode(bytes).map(|text| Ok((read_document(rules, path, &text, subject, false)?, text))))
    }
}

impl Draft {
    /// Reads only whom a document declares.
    pub fn of_team_file(rules: &Rules, path: &str, bytes: &[u8]) -> Self {
        let read = |text: String| {
            let document = crate::read::document::Document::parse(path, &text)?;
            let reading = Reading {
                title: document.title(),
                declares: crate::read::document::Declared::all_in(&document, rules),
                ..Reading::default()
            };
            Ok((reading, text))
        };
        Self(try_decode(bytes).map(read))
    }
}

/// Takes new versions of documents into the catalog.
pub struct DocumentIntake<'a> {
    catalog: &'a mut Catalog,
}

impl<'a> DocumentIntake<'a> {
    /// Writes to `catalog`.
    pub fn new(catalog: &'a mut Catalog) -> Self {
        Self { catalog }
    }

    /// Reads a new version of a document, unless `draft` has done so already.
    pub fn take_document(&mut self, rules: &Rules, change: Change<'_>, draft: Option<Draft>) {
        let before = self.catalog.bridge.documents.remove(change.moved_from.unwrap_or(change.path));
        let appended = before.as_ref().zip(change.old).filter(|(facts, _)| change.follows(facts));
        let tail = appended.and_then(|(facts, old)| {
            facts.resume.as_ref()?.read(rules, change.path, old.bytes, change.new.bytes)
        });
        let is_tail = tail.is_some();
        let whole = || {
            draft.unwrap_or_else(|| Draft::read(rules, change.path, change.new.bytes, &change.commit.subject))
        };
        match tail.map_or_else(|| whole().0, Ok) {
            _ if change.new.bytes.len() > MAX_DOCUMENT_BYTES => {
                self.leave_unread(change.commit, change.path, change.new.blob, &Refusal::TooLarge)
            }
            Ok(Ok((reading, text))) => self.take_reading(change, reading, &text, before, is_tail),
            Ok(Err(refusal)) => self.leave_unread(change.commit, change.path, change.new.blob, &refusal),
            // A file without an ending may well be a program.
            Err(Undecodable::Binary) if !file_name(change.path).contains('.') => {
                self.catalog.bridge.documents.insert(
                    change.path.to_owned(),
                    DocumentFacts { passed_over: true, ..bare_facts(change.commit, change.new.blob) },
                )
            }
            Err(cause) => self.leave_unread(
                change.commit,
                change.path,
                change.new.blob,
                &format_args!("{cause}; {}", Undecodable::REMEDY),
            ),
        }
    }

    /// Notes that a document could not be read, and why.
    pub fn leave_unread(
        &mut self,
        commit: &CommitFacts,
        path: &str,
        blob: ObjectId,
        reason: &dyn std::fmt::Display,
    ) {
        self.catalog.bridge.documents.insert(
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
        let is_archive = (change.commit.paths.len() >= ARCHIVE_DOCUMENTS || is_archived(change.path))
            && change.old.is_none_or(|old| old.blob == change.new.blob);
        let own_date = reading.byline.date.and_then(noon).filter(|date| {
            is_archive && crate::base::time::age(*date, change.commit.at) > crate::base::time::DAY
        });
        let mut facts = DocumentFacts {
            when: own_date.unwrap_or(change.commit.at),
            title: reading.title,
            role: reading.role,
            byline: reading.byline.into(),
            cites: reading.cites.into(),
            supersedes: reading.supersedes,
            is_withdrawn: reading.is_withdrawn,
            passed_over: reading.role == Role::Render,
            handoff: reading.handoff.map(Box::new),
            proposals: reading.proposals.into(),
            awaits: reading.awaits.map(Into::into),
            topics: reading.topics.into(),
            requests: reading.requests.into(),
            declares: reading.declares.into(),
            themes: reading.themes.into(),
            resume: reading.resume.map(Box::new),
            ..bare_facts(change.commit, change.new.blob)
        };
        let old_text =
            std::cell::LazyCell::new(|| change.old.and_then(|old| decode(old.bytes)).unwrap_or_default());
        // A move is not its author's new work, and nor is a pruning, unless it ticks off a handoff's items.
        let is_pruned = facts.handoff.is_none()
            && change.old.is_some_and(|old| change.new.bytes.len() < old.bytes.len())
            && only_lacks_lines(text, &old_text);
        if let Some(before) = before.as_ref().filter(|before| before.blob == facts.blob || is_pruned) {
            facts.at = before.at;
            facts.when = before.when;
            if is_pruned {
                facts.commit = before.commit;
            }
        }
        if let Some((handoff, before)) = facts.handoff.as_mut().zip(before.as_ref()) {
            before.handoff.iter().for_each(|old| handoff.succeed(old, before.blob, before.when));
        }
        let earlier = before.as_ref().map_or(&[][..], |before| &before.sightings);
        let is_sequel = before.as_ref().is_some_and(|before| change.follows(before));
        let mut sightings = Vec::new();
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
                id = old.id;
                signal = Signal { lines, ..old.signal.clone() };
                was_here = true;
            }
            // A source cites the commit that brought the quote, not each that kept it.
            let is_cited = || {
                self.catalog
                    .signals
                    .sightings
                    .get(&id)
                    .is_some_and(|known| known.sources.iter().any(|source| source.path == change.path))
            };
            if !(was_here && is_sequel || is_cited() && old_text.contains(&signal.quote)) {
                let extent = signal.whole.then(|| Lines(1, text.lines().count()));
                let source = Source { extent, ..change.source(signal.lines, &facts) };
                self.catalog.note(
                    id,
                    signal,
                    source,
                    if reading.occasion.is_empty() { change.path } else { &reading.occasion },
                );
            }
            sightings.push(id);
        }
        facts.sightings = sightings.into();
        for title in &facts.proposals {
            let path = change.path.to_owned();
            let commit = change.commit.id;
            self.catalog.record(Event::Proposal {
                id: Id::of("proposal", &[&normalise(title)]),
                title: title.clone(),
                path,
                commit,
            });
        }
        if let Some(before) = before.filter(|_| is_tail) {
            facts = before.grown_by(facts);
        } else {
            self.catalog.facts.note_mended(change.path, text);
        }
        self.catalog.bridge.documents.insert(change.path.to_owned(), facts);
    }

    /// An earlier sighting in this document of which `signal` is only a longer or a moved quote.
    fn still_quoted(&self, earlier: &[Id], signal: &Signal, text: &str, is_tail: bool) -> Option<&Sighting> {
        let candidates = earlier
            .iter()
            .rev()
            .take(if is_tail { 16 } else { 256 })
            .filter_map(|id| self.catalog.signals.sightings.get(id));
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
}

fn only_lacks_lines(new: &str, old: &str) -> bool {
    let mut old = old.lines();
    new.lines().filter(|line| !line.trim().is_empty()).all(|line| old.any(|kept| kept == line))
}

fn bare_facts(commit: &CommitFacts, blob: ObjectId) -> DocumentFacts {
    DocumentFacts { blob, commit: commit.id, at: commit.at, when: commit.at, ..DocumentFacts::default() }
}

impl DocumentFacts {
    /// These facts, with those of the text that was appended.
    fn grown_by(mut self, tail: Self) -> Self {
        fn add<T: PartialEq>(list: &mut Box<[T]>, more: Box<[T]>) {
            let mut all = std::mem::take(list).into_vec();
            for item in more {
                if !all.iter().rev().any(|known| *known == item) {
                    all.push(item);
                }
            }
            *list = all.into();
        }
        add(&mut self.sightings, tail.sightings);
        add(&mut self.proposals, tail.proposals);
        add(&mut self.requests, tail.requests);
        add(&mut self.declares, tail.declares);
        self.themes =
            tail.themes.into_iter().chain(std::mem::take(&mut self.themes)).take(MOST_THEMES).collect();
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
