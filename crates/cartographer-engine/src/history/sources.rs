//! What reading the history may look at.

use cartographer_core::relapse::Watchlist;

use crate::configuration::Configuration;
use crate::repo::Repo;

#[derive(Clone, Copy)]
pub(crate) struct Sources<'a> {
    pub(crate) configuration: &'a Configuration,
    pub(crate) repo: &'a Repo,
    pub(crate) watchlist: &'a Watchlist,
}
