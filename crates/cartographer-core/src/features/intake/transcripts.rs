//! Takes in what transcripts and hooks give.

use jiff::Timestamp;

use super::BreachFinder;
use crate::base::Id;
use crate::base::kind::{Kind, Phase};
use crate::base::text::clean_line;
use crate::catalog::{Catalog, Compaction, Event, Origin, Prompt, Source, Use};
use crate::features::repeats::RepeatFinder;
use crate::guards::Step;
use crate::model::signal::{Lines, Signal};
use crate::read::rules::Rules;
use crate::read::transcript::{Heard, Session, ToolCall};

/// Takes what one line of the transcript at `path` gave. `at` stands in for a missing time.
/// Gives its steps, for the index of past actions.
pub fn take_heard(
    catalog: &mut Catalog,
    rules: &Rules,
    breaches: BreachFinder<'_>,
    path: &str,
    session: &Session,
    heard: Heard,
    at: Timestamp,
) -> Vec<Step> {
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
    let steps = Step::all_in(&heard, session, at);
    breaches.watch(catalog, session, &steps, &source());
    note_written_rules(catalog, session, &steps);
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
        let project = breaches.note_project(catalog, session);
        RepeatFinder::new(catalog, rules, watchlist).take_prompt(
            said,
            source(),
            session.agent_name(),
            project,
            typed,
        );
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
    let opened = heard.calls.iter().flat_map(|call| match &call.does {
        ToolCall::Read(paths) => &paths[..],
        ToolCall::Shell(line) => std::slice::from_ref(line),
        _ => &[],
    });
    for path in opened.filter(|words| words.contains("permanent/")) {
        catalog.record(Event::Use {
            how: Use::Opened,
            facts: watchlist.cited_in(path),
            by: Some(Id::of("use", &[&heard.identity])),
        });
    }
    steps
}

/// What an agent adds to an instruction file has the best wording of the prompt that asked for it.
fn note_written_rules(catalog: &mut Catalog, session: &Session, steps: &[Step]) {
    let is_instructions = |path: &std::path::Path| {
        ["CLAUDE.md", "AGENTS.md", "GEMINI.md"].iter().any(|name| path.ends_with(name))
    };
    for step in steps {
        let Step::Call { action, .. } = step else { continue };
        let added = action.added_to(is_instructions).collect::<Vec<_>>().join(" ");
        if let Some(prompt) = (!added.is_empty())
            .then(|| catalog.transcripts.prompts.edit(&Prompt::id_of(&session.last_prompt)))
            .flatten()
        {
            prompt.wrote = crate::base::text::shorten(&format!("{} {added}", prompt.wrote), 400);
        }
    }
}

/// Records a phase boundary that a hook reported.
pub fn phase_event(session: &str, phase: Phase, what: &str, now: Timestamp) -> Event {
    let what = clean_line(what);
    let signal =
        Signal { phase: Some(phase), ..Signal::new(Kind::Phase, &what, &what, Lines(1, 1), 1.0, "hook") };
    let occasion = format!("{session} {now}");
    let source = Source {
        key: occasion.clone(),
        session: Some(session.into()),
        ..Source::new(Origin::Session, "(hook)", Lines(1, 1), now)
    };
    Event::Signal {
        id: signal.id(&occasion),
        signal: Box::new(signal),
        source: Box::new(source),
        gathers_on: None,
    }
}
