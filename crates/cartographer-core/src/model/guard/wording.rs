//! A guard in words, and as flags.

use std::fmt;

use super::{Guard, Needs, Response, Target};
use crate::base::text::quoted;

fn any_of(list: &[String]) -> String {
    let wanted: Vec<String> =
        list.iter().filter(|entry| !entry.starts_with('!')).map(|entry| format!("`{entry}`")).collect();
    let excluded: String =
        list.iter().filter_map(|entry| Some(format!(" but not `{}`", entry.strip_prefix('!')?))).collect();
    if wanted.is_empty() && !excluded.is_empty() {
        format!("any{excluded}")
    } else {
        wanted.join(" or ") + &excluded
    }
}

impl fmt::Display for Needs {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts =
            [("run", &self.run), ("edit", &self.edit)].into_iter().filter(|(_, list)| !list.is_empty());
        out.write_str(
            &parts.map(|(verb, list)| format!("{verb} {}", any_of(list))).collect::<Vec<_>>().join(", or "),
        )
    }
}

impl Guard {
    /// The flag that gives it, quoted for a shell.
    pub fn flag(&self) -> String {
        match self.as_short() {
            Some((kind, value)) => format!("--{kind} {}", quoted(value)),
            None => format!("--guard {}", quoted(&self.to_json().to_string())),
        }
    }

    /// What it looks for.
    pub(crate) fn subject(&self) -> String {
        let pattern = self.pattern.iter().map(|pattern| format!("/{pattern}/"));
        let listed = if matches!(self.on, Target::Write | Target::Read) { &self.paths } else { &self.words };
        let parts = [any_of(listed)]
            .into_iter()
            .filter(|words| !words.is_empty() && self.on != Target::Message)
            .chain(pattern);
        let subject = parts
            .reduce(|words, pattern| format!("{words} with {pattern}"))
            .unwrap_or_else(|| "anything".into());
        self.without.iter().fold(subject, |subject, option| format!("{subject} without `{option}`"))
    }

    /// What an agent did that broke it, in the past tense.
    pub(crate) fn deed(&self) -> String {
        let subject = self.subject();
        match (self.on, &self.needs) {
            (Target::Done, Some(needs)) => format!("finished, and did not {needs}"),
            (Target::Done, None) => "finished".into(),
            (Target::Command, Some(needs)) => format!("ran {subject}, and did not first {needs}"),
            (Target::Command, None) => format!("ran {subject}"),
            (Target::Write, _) => format!("wrote to {subject}"),
            (Target::Read, _) => format!("read {subject}"),
            (Target::Text, _) => format!("added {subject}"),
            (Target::Message, _) => format!("published {subject}"),
            (Target::Tool, _) => format!("used the tool {subject}"),
            (Target::Reply, _) => format!("answered {subject}"),
        }
    }
}

impl fmt::Display for Guard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = self.subject();
        let verb = match self.on {
            Target::Command | Target::Done => "run",
            Target::Write => "touch",
            Target::Read => "read",
            Target::Text => "write",
            Target::Message => "publish",
            Target::Tool => "use the tool",
            Target::Reply => "answer",
        };
        match (self.on, &self.needs, &self.phrase) {
            (_, _, Some(phrase)) => write!(out, "retires \"{phrase}\"")?,
            (Target::Done, Some(needs), _) => write!(out, "{needs} before finishing")?,
            (Target::Done, None, _) => write!(out, "check the work before finishing")?,
            (_, Some(needs), _) => write!(out, "{needs} before {subject}")?,
            _ => write!(out, "never {verb} {subject}")?,
        }
        let place = if self.is_duty() { "after editing" } else { "in" };
        let commands = if self.on == Target::Message { &self.words[..] } else { &[] };
        let paths = if matches!(self.on, Target::Write | Target::Read) { &[] } else { &self.paths[..] };
        for (label, list) in [("through", commands), (place, paths), ("on the branch", &self.branch)] {
            if !list.is_empty() {
                write!(out, " {label} {}", any_of(list))?;
            }
        }
        self.unless.iter().try_for_each(|unless| write!(out, " unless /{unless}/"))?;
        out.write_str(match self.action {
            Response::Refuse => "",
            Response::Ask => " without asking",
            Response::Warn => " (a warning)",
        })
    }
}
