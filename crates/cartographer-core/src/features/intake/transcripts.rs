//! Takes in what transcripts and hooks give.

use jiff::Timestamp;

use super::BreachFinder;
use crate::base::Id;
use crate::base::kind::{Kind, Phase};
use crate::base::text::clean_line;
use crate::catalog::{Catalog, Compaction, Event, Origin, Prompt, Source, Use};
use crate::features::repeats::RepeatFinder;
use crate::model::signal::{Lines, Signal};
use crate::read::rules::Rules;
use crate::read::transcript::{Heard, Session, ToolCall};

/// Takes what one line of the transcript at `path` gave. `at` stands in for a missing time.
pub fn take_heard(
    catalog: &mut Catalog,
    rules: &Rules,
    breaches: BreachFinder<'_>,
    path: &str,
    session: &Session,
    heard: Heard,
    at: Timestamp,
) {
    let watchlist = breaches.watchlist();
    let earlier_day = heard
        .dated
        .and_then(crate::base::time::noon)
        .filter(|noon| crate::base::time::age(*noon, at) > crate::base::time::DAY);
    let at = heard.at.or(earlier_day).unwrap_or(at);
    let source = || Source {
        key: heard.identity.clone(),
        session: Some(session.id.as_str().into()),
        project: session.project.as_deref().map(Into::into),
        ..Source::new(Origin::Session, path, Lines(session.lines, session.lines), at)
    };
    breaches.watch(catalog, session, &heard, &source());
    if let Some(summary) = heard.summary.filter(|_| session.is_main) {
        let retention = breaches.judge_summary(catalog, session, summary, at);
        catalog
            .transcripts
            .compactions
            .insert(Id::of("summary", &[&heard.identity]), Compaction { source: source(), retention });
    }
    let (typed, others): (Vec<Signal>, Vec<Signal>) =
        heard.signals.into_iter().partition(|signal| signal.kind.is_durable() && heard.said.is_some());
    for signal in others {
        catalog.note(signal.id(&heard.identity), signal, source(), &session.id);
    }
    if let Some(said) = heard.said {
        RepeatFinder::new(catalog, rules, watchlist).take_prompt(said, source(), session.agent_name(), typed);
    }
    for (identity, signal) in heard.answered {
        if let Some(asked) =
            catalog.transcripts.prompts.get(&Prompt::id_of(&identity)).map(|prompt| prompt.source.clone())
        {
            RepeatFinder::new(catalog, rules, watchlist).take_answered(signal, asked);
        }
    }
    for prompt in heard.withdrawn {
        catalog.record(Event::Withdrawn { prompt });
    }
    let opened = heard.calls.iter().filter_map(|call| match call {
        ToolCall::Read(words) | ToolCall::Shell(words) => Some(words),
        _ => None,
    });
    for path in opened.filter(|words| words.contains("permanent/")) {
        catalog.record(Event::Use {
            how: Use::Opened,
            facts: watchlist.cited_in(path),
            by: Some(Id::of("use", &[&heard.identity])),
        });
    }
}

/// Records a phase boundary that a hook reported.
pub fn mark_phase(catalog: &mut Catalog, session: &str, phase: Phase, what: &str, now: Timestamp) {
    let what = clean_line(what);
    let signal =
        Signal { phase: Some(phase), ..Signal::new(Kind::Phase, &what, &what, Lines(1, 1), 1.0, "hook") };
    let occasion = format!("{session} {now}");
    let source = Source {
        key: occasion.clone(),
        session: Some(session.into()),
        ..Source::new(Origin::Session, "(hook)", Lines(1, 1), now)
    };
    catalog.note(signal.id(&occasion), signal, source, session);
}
