//! Commits the product's own paths and no others, or leaves the repository as it was.

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use cartographer_core::base::text::{count, file_name};
use cartographer_core::base::{Error, Explain, Result};
use cartographer_core::model::ledger::{LEDGER_FOLDER, LedgerFile};
use serde::{Deserialize, Serialize};

use crate::os::git::{Git, Repo, TRAILER};
use crate::os::home::Home;
use crate::os::{files, process};

/// How long to wait for another process's `index.lock`.
const LOCK_PATIENCE: Duration = Duration::from_secs(4);
/// Hooks may run tests, and signing may wait for a touch.
const COMMIT_LIMIT: Duration = Duration::from_secs(120);

/// A commit to make: for each path its content, or `None` to remove it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Proposed {
    pub(crate) files: Vec<(String, Option<String>)>,
    pub(crate) message: String,
    pub(crate) verdicts: usize,
}

impl Proposed {
    /// A commit of these operations and nothing else.
    pub(crate) fn of_verdicts(verdicts: &[&LedgerFile]) -> Self {
        let subject = match verdicts {
            [] => "redraw permanent memory".to_owned(),
            [only] => only.operation().map(|operation| operation.summary()).unwrap_or_default(),
            several => format!("record {}", count(several.len(), "verdict")),
        };
        Self {
            files: verdicts.iter().map(|file| (file.path(), Some(file.content.clone()))).collect(),
            message: Self::message(&subject, verdicts),
            verdicts: verdicts.len(),
        }
    }

    pub(crate) fn message(subject: &str, verdicts: &[&LedgerFile]) -> String {
        let trailers: Vec<String> = verdicts.iter().map(|file| format!("{TRAILER} {}", file.id())).collect();
        format!(
            "automap: {subject}\n\n{}",
            if trailers.is_empty() { format!("{TRAILER} none") } else { trailers.join("\n") }
        )
    }

    /// Commits it on top of `parent`, without the work tree, the index or a branch.
    pub(crate) fn commit_onto(&self, home: &Home, repo: &Repo, parent: git2::Oid) -> Result<git2::Oid> {
        const REMEDY: &str = "the verdicts are safe here; run `git pull --rebase`, then `automap sync` again";
        let tree = || -> Result<_, git2::Error> {
            let mut update = git2::build::TreeUpdateBuilder::new();
            for (path, content) in &self.files {
                update.upsert(
                    path.as_str(),
                    repo.git.blob(content.as_deref().unwrap_or("").as_bytes())?,
                    git2::FileMode::Blob,
                );
            }
            update.create_updated(&repo.git, &repo.git.find_commit(parent)?.tree()?)
        };
        let tree = tree().explain("cannot put the verdicts on top of the upstream", REMEDY)?.to_string();
        let signing = if is_signed(repo) { "--gpg-sign" } else { "--no-gpg-sign" };
        let made = Git::new(&home.bridge, COMMIT_LIMIT)
            .args(["commit-tree", signing, "-p", &parent.to_string(), "-m", &self.message, &tree])
            .run();
        let id = made.and_then(|id| {
            git2::Oid::from_str(String::from_utf8_lossy(&id).trim()).map_err(|cause| cause.to_string())
        });
        id.explain("cannot commit the verdicts on top of the upstream", REMEDY)
    }
}

/// What a path held before, written down so that a later run can put it back.
#[derive(Serialize, Deserialize)]
struct Step {
    path: String,
    before: Option<String>,
    after: Option<String>,
}

fn is_signed(repo: &Repo) -> bool {
    repo.setting("commit.gpgSign")
}

/// One commit at a time, among this station's commands.
pub(crate) struct CommitLock<'a> {
    home: &'a Home,
    file: File,
}

impl Drop for CommitLock<'_> {
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}

impl<'a> CommitLock<'a> {
    pub(crate) fn journal(home: &Home) -> PathBuf {
        home.state.join("commit-in-progress.json")
    }

