use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

/// Polls until `condition` holds. The limit only ends a test that would otherwise hang.
#[track_caller]
pub(crate) fn wait_for(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    pub(crate) fn of(command: &mut Command, input: &str) -> Self {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    pub(crate) fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self.stdout
    }
}

pub(crate) struct Station {
    pub(crate) home: PathBuf,
    pub(crate) bridge: PathBuf,
    /// Where `automap` and `automapd` are.
    pub(crate) binaries: PathBuf,
    variables: Vec<(String, String)>,
    _folder: tempfile::TempDir,
}

impl Station {
    /// A home, and an empty folder for the bridge.
    pub(crate) fn empty() -> Self {
        let folder = tempfile::Builder::new().prefix("automap-test").tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        std::fs::create_dir(home.join("bridge")).unwrap();
        let no_model = ("AUTOMAP__SEARCH__MODEL".into(), String::new());
        std::fs::write(home.join(".gitconfig"), "[user]\nname = Ines\nemail = ines@harbour.example\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n").unwrap();
        Self {
            bridge: home.join("bridge"),
            home,
            binaries: Path::new(env!("CARGO_BIN_EXE_automap")).with_file_name(""),
            variables: vec![("AUTOMAP_STATION".into(), "DESK".into()), no_model],
            _folder: folder,
        }
    }

    pub(crate) fn new() -> Self {
        let station = Self::empty();
        station.git(&["init", "--quiet"]);
        station
    }

    /// Sets a variable for all that runs from now on.
    pub(crate) fn set(&mut self, name: &str, value: &str) {
        self.variables.push((name.to_owned(), value.to_owned()));
    }

    pub(crate) fn command(&self, program: &str) -> Command {
        let binaries = &self.binaries;
        let mut command = Command::new(if program.starts_with("automap") {
            binaries.join(program)
        } else {
            program.into()
        });
        let path =
            format!("{}/bin:{}:{}", self.home.display(), binaries.display(), std::env::var("PATH").unwrap());
        command
            .env_clear()
            .envs([("PATH", &*path), ("TZ", "UTC"), ("GIT_CONFIG_NOSYSTEM", "1"), ("LANG", "C.UTF-8")])
            .env("HOME", &self.home);
        command.envs(self.variables.iter().cloned()).current_dir(if self.bridge.exists() {
            &self.bridge
        } else {
            &self.home
        });
        command
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Run {
        Run::of(self.command("automap").args(arguments), "")
    }

    #[track_caller]
    pub(crate) fn ok(&self, arguments: &[&str]) -> String {
        self.run(arguments).success()
    }

    #[track_caller]
    pub(crate) fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[arguments, &["--json"]].concat())).unwrap()
    }

    #[track_caller]
    pub(crate) fn git(&self, arguments: &[&str]) -> String {
        Run::of(self.command("git").args(arguments), "").success().trim_end().to_owned()
    }

    pub(crate) fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.bridge.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    /// A file's text; none if it is not there.
    pub(crate) fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.bridge.join(path)).unwrap_or_default()
    }

    pub(crate) fn commit(&self, path: &str, bytes: impl AsRef<[u8]>) {
        self.write(path, bytes);
        self.git(&["add", "--force", path]);
        self.git(&["commit", "--quiet", "--message", "Add a document"]);
    }

    pub(crate) fn configure(&self, settings: &str) {
        self.write(self.home.join(".config/automap/config.toml").to_str().unwrap(), settings);
    }

    pub(crate) fn state(&self) -> PathBuf {
        std::fs::read_dir(self.home.join(".local/state/automap")).unwrap().next().unwrap().unwrap().path()
    }

    /// The Markdown map as it is on disk. Unlike a command, this prompts the daemon to nothing.
    pub(crate) fn map_file(&self) -> String {
        self.read("STATUS/AUTOMAP.md")
    }

    /// Starts the daemon, and waits until it holds the socket.
    pub(crate) fn daemon(&self) -> Daemon {
        let as_in_the_unit = [("MIMALLOC_ALLOW_THP", "0"), ("MIMALLOC_PURGE_DELAY", "0")];
        self.start(self.command("automapd").envs(as_in_the_unit))
    }

    pub(crate) fn start(&self, daemon: &mut Command) -> Daemon {
        let log = self.home.join("daemon.log");
        let child = daemon.stdin(Stdio::null()).stderr(std::fs::File::create(&log).unwrap()).spawn().unwrap();
        let mut daemon = Daemon { child, log };
        wait_for("the daemon", || {
            assert!(daemon.child.try_wait().unwrap().is_none(), "the daemon ended: {}", daemon.log());
            daemon.log().contains("watching")
        });
        daemon
    }
}

pub(crate) struct Daemon {
    pub(crate) child: Child,
    log: PathBuf,
}

impl Daemon {
    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub(crate) fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap_or_default()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
