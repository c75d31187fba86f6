//! The few keys that the map shows. A year's keys are too many to read for each map.

use cartographer_core::base::Id;
use cartographer_core::base::time::{DAY, age};
use cartographer_core::model::once::{Record, State};
use serde::{Deserialize, Serialize};

use super::chain::{clone_id, mirror};
use super::{Once, is_settled};
use crate::os::clock;
use crate::os::home::Home;
use crate::parts::remote::ONCE;

const MOST_SHOWN: usize = 50;
const SHOWN_FOR: i64 = 3 * DAY;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct OnceDigest {
    /// Of the places where git keeps those refs.
    stamp: Id,
    records: Vec<Record>,
}

impl OnceDigest {
    pub(crate) fn refresh(&mut self, home: &Home) {
        let Ok(once) = Once::open(home) else { return };
        let places =
            once.remote.as_deref().map(mirror).into_iter().chain([ONCE.to_owned(), "packed-refs".to_owned()]);
        let times: Vec<_> = places
            .map(|place| home.common_dir.join(place).metadata().ok().map(|it| clock::modified(&it)))
            .collect();
        // Two changes in quick succession may leave a folder one time.
        let is_recent = times.iter().flatten().any(|time| age(*time, jiff::Timestamp::now()) < 2);
        let stamp = Id::of("once/2", &[&format!("{times:?} {is_recent}")]);
        // A run may die without a trace in any ref.
        let may_have_died = self
            .records
            .iter()
            .any(|record| record.state == State::Running && record.clone == clone_id(home));
        if is_recent || may_have_died || stamp != self.stamp {
            *self = Self { stamp, records: once.list().into_iter().take(MOST_SHOWN).collect() };
        }
    }

    pub(crate) fn records(&self) -> Vec<Record> {
        let shown = self
            .records
            .iter()
            .filter(|record| !is_settled(record) || age(record.at, clock::now()) < SHOWN_FOR);
        shown.map(|record| record.clone().as_of(clock::now())).collect()
    }
}
