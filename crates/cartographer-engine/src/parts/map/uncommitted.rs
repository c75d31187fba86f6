//! The uncommitted paths, asked for in the background: in a large work tree git takes longer than a map.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use crate::os::git::work_tree;
use crate::os::home::Home;

#[derive(Default)]
pub(super) struct Uncommitted {
    pub(super) is_due: bool,
    asked: Option<Receiver<Option<Vec<String>>>>,
    known: Option<Vec<String>>,
}

impl Uncommitted {
    pub(super) fn ask(&mut self, home: &Home) {
        if self.asked.is_none() && std::mem::take(&mut self.is_due) && !home.is_bare {
            let folder = home.bridge.clone();
            let (sender, asked) = mpsc::channel();
            std::thread::spawn(move || sender.send(work_tree::uncommitted(&folder)));
            self.asked = Some(asked);
        }
    }

    /// The answer if it comes within `patience`, and else the one before.
    pub(super) fn paths(&mut self, patience: Duration) -> Option<Vec<String>> {
        match self.asked.as_ref().map(|asked| asked.recv_timeout(patience)) {
            None | Some(Err(RecvTimeoutError::Timeout)) => {}
            Some(answer) => {
                self.asked = None;
                self.known = answer.ok().flatten();
            }
        }
        self.known.clone()
    }

    /// Forgets a question that is under way, since its answer may be out of date.
    pub(super) fn start_over(&mut self) {
        self.asked = None;
        self.is_due = true;
    }

    pub(super) fn is_pending(&self) -> bool {
        self.asked.is_some() || self.is_due
    }
}
