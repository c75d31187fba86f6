//! Holds what is heard in typed prompts against their labels.

use std::path::Path;

use cartographer_core::{Rules, Settings};
use cartographer_engine::extract_file;
use serde::Deserialize;
use serde_json::json;

use crate::Outcome;
use crate::tally::{DURABLE, Tallies, Verdict};

#[derive(Deserialize)]
struct Prompt {
    text: String,
    /// None for a prompt that is neither a correction nor a decision.
    kind: Option<String>,
}

pub(crate) fn score(path: &Path) -> Outcome<Tallies> {
    let settings = Settings::default();
    let rules = Rules::new(&settings)?;
    let transcript = tempfile::Builder::new().suffix(".jsonl").tempfile()?;
    let mut tallies = Tallies::default();
    for line in std::fs::read_to_string(path)?.lines() {
        let prompt: Prompt = serde_json::from_str(line)?;
        let turns = [("user", "Carry on."), ("assistant", "That is done."), ("user", &prompt.text)];
        let record = |(role, text)| {
            format!("{}\n", json!({"type": role, "sessionId": "one", "message": {"content": text}}))
        };
        std::fs::write(&transcript, turns.map(record).concat())?;
        let signals = extract_file(transcript.path(), &rules, &settings, false)?.signals;
        let verdict = match (signals.iter().any(|signal| signal.kind.is_durable()), prompt.kind.is_some()) {
            (true, true) => Verdict::Found,
            (true, false) => Verdict::False,
            (false, true) => Verdict::Missed,
            (false, false) => continue,
        };
        tallies.add(&[DURABLE.to_owned()], verdict, &prompt.text);
    }
    Ok(tallies)
}
