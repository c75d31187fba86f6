//! Routes each request of the protocol to the parts that answer it.

use std::time::{Duration, Instant};

use cartographer_core::alert::Alert;
use cartographer_core::atlas::{Echoes, Event, Use};
use cartographer_core::briefing::{Check, Occasion, Skip, Story};
use cartographer_core::cards::{CardDetail, CardView, Filter, RepeatView};
use cartographer_core::cycle::{CycleView, Move};
use cartographer_core::fleet::FleetMap;
use cartographer_core::ledger::{Intent, Plan, Via};
use cartographer_core::memory::FactView;
use cartographer_core::portrait::Identity;
use cartographer_core::rotations::Rotations;
use cartographer_core::sift::{self, Answer, Attempt, Batch, Finding, Receipt, Sifter};
use cartographer_core::text::count;
use cartographer_core::{DocumentView, Error, Id, Result};
use jiff::Timestamp;

use super::{Change, Service};
use crate::commit::Proposed;
use crate::hook::{self, Briefed, HookCall, HookEvent};
use crate::memory_folder::{Breach, Compaction, MemoryFolder, repair};
use crate::progress::Progress;
use crate::projects::Projects;
use crate::protocol::{Circumstances, Handler};
use crate::queries::{self, NewCard, Selection};
use crate::remote::Contact;
use crate::search::{Hit, Query};

/// Commits that keep arriving are no reason to refuse.
const SMALL_BACKLOG: usize = 50;
/// One step of reading, after which other requests get their turn.
const STEP: Duration = Duration::from_millis(200);

/// The daemon saves once the agent has its answer.
fn count_use(service: &mut Service, how: Use, facts: Vec<Id>) {
    if service.catalog.atlas.record(Event::Use { how, facts, by: None }) && !service.is_daemon {
        service.save_or_alert();
    }
}

impl Handler for Service {
    fn circumstances(&self) -> Circumstances {
        Circumstances {
            unread: self.progress(),
            settings: Some(self.home().settings_digest),
            fault: self.faults.failures().find(|fault| fault.stops_work()).cloned(),
        }
    }

    fn scan(&mut self, is_start: bool) -> Result<Progress> {
        if is_start {
            self.note(Change::Unknown);
        }
        let mut progress = self.advance(STEP);
        if !self.is_daemon && (!progress.is_read() || self.is_index_far_behind()) {
            return Ok(progress);
        }
        if self.tend_index() && progress.is_read() {
            self.search.wait(STEP);
            self.tend_index();
        }
        progress.to_index =
            self.search.backlog().max(usize::from(self.stale.search || self.search.is_working()));
        Ok(progress)
    }

    fn map(&mut self) -> Result<FleetMap> {
        if !self.is_daemon && !self.is_index_far_behind() {
            self.wait_for_index();
        }
        self.note(Change::Memory);
        Ok(self.draw_waiting(true))
    }

    fn list(&mut self, filter: Filter, limit: Option<usize>) -> Result<Selection> {
        Ok(queries::list(&self.outlook(), &filter, limit))
    }

    fn show(&mut self, id: String) -> Result<CardDetail> {
        queries::show(&self.outlook(), self.home(), &id)
    }

    fn add(&mut self, card: NewCard, station: String) -> Result<CardView> {
        let id = card.stage(&mut self.catalog.atlas, &station)?;
        self.note(Change::Signals);
        self.save()?;
        queries::added(&self.outlook(), id)
    }

    fn record(&mut self, intent: Intent, station: String, via: Via, dry_run: bool) -> Result<Plan> {
        let repo = self.home().repo()?;
        let plan = self.outlook().plan(&intent, &station, via, repo.head().map(|head| head.to_string()))?;
        if let Some(file) = plan.file.as_ref().filter(|_| !dry_run) {
            self.verdicts.accept(file)?;
            let cards = plan.outcomes.iter().map(|outcome| outcome.id).collect();
            self.catalog.atlas.record(Event::Verdict {
                file: file.name.clone(),
                action: plan.action.clone(),
                cards,
            });
            tracing::info!(%station, %via, "{} {}", plan.action, count(plan.outcomes.len(), "card"));
            self.follow_ledger(&repo, &self.home().tips(&repo));
            self.save_or_alert();
        }
        Ok(plan)
    }

    fn propose_commit(&mut self) -> Result<Proposed> {
        self.with_memory(&self.home().repo()?, MemoryFolder::propose_commit)
    }

    fn committed(&mut self, refusal: Option<String>) -> Result<()> {
        self.verdicts.note_commit(refusal);
        self.note(Change::Memory);
        // The command names the fact's file. The daemon can draw the map once it has answered.
        match self.home().repo() {
            Ok(repo) if self.is_daemon => self.refresh_memory(&repo),
            _ => _ = self.draw(),
        }
        Ok(())
    }

    fn pushed(&mut self, refusal: Option<String>) -> Result<()> {
        self.verdicts.note_push(refusal);
        self.note(Change::Status);
        self.save()
    }

    fn contacted(&mut self, contact: Contact) -> Result<()> {
        Service::contacted(self, contact)
    }

