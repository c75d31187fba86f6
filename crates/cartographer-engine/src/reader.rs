//! Gives batches of prompts to the reader's command. It runs in its caller's thread, never the service's.

use std::process::Command;
use std::time::Duration;

use cartographer_core::sift::{Answer, Batch, ReaderCommand, Receipt};
use cartographer_core::text::{clean, shorten};
use cartographer_core::{Error, Result};

use crate::client::Client;
use crate::files;
use crate::home::Home;
use crate::process::{self, Ending, Finished};

/// Set for the reader's process, so that its own hooks do nothing.
pub const READER_VARIABLE: &str = "AUTOMAP_READER";
const REMEDY: &str = "no prompt is lost; mend `[reader]` in your settings, and run `automap sift` again";

/// Why a run gave no answer.
struct Failure {
    /// Fit for the map.
    cause: String,
    /// What the reader itself said, which may quote a prompt.
    complaint: String,
}

/// Has the readers go through the unread prompts, and tells `report` of each batch. With `is_budgeted` it stops at the day's limit.
pub fn sift(client: &mut Client, is_budgeted: bool, mut report: impl FnMut(&Receipt)) -> Result<()> {
    let home = client.home().clone();
    let mut outcome = Ok(());
    for reader in ReaderCommand::all(&home.settings.reader) {
        while !is_budgeted || client.reader_runs_today()? < home.settings.reader.batches_per_day {
            let batch = client.next_batch(reader.agents.clone())?;
            if batch.prompts.is_empty() {
                break;
            }
            client.release();
            let taken = ask(&reader, &batch, &home).and_then(|answer| {
                client
                    .take_answer(answer)
                    .map_err(|error| Failure { cause: error.message, complaint: String::new() })
            });
            match taken {
                Ok(receipt) => {
                    client
                        .reader_ran(outcome.as_ref().err().map(|failure: &Failure| failure.cause.clone()))?;
                    report(&receipt);
                }
                Err(failure) => {
                    client.reader_ran(Some(failure.cause.clone()))?;
                    outcome = Err(failure);
                    break;
                }
            }
        }
    }
    outcome.map_err(|failure| {
        Error::new(format!("the reader failed: {}{}", failure.cause, failure.complaint), REMEDY)
    })
}

fn ask(reader: &ReaderCommand, batch: &Batch, home: &Home) -> Result<Answer, Failure> {
    let program = &reader.words[0];
    let limit = Duration::from_secs(home.settings.reader.timeout_seconds.into());
    // An empty folder, so that the agent finds no project's instructions or files.
    let folder = home.state.join("reader");
    let run = || -> std::io::Result<_> {
        files::private_folder(&folder).map_err(std::io::Error::other)?;
        reader.files.iter().try_for_each(|(name, text)| std::fs::write(folder.join(name), text))?;
        let mut command = Command::new(program);
        command.args(&reader.words[1..]).current_dir(&folder).env(READER_VARIABLE, "1");
        process::run(&mut command, Some(batch.as_text()), limit)
    };
    let Finished { ending, output, errors } = run().map_err(|error| Failure {
        cause: format!("cannot run {program}: {error}"),
        complaint: String::new(),
    })?;
    let output = String::from_utf8_lossy(&output);
    let failure = |cause: String| {
        let said = shorten(&clean(&format!("{} {output}", String::from_utf8_lossy(&errors))), 300);
        Failure { cause, complaint: if said.is_empty() { said } else { format!(". It said: {said}") } }
    };
    match ending {
        Ending::Succeeded => {
            let mut answer = Answer::find_in(&output).map_err(|error| failure(error.message))?;
            // Only one batch was asked about, and a model may miscopy its name.
            answer.batch.clone_from(&batch.batch);
            Ok(answer)
        }
        ending => Err(failure(format!("{program} {ending}"))),
    }
}
