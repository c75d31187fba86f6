//! The user service, under whichever manager this machine has.

use std::path::{Path, PathBuf};
use std::process::Command;

use cartographer_core::base::{Error, Explain, Result};
use cartographer_engine::Home;

use crate::install::launchd::Launchd;
use crate::install::program::{lasting_program, place_arguments};
use crate::install::settings_file::journal::Journal;
use crate::install::settings_file::{UserFile, real};
use crate::install::systemd::Systemd;
use crate::ui::output::Output;

pub(crate) const NATIVE: &dyn Manager = if cfg!(target_os = "macos") { &Launchd } else { &Systemd };

pub(crate) trait Manager {
    /// The file that describes the service.
    fn file(&self) -> PathBuf;

    fn is_available(&self) -> bool;

    /// What that file is to hold.
    fn description(&self, home: &Home) -> Result<String>;

    fn restart(&self) -> Result<()>;

    fn stop(&self) -> Result<()>;
}

pub(crate) fn manager() -> Option<&'static dyn Manager> {
    Some(NATIVE).filter(|manager| manager.is_available())
}

/// Every description that automap has written names the product.
pub(crate) fn is_ours(file: &Path) -> bool {
    UserFile::read(file).is_ok_and(|file| file.text.to_lowercase().contains("auto-cartographer"))
}

/// Writes the service's file anew, unless it is one that the user wrote.
pub(crate) fn write(manager: &dyn Manager, home: &Home, journal: &mut Journal) -> Result<()> {
    let (path, description) = (manager.file(), manager.description(home)?);
    let file = UserFile::read(&path)?;
    if file.exists() && !is_ours(&path) {
        let message = format!("{} was not written by automap, so it is left alone", path.display());
        return Err(Error::new(message, "to have it replaced, move it away and run this again"));
    }
    journal.note_service(&path)?;
    file.write(&description)
}

/// Says whether there was a service of automap's.
pub(crate) fn uninstall(path: &Path, out: Output) -> Result<bool> {
    if !is_ours(path) {
        return Ok(false);
    }
    let file = UserFile::read(path)?;
    match manager() {
        Some(manager) => manager.stop()?,
        None => out.tell(
            "The service manager cannot be reached from here. If `automapd` is running, stop it yourself.",
        ),
    }
    file.remove().map(|()| true)
}

/// The daemon's command line. `cargo run` builds only the CLI, which can be the daemon too.
pub(crate) fn daemon_words(home: &Home) -> Result<Vec<String>> {
    let cli = lasting_program()?;
    let daemon = cli.with_file_name("automapd");
    // One that lies beside a link may belong to another installation.
    let program = if daemon.exists() && real(&daemon).parent() == real(&cli).parent() {
        vec![daemon.to_string_lossy().into_owned()]
    } else {
        vec![cli.to_string_lossy().into_owned(), "daemon".into()]
    };
    Ok([program, place_arguments(home)].concat())
}

/// A service manager has a bare `PATH`, which may lack the user's git, its helpers and the alert command.
pub(crate) fn search_path() -> String {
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
pub(crate) fn control(words: &[&str], remedy: &str) -> Result<()> {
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
