//! The sample fleet: a harbour office with two stations, one remote and a few live sessions.

use std::path::{Path, PathBuf};
use std::process::Command;

use cartographer_core::base::{Error, Explain, Result};
use cartographer_engine::os::files;
use cartographer_engine::{Options, now};
use serde_json::{Value, json};

const REMEDY: &str = "check that git is installed and the folder is writable";

/// A commit: the minutes since it was made, its subject, and its file's path and text.
pub(super) type Commit = (i64, &'static str, &'static str, &'static str);

macro_rules! commit {
    ($minutes:expr, $subject:literal, $path:literal) => {
        ($minutes, $subject, $path, include_str!(concat!("../../../sample-bridge/", $path)))
    };
}

const HISTORY: [Commit; 8] = [
    commit!(1600, "Set up the bridge", ".automap.toml"),
    commit!(1500, "Describe the tide tools | Otter PIER", "ENGINE/tides/README.md"),
    commit!(
        1300,
        "Settle how tide times are stored | Heron DESK",
        "RELAY/DECISION_003_TideTimesInUTC_Heron.md"
    ),
    commit!(
        1000,
        "Propose an end to the fax | Otter PIER",
        "RELAY/DECISION_004_CANDIDATE_RetireTheFax_Otter.md"
    ),
    commit!(820, "Close the session | Otter PIER", "WAKE/SHEET_Otter.md"),
    commit!(600, "Daily notes | Heron DESK", "LOG/DAILY_Heron.md"),
    commit!(540, "Close the session | Heron DESK", "WAKE/SHEET_Heron.md"),
    commit!(300, "Night watch | Tern MAST", "MAIL/TERN_TO_ALL_NightWatch.md"),
];
const ON_THE_PIER: Commit =
    commit!(45, "Send the gauge readings | Otter PIER", "MAIL/OTTER_TO_HERON_GaugeReadings.md");
pub(super) const LETTER: Commit =
    commit!(0, "Write about the berth board | Heron DESK", "MAIL/HERON_TO_OTTER_BerthBoard.md");
pub(super) const CORRECTION: Commit =
    commit!(0, "File what Ines found | Otter PIER", "RELAY/CORRECTION_GaugeHostName_Otter.md");
pub(super) const RELAPSE: Commit =
    commit!(0, "Offer the storm export | Tern MAST", "MAIL/TERN_TO_OTTER_StormExport.md");

pub(super) struct Station {
    folder: PathBuf,
    crew: &'static str,
}

fn minutes_ago(minutes: i64) -> jiff::Timestamp {
    jiff::Timestamp::from_second(now().as_second() - 60 * minutes).unwrap_or_default()
}

fn git(folder: &Path, minutes: i64, arguments: &[&str]) -> Result<()> {
    let date = format!("{} +0000", minutes_ago(minutes).as_second());
    let mut git = Command::new("git");
    git.current_dir(folder).args(arguments).envs([
        ("GIT_AUTHOR_DATE", &*date),
        ("GIT_COMMITTER_DATE", &date),
        ("GIT_CONFIG_GLOBAL", "/dev/null"),
        // The only formats that libgit2 reads.
        ("GIT_DEFAULT_HASH", "sha1"),
        ("GIT_DEFAULT_REF_FORMAT", "files"),
    ]);
    let output = git
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_INDEX_FILE")
        .output()
        .explain("cannot run git", REMEDY)?;
    if output.status.success() {
        Ok(())
    } else {
        Err(Error::new(
            format!("`git {}` failed: {}", arguments[0], String::from_utf8_lossy(&output.stderr).trim()),
            REMEDY,
        ))
    }
}

impl Station {
    fn create(root: &Path, name: &str, crew: &'static str) -> Result<Self> {
        let station = Self { folder: root.join(name.to_lowercase()), crew };
        let settings = format!(
            "bridge = \"bridge\"\nstate_dir = \"state\"\nstation = \"{name}\"\n\n[sync]\npublish = true\n\n\
             [sessions]\npaths = [\"sessions\"]\nwindows = {{ \"*\" = 200000 }}\ncrew_by_model = {{ \"claude\" = \"{crew}\" }}\n"
        );
        files::replace(&station.config(), settings.as_bytes())?;
        let own = [
            "user.name=Ines",
            "user.email=ines@harbour.example",
            "commit.gpgsign=false",
            "core.hooksPath=.git/hooks",
        ]
        .map(|setting| format!("--config={setting}"));
        git(
            &station.folder,
            0,
            &["clone", "--quiet", &own[0], &own[1], &own[2], &own[3], "../remote.git", "bridge"],
        )?;
        git(&station.bridge(), 0, &["symbolic-ref", "HEAD", "refs/heads/main"]).map(|()| station)
    }

    pub(super) fn config(&self) -> PathBuf {
        self.folder.join("config.toml")
    }

    pub(super) fn bridge(&self) -> PathBuf {
        self.folder.join("bridge")
    }

    pub(super) fn options(&self) -> Options {
        Options { config: Some(self.config()), ..Options::default() }
    }

    pub(super) fn commit(&self, (minutes, subject, path, text): Commit) -> Result<()> {
        files::replace(&self.bridge().join(path), text.as_bytes())?;
        git(&self.bridge(), minutes, &["add", path])?;
        git(&self.bridge(), minutes, &["commit", "--quiet", "--message", subject])
    }

    /// Adds an agent's turn, with its context fill, and the operator's answer to this station's session.
    pub(super) fn converse(&self, minutes: i64, reply: &str, tokens: u64, prompt: &str) -> Result<()> {
        let turn = json!({"model": "claude", "content": [{"type": "text", "text": reply}], "usage": {"input_tokens": tokens}});
        self.transcribe(
            minutes,
            [
                json!({"type": "assistant", "message": turn}),
                json!({"type": "user", "message": {"content": prompt}}),
            ],
        )
    }

    /// The session's context is replaced by a summary.
    pub(super) fn compact(&self, summary: &str) -> Result<()> {
        let boundary = json!({"type": "system", "subtype": "compact_boundary"});
        self.transcribe(
            0,
            [boundary, json!({"type": "user", "isCompactSummary": true, "message": {"content": summary}})],
        )
    }

    fn transcribe(&self, minutes: i64, records: [Value; 2]) -> Result<()> {
        let session = format!("{}-1", self.crew.to_lowercase());
        let path = self.folder.join(format!("sessions/harbour/{}.jsonl", self.crew.to_lowercase()));
        let mut text = std::fs::read_to_string(&path).unwrap_or_default();
        for record in records {
            let envelope = json!({"sessionId": session, "uuid": format!("{session}-{}", text.len()), "cwd": "/srv/harbour", "timestamp": minutes_ago(minutes)});
            text += &format!("{}\n", crate::ui::output::joined(record, &envelope));
        }
        files::replace(&path, text.as_bytes())
    }
}

/// Builds the stations DESK and PIER in `root`.
pub(super) fn build(root: &Path) -> Result<(Station, Station)> {
    git(root, 0, &["init", "--quiet", "--bare", "--initial-branch=main", "remote.git"])?;
    let desk = Station::create(root, "DESK", "Heron")?;
    HISTORY.into_iter().try_for_each(|commit| desk.commit(commit))?;
    git(&desk.bridge(), 0, &["push", "--quiet", "--set-upstream", "origin", "main"])?;
    desk.converse(170, "I have read the story. Shall I start on the moorings?", 31_000, "Yes, go ahead.")?;
    let pier = Station::create(root, "PIER", "Otter")?;
    pier.commit(ON_THE_PIER)?;
    git(&pier.bridge(), 0, &["push", "--quiet"])?;
    pier.converse(95, "The battery is swapped.", 40_000, "Thanks. Now the uploads.")?;
    pier.converse(4, "The uploads still time out.", 88_000, "Keep looking.")?;
    Ok((desk, pier))
}
