//! Whether it is paying off, on one screen.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::Id;
use crate::base::text::{count, shorten};
use crate::features::cards::{Status, repeats_by_week};
use crate::features::facts::TrackRecord;
use crate::features::snapshot::Snapshot;

const SHOWN: usize = 3;

/// One fact, and how it has fared.
#[derive(Debug, Serialize, Deserialize)]
pub struct Fared {
    /// The fact's id.
    pub id: Id,
    /// What it says.
    pub title: String,
    /// Its counts on this station.
    #[serde(flatten)]
    pub record: TrackRecord,
    /// What to try next, if it has not stuck.
    pub next: Option<String>,
}

/// What plain `automap` shows.
#[derive(Debug, Serialize, Deserialize)]
pub struct Overview {
    /// How many facts are in force.
    pub facts: usize,
    /// How many of them have a guard.
    pub guarded: usize,
    /// How many calls and turns they have stopped.
    pub stopped: u32,
    /// How often something was said again in each of the last weeks, the oldest first.
    pub repeats_by_week: Vec<usize>,
    /// The facts that have stopped the most.
    pub working: Vec<Fared>,
    /// Those that have most often been broken or said again.
    pub failing: Vec<Fared>,
    /// How many cards wait.
    pub waiting: usize,
    /// About how many tokens the readers have used.
    pub reader_tokens: u64,
}

impl Overview {
    /// As things stand.
    pub fn of(snapshot: &Snapshot<'_>) -> Self {
        let memory = snapshot.memory();
        let mut all: Vec<Fared> = Vec::new();
        for fact in memory.in_force().map(|kept| &kept.fact) {
            let record = memory.track_record(fact.id);
            all.push(Fared {
                id: fact.id,
                title: fact.title.clone(),
                record,
                next: (record.broken + record.repeated > 0).then(|| fact.next_rung()),
            });
        }
        let (facts, stopped) = (all.len(), all.iter().map(|it| it.record.stopped).sum());
        all.sort_by_key(|it| std::cmp::Reverse((it.record.broken + it.record.repeated, it.record.stopped)));
        let (failing, working): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it.next.is_some());
        Self {
            facts,
            guarded: memory.in_force().filter(|kept| kept.fact.guards().next().is_some()).count(),
            stopped,
            repeats_by_week: repeats_by_week(snapshot.cards(), snapshot.now),
            working: working.into_iter().filter(|it| it.record.stopped > 0).take(SHOWN).collect(),
            failing: failing.into_iter().take(SHOWN).collect(),
            waiting: snapshot
                .cards()
                .grouping
                .with_status(Status::Staged)
                .filter(|card| card.kind.is_durable())
                .count(),
            reader_tokens: snapshot.catalog.reader.tokens(),
        }
    }
}

impl fmt::Display for Overview {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            out,
            "You keep {}, {} with a guard. They have stopped {}.",
            count(self.facts, "fact"),
            self.guarded,
            count(self.stopped as usize, "call")
        )?;
        let weeks: Vec<String> = self.repeats_by_week.iter().map(ToString::to_string).collect();
        writeln!(out, "Things that you had to say again, by week, up to this one: {}", weeks.join(" "))?;
        for (heading, facts) in [("Working", &self.working), ("Not sticking", &self.failing)]
            .into_iter()
            .filter(|(_, facts)| !facts.is_empty())
        {
            writeln!(out, "\n{heading}:")?;
            for fact in facts {
                writeln!(out, "  {}  {} ({})", fact.id.short(), shorten(&fact.title, 70), fact.record)?;
                fact.next.iter().try_for_each(|next| writeln!(out, "{:12}{next}", ""))?;
            }
        }
        match self.waiting {
            0 => write!(out, "\nNo card waits.")?,
            waiting => write!(out, "\n{} to look at: `automap review`.", count(waiting, "card"))?,
        }
        if self.reader_tokens > 0 {
            write!(out, " The reader has used about {} thousand tokens.", self.reader_tokens.div_ceil(1000))?;
        }
        Ok(())
    }
}
