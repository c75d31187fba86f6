//! The flags that give a fact its guards, so that nobody has to type JSON.

use cartographer_core::base::{Error, Result};
use cartographer_core::model::guard::{Guard, Needs, Response, Shorthand, Target};
use clap::Args;

#[derive(Args, Default)]
#[command(
    next_help_heading = "Guards, each of which may be repeated. TEXT is plain text, or a /regular expression/"
)]
pub(crate) struct GuardArgs {
    /// Refuse this program with these words among its arguments, as in 'git push --force'
    #[arg(long, value_name = "WORDS")]
    never_run: Vec<String>,
    /// Ask you before such a command runs
    #[arg(long, value_name = "WORDS")]
    ask_before: Vec<String>,
    /// Refuse to write, move or remove such a path in the project
    #[arg(long, value_name = "GLOB")]
    never_touch: Vec<String>,
    /// Refuse to read such a path
    #[arg(long, value_name = "GLOB")]
    never_read: Vec<String>,
    /// Refuse an edit that adds this
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    never_write: Vec<String>,
    /// Refuse a commit, tag, pull request or issue that says this, in any letter case
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    never_publish: Vec<String>,
    /// Refuse a commit whose message lacks this
    #[arg(long, value_name = "TEXT")]
    commit_needs: Vec<String>,
    /// Refuse a tool with this in its name
    #[arg(long, value_name = "TEXT")]
    never_use: Vec<String>,
    /// Hold a turn whose last reply says this, in any letter case
    #[arg(long, value_name = "TEXT")]
    never_answer: Vec<String>,
    /// Refuse an edit or a message that uses this phrase, other than as history
    #[arg(long, value_name = "PHRASE")]
    retire: Vec<String>,
    /// Hold the end of a turn, once, if this has not passed since the last edit
    #[arg(long, value_name = "WORDS")]
    run_before_done: Vec<String>,
    /// Hold the end of a turn that edited files, once, for the agent to check its work
    #[arg(long)]
    check_at_end: bool,
    /// After an edit, any one of these commands has to pass
    #[arg(long, value_name = "WORDS")]
    needs_run: Vec<String>,
    /// After an edit, any one such file has to be edited too
    #[arg(long, value_name = "GLOB")]
    needs_edit: Vec<String>,
    /// A whole record, as docs/guards.md describes it
    #[arg(long = "guard", value_name = "JSON")]
    records: Vec<String>,
    #[command(flatten)]
    narrowing: Narrowing,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Changing the guards that are given with them")]
struct Narrowing {
    /// What is needed is due before this command, and not at the end of the turn
    #[arg(long, value_name = "WORDS")]
    due_before: Vec<String>,
    /// Only for text in these paths, or after edits there; ! excludes
    #[arg(long = "in", value_name = "GLOB")]
    paths: Vec<String>,
    /// Only on this branch
    #[arg(long, value_name = "GLOB")]
    on_branch: Vec<String>,
    /// Let it pass if the line or the message has this
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    unless: Option<String>,
    /// Let a command pass if it has this option, as in --never-run 'git commit' --without -s
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    without: Option<String>,
    /// Ask you, and do not refuse
    #[arg(long)]
    ask: bool,
    /// Let the call run, and give the agent the fact
    #[arg(long, conflicts_with = "ask")]
    warn: bool,
}

fn pattern(text: &str) -> String {
    let between = |end| text.strip_prefix('/')?.strip_suffix(end).filter(|regex: &&str| !regex.is_empty());
    let regex =
        between("/").map(str::to_owned).or_else(|| between("/i").map(|regex| format!("(?i:{regex})")));
    regex.unwrap_or_else(|| cartographer_core::model::guard::escape(text))
}

impl Narrowing {
    fn apply(&self, guard: &mut Guard) {
        let takes_paths = guard.on == Target::Text || guard.is_duty();
        guard.paths.extend(self.paths.iter().filter(|_| takes_paths).cloned());
        guard.branch.clone_from(&self.on_branch);
        guard.without = self.without.clone().filter(|_| guard.on == Target::Command);
        let excuses = guard.unless.take().into_iter().chain(self.unless.as_deref().map(pattern));
        guard.unless = excuses.reduce(|first, second| format!("{first}|{second}"));
        guard.action = if self.ask {
            Response::Ask
        } else if self.warn {
            Response::Warn
        } else {
            guard.action
        };
    }

