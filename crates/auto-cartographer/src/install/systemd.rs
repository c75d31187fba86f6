//! The systemd user unit.

use std::path::PathBuf;

use cartographer_core::base::Result;
use cartographer_engine::Home;

use crate::install::program::folder;
use crate::install::service::{Manager, control, daemon_words, search_path};

const UNIT: &str = "automapd.service";

pub(crate) struct Systemd;

/// One word of a setting, where `%` would otherwise be expanded.
fn quoted(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('%', "%%"))
}

fn systemctl(arguments: &[&str]) -> Result<()> {
    let remedy = format!(
        "the unit is written; in a login session, run `systemctl --user enable --now {UNIT}`, or run `automapd` yourself"
    );
    control(&[&["systemctl", "--user"], arguments].concat(), &remedy)
}

impl Manager for Systemd {
    fn file(&self) -> PathBuf {
        folder("XDG_CONFIG_HOME", ".config").join("systemd/user").join(UNIT)
    }

    fn is_available(&self) -> bool {
        systemctl(&["show-environment"]).is_ok()
    }

    fn description(&self, home: &Home) -> Result<String> {
        let command = daemon_words(home)?
            .iter()
            .map(|word| quoted(word).replace('$', "$$"))
            .collect::<Vec<_>>()
            .join(" ");
        let unit = include_str!("../../systemd/automapd.service")
            .replace("@PATH@", &quoted(&format!("PATH={}", search_path())))
            .replace("@COMMAND@", &command);
        Ok(unit.split_once('\n').map_or(unit.as_str(), |(_, rest)| rest).to_owned())
    }

    fn restart(&self) -> Result<()> {
        [&["daemon-reload"][..], &["enable", UNIT], &["restart", UNIT]].into_iter().try_for_each(systemctl)
    }

    fn stop(&self) -> Result<()> {
        systemctl(&["disable", "--now", UNIT])
    }
}

/// The program that the installed unit runs.
pub(crate) fn installed_program() -> Option<PathBuf> {
    let unit = std::fs::read_to_string(Systemd.file()).ok()?;
    let words = shlex::split(unit.lines().find_map(|line| line.strip_prefix("ExecStart="))?)?;
    Some(words.first()?.replace("%%", "%").replace("$$", "$").into())
}

/// Whether the installed unit forbids the set-group-ID bit, which git sets in a repository that a group shares.
pub(crate) fn breaks_shared_repositories() -> bool {
    std::fs::read_to_string(Systemd.file())
        .is_ok_and(|unit| unit.lines().any(|line| line == "RestrictSUIDSGID=yes"))
}

/// Whether the user's services keep running after they log out.
pub(crate) fn lingers() -> bool {
    std::env::var_os("USER")
        .is_some_and(|user| std::path::Path::new("/var/lib/systemd/linger").join(user).exists())
}
