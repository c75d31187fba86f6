//! Reminds and guards one agent, from the rulebook alone.

use std::collections::BTreeSet;

use cartographer_core::base::{Id, Result};
use cartographer_core::catalog::{Event, Use};
use cartographer_core::features::reminders;
use cartographer_core::guards::{Action, Debt, Ground, Inspector, Offence, Rule, Rulebook};
use cartographer_core::model::guard::GuardKind;
use cartographer_core::views::briefing::{Occasion, ShortStory};
use jiff::Timestamp;

use super::notes::Notebook;
use super::{Briefed, HookCall, HookEvent, HookReply, Letter, Spool};
use crate::os::clock;
use crate::os::home::Home;
use crate::parts::projects::Projects;
use crate::parts::transcripts::TranscriptEnd;

pub(crate) struct GuardHook<'a> {
    home: &'a Home,
    call: &'a HookCall,
    rulebook: &'a Rulebook,
    projects: Projects<'a>,
    crew: Option<String>,
    /// A subagent's edits are its parent's to answer for.
    session: Notebook,
    context: Notebook,
}

impl<'a> GuardHook<'a> {
    pub(crate) fn new(home: &'a Home, call: &'a HookCall, rulebook: &'a Rulebook) -> Self {
        let session = Notebook::of(home, &call.session(), None);
        Self {
            home,
            call,
            rulebook,
            projects: Projects::new(home),
            // Not every event names the model.
            crew: call.crew(&home.settings).or_else(|| session.read().crew),
            context: Notebook::of(home, &call.session(), call.agent_id.as_deref()),
            session,
        }
    }

    fn crew(&self) -> Option<&str> {
        self.crew.as_deref()
    }

    pub(crate) fn briefed_at(&self) -> Option<Timestamp> {
        self.context.read().briefed_at
    }

