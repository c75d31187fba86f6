//! `automap promote`.

use cartographer_core::base::time::Direction;
use cartographer_core::base::{Error, Result};
use cartographer_core::features::cards::CardDetail;
use cartographer_core::features::facts::Relation;
use cartographer_core::features::replay::Trial;
use cartographer_core::model::alert::some_of;
use cartographer_core::model::fact::{FactType, Wording};
use cartographer_core::model::ledger::Intent;
use cartographer_core::model::project::Project;
use cartographer_engine::{Client, Projects};
use clap::Args;
use serde_json::json;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::editor;
use crate::ui::filters::{when, word};
use crate::ui::guard_flags::GuardArgs;
use crate::ui::output::{Exit, confirm, remark, say};
use crate::ui::trials::{trial_json, trial_lines, trials};
use crate::ui::verdicts::Choice;

/// Keep cards as facts in permanent memory
#[derive(Args)]
pub(crate) struct PromoteArgs {
    #[command(flatten)]
    choice: Choice,
    /// The fact's title
    #[arg(long)]
    title: Option<String>,
    /// What the next agent is told
    #[arg(long)]
    text: Option<String>,
    /// The reason that goes with it
    #[arg(long, value_name = "TEXT")]
    why: Option<String>,
    /// Take the wording, the scope and the guards that the reader suggested
    #[arg(long, conflicts_with_all = ["text", "title"])]
    suggested: bool,
    /// Reword the title and text in $EDITOR first
    #[arg(long)]
    edit: bool,
    /// An older fact to retire in its favour; may be repeated
    #[arg(long, value_name = "ID")]
    supersedes: Vec<String>,
    /// user, feedback, project or reference
    #[arg(long = "type", value_name = "TYPE", value_parser = word::<FactType>)]
    fact_type: Option<FactType>,
    /// Let it hold only for this crew member
    #[arg(long, value_name = "NAME")]
    for_crew: Option<String>,
    /// Let it hold only in the project around this path, such as `.`, or in those with this name
    #[arg(long, value_name = "PATH")]
    for_project: Option<String>,
    /// Let it hold for all crew in every project again
    #[arg(long)]
    everywhere: bool,
    /// When it stops holding: a date, or a duration such as 30d
    #[arg(long, value_name = "WHEN")]
    expires: Option<String>,
    /// Keep it at the top, however little it is used
    #[arg(long)]
    pin: bool,
    /// Publish your --text without the source's words
    #[arg(long, requires = "text")]
    no_quote: bool,
    /// A word or a path that shows when it matters; may be repeated
    #[arg(long = "cue", value_name = "WORD")]
    cues: Vec<String>,
    /// Drop the guards that the fact has so far
    #[arg(long)]
    unguard: bool,
    #[command(flatten)]
    guards: GuardArgs,
}

impl PromoteArgs {
    fn wording(&self, project: Option<&Project>) -> Result<Wording> {
        let mut wording = Wording {
            title: self.title.clone(),
            text: self.text.clone(),
            why: self.why.clone(),
            cues: self.cues.clone(),
            guards: self.guards.guards()?,
            unguard: self.unguard,
            suggested: self.suggested,
            supersedes: self.supersedes.clone(),
            fact_type: self.fact_type,
            crew: self.for_crew.clone(),
            everywhere: self.everywhere,
            pin: self.pin,
            no_quote: self.no_quote,
            settles_subject: self.choice.subject,
            expires: self.expires.as_deref().map(|text| when(text, Direction::Future)).transpose()?,
            ..Wording::default()
        };
        project.into_iter().for_each(|project| wording.scope_to(project));
        Ok(wording)
    }

    fn project(&self, client: &Client) -> Result<Option<Project>> {
        let Some(word) = &self.for_project else { return Ok(None) };
        if word.trim().is_empty() {
            return Err(Error::usage("--for-project is empty", "give it a path such as `.`, or a name"));
        }
        let projects = Projects::new(client.home());
        remark_if_unknown(&projects, word);
        Ok(Some(projects.meant_by(word)))
    }
}

