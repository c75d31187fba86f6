//! Refuses a guard that could never match, or would match everything.

use regex::{Regex, RegexBuilder};
use serde::Deserialize;
use serde_json::Value;

use super::{Guard, Target};
use crate::base::text::{clean_line, shorten};
use crate::base::{Error, Globs, Result};

const LONGEST_WORDS: usize = 200;
const LONGEST_PATTERN: usize = 1000;
const MOST_ENTRIES: usize = 50;
const LARGEST_PROGRAM: usize = 2 << 20;
const EXAMPLE: &str = r#"write it as in {"on": "command", "words": ["git push"], "action": "ask"}"#;

/// Matching takes linear time, whatever the pattern.
pub(crate) fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).multi_line(true).crlf(true).size_limit(LARGEST_PROGRAM).build()
}

fn is_one_command(words: &str) -> bool {
    let is_operator = |word: &String| {
        word.starts_with(['|', '&', ';', '>', '<']) || word.ends_with(';') || word.contains("&&")
    };
    shlex::split(words).is_some_and(|words| {
        let program = words.iter().find(|word| !word.contains('=') && (*word != "env" || words.len() == 1));
        program.is_some_and(|program| !program.starts_with('-')) && !words.iter().any(is_operator)
    })
}

impl Target {
    /// The fields of which it needs one, and the others that it takes.
    fn fields(self) -> (&'static [&'static str], &'static [&'static str]) {
        match self {
            Self::Command => (&["words", "pattern"], &["unless", "without", "needs", "paths"]),
            Self::Write | Self::Read => (&["paths"], &["unless"]),
            Self::Text => (&["pattern", "phrase"], &["unless", "paths"]),
            Self::Message => (&["pattern", "unless"], &["words"]),
            Self::Tool => (&["pattern"], &["unless"]),
            Self::Reply => (&["pattern", "unless"], &[]),
            Self::Done => (&[], &["paths", "needs", "unless"]),
        }
    }

    /// Whether a guard on it may have this field.
    pub fn takes(self, field: &str) -> bool {
        let (needed, others) = self.fields();
        needed.contains(&field) || others.contains(&field)
    }
}

impl Guard {
    /// Reads and checks a record.
    pub fn from_json(record: &Value) -> Result<Self> {
        let guard = Self::deserialize(record).map_err(|cause| {
            let is_bad = |(name, value): &(&String, &Value)| {
                let mut alone = serde_json::json!({"on": "command"});
                alone[name] = (*value).clone();
                Self::deserialize(&alone).is_err()
            };
            let field = record
                .as_object()
                .and_then(|fields| fields.iter().find(is_bad))
                .map_or("on", |(name, _)| name);
            Error::usage(
                shorten(&clean_line(&format!("the guard's `{field}` is wrong: {cause}")), 300),
                EXAMPLE,
            )
        })?;
        guard.check().map(|()| guard)
    }

    fn refuse(&self, field: &str, problem: &str, remedy: &str) -> Result<()> {
        let name =
            self.as_short().map_or_else(|| format!("the guard's `{field}`"), |(kind, _)| format!("--{kind}"));
        Err(Error::usage(shorten(&clean_line(&format!("{name} {problem}")), 300), remedy))
    }

    /// The error names the field, and says how to mend it.
    pub fn check(&self) -> Result<()> {
        self.check_fields()?;
        if self.cleaned().as_ref() != Some(self) {
            return self.refuse(
                "pattern",
                "holds private text or what looks like a secret, and every station would get it",
                "describe its shape with a pattern instead",
            );
        }
        let needs = self.needs.clone().unwrap_or_default();
        for (field, list) in [
            ("words", &self.words),
            ("needs.run", &needs.run),
            ("paths", &self.paths),
            ("needs.edit", &needs.edit),
            ("branch", &self.branch),
        ] {
            self.check_list(field, list)?;
        }
        let is_option = |option: &String| option.starts_with('-') && is_one_command(&format!("a {option}"));
        if self.without.as_ref().is_some_and(|option| self.words.is_empty() || !is_option(option)) {
            return self.refuse(
                "without",
                "takes an option of the command in `words`",
                "give one such as -s",
            );
        }
        if self.phrase.as_ref().is_some_and(|phrase| phrase.len() > LONGEST_WORDS || phrase.len() < 2) {
            return self.refuse(
                "phrase",
                "takes 2 to 200 characters, or one symbol",
                "give it the wrong name or words",
            );
        }
        [("pattern", &self.pattern), ("unless", &self.unless)].iter().try_for_each(|(field, pattern)| {
            pattern.as_ref().map_or(Ok(()), |pattern| self.check_pattern(field, pattern))
        })
    }

    /// The part of the check that needs nothing compiled. Without it, an empty record would match everything.
    pub(crate) fn has_its_fields(&self) -> bool {
        self.check_fields().is_ok()
            && self.pattern.as_ref().is_none_or(|pattern| (1..=LONGEST_PATTERN).contains(&pattern.len()))
    }

