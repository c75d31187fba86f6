//! Routes each request of the protocol to the parts that answer it.

use cartographer_core::base::text::count;
use cartographer_core::base::{Error, Id, Result};
use cartographer_core::catalog::{Attempt, Event, Use};
use cartographer_core::features::authors::DocumentView;
use cartographer_core::features::cards::{CardDetail, CardView, Filter, RepeatView};
use cartographer_core::features::facts::{FactView, Skip};
use cartographer_core::features::intake::WrittenRule;
use cartographer_core::features::planner::Planner;
use cartographer_core::features::portrait::Identity;
use cartographer_core::features::reader::{Answer, Backlog, Batch, Finding, Receipt, Wanted};
use cartographer_core::features::rotations::{Rotations, Scorer};
use cartographer_core::model::alert::Alert;
use cartographer_core::model::cycle::{CycleView, Move};
use cartographer_core::model::ledger::{Intent, Plan, Via};
use cartographer_core::model::progress::Progress as Progressed;
use cartographer_core::model::project::Project;
use cartographer_core::views::briefing::{Check, Story, story_since};
use cartographer_core::views::imported::Imported;
use cartographer_core::views::map::FleetMap;
use cartographer_core::views::overview::Overview;
use jiff::Timestamp;

use super::{Change, STEP, Service};
use crate::os::progress::Progress;
use crate::parts::commit::Proposed;
use crate::parts::memory_folder::{Breach, Compaction, MemoryFolder, repair};
use crate::parts::projects::Projects;
use crate::parts::queries::{self, NewCard, Selection};
use crate::parts::remote::Contact;
use crate::parts::search::{Hit, Query};
use crate::service::protocol::{Circumstances, Handler};

/// Commits that keep arriving are no reason to refuse.
const SMALL_BACKLOG: usize = 50;

impl Handler for Service {
    fn circumstances(&self) -> Circumstances {
        Circumstances {
            unread: self.parts.progress(),
            settings: Some(self.parts.home().settings_digest),
            fault: self.parts.faults.failures().find(|fault| fault.stops_work()).cloned(),
        }
    }

    fn scan(&mut self, is_start: bool) -> Result<Progress> {
        if is_start {
            self.parts.note(Change::Unknown);
        }
        let mut progress = self.parts.intake().advance(STEP);
        if !self.parts.is_daemon && (!progress.is_read() || self.parts.indexing().is_index_far_behind()) {
            return Ok(progress);
        }
        if self.parts.indexing().tend_index() && progress.is_read() {
            self.parts.search.wait(STEP);
            self.parts.indexing().tend_index();
        }
        progress.to_index = self
            .parts
            .search
            .backlog()
            .max(usize::from(self.parts.stale.search || self.parts.search.is_working()));
        Ok(progress)
    }

    fn map(&mut self) -> Result<FleetMap> {
        if !self.parts.is_daemon && !self.parts.indexing().is_index_far_behind() {
            self.parts.indexing().wait_for_index();
        }
        self.parts.note(Change::Memory);
        Ok(self.parts.drawing().draw_waiting(true))
    }

    fn list(&mut self, filter: Filter, limit: Option<usize>) -> Result<Selection> {
        Ok(queries::list(&self.parts.snapshot(), &filter, limit))
    }

    fn show(&mut self, id: String) -> Result<CardDetail> {
        queries::show(&self.parts.snapshot(), self.parts.home(), &id)
    }

    fn add(&mut self, card: NewCard, station: String) -> Result<CardView> {
        let id = card.stage(&mut self.parts.store.catalog, &station)?;
        self.parts.note(Change::Signals);
        self.parts.save()?;
        queries::added(&self.parts.snapshot(), id)
    }

