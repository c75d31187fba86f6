//! The memory folder as it should be: the facts, the hot index and its overflow.

use serde::{Deserialize, Serialize};

use crate::base::Id;
use crate::base::kind::Kind;
use crate::base::text::{count, literal_within};
use crate::features::facts::Memory;
use crate::model::fact::{Fact, MEMORY_FOLDER, seal};

/// The name of the index that agents load.
pub const INDEX_FILE: &str = "MEMORY.md";
const LONGEST_HOOK: usize = 150;
const HOOK_STEPS: [usize; 4] = [LONGEST_HOOK, 110, 80, 50];
/// Room for the heading, the link onward and the seal.
const FRAME_BYTES: usize = 220;
const FRAME_LINES: usize = 7;

/// What `memory compact` chose.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    /// The most characters after a title in the index.
    pub hook_chars: Option<usize>,
    /// Facts that have been useful, best first, and facts that have not.
    pub(crate) risen: Vec<Id>,
    pub(crate) sunk: Vec<Id>,
}

/// Paths and texts, in the order to write them: the hot index comes last, and overflow pages
/// are named by their content, so a run that is cut short leaves the old indexes whole.
pub fn files(memory: Memory<'_>, layout: &Layout) -> Vec<(String, String)> {
    let mut files: Vec<_> = memory
        .in_force()
        .map(|kept| (kept.fact.path(), kept.fact.render(memory.settings, memory.now)))
        .collect();
    if memory.ledger.facts().next().is_none() {
        return files;
    }
    let mut onward = String::new();
    let mut later = 0;
    for (number, page) in pages(memory, layout).iter().enumerate().rev() {
        let heading = if number == 0 { "# Permanent memory" } else { "# Permanent memory, continued" };
        let body = format!("{heading}\n\n{}{onward}", page.concat());
        let name = if number == 0 {
            INDEX_FILE.to_owned()
        } else {
            format!("MEMORY-{}-{}.md", number + 1, Id::of("page", &[&body]).short())
        };
        later += page.len();
        onward = format!("- [More facts]({name}) — {} beyond this page\n", count(later, "fact"));
        files.push((format!("{MEMORY_FOLDER}/{name}"), seal(&name, &body)));
    }
    files
}

/// Ranks by use, and shortens the hooks no more than it takes to fit the hot index.
pub fn compact_layout(memory: Memory<'_>) -> Layout {
    let mut scored: Vec<(f64, Id)> =
        memory.in_force().map(|kept| (memory.usefulness(kept.fact.id), kept.fact.id)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let ids = |wanted: fn(f64) -> bool| {
        scored.iter().filter(|(score, _)| wanted(*score)).map(|(_, id)| *id).collect()
    };
    let layout = |chars| Layout {
        hook_chars: Some(chars),
        risen: ids(|score| score > 0.0),
        sunk: ids(|score| score < 0.0),
    };
    let most = facts_on_first_page(memory, &layout(HOOK_STEPS[HOOK_STEPS.len() - 1]));
    HOOK_STEPS
        .into_iter()
        .map(layout)
        .find(|layout| facts_on_first_page(memory, layout) >= most)
        .unwrap_or_default()
}

/// How many facts `MEMORY.md` itself lists.
pub fn facts_on_first_page(memory: Memory<'_>, layout: &Layout) -> usize {
    pages(memory, layout)[0].len()
}

fn pages(memory: Memory<'_>, layout: &Layout) -> Vec<Vec<String>> {
    let mut facts: Vec<&Fact> = memory.in_force().map(|kept| &kept.fact).collect();
    facts.sort_by_cached_key(|fact| {
        let risen = layout.risen.iter().position(|id| *id == fact.id).unwrap_or(usize::MAX);
        (
            !fact.pinned,
            risen,
            layout.sunk.contains(&fact.id),
            fact.kind != Kind::Correction,
            std::cmp::Reverse(fact.confirmed),
            fact.id,
        )
    });
    let budget = &memory.settings.memory;
    let mut pages = vec![Vec::new()];
    let mut bytes = FRAME_BYTES;
    for fact in facts {
        let line = index_line(memory, fact, layout.hook_chars.unwrap_or(LONGEST_HOOK).min(LONGEST_HOOK));
        let lines = pages.last().map_or(0, Vec::len);
        if lines > 0 && (bytes + line.len() > budget.index_bytes || lines + FRAME_LINES >= budget.index_lines)
        {
            pages.push(Vec::new());
            bytes = FRAME_BYTES;
        }
        bytes += line.len();
        pages.last_mut().into_iter().for_each(|page| page.push(line.clone()));
    }
    pages
}

fn index_line(memory: Memory<'_>, fact: &Fact, hook_chars: usize) -> String {
    let caution = memory.caution(fact).map(|caution| format!(" ({caution})")).unwrap_or_default();
    let scope = fact
        .crew
        .as_ref()
        .or(fact.project.as_ref())
        .map(|scope| format!("For {scope}: "))
        .unwrap_or_default();
    let room = hook_chars.min(LONGEST_HOOK - caution.len());
    let hook = literal_within(&format!("{scope}{}", fact.hook()), room);
    format!("- [{}]({}) — {hook}{caution}\n", literal_within(&fact.title, hook_chars.min(100)), fact.file())
}