    /// Without private text, and with secrets masked.
    pub(crate) fn cleaned(&self) -> Option<Self> {
        fn clean_all(value: &mut Value) {
            match value {
                Value::String(text) => *text = crate::base::text::clean(text),
                Value::Array(items) => items.iter_mut().for_each(clean_all),
                Value::Object(fields) => fields.values_mut().for_each(clean_all),
                _ => {}
            }
        }
        let mut record = self.to_json();
        clean_all(&mut record);
        Self::deserialize(record).ok()
    }

    fn check_fields(&self) -> Result<()> {
        let (on, record) = (self.on, self.to_json());
        let (needed, others) = on.fields();
        let given = || record.as_object().into_iter().flat_map(|fields| fields.keys());
        if let Some(field) =
            given().find(|field| !["on", "branch", "action"].contains(&field.as_str()) && !on.takes(field))
        {
            let remedy = format!(
                "leave it out; a `{on}` guard takes {}",
                [needed, others, &["branch", "action"]].concat().join(", ")
            );
            return self.refuse(field, &format!("means nothing with \"on\": \"{on}\""), &remedy);
        }
        match &self.needs {
            _ if !needed.is_empty() && given().all(|field| !needed.contains(&field.as_str())) => self.refuse(
                needed[0],
                "is missing",
                &format!("a `{on}` guard needs `{}`", needed.join("` or `")),
            ),
            Some(needs) if needs.run.is_empty() && needs.edit.is_empty() => {
                self.refuse("needs", "is empty", "give it `run` or `edit`")
            }
            None if on == Target::Command && !self.paths.is_empty() => self.refuse(
                "paths",
                "only says when a command's `needs` are owed",
                "put the glob into `words`, as in \"git add docs/**\"",
            ),
            _ => Ok(()),
        }
    }

    fn check_list(&self, field: &str, list: &[String]) -> Result<()> {
        if list.len() > MOST_ENTRIES
            || list.iter().any(|entry| entry.trim().is_empty() || entry.len() > LONGEST_WORDS)
        {
            return self.refuse(
                field,
                "takes 1 to 200 characters, at most 50 times",
                "give it the words to look for",
            );
        }
        if matches!(field, "words" | "needs.run") {
            let problem = "takes a program and some of its arguments, without pipes, `&&` or open quotes";
            let is_sound = list.iter().all(|words| is_one_command(words));
            return if is_sound {
                Ok(())
            } else {
                self.refuse(field, problem, "give each command by itself, as in 'git push --force'")
            };
        }
        let globs = Globs::try_from(
            list.iter().map(|glob| glob.trim_start_matches('!').to_owned()).collect::<Vec<_>>(),
        );
        globs.map(drop).or_else(|cause| {
            self.refuse(
                field,
                &format!("takes a glob: {cause}"),
                "write it as in .gitignore, such as 'vendor/**'",
            )
        })
    }

    fn check_pattern(&self, field: &str, pattern: &str) -> Result<()> {
        if pattern.len() > LONGEST_PATTERN {
            return self.refuse(
                field,
                "is longer than the limit of 1,000 bytes",
                "split it over several guards",
            );
        }
        match compile(pattern) {
            Err(regex::Error::CompiledTooBig(_)) => {
                self.refuse(field, "is too large once it is compiled", "use smaller counts in {…}")
            }
            Err(cause) => {
                let cause = cause.to_string();
                let cause = cause.lines().last().unwrap_or("").trim_start_matches("error: ");
                self.refuse(
                    field,
                    &format!("is no regular expression: {cause}"),
                    "put a backslash before ( [ and the like; for look-around, use `unless`",
                )
            }
            // With `unless`, a pattern that always matches says that something is required.
            Ok(regex)
                if regex.is_match("")
                    && regex.is_match("a")
                    && (field == "unless" || self.unless.is_none()) =>
            {
                self.refuse(field, "matches every text", "name something that has to be there")
            }
            Ok(_) => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_bad_record_is_refused_by_its_field() {
        for (record, field) in [
            (json!({"words": ["yarn"]}), "`on`"),
            (json!({"on": "thought", "pattern": "a"}), "`on`"),
            (json!({"on": "command", "words": "yarn"}), "`words`"),
            (json!({"on": "command", "words": ["a | b", "c"]}), "`words`"),
            (json!({"on": "command", "words": ["a"], "action": "shout"}), "`action`"),
            (json!({"on": "command", "words": ["a"], "run": "b"}), "`run`"),
            (json!({"on": "text"}), "`pattern`"),
            (json!({"on": "text", "pattern": "log("}), "`pattern`"),
            (json!({"on": "text", "pattern": "a*"}), "`pattern`"),
            (json!({"on": "text", "pattern": "(\\w{99}){99}"}), "`pattern`"),
            (json!({"on": "read", "paths": ["a/{b"]}), "`paths`"),
            (json!({"on": "tool", "pattern": "a", "paths": ["b"]}), "`paths`"),
            (json!({"on": "done", "needs": {}}), "`needs`"),
        ] {
            let error = Guard::from_json(&record).unwrap_err();
            assert!(error.message.contains(field) && error.usage, "{record}: {error}");
        }
    }
}
