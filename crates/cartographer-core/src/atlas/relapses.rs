//! Looks at what commits add, for retired phrases and for citations of facts.

use super::commits::MESSAGE_PATH;
use super::{Atlas, Change, CommitFacts, DocumentFacts, Event, Origin, Relapse, Source, Use};
use crate::document::Byline;
use crate::growth::{Difference, SMALLEST_JOURNAL, is_plain};
use crate::relapse::{Found, Retired, Watchlist};
use crate::signal::Lines;
use crate::text::{decode, is_render, without_own_output};
use crate::time::{DAY, age};
use crate::{Id, Rules};

/// More would only fill the session log.
const MOST_IN_ONE_CHANGE: usize = 1000;

/// What to look for in one commit.
#[derive(Clone, Copy)]
pub struct Watch<'a> {
    rules: &'a Rules,
    list: &'a Watchlist,
    /// Whether the commit is later than a phrase's retirement.
    is_in_force: &'a dyn Fn(&Retired) -> bool,
}

impl<'a> Watch<'a> {
    /// Looks for the phrases of `list` that `is_in_force` allows.
    pub fn new(rules: &'a Rules, list: &'a Watchlist, is_in_force: &'a dyn Fn(&Retired) -> bool) -> Self {
        Self { rules, list, is_in_force }
    }

    fn find(self, path: &str, text: &str, old: &str) -> impl Iterator<Item = Found<'a>> + use<'a> {
        self.list
            .find(self.rules, path, text, old)
            .into_iter()
            .filter(move |found| (self.is_in_force)(found.retired))
            .take(MOST_IN_ONE_CHANGE)
    }
}

impl Atlas {
    /// The lines that a change adds, to a document or to any other text such as a script.
    pub fn watch_change(&mut self, watch: Watch<'_>, change: Change<'_>) {
        let document = self.documents.get(change.path);
        let is_document = document.is_some();
        let (mut new, mut old, mut lines_above) =
            (change.new.bytes, change.old.map_or(&[][..], |old| old.bytes), 0);
        // Of a journal, the lines around the change will do, unless markers from further off may cover them.
        let is_journal = is_document
            && old.len() >= SMALLEST_JOURNAL
            && is_plain(new)
            && memchr::memmem::find(new, b"automap:").is_none();
        if is_journal {
            let around = Difference::between(old, new).widened(new, 2);
            lines_above = memchr::memchr_iter(b'\n', &new[..around.new.start]).count();
            (new, old) = (&new[around.new], &old[around.old]);
        }
        let Some(text) = decode(new).filter(|text| !is_render(text)) else { return };
        let old = decode(old).unwrap_or_default();
        let byline = document
            .map_or_else(|| Byline::of_subject(&change.commit.subject).into(), |facts| facts.byline.clone());
        let facts = DocumentFacts {
            at: change.commit.at,
            when: change.commit.at,
            byline,
            ..DocumentFacts::default()
        };
        let found: Vec<Found<'_>> = watch.find(change.path, &text, &old).collect();
        let is_copy = |(path, other): (&String, &DocumentFacts)| {
            other.blob == change.new.blob && path != change.path && other.commit != change.commit.id
        };
        if !found.is_empty() && !self.documents.iter().any(is_copy) {
            for found in found {
                let source = change.source(Lines(lines_above + found.line, lines_above + found.line), &facts);
                self.note_relapse(found, Source { blob: source.blob.filter(|_| is_document), ..source });
            }
        }
        if !is_document {
            self.note_mended(change.path, &text);
        }
        let facts = watch.list.cited_in(&without_own_output(&text));
        self.record(Event::Use { how: Use::Cited, facts, by: Some(Id::of("use", &[change.path])) });
    }

    /// Looks for retired phrases in a commit's message.
    pub fn watch_message(&mut self, watch: Watch<'_>, commit: &CommitFacts, message: &str) {
        for found in watch.find(MESSAGE_PATH, message, "") {
            let source = Source::new(Origin::Message, MESSAGE_PATH, Lines(found.line, found.line), commit.at);
            self.note_relapse(
                found,
                Source {
                    commit: Some(commit.id),
                    byline: Byline::of_subject(&commit.subject).into(),
                    ..source
                },
            );
        }
    }

    fn note_relapse(&mut self, Found { retired, text, .. }: Found<'_>, source: Source) {
        let id = Id::of("relapse", &[&source.path, &retired.phrase, &text]);
        let relapse = Relapse {
            fact: retired.fact,
            phrase: retired.phrase.clone(),
            text,
            source,
            mended: false,
            guard: None,
            mark: None,
        };
        self.record(Event::Relapse { id, relapse: Box::new(relapse) });
    }

    /// A relapse in a file stands until its line is mended; one in a reply or a message, for a day.
    pub(crate) fn is_unmended(&self, relapse: &Relapse, now: jiff::Timestamp) -> bool {
        let source = &relapse.source;
        match source.origin {
            Origin::Document => {
                !relapse.mended && (source.blob.is_none() || self.documents.get(&source.path).is_some())
            }
            _ => age(source.at, now) <= DAY,
        }
    }

    /// Notes which of a file's relapses its new `text` still has.
    pub fn note_mended(&mut self, path: &str, text: &str) {
        let lines =
            std::cell::LazyCell::new(|| text.lines().map(str::trim).collect::<rustc_hash::FxHashSet<&str>>());
        let has_changed = |relapse: &Relapse| {
            relapse.source.path == path && relapse.mended == lines.contains(relapse.text.as_str())
        };
        let changed: Vec<Id> =
            self.relapses.iter().filter(|(_, relapse)| has_changed(relapse)).map(|(id, _)| *id).collect();
        for id in changed {
            self.relapses.edit(&id).into_iter().for_each(|relapse| relapse.mended = !relapse.mended);
        }
    }
}
