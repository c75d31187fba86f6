//! The work loop. It does everything in short steps, so that requests and the watchdog get their turn.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use cartographer_core::base::Result;
use cartographer_core::model::alert::AlertKind;
use cartographer_engine::{Hint, Home, Service};
use tokio::sync::watch;

use super::watchdog::Watchdog;
use super::watcher::Watcher;
use super::{Inbox, Message};

const STEP: Duration = Duration::from_millis(250);
/// A burst of changes draws one map.
const SHORTEST_REDRAW_GAP: Duration = Duration::from_millis(300);
/// More than this is a first scan, which a request does not wait for.
const FEW_COMMITS: usize = 50;
const INDEX_POLL: Duration = Duration::from_millis(50);
const TROUBLE_RETRY: Duration = Duration::from_secs(2);
/// This long after an answer or a redraw, what has changed is saved and freed memory is handed back.
const SAVE_AFTER: Duration = Duration::from_secs(3);
const LONGEST_WAIT: Duration = Duration::from_secs(60);

struct Owner<'a> {
    service: Service,
    inbox: Inbox,
    watcher: Option<Watcher>,
    settings: &'a watch::Sender<Home>,
    must_read: bool,
    is_indexing: bool,
    next_draw: Instant,
    next_retry: Instant,
    save_at: Option<Instant>,
}

pub(super) fn run(
    home: &Home,
    messages: &Receiver<Message>,
    inbox: Inbox,
    settings: &watch::Sender<Home>,
) -> Result<()> {
    let mut watchdog = Watchdog::new();
    let mut waiting = Vec::new();
    let service = loop {
        if let Some(service) = Service::try_open(home, true)? {
            break service;
        }
        // A command that began before the daemon has the catalog.
        watchdog.feed();
        match messages.recv_timeout(INDEX_POLL) {
            Ok(Message::Stop) => return Ok(()),
            message => waiting.extend(message),
        }
    };
    let now = Instant::now();
    let mut owner = Owner {
        service,
        inbox,
        watcher: None,
        settings,
        must_read: true,
        is_indexing: true,
        next_draw: now,
        next_retry: now,
        save_at: None,
    };
    loop {
        let pause = owner.work()?.min(watchdog.feed());
        match messages.recv_timeout(if waiting.is_empty() { pause } else { Duration::ZERO }) {
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
            first => waiting.extend(first.into_iter().chain(messages.try_iter().take(10_000))),
        }
        for message in waiting.drain(..) {
            if let Message::Stop = message {
                owner.service.advance(Duration::ZERO);
                return Ok(());
            }
            owner.take(message);
            watchdog.feed();
        }
    }
}

impl Owner<'_> {
    fn take(&mut self, message: Message) {
        match message {
            Message::Request(request, reply) => {
                // Whoever has just committed expects to see it, even if the event is still on its way.
                if self.service.progress().commits <= FEW_COMMITS {
                    self.read();
                }
                let was_map_stale = self.service.is_map_stale();
                let _ = reply.send(self.service.answer(&request));
                // The command's next request, such as a verdict's commit, should not wait for a map.
                if !was_map_stale {
                    self.next_draw = self.next_draw.max(Instant::now() + SHORTEST_REDRAW_GAP);
                }
                self.must_read |= !self.service.progress().is_read();
                self.save_at = Some(Instant::now() + SAVE_AFTER);
            }
            Message::Hint(hint) => {
                self.service.hint(hint);
                self.must_read = true;
            }
            Message::Incident(alert) => self.service.incident(alert),
            Message::Contacted(contact) => {
                let _ = self.service.contacted(contact);
                self.must_read = true;
            }
            Message::Beat(reply) => {
                self.read();
                let _ = reply.send(self.service.draw().heartbeat());
            }
            Message::Reload => {
                let mut options = self.service.home().options.clone();
                options.bridge = Some(self.service.home().bridge.clone());
                tracing::info!("reloading the settings");
                self.service.reload(Home::find(&options));
                self.must_read = true;
            }
            Message::Stop => {}
        }
    }

    fn read(&mut self) {
        let was_backlogged = self.service.progress().commits > 0;
        let progress = self.service.advance(STEP);
        match (was_backlogged, progress.commits) {
            (false, left @ 2..) => tracing::info!("reading history: {left} commits to go"),
            (true, 0) => {
                tracing::info!("history is read");
                self.save_at = Some(Instant::now() + SAVE_AFTER);
            }
            _ => {}
        }
        self.must_read |= !progress.is_read();
    }

    fn watch(&mut self) {
        let home = self.service.home().clone();
        if self.settings.borrow().settings != home.settings {
            self.settings.send_replace(home.clone());
            self.watcher = None;
        }
        let watcher = self.watcher.take().map_or_else(|| Watcher::new(&home, self.inbox.clone()), Ok);
        let updated = watcher.and_then(|watcher| self.watcher.insert(watcher).update(&home));
        if self.service.watch_over(AlertKind::Watch, "Changes are noticed late", updated) == Some(true) {
            self.service.hint(Hint::WorkTree);
        }
    }

    /// Does one step, and gives how long there is until the next.
    fn work(&mut self) -> Result<Duration> {
        if self.service.is_troubled() && Instant::now() >= self.next_retry {
            self.next_retry = Instant::now() + TROUBLE_RETRY;
            self.service.hint(Hint::WorkTree);
            self.must_read = true;
        }
        if std::mem::take(&mut self.must_read) {
            self.watch();
            self.read();
        }
        // Like the map, the index waits for a command's next request. A search tends it by itself.
        if self.is_indexing || Instant::now() >= self.next_draw {
            self.is_indexing = self.service.tend_index();
        }
        if self.service.is_map_stale() && Instant::now() >= self.next_draw {
            let started = Instant::now();
            self.service.draw();
            tracing::debug!("drew the map in {} µs", started.elapsed().as_micros());
            self.save_at.get_or_insert(Instant::now() + SAVE_AFTER);
            // However large the bridge, drawing takes a small share of the time.
            self.next_draw = Instant::now()
                + SHORTEST_REDRAW_GAP.max(started.elapsed() * if self.must_read { 20 } else { 4 });
        }
        if self.save_at.take_if(|due| Instant::now() >= *due).is_some() {
            self.service.rest()?;
        }
        let until = |due: Instant| due.saturating_duration_since(Instant::now());
        let pauses = [
            (self.must_read, Duration::ZERO),
            (self.save_at.is_some(), self.save_at.map_or(LONGEST_WAIT, until)),
            (self.is_indexing, INDEX_POLL),
            (self.service.is_map_stale(), until(self.next_draw)),
            (self.service.is_troubled(), until(self.next_retry)),
        ];
        let applying = pauses.into_iter().filter(|(applies, _)| *applies);
        Ok(applying.map(|(_, pause)| pause).min().unwrap_or(LONGEST_WAIT))
    }
}
