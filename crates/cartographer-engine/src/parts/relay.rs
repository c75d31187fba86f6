//! Passes a crew member's progress between stations, as the message of a commit on a ref of its own.

use cartographer_core::base::text::clean_json;
use cartographer_core::model::progress::Progress;

use super::remote::{self, Contact};
use crate::os::git::{Repo, namespace};
use crate::os::home::Home;

const PROGRESS: &str = "refs/automap/progress";
const MOST_RECORDS: usize = 500;
const MOST_BYTES: usize = 64 << 10;

pub(super) fn refspec(remote: &str) -> String {
    format!("+{PROGRESS}/*:{}/progress/*", namespace(remote))
}

fn shared_remote(home: &Home) -> Option<String> {
    home.repo().ok()?.remote().filter(|_| home.settings.sync.fetch)
}

pub(crate) fn fetch(home: &Home) -> Contact {
    shared_remote(home).map_or(Contact::NotTried, |remote| {
        Contact::of(remote::fetch_refs(home, &remote, [refspec(&remote)]))
    })
}

pub(crate) fn publish(home: &Home, progress: &Progress) -> Contact {
    let Some(remote) = shared_remote(home) else { return Contact::NotTried };
    let commit = || home.repo().map_err(|error| error.message)?.note(None, progress);
    Contact::of(commit().and_then(|commit| {
        remote::replace_ref(home, &remote, commit, &format!("{PROGRESS}/{}", progress.id()))
    }))
}

/// What the stations had published at the last fetch.
pub(crate) fn fetched(repo: &Repo) -> Vec<Progress> {
    let commits = repo
        .remote()
        .map(|remote| repo.targets(&format!("{}/progress/*", namespace(&remote))))
        .unwrap_or_default();
    let read = |commit| {
        clean_json(
            str::from_utf8(repo.commit(commit).ok()?.message_bytes())
                .ok()
                .filter(|text| text.len() <= MOST_BYTES)?,
        )
        .ok()
    };
    commits.into_iter().take(MOST_RECORDS).filter_map(read).collect()
}