    fn record(&mut self, intent: Intent, station: String, via: Via, dry_run: bool) -> Result<Plan> {
        let repo = self.parts.home().repo()?;
        let plan = Planner::new(&self.parts.snapshot()).plan(
            &intent,
            &station,
            via,
            repo.head().map(|head| head.to_string()),
        )?;
        if let Some(file) = plan.file.as_ref().filter(|_| !dry_run) {
            self.parts.verdicts.accept(file)?;
            let cards = plan.outcomes.iter().map(|outcome| outcome.id).collect();
            self.parts.store.catalog.record(Event::Verdict {
                file: file.name.clone(),
                action: plan.action.clone(),
                cards,
            });
            tracing::info!(%station, %via, "{} {}", plan.action, count(plan.outcomes.len(), "card"));
            self.parts.follow_ledger(&repo, &self.parts.home().tips(&repo));
            self.parts.save_or_alert();
        }
        Ok(plan)
    }

    fn propose_commit(&mut self) -> Result<Proposed> {
        self.parts.with_memory(&self.parts.home().repo()?, MemoryFolder::propose_commit)
    }

    fn committed(&mut self, refusal: Option<String>) -> Result<()> {
        self.parts.verdicts.note_commit(refusal);
        self.parts.note(Change::Memory);
        // The command names the fact's file. The daemon can draw the map once it has answered.
        match self.parts.home().repo() {
            Ok(repo) if self.parts.is_daemon => self.parts.drawing().refresh_memory(&repo),
            _ => _ = self.parts.drawing().draw(),
        }
        Ok(())
    }

    fn pushed(&mut self, refusal: Option<String>) -> Result<()> {
        self.parts.verdicts.note_push(refusal);
        self.parts.note(Change::Status);
        self.parts.save()
    }

    fn contacted(&mut self, contact: Contact) -> Result<()> {
        Service::contacted(self, contact)
    }

    fn silence(&mut self, ids: Vec<String>, until: Option<Timestamp>) -> Result<Vec<Alert>> {
        let alerts = queries::alerts_named(&self.parts.drawing().draw(), &ids)?;
        for id in alerts.iter().flat_map(|alert| alert.causes.iter().chain([&alert.id])) {
            self.parts.store.catalog.record(Event::Silenced { id: *id, until });
        }
        self.parts.note(Change::Status);
        self.parts.save().map(|()| alerts)
    }

    fn facts(&mut self) -> Result<Vec<FactView>> {
        Ok(queries::facts(&self.parts.snapshot()))
    }

    fn fact(&mut self, id: String, how: Option<Use>) -> Result<(FactView, String)> {
        let (view, text) = queries::fact(&self.parts.snapshot(), &id, how.is_some())?;
        if let Some(how) = how {
            self.parts.count_use(how, vec![view.kept.fact.id]);
        }
        Ok((view, text))
    }

    fn skips(&mut self) -> Result<Vec<Skip>> {
        Ok(self.parts.snapshot().confirmed().skip_list())
    }

    fn compact(&mut self) -> Result<Compaction> {
        self.parts.with_memory(&self.parts.home().repo()?, MemoryFolder::compact)
    }

    fn verify(&mut self) -> Result<Vec<Breach>> {
        // Before the history is read, the answer would be wrong and not just incomplete.
        let left = self.parts.history.commits_left();
        if left > SMALL_BACKLOG {
            return Err(Error::new(
                format!("the bridge is still being read: {} to go", count(left, "commit")),
                "run `automap scan`, which waits for it",
            ));
        }
        self.parts.with_memory(&self.parts.home().repo()?, MemoryFolder::inspect);
        self.parts.note(Change::Memory);
        Ok(self.parts.memory.breaches().to_vec())
    }

    fn repair(&mut self, names: Vec<String>, accept: bool, station: String, via: Via) -> Result<Vec<Breach>> {
        let repo = self.parts.home().repo()?;
        let breaches = repair::pick(self.verify()?, &names, &repo)?;
        for breach in &breaches {
            let altered = self.parts.with_memory(&repo, |memory, around| memory.set_aside(around, breach))?;
            if accept && let Some(intent) = repair::acceptance(breach, altered.as_deref())? {
                self.record(intent, station.clone(), via, false)?;
            }
            self.parts.with_memory(&repo, |memory, around| memory.put_right(around, &breach.path))?;
        }
        self.parts.memory.save_record(&self.parts.configuration.home)?;
        self.parts.follow_ledger(&repo, &self.parts.home().tips(&repo));
        self.parts.note(Change::Memory);
        Ok(breaches)
    }

