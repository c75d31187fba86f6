//! The commands that need no catalog: `extract`, `check`, `rules` and `settings`.

use std::path::PathBuf;

use cartographer_core::relapse::ALLOW_MARK;
use cartographer_core::text::clean_line;
use cartographer_core::{DEFAULT_SETTINGS, Result, Rules};
use cartographer_engine::{Checker, Extracted, Home, Options, extract_file};
use clap::Args;
use serde_json::{Value, json};

use super::memory::rows;
use crate::output::{Done, Output, print, remark, report_error, say};

#[derive(Args)]
pub(crate) struct ExtractArgs {
    /// Documents, or Claude Code and Codex transcripts
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Say why each block passed or failed
    #[arg(long)]
    explain: bool,
}

#[derive(Args)]
pub(crate) struct CheckArgs {
    /// Files or folders [default: every document in the work tree]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Check the lines that the next commit adds, as a pre-commit hook does
    #[arg(long, conflicts_with = "files")]
    staged: bool,
}

/// `value` with the fields of `more`.
fn joined(mut value: Value, more: &Value) -> Value {
    value
        .as_object_mut()
        .zip(more.as_object())
        .into_iter()
        .for_each(|(fields, more)| fields.extend(more.clone()));
    value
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

/// One bad file is reported, and the rest are still read.
pub(super) fn extract(options: &Options, args: &ExtractArgs, out: Output) -> Result<Done> {
    let settings = options.settings()?;
    let rules = Rules::new(&settings)?;
    let (mut rows, mut has_failed) = (Vec::new(), false);
    for file in &args.files {
        let path = clean_line(&file.to_string_lossy());
        let mut extracted = match extract_file(file, &rules, &settings, args.explain) {
            Ok(extracted) => extracted,
            Err(error) => {
                report_error(&error);
                has_failed = true;
                continue;
            }
        };
        extracted.explanations.retain(|_| args.explain);
        extracted.remarks.iter().for_each(|note| remark(&format!("note: {path}: {note}")));
        let by = &extracted.byline;
        let place =
            json!({"path": path, "crew": by.crew, "station": by.station, "date": by.date, "to": by.to});
        match out.json {
            true if args.explain => rows.push(joined(
                json!({"signals": extracted.signals, "blocks": extracted.explanations}),
                &place,
            )),
            true => rows.extend(extracted.signals.iter().map(|signal| joined(json!(signal), &place))),
            false => describe(&path, &extracted),
        }
    }
    out.report(&rows, |_| {});
    Ok(Done::unless(has_failed))
}

pub(super) fn check(options: &Options, args: &CheckArgs, out: Output) -> Result<Done> {
    // A pre-commit hook is about the repository that it runs in, whichever bridge is configured.
    let mut here = options.clone();
    here.bridge = here
        .bridge
        .or_else(|| (args.staged && std::env::var_os("GIT_INDEX_FILE").is_some()).then(|| ".".into()));
    let (home, committing) = (Home::find(options)?, Home::find(&here)?);
    let checker = Checker::new(if committing.has_ledger() { &committing } else { &home })?;
    let slips = if args.staged { checker.staged(&committing)? } else { checker.files(&args.files)? };
    out.report(&slips, |slips| {
        for slip in slips {
            say!(
                "{}:{}: \"{}\" is retired: {} ({})\n    {}",
                slip.path,
                slip.line,
                slip.phrase,
                slip.title,
                slip.fact_path,
                slip.text
            );
        }
        match slips.len() {
            0 if args.staged => true,
            0 => say!("No relapse."),
            _ => say!("If a line is meant as it stands, add <!-- {ALLOW_MARK} --> to it."),
        };
    });
    Ok(Done::unless(!slips.is_empty()))
}

pub(super) fn rules(options: &Options, out: Output) -> Result<Done> {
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
    Ok(Done::Well)
}

pub(super) fn settings(options: &Options, defaults: bool, out: Output) -> Result<Done> {
    let settings = if defaults { Default::default() } else { options.settings()? };
    let text = cartographer_core::text::clean(&settings.to_toml());
    let masked = cartographer_core::Settings::default().with(&text, "the settings")?;
    out.report(&masked, |_| _ = print(if defaults { DEFAULT_SETTINGS } else { &text }));
    Ok(Done::Well)
}
