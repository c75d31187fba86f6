//! The user service, under whichever manager this machine has.

use std::path::PathBuf;
use std::process::Command;

use cartographer_core::{Error, Explain, Result};
use cartographer_engine::Home;

use super::{launchd::Launchd, systemd::Systemd};
use crate::installation::{own_program, place_arguments};

pub(super) const NATIVE: &dyn Manager = if cfg!(target_os = "macos") { &Launchd } else { &Systemd };

pub(super) trait Manager {
    /// The file that describes the service.
    fn file(&self) -> PathBuf;

    fn is_available(&self) -> bool;

    /// Writes that file, and starts the service anew.
    fn install(&self, home: &Home) -> Result<()>;

    fn stop(&self) -> Result<()>;
}

pub(super) fn manager() -> Option<&'static dyn Manager> {
    Some(NATIVE).filter(|manager| manager.is_available())
}

pub(super) fn uninstall() -> Result<()> {
    let file = NATIVE.file();
    if !file.exists() {
        return Ok(());
    }
    manager().map_or(Ok(()), Manager::stop)?;
    std::fs::remove_file(&file)
        .explain(format!("cannot remove {}", file.display()), "check the folder's permissions")
}

/// The daemon's command line. `cargo run` builds only the CLI, which can be the daemon too.
pub(super) fn daemon_words(home: &Home) -> Result<Vec<String>> {
    let cli = own_program()?;
    let daemon = cli.with_file_name("automapd");
    let program = if daemon.exists() {
        vec![daemon.to_string_lossy().into_owned()]
    } else {
        vec![cli.to_string_lossy().into_owned(), "daemon".into()]
    };
    Ok([program, place_arguments(home)].concat())
}

/// A service manager has a bare `PATH`, which may lack the user's git, its helpers and the alert command.
pub(super) fn search_path() -> String {
    let own = std::env::var("PATH").unwrap_or_default();
    let mut folders: Vec<&str> = Vec::new();
    for folder in own.split(':').chain(["/usr/local/bin", "/usr/bin", "/bin"]) {
        if folder.starts_with('/') && !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    folders.join(":")
}

/// Runs the manager's own program.
pub(super) fn control(words: &[&str], remedy: &str) -> Result<()> {
    let output = Command::new(words[0])
        .args(&words[1..])
        .output()
        .explain(format!("cannot run {}", words[0]), remedy)?;
    let said = String::from_utf8_lossy(&output.stderr);
    if output.status.success() {
        Ok(())
    } else {
        Err(Error::new(format!("`{}` failed: {}", words.join(" "), said.trim()), remedy))
    }
}
