//! Whether a change to the facts in force lets something through that a guard had stopped.

use crate::base::{Error, Result, Settings};
use crate::model::fact::Fact;

/// Whether `new` holds for everybody, everywhere and as long as `old` did.
fn reaches_as_far(new: &Fact, old: &Fact, settings: &Settings) -> bool {
    let is_same_crew = |crew: &String| old.crew.as_ref().is_some_and(|own| settings.is_same_crew(own, crew));
    new.crew.as_ref().is_none_or(is_same_crew)
        && (new.project.is_none() || (&new.project, &new.project_id) == (&old.project, &old.project_id))
        && new.expires.is_none_or(|new| old.expires.is_some_and(|old| old <= new))
}

/// Refuses a change after which some guard would hold less widely, on whichever fact.
pub(crate) fn refuse_weakening(before: &[&Fact], after: &[&Fact], settings: &Settings) -> Result<()> {
    for old in before {
        let heirs = || after.iter().filter(|new| reaches_as_far(new, old, settings));
        let lost_guard = old.guards().find(|guard| !heirs().any(|new| new.guards().any(|own| own == *guard)));
        // A later version may keep guards in fields that this one cannot read.
        let lost_field = || {
            let is_kept = |name, value| heirs().any(|new| new.unknown.get(name) == Some(value));
            let is_record_kept = |record| heirs().any(|new| new.records.contains(record));
            old.unknown.iter().any(|(name, value)| !is_kept(name, value))
                || !old.records.iter().all(is_record_kept)
        };
        let id = old.id.short();
        let lost = match lost_guard {
            Some(guard) => format!("a guard of fact {id} ({guard})"),
            None if lost_field() => format!("what a newer version added to fact {id}, which may be a guard"),
            None => continue,
        };
        return Err(Error::for_operator(&format!("lift or narrow {lost}")));
    }
    Ok(())
}
