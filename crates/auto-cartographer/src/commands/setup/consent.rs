//! Says what a reader would be sent, and asks.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use cartographer_core::base::preset::Preset;
use cartographer_core::base::text::count;
use cartographer_core::base::{Error, Explain, Result};
use cartographer_engine::{Bounds, Client, reader_logins};
use signal_hook::consts::SIGINT;

use crate::ui::output::{Output, agree, say};

/// What the user lets a reader have.
#[derive(Default)]
pub(super) struct Consent {
    pub(super) prompts: bool,
    pub(super) documents: bool,
}

pub(super) fn ask(
    client: &mut Client,
    presets: &[Preset],
    written_rules: usize,
    budget: u64,
) -> Result<Consent> {
    say!(
        "\nPatterns find about a quarter of the rules in what you have typed. Your own agent finds most, and writes guards for them."
    );
    say!(
        "Each agent gets only what you typed to it, with a line of what it had said and done, and a few of its past calls."
    );
    say!("That goes to its vendor again. Secrets are masked, and <private> text is left out.");
    for (preset, login) in presets.iter().zip(reader_logins(presets.iter().copied())) {
        let backlog = client.backlog(preset.agent().map(str::to_owned).into_iter().collect())?;
        say!(
            "  {}, about {} thousand tokens. {login}",
            count(backlog.prompts, "prompt"),
            backlog.tokens.div_ceil(1000)
        );
    }
    say!(
        "It reads the newest first, and stops after about {} thousand tokens; the service reads the rest, a little each day.",
        budget / 1000
    );
    say!("`automap setup --model claude=haiku` picks a cheaper model.");
    client.release();
    let prompts = agree("Let it read?");
    let documents = prompts
        && written_rules > 0
        && agree(&format!(
            "Send it the {} of your instruction files too, so that it can guard them?",
            count(written_rules, "rule")
        ));
    Ok(Consent { prompts, documents })
}

/// Reads `claude=haiku`.
pub(super) fn model(text: &str) -> Result<(Preset, String), String> {
    let (preset, model) =
        text.split_once('=').filter(|(_, model)| !model.is_empty()).ok_or("write it as in claude=haiku")?;
    Ok((preset.parse().map_err(|_| format!("no reader is called `{preset}`"))?, model.to_owned()))
}

/// A first Ctrl-C lets the batches that are out come back, and a second ends the process.
pub(super) fn read(client: &mut Client, budget: u64, out: Output) -> Result<(), Error> {
    let interrupted = Arc::new(AtomicBool::new(false));
    let catch = || {
        signal_hook::flag::register_conditional_default(SIGINT, interrupted.clone())?;
        signal_hook::flag::register(SIGINT, interrupted.clone())
    };
    catch().explain("cannot handle Ctrl-C", "run `automap sift` instead")?;
    out.tell("Reading. Ctrl-C stops it, and shows what it has.");
    let done = crate::ui::reading::read(
        client,
        Bounds { tokens: Some(budget), interrupted: Some(&interrupted) },
        out,
    );
    interrupted.store(true, std::sync::atomic::Ordering::Relaxed);
    done
}
