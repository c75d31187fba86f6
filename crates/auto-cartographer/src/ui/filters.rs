//! The flags that pick cards, and times as they are typed.

use cartographer_core::base::kind::Kind;
use cartographer_core::base::time::{Direction, parse_when};
use cartographer_core::base::{Error, Result};
use cartographer_core::features::cards::{Filter, Status};
use cartographer_engine::now;
use clap::Args;
use jiff::Timestamp;

pub(crate) fn when(text: &str, direction: Direction) -> Result<Timestamp> {
    parse_when(text, direction, now(), &jiff::tz::TimeZone::system())
}

/// Reads one of the words of an enum.
pub(crate) fn word<T: std::str::FromStr + strum::VariantNames>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("use one of: {}", T::VARIANTS.join(", ")))
}

fn share(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or_else(|| "give a number from 0 to 1".into())
}

#[derive(Args, Default, PartialEq)]
pub(crate) struct FilterArgs {
    /// correction, decision, compression or phase
    #[arg(long, value_delimiter = ',', help_heading = "Filters", value_parser = word::<Kind>)]
    kind: Vec<Kind>,
    /// staged, promoted, rejected, skipped, expired or contested
    #[arg(long, value_delimiter = ',', help_heading = "Filters", value_parser = word::<Status>)]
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
    /// Found by the reader to be a standing rule
    #[arg(long, help_heading = "Filters")]
    standing: bool,
    /// Staged by this rule
    #[arg(long, value_name = "ID", help_heading = "Filters")]
    rule: Option<String>,
    /// Found only in this file or folder, or those that a glob matches; may be repeated
    #[arg(long, value_name = "PATH", help_heading = "Filters")]
    source: Vec<String>,
    /// With these words in the title or quote
    #[arg(long = "match", value_name = "TEXT", help_heading = "Filters")]
    matching: Option<String>,
}

impl FilterArgs {
    pub(crate) fn filter(&self) -> Result<Filter> {
        let past =
            |text: &Option<String>| text.as_deref().map(|text| when(text, Direction::Past)).transpose();
        let bad_source = |cause| {
            Error::usage(
                format!("--source is no path or glob: {cause}"),
                "write it as in `--source 'LOG/*.md'`",
            )
        };
        Ok(Filter {
            kinds: self.kind.clone(),
            statuses: self.status.clone(),
            crew: self.crew.clone(),
            since: past(&self.since)?,
            before: past(&self.before)?,
            min_confidence: self.min_confidence,
            max_confidence: self.max_confidence,
            standing: self.standing,
            rule: self.rule.clone(),
            sources: self.source.clone().try_into().map_err(bad_source)?,
            text: self.matching.clone(),
            ..Filter::default()
        })
    }
}