    fn silence(&mut self, ids: Vec<String>, until: Option<Timestamp>) -> Result<Vec<Alert>> {
        let alerts = queries::alerts_named(&self.draw(), &ids)?;
        for id in alerts.iter().flat_map(|alert| alert.causes.iter().chain([&alert.id])) {
            self.catalog.atlas.record(Event::Silenced { id: *id, until });
        }
        self.note(Change::Status);
        self.save().map(|()| alerts)
    }

    fn facts(&mut self) -> Result<Vec<FactView>> {
        Ok(queries::facts(&self.outlook()))
    }

    fn fact(&mut self, id: String, how: Option<Use>) -> Result<(FactView, String)> {
        let (view, text) = queries::fact(&self.outlook(), &id, how.is_some())?;
        if let Some(how) = how {
            count_use(self, how, vec![view.kept.fact.id]);
        }
        Ok((view, text))
    }

    fn skips(&mut self) -> Result<Vec<Skip>> {
        Ok(self.outlook().skip_list())
    }

    fn compact(&mut self) -> Result<Compaction> {
        self.with_memory(&self.home().repo()?, MemoryFolder::compact)
    }

    fn verify(&mut self) -> Result<Vec<Breach>> {
        // Before the history is read, the answer would be wrong and not just incomplete.
        let left = self.history.commits_left();
        if left > SMALL_BACKLOG {
            return Err(Error::new(
                format!("the bridge is still being read: {} to go", count(left, "commit")),
                "run `automap scan`, which waits for it",
            ));
        }
        self.with_memory(&self.home().repo()?, MemoryFolder::inspect);
        self.note(Change::Memory);
        Ok(self.memory.breaches().to_vec())
    }

    fn repair(&mut self, names: Vec<String>, accept: bool, station: String, via: Via) -> Result<Vec<Breach>> {
        let repo = self.home().repo()?;
        let breaches = repair::pick(self.verify()?, &names, &repo)?;
        for breach in &breaches {
            let altered = self.with_memory(&repo, |memory, around| memory.set_aside(around, breach))?;
            if accept && let Some(intent) = repair::acceptance(breach, altered.as_deref())? {
                self.record(intent, station.clone(), via, false)?;
            }
            self.with_memory(&repo, |memory, around| memory.put_right(around, &breach.path))?;
        }
        self.memory.save_record(&self.configuration.home)?;
        self.follow_ledger(&repo, &self.home().tips(&repo));
        self.note(Change::Memory);
        Ok(breaches)
    }

    fn documents(&mut self) -> Result<Vec<DocumentView>> {
        Ok(queries::documents(&self.outlook()))
    }

    fn search(&mut self, query: Query) -> Result<Vec<Hit>> {
        self.wait_for_index();
        let mut hits = self.search.find(&self.outlook(), self.home(), &query);
        if hits.is_err() && self.search.discard() {
            self.note(Change::IndexLost);
            self.wait_for_index();
            hits = self.search.find(&self.outlook(), self.home(), &query);
        }
        let hits = hits?;
        count_use(self, Use::Surfaced, hits.iter().filter_map(|hit| hit.fact).collect());
        Ok(hits)
    }

    fn story(
        &mut self,
        crew: String,
        project: Option<String>,
        budget: usize,
        since: Option<String>,
    ) -> Result<Story> {
        let project = project.map(|word| Projects::new(self.home()).meant_by(&word));
        let story = match since {
            Some(stamp) => self.outlook().project_story_since(&stamp, &crew, project.as_ref(), budget),
            None => self.brief(&crew, project, |briefing| briefing.story(budget)),
        }?;
        count_use(self, Use::Surfaced, story.facts.clone());
        Ok(story)
    }

    fn lace(&mut self, crew: String) -> Result<Vec<Check>> {
        if let Ok(repo) = self.home().repo() {
            self.with_memory(&repo, MemoryFolder::inspect_if_steady);
        }
        let stale_after = self.map.stale_after();
        Ok(self.brief(&crew, None, |briefing| briefing.lace(stale_after)))
    }

    fn sheet(&mut self, crew: String) -> Result<(String, String)> {
        Ok(self.brief(&crew, None, |briefing| briefing.sheet()))
    }

    fn rotations(&mut self, crew: Option<String>) -> Result<Rotations> {
        Ok(self.with_shelf(|outlook, shelf| outlook.rotations(crew.as_deref(), shelf)))
    }

    fn cycle(&mut self, name: String, crew: String, wanted: Move) -> Result<CycleView> {
        let advance = self.outlook().cycle(&name, &crew)?.advance(&wanted, crate::clock::now())?;
        if let Some(advance) = advance {
            self.catalog.atlas.record(Event::Cycle(Box::new(advance)));
            self.note(Change::Status);
            self.save()?;
        }
        self.outlook().cycle(&name, &crew)
    }

    fn identity(&mut self, crew: String) -> Result<Identity> {
        // Drawing takes the snapshots that are due.
        self.note(Change::Status);
        let album = crate::map::identities::album(self.home());
        self.brief(&crew, None, |briefing| briefing.identity(&album))
    }

