//! The whole text of documents, which the catalog does not keep. It is read when a view asks for it.

use std::cell::RefCell;
use std::rc::Rc;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use crate::base::ObjectId;
use crate::base::text::without_own_output;
use crate::language::gist::Gist;
use crate::read::document::{Document, Handoff};
use crate::read::rules::Rules;

const MOST_DIGESTS: usize = 500;

/// Where the text comes from.
pub trait Library {
    /// A version of a document.
    fn text(&self, blob: ObjectId) -> Option<String>;

    /// The size of a file in the bridge, and when it was last written there.
    fn file(&self, path: &str) -> Option<(u64, Timestamp)>;

    /// The rules in force.
    fn rules(&self) -> Option<&Rules>;
}

/// What has been made of documents, kept from one view to the next.
#[derive(Default)]
pub struct Digests(RefCell<FxHashMap<ObjectId, Rc<Gist>>>);

/// A library, with what has been made of it.
#[derive(Clone, Copy)]
pub struct Documents<'a> {
    pub(crate) library: &'a dyn Library,
    digests: &'a Digests,
}

impl<'a> Documents<'a> {
    /// Reads from `library`, and adds to `digests`.
    pub fn new(library: &'a dyn Library, digests: &'a Digests) -> Self {
        Self { library, digests }
    }

    pub(crate) fn gist(self, blob: ObjectId) -> Option<Rc<Gist>> {
        let mut gists = self.digests.0.borrow_mut();
        if gists.len() > MOST_DIGESTS {
            gists.clear();
        }
        let gist =
            gists.get(&blob).cloned().or_else(|| Some(Rc::new(Gist::of(&self.library.text(blob)?))))?;
        gists.insert(blob, gist.clone());
        Some(gist)
    }

    fn parsed<T>(
        self,
        path: &str,
        blob: ObjectId,
        read: impl FnOnce(&Document<'_>) -> Option<T>,
    ) -> Option<T> {
        read(&Document::parse(path, &without_own_output(&self.library.text(blob)?)).ok()?)
    }

    /// What a document that is no handoff lists as still to be done, and as in the way.
    pub(crate) fn loose_ends(self, path: &str, blob: ObjectId) -> Handoff {
        self.parsed(path, blob, |document| Some(Handoff::read(document, self.library.rules()?)))
            .unwrap_or_default()
    }

    /// A value in a document's header.
    pub(crate) fn field(self, path: &str, blob: ObjectId, keys: &[&str]) -> Option<String> {
        self.parsed(path, blob, |document| document.header.first(keys).map(str::to_owned))
    }
}
