//! A guard that has been broken, and what the agent and the operator are told.

use super::phrase::ALLOW_MARK;
use super::rulebook::ActiveFact;
use crate::base::Id;
use crate::base::text::{END, FACT_MARK, shorten};
use crate::model::guard::{Guard, Target};

const MOST_SHOWN: usize = 3;

/// A guard that a call or a turn breaks.
#[derive(Clone, Debug)]
pub struct Offence<'a> {
    /// The fact.
    pub fact: &'a ActiveFact,
    /// Its guard.
    pub guard: &'a Guard,
    /// The command, the path or the line; for a duty at the end of a turn, the id of the last edit.
    pub evidence: String,
}

impl Offence<'_> {
    /// The same in a hook and in the transcript, so that a call that was stopped is not taken for a relapse.
    pub fn mark(&self, session: &str) -> Id {
        let evidence = if self.guard.on == Target::Done { "" } else { &self.evidence };
        Id::of("offence", &[session, &self.fact.id.to_string(), &self.guard.to_string(), evidence])
    }

    /// What was found.
    pub fn finding(&self) -> String {
        let Self { guard, evidence, .. } = self;
        let subject = guard.subject();
        match (guard.on, &guard.needs, &guard.phrase) {
            (_, _, Some(phrase)) => format!(
                "it adds the retired phrase \"{phrase}\". A line that has to name it can carry the mark `{ALLOW_MARK}`"
            ),
            (Target::Done, Some(needs), _) => {
                format!("files were edited, so you have yet to {needs}, with success, after the last edit")
            }
            (Target::Done, None, _) => "files were edited, so check your work against the rule".into(),
            (_, Some(needs), _) => format!("files were edited, so before `{evidence}` you have to {needs}"),
            (Target::Command, ..) => format!("`{evidence}` is a use of {subject}"),
            (Target::Write, ..) => format!("it changes {evidence}, which matches {subject}"),
            (Target::Read, ..) => format!("it reads {evidence}, which matches {subject}"),
            (Target::Tool, ..) => format!("the tool {evidence} matches {subject}"),
            (Target::Text | Target::Message | Target::Reply, ..) => match (&guard.pattern, &guard.unless) {
                (None, Some(unless)) => format!("\"{evidence}\" lacks /{unless}/"),
                _ => format!("\"{evidence}\" matches {subject}"),
            },
        }
    }

    /// Clients show the operator the first line, so that is the rule. `what` says what became of the call.
    pub fn explain(offences: &[Self], what: &str, advice: &str) -> String {
        let offences = &offences[..offences.len().min(MOST_SHOWN)];
        let mut lines: Vec<String> = Vec::new();
        let rules = offences
            .iter()
            .map(|it| format!("{} {FACT_MARK}{})", shorten(&it.fact.text, 600), it.fact.id.short()));
        for line in rules.chain(offences.iter().map(|it| format!("{what}: {}.", it.finding()))) {
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
        format!("{}\n{advice}\n[{END}]", lines.join("\n"))
    }
}
