//! The daemon. tokio carries the socket, the schedule and the signals to one owner of the service.

mod listener;
mod logging;
mod owner;
mod ticker;
mod watchdog;
pub(crate) mod watcher;

use std::sync::mpsc;

use cartographer_core::base::{Error, Explain, Result};
use cartographer_core::model::alert::Alert;
use cartographer_core::read::rules::Rules;
use cartographer_core::views::map::Heartbeat;
use cartographer_engine::{Contact, DaemonLock, Hint, Home, Options, cancel_running_programs};
use sd_notify::NotifyState;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use tokio::sync::{oneshot, watch};

use crate::ui::output::Exit;

/// All that the owner is ever told.
pub(crate) enum Message {
    Request(Vec<u8>, oneshot::Sender<Vec<u8>>),
    Hint(Hint),
    Incident(Alert),
    Contacted(Contact),
    /// Read what is new, draw, and hand back this station's heartbeat.
    Beat(oneshot::Sender<Heartbeat>),
    Reload,
    Stop,
}

type Inbox = mpsc::Sender<Message>;

pub(crate) fn run(options: &Options) -> Result<Exit> {
    const REMEDY: &str = "check this user's limits on threads and open files";
    // First of all, so that an early SIGHUP does not end the process.
    let mut signals = signal_hook::iterator::Signals::new([SIGTERM, SIGINT, SIGHUP])
        .explain("cannot handle signals", REMEDY)?;
    let home = Home::find(options)?;
    Rules::new(&home.settings)?;
    let (lock, socket) = DaemonLock::take(&home)?;
    logging::start();
    tracing::info!(pid = std::process::id(), station = %home.station, "watching {}", home.bridge.display());

    let (inbox, messages) = mpsc::channel();
    let (settings, current) = watch::channel(home.clone());
    let (ended, has_ended) = oneshot::channel();
    let from_signals = inbox.clone();
    std::thread::spawn(move || {
        signals.forever().try_for_each(|signal| {
            from_signals.send(if signal == SIGHUP { Message::Reload } else { Message::Stop })
        })
    });
    // The service blocks on git and sled, so its task has a thread to itself.
    let for_watcher = inbox.clone();
    std::thread::spawn(move || ended.send(owner::run(&home, &messages, for_watcher, &settings)));

    // Ready before the first scan, which may outlast any start time-out.
    let _ = sd_notify::notify(&[NotifyState::Ready]);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .explain("cannot start the runtime", REMEDY)?;
    let result = runtime.block_on(async {
        let socket = socket
            .set_nonblocking(true)
            .and_then(|()| tokio::net::UnixListener::from_std(socket))
            .explain("cannot listen", REMEDY)?;
        tokio::spawn(listener::serve(socket, inbox.clone(), current.clone()));
        tokio::spawn(ticker::run(inbox, current));
        has_ended.await.unwrap_or_else(|_| {
            Err(Error::new(
                "the work loop ended unexpectedly",
                "start the daemon again, and report this as a bug",
            ))
        })
    });
    let _ = sd_notify::notify(&[NotifyState::Stopping]);

    cancel_running_programs();
    runtime.shutdown_timeout(std::time::Duration::from_secs(2));
    drop(lock);
    tracing::info!("stopped");
    result.map(|()| Exit::Success)
}
