//! The systemd user unit.

use std::path::PathBuf;
use std::process::Command;

use cartographer_core::{Error, Explain, Result};
use cartographer_engine::{Home, files};

use crate::installation::{folder, own_program, place_arguments};

const UNIT: &str = "automapd.service";

pub(super) fn unit_path() -> PathBuf {
    folder("XDG_CONFIG_HOME", ".config").join("systemd/user").join(UNIT)
}

/// One word of a setting, where `%` would otherwise be expanded.
fn quoted(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('%', "%%"))
}

/// The user's manager has a bare `PATH`, which may lack their git, its helpers and the alert command.
fn path_variable() -> String {
    let own = std::env::var("PATH").unwrap_or_default();
    let mut folders: Vec<&str> = Vec::new();
    for folder in own.split(':').chain(["/usr/local/bin", "/usr/bin", "/bin"]) {
        if folder.starts_with('/') && !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    format!("PATH={}", folders.join(":"))
}

fn systemctl(arguments: &[&str]) -> Result<()> {
    let remedy = format!(
        "the unit is written; in a login session, run `systemctl --user enable --now {UNIT}`, or run `automapd` yourself"
    );
    let output = Command::new("systemctl")
        .arg("--user")
        .args(arguments)
        .output()
        .explain("cannot run systemctl", &remedy)?;
    let said = String::from_utf8_lossy(&output.stderr);
    if output.status.success() {
        Ok(())
    } else {
        Err(Error::new(format!("`systemctl --user {}` failed: {}", arguments.join(" "), said.trim()), remedy))
    }
}

pub(super) fn install(home: &Home) -> Result<()> {
    let (cli, daemon) = own_program().map(|cli| (cli.clone(), cli.with_file_name("automapd")))?;
    // `cargo run` builds only the CLI, which can be the daemon too.
    let mut words = if daemon.exists() {
        vec![daemon.to_string_lossy().into_owned()]
    } else {
        vec![cli.to_string_lossy().into_owned(), "daemon".into()]
    };
    words.extend(place_arguments(home));
    let command = words.iter().map(|word| quoted(word).replace('$', "$$")).collect::<Vec<_>>().join(" ");
    let unit = include_str!("../../systemd/automapd.service")
        .replace("@PATH@", &quoted(&path_variable()))
        .replace("@COMMAND@", &command);
    files::replace(&unit_path(), unit.split_once('\n').map_or(unit.as_str(), |(_, rest)| rest).as_bytes())?;
    [&["daemon-reload"][..], &["enable", UNIT], &["restart", UNIT]].into_iter().try_for_each(systemctl)
}

/// The program that the installed unit runs.
pub(super) fn installed_program() -> Option<PathBuf> {
    let unit = std::fs::read_to_string(unit_path()).ok()?;
    let words = shlex::split(unit.lines().find_map(|line| line.strip_prefix("ExecStart="))?)?;
    Some(words.first()?.replace("%%", "%").replace("$$", "$").into())
}

/// Whether the user's services keep running after they log out.
pub(super) fn lingers() -> bool {
    std::env::var_os("USER")
        .is_some_and(|user| std::path::Path::new("/var/lib/systemd/linger").join(user).exists())
}
