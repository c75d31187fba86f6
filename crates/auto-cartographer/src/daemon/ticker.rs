//! The schedule: each tick compares everything, and exchanges with the remote beside the owner.

use std::time::{Duration, Instant};

use cartographer_core::base::preset::ReaderCommand;
use cartographer_core::model::alert::{Alert, AlertKind};
use cartographer_engine::{
    Bounds, Client, Contact, Hint, Home, Reading, StartedBy, fetch_and_deliver, publish, sift,
};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use tokio::sync::{oneshot, watch};
use tokio::task::{JoinHandle, spawn_blocking};

use super::{Inbox, Message};

/// The wall clock is looked at this often, since a timer knows nothing of jumps or suspends.
const LONGEST_SLEEP: Duration = Duration::from_secs(15);
const JUMP_SECONDS: f64 = 120.0;

/// Seconds that pass evenly. Linux's uptime counts a suspend too, which is then no jump.
fn steady_seconds(started: Instant) -> f64 {
    let uptime =
        std::fs::read_to_string("/proc/uptime").ok().and_then(|text| text.split(' ').next()?.parse().ok());
    uptime.unwrap_or_else(|| started.elapsed().as_secs_f64())
}

pub(super) async fn run(inbox: Inbox, mut home: watch::Receiver<Home>) {
    let started = Instant::now();
    let skew = || Timestamp::now().as_second() as f64 - steady_seconds(started);
    let mut last_skew = skew();
    let mut exchange: Option<JoinHandle<_>> = None;
    let mut reading: Option<JoinHandle<()>> = None;
    loop {
        let settings = home.borrow_and_update().clone();
        if exchange.as_ref().is_none_or(JoinHandle::is_finished) {
            exchange = Some(tokio::spawn(exchange_with_remote(inbox.clone(), settings.clone())));
        }
        if reading.as_ref().is_none_or(JoinHandle::is_finished)
            && !ReaderCommand::all(&settings.settings.reader).is_empty()
        {
            let home = settings.clone();
            reading = Some(spawn_blocking(move || sift_within_budget(home)));
        }
        let due =
            settings.schedule.next_after(Timestamp::now(), &TimeZone::system()).unwrap_or(Timestamp::MAX);
        while let Ok(left) = Duration::try_from(due.duration_since(Timestamp::now())) {
            let has_new_settings = tokio::time::timeout(left.min(LONGEST_SLEEP), home.changed()).await;
            let jump = skew() - std::mem::replace(&mut last_skew, skew());
            if jump.abs() > JUMP_SECONDS {
                let message =
                    format!("The clock jumped by {:+.0} minutes, so ages on the map may be off", jump / 60.0);
                let _ = inbox.send(Message::Incident(Alert::new(
                    AlertKind::Clock,
                    "jump",
                    message,
                    "check this machine's time service",
                )));
            }
            match has_new_settings {
                Ok(Err(_)) => return,
                Err(_) if jump.abs() <= JUMP_SECONDS => {}
                _ => break,
            }
        }
        let _ = inbox.send(Message::Hint(Hint::Everything));
    }
}

/// It asks over the socket like any command, so the owner never waits for the reader.
fn sift_within_budget(home: Home) {
    let mut client = Client::new(home, |_| {});
    let report = |reading: Reading<'_>| match reading {
        Reading::Waiting => {}
        Reading::Starting(login) => tracing::info!("{login}"),
        Reading::Answered(receipt) => {
            tracing::info!("the reader took {} of {} prompts", receipt.accepted.len(), receipt.prompts)
        }
        Reading::Failed(cause) => tracing::warn!("a batch goes to the back: {cause}"),
    };
    // The map has the cause. The error itself may quote a prompt, and so stays out of the journal.
    if client
        .scan_all(false)
        .and_then(|_| sift(&mut client, StartedBy::Daemon, Bounds::default(), report))
        .is_err()
    {
        tracing::warn!("the reader failed; `automap sift` says why");
    }
}

async fn exchange_with_remote(inbox: Inbox, home: Home) -> Option<()> {
    let sync = home.settings.sync.clone();
    let fetching = home.clone();
    let mut contact = if sync.fetch {
        spawn_blocking(move || fetch_and_deliver(&fetching)).await.ok()?
    } else {
        Contact::NotTried
    };
    if sync.publish && contact.problem().is_none() {
        let (reply, heartbeat) = oneshot::channel();
        inbox.send(Message::Beat(reply)).ok()?;
        let heartbeat = heartbeat.await.ok()?;
        contact = spawn_blocking(move || publish(&home, &heartbeat)).await.ok()?;
    }
    inbox.send(Message::Contacted(contact)).ok()
}