    fn inspector(&self) -> Inspector<'_> {
        Inspector::new(self.rulebook, &self.projects, self.crew(), &self.home.settings, clock::now())
    }

    fn rules_in(&self, path: &std::path::Path) -> Vec<&Rule> {
        let project = std::cell::LazyCell::new(|| self.projects.project_of(path));
        let holds = |rule: &&Rule| {
            rule.holds_for(self.crew(), &self.home.settings, clock::now())
                && rule.holds_in(|| project.clone())
        };
        self.rulebook.rules().iter().filter(holds).collect()
    }

    /// The facts for an agent that starts, in case the service does not answer.
    pub(crate) fn short_story(&self, story: &ShortStory, occasion: Occasion) -> Result<Briefed> {
        let rules = self.rules_in(self.call.folder());
        self.call
            .fit(None, |budget| story.tell(&rules, self.crew().unwrap_or(""), occasion, clock::now(), budget))
    }

    /// Starts the context afresh with the story `text`. A fact that it gives only by its title is still to be told.
    pub(crate) fn note_story(&self, text: &str, facts: Vec<Id>) {
        let whole = self
            .rulebook
            .rules()
            .iter()
            .filter(|rule| facts.contains(&rule.id) && text.contains(rule.text.trim_end_matches('.')));
        let is_resumed = matches!(self.call.source.as_deref(), Some("resume" | "fork"));
        self.context.edit(|notes| {
            notes.told.retain(|_| is_resumed);
            notes.told.extend(whole.map(|rule| rule.id));
            notes.briefed_at = Some(clock::now());
            notes.crew.clone_from(&self.crew);
        });
        Notebook::sweep(self.home);
        if !facts.is_empty() && !self.call.session().is_empty() {
            Spool::of(self.home)
                .post(&Letter::Events(vec![Event::Told { session: self.call.session(), facts }]));
        }
    }

    /// The words for those of `rules` that this context has not been given.
    fn remind(&self, mut rules: Vec<&Rule>, subject: &str) -> Option<String> {
        if rules.is_empty() {
            return None;
        }
        self.context.edit(|notes| rules.retain(|rule| notes.told.insert(rule.id)));
        let text = reminders::reminder(&rules, subject)?;
        let facts: Vec<Id> = rules.iter().map(|rule| rule.id).collect();
        let told = Event::Told { session: self.call.session(), facts: facts.clone() };
        Spool::of(self.home)
            .post(&Letter::Events(vec![told, Event::Use { how: Use::Surfaced, facts, by: None }]));
        Some(text)
    }

    /// Begins a turn, and gives the facts that bear on its prompt.
    pub(crate) fn on_prompt(&self, closeness: &[(Id, f32)]) -> Option<String> {
        if self.rulebook.has(GuardKind::RunBeforeDone) {
            self.session.edit(|notes| notes.debts.clear());
        }
        let prompt = self.call.prompt.as_deref()?;
        self.remind(
            reminders::bearing_on(&self.rules_in(self.call.folder()), prompt, closeness),
            "this prompt",
        )
    }

    pub(crate) fn on_tool(&self) -> HookReply {
        let action = Action::of(
            self.call.tool_name.as_deref().unwrap_or(""),
            &self.call.tool_input,
            self.call.folder(),
        );
        if self.call.event() == HookEvent::BeforeTool {
            let inspector = self.inspector();
            let offences = inspector.offences(&action);
            if !offences.is_empty() {
                return self.stop(&offences);
            }
            let debts = inspector.debts(&action);
            if !debts.is_empty() {
                self.session.edit(|notes| notes.debts = Debt::balance(notes.debts.drain(..).chain(debts)));
            }
            if self.call.limits.is_deaf_before_tools {
                return HookReply::default();
            }
        }
        HookReply {
            context: self.remind(self.naming(&action), "a file that is being edited"),
            ..HookReply::default()
        }
    }

    /// The untold facts that name a file which `action` writes.
    fn naming(&self, action: &Action) -> Vec<&Rule> {
        let mut named = Vec::new();
        let mut passed: BTreeSet<Id> = self.context.read().told;
        for path in action.written().map(|path| self.projects.real(path)) {
            let project = Some(self.projects.project_of(&path)).filter(|project| project.is_repository());
            let project = project.unwrap_or_else(|| self.projects.project_of(self.call.folder()));
            let Ok(inside) = path.strip_prefix(project.top()) else { continue };
            let mut rules = self.rules_in(&path);
            rules.retain(|rule| !passed.contains(&rule.id));
            named.extend(
                reminders::naming(&rules, &inside.to_string_lossy())
                    .into_iter()
                    .filter(|rule| passed.insert(rule.id)),
            );
        }
        named.truncate(reminders::MOST_FACTS);
        named
    }

    /// Holds the end of a turn, once, if neither the hooks nor the transcript saw the command run.
    pub(crate) fn on_turn_end(&self) -> HookReply {
        if !self.rulebook.has(GuardKind::RunBeforeDone) {
            return HookReply::default();
        }
        let inspector = self.inspector();
        let (heard, last_edit) = self.debts_in_transcript(&inspector);
        let unpaid = self.session.edit(|notes| {
            let seen = std::mem::take(&mut notes.debts);
            let was_held = seen.is_empty() && notes.held_after == last_edit;
            notes.held_after = last_edit;
            let mut debts = [seen, heard].concat();
            debts.sort_by_key(|debt| !debt.is_owed());
            if was_held || self.call.stop_hook_active == Some(true) {
                Vec::new()
            } else {
                inspector.unpaid(&Debt::balance(debts))
            }
        });
        if unpaid.is_empty() { HookReply::default() } else { self.stop(&unpaid) }
    }

    /// What the last turn owes, and the identity of its last edit.
    fn debts_in_transcript(&self, inspector: &Inspector<'_>) -> (Vec<Debt>, Option<String>) {
        let (mut debts, mut last_edit) = (Vec::new(), None);
        if let Some((path, rules)) = self
            .call
            .transcript()
            .filter(|path| path.is_file())
            .and_then(|path| Some((path, self.projects.rules()?)))
        {
            TranscriptEnd { rules, settings: &self.home.settings }.at_end(path, |_, heard| {
                debts.retain(|_| !heard.is_prompt());
                // A call that a guard refuses has edited nothing.
                for action in Action::all_in(heard, self.call.folder())
                    .filter(|action| inspector.offences(action).is_empty())
                {
                    let changes = inspector.debts(&action);
                    last_edit = changes
                        .iter()
                        .any(|debt| debt.is_owed())
                        .then(|| heard.identity().to_owned())
                        .or(last_edit.take());
                    debts.extend(changes);
                }
            });
        }
        (Debt::balance(debts), last_edit)
    }

    fn stop(&self, offences: &[Offence<'_>]) -> HookReply {
        let session = self.call.session();
        let event = |offence: &Offence<'_>| Event::Stopped {
            session: session.clone(),
            fact: offence.rule.id,
            mark: offence.mark(&session),
            stopped: clock::now(),
        };
        Spool::of(self.home).post(&Letter::Events(offences.iter().map(event).collect()));
        HookReply { refusal: Some(Offence::explain(offences)), ..HookReply::default() }
    }
}
