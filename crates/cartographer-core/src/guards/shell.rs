//! Finds the commands, reads, writes and messages in a shell line.

use std::path::{Path, PathBuf};

use tree_sitter::{Node, Parser};

use super::action::Act;
use super::command::Command;
use super::effects::{file_acts, message};
use super::known_commands::{Reading, Runs, program};
use super::variables::{Variables, passed_on};
use crate::read::transcript::ToolCall;

/// Bounds the stack, whatever the line. Each `&&` of a chain is one level.
const DEEPEST: usize = 400;
const DEEPEST_SCRIPT: usize = 8;
const WRITING: [&str; 6] = [">", ">>", "&>", "&>>", ">|", ">&"];

pub(super) fn acts(line: &str) -> Vec<Act> {
    let mut shell = Shell::default();
    shell.read(line);
    shell.acts
}

/// `path` as seen from `folder`. The home folder stays a `~`, which only the machine can expand.
pub(super) fn resolve(folder: &Path, path: &str) -> PathBuf {
    let (first, rest) = path.split_once('/').unwrap_or((path, ""));
    match first {
        "~" | "$HOME" | "${HOME}" => Path::new("~").join(rest),
        "$PWD" | "${PWD}" | "$(pwd)" => folder.join(rest),
        // Wherever a variable leads, nothing says that it is the project.
        _ if first.starts_with('$') => Path::new("/").join(path),
        _ => folder.join(path),
    }
}

#[derive(Default)]
struct Shell {
    acts: Vec<Act>,
    folder: PathBuf,
    variables: Variables,
    branch: Option<String>,
    /// The text that the last command passes on, where the line spells it out.
    flow: String,
    /// A here-document, and where the command that it is for ends.
    here: Option<(usize, String)>,
    scripts: usize,
    hides_status: bool,
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

fn word(node: Node<'_>, source: &str) -> String {
    let text = source.get(node.byte_range()).unwrap_or("");
    // Agents give a long message as "$(cat <<END … END)".
    let here = text.strip_prefix("\"$(cat <<").and_then(|rest| rest.strip_suffix(")\""));
    if let Some((body, _)) = here.and_then(|here| here.split_once('\n')?.1.trim_end().rsplit_once('\n')) {
        return body.to_owned();
    }
    match shlex::split(text).as_deref() {
        Some([word]) => word.clone(),
        _ => text.to_owned(),
    }
}

/// The script that a shell or `eval` is given. `input` is what its standard input holds.
fn script(words: &[String], input: &str) -> Option<String> {
    let takes_script =
        |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains(['c', 'C']);
    match program(words) {
        "eval" => Some(words[1..].join(" ")),
        "bash" | "sh" | "zsh" | "dash" | "ksh" | "fish" | "su" | "pwsh" | "powershell" => {
            match words.iter().position(takes_script) {
                Some(at) => words[at + 1..].iter().find(|word| !word.starts_with('-')).cloned(),
                None => words[1..].iter().all(|word| word.starts_with('-')).then(|| input.to_owned()),
            }
        }
        _ => None,
    }
}

/// The branch that `git switch` or `git checkout` leaves the repository on.
fn switched_to(reading: &Reading) -> Option<String> {
    let created =
        reading.values.iter().find(|(option, _)| ["-b", "-B", "-c", "-C"].contains(&option.as_str()));
    match (reading.name.as_str(), created, &reading.operands[..]) {
        ("git switch" | "git checkout", Some((_, name)), _) => Some(name.clone()),
        ("git switch", _, [name]) => Some(name.clone()),
        // Anything else is more likely a file that is being restored.
        ("git checkout", _, [name]) if !name.contains('.') => Some(name.clone()),
        _ => None,
    }
}

/// The text of a here-document or here-string among the redirections of `node`.
fn given_text(node: Node<'_>, source: &str) -> Option<String> {
    children(node).into_iter().find_map(|redirection| match redirection.kind() {
        "heredoc_redirect" => {
            let body = children(redirection).into_iter().find(|part| part.kind() == "heredoc_body")?;
            source.get(body.byte_range()).map(str::to_owned)
        }
        "herestring_redirect" => Some(word(redirection.named_child(0)?, source)),
        _ => None,
    })
}

impl Shell {
    fn read(&mut self, source: &str) {
        let mut parser = Parser::new();
        let tree = parser
            .set_language(&tree_sitter_bash::LANGUAGE.into())
            .ok()
            .and_then(|()| parser.parse(source, None));
        if let Some(tree) = tree.filter(|_| self.scripts < DEEPEST_SCRIPT) {
            let depth = self.scripts * DEEPEST / DEEPEST_SCRIPT;
            self.scripts += 1;
            self.visit(tree.root_node(), source, depth);
            self.scripts -= 1;
        }
    }

