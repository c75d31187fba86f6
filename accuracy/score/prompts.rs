//! Holds what is heard in typed prompts against their labels. Each project's sessions go through one catalog.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use cartographer_core::base::Settings;
use cartographer_core::catalog::Catalog;
use cartographer_core::features::cards::{Filter, SourceView};
use cartographer_core::features::intake::{self, BreachFinder};
use cartographer_core::features::snapshot::Snapshot;
use cartographer_core::guards::Ground;
use cartographer_core::guards::watchlist::Watchlist;
use cartographer_core::model::ledger::Ledger;
use cartographer_core::model::project::Project;
use cartographer_core::read::rules::Rules;
use cartographer_core::read::transcript::{FileKind, Session};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use crate::Outcome;
use crate::tally::{DURABLE, Tallies, Verdict};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Prompt {
    project: Option<String>,
    session: Option<String>,
    /// What the agent said before and after it.
    before: String,
    reply: String,
    interrupted: bool,
    text: String,
    /// None for a prompt that is neither a correction nor a decision.
    kind: Option<String>,
    lasting: Option<bool>,
    sure: Option<bool>,
    /// Shared by the prompts that make one point.
    repeat: Option<String>,
}

/// The sets name no folders.
struct Nowhere;

impl Ground for Nowhere {
    fn unstaged(&self, _: &Path, _: &[String], _: cartographer_core::guards::Reach) -> Vec<String> {
        Vec::new()
    }

    fn is_submodule(&self, _: &Path) -> bool {
        false
    }

    fn branch_of(&self, _: &Path) -> Option<String> {
        None
    }

    fn text_of(&self, _: &Path) -> Option<String> {
        None
    }

    fn real(&self, path: &Path) -> std::path::PathBuf {
        path.to_owned()
    }

    fn project_of(&self, path: &Path) -> std::rc::Rc<Project> {
        Project::plain(path).into()
    }

    fn rules(&self) -> Option<&Rules> {
        None
    }
}

/// The prompts by their session and line.
type Places<'a> = BTreeMap<(String, usize), &'a Prompt>;

fn hear<'a>(prompts: &[&'a Prompt], catalog: &mut Catalog, rules: &Rules, settings: &Settings) -> Places<'a> {
    let mut sessions: BTreeMap<String, Session> = BTreeMap::new();
    let mut places = Places::new();
    for prompt in prompts {
        let name = prompt.session.clone().unwrap_or_default();
        let session = sessions.entry(name.clone()).or_insert_with(|| Session::named(&name));
        let interruption = if prompt.interrupted { "[Request interrupted by user]" } else { "" };
        let turns = [
            ("assistant", &*prompt.before),
            ("user", interruption),
            ("user", &prompt.text),
            ("assistant", &prompt.reply),
        ];
        for (role, text) in turns {
            let heard = session.read_line(
                FileKind::JSON_LINES,
                &json!({"type": role, "message": {"content": text}}).to_string(),
                rules,
                settings,
            );
            intake::take_heard(
                catalog,
                rules,
                BreachFinder::new(&Watchlist::default(), &Nowhere, settings),
                &name,
                session,
                heard,
                Timestamp::UNIX_EPOCH,
            );
        }
        places.insert((name, session.lines - 1), prompt);
    }
    places
}

fn judge(places: &Places<'_>, snapshot: &Snapshot<'_>, tallies: &mut Tallies) {
    let place = |source: &SourceView| (source.path.clone(), source.lines.0);
    let mut heard = BTreeMap::new();
    for card in Filter::default().pick(snapshot.cards()).map(|card| snapshot.cards().view(card)) {
        heard.extend(
            card.sources
                .iter()
                .map(|source| (place(source), format!("{} {} {}", card.rule, card.confidence, card.quote))),
        );
    }
    for (at, prompt) in places.iter().filter(|(_, prompt)| prompt.sure != Some(false)) {
        match (heard.get(at), prompt.kind.is_some() && prompt.lasting != Some(false)) {
            (Some(card), is_wanted) => {
                tallies.add(&[DURABLE.into()], if is_wanted { Verdict::Found } else { Verdict::False }, card)
            }
            (None, true) => tallies.add(&[DURABLE.into()], Verdict::Missed, &prompt.text),
            (None, false) => {}
        }
    }
    let mut found = BTreeSet::new();
    for row in snapshot.cards().repeats() {
        let labels: Vec<Option<&String>> = row
            .sources
            .iter()
            .filter_map(|source| Some(places.get(&place(source))?.repeat.as_ref()))
            .collect();
        let is_of_most = |label: &&String| {
            2 * labels.iter().filter(|other| **other == Some(*label)).count() > labels.len()
        };
        match labels.iter().flatten().copied().find(is_of_most) {
            Some(label) => _ = found.insert(label),
            None => tallies.add(&["repeats".into()], Verdict::False, &format!("repeat: {}", row.title)),
        }
    }
    let mut sessions: BTreeMap<&String, BTreeSet<&String>> = BTreeMap::new();
    for ((session, _), prompt) in places {
        prompt.repeat.iter().for_each(|label| _ = sessions.entry(label).or_default().insert(session));
    }
    for (label, _) in sessions.into_iter().filter(|(_, sessions)| sessions.len() > 1) {
        tallies.add(
            &["repeats".into()],
            if found.contains(label) { Verdict::Found } else { Verdict::Missed },
            &format!("repeat: {label}"),
        );
    }
}

pub(crate) fn score(path: &Path) -> Outcome<Tallies> {
    let settings = Settings::default();
    let rules = Rules::new(&settings)?;
    let prompts = std::fs::read_to_string(path)?
        .lines()
        .map(serde_json::from_str)
        .collect::<Result<Vec<Prompt>, _>>()?;
    let mut projects: BTreeMap<String, Vec<&Prompt>> = BTreeMap::new();
    for (number, prompt) in prompts.iter().enumerate() {
        projects
            .entry(prompt.project.clone().unwrap_or_else(|| number.to_string()))
            .or_default()
            .push(prompt);
    }
    let mut tallies = Tallies::default();
    for prompts in projects.values() {
        let mut catalog = Catalog::default();
        let places = hear(prompts, &mut catalog, &rules, &settings);
        judge(
            &places,
            &Snapshot::new(&catalog, &Ledger::default(), &settings, "", Timestamp::UNIX_EPOCH),
            &mut tallies,
        );
    }
    Ok(tallies)
}
