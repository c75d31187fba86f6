//! Faults against the real binaries. `AUTOMAP_TEST_KILLS` and `AUTOMAP_TEST_SEED` widen the set.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::process::Signal;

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
        let (id, started) = (station.card("berth"), Instant::now());
        station.promote(&id, &[]);
        let (span, mut acknowledged) = (started.elapsed(), vec![id]);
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
                (station.run(&["verify"]).stdout.as_str(), station.standings().len()),
                ("Memory and the ledger agree.\n", round + 2),
                "round {round}"
            );
        }
        let standings = station.standings();
        assert!(acknowledged.iter().all(|id| standings.contains(&(id.clone(), "promoted".into()))));
        station.ok(&["scan"]);
        assert!(
            !station
                .git(&["status", "--porcelain", "--ignored=matching", "--untracked-files=all"])
                .contains(".automap-tmp")
        );
        assert!(!station.files_in("MEMORY/permanent").concat().contains(".automap-tmp"));
        assert_eq!(station.ok(&["log"]).matches("  decision  ").count(), standings.len());
    }
}

#[test]
fn a_damaged_catalog_is_noticed_and_rebuilt_with_what_no_source_has_any_more() {
    let (station, id) = Station::with_correction();
    station.configure(SETTINGS);
    let transcript = Transcript::new(&station, "one");
    transcript.prompt("Wrong port, use 1.");
    transcript.prompt("Wrong port, use 2.");
    station.commit("LOG/1.md", decision(1));
    station.ok(&["reject", &station.card("use 1")]);
    station.promote(&id, &[]);
    std::fs::remove_file(&transcript.path).unwrap();
    let (expected, database, mut random) =
        (station.standings(), station.state().join("catalog/db"), random());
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
        assert_eq!(station.standings(), expected, "round {round}");
        assert!(round % 4 > 0 || station.alerts("catalog").len() == 1);
    }
    assert!(station.state().join("catalog.damaged").exists());
}

/// Runs the daemon through a fault: an alert while it lasts, and new cards again afterwards.
fn survives(
    station: &mut Station,
    kind: &str,
    break_it: impl FnOnce(&Station, &Daemon),
    mend_it: impl FnOnce(&Station),
) {
    station.commit("LOG/1.md", decision(1));
    let daemon = station.daemon();
    wait_for("the first card", || station.map_file().contains("berth 1 "));
    break_it(station, &daemon);
    wait_for("the alert", || daemon.log().contains(&format!("kind={kind}")));
    mend_it(station);
    station.commit("LOG/2.md", decision(2));
    wait_for("recovery", || station.map_file().contains("berth 2 "));
    let is_incident = ["watch", "clock", "history"].contains(&kind);
    wait_for("the alert to clear", || is_incident || station.alerts(kind).is_empty());
}

fn shell(station: &Station, script: &str) {
    Run::of(station.command("sh").current_dir(&station.home).args(["-ec", script]), "").success();
}

#[test]
fn a_bridge_moved_away_and_back() {
    survives(
        &mut Station::new(),
        "bridge",
        |it, _| shell(it, "mv bridge away"),
        |it| shell(it, "test ! -e bridge; mv away bridge"),
    );
}

#[test]
fn a_bridge_moved_for_good_keeps_its_state() {
    let mut station = Station::new();
    let id = text(&station.json(&["add", "The crane needs two people."])["id"]).to_owned();
    shell(&station, "mv bridge moved");
    station.bridge = station.home.join("moved");
    assert_eq!(station.status(&id), "staged");
}

#[test]
fn rewritten_history() {
    survives(
        &mut Station::new(),
        "history",
        |it, _| shell(it, "cd bridge; git commit --quiet --amend --message 'A new root'"),
        |_| {},
    );
}

#[test]
fn a_missing_object() {
    let mut station = Station::new();
    station.configure("[map]\nschedule = '* * * * * *'");
    let lose = |station: &Station, daemon: &Daemon| {
        daemon.signal(Signal::STOP);
        station.commit("LOG/3.md", decision(3));
        let blob = station.git(&["rev-parse", "HEAD:LOG/3.md"]);
        shell(station, &format!("rm -f bridge/.git/objects/{}/{}", &blob[..2], &blob[2..]));
        daemon.signal(Signal::CONT);
    };
    survives(&mut station, "unread", lose, |it| drop(it.git(&["hash-object", "-w", "LOG/3.md"])));
    station.card("berth 3 ");
}

