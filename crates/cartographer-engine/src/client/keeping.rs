//! Keeps a rule in one step: its card is made if it has none, and promoted.

use cartographer_core::base::Result;
use cartographer_core::model::fact::Wording;
use cartographer_core::model::ledger::{Intent, Plan, Via};
use cartographer_core::model::project::Project;

use super::Client;
use crate::parts::hook::Offer;
use crate::parts::queries::NewCard;

/// Records `offer` as a fact of `project`, or of all. `wording` has whatever else is wanted. The caller commits.
pub fn keep(
    client: &mut Client,
    offer: &Offer,
    project: Option<&Project>,
    mut wording: Wording,
    via: Via,
) -> Result<Plan> {
    let station = client.home().station.clone();
    // With the operator's words as its quote, it is the card that the transcript will give.
    let card = match offer.card {
        Some(card) => client.show(card.to_string())?.card,
        None => client.add(NewCard { text: offer.quote.clone(), ..NewCard::default() }, station.clone())?,
    };
    let fact = client.show(card.id.to_string())?.fact.filter(|view| view.in_force).map(|view| view.kept.fact);
    match (project, &fact) {
        (Some(project), None) => wording.scope_to(project),
        // Keeping a rule a second time must never take it from the project that has it.
        (Some(project), Some(fact)) => wording.everywhere = !fact.holds_in(project),
        (None, _) => wording.everywhere = true,
    }
    (wording.title, wording.text) = (Some(offer.text.clone()), Some(offer.text.clone()));
    wording.guards.extend(offer.guards.iter().cloned());
    let plan = client.record(
        Intent::Promote { ids: vec![card.id.to_string()], wording: Box::new(wording) },
        station,
        via,
        false,
    )?;
    project.into_iter().for_each(|project| Offer::withdraw(client.home(), project));
    Ok(plan)
}
