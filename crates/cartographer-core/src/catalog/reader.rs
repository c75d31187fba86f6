//! What follows from a failed run: its prompts go to the back, and the daemon pauses.
//!
//! A failure may be the batch's fault or the reader's, as with an expired login or a rate limit.
//! So prompts are blamed a second time only if the reader has answered another batch in between.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Event, Stored, Table};
use crate::base::Id;
use crate::base::time::{HOUR, MINUTE, age};

const FIRST_PAUSE: i64 = 5 * MINUTE;
const LONGEST_PAUSE_FOR_NEW_PROMPTS: i64 = HOUR;
const LONGEST_PAUSE: i64 = 6 * HOUR;
/// A prompt that is blamed this often in a batch of its own is set aside.
const MOST_FAILURES_ALONE: u8 = 3;

/// One run of a reader.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Attempt {
    /// The reader's program.
    #[serde(default)]
    pub reader: String,
    /// What went wrong, if anything.
    pub failure: Option<String>,
    /// The prompts that it failed on; none if it could not be started.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub prompts: Vec<Id>,
    /// About how many tokens went to the model and back.
    #[serde(default)]
    pub tokens: u64,
    /// The vendor has asked for a pause.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_rate_limited: bool,
}

/// How one reader has fared.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    runs: u64,
    /// The number of its last good run, among the runs of all readers.
    last_answer: u64,
    failures_in_a_row: u32,
    /// About how many it has used in all.
    pub(crate) tokens: u64,
    /// When and why its last run failed.
    pub(crate) failure: Option<(Timestamp, String)>,
}

/// Marks the prompts of a batch that failed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Setback {
    /// The number of the failed run.
    pub(crate) run: u64,
    /// The largest batch that they may be in next.
    pub(crate) most_prompts: usize,
    failures_alone: u8,
    pub(crate) at: Timestamp,
}

impl Setback {
    pub(crate) fn is_set_aside(&self) -> bool {
        self.failures_alone >= MOST_FAILURES_ALONE
    }
}

/// The readers' runs, and the prompts that they failed on.
#[derive(Default)]
pub struct ReaderTables {
    /// For each prompt that a reader has had, whether it found something lasting.
    pub(crate) sifted: Table<Id, bool>,
    /// The batches that were answered, by the date.
    pub(crate) days: Table<String, usize>,
    /// By the reader's program.
    pub(crate) readers: Table<String, Record>,
    /// By the prompt, while it is unread.
    pub(crate) setbacks: Table<Id, Setback>,
}

impl ReaderTables {
    pub(super) fn tables(&mut self) -> Vec<(&'static str, &mut dyn Stored)> {
        vec![
            ("sifted", &mut self.sifted),
            ("answered", &mut self.days),
            ("attempts", &mut self.readers),
            ("setback", &mut self.setbacks),
        ]
    }

    /// `false` if the event changes nothing here.
    pub(super) fn apply(&mut self, event: &Event) -> bool {
        match event {
            Event::Sifted { lasting, passing } => {
                passing.iter().for_each(|prompt| self.sifted.insert(*prompt, false));
                lasting.iter().for_each(|prompt| self.sifted.insert(*prompt, true));
                self.setbacks.retain(|prompt, _| self.sifted.get(prompt).is_none());
            }
            Event::Read { ran, attempt } => self.take(attempt, *ran),
            Event::Retried => self.setbacks.retain(|_, _| false),
            _ => return false,
        }
        true
    }

    /// Whether the daemon may give the batch that begins with `prompt` to `reader`: the day's budget
    /// is not spent, and the reader is not pausing.
    pub fn is_due(&self, reader: &str, prompt: Id, batches_per_day: usize, now: Timestamp) -> bool {
        let answered = self.days.get(&crate::base::time::day(now).to_string()).copied().unwrap_or(0);
        answered < batches_per_day && !self.is_paused(reader, self.setbacks.get(&prompt).is_some(), now)
    }

    /// About how many tokens the readers have used.
    pub fn tokens(&self) -> u64 {
        self.readers.values().map(|record| record.tokens).sum()
    }

