//! Holds one command against the words of a guard.

use super::variables::{Environment, assignment};
use crate::base::text::file_name;

/// git's own options that take the next word, before its subcommand.
const GIT_OPTIONS: [&str; 5] = ["-C", "-c", "--git-dir", "--work-tree", "--namespace"];
/// What follows these is prose or a search.
const TEXT_OPTIONS: [&str; 6] = ["-m", "-am", "--message", "--grep", "--title", "--body"];
/// They run a program of the project's own environment.
const RUNNERS: [&str; 14] = [
    "uv", "uvx", "poetry", "pipenv", "pdm", "hatch", "python", "python3", "npx", "bunx", "pnpm", "yarn",
    "bundle", "mise",
];
const LONGEST_BUNDLE: usize = 4;

pub(super) fn program(words: &[String]) -> &str {
    words.first().map_or("", |first| file_name(first))
}

/// The assignments that a pattern begins with, after `env` or not, and its command.
fn parts_of(pattern: &str) -> (Vec<String>, Vec<String>) {
    let mut words = shlex::split(pattern).unwrap_or_default();
    if program(&words) == "env" && words.get(1).is_some_and(|word| assignment(word).is_some()) {
        words.remove(0);
    }
    let command = words.split_off(words.iter().take_while(|word| assignment(word).is_some()).count());
    (words, command)
}

/// The command as a refusal shows it: with those of its variables that the pattern names, and no others.
pub(super) fn evidence(pattern: &str, words: &[String]) -> String {
    [&parts_of(pattern).0, words].concat().join(" ")
}

fn has_all(environment: &Environment, assignments: &[String]) -> bool {
    let mut wanted = assignments.iter().filter_map(|word| assignment(word));
    wanted.all(|(name, value)| environment.get(name).is_some_and(|own| own == value))
}

/// git's subcommand, and the words after it.
pub(super) fn git_subcommand(words: &[String]) -> Option<(&str, &[String])> {
    let is_operand =
        |at: &usize| !words[*at].starts_with('-') && !GIT_OPTIONS.contains(&words[at - 1].as_str());
    let at = (1..words.len()).find(is_operand).filter(|_| program(words) == "git")?;
    Some((&words[at], &words[at + 1..]))
}

/// The letters of one or several short options, as in `-rf`.
fn letters(word: &str) -> Option<&str> {
    let letters = word.strip_prefix('-')?;
    ((1..=LONGEST_BUNDLE).contains(&letters.len()) && letters.bytes().all(|byte| byte.is_ascii_alphabetic()))
        .then_some(letters)
}

/// Whether `words` are the pattern's program, with its other words among their arguments and with its variables.
pub(super) fn matches(pattern: &str, words: &[String], environment: &Environment) -> bool {
    if words.is_empty() || !pattern.contains(program(words)) {
        return false;
    }
    let (assignments, wanted) = parts_of(pattern);
    has_all(environment, &assignments) && is_use_of(&wanted, words)
}

fn is_use_of(wanted: &[String], words: &[String]) -> bool {
    let arguments =
        || words.windows(2).filter(|pair| !TEXT_OPTIONS.contains(&pair[0].as_str())).map(|pair| &pair[1]);
    let has_letter = |letter| arguments().any(|word| letters(word).is_some_and(|own| own.contains(letter)));
    let is_given = |word: &String| {
        arguments().any(|own| own == word || word.starts_with("--") && own.split('=').next() == Some(word))
            || letters(word).is_some_and(|all| all.len() < LONGEST_BUNDLE && all.chars().all(has_letter))
    };
    // `git stash push` and `git grep push` are no push.
    let is_other_subcommand = git_subcommand(wanted).is_some()
        && git_subcommand(words).is_some_and(|(own, _)| wanted.iter().all(|word| word != own));
    !wanted.is_empty()
        && program(wanted) == program(words)
        && wanted.iter().skip(1).all(is_given)
        && !is_other_subcommand
}

/// [`matches`], also through a runner such as `uv run`. That fulfils a duty, but is often the way round a ban.
pub(super) fn fulfils(pattern: &str, words: &[String], environment: &Environment) -> bool {
    let (assignments, wanted) = parts_of(pattern);
    let is_run =
        RUNNERS.contains(&program(words)) && !words.iter().any(|word| word == "install" || word == "add");
    let without_run: Vec<String> = wanted.iter().filter(|word| *word != "run").cloned().collect();
    let is_script = ["npm", "pnpm", "yarn"].contains(&program(&without_run));
    has_all(environment, &assignments)
        && (is_use_of(&wanted, words)
            || is_script && is_use_of(&without_run, words)
            || is_run && (1..words.len()).any(|at| is_use_of(&wanted, &words[at..])))
}

/// The message that `words` would commit with. `input` is what their standard input holds.
pub(super) fn commit_message(words: &[String], input: &str) -> Option<String> {
    let (_, arguments) = git_subcommand(words).filter(|(subcommand, _)| *subcommand == "commit")?;
    let takes_message =
        |word: &str| word == "--message" || letters(word).is_some_and(|all| all.ends_with('m'));
    let apart = arguments.windows(2).filter(|pair| takes_message(&pair[0])).map(|pair| pair[1].as_str());
    let joined =
        arguments.iter().filter_map(|word| word.strip_prefix("--message=").or(word.strip_prefix("-m")));
    Some(apart.chain(joined).chain([input]).collect::<Vec<_>>().join("\n\n"))
}
