//! Gives batches of prompts to the readers. It runs in its caller's thread, never the service's.

mod login;
mod presets;
mod run;

use std::time::Duration;

use cartographer_core::base::preset::ReaderCommand;
use cartographer_core::base::{Error, Result};
use cartographer_core::catalog::Attempt;
use cartographer_core::features::reader::{Batch, Receipt};
use login::Login;
use run::{Failure, Workplace};

use crate::client::Client;
use crate::os::files;

pub use login::{reader_offer, save_reader_logins};

/// Set for the reader's process, so that its own hooks do nothing.
pub const READER_VARIABLE: &str = "AUTOMAP_READER";
const REMEDY: &str = "no prompt is lost; check the reader's login and `[reader]` in your settings, and run `automap sift` again";
/// After this many the fault is hardly a batch's.
const MOST_FAILURES_IN_A_ROW: usize = 3;

/// Who has asked for the prompts to be read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StartedBy {
    /// There is no budget and no pause, and their shell settles the login.
    User,
    /// It keeps to the day's budget, and pauses after failures.
    Daemon,
}

/// What there is to tell while the readers work.
pub enum Reading<'a> {
    /// Another process has the readers at work.
    Waiting,
    /// A reader is about to get its first batch. The sentence names its login.
    Starting(&'a str),
    /// A batch has been read.
    Answered(&'a Receipt),
    /// A batch has gone to the back, for this reason, which quotes no prompt.
    Failed(&'a str),
}

/// Has the readers go through the unread prompts.
pub fn sift(client: &mut Client, started_by: StartedBy, mut report: impl FnMut(Reading<'_>)) -> Result<()> {
    let folder = client.home().state.join("reader");
    client.home().prepare_state()?;
    files::private_folder(&folder)?;
    // Two processes would pay for the same batch twice.
    let lock_file = folder.join("lock");
    let mut lock = files::lock(&lock_file, Duration::ZERO)?;
    if lock.is_none() {
        if started_by == StartedBy::Daemon {
            return Ok(());
        }
        report(Reading::Waiting);
        client.release();
    }
    while lock.is_none() {
        lock = files::lock(&lock_file, Duration::from_secs(60))?;
    }
    let workplace = Workplace::cleared(folder.join("runs"))?;
    let mut outcome = Ok(());
    for reader in ReaderCommand::all(&client.home().settings.reader) {
        outcome = outcome.and(go_through(client, &reader, &workplace, started_by, &mut report));
    }
    outcome
}

/// Gives one reader batch after batch. It fails if the last one did.
fn go_through(
    client: &mut Client,
    reader: &ReaderCommand,
    workplace: &Workplace,
    started_by: StartedBy,
    report: &mut impl FnMut(Reading<'_>),
) -> Result<()> {
    let home = client.home().clone();
    let name = &reader.program;
    let login = reader.preset.map(|preset| Login::find(preset, &home, started_by)).transpose();
    let mut introduction = login.as_ref().ok().and_then(|login| login.as_ref().map(Login::describe));
    // The batches that have failed since the last answer, and why.
    let mut failed: Vec<(String, Failure)> = Vec::new();
    while failed.len() < MOST_FAILURES_IN_A_ROW {
        let batch = client.next_batch(reader.agents.clone())?;
        let Some(first) = batch.prompts.first() else { break };
        if failed.iter().any(|(name, _)| *name == batch.batch)
            || started_by == StartedBy::Daemon && !client.is_batch_due(name.clone(), first.id)?
        {
            break;
        }
        client.release();
        let ready =
            login.as_ref().map_err(Error::clone).and_then(|login| workplace.prepare(&home, login.as_ref()));
        let answer = ready.and_then(|run| {
            introduction.take().inspect(|sentence| report(Reading::Starting(sentence)));
            run.ask(&batch)
        });
        let answer = match answer {
            Ok(answer) => answer,
            // It has not seen the batch, so no prompt is to blame.
            Err(error) => {
                let failure = Some(format!("{}; {}", error.message, error.remedy));
                client.reader_ran(Attempt { reader: name.clone(), failure, prompts: Vec::new() })?;
                return Err(error);
            }
        };
        let receipt = match answer {
            Ok(answer) => match client.take_answer(answer) {
                Ok(receipt) => usable(receipt),
                Err(error) => Err(Failure::quiet(error.message)),
            },
            Err(failure) => Err(failure),
        };
        client.reader_ran(attempt(name, &batch, receipt.as_ref().err()))?;
        match receipt {
            Ok(receipt) => {
                failed.clear();
                report(Reading::Answered(&receipt));
            }
            Err(failure) => {
                report(Reading::Failed(&failure.cause));
                failed.push((batch.batch, failure));
            }
        }
    }
    failed
        .pop()
        .map_or(Ok(()), |(_, failure)| Err(Error::new(format!("the reader failed: {failure}"), REMEDY)))
}

fn usable(receipt: Receipt) -> Result<Receipt, Failure> {
    match receipt.unusable() {
        Some(cause) => Err(Failure::quiet(cause)),
        None => Ok(receipt),
    }
}

fn attempt(reader: &str, batch: &Batch, failure: Option<&Failure>) -> Attempt {
    match failure {
        Some(failure) => Attempt {
            reader: reader.to_owned(),
            failure: Some(failure.cause.clone()),
            prompts: batch.prompts.iter().map(|prompt| prompt.id).collect(),
        },
        None => Attempt { reader: reader.to_owned(), ..Attempt::default() },
    }
}
