//! `automap extract`.

use std::path::PathBuf;

use cartographer_core::base::Result;
use cartographer_core::base::text::clean_line;
use cartographer_core::read::rules::Rules;
use cartographer_engine::{Extracted, extract_file};
use clap::Args;
use serde_json::json;

use crate::commands::{Group, Run};
use crate::ui::connect::Context;
use crate::ui::output::{Exit, joined, remark, report_error, say};

/// Print the signals in documents and transcripts; needs no bridge
#[derive(Args)]
pub(crate) struct ExtractArgs {
    /// Documents, or agents' transcripts
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Say why each block passed or failed
    #[arg(long)]
    explain: bool,
}

fn describe(path: &str, extracted: &Extracted) {
    for block in &extracted.explanations {
        say!(
            "{path}:{}  {} {:.2}  {}\n    {}",
            block.lines,
            if block.passed { "PASS" } else { "fail" },
            block.confidence,
            block.text,
            block.reasons.join(", ")
        );
    }
    for signal in &extracted.signals {
        say!(
            "{path}:{}  {} {:.2} ({})  {}",
            signal.lines,
            signal.kind,
            signal.confidence,
            signal.rule,
            signal.title
        );
    }
    if extracted.signals.is_empty() {
        say!("{path}: no signal");
    }
}

impl Run for ExtractArgs {
    const GROUP: Group = Group::Trouble;

    fn run(self, context: &mut Context) -> Result<Exit> {
        let (options, out) = (&context.options, context.out);
        let settings = options.settings()?;
        let rules = Rules::new(&settings)?;
        let mut rows = Vec::new();
        let mut has_failed = false;
        for file in &self.files {
            let path = clean_line(&file.to_string_lossy());
            let mut extracted = match extract_file(file, &rules, &settings, self.explain) {
                Ok(extracted) => extracted,
                Err(error) => {
                    report_error(&error);
                    has_failed = true;
                    continue;
                }
            };
            extracted.explanations.retain(|_| self.explain);
            extracted.remarks.iter().for_each(|note| remark(&format!("note: {path}: {note}")));
            let by = &extracted.byline;
            let place =
                json!({"path": path, "crew": by.crew, "station": by.station, "date": by.date, "to": by.to});
            match out.json {
                true if self.explain => rows.push(joined(
                    json!({"signals": extracted.signals, "blocks": extracted.explanations}),
                    &place,
                )),
                true => rows.extend(extracted.signals.iter().map(|signal| joined(json!(signal), &place))),
                false => describe(&path, &extracted),
            }
        }
        out.report(&rows, |_| {});
        Ok(Exit::failure_if(has_failed))
    }
}
