//! Runs another program within a time limit and a limit on its output.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use rustix::termios;

/// A program is ended once it has printed more than this on either stream.
const MOST_OUTPUT_BYTES: u64 = 4 << 20;
/// Short, since a program can print megabytes between two looks at its output.
const LONGEST_SLEEP: Duration = Duration::from_millis(10);
/// How long a program has to clean up. On SIGTERM git removes its lock files.
const GRACE: Duration = Duration::from_millis(100);

static CANCELLED: AtomicBool = AtomicBool::new(false);

/// Ends every program that this process is waiting for, so that it can stop.
pub fn cancel_running_programs() {
    CANCELLED.store(true, Ordering::Relaxed);
}

/// How a run ended. As text, it follows the program's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Succeeded,
    Failed,
    TimedOut(Duration),
    TooMuchOutput,
    Cancelled,
}

impl std::fmt::Display for Ending {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Succeeded => write!(out, "succeeded"),
            Self::Failed => write!(out, "reported a failure"),
            Self::TimedOut(limit) => write!(out, "ran past the limit of {} s", limit.as_secs()),
            Self::TooMuchOutput => write!(out, "printed more than {} MiB", MOST_OUTPUT_BYTES >> 20),
            Self::Cancelled => write!(out, "was ended because automap is stopping"),
        }
    }
}

/// A run that has ended, and what it printed.
pub(crate) struct Finished {
    pub(crate) ending: Ending,
    pub(crate) output: Vec<u8>,
    pub(crate) errors: Vec<u8>,
}

/// Runs `command` with `input` on its standard input; with none, that stays as the caller set it.
/// At a limit, all that the program has started is ended with it.
/// It has no terminal, so a question such as one for a passphrase fails at once.
pub(crate) fn run(command: &mut Command, input: Option<String>, limit: Duration) -> io::Result<Finished> {
    let streams = prepare(command)?;
    // In a mere process group of its own, a program that reads the terminal would be stopped for good.
    #[expect(unsafe_code, reason = "std has no stable way to start a session")]
    // SAFETY: `setsid` is one system call, which allocates nothing and takes no lock.
    unsafe {
        command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?))
    };
    if input.is_some() {
        command.stdin(Stdio::piped());
    }
    let mut child = command.spawn()?;
    if let Some((mut pipe, input)) = child.stdin.take().zip(input) {
        // Never joined, and its failure is no fault: a program may ignore its input.
        std::thread::spawn(move || pipe.write_all(input.as_bytes()));
    }
    let ending = wait(&mut child, &streams, limit);
    if !matches!(ending, Ok(Ending::Succeeded | Ending::Failed)) {
        let group = Pid::from_child(&child);
        if !matches!(ending, Ok(Ending::TooMuchOutput)) && kill_process_group(group, Signal::TERM).is_ok() {
            std::thread::sleep(GRACE);
        }
        let _ = kill_process_group(group, Signal::KILL);
        child.wait()?;
    }
    Ok(Finished { ending: ending?, output: contents(&streams[0])?, errors: contents(&streams[1])? })
}

/// Runs `command` where it can ask the user. They are there to interrupt it, so it has no time limit.
pub(crate) fn run_at_terminal(command: &mut Command) -> io::Result<Finished> {
    let streams = prepare(command)?;
    let ending = if command.status()?.success() { Ending::Succeeded } else { Ending::Failed };
    Ok(Finished { ending, output: contents(&streams[0])?, errors: contents(&streams[1])? })
}

/// The terminal on standard input, if the user is typing to this process.
pub(crate) fn terminal() -> Option<PathBuf> {
    let is_in_front = termios::tcgetpgrp(io::stdin()) == Ok(rustix::process::getpgrp());
    let name = termios::ttyname(io::stdin(), Vec::new()).ok().filter(|_| is_in_front)?;
    name.into_string().ok().map(PathBuf::from)
}

/// Gives the files that take the two streams of output.
fn prepare(command: &mut Command) -> io::Result<[File; 2]> {
    // Files, since a pipe would break under any daemon that the program leaves behind.
    let streams = [tempfile::tempfile()?, tempfile::tempfile()?];
    command.stdout(streams[0].try_clone()?).stderr(streams[1].try_clone()?);
    // Only the daemon itself may speak to its service manager.
    command.env_remove("NOTIFY_SOCKET");
    Ok(streams)
}

fn wait(child: &mut Child, streams: &[File], limit: Duration) -> io::Result<Ending> {
    let started = Instant::now();
    loop {
        let status = child.try_wait()?;
        for stream in streams {
            if stream.metadata()?.len() > MOST_OUTPUT_BYTES {
                return Ok(Ending::TooMuchOutput);
            }
        }
        match status {
            Some(status) if status.success() => return Ok(Ending::Succeeded),
            Some(_) => return Ok(Ending::Failed),
            None if CANCELLED.load(Ordering::Relaxed) => return Ok(Ending::Cancelled),
            None if started.elapsed() >= limit => return Ok(Ending::TimedOut(limit)),
            None => {
                std::thread::sleep((started.elapsed() / 8).clamp(Duration::from_millis(1), LONGEST_SLEEP))
            }
        }
    }
}

fn contents(file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; file.metadata()?.len().min(MOST_OUTPUT_BYTES) as usize];
    file.read_exact_at(&mut bytes, 0)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    const AMPLE: Duration = Duration::from_secs(120);

    fn shell(script: &str, input: &str, limit: Duration) -> Finished {
        run(Command::new("sh").args(["-c", script]), Some(input.to_owned()), limit).unwrap()
    }

    #[test]
    fn input_goes_in_and_both_streams_come_out() {
        let input = "tide ".repeat(100_000);
        let finished = shell("cat; echo low >&2; exit 3", &input, AMPLE);
        assert_eq!((finished.ending, finished.errors.as_slice()), (Ending::Failed, &b"low\n"[..]));
        assert!(finished.output == input.as_bytes());
        assert_eq!(shell("true", &input, AMPLE).ending, Ending::Succeeded);
    }

    #[test]
    fn endless_output_is_cut_off() {
        for script in ["yes", "yes >&2"] {
            let finished = shell(script, "", AMPLE);
            assert_eq!(finished.ending, Ending::TooMuchOutput);
            assert_eq!((finished.output.len() + finished.errors.len()) as u64, MOST_OUTPUT_BYTES);
        }
    }

    #[test]
    fn the_time_limit_ends_the_program_and_its_children() {
        let (mut ours, theirs) = std::os::unix::net::UnixStream::pair().unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", "trap '' TERM; exec 3<&0; sleep 600 & wait"]);
        command.stdin(std::os::fd::OwnedFd::from(theirs));
        let limit = Duration::from_millis(200);
        assert_eq!(run(&mut command, None, limit).unwrap().ending, Ending::TimedOut(limit));
        drop(command);
        ours.set_read_timeout(Some(AMPLE)).unwrap();
        assert_eq!(io::Read::read(&mut ours, &mut [0]).unwrap(), 0, "nothing holds the other end");
    }
}
