//! Hands each new alert to the user's command, off the service's thread.

use std::process::Command;
use std::thread::JoinHandle;
use std::time::Duration;

use cartographer_core::base::{Error, Explain, Result};
use cartographer_core::model::alert::Alert;

use crate::os::process::{self, Ending};

const TIME_LIMIT: Duration = Duration::from_secs(10);
const REMEDY: &str = "mend `[alerts] command` in your settings";

#[derive(Default)]
pub(crate) struct Notifier {
    sending: Vec<JoinHandle<Result<()>>>,
}

impl Notifier {
    /// Starts sending, and says how an earlier batch went if one has ended since the last call.
    pub(crate) fn send(&mut self, command: &[String], alerts: Vec<Alert>) -> Option<Result<()>> {
        let (ended, sending): (Vec<_>, _) = self.sending.drain(..).partition(JoinHandle::is_finished);
        self.sending = sending;
        if command.is_empty() {
            return Some(Ok(()));
        }
        let alerts: Vec<Alert> = alerts
            .into_iter()
            .filter(|alert| alert.kind != cartographer_core::model::alert::AlertKind::Notifier)
            .collect();
        if !alerts.is_empty() {
            let command = command.to_vec();
            self.sending.push(std::thread::spawn(move || {
                alerts.iter().map(|alert| run(&command, alert)).fold(Ok(()), Result::and)
            }));
        }
        ended.into_iter().filter_map(|batch| batch.join().ok()).next_back()
    }
}

impl Drop for Notifier {
    fn drop(&mut self) {
        for error in self.sending.drain(..).filter_map(|batch| batch.join().ok()?.err()) {
            tracing::warn!("the alert command failed: {error}; {REMEDY}");
        }
    }
}

fn run(command: &[String], alert: &Alert) -> Result<()> {
    let input = format!("{}\n", serde_json::json!(alert));
    let finished = process::run(Command::new(&command[0]).args(&command[1..]), Some(input), TIME_LIMIT)
        .explain(format!("cannot run {}", command[0]), REMEDY)?;
    match finished.ending {
        Ending::Succeeded => Ok(()),
        ending => Err(Error::new(format!("{} {ending}", command[0]), REMEDY)),
    }
}
