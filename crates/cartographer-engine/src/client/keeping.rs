//! Keeps a rule in one step: its card is made if it has none, and promoted.

use cartographer_core::base::Result;
use cartographer_core::model::fact::{Fact, Wording};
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
    let is_apart = project.is_some_and(|project| match &fact {
        Some(fact) => !fact.holds_in(project),
        None => client
            .show(Fact::id_apart(card.id, Some(project.id())).to_string())
            .is_ok_and(|shown| shown.fact.is_some_and(|view| view.in_force)),
    });
    match project {
        Some(project) if fact.is_none() || is_apart => wording.scope_to(project),
        Some(_) => {}
        None => wording.everywhere = true,
    }
    (wording.title, wording.text) = (Some(offer.text.clone()), Some(offer.text.clone()));
    wording.guards.extend(offer.guards.iter().cloned());
    let (id, wording) = (card.id.to_string(), Box::new(wording));
    let intent =
        if is_apart { Intent::KeepApart { id, wording } } else { Intent::Promote { ids: vec![id], wording } };
    let plan = client.record(intent, station, via, false)?;
    project.into_iter().for_each(|project| Offer::withdraw(client.home(), project));
    Ok(plan)
}
