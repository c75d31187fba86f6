//! `automap log`.

use std::time::Duration;

use cartographer_core::base::Result;
use cartographer_core::base::time::{DAY, Direction};
use cartographer_engine::{LogPosition, SessionLog, now};
use clap::Args;
use jiff::Timestamp;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::filters::when;
use crate::ui::output::{Exit, print, say};

const FOLLOW_INTERVAL: Duration = Duration::from_millis(200);

/// Print the session log
#[derive(Args)]
pub(crate) struct LogArgs {
    /// Keep printing entries as they come; with --json, one a line
    #[arg(long, short)]
    follow: bool,
    /// From a date, or a duration such as 2h, on
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
}

impl Run for LogArgs {
    const GROUP: Group = Group::Station;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (options, out) = (&context.options, context.out);
        let since = self.since.as_deref().map(|since| when(since, Direction::Past)).transpose()?;
        // Any request makes the service take in what is new.
        let log = crate::ui::connect::with_client(options, |client| {
            client.skips().map(|_| SessionLog::at(&client.home().state))
        })?;
        // Following begins with the last day, like `tail`, rather than with all there is.
        let since = since
            .or(self.follow.then(|| Timestamp::from_second(now().as_second() - DAY).unwrap_or_default()));
        let mut position = since.map(LogPosition::start_of_day).unwrap_or_default();
        let mut is_open = true;
        let mut separator = "";
        let is_array = out.json && !self.follow;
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
            is_open &= self.follow;
            std::thread::sleep(if is_open { FOLLOW_INTERVAL } else { Duration::ZERO });
        }
        print(if is_array { "]\n" } else { "" });
        Ok(Exit::Success)
    }
}