    fn visit(&mut self, node: Node<'_>, source: &str, depth: usize) {
        let outer = matches!(node.kind(), "subshell" | "command_substitution" | "process_substitution")
            .then(|| (self.folder.clone(), self.variables.clone()));
        if node.kind() == "redirected_statement" {
            let body = node.child_by_field_name("body");
            self.here = body.map(|body| body.end_byte()).zip(given_text(node, source));
        }
        let (parts, was_hidden) = (children(node), self.hides_status);
        let last = parts.iter().rfind(|part| part.is_named() && part.kind() != "comment").copied();
        let only_last_counts =
            matches!(node.kind(), "program" | "pipeline" | "subshell" | "compound_statement")
                || parts.iter().any(|part| part.kind() == "||");
        for child in parts.into_iter().filter(|child| child.is_named() && depth < DEEPEST) {
            self.hides_status = was_hidden || only_last_counts && Some(child) != last;
            self.visit(child, source, depth + 1);
            self.hides_status = was_hidden;
            // Before a command, an assignment is for that command alone.
            if child.kind() == "variable_assignment" && node.kind() != "command" {
                self.variables.assign(&word(child, source));
            }
        }
        match node.kind() {
            "command" => self.take_command(node, source),
            "declaration_command" | "unset_command" => {
                let words: Vec<String> = children(node).into_iter().map(|part| word(part, source)).collect();
                self.variables.declare(&words);
            }
            "file_redirect" => self.take_redirection(node, source),
            _ => {}
        }
        if let Some(outer) = outer {
            (self.folder, self.variables) = outer;
        }
    }

    fn take_command(&mut self, node: Node<'_>, source: &str) {
        let mut cursor = node.walk();
        let parts = node
            .child_by_field_name("name")
            .into_iter()
            .chain(node.children_by_field_name("argument", &mut cursor));
        let words: Vec<String> = parts.map(|part| word(part, source)).collect();
        let here = self.here.take_if(|(end, _)| *end == node.end_byte()).map(|(_, text)| text);
        let is_piped = source
            .get(..node.start_byte())
            .map(str::trim_end)
            .is_some_and(|before| before.ends_with('|') && !before.ends_with("||"));
        let piped = Some(std::mem::take(&mut self.flow)).filter(|_| is_piped);
        let assignments = children(node).into_iter().filter(|part| part.kind() == "variable_assignment");
        let prefix: Vec<String> = assignments.map(|part| word(part, source)).collect();
        let input = here.or_else(|| given_text(node, source)).or(piped).unwrap_or_default();
        let (folder, branch) = (self.folder.clone(), self.branch.clone());
        self.run(
            Command {
                words,
                environment: self.variables.environment(&prefix),
                folder,
                branch,
                is_managed: false,
                hides_status: self.hides_status,
            },
            &input,
            0,
        );
    }

    fn take_redirection(&mut self, node: Node<'_>, source: &str) {
        if let Some(file) = node
            .child_by_field_name("destination")
            .filter(|_| children(node).iter().any(|part| part.kind() == "<"))
        {
            return self.acts.push(Act::Read(resolve(&self.folder, &word(file, source))));
        }
        let operator = children(node).into_iter().find(|part| WRITING.contains(&part.kind()));
        let Some((operator, target)) = operator.zip(node.child_by_field_name("destination")) else { return };
        let path = word(target, source);
        let is_descriptor = operator.kind() == ">&" && path.chars().all(|c| c.is_ascii_digit() || c == '-');
        if !is_descriptor && !path.starts_with("/dev/") && target.kind() != "process_substitution" {
            let is_errors =
                node.child_by_field_name("descriptor").is_some_and(|number| word(number, source) != "1");
            let added = if is_errors { String::new() } else { self.flow.clone() };
            let removed = operator.kind().ends_with(">>").then(String::new);
            self.acts.push(Act::Write { path: resolve(&self.folder, &path), added, removed });
        }
    }

