//! Collects the signals of one loose transcript, which no catalog is there to sort out.

use super::Heard;
use crate::model::signal::Signal;

/// The signals that stand at the end of a session: each record's once, and none that were withdrawn.
#[derive(Default)]
pub struct Hearing(Vec<(String, Signal)>);

impl Hearing {
    /// Takes what the next line gave.
    pub fn take(&mut self, heard: Heard) {
        if !heard.withdrawn.is_empty() {
            self.0.retain(|(identity, _)| !heard.withdrawn.contains(identity));
        }
        let own = heard.signals.into_iter().map(|signal| (heard.identity.clone(), signal));
        for (identity, signal) in heard.answered.into_iter().chain(own) {
            match self.0.iter_mut().rfind(|(other, known)| *other == identity && known.quote == signal.quote)
            {
                Some((_, known)) => *known = Signal { lines: known.lines, ..signal },
                None => self.0.push((identity, signal)),
            }
        }
    }

    /// In the order in which they were heard.
    pub fn signals(self) -> Vec<Signal> {
        self.0.into_iter().map(|(_, signal)| signal).collect()
    }
}
