//! `automap search`.

use cartographer_core::base::Result;
use cartographer_core::base::kind::Kind;
use cartographer_core::base::time::Direction;
use cartographer_engine::{Hit, HitType, Query};
use clap::Args;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::filters::{when, word};
use crate::ui::output::{Exit, rows};

/// Search memories, cards and documents with plain words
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
    #[arg(long, value_parser = word::<Kind>)]
    kind: Option<Kind>,
    /// Only what this crew member wrote
    #[arg(long, value_name = "NAME")]
    crew: Option<String>,
    /// Only documents in this folder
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
        hit.commit.as_deref().map(|commit| cartographer_core::base::short_commit(commit).to_owned()),
        hit.caution.clone(),
    ];
    let links = [("superseded by", &hit.superseded_by), ("cited by", &hit.cited_by)]
        .into_iter()
        .filter(|(_, paths)| !paths.is_empty());
    let links: String = links
        .map(|(label, paths)| format!("\n  {label} {}", cartographer_core::model::alert::some_of(paths, 3)))
        .collect();
    format!(
        "{}\n  {} ({})\n  {}{links}\n",
        hit.title,
        hit.path,
        provenance.into_iter().flatten().collect::<Vec<_>>().join(", "),
        hit.snippet
    )
}

impl Run for SearchArgs {
    const GROUP: Group = Group::Everyday;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (client, out) = context.connect()?;
        let mut query = Query {
            since: self
                .since
                .map(|since| when(&since, Direction::Past))
                .transpose()?
                .map(|since| since.to_zoned(jiff::tz::TimeZone::system()).date()),
            ..Query::default()
        };
        query.words = self.query.join(" ");
        query.limit = self.limit;
        query.types = self.types;
        query.kind = self.kind;
        query.crew = self.crew;
        query.folder = self.folder;
        query.all = self.all;
        out.report(&client.search(query)?, |hits| rows(hits, "Nothing matches.", hit_rows));
        if client.unread().to_index > 0 {
            crate::ui::output::remark(&format!(
                "note: {} more entries are still being indexed",
                client.unread().to_index
            ));
        }
        Ok(Exit::Success)
    }
}
