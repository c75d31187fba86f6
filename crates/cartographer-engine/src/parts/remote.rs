//! Fetches and heartbeats, which touch only refs of the product's own, and the operator's push.

use std::time::Duration;

use cartographer_core::base::text::slug;
use cartographer_core::base::{Error, Id, Result};
use cartographer_core::views::map::Heartbeat;
use git2::Oid;
use serde::{Deserialize, Serialize};

use crate::os::files;
use crate::os::git::{Git, Repo, Upstream, namespace};
use crate::os::home::Home;

/// Where heartbeats stand on the remote.
const STATIONS: &str = "refs/automap/stations";
pub(crate) const ONCE: &str = "refs/automap/once";
const HEARTBEAT_FILE: &str = "heartbeat.json";
const MAX_HEARTBEAT_BYTES: usize = 64 << 10;

/// How an exchange with the remote went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Contact {
    /// There is no remote, or the settings say not to.
    NotTried,
    /// It answered.
    Reached,
    /// It could not be reached, for this reason.
    Offline(String),
    /// Any other failure, here or there: waiting will not mend it.
    Failed(String),
}

impl Contact {
    pub(super) fn of(result: Result<Vec<u8>, String>) -> Self {
        /// What git, curl and ssh say when the network, the host or the remote's disk is away.
        const AWAY: [&str; 17] = [
            "could not resolve",
            "unable to look up",
            "failed to connect",
            "unable to connect",
            "connection refused",
            "connection reset",
            "connection closed",
            "timed out",
            "network is unreachable",
            "network is down",
            "no route to host",
            "host is down",
            "empty reply from server",
            "returned error: 502",
            "returned error: 503",
            "returned error: 504",
            "does not appear to be a git repository",
        ];
        /// A connection also ends when one side gives up for a reason of its own.
        const LASTING: [&str; 5] = [
            "permission denied",
            "not permitted",
            "authentication fail",
            "no space left",
            "read-only file system",
        ];
        let Err(cause) = result else { return Self::Reached };
        let said = cause.to_lowercase();
        let says = |signs: &[&str]| signs.iter().any(|sign| said.contains(sign));
        if says(&AWAY) && !says(&LASTING) { Self::Offline(cause) } else { Self::Failed(cause) }
    }

    /// Why it failed, if it did.
    pub fn problem(&self) -> Option<&str> {
        if let Self::Offline(cause) | Self::Failed(cause) = self { Some(cause) } else { None }
    }
}

fn time_limit(home: &Home) -> Duration {
    Duration::from_secs(home.settings.sync.timeout_seconds.into())
}

fn git(home: &Home) -> Git {
    Git::new(&home.bridge, time_limit(home))
}

/// Fetches the upstream, further branches and heartbeats into refs of the product's own.
pub fn fetch(home: &Home) -> Contact {
    fetch_with(home, None)
}

/// [`fetch`], with one more refspec.
pub(crate) fn fetch_with(home: &Home, refspec: Option<String>) -> Contact {
    let Some((remote, upstream)) = home.repo().ok().and_then(|repo| Some((repo.remote()?, repo.upstream())))
    else {
        return Contact::NotTried;
    };
    let own = namespace(&remote);
    let mut branches: Vec<&String> =
        upstream.iter().map(|upstream| &upstream.branch).chain(&home.settings.sync.branches).collect();
    loop {
        let heads = branches.iter().map(|branch| format!("+refs/heads/{branch}:{own}/heads/{branch}"));
        let others = [format!("+{STATIONS}/*:{own}/stations/*"), super::relay::refspec(&remote)]
            .into_iter()
            .chain(refspec.clone());
        let fetched = fetch_refs(home, &remote, heads.chain(others));
        // A branch that the remote does not have, yet or any more, fails the whole fetch.
        let is_absent = |branch: &&String| {
            fetched.as_ref().is_err_and(|cause| {
                format!("{cause} ").contains(&format!("find remote ref refs/heads/{branch} "))
            })
        };
        let Some(absent) = branches.iter().position(is_absent) else { return Contact::of(fetched) };
        home.repo()
            .into_iter()
            .for_each(|repo| repo.delete_ref(&format!("{own}/heads/{}", branches[absent])));
        branches.remove(absent);
    }
}

/// Writes only the refs that `refspecs` name.
pub(crate) fn fetch_refs(
    home: &Home,
    remote: &str,
    refspecs: impl IntoIterator<Item = String>,
) -> Result<Vec<u8>, String> {
    let _one_at_a_time = files::lock(&home.state.join("fetch.lock"), time_limit(home));
    let options = [
        "fetch",
        "--quiet",
        "--prune",
        "--refmap=",
        "--no-tags",
        "--no-prune-tags",
        "--no-write-fetch-head",
        "--no-auto-maintenance",
        "--no-recurse-submodules",
        "--",
    ];
    git(home).args(options).args([remote]).args(refspecs).run()
}

