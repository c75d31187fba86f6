//! Prints precision and recall on labelled sets: `cargo run --example score [SET...]`.
//!
//! A set is a folder with `SET.labels.json` beside it, or a `.jsonl` file of prompts. `--explain` lists each mistake.

mod documents;
mod prompts;
mod tally;

use std::path::{Path, PathBuf};

use tally::Tallies;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

fn own_sets() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../accuracy");
    ["documents", "prompts.jsonl"].map(|name| folder.join(name)).into()
}

fn score(set: &Path) -> Outcome<Tallies> {
    if set.is_dir() { documents::score(set) } else { prompts::score(set) }
}

fn main() -> Outcome<()> {
    let (flags, sets): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|word| word == "--explain");
    let sets = if sets.is_empty() { own_sets() } else { sets.iter().map(PathBuf::from).collect() };
    for set in sets {
        let tallies = score(&set).map_err(|error| format!("{}: {error}", set.display()))?;
        println!("{}\n{tallies}", set.file_name().unwrap_or_default().display());
        tallies.mistakes.iter().filter(|_| !flags.is_empty()).for_each(|mistake| println!("  {mistake}"));
    }
    Ok(())
}

#[test]
fn the_own_sets_keep_their_scores() {
    for (set, least_recall) in own_sets().iter().zip([0.9, 0.5]) {
        let tallies = score(set).unwrap();
        let tally = tallies.rows[tally::DURABLE];
        assert!(
            tally.precision() >= 0.9 && tally.recall() >= least_recall,
            "{tallies}{:#?}",
            tallies.mistakes
        );
    }
}
