//! `cargo bench` prints the speed figures. Sizes, `texts`, `transcripts`, `growth`, `prompts`, `hooks` and `soak` pick some:
//! `cargo bench -- 1000 soak`. `brief` shortens the idle window, and `documents=FOLDER` takes the texts from there.

mod bridge;
mod daily;
mod growth;
mod hooks;
mod ledger;
mod probe;
mod prompts;
mod sessions;
mod soak;
#[expect(dead_code, reason = "shared with the tests, which use all of it")]
#[path = "../tests/support/mod.rs"]
mod support;
mod texts;

use std::time::Duration;

use probe::{ROUNDS, measure, percentile};
use support::Station;
use texts::Texts;

/// One period of the default schedule, and so exactly one tick.
const IDLE_WINDOW: Duration = Duration::from_secs(300);
const TEXT_COMMITS: usize = 3000;

/// git and the scan take turns, so that a change in the machine's load meets both.
fn first_scan(station: &Station, what: &str) {
    let mut logs = Vec::new();
    let mut scans = Vec::new();
    let mut peak = 0;
    for round in 0..ROUNDS {
        if round > 0 {
            std::fs::remove_dir_all(station.state()).unwrap();
        }
        logs.push(measure(station.command("git").args(["log", "-p"])).0);
        let (seconds, megabytes) = measure(station.command("automap").arg("scan"));
        scans.push(seconds);
        peak = peak.max(megabytes);
    }
    let git = percentile(logs, 50);
    let scan = percentile(scans, 50);
    println!("{what}, {} cards", station.json(&["status"])["queue"]["staged"]);
    println!("  first scan {scan:.2} s, git log -p {git:.2} s, ratio {:.1}, peak {peak} MB", scan / git);
    let (indexing, peak) = measure(station.command("automap").args(["search", "tide"]));
    println!("  the first search, which finishes the index: {indexing:.2} s, peak {peak} MB");
}

fn main() {
    let mut wanted: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let folder = wanted.extract_if(.., |word| word.starts_with("documents=")).next();
    let mut texts = Texts::of(folder.as_ref().and_then(|word| word.strip_prefix("documents=")));
    if wanted.is_empty() {
        wanted = ["10000", "texts", "transcripts", "growth", "prompts", "hooks", "soak"]
            .map(String::from)
            .to_vec();
    }
    let is_wanted = |word: &str| wanted.iter().any(|given| given == word);
    for commits in wanted.iter().filter_map(|size| size.parse::<usize>().ok()) {
        let mut station = bridge::generate(commits);
        first_scan(&station, &format!("{commits} invented commits"));
        if commits == 10_000 {
            daily::run(&mut station, if is_wanted("brief") { IDLE_WINDOW / 60 } else { IDLE_WINDOW });
        }
    }
    if is_wanted("texts") {
        first_scan(
            &bridge::of_texts(TEXT_COMMITS, &mut texts),
            &format!("{TEXT_COMMITS} commits of written documents"),
        );
    }
    if is_wanted("transcripts") {
        sessions::run(&mut texts);
    }
    if is_wanted("growth") {
        growth::run(&mut texts);
    }
    if is_wanted("prompts") {
        prompts::run();
    }
    if is_wanted("hooks") {
        hooks::run();
    }
    if is_wanted("soak") {
        soak::run();
    }
}
