//! What sort of document this is, and whether it has been ruled on.

use super::evidence::Clue;
use crate::document::{Document, field, names};
use crate::rules::{Place, Rule, Rules, Tokens};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Approval {
    InForce,
    Proposed,
    Withdrawn,
}

impl Approval {
    /// What a free-text status says, if anything.
    pub(super) fn of(status: &str, rules: &Rules) -> Option<Self> {
        let status = rules.tokens(status);
        [
            ("withdrawn", Self::Withdrawn),
            ("promoted", Self::InForce),
            ("proposal", Self::Proposed),
            ("settled", Self::InForce),
        ]
        .into_iter()
        .find_map(|(term, approval)| rules.has(term, &status).then_some(approval))
    }
}

pub(super) struct Identity<'a> {
    /// The document is one signal.
    pub(super) single: Option<Clue<'a>>,
    /// The document lists signals.
    pub(super) register: Option<Clue<'a>>,
    pub(super) doubts: Vec<&'a Rule>,
    pub(super) approval: Approval,
    pub(super) is_handoff: bool,
    pub(super) is_log: bool,
}

impl<'a> Identity<'a> {
    pub(super) fn read(document: &Document<'_>, rules: &'a Rules) -> Self {
        let header = &document.header;
        let name = rules.tokens(&names::words(document.path).join(" "));
        let title = rules.tokens(&header.title.as_deref().unwrap_or("").replace('_', " "));
        let declared: Vec<Tokens> = header.all(&["type", "kind"]).map(|value| rules.tokens(value)).collect();
        let folders: Vec<Tokens> = document
            .path
            .rsplit('/')
            .skip(1)
            .take(2)
            .map(|folder| rules.tokens(&folder.replace('_', " ")))
            .collect();
        let labels = || [&name, &title].into_iter().chain(&declared);
        let first_cue = |place| labels().find_map(|label| Clue::strongest(&rules.cues(place, label)));

        let register = first_cue(Place::Register);
        // In a list, a status below the header is one entry's.
        let status = if register.is_some() {
            header.first(&["status"]).map(str::to_owned)
        } else {
            status(document, rules)
        };
        let is_promoted = header.all(&["upgraded", "promoted", "ratified"]).next().is_some()
            || status
                .as_deref()
                .is_some_and(|status| rules.says("promoted", status) && rules.says("proposal", status));
        let is_shelved =
            !is_promoted && folders.first().is_some_and(|folder| rules.has("proposal_name", folder));
        let is_named_proposal =
            labels().any(|label| rules.has("proposal_name", label) && !rules.has("promoted", label));
        let approval = match status.as_deref().and_then(|status| Approval::of(status, rules)) {
            _ if is_shelved => Approval::Proposed,
            Some(approval) => approval,
            None if is_named_proposal && !is_promoted => Approval::Proposed,
            None => Approval::InForce,
        };

        let single = first_cue(Place::Document)
            .or_else(|| by_form(document, rules, status.is_some()))
            .filter(|_| register.is_none());
        let is_named_handoff = labels().chain(folders.first()).any(|label| rules.has("handoff_name", label))
            || header
                .fields
                .iter()
                .any(|(key, _)| key.starts_with("session") && rules.says("handoff_name", key));
        let doubts: Vec<&Rule> =
            labels().flat_map(|label| rules.doubts(Place::Document, label)).map(|hit| hit.rule).collect();
        let is_handoff =
            is_named_handoff && single.is_none() && !labels().any(|label| rules.has("not_a_handoff", label));
        let is_log = labels().chain(&folders).any(|label| rules.has("log_name", label));
        let mut identity = Self { single, register, doubts, approval, is_handoff, is_log };
        identity.doubts.dedup_by_key(|rule| rule.id.as_str());
        identity
    }
}

/// The `Status` field, or the first line of a section of that name.
fn status(document: &Document<'_>, rules: &Rules) -> Option<String> {
    let in_section = || {
        let heading = (0..document.blocks.len()).find(|block| {
            document.blocks[*block].level().is_some()
                && document.source(*block).eq_ignore_ascii_case("status")
        })?;
        let line = document.source(document.under(heading).next()?).lines().next()?;
        Approval::of(line, rules).map(|_| line.to_owned())
    };
    let near_top = || {
        (0..document.blocks.len().min(12))
            .find_map(|block| field(document.source(block)).filter(|(key, _)| key == "status"))
            .map(|(_, value)| value)
    };
    let is_typed =
        || rules.cues(Place::Document, &rules.tokens(&names::words(document.path).join(" "))).len() == 1;
    document
        .header
        .first(&["status"])
        .map(str::to_owned)
        .or_else(in_section)
        .or_else(|| near_top().filter(|_| is_typed()))
}

/// A decision record or a memory file is known by its parts, whatever it is called.
fn by_form<'a>(document: &Document<'_>, rules: &'a Rules, has_status: bool) -> Option<Clue<'a>> {
    let has_section = |name: &str| {
        (0..document.blocks.len()).any(|block| {
            document.blocks[block].level() == Some(2)
                && document.source(block).to_lowercase().starts_with(name)
        })
    };
    let is_record =
        has_status && has_section("decision") && (has_section("context") || has_section("consequences"));
    let is_reasoned_fact =
        document.header.first(&["type"]) == Some("project") && document.text.contains("How to apply");
    let is_declared_canon = document.header.all(&["status", "class"]).any(|value| {
        value
            .split(|c: char| !c.is_alphabetic())
            .find(|word| !word.is_empty())
            .is_some_and(|word| ["canon", "canonical"].contains(&word.to_lowercase().as_str()))
    }) && document.header.first(&["authority"]).is_some()
        && document.header.first(&["to"]).is_none();
    let clue = Clue::strongest(&rules.cues(Place::Document, &rules.tokens("decision")))?;
    (is_record || is_reasoned_fact || is_declared_canon).then_some(Clue { weight: 0.8, ..clue })
}
