//! What is known about commands, from `config/commands.toml`, and a command as that knowledge reads it.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::variables::assignment;
use crate::base::text::file_name;

/// With these, any program changes nothing.
const IDLE: [&str; 3] = ["--help", "--version", "--dry-run"];
/// The most short options that are taken for a bundle, as in `-rf`, where the program is not known.
const LONGEST_BUNDLE: usize = 3;

/// How a program starts another.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Runs {
    Plainly,
    Environment,
    /// What follows may as well be a script's name or a subcommand.
    Perhaps,
}

/// Which operands are files.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Pick {
    All,
    First,
    Last,
    /// The first is a script or a pattern, unless an option has given that.
    ButFirst,
    ButLast,
}

/// The file says what each field means.
#[derive(Default, Deserialize)]
#[serde(default)]
#[cfg_attr(test, serde(deny_unknown_fields))]
pub(super) struct Entry {
    names: Vec<String>,
    aliases: Vec<String>,
    same: Vec<Vec<String>>,
    pub(super) optional: Vec<String>,
    valued: Vec<String>,
    prose: Vec<String>,
    pub(super) message: Vec<String>,
    pub(super) message_file: Vec<String>,
    folder: Vec<String>,
    idle: Vec<String>,
    strict: bool,
    pub(super) runs: Option<Runs>,
    own: usize,
    pub(super) reads: Option<Pick>,
    pub(super) writes: Option<Pick>,
    pub(super) removes: Option<Pick>,
    pub(super) writes_with: Vec<String>,
    #[cfg(test)]
    examples: Vec<tests::Example>,
}

#[derive(Deserialize)]
struct File {
    command: Vec<Entry>,
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    toml::from_str::<File>(include_str!("../../config/commands.toml"))
        .expect("the built-in commands are valid")
        .command
});
static UNKNOWN: LazyLock<Entry> = LazyLock::new(Entry::default);
/// Has every start of a name too, such as `gh pr`.
static BY_NAME: LazyLock<FxHashMap<&str, Option<&Entry>>> = LazyLock::new(|| {
    let names =
        || ENTRIES.iter().flat_map(|entry| entry.names.iter().map(move |name| (name.as_str(), entry)));
    let starts =
        names().flat_map(|(name, _)| name.match_indices(' ').map(move |(at, _)| (&name[..at], None)));
    starts.chain(names().map(|(name, entry)| (name, Some(entry)))).collect()
});

/// A program's bare name, as in `prisma` for `./bin/prisma@6`.
pub(super) fn program(words: &[String]) -> &str {
    let name = words.first().map_or("", |first| file_name(first));
    name.split_once('@').map_or(name, |(name, _)| name).trim_end_matches(".exe")
}

impl Entry {
    fn spelled<'a>(&'a self, word: &'a str) -> &'a str {
        self.same.iter().find(|same| same.iter().any(|own| own == word)).map_or(word, |same| &same[0])
    }

    fn is_text(&self, option: &str) -> bool {
        [&self.prose, &self.message].into_iter().flatten().any(|own| own == option)
    }

    fn takes_value(&self, option: &str) -> bool {
        self.is_text(option)
            || [&self.valued, &self.message_file, &self.folder].into_iter().flatten().any(|own| own == option)
    }

    fn knows(&self, option: &str) -> bool {
        self.takes_value(option) || self.same.iter().flatten().chain(&self.idle).any(|own| own == option)
    }
}

/// A command, with each word in its usual spelling.
pub(super) struct Reading {
    pub(super) entry: &'static Entry,
    /// The program, and those of its subcommands that are known.
    pub(super) name: String,
    /// All words after the program but for prose, with bundles taken apart.
    pub(super) arguments: Vec<String>,
    /// The words after the name that are no options or their values.
    pub(super) operands: Vec<String>,
    pub(super) values: Vec<(String, String)>,
    /// Where the command that it starts begins.
    pub(super) inner: Option<usize>,
    pub(super) folder: Option<String>,
    /// The first operand after the program, if that is sure to be the subcommand.
    pub(super) subcommand: Option<String>,
    is_strict: bool,
}

impl Reading {
    pub(super) fn of(words: &[String]) -> Self {
        let own = program(words);
        let aliased =
            ENTRIES.iter().find(|entry| entry.aliases.iter().any(|alias| alias.eq_ignore_ascii_case(own)));
        let name = aliased.map_or(own, |entry| &entry.names[0]);
        let entry = BY_NAME.get(name).copied().flatten().unwrap_or(&UNKNOWN);
        let mut reading = Self {
            entry,
            name: name.to_owned(),
            arguments: name.split(' ').skip(1).map(str::to_owned).collect(),
            operands: Vec::new(),
            values: Vec::new(),
            inner: None,
            folder: None,
            subcommand: None,
            is_strict: entry.strict,
        };
        let (mut at, mut has_options) = (1, true);
        while let Some(word) = words.get(at) {
            at += 1;
            let starts_other = reading.entry.runs.is_some() && reading.inner.is_none();
            if word == "--" && has_options {
                has_options = false;
            } else if reading.operands.is_empty() && reading.descend(word) {
                continue;
            } else if has_options && word.starts_with('-') && word.len() > 1 {
                at += usize::from(reading.take_option(word, words.get(at)));
            } else if starts_other
                && assignment(word).is_none()
                && (!has_options || reading.operands.len() >= reading.entry.own)
            {
                reading.inner = Some(at - 1);
                reading.take_operand(word);
            } else if !(starts_other && assignment(word).is_some()) {
                reading.take_operand(word);
            }
        }
        reading
    }

