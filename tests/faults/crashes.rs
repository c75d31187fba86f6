//! Kills, damage and crowds. `AUTOMAP_TEST_KILLS` and `AUTOMAP_TEST_SEED` widen the set.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::*;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn random() -> fastrand::Rng {
    fastrand::Rng::with_seed(setting("AUTOMAP_TEST_SEED", 7))
}

#[test]
fn kill_9_loses_no_verdict_doubles_no_card_and_leaves_nothing_behind() {
    let mut random = random();
    for settings in ["", "curator = 'DESK'"] {
        let station = Station::new();
        station.commit(".automap.toml", format!("{settings}\n[memory]\nindex_lines = 10"));
        station.commit("LOG/first.md", decision(1000));
        station.write("ENGINE/theirs.md", "staged");
        station.git(&["add", "ENGINE"]);
        // Kills are spread over the time that a promotion takes on this machine.
        let id = station.card("berth");
        let started = Instant::now();
        station.promote(&id, &[]);
        let span = started.elapsed();
        let mut acknowledged = vec![id];
        for round in 0..setting("AUTOMAP_TEST_KILLS", 24) as usize / 2 {
            let path = format!("LOG/{round}.md");
            station.write(&path, decision(round));
            station.git(&["add", &path]);
            station.git(&["commit", "--quiet", "--message", "More", &path]);
            let mut daemon = random.bool().then(|| station.daemon());
            let id = (random.u8(..3) > 0).then(|| station.card(&format!("berth {round} ")));
            let target = id.clone();
            let arguments = target
                .as_deref()
                .map_or(if random.bool() { vec!["scan"] } else { vec!["memory", "compact"] }, |id| {
                    vec!["promote", id]
                });
            let mut command = station
                .command("automap")
                .args(&arguments)
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            std::thread::sleep(span.mul_f64(random.f64()));
            daemon.as_mut().map_or(&mut command, |daemon| &mut daemon.child).kill().unwrap();
            acknowledged.extend(id.filter(|_| {
                String::from_utf8_lossy(&command.wait_with_output().unwrap().stdout).contains("promoted")
            }));
            drop(daemon);

            let index = station.read("MEMORY/permanent/MEMORY.md");
            assert!(index.trim_end().ends_with("-->"), "round {round}: {index}");
            station.ok(&["sync"]);
            assert_eq!(
                station.git(&["status", "--porcelain", "--untracked-files=all"]),
                "A  ENGINE/theirs.md",
                "round {round}: {arguments:?}"
            );
            assert_eq!(
                (station.run(&["verify"]).stdout.as_str(), station.statuses().len()),
                ("Memory and the ledger agree.\n", round + 2),
                "round {round}"
            );
        }
        let statuses = station.statuses();
        assert!(acknowledged.iter().all(|id| statuses.contains(&(id.clone(), "promoted".into()))));
        station.ok(&["scan"]);
        assert!(
            !station
                .git(&["status", "--porcelain", "--ignored=matching", "--untracked-files=all"])
                .contains(".automap-tmp")
        );
        assert!(!station.files_in("MEMORY/permanent").concat().contains(".automap-tmp"));
        assert_eq!(station.ok(&["log"]).matches("  decision  ").count(), statuses.len());
    }
}

#[test]
fn a_damaged_catalog_is_noticed_and_rebuilt_with_what_no_source_has_any_more() {
    let (station, id) = Station::with_correction();
    station.configure(SETTINGS);
    let transcript = Transcript::new(&station, "one");
    transcript.prompt("For the port, always use 1.");
    transcript.prompt("For the port, always use 2.");
    station.commit("LOG/1.md", decision(1));
    station.ok(&["reject", &station.card("use 1")]);
    station.promote(&id, &[]);
    std::fs::remove_file(&transcript.path).unwrap();
    let expected = station.statuses();
    let database = station.state().join("catalog/db");
    let mut random = random();
    assert_eq!(expected.len(), 4);
    for round in 0..setting("AUTOMAP_TEST_KILLS", 24) / 2 {
        let mut bytes = std::fs::read(&database).unwrap();
        let used = bytes.iter().rposition(|byte| *byte != 0).unwrap();
        match round % 4 {
            0 => std::fs::remove_dir_all(database.parent().unwrap()).unwrap(),
            1 => std::fs::write(&database, &bytes[..random.usize(..used)]).unwrap(),
            _ => {
                (0..round).for_each(|_| bytes[random.usize(..used)] ^= 1 << random.u8(..8));
                std::fs::write(&database, bytes).unwrap();
            }
        }
        assert_eq!(station.statuses(), expected, "round {round}");
        assert!(round % 4 > 0 || station.alerts("catalog").len() == 1);
    }
    assert!(station.state().join("catalog.damaged").exists());
}

#[test]
fn a_first_scan_that_is_killed_again_and_again_ends_with_each_card_once() {
    const COMMITS: usize = 600;
    let station = Station::with_history(COMMITS, 40);
    let mut random = random();
    let started = Instant::now();
    station.ok(&["scan"]);
    let span = started.elapsed();
    let expected = station.statuses();
    assert_eq!(expected.len(), COMMITS);
    for _ in 0..setting("AUTOMAP_TEST_KILLS", 24) / 12 {
        std::fs::remove_dir_all(station.state()).unwrap();
        for (program, arguments) in [("automap", &["scan"][..]), ("automapd", &[]), ("automap", &["scan"])] {
            let mut scan = station.command(program);
            let mut scan = scan.args(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(span.mul_f64(random.f64() / 2.0));
            scan.kill().and_then(|()| scan.wait()).unwrap();
        }
        assert!(station.ok(&["scan"]).contains(&format!("search {COMMITS} of {COMMITS}")));
        assert_eq!(station.statuses(), expected);
        assert_eq!(station.ok(&["log"]).matches("  decision  ").count(), COMMITS);
    }
}

#[test]
fn a_catalog_damaged_under_a_running_daemon_costs_no_card() {
    let (station, _) = Station::with_correction();
    let daemon = station.daemon();
    station.ok(&["scan"]);
    std::fs::write(station.state().join("catalog/db"), [7; 4096]).unwrap();
    station.commit("LOG/1.md", decision(1));
    let expected = station.statuses();
    drop(daemon);
    assert_eq!((expected.len(), station.statuses()), (2, expected));
}

#[test]
fn eight_writers_and_twenty_readers_disturb_nothing() {
    let station = Station::new();
    station.commit("ENGINE/README.md", "# Tools\n");
    let _daemon = station.daemon();
    let turn = std::sync::Mutex::new(());
    let is_over = AtomicBool::new(false);
    let commits = setting("AUTOMAP_TEST_KILLS", 24) as usize / 8;
    std::thread::scope(|scope| {
        for command in ["list", "status", "map", "log", "verify"].into_iter().cycle().take(20) {
            let station = &station;
            let is_over = &is_over;
            scope.spawn(move || {
                let deadline = Instant::now() + Duration::from_secs(120);
                while !is_over.load(Ordering::Relaxed) && Instant::now() < deadline {
                    station.ok(&[command]);
                }
            });
        }
        // The writers take turns among themselves, so any lock that they meet is the daemon's.
        let write = |writer: usize| {
            for number in writer * commits..(writer + 1) * commits {
                let _turn = turn.lock();
                station.commit(&format!("LOG/{number}.md"), decision(number));
            }
        };
        std::thread::scope(|writers| (0..8).for_each(|writer| drop(writers.spawn(move || write(writer)))));
        is_over.store(true, Ordering::Relaxed);
    });
    assert_eq!(station.statuses().len(), 8 * commits);
}