/// The user's pre-push hook is about their work, and may run a whole test suite.
const PUSH_OWN_REF: [&str; 6] =
    ["push", "--quiet", "--no-verify", "--no-follow-tags", "--no-recurse-submodules", "--"];

/// Moves refs of the product's own. The remote moves each only to a descendant of what it has.
pub(crate) fn advance_refs(home: &Home, remote: &str, moves: &[(Oid, String)]) -> Result<(), String> {
    let refspecs = moves.iter().map(|(commit, name)| format!("{commit}:{name}"));
    git(home).args(PUSH_OWN_REF).args([remote]).args(refspecs).run().map(drop)
}

/// Sets a ref of the product's own, whatever it had.
pub(super) fn replace_ref(home: &Home, remote: &str, commit: Oid, name: &str) -> Result<Vec<u8>, String> {
    git(home).args(PUSH_OWN_REF).args([remote, &format!("+{commit}:{name}")]).run()
}

/// Replaces this station's heartbeat on the remote.
pub fn publish(home: &Home, heartbeat: &Heartbeat) -> Contact {
    let Some(remote) = home.repo().ok().and_then(|repo| repo.remote()) else { return Contact::NotTried };
    let _one_at_a_time = files::lock(&home.state.join("heartbeat.lock"), time_limit(home));
    // Its objects are made outside the bridge, which would otherwise gain three a tick.
    let folder = home.state.join("heartbeat");
    let _ = std::fs::remove_dir_all(&folder);
    let make = || -> Result<_, Box<dyn std::error::Error>> {
        let scratch = git2::Repository::init_bare(&folder)?;
        let mut tree = scratch.treebuilder(None)?;
        tree.insert(HEARTBEAT_FILE, scratch.blob(&serde_json::to_vec_pretty(heartbeat)?)?, 0o100_644)?;
        let author = git2::Signature::now("automap", "automap@localhost")?;
        let tree = scratch.find_tree(tree.write()?)?;
        Ok(scratch.commit(None, &author, &author, "Heartbeat", &tree, &[])?)
    };
    let name =
        format!("{}-{}", slug(&home.station, 40), Id::of("station", &[&home.station.to_lowercase()]).short());
    Contact::of(make().map_err(|cause| cause.to_string()).and_then(|commit| {
        // git splits this list at colons, unless an entry is quoted.
        let objects = folder.join("objects").to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
        let push = git(home).env("GIT_ALTERNATE_OBJECT_DIRECTORIES", format!("\"{objects}\"").as_ref());
        push.args(PUSH_OWN_REF)
            .args([&remote, &format!("+{commit}:{STATIONS}/{}", name.trim_start_matches('-'))])
            .run()
    }))
}

/// What the stations last published, as of the last fetch.
pub(crate) fn heartbeats(repo: &Repo) -> Vec<Heartbeat> {
    let commits = repo
        .remote()
        .map(|remote| repo.targets(&format!("{}/stations/*", namespace(&remote))))
        .unwrap_or_default();
    let read = |commit| {
        Heartbeat::parse(
            &String::from_utf8(
                repo.file_at(commit, HEARTBEAT_FILE).filter(|bytes| bytes.len() <= MAX_HEARTBEAT_BYTES)?,
            )
            .ok()?,
        )
    };
    commits.into_iter().take(200).filter_map(read).collect()
}

/// Pushes exactly `commit`, so that one made meanwhile is not carried along.
pub(crate) fn push(home: &Home, upstream: &Upstream, commit: Oid) -> Result<()> {
    let pushed = git(home)
        .args([
            "push",
            "--quiet",
            "--no-follow-tags",
            "--",
            &upstream.remote,
            &format!("{commit}:refs/heads/{}", upstream.branch),
        ])
        .run();
    pushed.map(drop).map_err(|cause| {
        Error::new(
            format!("cannot push to {upstream}: {cause}"),
            "the verdicts are safe here; mend what the remote objects to, then `automap sync` again",
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_remote_that_is_away_is_offline() {
        for (cause, is_offline) in [
            ("ssh: Could not resolve hostname pier: Temporary failure in name resolution", true),
            ("fatal: unable to access 'https://pier/': Failed to connect to pier port 443", true),
            ("fatal: unable to set permission to '.git/objects/7b' fatal: unpack-objects failed", false),
            ("error: cannot lock ref 'refs/automap/from/origin/heads/main': File exists", false),
            ("fatal: write error: No space left on device Connection closed by pier", false),
            ("error: cannot run ssh: No such file or directory", false),
        ] {
            assert_eq!(matches!(Contact::of(Err(cause.into())), Contact::Offline(_)), is_offline, "{cause}");
        }
    }
}
