//! The variables that a shell line gives to its commands.

use std::collections::{BTreeMap, BTreeSet};

use super::known_commands::program;

/// What a command finds in its environment, as far as its own line says.
pub(super) type Environment = BTreeMap<String, String>;

/// The name and the value in a word such as `HUSKY=0`.
pub(super) fn assignment(word: &str) -> Option<(&str, &str)> {
    let is_name = |name: &str| {
        name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    word.split_once('=').filter(|(name, _)| is_name(name))
}

/// One shell's variables. Only the exported ones reach its commands.
#[derive(Clone, Default)]
pub(super) struct Variables {
    values: Environment,
    exported: BTreeSet<String>,
}

impl Variables {
    /// Those that a new shell starts with.
    pub(super) fn inherited(environment: &Environment) -> Self {
        Self { values: environment.clone(), exported: environment.keys().cloned().collect() }
    }

    pub(super) fn assign(&mut self, word: &str) {
        self.values.extend(assignment(word).map(|(name, value)| (name.to_owned(), value.to_owned())));
    }

    /// Follows `export`, `declare`, `unset` and their like.
    pub(super) fn declare(&mut self, words: &[String]) {
        let has_option = |letter| words.iter().any(|word| word.starts_with('-') && word.contains(letter));
        for word in words.iter().skip(1) {
            let name = assignment(word).map_or(word.as_str(), |(name, _)| name);
            self.assign(word);
            match program(words) {
                "unset" => _ = (self.values.remove(name), self.exported.remove(name)),
                "export" if has_option('n') => _ = self.exported.remove(name),
                builtin if builtin == "export" || has_option('x') => {
                    _ = self.exported.insert(name.to_owned())
                }
                _ => {}
            }
        }
    }

    /// The environment of a command that has the assignments `prefix` before it.
    pub(super) fn environment(&self, prefix: &[String]) -> Environment {
        let exported = self.values.iter().filter(|(name, _)| self.exported.contains(*name));
        passed_on(&exported.map(|(name, value)| (name.clone(), value.clone())).collect(), prefix)
    }
}

/// `environment` after the words that stand before a command, such as `env -u CI HUSKY=0`.
pub(super) fn passed_on(environment: &Environment, before: &[String]) -> Environment {
    let mut environment = environment.clone();
    let is_env = program(before) == "env";
    for (at, word) in before.iter().enumerate() {
        match (assignment(word), word.as_str()) {
            (Some((name, value)), _) => _ = environment.insert(name.to_owned(), value.to_owned()),
            _ if !is_env => {}
            (_, "-" | "-i" | "--ignore-environment") => environment.clear(),
            (_, "-u" | "--unset") => _ = before.get(at + 1).map(|name| environment.remove(name)),
            _ => {
                _ = word
                    .strip_prefix("--unset=")
                    .or(word.strip_prefix("-u"))
                    .map(|name| environment.remove(name))
            }
        }
    }
    environment
}
