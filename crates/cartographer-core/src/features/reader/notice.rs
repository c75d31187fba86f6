//! `notice`: which prompts say something that lasts.

use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::{Value, json};

use super::shown::{card_meant, is_filler, known, meant, typed};
use super::{Batch, Checked, Desk, Finding, Item, Job};
use crate::base::Id;
use crate::base::text::shorten;
use crate::catalog::Prompt;
use crate::features::snapshot::Snapshot;

const MOST_KNOWN: usize = 15;
const BEFORE_CHARS: usize = 140;
const DID_CHARS: usize = 60;
/// A longer prompt that comes again word for word is a template, and no point made twice.
const LONGEST_RETYPED: usize = 300;

const INSTRUCTIONS: &str = "\
    A person typed these prompts to a coding agent. Where they are given, `before` is the end of what the agent had \
    just said, `did` its last calls, and `wrote` what it then added to its instruction file. Find each point that \
    the person states, and that an agent should still know in a later session, on another task. A `correction` puts \
    right how the agent worked or what it believed, where it could go wrong the same way again. A `decision` is a \
    standing rule, preference or convention, a lasting fact about the project, or a settled choice of design, naming \
    or direction that binds later work. A point may be made in passing, or as a reproach, and one prompt may hold \
    several; about one prompt in twenty has any. Asking to add something to CLAUDE.md, AGENTS.md or memory always \
    counts. Never infer a habit: a request to do something now (commit, bump the version, update the docs, run the \
    tests, use a subagent) is no rule, however often it comes, and nor is a question whether it was done. Leave out \
    suggestions that are left open, a slip that is simply put right, bug reports, small tweaks, approvals, plans, templates and pasted text too. Give `signals`, a list that may be \
    empty. Each has `prompt` (its id), `kind`, `quote` (the words that carry it, copied exactly from `text`) and \
    `wording` (one sentence that makes sense alone). Add `same_as` with the id of another prompt, or of an entry in \
    `known`, only if it is the very same point.";

pub(super) struct Notice;

fn same_words(prompt: &Prompt) -> (Id, &str, &str) {
    (prompt.project, &prompt.agent, &prompt.said.text)
}

impl Job for Notice {
    fn instructions(&self) -> String {
        INSTRUCTIONS.into()
    }

    fn key(&self) -> &'static str {
        "signals"
    }

    fn most_items(&self) -> usize {
        40
    }

    /// Of prompts that were sent again, only one is read.
    fn items(&self, snapshot: &Snapshot<'_>) -> Vec<Item> {
        let catalog = snapshot.catalog;
        let all = || {
            catalog
                .transcripts
                .prompts
                .iter()
                .filter(|(_, prompt)| !catalog.signals.is_withdrawn(&prompt.source))
        };
        let mut seen: FxHashSet<_> = all()
            .filter(|(id, _)| catalog.reader.sifted.get(id).is_some())
            .map(|(_, prompt)| same_words(prompt))
            .collect();
        let mut unread: Vec<_> = all()
            .filter(|(id, prompt)| catalog.reader.sifted.get(id).is_none() && !is_filler(&prompt.said.text))
            .collect();
        unread.sort_by_key(|(_, prompt)| (prompt.source.at, prompt.source.lines));
        unread.retain(|(_, prompt)| seen.insert(same_words(prompt)));
        let item = |(id, prompt): (&Id, &Prompt)| Item {
            id: *id,
            subject: *id,
            project: prompt.project,
            agent: prompt.agent.clone(),
            at: prompt.source.at,
            bytes: prompt.said.text.len().min(1300) + BEFORE_CHARS,
        };
        unread.into_iter().map(item).collect()
    }

    fn show(&self, desk: Desk<'_>, items: &[Item], agents: &[String], batch: &mut Batch) {
        let prompts = items
            .iter()
            .filter_map(|item| Some((item.id, desk.snapshot.catalog.transcripts.prompts.get(&item.id)?)));
        for (id, prompt) in prompts {
            let before = prompt.said.before.as_deref().unwrap_or("");
            let start = before.char_indices().rev().nth(BEFORE_CHARS).map_or(0, |(at, _)| at);
            let did: Vec<String> =
                prompt.said.did.iter().rev().take(2).rev().map(|call| shorten(call, DID_CHARS)).collect();
            let mut shown = json!({"id": id.short(), "text": typed(&prompt.said.text)});
            for (key, text) in
                [("before", &before[start..]), ("did", &did.join("; ")), ("wrote", &prompt.wrote)]
            {
                if !text.is_empty() {
                    shown[key] = text.into();
                }
            }
            batch.prompts.push(shown);
        }
        let all: String = batch.prompts.iter().map(|prompt| prompt["text"].to_string()).collect();
        batch.known = known(desk.snapshot, &items[0], agents, &all, MOST_KNOWN, |_| true);
    }

    fn check(&self, desk: Desk<'_>, items: &[Item], entries: &[Value], checked: &mut Checked) {
        let prompts = &desk.snapshot.catalog.transcripts.prompts;
        let ids = || items.iter().map(|item| item.id);
        for (number, entry) in entries.iter().enumerate() {
            let named = meant(&entry["prompt"], ids());
            let finding = Finding::deserialize(entry).map_err(|_| "it does not have the shape of a signal");
            let found = finding.and_then(|finding| {
                let id = named.ok_or("its prompt is not in the batch")?;
                finding.check(prompts.get(&id)).map(|()| (id, finding))
            });
            match found {
                Ok((id, finding)) => {
                    let anchor = card_meant(desk.snapshot, finding.same_as.as_deref());
                    checked.twins.extend(
                        meant(&entry["same_as"], prompts.iter().map(|(id, _)| *id))
                            .map(|other| (checked.findings.len(), other)),
                    );
                    let own =
                        prompts.get(&id).filter(|own| own.said.text.len() <= LONGEST_RETYPED).map(same_words);
                    let copies = prompts
                        .iter()
                        .filter(|(other, prompt)| **other != id && own == Some(same_words(prompt)))
                        .map(|(other, _)| *other);
                    for prompt in [id].into_iter().chain(copies) {
                        checked.findings.push((prompt, finding.clone(), anchor));
                        checked.lasting.push(prompt);
                    }
                    checked.is_usable = true;
                }
                // The prompts that it may be about have not been passed over, so the rules' cards for them stay.
                Err(reason) => {
                    let holds_quote = |id: &Id| {
                        prompts
                            .get(id)
                            .zip(entry["quote"].as_str())
                            .is_some_and(|(it, quote)| it.said.text.contains(quote.trim()))
                    };
                    let meant: Vec<Id> = ids().filter(holds_quote).chain(named).collect();
                    checked.lasting.extend(if meant.is_empty() { ids().collect() } else { meant });
                    checked.refuse(number, reason);
                }
            }
        }
    }
}
