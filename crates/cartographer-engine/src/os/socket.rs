//! Where the daemon listens, and who it is.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use cartographer_core::base::{Error, Explain, Result};

use crate::os::files;
use crate::os::home::Home;

const SOCKET: &str = "daemon.sock";
const PID_FILE: &str = "daemon.pid";
/// The shortest limit on a socket's path among the supported systems.
const LONGEST_PATH: usize = 100;

/// A deep state folder is reached through a descriptor, since a socket's path has a limit.
fn at_socket<T>(home: &Home, open: impl Fn(&Path) -> std::io::Result<T>) -> std::io::Result<T> {
    let path = home.state.join(SOCKET);
    if path.as_os_str().len() <= LONGEST_PATH {
        return open(&path);
    }
    let folder = File::open(&home.state)?;
    open(&PathBuf::from(format!("/proc/self/fd/{}/{SOCKET}", folder.as_raw_fd())))
}

pub(crate) fn connect(home: &Home) -> Option<UnixStream> {
    at_socket(home, |path| UnixStream::connect(path)).ok()
}

/// The process id that the last daemon wrote down.
pub(crate) fn daemon_pid(home: &Home) -> Option<u32> {
    std::fs::read_to_string(home.state.join(PID_FILE)).ok()?.trim().parse().ok()
}

/// The daemon's process id, if a signal has stopped it. Only Linux tells.
pub(crate) fn stopped_daemon(home: &Home) -> Option<u32> {
    let pid = daemon_pid(home)?;
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    // The id of a daemon that has ended may be another process's by now.
    let is_daemon = || matches!(files::lock(&home.state.join(PID_FILE), Duration::ZERO), Ok(None));
    (status.lines().any(|line| line.starts_with("State:\tT")) && is_daemon()).then_some(pid)
}

/// Whether a daemon answers on this bridge's socket.
pub fn is_daemon_running(home: &Home) -> bool {
    connect(home).is_some()
}

/// The right to be this bridge's daemon.
pub struct DaemonLock {
    _locks: Vec<File>,
    socket: PathBuf,
}

impl DaemonLock {
    /// Takes the lock and binds the socket, or says which daemon has them.
    pub fn take(home: &Home) -> Result<(Self, UnixListener)> {
        home.prepare_state()?;
        // The lock in the repository also stops a daemon with another state folder, but a
        // read-only bridge cannot have one.
        let own = home.state.join(PID_FILE);
        let shared = home.git_dir.join("automapd.pid");
        let mut locks = Vec::new();
        for path in [own.clone(), shared] {
            match files::lock(&path, Duration::from_millis(200)) {
                Ok(Some(mut lock)) => {
                    let _ = lock.set_len(0).and_then(|()| write!(lock, "{}", std::process::id()));
                    locks.push(lock);
                }
                Ok(None) => {
                    let mut pid = String::new();
                    let _ = File::open(&path).and_then(|file| file.take(16).read_to_string(&mut pid));
                    let pid = pid.trim().parse::<u32>().map_or("unknown".into(), |pid| pid.to_string());
                    return Err(Error::new(
                        format!("a daemon is already running on this bridge, with pid {pid}"),
                        "stop it first: `systemctl --user stop automapd`, or kill that process",
                    ));
                }
                Err(error) if path == own => return Err(error),
                Err(_) => {}
            }
        }
        let socket = home.state.join(SOCKET);
        files::remove(&socket)?;
        let listener = at_socket(home, |path| UnixListener::bind(path)).explain(
            format!("cannot listen on {}", socket.display()),
            "use a shorter --state-dir on a local disk",
        )?;
        Ok((Self { _locks: locks, socket }, listener))
    }
}

impl Drop for DaemonLock {
    fn drop(&mut self) {
        let _ = files::remove(&self.socket);
    }
}
