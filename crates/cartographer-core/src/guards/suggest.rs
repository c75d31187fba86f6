//! Finds the guard that a card's own words give.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::pattern;
use crate::model::guard::{Guard, Response, Shorthand, Target};

/// Without backticks, only these are taken for programs. Those that are also everyday words are left out.
const PROGRAMS: &str = "npm npx yarn pnpm bun bunx deno pip pip3 pipx pipenv poetry conda uv python python3 pytest tox mypy ruff flake8 \
    pylint eslint prettier tsc jest vitest cargo rustfmt gofmt golangci-lint mvn gradle dotnet rake rspec rubocop composer phpunit \
    git gh docker docker-compose podman kubectl helm terraform ansible-playbook sudo rm chmod curl wget apt apt-get brew \
    grep rg sed psql prisma pkill killall";
/// These are programs only before one of [`TARGETS`].
const WORDS_TOO: [&str; 3] = ["make", "go", "just"];
const TARGETS: [&str; 9] = ["test", "check", "lint", "build", "fmt", "vet", "clean", "deploy", "ci"];
/// A command that stands in a sentence ends before these.
const ENDS: &str = "a an the and or but to for in on at of with without before after when whenever unless until because since as if so \
    here there again anymore any ever directly yourself first it this that is are was please from by instead use always never \
    manually locally anything anywhere only every each";

const BAN: &str = r"(?:never|do not|don['’]?t|stop|avoid|quit|must not|no more)(?: ever)?";

