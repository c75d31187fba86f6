//! The launchd agent, on macOS.

use std::path::PathBuf;

use cartographer_core::base::{Explain, Result};
use cartographer_engine::Home;
use plist::{Dictionary, Value};

use crate::install::service::{Manager, control, daemon_words, search_path};

const LABEL: &str = "auto-cartographer.automapd";
const REMEDY: &str = "log in at the Mac's own screen and try again, or run `automapd` yourself";

pub(crate) struct Launchd;

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn description(words: Vec<String>, log: &str) -> Result<Vec<u8>> {
    let one = |key: &str, value: Value| Value::from(Dictionary::from_iter([(key, value)]));
    let agent = Dictionary::from_iter([
        ("Label", Value::from(LABEL)),
        ("ProgramArguments", Value::Array(words.into_iter().map(Value::from).collect())),
        ("EnvironmentVariables", one("PATH", search_path().into())),
        ("RunAtLoad", true.into()),
        ("KeepAlive", one("SuccessfulExit", false.into())),
        ("StandardErrorPath", log.into()),
    ]);
    let mut bytes = Vec::new();
    Value::from(agent)
        .to_writer_xml(&mut bytes)
        .explain("cannot describe the service", "report this as a bug")?;
    Ok(bytes)
}

impl Manager for Launchd {
    fn file(&self) -> PathBuf {
        std::env::home_dir().unwrap_or_default().join(format!("Library/LaunchAgents/{LABEL}.plist"))
    }

    fn is_available(&self) -> bool {
        control(&["launchctl", "print", &domain()], REMEDY).is_ok()
    }

    fn description(&self, home: &Home) -> Result<String> {
        let bytes = description(daemon_words(home)?, &home.state.join("daemon.log").to_string_lossy())?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn restart(&self) -> Result<()> {
        self.stop()?;
        control(&["launchctl", "bootstrap", &domain(), &self.file().to_string_lossy()], REMEDY)
    }

    fn stop(&self) -> Result<()> {
        let service = format!("{}/{LABEL}", domain());
        control(&["launchctl", "print", &service], REMEDY)
            .map_or(Ok(()), |()| control(&["launchctl", "bootout", &service], REMEDY))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_path_survives_in_the_description() {
        let written = description(vec!["/Users/ines/R&D <new>/automapd".into()], "/tmp/log").unwrap();
        let agent: Dictionary = plist::from_bytes(&written).unwrap();
        assert_eq!(agent["ProgramArguments"], Value::Array(vec!["/Users/ines/R&D <new>/automapd".into()]));
    }
}