    pub(crate) fn take(home: &'a Home, patience: Duration) -> Result<Option<Self>> {
        Ok(files::lock(&home.state.join("commit.lock"), patience)?.map(|file| Self { home, file }))
    }

    /// Clears whatever a killed or refused commit left behind.
    pub(crate) fn recover(&self) -> Result<()> {
        let journal = Self::journal(self.home);
        let Some(steps) = files::load::<Vec<Step>>(&journal) else { return files::remove(&journal) };
        self.clear_own_index_lock();
        let repo = self.home.repo()?;

        let undone: Vec<&Step> =
            steps.iter().filter(|step| !repo.is_committed(&step.path, step.after.as_deref())).collect();
        for step in &undone {
            self.put(&step.path, step.before.as_deref())?;
        }
        files::sweep(&self.home.bridge.join(LEDGER_FOLDER));
        let is_indexed =
            |path: &&str| repo.git.index().map_or(true, |index| index.get_path(path.as_ref(), 0).is_some());
        let announced: Vec<&str> = undone
            .iter()
            .filter(|step| repo.is_committed(&step.path, None))
            .map(|step| step.path.as_str())
            .filter(is_indexed)
            .collect();
        if !announced.is_empty() {
            self.git(&["update-index", "--force-remove", "--"], &announced)
                .map_err(|cause| Error::new(cause, "run `automap sync` once git is free"))?;
        }
        files::remove(&journal)
    }

