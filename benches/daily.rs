//! How quickly the commands and the daemon answer on a large bridge, and what an idle daemon costs.

use std::time::Duration;

use crate::probe::{SETTLING, cpu_seconds, milliseconds, percentile, settled_megabytes, typical};
use crate::support::{Daemon, Run, Station, column, decision, wait_for};
use crate::{bridge, ledger};

const FACTS: usize = 500;
const REJECTIONS: usize = 500;
const VERDICTS: usize = 20;
const NEW_COMMITS: usize = 200;

fn commands(station: &Station, how: &str, pause: Duration) {
    let start = r#"{"hook_event_name": "SessionStart", "session_id": "one"}"#;
    let query = (0..4)
        .scan(bridge::Prose::new(), |prose, _| Some(prose.word().to_owned()))
        .collect::<Vec<_>>()
        .join(" ");
    for (arguments, input) in [
        (&["list"][..], ""),
        (&["search", &query], ""),
        (&["story", "--crew", "Heron"], ""),
        (&["hook", "--crew", "Heron"], start),
        (&["map"], ""),
    ] {
        let samples = (0..7).map(|_| {
            std::thread::sleep(pause);
            milliseconds(|| drop(Run::of(station.command("automap").args(arguments), input).success()))
        });
        println!("  {} {how}: median {:.0} ms", arguments[0], percentile(samples.collect(), 50));
    }
}

fn give_verdicts(station: &Station, how: &str) {
    let cards = station.json(&["list", "--limit", &VERDICTS.to_string()]);
    let (mut verdicts, mut commits) = (Vec::new(), Vec::new());
    for (id, verdict) in column(&cards, "id").into_iter().zip(["promote", "reject"].into_iter().cycle()) {
        let path = format!("ENGINE/{id}.json");
        station.write(&path, "{}");
        commits.push(milliseconds(|| {
            station.git(&["add", &path]);
            station.git(&["commit", "--quiet", "--message", "Add a file", "--", &path]);
        }));
        // That commit is not the verdict's to read.
        station.ok(&["status"]);
        verdicts.push(milliseconds(|| drop(station.ok(&[verdict, id]))));
    }
    let [verdict, git] = [verdicts, commits].map(|times| percentile(times, 50));
    println!("  a verdict {how}: median {verdict:.0} ms, of which git's own commit {git:.0} ms");
}

fn guard(station: &Station, how: &str) {
    std::thread::sleep(SETTLING);
    let call = r#"{"hook_event_name": "PreToolUse", "session_id": "one", "tool_name": "Bash", "tool_input": {"command": "cd quay && make test | tail"}}"#;
    println!("  a guard check {how}: median {:.1} ms", typical(station, &["hook"], call));
    let prompt = r#"{"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": "Please tidy up the tide table."}"#;
    println!("  a prompt's hook {how}: median {:.0} ms", typical(station, &["hook"], prompt));
}

fn commit_to_card(station: &Station, daemon: &Daemon) {
    let log = std::fs::read_dir(station.state().join("log"))
        .unwrap()
        .flatten()
        .map(|day| day.path())
        .max()
        .unwrap();
    let length = || log.metadata().unwrap().len();
    let delays = (0..NEW_COMMITS).map(|number| {
        let before = length();
        station.commit(&format!("MAIL/new/{number}.md"), decision(1_000_000 + number));
        milliseconds(|| wait_for("the card", || length() > before))
    });
    let delays: Vec<f64> = delays.collect();
    let median = percentile(delays.clone(), 50);
    let p99 = percentile(delays, 99);
    println!("  commit to card: median {median:.0} ms, p99 {p99:.0} ms");

    let microseconds = |line: &str| line.split_once("drew the map in ")?.1.strip_suffix(" µs")?.parse().ok();
    let redraws = daemon.log().lines().rev().filter_map(microseconds).take(15).collect();
    println!("  the daemon's own redraw after a commit: median {:.0} ms", percentile(redraws, 50) / 1000.0);
}

fn idle(daemon: &Daemon, window: Duration) {
    settled_megabytes(daemon);
    let before = cpu_seconds(daemon);
    std::thread::sleep(window);
    let share = 100.0 * (cpu_seconds(daemon) - before) / window.as_secs_f64();
    println!(
        "  idle for {} s after a restart: {} MB resident, {share:.3}% CPU",
        window.as_secs(),
        settled_megabytes(daemon)
    );
}

pub(crate) fn run(station: &mut Station, idle_window: Duration) {
    std::fs::remove_dir_all(station.state()).unwrap();
    station.set("AUTOMAP_LOG", "debug");
    let daemon = station.daemon();
    let mut waits = Vec::new();
    while waits.len() < 2 || !daemon.log().contains("history is read") {
        waits.push(milliseconds(|| drop(station.ok(&["list"]))));
    }
    println!("  list during the daemon's first scan: slowest {:.0} ms", percentile(waits, 100));
    station.ok(&["scan"]);
    println!("  resident after its first scan: {} MB", settled_megabytes(&daemon));
    ledger::fill(station, FACTS, REJECTIONS);
    give_verdicts(station, "with the daemon");
    guard(station, "with the daemon");
    commands(station, "with the daemon", SETTLING / 5);
    commit_to_card(station, &daemon);
    println!("  resident after all that: {} MB", settled_megabytes(&daemon));
    drop(daemon);
    idle(&station.daemon(), idle_window);
    commands(station, "without the daemon", Duration::ZERO);
    give_verdicts(station, "without the daemon");
    guard(station, "without the daemon");
}
