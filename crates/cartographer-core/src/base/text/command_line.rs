//! The commands that people and agents are invited to paste. Any agent may have chosen a name in one.

use std::fmt;

/// A command for a POSIX shell. Only text that is written in this program goes into it unquoted.
#[derive(Clone, Debug)]
pub struct CommandLine {
    words: Vec<String>,
    /// The operands from the first that looks like an option. They go last, after `--`.
    last: Vec<String>,
}

impl CommandLine {
    /// Begins with fixed words, such as `automap sheet`.
    pub fn new(words: &'static str) -> Self {
        Self { words: words.split_whitespace().map(str::to_owned).collect(), last: Vec::new() }
    }

    /// Adds fixed words, such as `--restart`.
    pub fn flag(mut self, words: &'static str) -> Self {
        self.words.push(words.to_owned());
        self
    }

    /// Adds `--name VALUE`.
    pub fn option(mut self, name: impl fmt::Display, value: impl fmt::Display) -> Self {
        let value = value.to_string();
        let joint = if value.starts_with('-') { '=' } else { ' ' };
        self.words.push(format!("--{}{joint}{}", quoted(&name.to_string()), quoted(&value)));
        self
    }

    /// Adds a name, a path or any other operand.
    pub fn operand(mut self, value: impl fmt::Display) -> Self {
        let value = value.to_string();
        let goes_last = value.starts_with('-') || !self.last.is_empty();
        if goes_last { &mut self.last } else { &mut self.words }.push(quoted(&value));
        self
    }
}

impl fmt::Display for CommandLine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.words.join(" "))?;
        if self.last.is_empty() { Ok(()) } else { write!(out, " -- {}", self.last.join(" ")) }
    }
}

/// One word, in a form that survives being shown: commands stand between backticks, and on one line
/// whose runs of spaces are closed up.
pub fn quoted(word: &str) -> String {
    let quote = |piece: &str| shlex::try_quote(piece).unwrap_or_default().into_owned();
    let mut quoted = String::new();
    let mut piece = String::new();
    for c in word.chars() {
        let is_unshowable = c == '`' || c.is_control() || c.is_whitespace() && c != ' ';
        if !piece.is_empty() && (is_unshowable || c == ' ' && piece.ends_with(' ')) {
            quoted += &quote(&std::mem::take(&mut piece));
        }
        if is_unshowable {
            let octal = c.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect::<Vec<_>>();
            quoted += &format!("\"$(printf '{}')\"", octal.concat());
        } else {
            piece.push(c);
        }
    }
    if piece.is_empty() && !quoted.is_empty() { quoted } else { quoted + &quote(&piece) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn restart(cycle: &str, crew: &str) -> String {
        CommandLine::new("automap cycle").operand(cycle).option("crew", crew).flag("--restart").to_string()
    }

    #[test]
    fn a_name_stays_one_word_and_never_becomes_an_option() {
        assert_eq!(restart("rounds", "Heron"), "automap cycle rounds --crew Heron --restart");
        assert_eq!(restart("", "a; b"), "automap cycle '' --crew 'a; b' --restart");
        assert_eq!(restart("-r", "--json"), "automap cycle --crew=--json --restart -- -r");
    }

    #[test]
    fn no_backtick_or_run_of_spaces_is_shown() {
        assert_eq!(quoted("a`b"), r#"a"$(printf '\140')"b"#);
        assert_eq!(quoted("a  b"), "'a '' b'");
    }
}
