//! `promote`, `reject`, `skip` and `undo`, and `sync`.

use cartographer_core::ledger::Intent;
use cartographer_core::memory::{FactType, Relation, Wording};
use cartographer_core::text::count;
use cartographer_core::time::Direction;
use cartographer_core::{Error, Result, short_commit};
use cartographer_engine::Client;
use clap::Args;
use serde_json::json;

use crate::card_text::{FIRST_CARDS, row};
use crate::editor;
use crate::filters::{FilterArgs, when};
use crate::output::{Exit, Output, confirm, has_terminal, indented, remark, say};
use crate::recording::{commit, record};

#[derive(Args)]
pub(crate) struct Choice {
    /// Card ids, or unique prefixes; or use the filters
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Every card in the queue
    #[arg(long, conflicts_with = "ids")]
    all: bool,
    /// Settle the other queued cards on its subject too, by rejecting them
    #[arg(long)]
    subject: bool,
    /// Say what would happen, and do nothing
    #[arg(long)]
    dry_run: bool,
    /// Go ahead with the cards that the filters pick, without asking
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    filter: FilterArgs,
}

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
    /// Take the wording that the reader suggested
    #[arg(long, conflicts_with_all = ["text", "title"])]
    suggested: bool,
    /// Reword the title and text in $EDITOR first
    #[arg(long)]
    edit: bool,
    /// A phrase whose further use is a relapse; may be repeated
    #[arg(long, value_name = "PHRASE")]
    retire: Vec<String>,
    /// An older fact to retire in its favour; may be repeated
    #[arg(long, value_name = "ID")]
    supersedes: Vec<String>,
    /// user, feedback, project or reference
    #[arg(long = "type", value_name = "TYPE")]
    fact_type: Option<FactType>,
    /// Brief only this crew member
    #[arg(long, value_name = "NAME")]
    for_crew: Option<String>,
    /// Brief only sessions in a folder of this name
    #[arg(long, value_name = "NAME")]
    for_project: Option<String>,
    /// When it stops holding: a date, or a duration such as 30d
    #[arg(long, value_name = "WHEN")]
    expires: Option<String>,
    /// Keep it at the top, however little it is used
    #[arg(long)]
    pin: bool,
    /// Publish your --text without the source's words
    #[arg(long, requires = "text")]
    no_quote: bool,
}

#[derive(Args)]
pub(crate) struct SkipArgs {
    #[arg(value_name = "ID", required_unless_present = "topic")]
    ids: Vec<String>,
    /// Something decided against that has no card
    #[arg(long, value_name = "TEXT")]
    topic: Option<String>,
    /// When the entry lapses: a date, or a duration such as 7d
    #[arg(long, value_name = "WHEN")]
    until: String,
    /// The reason, which agents are told
    #[arg(long, value_name = "TEXT")]
    why: Option<String>,
}

impl Choice {
    /// The ids that were given, or those that the filters pick once the operator has agreed.
    fn pick(&self, client: &mut Client, verb: &str) -> Result<Vec<String>> {
        let is_filtered = self.all || self.filter != FilterArgs::default();
        if is_filtered != self.ids.is_empty() {
            return Err(Error::usage(
                format!("{verb} takes either card ids or filters"),
                format!("try `automap {verb} ID`, or `automap {verb} --kind decision --dry-run`"),
            ));
        }
        if !is_filtered {
            return Ok(self.ids.clone());
        }
        let cards = client.list(self.filter.filter()?, None)?.cards;
        if !self.dry_run && !self.yes && !cards.is_empty() {
            if !has_terminal() {
                return Err(Error::usage(
                    format!("the filters pick {}, and nobody is here to ask", count(cards.len(), "card")),
                    "see them with --dry-run, then add --yes",
                ));
            }
            client.release();
            for card in cards.iter().take(FIRST_CARDS) {
                say!("{}", row(card, false));
            }
            if !confirm(&format!("Really {verb} {}?", count(cards.len(), "card"))) {
                return Err(Error::new("nothing was changed", "narrow the filters, or name the cards"));
            }
        }
        Ok(cards.iter().map(|card| card.id.to_string()).collect())
    }

    fn carry_out(&self, client: &mut Client, intent: Intent, out: Output) -> Result<Exit> {
        if !self.dry_run {
            return rule(client, intent, out);
        }
        let plan = record(client, intent, true)?;
        out.report(&json!({"action": plan.action, "cards": plan.outcomes, "dry_run": true}), |_| {
            for outcome in &plan.outcomes {
                say!("{}  would be {}: {}", outcome.id.short(), outcome.result, outcome.title);
                if let Some((path, text)) =
                    outcome.path.as_ref().zip(outcome.publishes.as_ref()).filter(|_| !self.ids.is_empty())
                {
                    say!("  {path} would read:\n{}", indented(text, "  | "));
                }
            }
            say!("Dry run on {}; nothing was changed.", count(plan.outcomes.len(), "card"));
        });
        Ok(Exit::Success)
    }
}

