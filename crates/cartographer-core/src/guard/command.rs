//! Holds one command against the words of a guard.

use super::action::Act;
use crate::text::file_name;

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

pub(super) fn is_one_command(pattern: &str) -> bool {
    let is_one = matches!(super::shell::acts(pattern, "".as_ref()).first(), Some(Act::Run { words, .. }) if *words == words_of(pattern));
    is_one && !pattern.starts_with('-')
}

fn words_of(pattern: &str) -> Vec<String> {
    let words = shlex::split(pattern).unwrap_or_default();
    // The variables that a command is given are no part of it.
    words.into_iter().skip_while(|word| word.contains('=')).collect()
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

/// Whether `words` are the pattern's program, with its other words among their arguments.
pub(super) fn matches(pattern: &str, words: &[String]) -> bool {
    if words.is_empty() || !pattern.contains(program(words)) {
        return false;
    }
    let wanted = words_of(pattern);
    let arguments =
        || words.windows(2).filter(|pair| !TEXT_OPTIONS.contains(&pair[0].as_str())).map(|pair| &pair[1]);
    let has_letter = |letter| arguments().any(|word| letters(word).is_some_and(|own| own.contains(letter)));
    let is_given = |word: &String| {
        arguments().any(|own| own == word || word.starts_with("--") && own.split('=').next() == Some(word))
            || letters(word).is_some_and(|all| all.len() < LONGEST_BUNDLE && all.chars().all(has_letter))
    };
    // `git stash push` and `git grep push` are no push.
    let is_other_subcommand = git_subcommand(&wanted).is_some()
        && git_subcommand(words).is_some_and(|(own, _)| wanted.iter().all(|word| word != own));
    program(&wanted) == program(words) && wanted.iter().skip(1).all(is_given) && !is_other_subcommand
}

/// [`matches`], also through a runner such as `uv run`. That fulfils a duty, but is often the way round a ban.
pub(super) fn fulfils(pattern: &str, words: &[String]) -> bool {
    let is_run =
        RUNNERS.contains(&program(words)) && !words.iter().any(|word| word == "install" || word == "add");
    let without_run: Vec<String> = words_of(pattern).into_iter().filter(|word| word != "run").collect();
    let is_script = ["npm", "pnpm", "yarn"].contains(&program(&without_run));
    matches(pattern, words)
        || is_script && matches(&without_run.join(" "), words)
        || is_run && (1..words.len()).any(|at| matches(pattern, &words[at..]))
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
