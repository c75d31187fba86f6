//! A card in words, for `list`, `show` and `review` alike.

use cartographer_core::base::short_commit;
use cartographer_core::base::text::shorten;
use cartographer_core::features::cards::{CardDetail, CardView, SourceView};
use cartographer_engine::Home;

/// How many cards `list` and `review` open with.
pub(crate) const FIRST_CARDS: usize = 20;
const SHOWN_SOURCES: usize = 8;

pub(crate) fn row(card: &CardView, with_status: bool) -> String {
    let status = if with_status { format!("{:<9} ", card.status) } else { String::new() };
    let repeats = if card.sightings > 1 { format!(" (×{})", card.sightings) } else { String::new() };
    let earlier =
        if card.earlier.is_empty() { String::new() } else { format!(" (+{} earlier)", card.earlier.len()) };
    let gone = if card.source_gone { " (source gone)" } else { "" };
    let guard = if card.guards.is_empty() { "" } else { " [guard]" };
    format!(
        "{}  {:<11} {status}{:.2}  {}  {:<7} {}{repeats}{guard}{earlier}{gone}",
        card.id.short(),
        card.kind,
        card.confidence,
        card.date,
        card.crew.as_deref().unwrap_or("-"),
        card.title
    )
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

/// Who, where and when, as far as that is known. One person has no use for the station.
pub(crate) fn byline(card: &CardView, home: &Home) -> String {
    let station = card.station.as_deref().filter(|_| !home.is_private());
    match (card.crew.as_deref(), station) {
        (Some(crew), Some(station)) => format!("{crew} on {station}, {}", card.date),
        (Some(place), None) | (None, Some(place)) => format!("{place}, {}", card.date),
        (None, None) => card.date.to_string(),
    }
}

/// What the operator said each time, and what the agent had just done.
pub(crate) fn occasions(detail: &CardDetail) -> Vec<(String, String)> {
    let mut lines = Vec::new();
    for occasion in detail.occasions.iter().take(SHOWN_SOURCES) {
        lines.push((occasion.date.to_string(), format!("\"{}\"", shorten(&occasion.quote, 240))));
        lines.extend(occasion.did.last().map(|call| (format!("{:>10}", "after"), shorten(call, 100))));
    }
    let more = detail.occasions.len().saturating_sub(SHOWN_SOURCES);
    lines.extend((more > 0).then(|| (format!("{:>10}", "and"), format!("{more} more"))));
    lines
}

pub(crate) fn sources(card: &CardView) -> Vec<(&'static str, String)> {
    let more = card.sources.len().saturating_sub(SHOWN_SOURCES);
    let shown = card.sources.iter().take(SHOWN_SOURCES).map(source_line);
    shown.chain((more > 0).then(|| format!("and {more} more"))).map(|line| ("Source", line)).collect()
}

/// The labelled lines that `show` and `review` both give.
pub(crate) fn particulars(detail: &CardDetail) -> Vec<(&'static str, String)> {
    let card = &detail.card;
    // With a final wording and the operator's own words at hand, the raw surroundings add nothing.
    let raw = |text: &Option<String>| text.clone().filter(|_| card.sort.is_none());
    let optional = [
        ("Written in", detail.covered_by.clone()),
        ("Contradicts", detail.contradicts.clone()),
        ("Wrong", raw(&card.wrong)),
        ("Right", raw(&card.right)),
        ("Supersedes", card.supersedes.clone()),
        ("Agent said", raw(&detail.context)),
        ("You typed", raw(&detail.prompt)),
        ("Agent then", raw(&detail.answer)),
        ("It suggests", raw(&card.wording)),
        ("To retire", card.retire.clone()),
    ];
    let mut lines: Vec<_> = optional.into_iter().filter_map(|(label, text)| Some((label, text?))).collect();
    lines.extend(card.newest.map(|newest| ("Newer card", newest.short())));
    lines.extend(
        card.earlier.iter().map(|it| ("Earlier", format!("{}  {}  {}", it.id.short(), it.date, it.title))),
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
