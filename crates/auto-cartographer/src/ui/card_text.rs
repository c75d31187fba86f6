//! A card in words, for `list`, `show` and `review` alike.

use cartographer_core::base::short_commit;
use cartographer_core::features::cards::{CardDetail, CardView, SourceView};

/// How many cards `list` and `review` open with.
pub(crate) const FIRST_CARDS: usize = 20;
const SHOWN_SOURCES: usize = 8;

pub(crate) fn row(card: &CardView, with_status: bool) -> String {
    let status = if with_status { format!("{:<9} ", card.status) } else { String::new() };
    let repeats = if card.sightings > 1 { format!(" (×{})", card.sightings) } else { String::new() };
    let earlier =
        if card.earlier.is_empty() { String::new() } else { format!(" (+{} earlier)", card.earlier.len()) };
    let gone = if card.source_gone { " (source gone)" } else { "" };
    format!(
        "{}  {:<11} {status}{:.2}  {}  {:<7} {}{repeats}{earlier}{gone}",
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
        ("You typed", &detail.prompt),
        ("Agent then", &detail.answer),
        ("It suggests", &card.wording),
        ("To retire", &card.retire),
    ];
    let mut lines: Vec<_> =
        optional.into_iter().filter_map(|(label, text)| Some((label, text.clone()?))).collect();
    lines.extend(detail.suggested_guards.iter().map(|guard| ("Could guard", guard.flag())));
    lines.extend(card.sources.iter().take(SHOWN_SOURCES).map(|source| ("Source", source_line(source))));
    lines.extend(
        (card.sources.len() > SHOWN_SOURCES)
            .then(|| ("Source", format!("and {} more", card.sources.len() - SHOWN_SOURCES))),
    );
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