    /// `git commit --only` names a second lock after its process. If that process is dead while
    /// our journal stands, both locks are ours.
    fn clear_own_index_lock(&self) {
        for path in files::list(&self.home.git_dir) {
            let pid = files::name(&path)
                .strip_prefix("next-index-")
                .and_then(|rest| rest.strip_suffix(".lock")?.parse().ok());
            if pid
                .and_then(rustix::process::Pid::from_raw)
                .is_some_and(|pid| rustix::process::test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
            {
                let _ =
                    files::remove(&self.home.git_dir.join("index.lock")).and_then(|()| files::remove(&path));
            }
        }
    }

    /// The new commit, or why there is none.
    pub(crate) fn commit(&self, proposed: &Proposed) -> Result<String> {
        let repo = self.home.repo()?;
        match repo.in_progress() {
            _ if repo.is_bare() => {
                return Err(Error::new(
                    "the bridge is a bare repository",
                    "give verdicts in a clone, where they can be committed",
                ));
            }
            Some(what) => {
                return Err(Error::new(
                    format!("a {what} is in progress"),
                    format!("finish the {what}, then run `automap sync`"),
                ));
            }
            None if repo.branch().is_none() => {
                return Err(Error::new("HEAD is detached", "switch to a branch, then run `automap sync`"));
            }
            None => {}
        }
        self.recover()?;
        let mut steps = Vec::new();
        for (path, after) in &proposed.files {
            let before = files::read_regular(&files::inside(&self.home.bridge, path)?)
                .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
            steps.push(Step { path: path.clone(), before, after: after.clone() });
        }
        files::save(&Self::journal(self.home), &steps)?;
        let committed = self.attempt(&repo, proposed);
        // Another writer's `git add -A` may have taken the files along, which is as good.
        let has_landed = steps.iter().all(|step| repo.is_committed(&step.path, step.after.as_deref()));
        match committed {
            Err(refusal) if !has_landed => self.recover().and(Err(refusal)),
            _ => files::remove(&Self::journal(self.home))
                .map(|()| repo.head().map(|head| head.to_string()).unwrap_or_default()),
        }
    }

    fn attempt(&self, repo: &Repo, proposed: &Proposed) -> Result<()> {
        proposed.files.iter().try_for_each(|(path, content)| self.put(path, content.as_deref()))?;
        let paths = || proposed.files.iter().map(|(path, _)| path.as_str());
        let new: Vec<&str> =
            paths().filter(|path| repo.head().and_then(|head| repo.entry_at(head, path)).is_none()).collect();
        // With only an intent to add, another writer's plain commit does not sweep the files up.
        let mut add = vec!["add", "--intent-to-add", "--force"];
        add.extend(repo.is_sparse().then_some("--sparse"));
        add.push("--");
        let added = if new.is_empty() { Ok(()) } else { self.git(&add, &new) };
        let paths: Vec<&str> = paths().collect();
        let commit =
            || self.git(&["commit", "--quiet", "--only", "--message", &proposed.message, "--"], &paths);
        added
            // git passes over the files that a sparse checkout leaves out, even when they are named.
            .and_then(|()| {
                if repo.is_sparse() {
                    self.git(&["update-index", "--no-skip-worktree", "--"], &paths)
                } else {
                    Ok(())
                }
            })
            // Some hooks reformat a file and then refuse, expecting a second try.
            .and_then(|()| {
                commit().or_else(
                    |cause| if self.reformatted(proposed).is_empty() { Err(cause) } else { commit() },
                )
            })
            // The hook was given a temporary index, so the real one still has the text from before.
            .and_then(|()| match &self.reformatted(proposed)[..] {
                [] => Ok(()),
                paths => self.git(&["update-index", "--"], paths),
            })
            .map_err(|cause| {
                if cause.contains("index.lock") {
                    Error::new(
                        "another git process holds .git/index.lock",
                        "when it has finished, run `automap sync`; if none is running, remove that file",
                    )
                } else if is_signed(repo) && cause.contains("failed to write commit object") {
                    Error::new(
                        format!("git could not sign the commit: {cause}"),
                        "if the key has a passphrase, run `automap sync` in a terminal and type it, or give it to ssh-agent or gpg-agent first",
                    )
                } else {
                    Error::new(
                        format!("git refused the commit: {cause}"),
                        "mend that, then run `automap sync`",
                    )
                }
            })
    }

    /// The operations that a hook has laid out differently in the work tree.
    fn reformatted<'p>(&self, proposed: &'p Proposed) -> Vec<&'p str> {
        let is_reformatted = |path: &str, content: &str| {
            let bytes = files::read_regular(&self.home.bridge.join(path)).unwrap_or_default();
            bytes != content.as_bytes() && LedgerFile::new(file_name(path), &bytes).content == content
        };
        let written =
            proposed.files.iter().filter_map(|(path, content)| Some((path.as_str(), content.as_deref()?)));
        written.filter(|(path, content)| is_reformatted(path, content)).map(|(path, _)| path).collect()
    }

    fn put(&self, path: &str, content: Option<&str>) -> Result<()> {
        let path = files::inside(&self.home.bridge, path)?;
        content.map_or_else(|| files::remove(&path), |content| files::replace(&path, content.as_bytes()))
    }

    fn git(&self, arguments: &[&str], paths: &[&str]) -> Result<(), String> {
        let deadline = Instant::now() + LOCK_PATIENCE;
        // `update-index` takes paths; the others take patterns, and a name may hold a `*`.
        let literal = |path: &&str| {
            if arguments[0] == "update-index" { (*path).to_owned() } else { format!(":(literal){path}") }
        };
        let may_ask = arguments[0] == "commit" && self.home.repo().is_ok_and(|repo| is_signed(&repo));
        loop {
            match Git::new(&self.home.bridge, COMMIT_LIMIT)
                .asking_at(process::terminal().filter(|_| may_ask))
                .holding(&self.file)
                .args(arguments)
                .args(paths.iter().map(literal))
                .run()
            {
                Err(cause)
                    if (cause.contains(".lock") || cause.contains("cannot lock ref"))
                        && Instant::now() < deadline =>
                {
                    std::thread::sleep(Duration::from_millis(40))
                }
                result => return result.map(drop),
            }
        }
    }
}
