//! Stops a call or holds a turn, and lets through what the operator allows.

use cartographer_core::base::{Error, Id, Result};
use cartographer_core::catalog::Event;
use cartographer_core::guards::{Action, Duties, Follower, Inspector, Offence, Step};
use cartographer_core::model::guard::{Response, Target};
use cartographer_core::read::transcript::Outcome;

use super::notes::{FOLDER, Notebook, Refused};
use super::{Decision, HookReply, Letter, Scene, Spool};
use crate::os::home::Home;
use crate::os::{clock, files};

/// Names the session in which a call was last refused.
const LAST_REFUSAL: &str = "last-refusal";
const REPLY_POLLS: usize = 10;
const REPLY_POLL: std::time::Duration = std::time::Duration::from_millis(50);
const INSTEAD: &str = "Do it in a way that keeps this rule of the operator's. If there is none, say so: the operator can type `automap allow` to let this call through.";
const ASK_IN_WORDS: &str =
    "The operator wants to be asked first. Ask them: they can type `automap allow` to let this call through.";

pub(crate) struct Guarding<'a> {
    scene: &'a Scene<'a>,
    inspector: Inspector<'a>,
}

/// Lets the call that was last refused in `session` through. Gives the line for the operator.
fn allow(home: &Home, session: &str, for_session: bool) -> Result<String> {
    let refused = Notebook::of(home, session, None).edit(|notes| {
        let refused = std::mem::take(&mut notes.refused);
        match for_session {
            true => notes.opened.extend(refused.iter().map(|it| it.guard)),
            false if !refused.is_empty() => notes.allowed.clone_from(&refused),
            false => {}
        }
        refused
    });
    if refused.is_empty() {
        return Err(Error::new(
            "no refused call waits to be allowed",
            "use it right after a guard has stopped an agent",
        ));
    }
    Spool::of(home).post(&Letter::Events(
        refused.iter().map(|it| Event::Allowed { fact: it.fact, mark: it.mark, is_new: true }).collect(),
    ));
    let guards = refused.iter().map(|it| it.words.as_str()).collect::<Vec<_>>().join("; ");
    Ok(format!(
        "Allowed {}, despite: {guards}.",
        if for_session { "for the rest of this session" } else { "once" }
    ))
}

/// Lets through the call that was last refused on this machine. Gives the line for the operator.
pub fn allow_last_refusal(home: &Home, for_session: bool) -> Result<String> {
    allow(
        home,
        &files::load::<String>(&home.state.join(FOLDER).join(LAST_REFUSAL)).unwrap_or_default(),
        for_session,
    )
}

impl<'a> Guarding<'a> {
    pub(crate) fn new(scene: &'a Scene<'a>) -> Self {
        Self {
            scene,
            inspector: Inspector::new(
                scene.rulebook,
                &scene.projects,
                scene.crew.as_deref(),
                &scene.home.settings,
                clock::now(),
            ),
        }
    }

    pub(crate) fn allow(&self, for_session: bool) -> Result<String> {
        allow(self.scene.home, &self.scene.call.session(), for_session)
    }

    /// `is_echo` says that the prompt is only a hold coming back.
    pub(crate) fn begin_turn(&self, is_echo: bool) {
        self.scene.session.edit(|notes| {
            notes.is_held = is_echo;
            if !is_echo {
                notes.duties.begin_turn();
                (notes.held_for, notes.has_offered_this_turn) = (None, false);
            }
        });
    }

    /// What the session owes, and its last reply.
    fn progress(&self) -> (Duties, String) {
        let (mut follower, place) = (Follower::default(), Action::at(self.scene.call.folder()));
        self.scene.read_transcript(|session, heard| {
            for step in Step::all_in(heard, session, clock::now()) {
                let offences = follower.take(&step, &self.inspector, &place);
                // Not every client notes that a hook has refused a call.
                if let Step::Call { id, .. } = &step
                    && offences.iter().any(|offence| offence.guard.action == Response::Refuse)
                {
                    follower.duties.settle(id, Outcome::Refused);
                }
            }
        });
        let reply = follower.reply().to_owned();
        (self.scene.session.read().duties.merged_with(follower.duties), reply)
    }

    fn stop(&self, offences: &[Offence<'_>]) {
        let (session, stopped) = (self.scene.call.session(), clock::now());
        let event = |it: &Offence<'_>| Event::Stopped {
            session: session.clone(),
            fact: it.fact.id,
            mark: it.mark(&session),
            stopped,
        };
        self.scene.post(offences.iter().map(event).collect());
    }

    /// A file that is rewritten with the lines that it had would look like a relapse in the transcript.
    fn clear_of_old_text(&self, passed: &Action) {
        let session = self.scene.call.session();
        let seeming = passed.in_hindsight().map(|blind| self.inspector.offences(&blind, &Duties::default));
        let of_text = seeming.into_iter().flatten().filter(|it| it.guard.on == Target::Text);
        self.scene.post(
            of_text
                .map(|it| Event::Allowed { fact: it.fact.id, mark: it.mark(&session), is_new: false })
                .collect(),
        );
    }

