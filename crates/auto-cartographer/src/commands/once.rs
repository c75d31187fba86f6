//! `automap once`.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use cartographer_core::base::time::Direction;
use cartographer_core::base::{Error, Result};
use cartographer_core::model::ledger::Via;
use cartographer_core::model::once::{Record, State};
use cartographer_engine::{Claim, Home, KeyName, Once, Run, Standing, fetch_and_deliver, now};
use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use crate::commands::{self, Group};
use crate::ui::connect::Context;
use crate::ui::filters::when;
use crate::ui::output::{Exit, Output, joined, remark, report_error, rows, say};
use crate::ui::recording::via;

/// A shell's codes for a command that was ended by SIGHUP, SIGINT, SIGKILL or SIGTERM, and `timeout`'s.
const KILLED: [i32; 5] = [129, 130, 137, 143, 124];
const CANNOT_RUN: u8 = 127;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Settlement {
    Done,
    Again,
}

/// Run a command unless any station has done so under this key
#[derive(Args)]
pub(crate) struct OnceArgs {
    /// Any name for the action, the same on every station
    #[arg(required_unless_present_any = ["list", "id"])]
    key: Option<String>,
    /// What to run, after `--`. Without it: exit 0 if the key is done, else 1
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    /// Let the key expire: a duration such as 24h, or a date
    #[arg(long = "for", value_name = "WHEN", requires = "command")]
    lasts: Option<String>,
    /// If the remote is out of reach, claim the key on this station alone
    #[arg(long, requires = "command")]
    local: bool,
    /// For the operator: `done` if the action has happened, `again` to let it be run
    #[arg(long, value_name = "HOW", conflicts_with = "command")]
    settle: Option<Settlement>,
    /// With --settle: name the key by its id, where it is not shown in full
    #[arg(long, requires = "settle", conflicts_with_all = ["key", "list"])]
    id: Option<String>,
    /// List the keys
    #[arg(long, conflicts_with_all = ["key", "command", "settle"])]
    list: bool,
}

/// The answer about a key, for `--json` and MCP alike.
pub(crate) fn answer(key: &str, standing: &Standing) -> Value {
    let unclaimed = json!({"key": cartographer_core::base::text::clean_line(key), "state": State::Free});
    let record = standing.record.as_ref();
    joined(
        record.map_or(unclaimed, |record| json!(record)),
        &json!({"done": is_done(record), "offline": standing.offline}),
    )
}

fn is_done(record: Option<&Record>) -> bool {
    record.is_some_and(|record| record.state == State::Done)
}

fn report(key: &str, standing: &Standing, out: Output) {
    standing.offline.iter().for_each(|cause| {
        remark(&format!(
            "note: the remote could not be asked, so this is only what this station knows: {cause}"
        ))
    });
    out.report(&answer(key, standing), |_| {
        say!(
            "{}.",
            standing
                .record
                .as_ref()
                .map_or("That key has not been run".into(), |record| record.summary(now()))
        );
    });
}

fn carry_out(run: Run<'_>, key: &str, words: &[OsString], out: Output) -> Exit {
    let (state, code) = match Command::new(&words[0]).args(&words[1..]).status() {
        Ok(status) => match status.code() {
            Some(0) => (State::Done, 0),
            Some(code) => (if KILLED.contains(&code) { State::Doubt } else { State::Free }, code as u8),
            None => (State::Doubt, 128 + status.signal().unwrap_or(0) as u8),
        },
        Err(cause) => {
            report_error(&Error::new(
                format!("cannot run {}: {cause}", words[0].display()),
                "check the command; the key is still free",
            ));
            (State::Free, CANNOT_RUN)
        }
    };
    // The command has run, so its exit code stands whatever happens now.
    match run.finish(state) {
        Ok(standing) => {
            standing.offline.iter().for_each(|cause| {
                remark(&format!(
                    "note: the other stations learn of this at the next tick or `automap sync`: {cause}"
                ))
            });
            let doubt = standing.record.iter().filter(|record| record.state == State::Doubt);
            doubt.for_each(|record| report_error(&Error::new(record.summary(now()), record.remedy())));
            out.report(&joined(answer(key, &standing), &json!({"ran": true})), |_| {});
        }
        Err(error) => report_error(&error),
    }
    Exit::OfCommand(code)
}

impl commands::Run for OnceArgs {
    const GROUP: Group = Group::Fleet;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (options, out) = (&context.options, context.out);
        let home = Home::find(options)?;
        let once = Once::open(&home)?;
        let name = self.id.as_deref().map(KeyName::Id).or(self.key.as_deref().map(KeyName::Key));
        if let Some((settlement, name)) = self.settle.zip(name) {
            if via() == Via::Agent {
                return Err(Error::for_operator("settle a key"));
            }
            report(
                self.key.as_deref().unwrap_or(""),
                &once.settle(name, settlement == Settlement::Done)?,
                out,
            );
            return Ok(Exit::Success);
        }
        let Some(key) = &self.key else {
            fetch_and_deliver(&home)
                .problem()
                .into_iter()
                .for_each(|cause| remark(&format!("note: the remote could not be asked: {cause}")));
            out.report(&once.list(), |records| {
                rows(records, "No key has been run.", |it| format!("{:<8} {}", it.state, it.summary(now())))
            });
            return Ok(Exit::Success);
        };
        if self.command.is_empty() {
            let standing = once.look(key)?;
            report(key, &standing, out);
            return Ok(Exit::failure_if(!is_done(standing.record.as_ref())));
        }
        let until = self.lasts.as_deref().map(|text| when(text, Direction::Future)).transpose()?;
        if until.is_some_and(|until| until <= now()) {
            return Err(Error::usage("--for names a time that has passed", "give a duration such as 24h"));
        }
        match once.claim(key, until, self.local)? {
            Claim::Granted(run) => Ok(carry_out(*run, key, &self.command, out)),
            Claim::Refused(record) if record.state == State::Done => {
                remark(&format!("Not run again: {}.", record.summary(now())));
                out.report(&joined(json!(record), &json!({"done": true, "ran": false})), |_| {});
                Ok(Exit::Success)
            }
            Claim::Refused(record) => {
                let wait = if record.state == State::Running {
                    "ask again later; if that run is dead, "
                } else {
                    ""
                };
                Err(Error::new(
                    format!("nothing was run: {}", record.summary(now())),
                    format!("{wait}{}", record.remedy()),
                ))
            }
        }
    }
}
