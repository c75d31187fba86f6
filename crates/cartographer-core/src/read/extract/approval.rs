//! Whether a document or an entry has been ruled on.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::kind::Kind;
use crate::base::text::{pattern, shorten};
use crate::read::document::field;
use crate::read::rules::Rules;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Approval {
    #[default]
    InForce,
    Proposed,
    /// Put off, so it neither holds nor waits for anybody.
    Postponed,
    Withdrawn,
}

impl Approval {
    /// What a free-text status says, if anything.
    pub(super) fn of(status: &str, rules: &Rules) -> Option<Self> {
        let status = rules.tokens(status);
        [
            ("withdrawn", Self::Withdrawn),
            ("promoted", Self::InForce),
            ("postponed", Self::Postponed),
            ("proposal", Self::Proposed),
            ("settled", Self::InForce),
        ]
        .into_iter()
        .find_map(|(term, approval)| rules.has(term, &status).then_some(approval))
    }

    /// What a block says if it is an entry's status line.
    pub(super) fn stated_in(block: &str, kind: Kind, rules: &Rules) -> Option<Self> {
        let is_emphasised = block.len() < 40 && block.starts_with(['*', '_']) && block.ends_with(['*', '_']);
        let status = match field(block) {
            Some((key, value)) => Some(value).filter(|_| key == "status"),
            None => is_emphasised.then(|| block.replace(['*', '_'], "")),
        }?;
        Self::of_entry(&status, kind, rules)
    }

    /// A correction that is "pending" or "open" waits for its repair, not for a ruling.
    pub(super) fn of_entry(status: &str, kind: Kind, rules: &Rules) -> Option<Self> {
        Self::of(status, rules).filter(|_| kind != Kind::Correction || !rules.says("unrepaired", status))
    }
}

/// The words in which a status says whom it waits for: "Otter's review" of "Proposed, awaiting Otter's review".
pub(super) fn awaited(status: &str) -> Option<String> {
    static AWAITS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i-u:\b(?:awaiting|awaits|pending|needs|waiting (?:on|for)) )(.+?)(?:[;.,]|$|(?-u: before | after | so ))",
        )
    });
    AWAITS.captures(status).map(|found| shorten(&found[1], 80))
}
