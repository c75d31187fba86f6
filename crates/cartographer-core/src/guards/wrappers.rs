//! The programs that only run another.

use super::command::program;

struct Wrapper {
    names: &'static [&'static str],
    /// Its options that take the next word.
    valued: &'static [&'static str],
    /// How many operands of its own come before the command.
    operands: usize,
}

const WRAPPERS: [Wrapper; 9] = [
    Wrapper {
        names: &["sudo", "doas"],
        valued: &["-u", "-g", "-h", "-p", "-C", "-D", "-R", "-T", "-U", "--user", "--group"],
        operands: 0,
    },
    Wrapper { names: &["env"], valued: &["-u", "-C", "--unset", "--chdir"], operands: 0 },
    Wrapper {
        names: &["timeout", "gtimeout"],
        valued: &["-s", "-k", "--signal", "--kill-after"],
        operands: 1,
    },
    Wrapper { names: &["flock"], valued: &["-w", "-E"], operands: 1 },
    Wrapper { names: &["nice", "ionice", "watch"], valued: &["-n", "-c"], operands: 0 },
    Wrapper { names: &["xargs"], valued: &["-I", "-n", "-P", "-d", "-L", "-E", "-s", "-a"], operands: 0 },
    Wrapper { names: &["stdbuf"], valued: &["-i", "-o", "-e"], operands: 0 },
    Wrapper { names: &["time", "exec"], valued: &["-f", "-o", "-a"], operands: 0 },
    Wrapper { names: &["nohup", "setsid", "command", "builtin"], valued: &[], operands: 0 },
];

/// The commands that `words` would start in turn, each after the words that set up its environment.
pub(super) fn wrapped(words: &[String]) -> Vec<(&[String], &[String])> {
    let name = program(words);
    if name == "find" {
        let starts =
            (1..words.len()).filter(|at| ["-exec", "-execdir", "-ok"].contains(&words[at - 1].as_str()));
        let commands = starts.filter_map(|at| words[at..].split(|word| word == ";" || word == "+").next());
        return commands.map(|command| (&words[..1], command)).collect();
    }
    let Some(wrapper) = WRAPPERS.iter().find(|wrapper| wrapper.names.contains(&name)) else {
        return Vec::new();
    };
    let mut rest = &words[1..];
    while let [word, after @ ..] = rest
        && (word.starts_with('-') || word.contains('='))
    {
        if name == "command" && word.eq_ignore_ascii_case("-v") {
            return Vec::new();
        }
        rest = after.get(usize::from(wrapper.valued.contains(&word.as_str()))..).unwrap_or_default();
    }
    let command = rest.get(wrapper.operands..).filter(|command| !command.is_empty());
    command.map(|command| words.split_at(words.len() - command.len())).into_iter().collect()
}

/// The script that a shell or `eval` is given. `input` is what its standard input holds.
pub(super) fn script(words: &[String], input: &str) -> Option<String> {
    let takes_script = |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
    match program(words) {
        "eval" => Some(words[1..].join(" ")),
        "bash" | "sh" | "zsh" | "dash" | "ksh" | "fish" | "su" => match words.iter().position(takes_script) {
            Some(at) => words[at + 1..].iter().find(|word| !word.starts_with('-')).cloned(),
            None => words[1..].iter().all(|word| word.starts_with('-')).then(|| input.to_owned()),
        },
        _ => None,
    }
}
