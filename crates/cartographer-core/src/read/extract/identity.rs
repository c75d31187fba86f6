//! What sort of document this is, and whether it has been ruled on.

use super::approval::Approval;
use super::evidence::Clue;
use super::parts::Parts;
use crate::base::kind::Kind;
use crate::language::names;
use crate::read::document::{Document, field};
use crate::read::rules::{LayoutRule, Place, Rule, Rules, Tokens};

/// A document that is one signal shows its form within this many sections.
const MOST_SECTIONS: usize = 12;

#[derive(Default)]
pub(super) struct Identity<'a> {
    /// The document is one signal.
    pub(super) single: Option<Clue<'a>>,
    /// The document lists signals.
    pub(super) register: Option<Clue<'a>>,
    pub(super) doubts: Vec<&'a Rule>,
    pub(super) approval: Approval,
    pub(super) status: Option<String>,
    pub(super) is_handoff: bool,
    pub(super) is_log: bool,
    pub(super) is_retrospective: bool,
    pub(super) is_reflection: bool,
}

impl<'a> Identity<'a> {
    pub(super) fn read(document: &Document<'_>, rules: &'a Rules) -> Self {
        let header = &document.header;
        let name = rules.tokens(&names::words(document.path).join(" "));
        let title = rules.tokens(&header.title.as_deref().unwrap_or("").replace('_', " "));
        let declared: Vec<Tokens> =
            header.all(&["type", "kind", "genre"]).map(|value| rules.tokens(value)).collect();
        let folders: Vec<Tokens> = document
            .path
            .rsplit('/')
            .skip(1)
            .take(2)
            .map(|folder| rules.tokens(&folder.replace('_', " ")))
            .collect();
        let labels = || [&name, &title].into_iter().chain(&declared);
        let first_cue = |place| labels().find_map(|label| Clue::strongest(&rules.cues(place, label)));

        let memory =
            memory_file(document, rules, &name).or_else(|| decision_record(document, rules, &folders));
        let register = first_cue(Place::Register).filter(|_| memory.is_none());
        let single = (memory.or_else(|| first_cue(Place::Document))).filter(|_| register.is_none());
        let kind = register.or(single).map_or(Kind::Decision, |clue| clue.kind);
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
        let approval = match status.as_deref().and_then(|status| Approval::of_entry(status, kind, rules)) {
            _ if is_shelved => Approval::Proposed,
            Some(approval) => approval,
            None if is_named_proposal && !is_promoted => Approval::Proposed,
            None => Approval::InForce,
        };

        let is_retrospective = labels().chain(&folders).any(|label| rules.has("retrospective_name", label));
        let single = single.or_else(|| {
            register.is_none().then(|| by_form(document, rules, status.as_deref(), &folders)).flatten()
        });
        let is_named_handoff = labels().chain(folders.first()).any(|label| rules.has("handoff_name", label))
            || header
                .fields
                .iter()
                .any(|(key, _)| key.starts_with("session") && rules.says("handoff_name", key))
            || sections(document).any(|heading| rules.says("resume_heading", heading));
        let every_folder =
            document.path.rsplit('/').skip(1).map(|folder| rules.tokens(&folder.replace(['_', '.'], " ")));
        let doubts: Vec<&Rule> = (labels().flat_map(|label| rules.doubts(Place::Document, label)))
            .chain(rules.doubts(Place::FileName, &name))
            .chain(every_folder.flat_map(|folder| rules.doubts(Place::Folder, &folder)))
            .map(|hit| hit.rule)
            .collect();
        let is_about_handoffs = labels().any(|label| rules.has("not_a_handoff", label))
            && !labels().any(|label| rules.opens("session_summary", label));
        let is_handoff = is_named_handoff
            && single.is_none()
            && !is_about_handoffs
            && doubts.iter().all(|rule| rule.weight < 1.0);
        let is_log = labels().chain(&folders).any(|label| rules.has("log_name", label));
        let is_reflection = labels().chain(&folders).any(|label| rules.has("reflection_name", label));
        let mut identity = Self {
            is_reflection,
            single,
            register,
            doubts,
            approval,
            status,
            is_handoff,
            is_log,
            is_retrospective,
        };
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

fn sections<'a>(document: &'a Document<'a>) -> impl Iterator<Item = &'a str> {
    document
        .body()
        .filter(|block| document.blocks[*block].level() == Some(2))
        .map(|block| document.source(block))
}

/// A file that an agent's memory keeps one fact in says what sort of fact, in its front matter or its name.
fn memory_file<'a>(document: &Document<'_>, rules: &'a Rules, name: &Tokens) -> Option<Clue<'a>> {
    let sort = |label: &Tokens| Clue::strongest(&rules.cues(Place::Memory, label));
    let header = &document.header;
    let is_described = header.first(&["name", "description", "summary"]).is_some();
    let declared = header.all(&["type", "category", "kind"]).find_map(|value| sort(&rules.tokens(value)));
    // A note on the project is a description, unless it is worded as a rule.
    let as_rule = || {
        let is_rule = header.first(&["description"]).is_some_and(|said| rules.says("advice", said));
        sort(&rules.tokens("rule")).filter(|_| is_rule && header.first(&["type"]) == Some("project"))
    };
    let clue = declared.or_else(|| sort(name)).or_else(as_rule)?;
    let parts = Parts::of(document, 0..document.blocks.len(), rules);
    (is_described || parts.has("why_heading") && parts.has("remedy_part")).then_some(clue)
}

/// An ADR is known by its sections, even where its title has the word "decisions".
fn decision_record<'a>(document: &Document<'_>, rules: &'a Rules, folders: &[Tokens]) -> Option<Clue<'a>> {
    let headings: Vec<Tokens> =
        sections(document).take(MOST_SECTIONS).map(|heading| rules.tokens(heading)).collect();
    let count = |term| headings.iter().filter(|heading| rules.opens(term, heading)).count();
    let is_attested = || {
        count("record_part") > 1
            || folders.iter().any(|folder| rules.has("record_folder", folder))
            || status(document, rules).is_some()
    };
    let clue = Clue::strongest(&rules.cues(Place::Document, &rules.tokens("decision")));
    clue.filter(|_| count("decision_part") == 1 && count("record_part") > 0 && is_attested())
}

/// A lesson is known by its parts and a ruling by its status, whatever they are called.
fn by_form<'a>(
    document: &Document<'_>,
    rules: &'a Rules,
    status: Option<&str>,
    folders: &[Tokens],
) -> Option<Clue<'a>> {
    let headings: Vec<Tokens> =
        sections(document).take(MOST_SECTIONS).map(|heading| rules.tokens(heading)).collect();
    let has_section = |term| headings.iter().any(|heading| rules.opens(term, heading));
    // Without a sign that it was filed to be found again, it is the write-up of a bug.
    let is_filed = || {
        has_section("prevention_part")
            || document.header.first(&["id", "tags"]).is_some()
            || folders.iter().any(|folder| rules.has("lesson_folder", folder))
    };
    let is_lesson = has_section("symptom_part") && has_section("cause_part") && is_filed();
    if is_lesson && !rules.is_off(LayoutRule::LESSON.id) {
        return Some(Clue::of_layout(LayoutRule::LESSON));
    }
    let is_record = status.is_some_and(|status| rules.says("decision_status", status));
    let is_declared_canon = document.header.all(&["status", "class"]).any(|value| {
        value
            .split(|c: char| !c.is_alphabetic())
            .find(|word| !word.is_empty())
            .is_some_and(|word| ["canon", "canonical"].contains(&word.to_lowercase().as_str()))
    }) && document.header.first(&["authority"]).is_some()
        && document.header.first(&["to"]).is_none();
    let clue = Clue::strongest(&rules.cues(Place::Document, &rules.tokens("decision")))?;
    (is_record || is_declared_canon).then_some(Clue { weight: 0.8, ..clue })
}