    pub(super) fn program(&self) -> &str {
        self.name.split(' ').next().unwrap_or("")
    }

    /// Goes on to a subcommand, if `word` is one that is known.
    fn descend(&mut self, word: &str) -> bool {
        let name = format!("{} {word}", self.name);
        let Some(known) = BY_NAME.get(name.as_str()) else { return false };
        (self.name, self.entry) = (name, known.unwrap_or(self.entry));
        self.is_strict |= self.entry.strict;
        self.push_word(word);
        true
    }

    fn push_word(&mut self, word: &str) {
        if self.is_strict && self.subcommand.is_none() {
            self.subcommand = Some(word.to_owned());
        }
        self.arguments.push(word.to_owned());
    }

    fn take_operand(&mut self, word: &str) {
        let entry = self.entry;
        self.push_word(if self.operands.is_empty() { entry.spelled(word) } else { word });
        self.operands.push(word.to_owned());
    }

    /// `true` if the next word was its value.
    fn take_option(&mut self, word: &str, next: Option<&String>) -> bool {
        let entry = self.entry;
        let letters = &word[1..];
        let is_short = |letter: char| letter.is_ascii_alphabetic();
        let is_bundle = letters.len() > 1
            && letters.starts_with(is_short)
            && !entry.knows(word)
            && (letters.len() <= LONGEST_BUNDLE && letters.chars().all(is_short)
                || entry.knows(&word[..2])
                || self.name.starts_with("git "));
        if !is_bundle {
            let (option, value) =
                word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
            return self.take_valued(option, value, next);
        }
        for (at, letter) in letters.char_indices().take_while(|(_, letter)| is_short(*letter)) {
            let option = format!("-{letter}");
            if entry.takes_value(&option) {
                return self.take_valued(
                    &option,
                    Some(&letters[at + 1..]).filter(|rest| !rest.is_empty()),
                    next,
                );
            }
            self.arguments.push(entry.spelled(&option).to_owned());
        }
        false
    }

    fn take_valued(&mut self, option: &str, joined: Option<&str>, next: Option<&String>) -> bool {
        // A later option is the started command's own.
        let entry = if self.inner.is_some() && self.entry.runs != Some(Runs::Perhaps) {
            &UNKNOWN
        } else {
            self.entry
        };
        self.arguments.push(entry.spelled(option).to_owned());
        let apart = next.filter(|_| joined.is_none() && entry.takes_value(option));
        if let Some(value) = joined.or(apart.map(String::as_str)) {
            self.arguments.extend((!entry.is_text(option)).then(|| value.to_owned()));
            self.folder =
                entry.folder.iter().any(|own| own == option).then(|| value.to_owned()).or(self.folder.take());
            self.values.push((option.to_owned(), value.to_owned()));
        }
        apart.is_some()
    }

    pub(super) fn has(&self, word: &str) -> bool {
        self.arguments.iter().any(|own| own == word)
    }

    /// The word with which it changes nothing.
    pub(super) fn idle_word(&self) -> Option<&str> {
        let is_own = |word: &&String| self.inner.is_none() || self.arguments.first() == Some(word);
        let own = self
            .entry
            .idle
            .iter()
            .filter(is_own)
            .filter(|word| word.starts_with('-') || self.operands.first() == Some(word));
        let is_off = |word: &str| {
            self.values
                .iter()
                .any(|(option, value)| option == word && ["false", "none"].contains(&value.as_str()))
        };
        IDLE.into_iter().chain(own.map(String::as_str)).find(|word| self.has(word) && !is_off(word))
    }

    pub(super) fn values_of<'a>(&'a self, options: &'a [String]) -> impl Iterator<Item = &'a str> {
        self.values.iter().filter(|(option, _)| options.contains(option)).map(|(_, value)| value.as_str())
    }

    pub(super) fn files(&self, pick: Option<Pick>) -> Vec<&str> {
        let all: Vec<&str> = self
            .operands
            .iter()
            .map(String::as_str)
            .filter(|word| !word.is_empty() && *word != "-")
            .collect();
        let has_script = self.values_of(&self.entry.prose).next().is_some();
        let range = match pick {
            None => 0..0,
            Some(Pick::All) => 0..all.len(),
            Some(Pick::First) => 0..1,
            Some(Pick::Last) => all.len().saturating_sub(1).max(1)..all.len(),
            Some(Pick::ButFirst) => usize::from(!has_script)..all.len(),
            Some(Pick::ButLast) => 0..all.len().saturating_sub(1),
        };
        all.get(range).unwrap_or_default().to_vec()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::inspector::tests::stops_line;
    use super::*;

    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    pub(super) struct Example {
        guard: String,
        #[serde(default)]
        stops: Vec<String>,
        passes: Vec<String>,
    }

    #[test]
    fn each_entry_has_examples_and_they_hold() {
        let mut wrong = Vec::new();
        for entry in ENTRIES.iter() {
            assert!(!entry.examples.is_empty(), "{:?}", entry.names);
            for Example { guard, stops, passes } in &entry.examples {
                let record = match guard.split_once(' ') {
                    Some((on @ ("read" | "write"), glob)) => json!({"on": on, "paths": [glob]}),
                    Some(("say", pattern)) => json!({"on": "message", "pattern": pattern}),
                    _ => json!({"on": "command", "words": [guard]}),
                };
                let lines = stops
                    .iter()
                    .chain(passes)
                    .filter(|line| stops_line(&record, line) != stops.contains(line));
                wrong.extend(lines.map(|line| format!("{guard}: {line}")));
            }
        }
        assert!(wrong.is_empty(), "{wrong:?}");
    }
}
