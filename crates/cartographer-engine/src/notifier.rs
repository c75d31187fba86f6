//! Hands each new alert to the user's command, off the service's thread.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::thread::JoinHandle;
use std::time::Duration;

use cartographer_core::alert::Alert;
use cartographer_core::{Error, Explain, Result};

use crate::repo::wait_or_end;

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
            .filter(|alert| alert.kind != cartographer_core::alert::AlertKind::Notifier)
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
    let run = || -> std::io::Result<Option<bool>> {
        let mut child = Command::new(&command[0])
            .args(&command[1..])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .process_group(0)
            .spawn()?;
        // A command may ignore its input; an alert is smaller than a pipe, so this cannot block.
        let _ = child.stdin.take().map(|mut input| writeln!(input, "{}", serde_json::json!(alert)));
        wait_or_end(&mut child, TIME_LIMIT)
    };
    match run().explain(format!("cannot run {}", command[0]), REMEDY)? {
        Some(true) => Ok(()),
        Some(false) => Err(Error::new(format!("{} reported a failure", command[0]), REMEDY)),
        None => Err(Error::new(
            format!("{} ran past the limit of {} s", command[0], TIME_LIMIT.as_secs()),
            REMEDY,
        )),
    }
}
