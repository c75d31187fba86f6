//! `list`, `show` and `add`.

use cartographer_core::Result;
use cartographer_core::cards::{CardDetail, CardView, Filter, SourceView, Status};
use cartographer_core::short_commit;
use cartographer_core::signal::Kind;
use cartographer_core::text::count;
use cartographer_core::time::Direction;
use cartographer_engine::{Client, NewCard};
use clap::Args;

use super::when;
use crate::output::{Done, Output, indented, say};

const SHOWN_ROWS: usize = 30;
const SHOWN_SOURCES: usize = 8;

fn share(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or_else(|| "give a number from 0 to 1".into())
}

#[derive(Args, Default, PartialEq)]
pub(crate) struct FilterArgs {
    /// correction, decision, compression or phase
    #[arg(long, value_delimiter = ',', help_heading = "Filters")]
    kind: Vec<Kind>,
    /// staged, promoted, rejected, skipped, expired or contested
    #[arg(long, value_delimiter = ',', help_heading = "Filters")]
    status: Vec<Status>,
    /// Written by this crew member
    #[arg(long, value_name = "NAME", help_heading = "Filters")]
    crew: Option<String>,
    /// Seen since a date, or within a duration such as 7d
    #[arg(long, value_name = "WHEN", help_heading = "Filters")]
    since: Option<String>,
    /// Last seen before a date, or longer ago than a duration
    #[arg(long, value_name = "WHEN", help_heading = "Filters")]
    before: Option<String>,
    /// At least this confident
    #[arg(long, value_name = "0..1", value_parser = share, help_heading = "Filters")]
    min_confidence: Option<f64>,
    /// At most this confident
    #[arg(long, value_name = "0..1", value_parser = share, help_heading = "Filters")]
    max_confidence: Option<f64>,
    /// Staged by this rule
    #[arg(long, value_name = "ID", help_heading = "Filters")]
    rule: Option<String>,
    /// With these words in the title or quote
    #[arg(long = "match", value_name = "TEXT", help_heading = "Filters")]
    matching: Option<String>,
}

impl FilterArgs {
    pub(crate) fn filter(&self) -> Result<Filter> {
        let past =
            |text: &Option<String>| text.as_deref().map(|text| when(text, Direction::Past)).transpose();
        let mut filter = Filter::default();
        (filter.kinds, filter.statuses, filter.crew) =
            (self.kind.clone(), self.status.clone(), self.crew.clone());
        (filter.since, filter.before) = (past(&self.since)?, past(&self.before)?);
        (filter.min_confidence, filter.max_confidence) = (self.min_confidence, self.max_confidence);
        (filter.rule, filter.text) = (self.rule.clone(), self.matching.clone());
        Ok(filter)
    }
}

#[derive(Args)]
pub(crate) struct ListArgs {
    /// Cards of every status
    #[arg(long)]
    all: bool,
    /// The most rows [default: 30; with --json, no limit]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    filter: FilterArgs,
}

#[derive(Args)]
pub(crate) struct AddArgs {
    /// The fact, in a sentence or two
    #[arg(required = true)]
    text: Vec<String>,
    /// correction or decision
    #[arg(long, default_value = "decision")]
    kind: Kind,
    /// Its title [default: the start of the text]
    #[arg(long)]
    title: Option<String>,
    /// The crew member that it came from
    #[arg(long, value_name = "NAME")]
    crew: Option<String>,
}

pub(crate) fn row(card: &CardView, with_status: bool) -> String {
    let status = if with_status { format!("{:<9} ", card.status) } else { String::new() };
    let repeats = if card.sightings > 1 { format!(" (×{})", card.sightings) } else { String::new() };
    let gone = if card.source_gone { " (source gone)" } else { "" };
    format!(
        "{}  {:<11} {status}{:.2}  {}  {:<7} {}{repeats}{gone}",
        card.id.short(),
        card.kind,
        card.confidence,
        card.date,
        card.crew.as_deref().unwrap_or("-"),
        card.title
    )
}

