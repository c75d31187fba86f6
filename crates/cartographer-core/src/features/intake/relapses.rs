//! Looks at what commits add, for retired phrases and for citations of facts.

use super::Change;
use super::commits::MESSAGE_PATH;
use crate::base::Id;
use crate::base::text::{decode, is_render, without_own_output};
use crate::catalog::{Catalog, CommitFacts, DocumentFacts, Event, Origin, Relapse, Source, Use};
use crate::guards::watchlist::{Found, Retired, Watchlist};
use crate::model::signal::Lines;
use crate::read::document::Byline;
use crate::read::growth::{Difference, SMALLEST_JOURNAL, is_plain};
use crate::read::rules::Rules;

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

/// The lines that a change adds, to a document or to any other text such as a script.
pub fn watch_change(catalog: &mut Catalog, watch: Watch<'_>, change: Change<'_>) {
    let document = catalog.bridge.documents.get(change.path);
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
    let facts =
        DocumentFacts { at: change.commit.at, when: change.commit.at, byline, ..DocumentFacts::default() };
    let found: Vec<Found<'_>> = watch.find(change.path, &text, &old).collect();
    let is_copy = |(path, other): (&String, &DocumentFacts)| {
        other.blob == change.new.blob && path != change.path && other.commit != change.commit.id
    };
    if !found.is_empty() && !catalog.bridge.documents.iter().any(is_copy) {
        for found in found {
            let source = change.source(Lines(lines_above + found.line, lines_above + found.line), &facts);
            note_relapse(catalog, found, Source { blob: source.blob.filter(|_| is_document), ..source });
        }
    }
    if !is_document {
        catalog.facts.note_mended(change.path, &text);
    }
    let facts = watch.list.cited_in(&without_own_output(&text));
    catalog.record(Event::Use { how: Use::Cited, facts, by: Some(Id::of("use", &[change.path])) });
}

/// Looks for retired phrases in a commit's message.
pub fn watch_message(catalog: &mut Catalog, watch: Watch<'_>, commit: &CommitFacts, message: &str) {
    for found in watch.find(MESSAGE_PATH, message, "") {
        let source = Source::new(Origin::Message, MESSAGE_PATH, Lines(found.line, found.line), commit.at);
        note_relapse(
            catalog,
            found,
            Source { commit: Some(commit.id), byline: Byline::of_subject(&commit.subject).into(), ..source },
        );
    }
}

fn note_relapse(catalog: &mut Catalog, Found { retired, text, .. }: Found<'_>, source: Source) {
    let id = Id::of("relapse", &[&source.path, &retired.phrase, &text]);
    let relapse = Relapse {
        fact: retired.fact,
        phrase: retired.phrase.clone(),
        text,
        source,
        mended: false,
        guard: None,
        deed: None,
        mark: None,
    };
    catalog.record(Event::Relapse { id, relapse: Box::new(relapse) });
}
