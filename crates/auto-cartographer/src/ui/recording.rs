//! Records a verdict in this station's name, and commits it.

use std::io::IsTerminal;

use cartographer_core::base::text::count;
use cartographer_core::base::{Result, short_commit};
use cartographer_core::model::ledger::{Intent, Plan, Via};
use cartographer_engine::{Client, Committed};

use crate::ui::output::{Output, remark, say};

/// Set in the shells that coding agents run.
const AGENT_VARIABLES: [&str; 11] = [
    "AUTOMAP_CREW",
    "CLAUDECODE",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "CODEX_THREAD_ID",
    "COPILOT_AGENT_SESSION_ID",
    "COPILOT_CLI",
    "CURSOR_AGENT",
    "GEMINI_CLI",
    "OPENCLAW_SHELL",
    "OPENCODE",
];

pub(crate) fn via() -> Via {
    match () {
        () if AGENT_VARIABLES
            .iter()
            .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty())) =>
        {
            Via::Agent
        }
        () if std::io::stdin().is_terminal() => Via::Terminal,
        () => Via::Script,
    }
}

pub(crate) fn record(client: &mut Client, intent: Intent, dry_run: bool) -> Result<Plan> {
    client.record(intent, client.home().station.clone(), via(), dry_run)
}

/// Commits what waits, and says what remains and why.
pub(crate) fn commit(client: &mut Client, out: Output) -> Committed {
    let committed =
        client.commit().unwrap_or_else(|error| Committed { refusal: Some(error), ..Committed::default() });
    match (&committed.refusal, &committed.commit) {
        (Some(refusal), _) => {
            let what =
                if committed.waiting > 0 { count(committed.waiting, "verdict") } else { "the change".into() };
            remark(&format!(
                "note: kept and in force here, but not committed yet ({what}): {refusal}\n  fix: {}",
                refusal.remedy
            ));
        }
        (None, Some(commit)) if !out.json => {
            let curator = client.home().settings.curator.as_ref().filter(|_| !client.home().is_curator());
            say!(
                "Committed as {}.{}",
                short_commit(commit),
                curator
                    .map(|curator| format!(
                        " The curator {curator} updates the memory files on its next `automap sync`."
                    ))
                    .unwrap_or_default()
            );
        }
        _ => {}
    }
    if let Err(error) = client.push_verdicts() {
        remark(&format!("note: kept here, but not delivered yet: {error}\n  fix: {}", error.remedy));
    }
    committed
}
