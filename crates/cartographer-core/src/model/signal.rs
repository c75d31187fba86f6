//! What the extractor finds.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::Id;
use crate::base::kind::{Kind, Phase};
use crate::language::normalise;

/// The first and last line, counted from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Lines(pub usize, pub usize);

impl Lines {
    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.0 <= other.1 && other.0 <= self.1
    }
}

impl fmt::Display for Lines {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == self.1 { write!(out, "{}", self.0) } else { write!(out, "{}-{}", self.0, self.1) }
    }
}

/// One correction, decision, compression or phase, as a text states it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signal {
    /// Which of those it is.
    pub kind: Kind,
    /// What it says, in one line.
    pub title: String,
    /// The text's own words.
    pub quote: String,
    /// Where they stand.
    pub lines: Lines,
    /// From 0 to 1.
    pub confidence: f64,
    /// The id of the rule that weighed most.
    pub rule: String,
    /// What a correction takes back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wrong: Option<String>,
    /// What it puts in its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub right: Option<String>,
    /// What its document says it replaces.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub supersedes: Option<String>,
    /// The phase that a session reached.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub phase: Option<Phase>,
    /// The document is this one signal, and the quote is its heart.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub whole: bool,
    /// The reason that such a document gives.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// The end of what the agent had just said.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// The prompt that the quote is a part of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) prompt: Option<String>,
    /// The start of what the agent answered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) answer: Option<String>,
    /// What it says, where the quote needs its heading or has more than that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) gist: Option<String>,
    /// It is worded as a rule, rather than as something that happened.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_rule: bool,
    /// Its document gives it as the operator's word.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_operators: bool,
}

impl Signal {
    pub(crate) fn new(
        kind: Kind,
        title: &str,
        quote: &str,
        lines: Lines,
        confidence: f64,
        rule: &str,
    ) -> Self {
        Self {
            kind,
            title: crate::base::text::headline(title),
            quote: quote.to_owned(),
            lines,
            confidence: (confidence * 100.0).round() / 100.0,
            rule: rule.to_owned(),
            wrong: None,
            right: None,
            supersedes: None,
            phase: None,
            whole: false,
            why: None,
            context: None,
            prompt: None,
            answer: None,
            gist: None,
            is_rule: false,
            is_operators: false,
        }
    }

    pub(crate) fn retitle(&mut self, title: &str) {
        if !title.is_empty() {
            self.title = crate::base::text::headline(title);
        }
    }

    /// For a signal that an earlier version logged, which knew fewer shapes of secret.
    pub(crate) fn masked_again(&self) -> Self {
        let mut signal = self.clone();
        let optional = [&mut signal.wrong, &mut signal.right, &mut signal.why, &mut signal.context];
        for text in optional.into_iter().flatten().chain([&mut signal.title, &mut signal.quote]) {
            *text = crate::base::text::clean(text);
        }
        signal
    }

    /// The frozen id of a sighting. "Session closed" is news in each session that says it, so
    /// the passing kinds hash their `occasion` too.
    pub(crate) fn id(&self, occasion: &str) -> Id {
        let occasion = if self.kind.is_durable() { "" } else { occasion };
        let family = if self.kind.is_durable() { String::new() } else { self.kind.to_string() };
        Id::of("sighting/1", &[&normalise(&self.quote), &family, occasion])
    }
}
