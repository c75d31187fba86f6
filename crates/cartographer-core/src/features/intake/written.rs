//! Takes in the rules of instruction files, and the corrections in an agent's own memory.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::Id;
use crate::base::kind::Kind;
use crate::catalog::{Catalog, Event, Origin, Source, Suggestion, WrittenRules};
use crate::guards::suggest;
use crate::language::normalise;
use crate::model::guard::{Guard, Target};
use crate::model::project::Project;
use crate::model::signal::{Lines, Signal};
use crate::read::instructions::Instruction;

/// The ids of the rules that stage them.
pub(crate) const WRITTEN: &str = "written";
pub(crate) const REMEMBERED: &str = "remembered";

/// One rule, with where and since when it stands.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WrittenRule {
    /// From the project's root, or from `~`.
    file: String,
    lines: Lines,
    quote: String,
    title: String,
    /// The paths that its file is for.
    paths: Vec<String>,
    since: Timestamp,
    exported: Vec<Guard>,
    /// It is an agent's own note of a correction.
    is_remembered: bool,
}

impl WrittenRule {
    /// `rule` as it stands in `file`, which is for `paths`.
    pub fn new(
        rule: Instruction,
        file: &str,
        paths: &[String],
        since: Timestamp,
        is_remembered: bool,
    ) -> Self {
        let mut rest = rule.text.chars();
        let title = if rule.lead.is_empty() {
            rule.text.clone()
        } else {
            format!("{}{}{}", rule.lead, rest.next().unwrap_or(' ').to_lowercase(), rest.as_str())
        };
        Self {
            file: file.to_owned(),
            lines: rule.lines,
            title,
            quote: rule.text,
            paths: paths.to_vec(),
            since,
            exported: rule.guards,
            is_remembered,
        }
    }

    /// A command that is banned only beside some files cannot be told from its other uses.
    fn plain_guards(&self) -> Vec<Guard> {
        let mut guards = suggest(&self.title, None);
        guards.retain(|guard| self.paths.is_empty() || guard.on != Target::Command);
        guards
            .iter_mut()
            .filter(|guard| guard.is_duty() && guard.paths.is_empty())
            .for_each(|guard| guard.paths.clone_from(&self.paths));
        guards
    }
}

/// Takes all the rules of `project`, or the user's own. Without a reader, the plainly worded get their guards now.
/// `count_breaks` says how often agents have broken some guards since a time.
pub fn take_written(
    catalog: &mut Catalog,
    project: Option<&Project>,
    rules: &[WrittenRule],
    has_reader: bool,
    count_breaks: impl Fn(&[Guard], Timestamp) -> usize,
) {
    let key = project.map(Project::key).unwrap_or_default();
    let mut ids = Vec::new();
    for rule in rules {
        let id = Id::of("written/1", &[&key.to_string(), &normalise(&rule.quote)]);
        if ids.contains(&id) {
            continue;
        }
        ids.push(id);
        let (kind, name) =
            if rule.is_remembered { (Kind::Correction, REMEMBERED) } else { (Kind::Decision, WRITTEN) };
        let signal = Signal {
            is_rule: true,
            gist: Some(rule.title.clone()),
            ..Signal::new(kind, &rule.title, &rule.quote, rule.lines, 1.0, name)
        };
        let folder = project.map(|project| project.top().to_string_lossy().into());
        catalog.note(
            id,
            signal,
            Source {
                key: key.to_string(),
                project: folder,
                ..Source::new(Origin::Written, &rule.file, rule.lines, rule.since)
            },
            "",
        );

        let mut suggestion = catalog
            .signals
            .suggestions
            .get(&id)
            .cloned()
            .unwrap_or(Suggestion { cues: rule.paths.clone(), ..Suggestion::default() });
        let plain = || Some(rule.plain_guards()).filter(|guards| !has_reader && !guards.is_empty());
        suggestion.guards = Some(rule.exported.clone())
            .filter(|guards| !guards.is_empty())
            .or(suggestion.guards)
            .or_else(plain);
        suggestion.broken = suggestion.guards.as_deref().map_or(0, |guards| count_breaks(guards, rule.since));
        if suggestion != Suggestion::default() {
            catalog.record(Event::Suggested { id, suggestion: Box::new(suggestion) });
        }
    }
    catalog.record(Event::Written {
        key,
        written: Box::new(WrittenRules { project: project.cloned(), rules: ids }),
    });
}
