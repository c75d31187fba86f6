//! All that the programs print, and the one way in which they report an error.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use cartographer_core::base::text::{inert, masked, quoted};
use cartographer_core::base::{Error, Result};
use serde::Serialize;
use serde_json::Value;

/// How a command that ran to its end went.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Exit {
    Success,
    FoundProblem,
    /// The code of a command that was run for the user.
    OfCommand(u8),
}

impl Exit {
    pub(crate) fn failure_if(has_problem: bool) -> Self {
        if has_problem { Self::FoundProblem } else { Self::Success }
    }
}

macro_rules! say {
    ($($format:tt)*) => { $crate::ui::output::print(&(format!($($format)*) + "\n")) };
}
pub(crate) use say;

/// A closed pipe is the reader's choice: the command still finishes what it has begun.
pub(crate) fn print(text: &str) -> bool {
    let mut out = std::io::stdout().lock();
    out.write_all(inert(text).as_bytes()).and_then(|()| out.flush()).is_ok()
}

pub(crate) fn remark(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", masked(text));
}

pub(crate) fn report_error(error: &Error) {
    remark(&format!("error: {}\n  fix: {}", error.message, error.remedy));
}

/// Adds the command to pass on, where only the operator may run it. Its folder can decide the bridge and a scope.
fn with_operators_command(mut error: Error) -> Error {
    if error.needs_operator {
        let folder =
            std::env::current_dir().map(|folder| format!("cd {} && ", quoted(&folder.to_string_lossy())));
        let words: Vec<String> = std::env::args_os().map(|word| quoted(&word.to_string_lossy())).collect();
        error.remedy += &format!(":\n    {}{}", folder.unwrap_or_default(), words.join(" "));
    }
    error
}

pub(crate) fn finish(result: Result<Exit>) -> ExitCode {
    match result {
        Ok(Exit::Success) => ExitCode::SUCCESS,
        Ok(Exit::FoundProblem) => ExitCode::FAILURE,
        Ok(Exit::OfCommand(code)) => ExitCode::from(code),
        Err(error) => {
            let code = if error.usage { 2 } else { 1 };
            report_error(&with_operators_command(error));
            ExitCode::from(code)
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub(crate) json: bool,
}

impl Output {
    /// Says something on the way, where it does not spoil the JSON.
    pub(crate) fn tell(self, text: &str) {
        if self.json { remark(text) } else { _ = say!("{text}") }
    }

    /// Prints `value` as JSON if that was asked for, and else lets `in_words` say it.
    pub(crate) fn report<T: Serialize + ?Sized>(self, value: &T, in_words: impl FnOnce(&T)) {
        if !self.json {
            return in_words(value);
        }
        let json = if std::io::stdout().is_terminal() {
            serde_json::to_string_pretty(value)
        } else {
            serde_json::to_string(value)
        };
        print(&(json.unwrap_or_default() + "\n"));
    }
}

/// `value` with the fields of `more`.
pub(crate) fn joined(mut value: Value, more: &Value) -> Value {
    value
        .as_object_mut()
        .zip(more.as_object())
        .into_iter()
        .for_each(|(fields, more)| fields.extend(more.clone()));
    value
}

pub(crate) fn has_terminal() -> bool {
    std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}

fn answer_to(question: &str) -> Option<String> {
    let mut answer = String::new();
    let is_read = has_terminal()
        && print(question)
        && std::io::stdin().read_line(&mut answer).is_ok_and(|length| length > 0);
    is_read.then(|| answer.trim().to_lowercase())
}

/// Asks only at a terminal; without one the answer is no.
pub(crate) fn confirm(question: &str) -> bool {
    answer_to(&format!("{question} [y/N] ")).is_some_and(|answer| ["y", "yes"].contains(&answer.as_str()))
}

/// The same, where Enter means yes.
pub(crate) fn agree(question: &str) -> bool {
    answer_to(&format!("{question} [Y/n] ")).is_some_and(|answer| ["", "y", "yes"].contains(&answer.as_str()))
}

/// Each line of `text`, behind `prefix`.
pub(crate) fn indented(text: &str, prefix: &str) -> String {
    text.lines().map(|line| format!("{prefix}{line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

/// Prints a line for each item, or `empty`.
pub(crate) fn rows<T>(items: &[T], empty: &str, row: impl Fn(&T) -> String) {
    say!(
        "{}",
        if items.is_empty() {
            empty.to_owned()
        } else {
            items.iter().map(row).collect::<Vec<_>>().join("\n")
        }
    );
}
