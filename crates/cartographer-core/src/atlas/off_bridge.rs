//! Takes in what does not come through the bridge: transcripts, hooks and cards added by hand.

use jiff::Timestamp;

use super::{Atlas, Compaction, Echoes, Event, Origin, Patrol, Prompt, Source, Use};
use crate::document::Byline;
use crate::signal::{Kind, Lines, Phase, Signal};
use crate::text::{clean, clean_line};
use crate::transcript::{Heard, Session, ToolCall};
use crate::{Error, Id, Result, Rules};

const MAX_ADDED_BYTES: usize = 8000;

impl Atlas {
    /// Takes what one line of the transcript at `path` gave. `at` stands in for a missing time.
    pub fn take_patrolled(
        &mut self,
        rules: &Rules,
        patrol: Patrol<'_>,
        path: &str,
        session: &Session,
        heard: Heard,
        at: Timestamp,
    ) {
        let watchlist = patrol.watchlist();
        let earlier_day = heard
            .dated
            .and_then(crate::time::noon)
            .filter(|noon| crate::time::age(*noon, at) > crate::time::DAY);
        let at = heard.at.or(earlier_day).unwrap_or(at);
        let source = || Source {
            key: heard.identity.clone(),
            session: Some(session.id.as_str().into()),
            project: session.project.as_deref().map(Into::into),
            ..Source::new(Origin::Session, path, Lines(session.lines, session.lines), at)
        };
        patrol.watch(self, session, &heard, &source());
        if let Some(summary) = heard.summary.filter(|_| session.is_main) {
            let retention = patrol.judge_summary(self, session, summary, at);
            self.compactions
                .insert(Id::of("summary", &[&heard.identity]), Compaction { source: source(), retention });
        }
        let (typed, others): (Vec<Signal>, Vec<Signal>) =
            heard.signals.into_iter().partition(|signal| signal.kind.is_durable() && heard.said.is_some());
        for signal in others {
            self.note(signal.id(&heard.identity), signal, source(), &session.id);
        }
        if let Some(said) = heard.said {
            Echoes::new(self, rules, watchlist).take_prompt(said, source(), session.agent_name(), typed);
        }
        for (identity, signal) in heard.answered {
            if let Some(asked) =
                self.prompts.get(&Prompt::id_of(&identity)).map(|prompt| prompt.source.clone())
            {
                Echoes::new(self, rules, watchlist).take_answered(signal, asked);
            }
        }
        for prompt in heard.withdrawn {
            self.record(Event::Withdrawn { prompt });
        }
        let opened = heard.calls.iter().filter_map(|call| match call {
            ToolCall::Read(words) | ToolCall::Shell(words) => Some(words),
            _ => None,
        });
        for path in opened.filter(|words| words.contains("permanent/")) {
            self.record(Event::Use {
                how: Use::Opened,
                facts: watchlist.cited_in(path),
                by: Some(Id::of("use", &[&heard.identity])),
            });
        }
    }

    /// Forgets the prompts of the transcripts whose paths `keep` turns down.
    pub fn keep_prompts_of(&mut self, keep: impl Fn(&str) -> bool) {
        self.prompts.retain(|_, prompt| keep(&prompt.source.path));
        self.compactions.retain(|_, compaction| keep(&compaction.source.path));
    }

    /// Stages a card that the operator wrote, or that an agent proposes.
    pub fn add_card(
        &mut self,
        kind: Kind,
        text: &str,
        title: Option<&str>,
        origin: Origin,
        byline: Byline,
        now: Timestamp,
    ) -> Result<Id> {
        let text = clean(text);
        if !text.contains(char::is_alphanumeric) || text.len() > MAX_ADDED_BYTES {
            return Err(Error::usage(
                "a card needs some words, and at most 8,000 bytes of them",
                "give the fact in a sentence or two",
            ));
        }
        let (path, rule, confidence) = if origin == Origin::Hand {
            ("(added by hand)", "by-hand", 1.0)
        } else {
            ("(proposed by an agent)", "proposed", 0.8)
        };
        let title =
            title.map(clean_line).filter(|title| !title.trim().is_empty()).unwrap_or_else(|| text.clone());
        let lines = Lines(1, text.trim().lines().count());
        let mut signal = Signal::new(kind, &title, text.trim(), lines, confidence, rule);
        if kind == Kind::Correction {
            (signal.wrong, signal.right) = crate::extract::contrast(&text).unzip();
        }
        let occasion = now.to_string();
        let id = signal.id(&occasion);
        self.note(
            id,
            signal,
            Source { byline: byline.into(), ..Source::new(origin, path, lines, now) },
            &occasion,
        );
        Ok(id)
    }

    /// Records a phase boundary that a hook reported.
    pub fn mark_phase(&mut self, session: &str, phase: Phase, what: &str, now: Timestamp) {
        let what = clean_line(what);
        let signal =
            Signal { phase: Some(phase), ..Signal::new(Kind::Phase, &what, &what, Lines(1, 1), 1.0, "hook") };
        let occasion = format!("{session} {now}");
        let source = Source {
            key: occasion.clone(),
            session: Some(session.into()),
            ..Source::new(Origin::Session, "(hook)", Lines(1, 1), now)
        };
        self.note(signal.id(&occasion), signal, source, session);
    }
}
