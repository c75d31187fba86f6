//! The requests for an agent's story, lace and sheet.

use cartographer_core::Result;
use cartographer_core::atlas::Use;
use cartographer_core::briefing::{Briefing, Check, Story};

use super::Service;
use crate::repo::Repo;

impl Service {
    fn brief<T>(
        &mut self,
        crew: &str,
        project: Option<&str>,
        tell: impl FnOnce(&Briefing<'_, '_>) -> T,
    ) -> T {
        if self.stale.memory
            && let Ok(repo) = Repo::open(&self.home)
        {
            self.inspect(&repo, false);
        }
        let outlook = self.outlook();
        let map = self.survey(&outlook);
        tell(&Briefing::new(&outlook, &map, crew, project))
    }

    pub(crate) fn story(
        &mut self,
        crew: String,
        project: Option<String>,
        budget: usize,
        since: Option<String>,
    ) -> Result<Story> {
        let story = match since {
            Some(stamp) => self.outlook().story_since(&stamp, &crew, budget),
            None => self.brief(&crew, project.as_deref(), |briefing| briefing.story(budget)),
        }?;
        self.note_use(Use::Surfaced, story.facts.clone());
        Ok(story)
    }

    pub(crate) fn lace(&mut self, crew: String) -> Result<Vec<Check>> {
        self.stale.memory = true;
        let stale_after = self.marks.now.map_stale_after;
        Ok(self.brief(&crew, None, |briefing| briefing.lace(stale_after)))
    }

    /// The stem of a file name for the draft, and its text.
    pub(crate) fn sheet(&mut self, crew: String) -> Result<(String, String)> {
        Ok(self.brief(&crew, None, |briefing| briefing.sheet()))
    }
}