    fn run(&mut self, mut command: Command, input: &str, wrappers: usize) {
        let reading = Reading::of(&command.words);
        command.folder =
            reading.folder.as_ref().map_or(command.folder.clone(), |folder| resolve(&command.folder, folder));
        self.acts.push(Act::Run(command.clone()));
        match reading.program() {
            "cd" | "pushd" => {
                self.folder = resolve(&self.folder, reading.operands.first().map_or("~", |path| path))
            }
            "echo" | "printf" => self.flow = command.words[1..].join(" "),
            "cat" | "tee" if reading.operands.is_empty() || reading.name == "tee" => {
                input.clone_into(&mut self.flow)
            }
            "apply_patch" => {
                let patch = ToolCall::of_patch(reading.operands.first().map_or(input, |patch| patch));
                self.acts.extend(Act::of_tool(&patch, &command.folder, str::to_owned));
            }
            _ => self.branch = switched_to(&reading).or(self.branch.take()),
        }
        if reading.idle_word().is_none() {
            let effects = [
                file_acts(&reading, &command.folder, input),
                message(&reading, &command, input, &self.acts).into_iter().collect(),
            ];
            self.acts.extend(effects.concat());
        }
        if let Some(script) = script(&command.words, input) {
            let folder = std::mem::replace(&mut self.folder, command.folder.clone());
            let variables =
                std::mem::replace(&mut self.variables, Variables::inherited(&command.environment));
            self.read(&script);
            (self.folder, self.variables) = (folder, variables);
        }
        if wrappers < DEEPEST_SCRIPT {
            self.run_inner(&command, &reading, input, wrappers + 1);
        }
    }

