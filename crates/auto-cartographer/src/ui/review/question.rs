//! What the review screen asks before it promotes a card.

use cartographer_core::features::cards::CardDetail;
use cartographer_core::features::replay::Trial;
use cartographer_core::model::fact::Wording;
use cartographer_core::model::project::Project;
use cartographer_engine::{Home, Projects};
use ratatui::crossterm::event::KeyCode;

use crate::ui::trials::{trial_lines, trials};

/// A promotion that waits for answers.
pub(super) struct Questions {
    wording: Box<Wording>,
    /// The project that the card was said in, until the operator has chosen a scope.
    project: Option<Project>,
    /// The folder that it was said in, where that is gone and its project unknown.
    lost: Option<String>,
    scope: Option<Project>,
    /// The guards that have yet to be accepted or declined. They are tried once the scope is known.
    trials: Option<Vec<Trial>>,
}

pub(super) enum Progress {
    Asking(Box<Questions>),
    Answered(Box<Wording>),
    Cancelled,
}

impl Questions {
    /// A rule that a reader has finished has its scope and its guards on the screen, so nothing is asked.
    pub(super) fn about(detail: &CardDetail, wording: Box<Wording>, home: &Home) -> Progress {
        let projects = Projects::new(home);
        let project = projects.of_card(&detail.card).filter(|_| detail.fact.is_none());
        let folders = || detail.card.sources.iter().filter_map(|source| source.project.as_deref());
        let is_lost =
            detail.fact.is_none() && folders().all(|folder| projects.said_in(folder.as_ref()).is_none());
        let lost = folders().next().filter(|_| is_lost).map(str::to_owned);
        if wording.suggested && detail.card.sort.is_some() && lost.is_none() {
            return Progress::Answered(wording);
        }
        Self { wording, project, lost, scope: None, trials: None }.go_on(detail, home)
    }

    fn go_on(mut self, detail: &CardDetail, home: &Home) -> Progress {
        if self.project.is_none() && self.lost.is_none() && self.trials.is_none() {
            let suggested = if self.wording.guards.is_empty() && !self.wording.suggested {
                &detail.suggested_guards[..]
            } else {
                &[]
            };
            self.trials = Some(trials(home, suggested, detail.stated, self.scope.as_ref()));
        }
        if self.trials.as_ref().is_some_and(Vec::is_empty) {
            Progress::Answered(self.wording)
        } else {
            Progress::Asking(Box::new(self))
        }
    }

    pub(super) fn answer(mut self, key: KeyCode, detail: &CardDetail, home: &Home) -> Progress {
        match (key, &mut self.trials) {
            (KeyCode::Esc | KeyCode::Char('q'), _) => return Progress::Cancelled,
            (KeyCode::Enter | KeyCode::Char('a'), None) if self.lost.is_some() => self.lost = None,
            (KeyCode::Enter | KeyCode::Char('p'), None) => {
                self.scope = self.project.take();
                self.scope.iter().for_each(|project| self.wording.scope_to(project));
            }
            (KeyCode::Char('a'), None) => self.project = None,
            (KeyCode::Char('y'), Some(trials)) => self.wording.guards.push(trials.remove(0).guard),
            (KeyCode::Enter | KeyCode::Char('n'), Some(trials)) => _ = trials.remove(0),
            _ => {}
        }
        self.go_on(detail, home)
    }

    /// What the present question rests on, and the question.
    pub(super) fn shown(&self) -> (Vec<String>, String) {
        if let Some(folder) = &self.lost {
            let hint = "To keep it for one project, use `automap promote ID --for-project PATH`.".to_owned();
            return (
                vec![format!("It was said in {folder}, which is gone."), hint],
                "Enter: in all projects   Esc: cancel".into(),
            );
        }
        match (&self.project, self.trials.iter().flatten().next()) {
            (Some(project), _) => (
                vec![format!("It was said in {}.", project.top().display())],
                format!("Enter: only in {}   a: in all projects   Esc: cancel", project.name()),
            ),
            (None, trial) => (
                trial.into_iter().flat_map(trial_lines).collect(),
                "y: add this guard   n: go without it   Esc: cancel".to_owned(),
            ),
        }
    }
}
