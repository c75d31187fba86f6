//! The one line with which the operator is offered a rule to keep, and told that cards wait.

use cartographer_core::base::text::{count, shorten};
use cartographer_core::base::time::{DAY, HOUR, MINUTE, age};
use cartographer_core::base::{Id, Result};
use cartographer_core::features::waiting_points::WaitingPoint;
use cartographer_core::model::guard::Guard;
use cartographer_core::model::project::Project;
use cartographer_core::read::rules::Rules;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Scene;
use super::notes::{FOLDER, is_first};
use super::ready::Ready;
use crate::os::home::Home;
use crate::os::{clock, files};

/// A rule as it would be kept.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    /// Its card, if it has one yet.
    pub card: Option<Id>,
    /// The operator's words.
    pub quote: String,
    /// What agents would be told.
    pub text: String,
    /// The guards that would go with it.
    pub guards: Vec<Guard>,
    /// The operator has said it before.
    pub is_repeat: bool,
    /// When it was made.
    pub at: Timestamp,
}

impl Offer {
    /// `text`, with the guards that its words give.
    pub fn of_text(text: &str) -> Self {
        Self {
            quote: text.to_owned(),
            text: text.to_owned(),
            guards: cartographer_core::guards::suggest(text, None),
            at: clock::now(),
            ..Self::default()
        }
    }

    /// The rule and its guards.
    pub fn in_words(&self) -> String {
        let guards: String = self.guards.iter().map(|guard| format!(" [guard: {guard}]")).collect();
        format!("\"{}\"{guards}", shorten(&self.text, 240))
    }

    fn file(project: &Project) -> String {
        format!("offer-{}", project.key())
    }

    /// Makes it the project's latest.
    pub(crate) fn leave(&self, home: &Home, project: &Project) -> Result<()> {
        files::private_folder(&home.state.join(FOLDER))
            .and_then(|()| files::cache(&home.state.join(FOLDER), &Self::file(project), self))
    }

    /// The latest in this project, if it is of the last day.
    pub fn latest(home: &Home, project: &Project) -> Option<Self> {
        files::load::<Self>(&home.state.join(FOLDER).join(Self::file(project)))
            .filter(|offer| age(offer.at, clock::now()) < DAY)
    }

    pub(crate) fn withdraw(home: &Home, project: &Project) {
        let _ = files::remove(&home.state.join(FOLDER).join(Self::file(project)));
    }
}

/// How many cards wait, as the service last counted them.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Waiting(pub(crate) usize);

impl Waiting {
    const FILE: &str = "waiting.json";

    /// Without the catalog.
    pub fn load(home: &Home) -> Self {
        files::load(&home.state.join(Self::FILE)).unwrap_or_default()
    }

    pub(crate) fn save(self, home: &Home) {
        if Self::load(home) != self {
            // Without it, only a line is missing.
            let _ = files::cache(&home.state, Self::FILE, &self);
        }
    }

    /// What the operator is told, if any wait.
    pub fn line(self) -> Option<String> {
        (self.0 > 0).then(|| format!("automap: {} to look at with `automap review`", count(self.0, "card")))
    }
}

/// The operator's attention is scarce: one offer a turn at most, and none twice.
pub(crate) struct Offers<'a> {
    pub(crate) scene: &'a Scene<'a>,
}