pub(super) fn list(client: &mut Client, args: &ListArgs, out: Output) -> Result<Done> {
    let mut filter = args.filter.filter()?;
    filter.all = args.all;
    let selection = client.list(filter, args.limit.or((!out.json).then_some(SHOWN_ROWS)))?;
    out.report(&selection.cards, |cards| {
        let with_status = cards.iter().any(|card| card.status != Status::Staged);
        for card in cards {
            say!("{}", row(card, with_status));
        }
        match selection.total {
            0 if args.all || args.filter != FilterArgs::default() => say!("No card matches."),
            0 => say!("The queue is empty. `automap list --all` has the cards that were ruled on."),
            total if total > cards.len() => say!(
                "{} of {} shown; --limit shows more, `automap review` goes through them.",
                cards.len(),
                count(total, "card")
            ),
            _ => true,
        };
    });
    Ok(Done::Well)
}

pub(crate) fn source_line(source: &SourceView) -> String {
    let commit =
        source.commit.as_deref().map(|commit| format!(" @ {}", short_commit(commit))).unwrap_or_default();
    let project = source.project.as_deref().map(|project| format!(" in {project}")).unwrap_or_default();
    format!(
        "{}:{}{commit}{project}{}",
        source.path,
        source.lines,
        if source.gone { " (the source is gone)" } else { "" }
    )
}

/// Who, where and when.
pub(crate) fn byline(card: &CardView) -> String {
    let station = card.station.as_deref().map(|station| format!(" on {station}")).unwrap_or_default();
    format!("{}{station}, {}", card.crew.as_deref().unwrap_or("unknown crew"), card.date)
}

/// The labelled lines that `show` and `review` both give.
pub(crate) fn particulars(detail: &CardDetail) -> Vec<(&'static str, String)> {
    let card = &detail.card;
    let optional = [
        ("Wrong", &card.wrong),
        ("Right", &card.right),
        ("Supersedes", &card.supersedes),
        ("Agent said", &detail.context),
    ];
    let mut lines: Vec<_> =
        optional.into_iter().filter_map(|(label, text)| Some((label, text.clone()?))).collect();
    lines.extend(card.sources.iter().take(SHOWN_SOURCES).map(|source| ("Source", source_line(source))));
    lines.extend(
        (card.sources.len() > SHOWN_SOURCES)
            .then(|| ("Source", format!("and {} more", card.sources.len() - SHOWN_SOURCES))),
    );
    lines.extend(detail.verdicts.iter().map(|verdict| ("Verdict", verdict.clone())));
    lines.extend(detail.fact.iter().map(|fact| {
        (
            "Fact",
            format!(
                "{} ({}{})",
                fact.path,
                fact.kept.state,
                fact.caution.as_ref().map(|caution| format!("; {caution}")).unwrap_or_default()
            ),
        )
    }));
    lines
}

fn describe(detail: &CardDetail) {
    let card = &detail.card;
    say!(
        "{}\n{} {}, {}; {}; confidence {:.2} by {}\n",
        card.title,
        card.kind,
        card.id,
        card.status,
        byline(card),
        card.confidence,
        card.rule
    );
    say!("{}\n", indented(&card.quote, "  > "));
    for (label, text) in particulars(detail) {
        say!("{label:<11} {text}");
    }
    for related in &detail.related {
        let caution = related.caution.as_ref().map(|caution| format!(" ({caution})")).unwrap_or_default();
        say!("\nBeside fact {}{caution}, as a likely {}:", related.id.short(), related.relation);
        say!("  kept: {}\n  card: {}", related.text, card.quote.replace('\n', " "));
        say!("  To replace it: automap promote {} --supersedes {}", card.id.short(), related.id.short());
    }
}

pub(super) fn show(client: &mut Client, ids: Vec<String>, out: Output) -> Result<Done> {
    let details = ids.into_iter().map(|id| client.show(id)).collect::<Result<Vec<_>>>()?;
    out.report(&details, |details| {
        for (index, detail) in details.iter().enumerate() {
            crate::output::print(if index > 0 { "\n" } else { "" });
            describe(detail);
        }
    });
    Ok(Done::Well)
}

pub(super) fn add(client: &mut Client, args: AddArgs, out: Output) -> Result<Done> {
    let mut card = NewCard::default();
    (card.kind, card.text, card.title, card.crew) =
        (Some(args.kind), args.text.join(" "), args.title, args.crew);
    let card = client.add(card, client.home().station.clone())?;
    out.report(&card, |card| {
        say!("{}", row(card, true));
        if card.status == Status::Staged {
            say!("To keep it: automap promote {}", card.id.short());
        }
    });
    Ok(Done::Well)
}