#[test]
fn a_hung_remote() {
    let (_remote, [mut station]) = Station::fleet(["DESK"]);
    station.configure("[map]\nschedule = '* * * * * *'\n[sync]\ntimeout_seconds = 2");
    let hang = |station: &Station, _: &Daemon| {
        drop(station.git(&["config", "remote.origin.uploadpack", "sleep 600 #"]))
    };
    survives(&mut station, "remote", hang, |it| {
        drop(it.git(&["config", "--unset", "remote.origin.uploadpack"]))
    });
}

/// Unmounts a folder, also when the test fails.
struct Unmount(std::path::PathBuf);

impl Drop for Unmount {
    fn drop(&mut self) {
        let _ = std::process::Command::new("umount").arg("--lazy").arg(&self.0).output();
    }
}

#[test]
#[ignore = "needs root, to mount"]
fn a_read_only_bridge() {
    let protect = |station: &Station, _: &Daemon| {
        shell(station, "mount --bind -o ro bridge bridge; automap --bridge bridge list")
    };
    let mut station = Station::new();
    station.configure("[map]\nschedule = '* * * * * *'");
    let _unmount = Unmount(station.bridge.clone());
    survives(&mut station, "render", protect, |it| shell(it, "umount --lazy bridge"));
}

#[test]
#[ignore = "needs root, to mount"]
fn a_full_disk() {
    let mut station = Station::new();
    shell(&station, "mkdir .local; mount -t tmpfs -o size=8m tmpfs .local");
    let _unmount = Unmount(station.home.join(".local"));
    let fill = |station: &Station, _: &Daemon| {
        let id = station.card("berth 1 ");
        shell(station, "cat /dev/zero > .local/ballast || true");
        (3..9).for_each(|number| station.commit(&format!("LOG/{number}.md"), decision(number)));
        assert_eq!((station.run(&["reject", &id]).code, station.status(&id).as_str()), (Some(1), "staged"));
    };
    survives(&mut station, "storage", fill, |it| shell(it, "rm .local/ballast"));
    assert_eq!((station.standings().len(), station.ok(&["log"]).matches("  decision  ").count()), (8, 8));
}

#[test]
#[ignore = "slow: it fills the kernel's event queue"]
fn a_watch_overflow() {
    let flood = |station: &Station, daemon: &Daemon| {
        let queue: usize = std::fs::read_to_string("/proc/sys/fs/inotify/max_queued_events")
            .unwrap()
            .trim()
            .parse()
            .unwrap();
        daemon.signal(Signal::STOP);
        (0..2 * queue).for_each(|number| station.write(&format!(".git/refs/noise{}.lock", number % 2), ""));
        station.commit("LOG/3.md", decision(3));
        daemon.signal(Signal::CONT);
        wait_for("the unseen commit", || station.map_file().contains("berth 3 "));
    };
    survives(&mut Station::new(), "watch", flood, |_| {});
}

#[test]
#[ignore = "needs libfaketime"]
fn a_clock_jump() {
    let mut station = Station::new();
    let library = walkdir::WalkDir::new("/usr/lib")
        .max_depth(3)
        .into_iter()
        .flatten()
        .find(|entry| entry.file_name() == "libfaketimeMT.so.1")
        .unwrap();
    station.configure("[map]\nschedule = '* * * * * *'");
    station.write("../clock", "+0");
    let clock = station.home.join("clock");
    for (name, value) in [
        ("LD_PRELOAD", library.path().to_str().unwrap()),
        ("FAKETIME_TIMESTAMP_FILE", clock.to_str().unwrap()),
        ("FAKETIME_NO_CACHE", "1"),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
        ("NO_FAKE_STAT", "1"),
    ] {
        station.set(name, value);
    }
    let keeps_ticking = |station: &Station| {
        (0..3).for_each(|_| {
            wait_for("a tick", || std::fs::remove_file(station.bridge.join("STATUS/AUTOMAP.md")).is_ok())
        })
    };
    survives(&mut station, "clock", |it, _| shell(it, "echo -3d > next; mv next clock"), keeps_ticking);
}

#[test]
fn eight_writers_and_twenty_readers_disturb_nothing() {
    let station = Station::new();
    station.commit("ENGINE/README.md", "# Tools\n");
    let _daemon = station.daemon();
    let (turn, is_over, commits) =
        (std::sync::Mutex::new(()), AtomicBool::new(false), setting("AUTOMAP_TEST_KILLS", 24) as usize / 8);
    std::thread::scope(|scope| {
        for command in ["list", "status", "map", "log", "verify"].into_iter().cycle().take(20) {
            let (station, is_over) = (&station, &is_over);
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
    assert_eq!(station.standings().len(), 8 * commits);
}