    fn documents(&mut self) -> Result<Vec<DocumentView>> {
        Ok(queries::documents(&self.parts.snapshot()))
    }

    fn search(&mut self, query: Query) -> Result<Vec<Hit>> {
        self.parts.indexing().wait_for_index();
        let mut hits = self.parts.search.find(&self.parts.snapshot(), self.parts.home(), &query);
        if hits.is_err() && self.parts.search.discard() {
            self.parts.note(Change::IndexLost);
            self.parts.indexing().wait_for_index();
            hits = self.parts.search.find(&self.parts.snapshot(), self.parts.home(), &query);
        }
        let hits = hits?;
        self.parts.count_use(Use::Surfaced, hits.iter().filter_map(|hit| hit.fact).collect());
        Ok(hits)
    }

    fn story(
        &mut self,
        crew: String,
        project: Option<String>,
        budget: usize,
        since: Option<String>,
    ) -> Result<Story> {
        let project = project.map(|word| Projects::new(self.parts.home()).meant_by(&word));
        let story = match since {
            Some(stamp) => {
                story_since(self.parts.snapshot().confirmed(), &stamp, &crew, project.as_ref(), budget)
            }
            None => self.parts.drawing().brief(&crew, project, |briefing| briefing.story(budget)),
        }?;
        self.parts.count_use(Use::Surfaced, story.facts.clone());
        Ok(story)
    }

    fn proposed_roster(&mut self) -> Result<Option<cartographer_core::catalog::ProposedRoster>> {
        Ok(self.parts.store.catalog.status.roster.values().next().cloned())
    }

    fn unpushed(&mut self) -> Result<Proposed> {
        let repo = self.parts.home().repo()?;
        self.parts.follow_ledger(&repo, &self.parts.home().tips(&repo));
        Ok(Proposed::of_verdicts(&self.parts.verdicts.unpushed().collect::<Vec<_>>()))
    }

    fn answer_checks(
        &mut self,
        crew: String,
        given: cartographer_core::views::briefing::Answers,
    ) -> Result<Progressed> {
        self.parts.intake().follow_crew();
        let progress =
            Progressed::Yield(self.parts.drawing().brief(&crew, None, |briefing| briefing.answered(&given))?);
        self.parts.store.catalog.record(Event::Progressed { progress: Box::new(progress.clone()) });
        self.parts.note(Change::Status);
        self.parts.save().map(|()| progress)
    }

    fn checks(&mut self, crew: String) -> Result<Vec<Check>> {
        self.parts.intake().follow_crew();
        if let Ok(repo) = self.parts.home().repo() {
            self.parts.with_memory(&repo, MemoryFolder::inspect_if_steady);
        }
        let stale_after = self.parts.map.stale_after();
        Ok(self.parts.drawing().brief(&crew, None, |briefing| briefing.lace(stale_after)))
    }

    fn sheet(&mut self, crew: String) -> Result<(String, String)> {
        Ok(self.parts.drawing().brief(&crew, None, |briefing| briefing.sheet()))
    }

    fn rotations(&mut self, crew: Option<String>) -> Result<Rotations> {
        Ok(self
            .parts
            .with_documents(|snapshot, documents| Scorer::new(snapshot, documents).of_crew(crew.as_deref())))
    }

    fn step(&mut self, name: String, crew: String, wanted: Move) -> Result<(CycleView, Option<Progressed>)> {
        self.parts.intake().follow_crew();
        let advance = queries::cycle(&self.parts.snapshot(), &name, &crew)?
            .advance(&wanted, crate::os::clock::now())?;
        if let Some(advance) = advance {
            self.parts.store.catalog.record(Event::Cycle(Box::new(advance)));
            self.parts.note(Change::Status);
            self.parts.save()?;
        }
        let view = queries::cycle(&self.parts.snapshot(), &name, &crew)?;
        let progress = self
            .parts
            .store
            .catalog
            .status
            .progress(cartographer_core::model::cycle::round_id(&view.cycle, &view.crew));
        Ok((view, progress))
    }

