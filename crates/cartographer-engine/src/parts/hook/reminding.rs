//! Gives a context the facts that bear on its work, each once.

use std::collections::BTreeSet;

use cartographer_core::base::{Id, Result};
use cartographer_core::catalog::{Event, Use};
use cartographer_core::features::reminders;
use cartographer_core::guards::{Action, ActiveFact, Ground};
use cartographer_core::views::briefing::{Listener, Occasion, StoryDraft};
use jiff::Timestamp;

use super::notes::Notebook;
use super::{Beginning, HookEvent, Scene};
use crate::os::clock;
use crate::parts::instructions;

pub(crate) struct Reminding<'a> {
    pub(crate) scene: &'a Scene<'a>,
}

impl<'a> Reminding<'a> {
    pub(crate) fn briefed_at(&self) -> Option<Timestamp> {
        self.scene.context.read().briefed_at
    }

    fn is_resumed(&self) -> bool {
        matches!(self.scene.call.event, HookEvent::Start(Beginning::Resume))
    }

    /// The facts that a context holds before its story: from the agent's instruction files, or from before it was resumed.
    fn already_known(&self) -> Vec<Id> {
        let Scene { call, projects, .. } = self.scene;
        let loaded = instructions::loaded(projects.around(call.folder()).top(), &call.instruction_files);
        let told = if self.is_resumed() { self.scene.context.read().told } else { BTreeSet::new() };
        let facts = self
            .scene
            .rulebook
            .facts()
            .iter()
            .filter(|fact| told.contains(&fact.id) || fact.stands_in(&loaded));
        facts.map(|fact| fact.id).collect()
    }

    /// The facts that hold where the agent works.
    pub(crate) fn facts(&self) -> Vec<&'a ActiveFact> {
        self.scene.facts_in(self.scene.call.folder())
    }

    /// Starts the context afresh with a story, and with the work that it was in the middle of.
    pub(crate) fn brief(&self, draft: &StoryDraft, occasion: Occasion) -> Result<String> {
        let known: BTreeSet<Id> = self.already_known().into_iter().collect();
        let needed: rustc_hash::FxHashSet<Id> =
            self.facts().iter().map(|fact| fact.id).filter(|id| !known.contains(id)).collect();
        let listener = Listener { occasion, needs: &|id| needed.contains(&id), is_in_project: true };
        let story = self
            .scene
            .call
            .fit(super::work_to_carry(self.scene), |budget| draft.tell(listener, clock::now(), budget))?;
        self.note_story(&story.text, story.facts, &known);
        Ok(story.text)
    }

    /// A fact that the story gives only by its title is still to be told.
    fn note_story(&self, text: &str, facts: Vec<Id>, known: &BTreeSet<Id>) {
        let given = self.scene.rulebook.facts().iter().filter(|fact| facts.contains(&fact.id));
        let whole = given.filter(|fact| text.contains(fact.text.trim_end_matches('.'))).map(|fact| fact.id);
        self.scene.context.edit(|notes| {
            notes.told = whole.chain(known.iter().copied()).collect();
            notes.warned.retain(|_| self.is_resumed());
            notes.briefed_at = Some(clock::now());
            notes.crew.clone_from(&self.scene.crew);
        });
        Notebook::sweep(self.scene.home);
        let session = self.scene.call.session();
        if !facts.is_empty() {
            let told = (!session.is_empty()).then(|| Event::Told { session, facts: facts.clone() });
            self.scene
                .post(told.into_iter().chain([Event::Use { how: Use::Surfaced, facts, by: None }]).collect());
        }
    }

    /// The words for those of `facts` that this context has not been given.
    fn remind(&self, mut facts: Vec<&ActiveFact>, subject: &str) -> Option<String> {
        facts.first()?;
        self.scene.context.edit(|notes| facts.retain(|fact| notes.told.insert(fact.id)));
        let text = reminders::reminder(&facts, subject)?;
        let facts: Vec<Id> = facts.iter().map(|fact| fact.id).collect();
        let told = Event::Told { session: self.scene.call.session(), facts: facts.clone() };
        self.scene.post(vec![told, Event::Use { how: Use::Surfaced, facts, by: None }]);
        Some(text)
    }

    pub(crate) fn on_prompt(&self, prompt: &str, closeness: &[(Id, f32)]) -> Option<String> {
        self.remind(reminders::bearing_on(&self.facts(), prompt, closeness), "this prompt")
    }

    /// The untold facts that name a file which `action` writes.
    pub(crate) fn on_edit(&self, action: &Action) -> Option<String> {
        let Scene { projects, call, context, .. } = self.scene;
        action.written().next()?;
        let (mut named, mut passed) = (Vec::new(), context.read().told);
        for path in action.written().map(|path| projects.real(&path)) {
            let project = Some(projects.project_of(&path)).filter(|project| project.is_repository());
            let project = project.unwrap_or_else(|| projects.project_of(call.folder()));
            let Ok(inside) = path.strip_prefix(project.top()) else { continue };
            let mut facts = self.scene.facts_in(&path);
            facts.retain(|fact| !passed.contains(&fact.id));
            named.extend(
                reminders::naming(&facts, &inside.to_string_lossy())
                    .into_iter()
                    .filter(|fact| passed.insert(fact.id)),
            );
        }
        named.truncate(reminders::MOST_FACTS);
        self.remind(named, "a file that is being edited")
    }
}