    /// Follows the commands that `command` starts.
    fn run_inner(&mut self, command: &Command, reading: &Reading, input: &str, wrappers: usize) {
        let words = &command.words;
        if reading.name == "find" {
            for start in
                (1..words.len()).filter(|at| ["-exec", "-execdir", "-ok"].contains(&words[at - 1].as_str()))
            {
                let words =
                    words[start..].iter().take_while(|word| *word != ";" && *word != "+").cloned().collect();
                self.run(Command { words, ..command.clone() }, input, wrappers);
            }
        }
        let is_only_named = reading.name == "command" && reading.idle_word().is_some();
        let Some((before, inner)) =
            reading.inner.filter(|_| !is_only_named).map(|start| words.split_at(start))
        else {
            return;
        };
        let inner = Command {
            words: inner.to_vec(),
            environment: passed_on(&command.environment, before),
            is_managed: command.is_managed || reading.entry.runs != Some(Runs::Plainly),
            ..command.clone()
        };
        if reading.entry.runs == Some(Runs::Perhaps) {
            self.acts.push(Act::Run(inner))
        } else {
            self.run(inner, input, wrappers)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(words: &str, line: &str) -> bool {
        super::super::inspector::tests::stops_line(
            &serde_json::json!({"on": "command", "words": [words]}),
            line,
        )
    }

    #[test]
    fn a_command_counts_wherever_the_shell_would_run_it() {
        for line in [
            "yarn",
            "cd web && CI=1 yarn add left-pad | tee log",
            "sudo -u web env -u X A=b timeout -s KILL 5m /usr/bin/yarn",
            "bash -lc 'ls; sh -c \"yarn\"'",
            "echo \"$(yarn bin)\" `date`",
            "x=`yarn bin`",
            "if true; then (yarn) ; fi > out 2>&1 &",
            "ls | xargs -n 1 yarn add",
            "find . -name web -exec yarn --cwd {} \\;",
            "bash <<'EOF'\nyarn\nEOF",
            "cat <<EOF\n$(yarn)\nEOF",
            "cat <<EOF > a && yarn\nb\nEOF",
            "cat > a <<EOF\nb\nEOF\nyarn",
            "diff <(yarn list) a",
            "ls \\\n  && \"yarn\"",
            "eval yarn",
            "time nohup \\yarn",
        ] {
            assert!(runs("yarn", line), "{line}");
        }
        for line in [
            "echo 'yarn install' \"yarn\"",
            "grep -r yarn . | rg yarn",
            "cat > notes <<'EOF'\nyarn install\n$(yarn)\nEOF",
            "git commit -m \"$(cat <<'EOF'\nyarn is gone; don't\nEOF\n)\"",
            "rm yarn.lock # yarn",
            "command -v yarn; which yarn",
            "echo yarn; bash",
            "sudo -u yarn ls",
            "yarnish",
            "echo '$(yarn)",
        ] {
            assert!(!runs("yarn", line), "{line}");
        }
    }

    #[test]
    fn arguments_match_in_any_order_and_as_whole_words() {
        for (pattern, line, expected) in [
            ("git push --force", "git -C web push origin main --force", true),
            ("git push --force", "git push --force-with-lease", false),
            ("git push --force", "git push && echo --force", false),
            ("git push", "git stash push; git commit -m push; git log --grep push", false),
            ("rm -rf", "rm -f -r build", true),
            ("rm -rf", "rm -r build", false),
            ("npm --registry", "npm i --registry=x", true),
            ("pytest", "uv run pytest", false),
        ] {
            assert_eq!(runs(pattern, line), expected, "{pattern} in {line}");
        }
    }

    #[test]
    fn a_pattern_with_variables_holds_only_where_the_command_has_them() {
        for pattern in ["HUSKY=0 git commit", "env HUSKY='0' git commit"] {
            for line in [
                "HUSKY=0 git commit -m a",
                "CI=1 HUSKY=\"0\" git commit",
                "env -u CI HUSKY=0 timeout 5 git commit",
                "sudo HUSKY=0 git commit",
                "export CI=1 HUSKY=0 && git add . && git commit",
                "export 'HUSKY=0'; (git commit)",
                "HUSKY=0; export HUSKY; git commit",
                "export HUSKY=1; HUSKY=0; git commit",
                "declare -x HUSKY=0; git commit",
                "HUSKY=0 bash -c 'git commit'",
            ] {
                assert!(runs(pattern, line), "{line}");
            }
            for line in [
                "git commit -m HUSKY=0",
                "HUSKY=1 git commit",
                "MY_HUSKY=0 git commit",
                "HUSKY=0 git add . && git commit",
                "HUSKY=0; git commit",
                "git commit; export HUSKY=0",
                "(export HUSKY=0); sh -c 'export HUSKY=0'; git commit",
                "export HUSKY=0; unset HUSKY; git commit",
                "export HUSKY=0; HUSKY=1 git commit; env -u HUSKY git commit; env -i git commit",
            ] {
                assert!(!runs(pattern, line), "{line}");
            }
        }
    }

    #[test]
    fn writes_are_found_with_their_folder_and_text() {
        let written = |line| -> Vec<String> {
            let write = |act| {
                if let Act::Write { path, added, .. } = act {
                    Some(format!("{} {}", path.display(), added.trim()))
                } else {
                    None
                }
            };
            acts(line).into_iter().filter_map(write).collect()
        };
        assert_eq!(written("cd a && cat > b <<EOF\nhi\nEOF"), ["a/b hi"]);
        assert_eq!(written("cat <<EOF >> \"b c\"\nhi\nEOF"), ["b c hi"]);
        assert_eq!(written("(cd a); echo hi | sudo tee -a b >/dev/null 2>&1"), ["b hi"]);
        assert_eq!(written("grep hi a > b; wc < c; echo '> d'; [[ a > e ]]"), ["b "]);
        assert_eq!(written("sed -i 's/a/b/' c; sed s/a/b/ d"), ["c b"]);
    }

    #[test]
    fn no_depth_overflows_the_stack() {
        for line in ["$(".repeat(20_000) + &")".repeat(20_000), "sudo ".repeat(20_000), "eval ".repeat(2000)]
        {
            assert!(!runs("yarn", &line));
        }
    }
}
