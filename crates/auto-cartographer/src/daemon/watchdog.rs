//! systemd's watchdog.

use std::time::{Duration, Instant};

use sd_notify::NotifyState;

/// Fed only from the work loop, so a loop that hangs gets the daemon restarted.
pub(super) struct Watchdog {
    interval: Option<Duration>,
    fed: Instant,
}

impl Watchdog {
    pub(super) fn new() -> Self {
        Self { interval: sd_notify::watchdog_enabled(), fed: Instant::now() }
    }

    /// Gives how long it can wait for the next feeding.
    pub(super) fn feed(&mut self) -> Duration {
        let Some(interval) = self.interval.map(|limit| limit / 4) else { return Duration::MAX };
        if self.fed.elapsed() >= interval / 2 {
            let _ = sd_notify::notify(&[NotifyState::Watchdog]);
            self.fed = Instant::now();
        }
        interval
    }
}
