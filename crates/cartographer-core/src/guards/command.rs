//! One command of a shell line, and whether it is a use of a guard's words.

use std::cell::OnceCell;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::known_commands::{Reading, program};
use super::paths::is_match;
use super::variables::{Environment, assignment};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Command {
    pub(super) words: Vec<String>,
    #[serde(skip_serializing_if = "Environment::is_empty")]
    pub(super) environment: Environment,
    /// From the folder of the call.
    #[serde(skip_serializing_if = "is_here")]
    pub(super) folder: PathBuf,
    /// The branch that an earlier command of the line has switched to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) branch: Option<String>,
    /// A runner has started it in the project's own environment.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_managed: bool,
    /// The line can succeed though this command fails, as in `make test | tail`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) hides_status: bool,
}

fn is_here(folder: &std::path::Path) -> bool {
    folder.as_os_str().is_empty()
}

/// Which files a `git add` takes in, beside the changed ones that git tracks.
#[derive(Clone, Copy)]
pub enum Reach {
    /// No others.
    Tracked,
    /// New ones.
    New,
    /// Even ignored ones.
    Ignored,
}

/// What only the machine can say about a command.
pub(super) trait Whereabouts {
    fn branch(&self) -> Option<String>;
    /// An argument as a path from the project's root.
    fn in_project(&self, argument: &str) -> Option<String>;
    /// The changed files under these places, from the project's root.
    fn unstaged(&self, places: &[String], reach: Reach) -> Vec<String>;
}

/// A command that is being held against guards. It is read once, and only if one of them may be about it.
pub(super) struct Suspect<'a> {
    pub(super) command: &'a Command,
    around: &'a dyn Whereabouts,
    reading: OnceCell<Reading>,
    staged: OnceCell<Vec<String>>,
}

/// The assignments that a guard's words begin with, after `env` or not, and their command.
fn parts_of(words: &str) -> (Vec<String>, Vec<String>) {
    let mut words = shlex::split(words).unwrap_or_default();
    if program(&words) == "env" && words.get(1).is_some_and(|word| assignment(word).is_some()) {
        words.remove(0);
    }
    let command = words.split_off(words.iter().take_while(|word| assignment(word).is_some()).count());
    (words, command)
}

impl<'a> Suspect<'a> {
    pub(super) fn new(command: &'a Command, around: &'a dyn Whereabouts) -> Self {
        Self { command, around, reading: OnceCell::new(), staged: OnceCell::new() }
    }

    fn reading(&self) -> &Reading {
        self.reading.get_or_init(|| {
            let mut reading = Reading::of(&self.command.words);
            if reading.name == "git push" {
                self.spell_out_push(&mut reading);
            }
            reading
        })
    }

    /// Leaves the remote and the branches that the push lands on as its operands, however they were written.
    fn spell_out_push(&self, reading: &mut Reading) {
        let written = std::mem::take(&mut reading.operands);
        reading.arguments.retain(|word| !written.contains(word));
        reading.operands.push(written.first().map_or("origin", String::as_str).to_owned());
        let is_bare = written.len() < 2 && !reading.has("--tags");
        for refspec in written.iter().skip(1).map(String::as_str).chain(is_bare.then_some("HEAD")) {
            reading.arguments.extend(refspec.starts_with('+').then(|| "--force".to_owned()));
            reading.arguments.extend(refspec.starts_with(':').then(|| "--delete".to_owned()));
            let target = refspec.rsplit([':', '+']).next().unwrap_or("").trim_start_matches("refs/heads/");
            reading.operands.extend(if target == "HEAD" {
                self.around.branch()
            } else {
                Some(target.to_owned())
            });
        }
        reading.arguments.extend(reading.operands.clone());
    }

    /// The branches that it acts on.
    pub(super) fn branches(&self) -> Vec<String> {
        let reading = self.reading();
        if reading.name == "git push" {
            reading.operands[1..].to_vec()
        } else {
            self.around.branch().into_iter().collect()
        }
    }

    /// Whether it only shows something, in a way that `wanted` does not name.
    pub(super) fn is_idle(&self, wanted: &str) -> bool {
        self.reading()
            .idle_word()
            .is_some_and(|word| !wanted.split([' ', '|', '(', ')', '\\']).any(|own| own == word))
    }

