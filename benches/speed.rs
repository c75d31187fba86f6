//! `cargo bench` prints the speed figures. Sizes and `soak` may be given: `cargo bench -- 1000 soak`.

mod bridge;
#[expect(dead_code, reason = "shared with the tests, which use all of it")]
#[path = "../tests/support/mod.rs"]
mod support;

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use support::transcript::{SETTINGS, Transcript};
use support::{Daemon, Run, Station, decision, wait_for};

const IDLE_WINDOW: Duration = Duration::from_secs(310);
/// The daemon gives memory back once it has been left alone for a moment.
const SETTLING: Duration = Duration::from_secs(4);
const SOAK_ROUNDS: usize = 20_000;

/// A number from `/proc/PID/status`.
fn status(pid: u32, key: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
}

/// The seconds that a command takes, and its peak resident megabytes.
fn measure(command: &mut Command) -> (f64, u64) {
    let (started, mut peak) = (Instant::now(), 0);
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        peak = status(child.id(), "VmHWM:").unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(child.wait().unwrap().success());
    (started.elapsed().as_secs_f64(), peak / 1024)
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1000.0
}

fn percentile(mut samples: Vec<f64>, percent: usize) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[(samples.len() * percent).div_ceil(100) - 1]
}

fn commands(station: &Station, how: &str) {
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
            // Apart, so that one call's redraw is not counted against the next.
            std::thread::sleep(Duration::from_millis(400));
            milliseconds(|| drop(Run::of(station.command("automap").args(arguments), input).success()))
        });
        println!("  {} {how}: median {:.0} ms", arguments[0], percentile(samples.collect(), 50));
    }
}

fn cpu_seconds(daemon: &Daemon) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", daemon.child.id())).unwrap();
    stat.split(' ').skip(13).take(4).map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / 100.0
}

fn responsiveness(station: &mut Station, idle: Duration) {
    commands(station, "without the daemon");
    station.set("AUTOMAP_STATE_DIR", station.home.join("again").to_str().unwrap());
    station.set("AUTOMAP_LOG", "debug");
    let daemon = station.daemon();
    let mut waits = Vec::new();
    while waits.len() < 2 || !daemon.log().contains("history is read") {
        waits.push(milliseconds(|| drop(station.ok(&["list"]))));
    }
    println!("  list during the daemon's first scan: slowest {:.0} ms", percentile(waits, 100));
    station.ok(&["scan"]);
    commands(station, "with the daemon");
    std::thread::sleep(SETTLING);
    println!("  resident after its first scan: {} MB", status(daemon.child.id(), "VmRSS:").unwrap() / 1024);

    let log = walkdir::WalkDir::new(station.home.join("again"))
        .into_iter()
        .flatten()
        .find(|entry| entry.path().extension().is_some_and(|it| it == "jsonl"))
        .unwrap();
    let length = || log.path().metadata().unwrap().len();
    let delays = (0..200).map(|number| {
        let before = length();
        station.commit(&format!("MAIL/new/{number}.md"), decision(1_000_000 + number));
        milliseconds(|| wait_for("the card", || length() > before))
    });
    let delays: Vec<f64> = delays.collect();
    println!(
        "  commit to card: median {:.0} ms, p99 {:.0} ms",
        percentile(delays.clone(), 50),
        percentile(delays, 99)
    );

    let redraws = daemon
        .log()
        .lines()
        .rev()
        .filter_map(|line| line.split_once("drew the map in ")?.1.strip_suffix(" µs")?.parse::<f64>().ok())
        .take(15)
        .collect();
    println!("  the daemon's own redraw after a commit: median {:.0} ms", percentile(redraws, 50) / 1000.0);

    drop(daemon);
    let daemon = station.daemon();
    station.ok(&["scan"]);
    std::thread::sleep(SETTLING);
    let before = cpu_seconds(&daemon);
    std::thread::sleep(idle);
    let share = 100.0 * (cpu_seconds(&daemon) - before) / idle.as_secs_f64();
    println!(
        "  idle for {} s after a restart: {} MB resident, {share:.3}% CPU",
        idle.as_secs(),
        status(daemon.child.id(), "VmRSS:").unwrap() / 1024
    );
}

/// Commits and transcript lines arrive in bursts of twenty; one in twenty is a signal.
fn soak() {
    let station = Station::new();
    station.configure(SETTINGS);
    let (transcript, daemon) = (Transcript::new(&station, "one"), station.daemon());
    let mut import = station
        .command("git")
        .args(["fast-import", "--quiet"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let mut stream = import.stdin.take().unwrap();
    println!("soak: commits and lines, descriptors, threads, children, resident MB, state MB");
    for round in 1..=SOAK_ROUNDS {
        let text =
            if round % 20 == 0 { decision(round) } else { format!("# Notes\n\nRound {round} was quiet.\n") };
        bridge::write_commit(&mut stream, jiff::Timestamp::now().as_second(), "Notes");
        bridge::write_file(&mut stream, &format!("LOG/{}.md", round % 500), &text);
        transcript.reply("opus", "Working.", 1000);
        if round % 20 == 0 {
            // fast-import waits for the blank line before it acts.
            writeln!(stream, "checkpoint\n").unwrap();
            wait_for("the card", || {
                station.ok(&["list", "--match", &format!("berth {round} ")]).contains("lifeboat")
            });
        }
        if round % (SOAK_ROUNDS / 4) == 0 {
            station.ok(&["scan"]);
            std::thread::sleep(SETTLING);
            let pid = daemon.child.id();
            let count = |folder: &str| std::fs::read_dir(format!("/proc/{pid}/{folder}")).unwrap().flatten();
            let children: usize = count("task")
                .map(|task| {
                    std::fs::read_to_string(task.path().join("children"))
                        .unwrap_or_default()
                        .split_whitespace()
                        .count()
                })
                .sum();
            let bytes: u64 = walkdir::WalkDir::new(station.state())
                .into_iter()
                .flatten()
                .filter_map(|entry| Some(entry.metadata().ok()?.len()))
                .sum();
            println!(
                "  {round}, {}, {}, {children}, {}, {}",
                count("fd").count(),
                count("task").count(),
                status(pid, "VmRSS:").unwrap() / 1024,
                bytes >> 20
            );
        }
    }
    drop(stream);
    import.wait().unwrap();
}

fn main() {
    let mut wanted: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    if wanted.is_empty() {
        wanted = ["1000", "10000", "100000", "soak"].map(String::from).to_vec();
    }
    for commits in wanted.iter().filter_map(|size| size.parse::<usize>().ok()) {
        let mut station = bridge::generate(commits);
        let (git, _) = measure(station.command("git").args(["log", "-p"]));
        let (scan, peak) = measure(station.command("automap").arg("scan"));
        println!("{commits} commits, {} cards", station.json(&["status"])["queue"]["staged"]);
        println!("  first scan {scan:.1} s, git log -p {git:.1} s, ratio {:.1}, peak {peak} MB", scan / git);
        if commits == 10_000 {
            // The idle window is long enough to hold one tick of the default schedule.
            responsiveness(
                &mut station,
                if wanted.iter().any(|word| word == "brief") { IDLE_WINDOW / 60 } else { IDLE_WINDOW },
            );
        }
    }
    if wanted.iter().any(|word| word == "soak") {
        soak();
    }
}
