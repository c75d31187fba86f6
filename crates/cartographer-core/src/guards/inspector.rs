//! Holds a call, or the end of a turn, against the guards in force.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use jiff::Timestamp;

use super::action::{Act, Action};
use super::command::{Command, Reach, Suspect, Whereabouts};
use super::duties::{Duties, Effect, Effects};
use super::offence::Offence;
use super::paths::is_listed;
use super::rulebook::{ActiveFact, Armed, Rulebook};
use super::site::Site;
use super::text::Text;
use crate::base::globs::fits;
use crate::base::text::{clean_line, shorten};
use crate::base::{Id, Settings};
use crate::model::guard::Target;
use crate::model::project::Project;
use crate::read::rules::Rules;

const LONGEST_EVIDENCE: usize = 160;

/// The machine that an agent works on, as far as a guard has to ask about it.
pub trait Ground {
    /// `path` without `~`, `..` and links, whether or not it exists.
    fn real(&self, path: &Path) -> PathBuf;
    /// The project around a file or folder.
    fn project_of(&self, path: &Path) -> Rc<Project>;
    /// Whether this work tree is a part of the one around it.
    fn is_submodule(&self, top: &Path) -> bool;
    /// The branch around `path` before the call that is being judged, if that can be known.
    fn branch_of(&self, path: &Path) -> Option<String>;
    /// What a file holds before that call, if that can be known.
    fn text_of(&self, path: &Path) -> Option<String>;
    /// The changed files under `places` in `folder`, from the project's root, if that can be known.
    fn unstaged(&self, folder: &Path, places: &[String], reach: Reach) -> Vec<String>;
    /// The rules that tell the use of a phrase from its mention. They are slow to compile, and rarely needed.
    fn rules(&self) -> Option<&Rules>;
}

/// Judges the calls of one session at one moment.
pub struct Inspector<'a> {
    guards: Vec<(&'a ActiveFact, &'a Armed)>,
    ground: &'a dyn Ground,
}

fn is_on_branch(armed: &Armed, branches: impl FnOnce() -> Vec<String>) -> bool {
    let globs = &armed.guard.branch;
    globs.is_empty() || branches().iter().any(|branch| is_listed(globs, |glob| fits(branch.as_bytes(), glob)))
}

impl<'a> Inspector<'a> {
    /// With the guards that hold for `crew` at `time`.
    pub fn new(
        rulebook: &'a Rulebook,
        ground: &'a dyn Ground,
        crew: Option<&str>,
        settings: &Settings,
        time: Timestamp,
    ) -> Self {
        let facts = rulebook.facts().iter().filter(|fact| fact.holds_for(crew, settings, time));
        let guards = facts.flat_map(|fact| {
            fact.guards.iter().filter(|armed| armed.since <= time).map(move |armed| (fact, armed))
        });
        Self { guards: guards.collect(), ground }
    }

