//! Gives one reader batch after batch, several at once.

use std::sync::atomic::Ordering;
use std::sync::mpsc;

use cartographer_core::base::preset::ReaderCommand;
use cartographer_core::base::{Error, Result};
use cartographer_core::catalog::Attempt;
use cartographer_core::features::reader::{Batch, Wanted};

use super::login::Login;
use super::run::{Asked, Failure, Workplace};
use super::{Bounds, REMEDY, Reading, StartedBy};
use crate::client::Client;

/// After this many the fault is hardly a batch's.
const MOST_FAILURES_IN_A_ROW: usize = 3;
const MOST_AT_ONCE: usize = 3;
/// The rest of a budget is for the tasks that follow.
const SHARE_FOR_PROMPTS: f64 = 0.7;

pub(super) struct Shift<'a> {
    pub(super) client: &'a mut Client,
    pub(super) reader: &'a ReaderCommand,
    pub(super) workplace: &'a Workplace,
    pub(super) started_by: StartedBy,
    pub(super) bounds: Bounds<'a>,
    pub(super) spent: &'a mut u64,
    pub(super) report: &'a mut dyn FnMut(Reading<'_>),
    /// The batches that have failed since the last answer, and why.
    pub(super) failed: Vec<(String, Failure)>,
}

impl Shift<'_> {
    fn next(&mut self, busy: &[String]) -> Result<Option<Batch>> {
        let has_spent =
            |share: f64| self.bounds.tokens.is_some_and(|budget| *self.spent as f64 >= share * budget as f64);
        let is_interrupted = self.bounds.interrupted.is_some_and(|flag| flag.load(Ordering::Relaxed));
        let is_refused = self.failed.len() >= MOST_FAILURES_IN_A_ROW
            || self.failed.iter().any(|(_, failure)| failure.is_rate_limit());
        if is_interrupted || is_refused || has_spent(1.0) {
            return Ok(None);
        }
        let batch = self.client.next_batch(Wanted {
            agents: self.reader.agents.clone(),
            busy: busy.to_vec(),
            is_finishing: has_spent(SHARE_FOR_PROMPTS),
        })?;
        let is_due = batch.task.is_some()
            && self.failed.iter().all(|(name, _)| *name != batch.batch)
            && (self.started_by == StartedBy::User
                || self.client.is_batch_due(self.reader.program.clone(), batch.batch.clone())?);
        Ok(is_due.then_some(batch))
    }

    /// `true` if the batch was answered.
    fn take(&mut self, batch: String, Asked { answer, tokens }: Asked) -> Result<bool> {
        *self.spent += tokens;
        let receipt = answer.and_then(|answer| {
            self.client.take_answer(answer).map_err(|error| Failure::quiet(error.message))
        });
        let receipt = receipt
            .and_then(|receipt| receipt.unusable().map_or(Ok(receipt), |cause| Err(Failure::quiet(cause))));
        let failure = receipt.as_ref().err();
        let is_rate_limited = failure.is_some_and(Failure::is_rate_limit);
        let cause = failure.map(|failure| {
            if is_rate_limited {
                "it has reached a rate limit, and pauses".into()
            } else {
                failure.cause.clone()
            }
        });
        let blamed = failure.filter(|_| !is_rate_limited).map(|_| batch.clone());
        self.client.reader_ran(
            Attempt {
                reader: self.reader.program.clone(),
                failure: cause,
                tokens,
                is_rate_limited,
                prompts: Vec::new(),
            },
            blamed,
        )?;
        match receipt {
            Ok(receipt) => {
                self.failed.retain(|(_, failure)| failure.is_rate_limit());
                (self.report)(Reading::Answered(&receipt));
                Ok(true)
            }
            Err(failure) => {
                (self.report)(Reading::Failed(&failure.cause));
                self.failed.push((batch, failure));
                Ok(false)
            }
        }
    }

    /// The reader has not seen a batch, so none is to blame.
    fn note_unstarted(&mut self, error: Error) -> Result<()> {
        let failure = Some(format!("{}; {}", error.message, error.remedy));
        self.client
            .reader_ran(Attempt { reader: self.reader.program.clone(), failure, ..Attempt::default() }, None)
            .and(Err(error))
    }

    /// It fails if the last batch did.
    pub(super) fn work(mut self) -> Result<()> {
        let home = self.client.home().clone();
        let login = self.reader.preset.map(|preset| Login::find(preset, &home, self.started_by)).transpose();
        let mut introduction = login.as_ref().ok().and_then(|login| login.as_ref().map(Login::describe));
        let (sender, answers) = mpsc::channel();
        // A user's own command may not expect company, and nor does a local model.
        let may_share = self.started_by == StartedBy::User
            && self.reader.preset.is_some_and(|preset| preset.agent().is_some());
        let (mut busy, mut at_once) = (Vec::new(), 1);
        std::thread::scope(|scope| {
            loop {
                while busy.len() < at_once
                    && let Some(batch) = self.next(&busy)?
                {
                    let run = match login
                        .as_ref()
                        .map_err(Error::clone)
                        .and_then(|login| self.workplace.prepare(&home, login.as_ref()))
                    {
                        Ok(run) => run,
                        Err(error) => return self.note_unstarted(error),
                    };
                    introduction.take().inspect(|sentence| (self.report)(Reading::Starting(sentence)));
                    busy.push(batch.batch.clone());
                    let sender = sender.clone();
                    scope.spawn(move || drop(sender.send((batch.batch.clone(), run.ask(&batch)))));
                }
                self.client.release();
                let Some((name, asked)) = (!busy.is_empty()).then(|| answers.recv().ok()).flatten() else {
                    return Ok(());
                };
                busy.retain(|other| *other != name);
                match asked {
                    // Several go at once only while the reader is known to work.
                    Ok(asked) => {
                        at_once = if self.take(name, asked)? && may_share { MOST_AT_ONCE } else { 1 }
                    }
                    Err(error) => return self.note_unstarted(error),
                }
            }
        })?;
        self.failed
            .pop()
            .map_or(Ok(()), |(_, failure)| Err(Error::new(format!("the reader failed: {failure}"), REMEDY)))
    }
}