    /// The ways in which a pattern may expect it: as it is written, by the program's bare name, and with its variables.
    pub(super) fn as_lines(&self) -> [String; 3] {
        let Command { words, environment, .. } = self.command;
        let subcommand =
            self.reading().subcommand.as_ref().and_then(|name| words.iter().position(|word| word == name));
        let bare = [program(words)]
            .into_iter()
            .chain(words.iter().skip(subcommand.unwrap_or(1)).map(String::as_str));
        let variables: String = environment.iter().map(|(name, value)| format!("{name}={value} ")).collect();
        [words.join(" "), bare.collect::<Vec<_>>().join(" "), variables + &words.join(" ")]
            .map(|line| line.replace('\n', " "))
    }

    /// Whether it is the program of `words`, with their other words among its arguments, and with their variables.
    pub(super) fn is_use_of(&self, words: &str) -> bool {
        let own = self.reading();
        if !words.contains(own.program())
            && !words.contains(program(&self.command.words))
            && !words.contains('*')
        {
            return false;
        }
        let (assignments, command) = parts_of(words);
        let wanted = Reading::of(&command);
        let has_variable = |(name, value)| self.command.environment.get(name).is_some_and(|own| own == value);
        let is_optional = |word: &String| {
            !wanted.operands.is_empty() && wanted.entry.optional.contains(word)
                || own.entry.optional.contains(word) && wanted.arguments.len() > 1
        };
        // `git stash push` is no push.
        let is_other_subcommand = own.subcommand.as_ref().is_some_and(|name| {
            wanted.arguments.iter().any(|word| !word.starts_with('-'))
                && !wanted.arguments.iter().any(|word| self.fits(word, name))
        });
        self.fits(wanted.program(), own.program())
            && wanted.arguments.iter().all(|word| {
                is_optional(word)
                    || own.arguments.iter().any(|argument| self.fits(word, argument))
                    || self.stages(word)
            })
            && assignments.iter().filter_map(|word| assignment(word)).all(has_variable)
            && !is_other_subcommand
            && !self.is_idle(words)
    }

    /// Whether it is a `git add` of everything, or of a folder, that takes in a file which fits `glob`.
    fn stages(&self, glob: &str) -> bool {
        let own = self.reading();
        let staged = || {
            let is_whole = own.operands.is_empty() && (own.has("--all") || own.has("--update"));
            let places = if is_whole { vec![":/".to_owned()] } else { own.operands.clone() };
            let reach = match (own.has("--update"), own.has("--force")) {
                (true, _) => Reach::Tracked,
                (false, false) => Reach::New,
                (false, true) => Reach::Ignored,
            };
            if places.is_empty() { places } else { self.around.unstaged(&places, reach) }
        };
        own.name == "git add"
            && glob.contains(['/', '*', '.'])
            && !glob.trim_matches(['/', '*', '.']).is_empty()
            && self.staged.get_or_init(staged).iter().any(|path| is_match(glob, path))
    }

    /// Whether this use of `words` has `option`, in any spelling or in a bundle of any length.
    pub(super) fn has_option(&self, words: &str, option: &str) -> bool {
        let is_in_bundle = |letter: &str| {
            let mut bundles = self.command.words.iter().filter_map(|word| word.strip_prefix('-'));
            bundles.any(|letters| letters.chars().all(char::is_alphabetic) && letters.contains(letter))
        };
        self.is_use_of(&format!("{words} {option}"))
            || option.strip_prefix('-').filter(|letter| letter.len() == 1).is_some_and(is_in_bundle)
    }

    /// Whether it breaks a ban on `words`.
    pub(super) fn is_banned_by(&self, words: &str) -> bool {
        (!self.command.is_managed || words.trim().contains(' ')) && self.is_use_of(words)
    }

    fn fits(&self, wanted: &str, argument: &str) -> bool {
        if wanted == argument {
            return true;
        }
        if !wanted.contains('/') {
            return wanted.contains(['*', '?']) && crate::base::globs::fits(argument.as_bytes(), wanted);
        }
        !argument.starts_with('-')
            && (self.around.in_project(argument).is_some_and(|path| is_match(wanted, &path))
                || crate::base::globs::fits(argument.as_bytes(), wanted))
    }

    /// The command as a refusal shows it: with those of its variables that the guard names, and no others.
    pub(super) fn evidence(&self, words: &[String]) -> String {
        let named = words.iter().flat_map(|words| parts_of(words).0);
        named.chain(self.command.words.iter().cloned()).collect::<Vec<_>>().join(" ")
    }
}
