//! Gives batches of prompts to the readers. It runs in its caller's thread, never the service's.

mod login;
mod presets;
mod run;
mod shift;

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use cartographer_core::base::Result;
use cartographer_core::base::preset::ReaderCommand;
use cartographer_core::features::reader::Receipt;
use run::Workplace;

use self::shift::Shift;
use crate::client::Client;
use crate::os::files;

pub use login::{reader_logins, save_reader_logins};

/// Set for the reader's process, so that its own hooks do nothing.
pub const READER_VARIABLE: &str = "AUTOMAP_READER";
const REMEDY: &str = "no prompt is lost; check the reader's login and `[reader]` in your settings, and run `automap sift` again";

/// Who has asked for the reading.
#[derive(Clone, Copy, PartialEq)]
pub enum StartedBy {
    /// There is no daily budget and no pause, and their shell settles the login.
    User,
    /// It keeps to the day's budget, and pauses after failures.
    Daemon,
}

/// When a reading ends before all is read.
#[derive(Clone, Copy, Default)]
pub struct Bounds<'a> {
    /// No further prompts are handed out after about this many tokens.
    pub tokens: Option<u64>,
    /// Once this is set, no further batch is.
    pub interrupted: Option<&'a AtomicBool>,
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
pub fn sift(
    client: &mut Client,
    started_by: StartedBy,
    bounds: Bounds<'_>,
    mut report: impl FnMut(Reading<'_>),
) -> Result<()> {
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
    let (mut outcome, mut spent) = (Ok(()), 0);
    for reader in ReaderCommand::all(&client.home().settings.reader) {
        let shift = Shift {
            client,
            reader: &reader,
            workplace: &workplace,
            started_by,
            bounds,
            spent: &mut spent,
            report: &mut report,
            failed: Vec::new(),
        };
        outcome = outcome.and(shift.work());
    }
    outcome
}
