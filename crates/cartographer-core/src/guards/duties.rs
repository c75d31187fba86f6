//! What a session owes to the guards that ask for something to be done.

use serde::{Deserialize, Serialize};

use crate::base::Id;
use crate::read::transcript::Outcome;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Effect {
    /// A file that calls for the duty was edited.
    Edited,
    /// One of `needs.run` ran.
    Ran,
    /// A file of `needs.edit` was edited.
    Accompanied,
}

/// What one call does to the duties.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Effects {
    /// Each with its guard's id. With none, it marks the start of a turn.
    pub(super) list: Vec<(Id, Effect)>,
    /// The same in a hook and in the transcript.
    pub(super) mark: Id,
    pub(super) is_shell: bool,
    /// The call's exit status is not that of the command that pays.
    #[serde(default)]
    pub(super) hides_status: bool,
    call: String,
}

impl Effects {
    /// Whether no duty cares about the call.
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }
}

/// The calls of one session that bear on a duty, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Duties(Vec<Effects>);

impl Duties {
    /// Of earlier turns, only the last effect of each kind on each guard is kept.
    pub fn begin_turn(&mut self) {
        let mut seen = Vec::new();
        for call in self.0.iter_mut().rev() {
            call.list.retain(|effect| !seen.contains(effect));
            seen.extend(call.list.iter().copied());
        }
        self.0.retain(|call| !call.is_empty());
        self.0.push(Effects::default());
    }

    /// Counts a call, until its result says otherwise. `call` is its id.
    pub fn note(&mut self, call: &str, effects: Effects) {
        self.0.extend((!effects.is_empty()).then(|| Effects { call: call.to_owned(), ..effects }));
    }

    pub(super) fn hides_status(&self, call: &str) -> bool {
        self.0.iter().rfind(|noted| noted.call == call).is_some_and(|noted| noted.hides_status)
    }

    /// A command that fails may have written files all the same.
    pub fn settle(&mut self, call: &str, outcome: Outcome) {
        if let Some(noted) =
            self.0.iter_mut().rfind(|noted| noted.call == call).filter(|_| outcome != Outcome::Succeeded)
        {
            let keeps_edits = noted.is_shell && outcome == Outcome::Failed;
            noted.list.retain(|(_, effect)| keeps_edits && *effect != Effect::Ran);
        }
    }

    /// These, which hooks saw, with those of the transcript, which knows their results. Either may lack calls.
    pub fn merged_with(self, mut transcript: Self) -> Self {
        let mut merged = Vec::new();
        for seen in self.0.into_iter().rev() {
            match transcript.0.iter().rposition(|told| told.mark == seen.mark) {
                Some(at) => merged.extend(transcript.0.drain(at..).rev()),
                None => merged.push(seen),
            }
        }
        transcript.0.extend(merged.into_iter().rev());
        transcript
    }

    /// The call with the last edit that leaves the duty unpaid.
    pub(super) fn owing(&self, guard: Id, only_this_turn: bool) -> Option<&str> {
        let effects =
            self.0.iter().enumerate().flat_map(|(at, call)| call.list.iter().map(move |effect| (at, effect)));
        let own: Vec<(usize, Effect)> =
            effects.filter(|(_, (id, _))| *id == guard).map(|(at, (_, effect))| (at, *effect)).collect();
        let turn = self.0.iter().rposition(|call| call.mark == Id::default()).filter(|_| only_this_turn);
        let (at, last) =
            own.last().filter(|_| own.iter().all(|(_, effect)| *effect != Effect::Accompanied))?;
        (*last == Effect::Edited && turn.is_none_or(|turn| turn < *at)).then(|| self.0[*at].call.as_str())
    }

    /// Whether there is nothing to remember.
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(Effects::is_empty)
    }
}
