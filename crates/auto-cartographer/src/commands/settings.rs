//! `rules` and `settings`: what is in force.

use cartographer_core::{DEFAULT_SETTINGS, Result, Rules};
use cartographer_engine::Options;
use serde_json::{Value, json};

use crate::output::{Done, Output, print, rows};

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

pub(super) fn show(options: &Options, defaults: bool, out: Output) -> Result<Done> {
    let settings = if defaults { Default::default() } else { options.settings()? };
    let text = cartographer_core::text::clean(&settings.to_toml());
    let masked = cartographer_core::Settings::default().with(&text, "the settings")?;
    out.report(&masked, |_| _ = print(if defaults { DEFAULT_SETTINGS } else { &text }));
    Ok(Done::Well)
}