    pub(crate) fn take(&mut self, attempt: &Attempt, at: Timestamp) {
        let run = self.readers.values().map(|record| record.runs).sum::<u64>() + 1;
        let record = self.readers.edit_or_default(attempt.reader.clone());
        record.runs += 1;
        record.tokens += attempt.tokens;
        record.failure = attempt.failure.clone().map(|cause| (at, cause));
        if attempt.failure.is_none() {
            (record.last_answer, record.failures_in_a_row) = (run, 0);
            *self.days.edit_or_default(crate::base::time::day(at).to_string()) += 1;
            return;
        }
        record.failures_in_a_row += if attempt.is_rate_limited { 3 } else { 1 };
        let size = attempt.prompts.len();
        for prompt in &attempt.prompts {
            let setback = match self.setbacks.get(prompt) {
                Some(earlier) if record.last_answer < earlier.run => Setback { run, at, ..*earlier },
                earlier => Setback {
                    run,
                    at,
                    most_prompts: size.div_ceil(2),
                    failures_alone: earlier
                        .map_or(0, |it| it.failures_alone)
                        .saturating_add(u8::from(size == 1)),
                },
            };
            self.setbacks.insert(*prompt, setback);
        }
    }

    /// One failure makes no pause, so that another batch gets its turn.
    fn is_paused(&self, reader: &str, is_retry: bool, now: Timestamp) -> bool {
        let Some(Record { failure: Some((at, _)), failures_in_a_row: failures @ 2.., .. }) =
            self.readers.get(reader)
        else {
            return false;
        };
        let longest = if is_retry { LONGEST_PAUSE } else { LONGEST_PAUSE_FOR_NEW_PROMPTS };
        age(*at, now) < FIRST_PAUSE.saturating_mul(2_i64.saturating_pow(failures - 2)).min(longest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: Timestamp = Timestamp::UNIX_EPOCH;

    fn prompts(count: usize) -> Vec<Id> {
        (0..count).map(|number| Id::of("prompt", &[&number.to_string()])).collect()
    }

    fn fail(attempts: &mut ReaderTables, prompts: &[Id]) -> Setback {
        attempts.take(
            &Attempt { failure: Some("no".into()), prompts: prompts.to_vec(), ..Attempt::default() },
            START,
        );
        *attempts.setbacks.get(&prompts[0]).unwrap()
    }

    #[test]
    fn an_outage_sets_nothing_aside_and_spends_no_budget() {
        for size in [1, 40] {
            let mut attempts = ReaderTables::default();
            let mut batch = prompts(size);
            for _ in 0..50 {
                let setback = fail(&mut attempts, &batch);
                assert!(!setback.is_set_aside() && setback.most_prompts == size.div_ceil(2));
                batch.truncate(setback.most_prompts);
            }
            assert_eq!(attempts.days.values().len(), 0);
        }
    }

    #[test]
    fn a_batch_that_fails_while_others_are_answered_shrinks_and_is_set_aside() {
        let mut attempts = ReaderTables::default();
        let mut batch = prompts(8);
        let mut sizes = Vec::new();
        loop {
            sizes.push(batch.len());
            let setback = fail(&mut attempts, &batch);
            if setback.is_set_aside() {
                break;
            }
            batch.truncate(setback.most_prompts);
            attempts.take(&Attempt::default(), START);
        }
        assert_eq!(sizes, [8, 4, 2, 1, 1, 1]);
    }

    #[test]
    fn the_pause_doubles_up_to_a_limit_and_ends_with_an_answer() {
        let mut attempts = ReaderTables::default();
        let minutes = |attempts: &ReaderTables, is_retry| {
            (0..)
                .find(|it| !attempts.is_paused("", is_retry, Timestamp::from_second(it * 60).unwrap()))
                .unwrap()
        };
        for expected in [0, 5, 10, 20, 40, 80, 160, 320].into_iter().chain([360; 70]) {
            fail(&mut attempts, &prompts(1));
            assert_eq!((minutes(&attempts, true), minutes(&attempts, false)), (expected, expected.min(60)));
        }
        assert!(!attempts.is_paused("another", true, START));
        attempts.take(&Attempt::default(), START);
        assert_eq!(minutes(&attempts, true), 0);
    }
}