static BANNED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?i)\b{BAN} (?:(?:run|use|call|invoke|do|running|using|calling) )?|(?:, not|, never| and not|instead of|rather than) (?:(?:using|running|with) )?"
    ))
});
static FORCED: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"(?i)\b{BAN} force[- ]push")));
static UNTOUCHED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?i)\b{BAN} (?:(?:hand-|manually |directly )?(?:edit|touch|modify|change|overwrite|write to|editing|touching|modifying|changing)) (?:(?:the|any|anything|files?|code|in|under|inside|generated) )*`?([^\s`]+)|\bleave (?:the )?`?([^\s`]+)`? (?:folder |directory |file )?alone"
    ))
});
static UNREAD: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?i)\b{BAN} (?:read|reading) (?:(?:the|any|my|our) )*`?([^\s`]+)")));
static ASKED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(?:always |please )?ask (?:me |first )*before (?:you )?(?:run |running |using )?")
});
static ON_BRANCH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?i)\b{BAN} (commit|push)(?:ting|ing)? (?:directly |straight )?(?:to|on) (?:the )?`?(main|master)`?(?: branch| directly)*(?:[.,;!]|$)"
    ))
});
static EDITED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\bafter (?:\S+ ){0,2}?(?:edit|chang)\w* (?:(?:to|the|any|anything|files?|code|in|under) )*`?([^\s`]*[/*][^\s`]*)`?[.!]?$",
    )
});
static RUN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(?:run|running) "));
static AT_THE_END: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\bbefore (?:\S+ ){0,5}?(?:done|finish\w*|stop\w*|complet\w*|hand\w*|ready|fixed)\b|\bafter (?:\S+ ){0,2}?(?:edit\w*|chang\w*)|\bwhen you(?:['’]re| are) done",
    )
});
static NEGATED: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"(?i)\b{BAN} $")));
/// A ban with an exception would refuse what the operator allows.
static EXCEPTED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:unless|except|until|if|when|while|without)\b"));
/// This narrows nothing, since a fact has its own scope.
static HERE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i) (?:in|for|on) (?:this|our|the) (?:project|repo\w*|codebase)| under any circumstances?")
});
/// After a command, these narrow the ban in a way that its words do not hold.
static CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i) (?:to|on|for|against|with|before|after|during|from|in|inside|outside|under|within|into|over|via|through) ",
    )
});

fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// The command with which `text` begins.
fn command(text: &str) -> Option<String> {
    if let Some((code, _)) = text.strip_prefix('`').and_then(|rest| rest.split_once('`')) {
        let first = code.split(' ').next()?;
        let is_command = is_listed(PROGRAMS, first)
            || WORDS_TOO.contains(&first)
            || first.starts_with("./")
            || code.contains(" -");
        return is_command.then(|| code.to_owned());
    }
    let clause = text.split([',', ';', '!', '(', ')', '—']).next()?.trim_end_matches('.');
    let mut words = clause.split_whitespace();
    let first = words.next()?.to_lowercase();
    let rest: Vec<&str> = words.take_while(|word| !is_listed(ENDS, word) && *word != "-").take(3).collect();
    let is_program = is_listed(PROGRAMS, &first)
        || first.starts_with("./")
        || WORDS_TOO.contains(&first.as_str()) && rest.first().is_some_and(|target| TARGETS.contains(target));
    // `npm install globally` is not how that is typed.
    let has_adverb =
        rest.iter().any(|word| ["ally", "ely", "tly"].iter().any(|ending| word.ends_with(ending)));
    (is_program && !has_adverb).then(|| [&[first.as_str()], &rest[..]].concat().join(" "))
}

fn glob(word: &str) -> Option<String> {
    let path = word.trim_end_matches(['.', ',', ';', '!', ':']);
    let is_path = path.contains(['/', '*'])
        || path.rsplit_once('.').is_some_and(|(_, ending)| ending.starts_with(char::is_alphabetic));
    is_path.then(|| if path.ends_with('/') { format!("{path}**") } else { path.to_owned() })
}

fn in_sentence(sentence: &str) -> Vec<Guard> {
    let guard = |kind, pattern: String| Guard::short(kind, &pattern);
    let is_flat = |at: usize| {
        let clause = sentence[at..].split([',', ';', '(', '—']).next().unwrap_or("");
        let after_code =
            clause.strip_prefix('`').and_then(|rest| rest.split_once('`')).map_or(clause, |(_, after)| after);
        !CONDITION.is_match(&HERE.replace_all(after_code, ""))
    };
    let banned = BANNED
        .find_iter(sentence)
        .filter(|cue| is_flat(cue.end()))
        .filter_map(|cue| command(&sentence[cue.end()..]));
    let forced =
        FORCED.find(sentence).filter(|cue| is_flat(cue.end())).map(|_| ["git push --force".to_owned()]);
    let untouched =
        UNTOUCHED.captures_iter(sentence).filter_map(|found| glob(found.get(1).or(found.get(2))?.as_str()));
    let due = RUN
        .find_iter(sentence)
        .filter(|cue| AT_THE_END.is_match(sentence) && !NEGATED.is_match(&sentence[..cue.start()]))
        .filter_map(|cue| command(&sentence[cue.end()..]));
    let banned = banned.chain(forced.into_iter().flatten()).map(|words| guard(Shorthand::NeverRun, words));
    let edited: Vec<String> = EDITED.captures_iter(sentence).filter_map(|found| glob(&found[1])).collect();
    let unread = UNREAD
        .captures_iter(sentence)
        .filter(|found| is_flat(found.get_match().end()))
        .filter_map(|found| glob(&found[1]));
    let asked = ASKED.find_iter(sentence).filter(|cue| is_flat(cue.end()));
    let asked = asked.filter_map(|cue| command(&sentence[cue.end()..]));
    let on_branch = ON_BRANCH.captures_iter(sentence).map(|found| Guard {
        branch: vec![found[2].to_lowercase()],
        ..guard(Shorthand::NeverRun, format!("git {}", found[1].to_lowercase()))
    });
    banned
        .chain(on_branch)
        .chain(asked.map(|words| Guard { action: Response::Ask, ..guard(Shorthand::NeverRun, words) }))
        .chain(unread.map(|path| Guard { on: Target::Read, paths: vec![path], ..Guard::default() }))
        .chain(untouched.map(|path| guard(Shorthand::NeverTouch, path)))
        .chain(due.map(|words| Guard { paths: edited.clone(), ..guard(Shorthand::RunBeforeDone, words) }))
        .collect()
}

/// The guards in a card's words. `wrong` is what it takes back, which is retired if it is a name.
pub fn suggest(text: &str, wrong: Option<&str>) -> Vec<Guard> {
    let is_unconditional = |sentence: &&str| !EXCEPTED.is_match(&AT_THE_END.replace_all(sentence, ""));
    let sentences = text.lines().flat_map(|line| line.split(". ")).filter(is_unconditional);
    let mut guards: Vec<Guard> =
        sentences.flat_map(in_sentence).filter(|guard| guard.check().is_ok()).collect();
    // An everyday word would be refused in texts that have nothing to do with the fact.
    let is_name = |wrong: &&str| {
        let is_marked = text.contains(&format!("`{wrong}`")) || text.contains(&format!("\"{wrong}\""));
        let is_named = ["name", "host", "called", "spel"].iter().any(|cue| text.to_lowercase().contains(cue));
        let is_coined = wrong.contains(['_', '.', '/']) || wrong.chars().skip(1).any(char::is_uppercase);
        !wrong.contains(' ') && wrong.contains(char::is_alphabetic) && (is_marked || is_named || is_coined)
    };
    if guards.is_empty() {
        guards.extend(
            wrong
                .filter(is_name)
                .map(|name| Guard::short(Shorthand::Retire, name))
                .filter(|guard| guard.check().is_ok()),
        );
    }
    guards.dedup();
    guards
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(text: &str) -> String {
        let wrong = crate::read::extract::contrast(text).map(|(wrong, _)| wrong);
        suggest(text, wrong.as_deref()).iter().map(Guard::flag).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_guard_is_suggested_only_where_the_words_give_one() {
        for (text, expected) in [
            ("Use bun, not yarn.", "--never-run yarn"),
            ("we use uv here instead of pip", "--never-run pip"),
            ("Stop running npm install in this repo", "--never-run 'npm install'"),
            ("Never run `git reset --hard` here. It lost a day.", "--never-run 'git reset --hard'"),
            ("Don't force-push.", "--never-run 'git push --force'"),
            (
                "Do not edit the files in charts/generated/, they are rebuilt.",
                "--never-touch 'charts/generated/**'",
            ),
            ("leave Cargo.lock alone", "--never-touch Cargo.lock"),
            ("Always run make check before you say that it is done.", "--run-before-done 'make check'"),
            ("The gauge host is newquay, not oldpier.", "--retire oldpier"),
            ("Lengths go in metres, not feet.", ""),
            ("Never make assumptions about the tide.", ""),
            ("Don't touch the layout.", ""),
            ("Never run git push without asking.", ""),
            ("Run cargo test.", ""),
            ("Never run `rm -rf` outside `/tmp`.", ""),
            ("never run npm install globally", ""),
            ("No need to always ask before git push.", ""),
            ("Don't read README.md in full, grep it.", ""),
            ("Never force push under any circumstances.", "--never-run 'git push --force'"),
            ("Run `npm test` after changing `api/**` or `web/**`.", "--run-before-done 'npm test'"),
            ("Never commit to main on a Friday.", ""),
        ] {
            assert_eq!(flags(text), expected, "{text}");
        }
    }

    #[test]
    fn a_suggested_guard_keeps_the_rules_paths_branch_and_question() {
        for (text, expected) in [
            (
                "Always run `make test` after editing `api/**`.",
                "run `make test` before finishing after editing `api/**`",
            ),
            ("Never read .env.", "never read `.env`"),
            ("Ask before git push.", "never run `git push` without asking"),
            ("Never commit directly to `main`.", "never run `git commit` on the branch `main`"),
        ] {
            assert_eq!(suggest(text, None).iter().map(Guard::to_string).collect::<Vec<_>>(), [expected]);
        }
    }
}
