//! What there is to search: facts, current documents, and the cards that no document holds.

use cartographer_core::base::{Id, ObjectId};
use cartographer_core::catalog::DocumentFacts;
use cartographer_core::features::snapshot::Snapshot;
use rustc_hash::FxHashMap;

use super::index::Texts;
use crate::os::git::{Repo, oid};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Fact(Id),
    Document(Box<str>),
    Card(Id),
}

/// The text of an entry. A document's is read when it is needed, off the service's thread.
#[derive(Clone)]
pub(super) struct Content {
    pub(super) title: String,
    body: Body,
}

#[derive(Clone)]
enum Body {
    Text(String),
    Blob(ObjectId),
}

impl Content {
    pub(super) fn body(&self, repo: &Repo) -> Option<String> {
        match &self.body {
            Body::Text(text) => Some(text.clone()),
            Body::Blob(blob) => repo
                .text(oid(*blob))
                .map(|text| cartographer_core::base::text::without_own_output(&text).into_owned()),
        }
    }

    pub(super) fn texts(self, repo: &Repo) -> Option<Texts> {
        let body = self.body(repo)?;
        Some([self.title, body])
    }
}

/// What should be indexed, by key.
pub(super) type Subjects = FxHashMap<u64, Subject>;

fn key(parts: &[&str]) -> u64 {
    Id::of("search/4", parts).number()
}

/// Those of the folders, and of the file's name without its ending.
fn path_words(path: &str) -> Vec<&str> {
    let folders = path.rsplit_once('/').map_or("", |(folders, _)| folders);
    folders.split('/').chain(cartographer_core::language::names::words(path)).collect()
}

fn is_searchable(facts: &DocumentFacts) -> bool {
    !facts.passed_over && facts.unread.is_none()
}

/// Every entry under a key that changes whenever its text does.
pub(super) fn all<'a>(snapshot: &'a Snapshot<'_>) -> impl Iterator<Item = (u64, Subject)> + 'a {
    facts(snapshot).chain(documents(snapshot)).chain(
        snapshot
            .cards()
            .without_document()
            .map(|(card, quote)| (key(&[&card.id.to_string(), quote]), Subject::Card(card.id))),
    )
}

pub(super) fn facts<'a>(snapshot: &'a Snapshot<'_>) -> impl Iterator<Item = (u64, Subject)> + 'a {
    snapshot.ledger.facts().map(|kept| &kept.fact).map(|fact| {
        (key(&[&fact.id.to_string(), &fact.title, &fact.text, &fact.quote]), Subject::Fact(fact.id))
    })
}

pub(super) fn documents<'a>(snapshot: &'a Snapshot<'_>) -> impl Iterator<Item = (u64, Subject)> + 'a {
    let searchable = snapshot.catalog.bridge.documents.iter().filter(|(_, facts)| is_searchable(facts));
    searchable
        .map(|(path, facts)| (key(&[path, &facts.blob.to_string()]), Subject::Document(path.as_str().into())))
}

impl Subject {
    pub(super) fn content(&self, snapshot: &Snapshot<'_>) -> Option<Content> {
        Some(match self {
            Self::Fact(id) => {
                let fact = &snapshot.ledger.fact(*id)?.fact;
                let quote = if fact.text.contains(&fact.quote) { "" } else { &fact.quote };
                Content {
                    title: fact.title.clone(),
                    body: Body::Text(format!("{}\n\n{quote}\n\n{}", fact.text, fact.retires.join(", "))),
                }
            }
            Self::Document(path) => {
                let facts = snapshot.catalog.bridge.documents.get(&**path)?;

                Content {
                    title: format!("{}\n{}", facts.title, path_words(path).join(" ")),
                    body: Body::Blob(facts.blob),
                }
            }
            Self::Card(id) => {
                let card = snapshot.cards().view(snapshot.cards().of_sighting(*id)?);
                Content { title: card.title, body: Body::Text(card.quote) }
            }
        })
    }
}