/// The project may be on another station, but a typo is likelier, and no agent would ever get the fact.
fn remark_if_unknown(projects: &Projects<'_>, word: &str) {
    match Projects::path_in(word) {
        Some(path) if path.exists() => {}
        Some(_) => remark(&format!(
            "note: {word} does not exist here, so the fact holds only in a folder with that path"
        )),
        None => {
            let known = projects.known_instead_of(word);
            if !known.is_empty() {
                remark(&format!(
                    "note: {word} is not among the repositories seen here ({}); the fact holds only in a project of that name",
                    some_of(&known, 12)
                ));
            }
        }
    }
}

fn remark_on_reversal(detail: &CardDetail) {
    if let Some(old) = detail.related.iter().find(|related| related.relation == Relation::Reversal) {
        remark(&format!(
            "It seems to contradict \"{}\". To replace that: automap promote {} --supersedes {}",
            old.title,
            detail.card.id.short(),
            old.id.short()
        ));
    }
}

/// Shows the trials of the guards that a card's words give, and adds those that the operator accepts.
fn offer(suggested: &[Trial], detail: &CardDetail, may_ask: bool, wording: &mut Wording) {
    for trial in suggested {
        say!("Its words suggest the guard {}", trial_lines(trial).join("\n"));
        if may_ask && confirm("Add it?") {
            wording.guards.push(trial.guard.clone());
        } else {
            say!("To add it: automap promote {} {}", detail.card.id.short(), trial.guard.flag());
        }
    }
}

impl Run for PromoteArgs {
    const GROUP: Group = Group::Cards;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let project = self.project(client)?;
        let mut wording = self.wording(project.as_ref())?;
        self.for_crew.iter().try_for_each(|crew| crate::ui::connect::remark_if_stranger(client, crew))?;
        let ids = self.choice.pick(client, "promote")?;
        let single = if let [id] = &ids[..] { Some(client.show(id.clone())?) } else { None };
        if self.suggested
            && single
                .as_ref()
                .is_some_and(|detail| detail.card.wording.is_none() && detail.card.guards.is_empty())
        {
            return Err(Error::new(
                "no reader has suggested anything for this card",
                "`automap show ID` has it, if there is something",
            ));
        }
        single.iter().filter(|_| self.supersedes.is_empty() && !out.json).for_each(remark_on_reversal);
        match &ids[..] {
            [id] if self.edit => wording = editor::reword(client, id, wording)?,
            _ if self.edit => {
                return Err(Error::usage("--edit rewords one card", "name one, or use `automap review`"));
            }
            _ => {}
        }
        let unguarded = single.as_ref().filter(|_| {
            wording.guards.is_empty() && !wording.unguard && (!self.suggested || self.choice.dry_run)
        });
        let stated = single.as_ref().and_then(|detail| detail.stated);
        let scope = project.clone().or_else(|| {
            single
                .as_ref()
                .filter(|_| !self.everywhere)
                .and_then(|detail| Projects::new(client.home()).of_card(&detail.card))
        });
        let suggested = trials(
            client.home(),
            unguarded.map_or(&[], |detail| &detail.suggested_guards),
            stated,
            scope.as_ref(),
        );
        let tried = trials(
            client.home(),
            if self.choice.dry_run { &wording.guards } else { &[] },
            stated,
            scope.as_ref(),
        );
        if !out.json {
            tried.iter().flat_map(trial_lines).for_each(|line| _ = say!("{line}"));
            if let Some(detail) = unguarded.filter(|_| !suggested.is_empty()) {
                client.release();
                offer(&suggested, detail, !self.choice.dry_run && !self.choice.yes, &mut wording);
            }
        }
        let more = json!({"suggested_guards": suggested.iter().map(trial_json).collect::<Vec<_>>(), "guards": tried.iter().map(trial_json).collect::<Vec<_>>()});
        self.choice.carry_out(client, Intent::Promote { ids, wording: Box::new(wording) }, &more, out)
    }
}
