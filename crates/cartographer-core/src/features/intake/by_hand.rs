//! Takes in the cards that no source holds.

use jiff::Timestamp;

use crate::base::kind::Kind;
use crate::base::text::{clean, clean_line};
use crate::base::{Error, Id, Result};
use crate::catalog::{Catalog, Origin, Source};
use crate::model::signal::{Lines, Signal};
use crate::read::document::Byline;

const MAX_ADDED_BYTES: usize = 8000;
pub(crate) const HAND_PATH: &str = "(added by hand)";

/// Stages a card that the operator wrote, or that an agent proposes.
pub fn add_card(
    catalog: &mut Catalog,
    kind: Kind,
    text: &str,
    title: Option<&str>,
    origin: Origin,
    byline: Byline,
    now: Timestamp,
) -> Result<Id> {
    let text = clean(text);
    if !text.contains(char::is_alphanumeric) || text.len() > MAX_ADDED_BYTES {
        return Err(Error::usage(
            "a card needs some words, and at most 8,000 bytes of them",
            "give the fact in a sentence or two",
        ));
    }
    let (path, rule, confidence) = if origin == Origin::Hand {
        (HAND_PATH, "by-hand", 1.0)
    } else {
        ("(proposed by an agent)", "proposed", 0.8)
    };
    let title =
        title.map(clean_line).filter(|title| !title.trim().is_empty()).unwrap_or_else(|| text.clone());
    let lines = Lines(1, text.trim().lines().count());
    let mut signal = Signal::new(kind, &title, text.trim(), lines, confidence, rule);
    if kind == Kind::Correction {
        (signal.wrong, signal.right) = crate::read::extract::contrast(&text).unzip();
    }
    let occasion = now.to_string();
    let id = signal.id(&occasion);
    catalog.note(
        id,
        signal,
        Source { byline: byline.into(), ..Source::new(origin, path, lines, now) },
        &occasion,
    );
    Ok(id)
}
