//! `automap log`.

use std::time::Duration;

use cartographer_core::Result;
use cartographer_core::time::{DAY, Direction};
use cartographer_engine::{LogPosition, Options, SessionLog, now};
use clap::Args;
use jiff::Timestamp;

use crate::filters::when;
use crate::output::{Exit, Output, print, say};

const FOLLOW_INTERVAL: Duration = Duration::from_millis(200);

#[derive(Args)]
pub(crate) struct LogArgs {
    /// Keep printing entries as they come; with --json, one a line
    #[arg(long, short)]
    follow: bool,
    /// From a date, or a duration such as 2h, on
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
}

pub(crate) fn run(options: &Options, args: &LogArgs, out: Output) -> Result<Exit> {
    let since = args.since.as_deref().map(|since| when(since, Direction::Past)).transpose()?;
    // Any request makes the service take in what is new.
    let log = crate::connect::with_client(options, |client| {
        client.skips().map(|_| SessionLog::at(&client.home().state))
    })?;
    // Following begins with the last day, like `tail`, rather than with all there is.
    let since =
        since.or(args.follow.then(|| Timestamp::from_second(now().as_second() - DAY).unwrap_or_default()));
    let mut position = since.map(LogPosition::start_of_day).unwrap_or_default();
    let mut is_open = true;
    let mut separator = "";
    let is_array = out.json && !args.follow;
    print(if is_array { "[" } else { "" });
    while is_open {
        log.read(&mut position, |entry, line| {
            if since.is_none_or(|since| entry.at >= since) {
                is_open &= if is_array {
                    print(&format!("{}{line}", std::mem::replace(&mut separator, ",\n")))
                } else if out.json {
                    say!("{line}")
                } else {
                    say!("{entry}")
                };
            }
        })?;
        is_open &= args.follow;
        std::thread::sleep(if is_open { FOLLOW_INTERVAL } else { Duration::ZERO });
    }
    print(if is_array { "]\n" } else { "" });
    Ok(Exit::Success)
}
