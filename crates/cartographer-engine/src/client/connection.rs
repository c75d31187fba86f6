//! Reaches the service: over the socket if the daemon runs, else in this process.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use cartographer_core::base::text::count;
use cartographer_core::base::{Error, Explain, Result};
use serde::de::DeserializeOwned;

use crate::os::home::Home;
use crate::os::progress::Progress;
use crate::os::socket;
use crate::parts::remote::{Contact, fetch};
use crate::service::Service;
use crate::service::protocol::{Circumstances, Request, Response, TEST_FETCH, VERSION_REMEDY};

const STEP: Duration = Duration::from_millis(400);
/// How long the daemon may be silent before the user is told.
const SILENCE: Duration = Duration::from_secs(1);
const ANSWER_LIMIT: Duration = Duration::from_secs(120);

/// What a caller may want to show while it waits.
#[derive(Clone, Copy, Debug)]
pub enum Waiting {
    /// Another command has the catalog.
    ForLock,
    /// The daemon, which has this process id, is slow to answer.
    ForDaemon(Option<u32>),
    /// The sources are being read.
    ForReading(Progress),
}

pub(super) struct Connection {
    pub(super) home: Home,
    local: Option<Service>,
    suspended: Option<Service>,
    /// How long to read what is new before answering; `None` is to the end.
    patience: Option<Duration>,
    pub(super) on_wait: Box<dyn FnMut(Waiting)>,
    /// Those of the last answer.
    circumstances: Circumstances,
}

impl Connection {
    pub(super) fn new(home: Home, patience: Option<Duration>, on_wait: Box<dyn FnMut(Waiting)>) -> Self {
        Self {
            home,
            local: None,
            suspended: None,
            patience,
            on_wait,
            circumstances: Circumstances::default(),
        }
    }

    pub(super) fn caveats(&self) -> Vec<String> {
        let Circumstances { unread, settings, fault } = &self.circumstances;
        let with_fix = |what: &str, remedy: &str| format!("{what}\n  fix: {remedy}");
        let broken_file = |error: &Error| {
            with_fix(&format!("the bridge's last good settings stay in force: {error}"), &error.remedy)
        };
        let backlog = count(unread.commits, "commit");
        let other_settings = with_fix(
            "the daemon answered under its own settings, which differ from these",
            "put them in your settings file, then `systemctl --user reload automapd` or send it SIGHUP",
        );
        let caveats = [
            fault.as_ref().map(|fault| with_fix(&fault.message, &fault.remedy)),
            self.home.bridge_file_error.as_ref().map(broken_file),
            (unread.commits > 0).then(|| format!("{backlog} still to be read, so this may be incomplete")),
            settings.filter(|digest| *digest != self.home.settings_digest).map(|_| other_settings),
        ];
        caveats.into_iter().flatten().collect()
    }

    pub(super) fn unread(&self) -> Progress {
        self.circumstances.unread
    }

    /// Lets go of the catalog, if this process has it, after drawing what has changed.
    pub(super) fn release(&mut self) {
        if let Some(mut service) =
            self.local.take().filter(|service| service.is_map_stale() && self.patience.is_none())
        {
            service.draw();
        }
    }

    /// Lets go of the catalog when more is about to change.
    pub(super) fn release_without_drawing(&mut self) {
        self.local = None;
    }

    /// The same for a moment, after which the catalog need not be loaded again if nobody else has had it.
    pub(super) fn suspend(&mut self) {
        self.suspended = self.local.take().and_then(Service::suspend);
    }

    /// Fetches as the daemon would, with its environment; without one, as this process would.
    pub(super) fn test_fetch(&mut self) -> Result<Contact> {
        self.refuse_if_stopped()?;
        match socket::connect(&self.home) {
            Some(stream) => {
                self.decode(&ask(stream, TEST_FETCH).explain("the daemon did not answer", "restart it")?)
            }
            None => Ok(fetch(&self.home)),
        }
    }

