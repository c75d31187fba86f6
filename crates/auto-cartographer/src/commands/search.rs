//! `automap search`.

use cartographer_core::Result;
use cartographer_core::signal::Kind;
use cartographer_core::time::Direction;
use cartographer_engine::{Client, Hit, HitType, Query};
use clap::Args;

use crate::filters::when;
use crate::output::{Exit, Output, rows};

#[derive(Args)]
pub(crate) struct SearchArgs {
    /// Plain words; punctuation has no meaning
    #[arg(required = true)]
    query: Vec<String>,
    /// The most rows
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
    /// memory, document or card
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    types: Vec<HitType>,
    /// Only hits that hold a correction, or a decision
    #[arg(long)]
    kind: Option<Kind>,
    /// Only what this crew member wrote
    #[arg(long, value_name = "NAME")]
    crew: Option<String>,
    /// Only what is in this folder of the bridge
    #[arg(long, value_name = "PATH")]
    folder: Option<String>,
    /// Only what is dated since then
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// Also retired facts and rejected cards
    #[arg(long)]
    all: bool,
}

fn hit_rows(hit: &Hit) -> String {
    let provenance = [
        hit.crew.clone(),
        hit.date.map(|date| date.to_string()),
        hit.commit.as_deref().map(|commit| cartographer_core::short_commit(commit).to_owned()),
        hit.caution.clone(),
    ];
    let links = [("superseded by", &hit.superseded_by), ("cited by", &hit.cited_by)]
        .into_iter()
        .filter(|(_, paths)| !paths.is_empty());
    let links: String = links
        .map(|(label, paths)| format!("\n  {label} {}", cartographer_core::alert::some_of(paths, 3)))
        .collect();
    format!(
        "{}\n  {} ({})\n  {}{links}\n",
        hit.title,
        hit.path,
        provenance.into_iter().flatten().collect::<Vec<_>>().join(", "),
        hit.snippet
    )
}

pub(crate) fn run(client: &mut Client, args: SearchArgs, out: Output) -> Result<Exit> {
    let mut query = Query::default();
    query.since = args
        .since
        .map(|since| when(&since, Direction::Past))
        .transpose()?
        .map(|since| since.to_zoned(jiff::tz::TimeZone::system()).date());
    query.words = args.query.join(" ");
    query.limit = args.limit;
    query.types = args.types;
    query.kind = args.kind;
    query.crew = args.crew;
    query.folder = args.folder;
    query.all = args.all;
    out.report(&client.search(query)?, |hits| rows(hits, "Nothing matches.", hit_rows));
    if client.unread().to_index > 0 {
        crate::output::remark(&format!(
            "note: {} more entries are still being indexed",
            client.unread().to_index
        ));
    }
    Ok(Exit::Success)
}