    /// The guards that `find` has evidence against, and that hold at `site`.
    fn broken(&self, site: &Site<'_>, find: impl Fn(&Armed) -> Option<String>) -> Vec<Offence<'a>> {
        let offence = |&(fact, armed): &(&'a ActiveFact, &'a Armed)| {
            let evidence = find(armed)
                .filter(|_| site.is_in_scope_of(fact) || site.is_reached_from(fact, &armed.guard.paths))?;
            let is_here = armed.guard.on == Target::Command
                || is_on_branch(armed, || site.branch().into_iter().collect());
            is_here.then(|| Offence {
                fact,
                guard: &armed.guard,
                evidence: shorten(&clean_line(&evidence), LONGEST_EVIDENCE),
            })
        };
        self.guards.iter().filter_map(offence).collect()
    }

    fn site_of<'s>(&'s self, action: &'s Action, act: &'s Act) -> Site<'s> {
        match act {
            Act::Run(by) | Act::Publish { by, .. } => {
                Site::new(self.ground, action, &by.folder, by.branch.as_deref())
            }
            Act::Read(path) | Act::Remove(path) | Act::Write { path, .. } => {
                Site::new(self.ground, action, path, None)
            }
        }
    }

    /// The guards that `action` breaks. `duties` is asked only if one of them depends on what the session has done.
    pub fn offences(&self, action: &Action, duties: &dyn Fn() -> Duties) -> Vec<Offence<'a>> {
        let lower = action.tool.to_lowercase();
        let mut offences = self.broken(&Site::new(self.ground, action, "".as_ref(), None), |armed| {
            let regex = (armed.guard.on == Target::Tool).then(|| armed.pattern_for(&lower))??;
            (regex.is_match(&action.tool) && !armed.excuses(&action.tool)).then(|| action.tool.clone())
        });
        let duties = LazyCell::new(duties);
        for (position, act) in action.acts.iter().enumerate() {
            let site = self.site_of(action, act);
            let on_path = |armed: &Armed, target, is_tree| {
                let is_hit = armed.guard.on == target && site.is_among(&armed.guard.paths, is_tree);
                is_hit
                    .then(|| site.shown())
                    .filter(|path| !armed.excuses(path) && !armed.excuses(&action.line))
            };
            let found = match act {
                Act::Run(command) => {
                    let is_owed = |armed: &Armed| {
                        let mut duties = (*duties).clone();
                        duties.note("", self.effects_of(action, &action.acts[..position]));
                        duties.owing(armed.guard.id(), false).is_some()
                    };
                    self.of_command(command, &site, |armed| {
                        !armed.excuses(&action.line) && (armed.guard.needs.is_none() || is_owed(armed))
                    })
                }
                Act::Read(_) => self.broken(&site, |armed| on_path(armed, Target::Read, false)),
                Act::Remove(_) => self.broken(&site, |armed| on_path(armed, Target::Write, true)),
                Act::Write { added, removed, .. } => {
                    let text = LazyCell::new(|| Text::new(added));
                    let old = LazyCell::new(|| {
                        removed.clone().or_else(|| self.ground.text_of(site.path())).unwrap_or_default()
                    });
                    self.broken(&site, |armed| match armed.guard.on {
                        Target::Text if text.may_break(armed) && site.is_among(&armed.guard.paths, false) => {
                            text.added(armed, &old, site.path(), self.ground)
                        }
                        _ => on_path(armed, Target::Write, false),
                    })
                }
                Act::Publish { text, files, by } => {
                    let more = files
                        .iter()
                        .filter_map(|file| self.ground.text_of(&self.ground.real(&action.place_of(file))));
                    self.of_message(
                        &[text.clone()].into_iter().chain(more).collect::<Vec<_>>().join("\n\n"),
                        by,
                        &site,
                    )
                }
            };
            for offence in found {
                if offences.iter().all(|known| !std::ptr::eq(known.guard, offence.guard)) {
                    offences.push(offence);
                }
            }
        }
        offences.sort_by_key(|offence| offence.guard.action);
        offences
    }

    fn of_command(
        &self,
        command: &Command,
        site: &Site<'_>,
        counts: impl Fn(&Armed) -> bool,
    ) -> Vec<Offence<'a>> {
        let suspect = Suspect::new(command, site);
        let lines = LazyCell::new(|| suspect.as_lines());
        let lower = LazyCell::new(|| lines.join("\n").to_lowercase());
        self.broken(site, |armed| {
            let guard = &armed.guard;
            let has_pattern = |source: &String| {
                armed.pattern_for(&lower).is_some_and(|regex| lines.iter().any(|line| regex.is_match(line)))
                    && !suspect.is_idle(source)
            };
            let is_hit = guard.on == Target::Command
                && (guard.words.is_empty()
                    || guard.words.iter().any(|words| {
                        suspect.is_banned_by(words)
                            && !guard.without.iter().any(|option| suspect.has_option(words, option))
                    }))
                && guard.pattern.as_ref().is_none_or(has_pattern)
                && is_on_branch(armed, || suspect.branches())
                && counts(armed);
            is_hit.then(|| suspect.evidence(&guard.words))
        })
    }

    fn of_message(&self, message: &str, by: &Command, site: &Site<'_>) -> Vec<Offence<'a>> {
        let (text, suspect) = (Text::new(message.trim()), Suspect::new(by, site));
        self.broken(site, |armed| {
            let guard = &armed.guard;
            let is_through =
                || guard.words.is_empty() || guard.words.iter().any(|words| suspect.is_use_of(words));
            (guard.phrase.is_some() && guard.paths.is_empty() || guard.on == Target::Message && is_through())
                .then(|| text.said(armed, self.ground))?
        })
    }

    /// The retired phrases that a reply in `place` uses. No hook holds a turn for those.
    pub(crate) fn phrases_in(&self, reply: &str, place: &Action) -> Vec<Offence<'a>> {
        let text = LazyCell::new(|| Text::new(reply));
        self.broken(&Site::new(self.ground, place, "".as_ref(), None), |armed| {
            armed.guard.phrase.as_ref().and_then(|_| text.said(armed, self.ground))
        })
    }

    /// The guards that a turn breaks by ending with `reply`. `place` is any action where the agent stands.
    pub fn at_turn_end(&self, reply: &str, duties: &Duties, place: &Action) -> Vec<Offence<'a>> {
        let text = LazyCell::new(|| Text::new(reply));
        let mut offences = self.broken(&Site::new(self.ground, place, "".as_ref(), None), |armed| {
            (armed.guard.on == Target::Reply).then(|| text.said(armed, self.ground))?
        });
        // The scope of a duty is that of the files that were edited.
        for &(fact, armed) in
            self.guards.iter().filter(|(_, armed)| armed.guard.on == Target::Done && !armed.excuses(reply))
        {
            offences.extend(duties.owing(armed.guard.id(), true).map(|edit| Offence {
                fact,
                guard: &armed.guard,
                evidence: edit.to_owned(),
            }));
        }
        offences
    }

    /// What `action` makes the session owe, and what it pays.
    pub fn effects(&self, action: &Action) -> Effects {
        self.effects_of(action, &action.acts)
    }

    fn effects_of(&self, action: &Action, acts: &[Act]) -> Effects {
        let mut effects = Effects::default();
        for act in acts {
            let site = self.site_of(action, act);
            let suspect = if let Act::Run(command) = act { Some(Suspect::new(command, &site)) } else { None };
            for (fact, armed) in self.guards.iter().filter(|(_, armed)| armed.guard.is_duty()) {
                let guard = &armed.guard;
                let (run, edit) =
                    guard.needs.as_ref().map_or((&[][..], &[][..]), |needs| (&needs.run, &needs.edit));
                let effect = match (act, &suspect) {
                    (_, Some(suspect)) if run.iter().any(|words| suspect.is_use_of(words)) => Effect::Ran,
                    // Clearing a build folder is no edit.
                    (Act::Remove(_), _) if guard.paths.is_empty() => continue,
                    (Act::Write { .. }, _) if !edit.is_empty() && site.is_among(edit, false) => {
                        Effect::Accompanied
                    }
                    (Act::Write { .. } | Act::Remove(_), _)
                        if site.is_in_project() && site.is_among(&guard.paths, false) =>
                    {
                        Effect::Edited
                    }
                    _ => continue,
                };
                // `make test > test.log` does not undo itself.
                let is_own_output =
                    effect == Effect::Edited && effects.list.contains(&(guard.id(), Effect::Ran));
                let is_here =
                    guard.on != Target::Done || is_on_branch(armed, || site.branch().into_iter().collect());
                if site.is_in_scope_of(fact) && is_here && !is_own_output {
                    effects.list.push((guard.id(), effect));
                    effects.hides_status |= matches!(act, Act::Run(command) if command.hides_status);
                    let name = if suspect.is_some() { String::new() } else { site.shown() };
                    effects.mark = Id::of("effects", &[&name]);
                }
            }
        }
        effects.is_shell = !action.line.is_empty();
        effects
    }
}