    /// A flag that changed nothing would leave the operator with a wider guard than they meant.
    fn check_used(&self, guards: &[Guard]) -> Result<()> {
        let unused = [
            (
                !self.due_before.is_empty()
                    && !guards.iter().any(|guard| guard.words == self.due_before && guard.is_duty()),
                "--due-before",
                "--needs-run or --needs-edit",
            ),
            (
                !self.paths.is_empty()
                    && !guards.iter().any(|guard| guard.on == Target::Text || guard.is_duty()),
                "--in",
                "--never-write, or a duty such as --needs-run",
            ),
            (
                self.without.is_some() && guards.iter().all(|guard| guard.without.is_none()),
                "--without",
                "--never-run",
            ),
            (
                guards.is_empty()
                    && (self.ask || self.warn || self.unless.is_some() || !self.on_branch.is_empty()),
                "a flag that changes guards",
                "the guard, such as --never-run",
            ),
        ];
        unused.iter().find(|(is_unused, ..)| *is_unused).map_or(Ok(()), |(_, flag, partner)| {
            Err(Error::usage(
                format!("{flag} has no guard to change"),
                format!("give it together with {partner}"),
            ))
        })
    }
}

impl GuardArgs {
    pub(crate) fn guards(&self) -> Result<Vec<Guard>> {
        let on = |on| Guard { on, ..Guard::default() };
        let mut guards = Vec::new();
        for (kind, values) in [
            (Shorthand::Retire, &self.retire),
            (Shorthand::NeverRun, &self.never_run),
            (Shorthand::NeverTouch, &self.never_touch),
            (Shorthand::RunBeforeDone, &self.run_before_done),
        ] {
            guards.extend(values.iter().map(|value| Guard::short(kind, value)));
        }
        for (target, texts, case) in [
            (Target::Text, &self.never_write, ""),
            (Target::Message, &self.never_publish, "(?i)"),
            (Target::Tool, &self.never_use, ""),
            (Target::Reply, &self.never_answer, "(?i)"),
        ] {
            guards.extend(
                texts
                    .iter()
                    .map(|text| Guard { pattern: Some(format!("{case}{}", pattern(text))), ..on(target) }),
            );
        }
        guards.extend(
            self.ask_before
                .iter()
                .map(|words| Guard { action: Response::Ask, ..Guard::short(Shorthand::NeverRun, words) }),
        );
        guards.extend(
            self.never_read.iter().map(|glob| Guard { paths: vec![glob.clone()], ..on(Target::Read) }),
        );
        guards.extend(self.commit_needs.iter().map(|text| Guard {
            words: vec!["git commit".into()],
            unless: Some(pattern(text)),
            ..on(Target::Message)
        }));
        guards.extend(self.check_at_end.then(|| on(Target::Done)));
        let needs = Needs { run: self.needs_run.clone(), edit: self.needs_edit.clone() };
        if needs != Needs::default() {
            let words = self.narrowing.due_before.clone();
            guards.push(Guard {
                on: if words.is_empty() { Target::Done } else { Target::Command },
                words,
                needs: Some(needs),
                ..Guard::default()
            });
        }
        guards.iter_mut().for_each(|guard| self.narrowing.apply(guard));
        self.narrowing.check_used(&guards)?;
        guards.iter().try_for_each(Guard::check)?;
        for record in &self.records {
            let json = serde_json::from_str(record).map_err(|cause| {
                Error::usage(
                    format!("--guard is not JSON: {cause}"),
                    "put it in single quotes, and double each backslash",
                )
            })?;
            guards.push(Guard::from_json(&json)?);
        }
        Ok(guards)
    }
}