pub(crate) fn promote(client: &mut Client, args: &PromoteArgs, out: Output) -> Result<Exit> {
    let mut wording = Wording::default();
    wording.title = args.title.clone();
    wording.text = args.text.clone();
    wording.why = args.why.clone();
    wording.retire = args.retire.clone();
    wording.supersedes = args.supersedes.clone();
    wording.fact_type = args.fact_type;
    wording.crew = args.for_crew.clone();
    wording.project = args.for_project.clone();
    wording.pin = args.pin;
    wording.no_quote = args.no_quote;
    wording.settles_subject = args.choice.subject;
    wording.expires = args.expires.as_deref().map(|text| when(text, Direction::Future)).transpose()?;
    args.for_crew.iter().try_for_each(|crew| crate::connect::remark_if_stranger(client, crew))?;
    let ids = args.choice.pick(client, "promote")?;
    let single = if let [id] = &ids[..] { Some(client.show(id.clone())?) } else { None };
    if args.suggested {
        let missing = || {
            Error::new(
                "--suggested needs one card for which a reader has suggested a wording",
                "`automap show ID` has it, if there is one",
            )
        };
        wording.text =
            Some(single.as_ref().and_then(|detail| detail.card.wording.clone()).ok_or_else(missing)?);
        wording.title.clone_from(&wording.text);
    }
    let mut reversed = single
        .iter()
        .flat_map(|detail| &detail.related)
        .filter(|related| related.relation == Relation::Reversal);
    if let Some(old) = reversed.next().filter(|_| args.supersedes.is_empty() && !out.json) {
        remark(&format!(
            "It seems to contradict \"{}\". To replace that: automap promote {} --supersedes {}",
            old.title,
            ids[0],
            old.id.short()
        ));
    }
    match &ids[..] {
        [id] if args.edit => wording = editor::reword(client, id, wording)?,
        _ if args.edit => {
            return Err(Error::usage("--edit rewords one card", "name one, or use `automap review`"));
        }
        _ => {}
    }
    args.choice.carry_out(client, Intent::Promote { ids, wording: Box::new(wording) }, out)
}

pub(crate) fn reject(client: &mut Client, choice: &Choice, out: Output) -> Result<Exit> {
    let mut ids = choice.pick(client, "reject")?;
    for id in if choice.subject { ids.clone() } else { Vec::new() } {
        let card = client.show(id)?.card;
        let newest =
            card.newest.map_or(Ok(card), |newest| client.show(newest.to_string()).map(|it| it.card))?;
        ids.extend(newest.earlier.iter().map(|it| it.id).chain([newest.id]).map(|id| id.to_string()));
    }
    choice.carry_out(client, Intent::Reject { ids }, out)
}

pub(crate) fn skip(
    client: &mut Client,
    SkipArgs { ids, topic, until, why }: SkipArgs,
    out: Output,
) -> Result<Exit> {
    rule(client, Intent::Skip { ids, topic, until: when(&until, Direction::Future)?, why }, out)
}

/// Records an operation and commits it. A verdict that cannot be committed yet still counts, so that is no failure.
pub(crate) fn rule(client: &mut Client, intent: Intent, out: Output) -> Result<Exit> {
    let plan = record(client, intent, false)?;
    let has_file = client.home().settings.curator.is_none() || client.home().is_curator();
    if !out.json {
        for outcome in plan.outcomes.iter().take(FIRST_CARDS) {
            let path = outcome
                .path
                .as_ref()
                .filter(|_| has_file)
                .map(|path| format!("\n          {path}"))
                .unwrap_or_default();
            say!("{}  {}: {}{path}", outcome.id.short(), outcome.result, outcome.title);
            for phrase in &outcome.releases {
                say!(
                    "          It retired \"{phrase}\"; `automap promote ID --retire` keeps that up on another fact."
                );
            }
        }
        if plan.outcomes.len() > FIRST_CARDS {
            say!(
                "And {} more. One `automap undo` takes all of them back.",
                plan.outcomes.len() - FIRST_CARDS
            );
        }
        if plan.outcomes.is_empty() {
            say!("No card matches.");
        }
    }
    let committed = commit(client, out);
    out.report(&json!({"action": plan.action, "cards": plan.outcomes, "commit": committed.commit, "waiting": committed.waiting, "refusal": committed.refusal}), |_| {});
    Ok(Exit::Success)
}

pub(crate) fn sync(client: &mut Client, with_others: bool, out: Output) -> Result<Exit> {
    out.report(&client.sync(with_others)?, |synced| {
        synced.commit.iter().for_each(|commit| _ = say!("Committed as {}.", short_commit(commit)));
        match &synced.upstream {
            None => say!("The branch has no upstream, so there is nothing to push to."),
            Some(upstream) if synced.pushed == 0 => say!("{upstream} has everything."),
            Some(upstream) => say!("Pushed {} to {upstream}.", count(synced.pushed, "commit")),
        };
    });
    Ok(Exit::Success)
}