    pub(super) fn exchange<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T> {
        let line = request.line()?;
        let started = Instant::now();
        let response = loop {
            if let Some(service) = &mut self.local {
                break service.answer(line.as_bytes());
            }
            self.refuse_if_stopped()?;
            match self.ask_daemon(&line) {
                Some(Ok(response)) => break response,
                // It stopped meanwhile.
                Some(Err(error))
                    if error.kind() != std::io::ErrorKind::WouldBlock
                        && request.is_repeatable()
                        && started.elapsed() < ANSWER_LIMIT => {}
                Some(Err(error)) => {
                    return Err(error).explain(
                        "the daemon did not answer",
                        "see `automap log` for what was done, and restart the daemon",
                    );
                }
                None => self.open_locally(request)?,
            }
            if self.local.is_none() {
                if started.elapsed() > Duration::from_secs(2) {
                    (self.on_wait)(Waiting::ForLock);
                }
                std::thread::sleep(Duration::from_millis(5));
            }
        };
        self.decode(&response)
    }

    /// Asked before a request is sent, which the daemon would otherwise carry out whenever it goes on.
    fn refuse_if_stopped(&self) -> Result<()> {
        socket::stopped_daemon(&self.home).map_or(Ok(()), |pid| {
            Err(Error::new(
                "the daemon has been stopped by a signal, and still holds the catalog",
                format!("let it go on with `kill -CONT {pid}`, then try again"),
            ))
        })
    }

    /// `None` without a daemon. Connecting and writing can block as well as reading, hence the thread.
    fn ask_daemon(&mut self, line: &str) -> Option<std::io::Result<Vec<u8>>> {
        let Self { home, on_wait, .. } = self;
        let home = &*home;
        let (sender, answer) = mpsc::channel();
        std::thread::scope(|scope| {
            scope.spawn(move || sender.send(socket::connect(home).map(|stream| ask(stream, line))));
            answer.recv_timeout(SILENCE).unwrap_or_else(|_| {
                on_wait(Waiting::ForDaemon(socket::daemon_pid(home)));
                answer.recv().ok()?
            })
        })
    }

    fn decode<T: DeserializeOwned>(&mut self, response: &[u8]) -> Result<T> {
        let response: Response<T> = serde_json::from_slice(response)
            .explain("the daemon's answer is not understood", VERSION_REMEDY)?;
        self.circumstances = response.circumstances;
        response.result
    }

    /// A scan does its own reading.
    fn open_locally(&mut self, request: &Request) -> Result<()> {
        self.local = match self.suspended.take().and_then(Service::resume) {
            None => Service::try_open(&self.home, false)?,
            resumed => resumed,
        };
        if let Some(service) = self.local.as_mut().filter(|_| !matches!(request, Request::scan { .. })) {
            let mut progress = service.advance(self.patience.unwrap_or(STEP));
            while !progress.is_read() && self.patience.is_none() {
                (self.on_wait)(Waiting::ForReading(progress));
                progress = service.advance(STEP);
            }
            while matches!(request, Request::search { .. }) && service.await_index() {
                (self.on_wait)(Waiting::ForReading(service.progress()));
            }
            (self.on_wait)(Waiting::ForReading(Progress::default()));
        }
        Ok(())
    }
}

fn ask(mut stream: UnixStream, request: &str) -> std::io::Result<Vec<u8>> {
    stream.set_read_timeout(Some(ANSWER_LIMIT))?;
    stream.set_write_timeout(Some(ANSWER_LIMIT))?;
    stream.write_all(format!("{request}\n").as_bytes())?;
    let mut response = Vec::new();
    BufReader::with_capacity(256 << 10, stream).read_until(b'\n', &mut response)?;
    if response.ends_with(b"\n") { Ok(response) } else { Err(std::io::ErrorKind::UnexpectedEof.into()) }
}
