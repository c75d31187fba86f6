//! A crew member's cycles and checks, which follow them to another station.

use cartographer_core::base::Result;
use cartographer_core::model::cycle::{CycleView, Move};
use cartographer_core::model::progress::Progress;
use cartographer_core::views::briefing::{Answers, Check};

use super::Client;
use crate::parts::relay;
use crate::parts::remote::Contact;

/// Offline, all of it goes on from what this station knows, and the map says so.
pub struct Routine<'a> {
    client: &'a mut Client,
    contact: Contact,
}

impl<'a> Routine<'a> {
    /// Fetches what the other stations know.
    pub fn open(client: &'a mut Client) -> Result<Self> {
        client.home().prepare_state()?;
        Ok(Self { contact: relay::fetch(client.home()), client })
    }

    fn pass_on(&mut self, progress: Option<Progress>) -> Result<()> {
        if let Some(progress) = progress.filter(|_| self.contact == Contact::Reached) {
            self.client.connection.suspend();
            self.contact = relay::publish(self.client.home(), &progress);
        }
        self.contact.problem().map_or(Ok(()), |_| self.client.contacted(self.contact.clone()))
    }

    /// Makes a move in a cycle, and says where that leaves it.
    pub fn cycle(mut self, name: String, crew: String, wanted: Move) -> Result<CycleView> {
        let has_moved = !matches!(wanted, Move::Look);
        let (view, progress) = self.client.step(name, crew, wanted)?;
        self.pass_on(progress.filter(|_| has_moved)).map(|()| view)
    }

    /// A crew member's checks, with `given` taken in.
    pub fn lace(mut self, crew: String, given: Answers) -> Result<Vec<Check>> {
        let progress = (given != Answers::default())
            .then(|| self.client.answer_checks(crew.clone(), given))
            .transpose()?;
        self.pass_on(progress)?;
        self.client.checks(crew)
    }
}