impl Offers<'_> {
    fn project(&self) -> Project {
        self.scene.projects.around(self.scene.call.folder())
    }

    fn is_watched(&self) -> bool {
        let call = self.scene.call;
        !call.limits.hides_notices && !call.is_scripted && call.subagent.is_none()
    }

    /// Gives the line that offers it, unless that would be one too many.
    pub(crate) fn make(&self, offer: Offer) -> Option<String> {
        let Scene { home, session, .. } = self.scene;
        let name = Id::of(
            "offer",
            &[
                &offer.card.map_or_else(|| offer.quote.to_lowercase(), |card| card.to_string()),
                &offer.is_repeat.to_string(),
            ],
        );
        if self.scene.call.is_scripted || session.read().has_offered_this_turn {
            return None;
        }
        let _ = offer.leave(home, &self.project());
        let opening = if offer.is_repeat { "you have said this before. Type" } else { "type" };
        let line = format!("automap: {opening} `automap keep` to keep {}", offer.in_words());
        let is_shown = self.is_watched() && is_first(&home.state, name);
        session.edit(|notes| {
            (notes.offer, notes.kept, notes.has_offered_this_turn) = (Some(offer), None, is_shown)
        });
        is_shown.then_some(line)
    }

    /// Offers the rule in the typed `prompt`, or says that it is a fact already.
    pub(crate) fn on_prompt(&self, prompt: &str, rules: &Rules) -> Option<String> {
        let (prompt, session) = (cartographer_core::base::text::clean(prompt), self.scene.call.session());
        let facts = self.scene.facts_in(self.scene.call.folder());
        let mut points = Ready::of(self.scene.home).points();
        points.retain(|point| point.session.as_ref() != Some(&session));
        let statements = facts.iter().map(|fact| (fact.text.as_str(), &fact.keywords));
        let statements: Vec<_> =
            statements.chain(points.iter().map(|point| (point.text.as_str(), &point.keywords))).collect();
        match cartographer_core::features::reminders::said_again(&statements, &prompt, rules) {
            Some(at) if at < facts.len() => {
                let fact = facts[at];
                is_first(&self.scene.home.state, Id::of("said again", &[&session, &fact.id.to_string()]))
                    .then(|| {
                        format!(
                            "automap: you have said this before, and it is fact {}. {}",
                            fact.id.short(),
                            fact.next_rung()
                        )
                    })
            }
            Some(at) => {
                let WaitingPoint { card, quote, text, guards, .. } = points.swap_remove(at - facts.len());
                let offer = Offer::of_text(&text);
                self.make(Offer {
                    card,
                    quote,
                    guards: guards.unwrap_or(offer.guards),
                    is_repeat: true,
                    ..offer
                })
            }
            None => {
                let (quote, text) = cartographer_core::read::extract::stated_rule(rules, &prompt)?;
                self.make(Offer { quote, ..Offer::of_text(&text) })
            }
        }
    }

    /// Offers what the agent has proposed during the turn.
    pub(crate) fn at_turn_end(&self) -> Option<String> {
        let proposed = Offer::latest(self.scene.home, &self.project())
            .filter(|offer| offer.card.is_some() && age(offer.at, clock::now()) < HOUR)?;
        let is_known = self.scene.session.read().offer.is_some_and(|own| {
            own.at == proposed.at
                || own.quote.contains(&proposed.quote)
                || proposed.quote.contains(&own.quote)
        });
        if is_known { None } else { self.make(proposed) }
    }

    /// What a bare `automap keep` means. The agent's wording of the same words is better than the rules'.
    pub(crate) fn standing(&self) -> Option<Offer> {
        let notes = self.scene.session.read();
        // A client puts a blocked prompt back in its input line, so one more Enter sends it again.
        let own = notes.offer.filter(|_| notes.kept.is_none_or(|kept| age(kept, clock::now()) < MINUTE));
        let is_about = |own: &Offer, latest: &Offer| {
            own.quote.contains(&latest.quote) || latest.quote.contains(&own.quote)
        };
        match (own, Offer::latest(self.scene.home, &self.project())) {
            (Some(own), Some(latest)) if is_about(&own, &latest) => Some(latest),
            (own, _) => own,
        }
    }

    pub(crate) fn settle(&self, kept: Offer) {
        self.scene.session.edit(|notes| (notes.offer, notes.kept) = (Some(kept), Some(clock::now())));
    }

    /// Says how many cards wait, once a day.
    pub(crate) fn at_start(&self) -> Option<String> {
        let line = Waiting::load(self.scene.home).line().filter(|_| self.is_watched())?;
        is_first(&self.scene.home.state, Id::of("waiting", &[&(clock::now().as_second() / DAY).to_string()]))
            .then_some(line)
    }
}
