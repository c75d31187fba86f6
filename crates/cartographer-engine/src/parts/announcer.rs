//! Tells the operator of each alert once.
//!
//! Notes raised and cleared alerts in the catalog, and runs the user's alert command.

use cartographer_core::base::Result;
use cartographer_core::catalog::{Catalog, Event};
use cartographer_core::model::alert::AlertKind;
use cartographer_core::views::map::FleetMap;
use rustc_hash::FxHashSet;

use crate::os::notifier::Notifier;
use crate::store::{NamedTable, OneRow};

#[derive(Default)]
pub(crate) struct Announcer {
    /// A first scan has ended, so a new alert is news.
    is_past_first_scan: OneRow<bool>,
    notifier: Notifier,
}

impl Announcer {
    pub(crate) fn table(&mut self) -> NamedTable<'_> {
        ("announcer", &mut self.is_past_first_scan)
    }

    /// Gives how an earlier run of `command` went, if one has ended since the last call.
    pub(crate) fn announce(
        &mut self,
        map: &FleetMap,
        is_all_read: bool,
        command: &[String],
        catalog: &mut Catalog,
    ) -> Option<Result<()>> {
        let all: Vec<_> = map.all_alerts().collect();
        let alerts = || all.iter();
        let mut news = Vec::new();
        // A relapse may yet be stopped by its hook, and a question be answered at once, so each is news only later.
        for alert in alerts()
            .filter(|alert| !(alert.quiet && matches!(alert.kind, AlertKind::Relapse | AlertKind::Waiting)))
        {
            if catalog.record(Event::Alert {
                id: alert.id,
                kind: alert.kind.to_string(),
                message: alert.message.clone(),
            }) {
                tracing::info!(kind = %alert.kind, id = %alert.id.short(), "alert: {}", alert.message);
                news.extend(
                    (*self.is_past_first_scan && !alert.quiet && !alert.silenced).then(|| alert.clone()),
                );
            }
        }
        // While history is being read again, a cause may only be out of sight.
        if is_all_read {
            let lasting: FxHashSet<_> =
                alerts().flat_map(|alert| alert.causes.iter().chain([&alert.id])).collect();
            for id in catalog.status.open_alerts().into_iter().filter(|id| !lasting.contains(id)) {
                catalog.record(Event::Cleared { id });
            }
            *self.is_past_first_scan = true;
        }
        self.notifier.send(command, news)
    }
}