    fn audit(&mut self) -> Result<Vec<cartographer_core::audit::Finding>> {
        self.note(Change::Status);
        Ok(self.audit_memory())
    }

    fn repeats(&mut self) -> Result<Vec<RepeatView>> {
        Ok(self.outlook().repeats())
    }

    fn next_batch(&mut self, agents: Vec<String>) -> Result<Batch> {
        Ok(self.outlook().next_batch(&agents))
    }

    fn take_answer(&mut self, answer: Answer) -> Result<Receipt> {
        let cards = queries::anchors(&self.outlook(), answer.references());
        let rules = self.configuration.rules()?;
        let receipt = Sifter::new(&mut self.catalog.atlas, rules, self.verdicts.watchlist(), cards)
            .take_answer(&answer)?;
        self.note(Change::Signals);
        self.save().map(|()| receipt)
    }

    fn propose(&mut self, finding: Finding, station: String) -> Result<CardView> {
        let cards = queries::anchors(&self.outlook(), finding.same_as.as_deref().into_iter());
        let rules = self.configuration.rules()?;
        let id = queries::stage_finding(
            &finding,
            &mut self.catalog.atlas,
            rules,
            self.verdicts.watchlist(),
            cards,
            &station,
        )?;
        self.note(Change::Signals);
        self.save()?;
        queries::added(&self.outlook(), id)
    }

    fn reader_ran(&mut self, attempt: Attempt) -> Result<()> {
        self.catalog.atlas.record(Event::Read { ran: crate::clock::now(), attempt: Box::new(attempt) });
        self.note(Change::Status);
        self.save()
    }

    fn is_batch_due(&mut self, reader: String, prompt: Id) -> Result<bool> {
        let budget = self.configuration.home.settings.reader.batches_per_day;
        Ok(sift::is_due(&self.catalog.atlas, &reader, prompt, budget, crate::clock::now()))
    }

    fn retry_prompts(&mut self) -> Result<()> {
        self.catalog.atlas.record(Event::Retried);
        self.note(Change::Status);
        self.save()
    }

    fn notice_repeat(&mut self, call: HookCall) -> Result<Option<String>> {
        let mut echoes =
            Echoes::new(&mut self.catalog.atlas, self.configuration.rules()?, self.verdicts.watchlist());
        let Some(earlier) = call.prompt.as_deref().and_then(|prompt| echoes.foresee(prompt, &call.session()))
        else {
            return Ok(None);
        };
        self.note(Change::Signals);
        self.save_or_alert();
        Ok(hook::repeat_notice(&self.outlook(), earlier))
    }

    fn hook(&mut self, call: HookCall) -> Result<Option<String>> {
        self.brief_hook(call).map(|briefed| briefed.text)
    }

    fn brief_hook(&mut self, call: HookCall) -> Result<Briefed> {
        hook::note_session(&call, &self.configuration.home.settings, &mut self.catalog.atlas);
        let mut occasion = call.occasion();
        let mut own = None;
        if let Some(path) = call
            .transcript()
            .filter(|_| call.event() == HookEvent::Prompt || occasion == Some(Occasion::Return))
        {
            self.transcripts.queue(&self.configuration.home, path.to_owned());
            self.read_transcripts(Instant::now() + STEP)?;
            own = Some(self.transcripts.session_at(path, &self.configuration, &self.catalog.atlas)?);
        }
        let session = own.as_ref().map(|own| &own.session);
        if call.limits.hides_compactions
            && session.and_then(|session| session.compacted_at()) > call.briefed_at
        {
            occasion = Some(Occasion::Return);
        }
        let mut briefed = Briefed::default();
        if let Some(occasion) = occasion {
            let (outlook, projects) = (self.outlook(), Projects::new(self.home()));
            let crew = call
                .crew(&self.home().settings)
                .or_else(|| outlook.session_crew(&call.session(), session).map(str::to_owned))
                .unwrap_or_default();
            let carried = hook::work_to_carry(&call, session, &crew, &outlook, &projects);
            let project = call.cwd.as_ref().map(|_| projects.around(call.folder()));
            drop(outlook);
            briefed = self.brief(&crew, project, |briefing| {
                call.fit(carried, |budget| briefing.story_on(occasion, budget))
            })?;
            count_use(self, Use::Surfaced, briefed.facts.clone().unwrap_or_default());
        } else if let Some((event, nudge)) =
            own.filter(|_| !self.home().is_private()).and_then(|own| hook::nudge(&call, own, &self.outlook()))
        {
            self.catalog.atlas.record(event);
            briefed.text = nudge;
        }
        // Loading the model takes longer than a hook may, so only the daemon has one at hand.
        #[cfg(feature = "semantic")]
        if let Some(prompt) = call.prompt.as_deref().filter(|_| self.is_daemon) {
            briefed.closeness = self.search.closeness(&self.outlook(), prompt);
        }
        if hook::note_phase(&call, &mut self.catalog.atlas) {
            self.note(Change::Status);
        }
        if !self.is_daemon {
            self.save_or_alert();
        }
        Ok(briefed)
    }
}