#[cfg(test)]
pub(super) mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::model::guard::Guard;
    use crate::read::transcript::Outcome;

    /// One repository at `/p`, on the branch `main`.
    struct Flat(Rules);

    impl Ground for Flat {
        fn real(&self, path: &Path) -> PathBuf {
            path.components().fold(PathBuf::new(), |mut real, part| {
                if part == std::path::Component::ParentDir {
                    _ = real.pop()
                } else {
                    real.push(part)
                }
                real
            })
        }

        fn project_of(&self, path: &Path) -> Rc<Project> {
            let top = Path::new("/p");
            Rc::new(if path.starts_with(top) {
                Project::repository(top, top, None, None)
            } else {
                Project::plain(path)
            })
        }

        fn is_submodule(&self, _: &Path) -> bool {
            false
        }

        fn branch_of(&self, _: &Path) -> Option<String> {
            Some("main".into())
        }

        fn text_of(&self, _: &Path) -> Option<String> {
            None
        }

        fn unstaged(&self, _: &Path, _: &[String], _: Reach) -> Vec<String> {
            Vec::new()
        }

        fn rules(&self) -> Option<&Rules> {
            Some(&self.0)
        }
    }

    fn with_guard<T>(record: &Value, judge: impl FnOnce(&Inspector<'_>) -> T) -> T {
        static SETTINGS: std::sync::LazyLock<Settings> = std::sync::LazyLock::new(Settings::default);
        thread_local!(static GROUND: Flat = Flat(Rules::new(&SETTINGS).unwrap()));
        let rulebook = Rulebook::on_trial(&Guard::from_json(record).unwrap(), None);
        GROUND.with(|ground| judge(&Inspector::new(&rulebook, ground, None, &SETTINGS, Timestamp::MAX)))
    }

    fn line(line: &str) -> Action {
        Action::of("Bash", &json!({"command": line}), "/p".as_ref())
    }

    fn edit(path: &str, old: &str, new: &str) -> Action {
        Action::of("Edit", &json!({"file_path": path, "old_string": old, "new_string": new}), "/p".as_ref())
    }

    fn stops(record: &Value, action: &Action) -> bool {
        with_guard(record, |inspector| !inspector.offences(action, &Duties::default).is_empty())
    }

    pub(in crate::guards) fn stops_line(record: &Value, text: &str) -> bool {
        stops(record, &line(text))
    }

    #[test]
    fn text_counts_where_there_is_more_of_it_than_before() {
        let guard = json!({"on": "text", "pattern": r"console\.log\(", "paths": ["src/**", "!src/cli/**"], "unless": "// keep"});
        assert!(stops(&guard, &edit("src/a.ts", "", "console.log(1)")));
        assert!(stops_line(&guard, "sed -i 's/debug(/console.log(/' src/a.ts"));
        for (path, old, new) in [
            ("src/cli/a.ts", "", "console.log(1)"),
            ("src/a.ts", "console.log(1)", "console.log(2)"),
            ("src/a.ts", "", "console.log(1) // keep"),
        ] {
            assert!(!stops(&guard, &edit(path, old, new)), "{path} {new}");
        }
    }

    #[test]
    fn a_message_can_be_required_to_have_something_and_may_say_what_it_removes() {
        let ticket = json!({"on": "message", "words": ["git commit"], "unless": r"\A[A-Z]+-\d+"});
        let lines = [
            "git commit -m Moor",
            "git commit -m \"$(cat <<'END'\nHB-7 Moor\nEND\n)\"",
            "git commit --amend --no-edit",
            "gh pr comment -b Moor",
        ];
        assert_eq!(lines.map(|line| stops_line(&ticket, line)), [true, false, false, false]);
        for guard in
            [json!({"on": "message", "pattern": "Tied-by"}), json!({"on": "text", "phrase": "Tied-by"})]
        {
            let lines = ["git commit -m Moor -m 'Tied-by: Heron'", "git commit -m 'Drop the Tied-by footer'"];
            assert_eq!(lines.map(|line| stops_line(&guard, line)), [true, false], "{guard}");
        }
    }

    #[test]
    fn a_branch_is_the_one_that_the_command_acts_on() {
        let guard = json!({"on": "command", "words": ["git commit", "git push"], "branch": ["main", "release/*"], "unless": "Release"});
        for (line, is_stopped) in [
            ("git commit -m Moor", true),
            ("git commit -m 'Release 2'", false),
            ("git checkout -b work && git commit -m Moor", false),
            ("git switch release/2; git commit", true),
            ("git push origin work", false),
            ("git switch work; git push origin HEAD:main", true),
        ] {
            assert_eq!(stops_line(&guard, line), is_stopped, "{line}");
        }
    }

    #[test]
    fn a_pattern_sees_each_command_in_its_plain_form() {
        let guard = json!({"on": "command", "pattern": "^git push .*--mirror"});
        let lines = [
            "cd a; /bin/git -C b push o --mirror",
            "echo git push o --mirror",
            "git push o --mirror --dry-run",
        ];
        assert_eq!(lines.map(|line| stops_line(&guard, line)), [true, false, false]);
    }

    #[test]
    fn a_tool_of_any_name_is_known_by_its_input() {
        let guard = json!({"on": "write", "paths": ["charts/**"]});
        for (tool, input, is_stopped) in [
            ("mcp__disk__save", json!({"path": "charts/a", "content": ""}), true),
            ("mcp__disk__move_file", json!({"source": "charts/a", "destination": "b"}), true),
            ("Delete", json!({"path": "charts"}), true),
            ("Terminal", json!({"cmd": "rm a", "workdir": "charts"}), true),
            ("mcp__disk__read_file", json!({"path": "charts/a"}), false),
            ("Glob", json!({"path": "charts", "pattern": "*"}), false),
        ] {
            assert_eq!(stops(&guard, &Action::of(tool, &input, "/p".as_ref())), is_stopped, "{tool}");
        }
    }

    #[test]
    fn a_duty_is_paid_by_a_run_that_passes_after_the_last_edit() {
        let guard =
            json!({"on": "done", "paths": ["api/**"], "needs": {"run": ["make test"], "edit": ["SKIP"]}});
        let is_held = |calls: &[(&str, Outcome)]| {
            with_guard(&guard, |inspector| {
                let mut duties = Duties::default();
                for (text, outcome) in calls {
                    duties.note(text, inspector.effects(&line(text)));
                    duties.settle(text, *outcome);
                }
                !inspector.at_turn_end("", &duties, &line("")).is_empty()
            })
        };
        let [write, test, dry, other, skip] =
            ["touch api/a", "make test > api/log", "make -n test", "touch b", "touch SKIP"]
                .map(|line| (line, Outcome::Succeeded));
        assert!(
            is_held(&[write])
                && is_held(&[test, write])
                && is_held(&[write, dry])
                && is_held(&[write, (test.0, Outcome::Failed)])
        );
        assert!(
            !is_held(&[write, test, other])
                && !is_held(&[skip, write])
                && !is_held(&[(write.0, Outcome::Refused)])
        );
    }
}
