//! Reads the time, memory and processor use of a process.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::{Daemon, Run, Station};

/// How often a scan and its baseline take turns.
pub(crate) const ROUNDS: usize = 3;
/// Long enough for the daemon to have saved and redrawn.
pub(crate) const SETTLING: Duration = Duration::from_secs(5);

/// A number from `/proc/PID/status`.
fn status(pid: u32, key: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
}

/// The seconds that a command takes, and its peak resident megabytes.
pub(crate) fn measure(command: &mut Command) -> (f64, u64) {
    let started = Instant::now();
    let mut peak = 0;
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        peak = status(child.id(), "VmHWM:").unwrap_or(peak);
        std::thread::sleep(
            (started.elapsed() / 100).clamp(Duration::from_micros(200), Duration::from_millis(10)),
        );
    }
    assert!(child.wait().unwrap().success(), "{command:?}");
    (started.elapsed().as_secs_f64(), peak / 1024)
}

pub(crate) fn milliseconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1000.0
}

pub(crate) fn percentile(mut samples: Vec<f64>, percent: usize) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[(samples.len() * percent).div_ceil(100) - 1]
}

pub(crate) fn cpu_seconds(daemon: &Daemon) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", daemon.child.id())).unwrap();
    stat.split(' ').skip(13).take(4).map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / 100.0
}

pub(crate) fn settled_megabytes(daemon: &Daemon) -> u64 {
    std::thread::sleep(SETTLING);
    status(daemon.child.id(), "VmRSS:").unwrap() / 1024
}

/// The median milliseconds of `automap` with these arguments and this input.
pub(crate) fn typical(station: &Station, arguments: &[&str], input: &str) -> f64 {
    let once = || milliseconds(|| drop(Run::of(station.command("automap").args(arguments), input).success()));
    percentile(std::iter::repeat_with(once).take(15).collect(), 50)
}