    fn identity(&mut self, crew: String) -> Result<Identity> {
        // Drawing takes the snapshots that are due.
        self.parts.note(Change::Status);
        let album = crate::parts::map::identities::album(self.parts.home());
        self.parts.drawing().brief(&crew, None, |briefing| briefing.identity(&album))
    }

    fn prepare_hooks(&mut self, crew: String) -> Result<()> {
        self.parts.intake().advance(STEP);
        self.parts.drawing().prepare_hooks(&crew)
    }

    #[cfg_attr(not(feature = "semantic"), expect(unused_variables, reason = "there is no model to ask"))]
    fn closeness(&mut self, prompt: String) -> Result<Vec<(Id, f32)>> {
        // Loading the model takes longer than a hook may.
        #[cfg(feature = "semantic")]
        if self.parts.is_daemon {
            return Ok(self.parts.search.closeness(&self.parts.snapshot(), &prompt));
        }
        Ok(Vec::new())
    }

    fn audit(&mut self) -> Result<Vec<cartographer_core::features::audit::Finding>> {
        self.parts.note(Change::Status);
        Ok(self.parts.drawing().audit_memory())
    }

    fn repeats(&mut self) -> Result<Vec<RepeatView>> {
        Ok(self.parts.snapshot().cards().repeats())
    }

    fn next_batch(&mut self, wanted: Wanted) -> Result<Batch> {
        Ok(self.parts.reading().next_batch(&wanted))
    }

    fn backlog(&mut self, agents: Vec<String>) -> Result<Backlog> {
        Ok(Backlog::of(&self.parts.snapshot(), &agents))
    }

    fn import(&mut self, project: Option<Project>, rules: Vec<WrittenRule>) -> Result<()> {
        self.parts.reading().import(project.as_ref(), &rules)
    }

    fn imported(&mut self, project: Option<Project>) -> Result<Imported> {
        Ok(Imported::of(&self.parts.snapshot(), project.as_ref()))
    }

    fn projects(&mut self) -> Result<Vec<Project>> {
        Ok(self.parts.store.catalog.transcripts.projects.values().cloned().collect())
    }

    fn overview(&mut self) -> Result<Overview> {
        Ok(Overview::of(&self.parts.snapshot()))
    }

    fn take_answer(&mut self, answer: Answer) -> Result<Receipt> {
        self.parts.reading().take_answer(&answer)
    }

    fn propose(&mut self, finding: Finding, project: Project, station: String) -> Result<CardView> {
        self.parts.reading().propose(&finding, &project, &station)
    }

    fn reader_ran(&mut self, mut attempt: Attempt, failed_on: Option<String>) -> Result<()> {
        attempt.prompts =
            failed_on.map(|batch| Batch::item_ids(&self.parts.snapshot(), &batch)).unwrap_or_default();
        self.parts
            .store
            .catalog
            .record(Event::Read { ran: crate::os::clock::now(), attempt: Box::new(attempt) });
        self.parts.note(Change::Status);
        self.parts.save()
    }

    fn is_batch_due(&mut self, reader: String, batch: String) -> Result<bool> {
        let prompt = Batch::item_ids(&self.parts.snapshot(), &batch).pop().unwrap_or_default();
        let budget = self.parts.configuration.home.settings.reader.batches_per_day;
        Ok(self.parts.store.catalog.reader.is_due(&reader, prompt, budget, crate::os::clock::now()))
    }

    fn retry_prompts(&mut self) -> Result<()> {
        self.parts.store.catalog.record(Event::Retried);
        self.parts.note(Change::Status);
        self.parts.save()
    }
}
