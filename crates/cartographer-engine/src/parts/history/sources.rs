//! What reading the history may look at.

use cartographer_core::guards::watchlist::Watchlist;

use crate::os::git::Repo;
use crate::parts::configuration::Configuration;

#[derive(Clone, Copy)]
pub(crate) struct Sources<'a> {
    pub(crate) configuration: &'a Configuration,
    pub(crate) repo: &'a Repo,
    pub(crate) watchlist: &'a Watchlist,
}