    /// Leaves the offences that the operator has not allowed, and remembers those for `automap allow`.
    fn without_allowed(&self, offences: &mut Vec<Offence<'a>>) {
        let session = self.scene.call.session();
        let mut passed = Vec::new();
        self.scene.session.edit(|notes| {
            let is_allowed = |it: &mut Offence<'_>| {
                notes.opened.contains(&it.guard.id())
                    || notes.allowed.iter().any(|own| own.mark == it.mark(&session))
            };
            passed.extend(offences.extract_if(.., is_allowed).map(|it| (it.fact.id, it.mark(&session))));
            let refused = |it: &Offence<'_>| Refused {
                fact: it.fact.id,
                guard: it.guard.id(),
                mark: it.mark(&session),
                words: it.guard.to_string(),
            };
            notes.refused = offences.iter().map(refused).collect();
            notes
                .allowed
                .retain(|own| !offences.is_empty() || passed.iter().all(|(_, mark)| *mark != own.mark));
        });
        self.scene.post(
            passed.into_iter().map(|(fact, mark)| Event::Allowed { fact, mark, is_new: false }).collect(),
        );
        if !offences.is_empty() {
            let _ = files::cache(&self.scene.home.state.join(FOLDER), LAST_REFUSAL, &session);
        }
    }

    /// Each warning is given once in a context.
    fn warning(&self, mut offences: Vec<Offence<'_>>) -> Option<String> {
        offences.retain(|offence| offence.guard.action == Response::Warn);
        offences.first()?;
        self.scene.context.edit(|notes| offences.retain(|offence| notes.warned.insert(offence.guard.id())));
        offences.first()?;
        self.scene.post(vec![Event::Told {
            session: self.scene.call.session(),
            facts: offences.iter().map(|it| it.fact.id).collect(),
        }]);
        Some(Offence::explain(
            &offences,
            "This call goes against that",
            "It was let through. Keep to this rule of the operator's from here on.",
        ))
    }

    pub(crate) fn before_tool(&self, action: &Action) -> HookReply {
        let mut offences = self.inspector.offences(action, &|| self.progress().0);
        let warnings =
            offences.split_off(offences.partition_point(|offence| offence.guard.action != Response::Warn));
        if !offences.is_empty() {
            self.without_allowed(&mut offences);
        }
        self.stop(&offences);
        let call = self.scene.call;
        let decision = offences.first().map(|strictest| match strictest.guard.action {
            Response::Ask if call.limits.cannot_ask || call.is_scripted => {
                Decision::Refuse(Offence::explain(&offences, "This call was not run", ASK_IN_WORDS))
            }
            Response::Ask => {
                Decision::Ask(Offence::explain(&offences, "This call needs the operator's yes", ""))
            }
            _ => Decision::Refuse(Offence::explain(&offences, "This call was not run", INSTEAD)),
        });
        if matches!(decision, Some(Decision::Refuse(_))) {
            return HookReply { decision, ..HookReply::default() };
        }
        self.clear_of_old_text(action);
        let effects = self.inspector.effects(action);
        if !effects.is_empty() {
            self.scene.session.edit(|notes| {
                notes.calls += 1;
                notes.duties.note(&notes.calls.to_string(), effects);
            });
        }
        HookReply {
            context: (!call.limits.is_deaf_before_tools).then(|| self.warning(warnings)).flatten(),
            decision,
            notice: None,
        }
    }

    /// Gives the warning that could not be given before the call.
    pub(crate) fn after_tool(&self, action: &Action, has_failed: bool) -> Option<String> {
        if has_failed && !self.inspector.effects(action).is_empty() {
            self.scene.session.edit(|notes| notes.duties.settle(&notes.calls.to_string(), Outcome::Failed));
        }
        self.warning(self.inspector.offences(action, &|| self.progress().0))
    }

    /// Holds the end of a turn, once.
    pub(crate) fn at_turn_end(&self, reply: Option<&str>, is_again: bool) -> HookReply {
        let looks_at = |target| self.scene.rulebook.guards().any(|guard| guard.on == target);
        if is_again || !looks_at(Target::Done) && !looks_at(Target::Reply) {
            return HookReply::default();
        }
        let (mut duties, mut last_reply) = self.progress();
        // A client that does not hand over the reply may still be writing it to its transcript.
        for _ in 0..REPLY_POLLS {
            if reply.is_none()
                && last_reply.is_empty()
                && looks_at(Target::Reply)
                && self.scene.call.transcript.is_some()
            {
                std::thread::sleep(REPLY_POLL);
                (duties, last_reply) = self.progress();
            }
        }
        let mut offences = self.inspector.at_turn_end(
            reply.unwrap_or(&last_reply),
            &duties,
            &Action::at(self.scene.call.folder()),
        );
        let cause =
            Id::of("hold", &offences.iter().map(|offence| offence.evidence.as_str()).collect::<Vec<_>>());
        if offences.is_empty()
            || self.scene.session.edit(|notes| notes.is_held || notes.held_for.replace(cause) == Some(cause))
        {
            return HookReply::default();
        }
        // Nothing reaches the agent at the end of a turn but a hold, so a warning goes to the operator.
        let warnings: Vec<Offence<'_>> =
            offences.extract_if(.., |offence| offence.guard.action == Response::Warn).collect();
        self.stop(&offences);
        HookReply {
            notice: warnings
                .first()
                .map(|it| format!("automap: this turn went against your rule: {}", it.fact.text)),
            decision: offences.first().map(|_| {
                Decision::Hold(Offence::explain(
                    &offences,
                    "The turn is not over",
                    "See to that now, then finish. If it cannot be done, say why.",
                ))
            }),
            context: None,
        }
    }
}
