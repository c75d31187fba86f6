//! Faults around a running daemon: each gives an alert, and ends without a restart.

use rustix::process::Signal;

use crate::support::*;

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
    assert_eq!((station.statuses().len(), station.ok(&["log"]).matches("  decision  ").count()), (8, 8));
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
