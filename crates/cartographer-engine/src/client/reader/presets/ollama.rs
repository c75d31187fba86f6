//! Ollama has no hooks, tools or instruction files.

use std::path::Path;
use std::process::Command;

use cartographer_core::base::Result;
use cartographer_core::base::settings::ReaderSettings;

use super::{Program, Variables};

pub(super) struct Ollama;

impl Program for Ollama {
    fn variables(&self) -> &'static [&'static str] {
        &["OLLAMA_"]
    }

    fn login_variables(&self) -> &'static [&'static str] {
        &["OLLAMA_HOST", "OLLAMA_AUTH"]
    }

    fn stored_login(&self, _: &Variables) -> Result<Option<String>> {
        Ok(Some("your Ollama server".into()))
    }

    fn how_to_store(&self) -> &'static str {
        "give the service the same OLLAMA_HOST"
    }

    /// It attaches any image whose path is in the text.
    fn further_signs(&self) -> &'static [char] {
        &['/']
    }

    fn isolate(
        &self,
        command: &mut Command,
        _: &Path,
        _: &Variables,
        settings: &ReaderSettings,
    ) -> Result<()> {
        // It wraps words even into a file, which breaks JSON.
        command.args(["run", "--format", "json", "--nowordwrap", "--hidethinking", &settings.ollama_model]);
        Ok(())
    }
}
