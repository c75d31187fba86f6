//! `automap rules`.

use std::path::PathBuf;

use cartographer_core::base::text::{count, unicode};
use cartographer_core::base::{Explain, Result};
use cartographer_core::model::alert::some_of;
use cartographer_core::read::rules::Rules;
use cartographer_engine::Options;
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, Output, rows, say};

#[derive(Subcommand)]
pub(crate) enum RulesCommand {
    /// Try each rule on its must_match and must_not_match examples; exit 1 if one fails
    Test {
        /// Rule packs to try along with the rules in force
        #[arg(value_name = "FILE")]
        packs: Vec<PathBuf>,
    },
}

fn list(options: &Options, out: Output) -> Result<Exit> {
    let rules = Rules::new(&options.settings()?)?;
    let rules: Vec<_> = rules
        .describe()
        .map(|(id, kind, weight)| (id, kind.map_or("doubt".into(), |kind| kind.to_string()), weight))
        .collect();
    let json: Vec<Value> =
        rules.iter().map(|(id, kind, weight)| json!({"id": id, "kind": kind, "weight": weight})).collect();
    out.report(&json, |_| {
        rows(&rules, "Every rule is off.", |(id, kind, weight)| format!("{kind:<11} {weight:.2}  {id}"))
    });
    Ok(Exit::Success)
}

fn test(options: &Options, packs: &[PathBuf], out: Output) -> Result<Exit> {
    // A broken bridge file is passed over elsewhere, which here would look like success.
    if let Some(error) = cartographer_engine::Home::find(options).ok().and_then(|home| home.bridge_file_error)
    {
        return Err(error);
    }
    let mut settings = options.settings()?;
    for path in packs {
        let name = path.display().to_string();
        let bytes = std::fs::read(path).explain(format!("cannot read {name}"), "check the path")?;
        settings = settings.with_pack(&unicode(&bytes).map_err(|cause| cause.about(&name))?, &name)?;
    }
    let report = Rules::new(&settings)?.try_examples();
    out.report(&report, |report| {
        for failure in &report.failures {
            let problem =
                if failure.must_match { "must match, and does not" } else { "must not match, and does" };
            say!("{} {problem}: {}", failure.rule, failure.example);
        }
        if !report.incomplete.is_empty() {
            say!("Without must_match or must_not_match: {}", some_of(&report.incomplete, 10));
        }
        say!(
            "{} of {} hold, in {}.",
            report.examples - report.failures.len(),
            count(report.examples, "example"),
            count(report.rules, "rule")
        );
    });
    Ok(Exit::failure_if(!report.failures.is_empty()))
}

/// List the rules in force, or test them on their examples
#[derive(Args)]
pub(crate) struct RulesArgs {
    #[command(subcommand)]
    command: Option<RulesCommand>,
}

impl Run for RulesArgs {
    const GROUP: Group = Group::Trouble;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (options, out) = (&context.options, context.out);
        let command = self.command;
        match command {
            Some(RulesCommand::Test { packs }) => test(options, &packs, out),
            None => list(options, out),
        }
    }
}
