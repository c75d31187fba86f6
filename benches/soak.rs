//! Feeds one daemon for a long time, and watches what it holds on to.

use std::io::Write;

use crate::probe::settled_megabytes;
use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::{Import, Station, decision, wait_for};

const SOAK_ROUNDS: usize = 20_000;

/// Commits and transcript lines arrive in bursts of twenty; one in twenty is a signal.
pub(crate) fn run() {
    let station = Station::new();
    station.configure(SETTINGS);
    let transcript = Transcript::new(&station, "one");
    let daemon = station.daemon();
    let mut import = Import::start(&station);
    println!("soak: commits and lines, descriptors, threads, children, resident MB, state MB");
    for round in 1..=SOAK_ROUNDS {
        let text =
            if round % 20 == 0 { decision(round) } else { format!("# Notes\n\nRound {round} was quiet.\n") };
        import.begin_commit(jiff::Timestamp::now().as_second(), "Notes");
        import.file(&format!("LOG/{}.md", round % 500), &text);
        transcript.reply("opus", "Working.", 1000);
        if round % 20 == 0 {
            // fast-import waits for the blank line before it acts.
            writeln!(import.stream, "checkpoint\n").and_then(|()| import.stream.flush()).unwrap();
            wait_for("the card", || {
                station.ok(&["list", "--match", &format!("berth {round} ")]).contains("lifeboat")
            });
        }
        if round % (SOAK_ROUNDS / 4) == 0 {
            station.ok(&["scan"]);
            let resident = settled_megabytes(&daemon);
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
                "  {round}, {}, {}, {children}, {resident}, {}",
                count("fd").count(),
                count("task").count(),
                bytes >> 20
            );
        }
    }
    import.finish();
}
