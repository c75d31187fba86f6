use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::{UnixDatagram, UnixStream};

use rustix::process::Signal;

use crate::support::*;

#[test]
fn a_commit_becomes_a_card_on_the_map_and_promoting_it_leaves_other_work_staged() {
    let station = Station::new();
    let _daemon = station.daemon();
    wait_for("the first map", || station.map_file().contains("Nothing."));
    station.commit(CORRECTION_PATH, CORRECTION);
    wait_for("the card on the map", || station.map_file().contains("1 card to review"));

    station.write("ENGINE/tool.sh", "staged");
    station.git(&["add", "ENGINE/tool.sh"]);
    let fact = station.promote(&station.card("newquay")[..5], &[]);
    assert_eq!(station.git(&["status", "--porcelain"]), "A  ENGINE/tool.sh");
    let committed = station.git(&["show", "--name-only", "--format="]);
    assert!(committed.starts_with("MEMORY/ledger/") && committed.lines().count() == 1, "{committed}");
    assert!(station.read(&fact).contains("**Source:** RELAY/CORRECTION_GaugeHost_Otter.md:5 @ "));
    assert_eq!(items(&station.cards()).len(), 1, "its own output makes no card");
}

#[test]
fn events_still_arrive_after_a_switch_and_a_gc() {
    let station = Station::new();
    station.commit("LOG/0.md", decision(0));
    let _daemon = station.daemon();
    let moves = [
        &["switch", "--quiet", "--create", "topic/one"][..],
        &["gc", "--quiet"],
        &["switch", "--quiet", "main"],
    ];
    for (number, arguments) in (1..).zip(moves) {
        station.git(arguments);
        station.commit(&format!("LOG/{number}.md"), decision(number));
        wait_for("the card", || station.map_file().contains(&format!("berth {number} ")));
    }
}

#[test]
fn a_second_daemon_is_refused_with_the_first_ones_pid() {
    let station = Station::new();
    let daemon = station.daemon();
    for arguments in [&[][..], &["--state-dir", "../elsewhere"]] {
        let second = Run::of(station.command("automapd").args(arguments), "");
        assert_eq!(second.code, Some(1));
        assert!(second.stderr.contains(&format!("pid {}", daemon.child.id())), "{second:?}");
    }
}

#[test]
fn it_stops_cleanly_on_either_signal() {
    let station = Station::new();
    for signal in [Signal::TERM, Signal::INT] {
        let mut daemon = station.daemon();
        daemon.signal(signal);
        assert!(daemon.child.wait().unwrap().success());
        assert!(!station.state().join("daemon.sock").exists());
    }
}

#[test]
fn sighup_takes_good_settings_and_keeps_the_old_over_bad_ones() {
    let station = Station::new();
    station.commit("docs/notes.md", decision(1));
    let daemon = station.daemon();
    station.configure("folders = ['docs']");
    daemon.signal(Signal::HUP);
    wait_for("the new folder", || station.map_file().contains("berth 1 "));

    station.configure("[map]\nschedule = 'often'");
    daemon.signal(Signal::HUP);
    wait_for("the alert", || station.map_file().contains("The old settings stay in force"));
    station.commit("docs/more.md", decision(2));
    wait_for("the next card", || station.map_file().contains("berth 2 "));
}

#[test]
fn the_schedule_redraws_a_map_that_nothing_changed() {
    let station = Station::new();
    station.configure("[map]\nschedule = '* * * * * *'");
    let _daemon = station.daemon();
    for _ in 0..3 {
        wait_for("a map", || std::fs::remove_file(station.bridge.join("STATUS/AUTOMAP.md")).is_ok());
    }
    assert_eq!(station.git(&["status", "--porcelain"]), "");
}

#[test]
fn it_reports_ready_and_feeds_the_watchdog_while_a_command_has_the_catalog() {
    let mut station = Station::new();
    station.ok(&["scan"]);
    let lock = std::fs::File::open(station.state().join("catalog.lock")).unwrap();
    lock.lock().unwrap();
    let path = station.home.join("notify");
    let manager = UnixDatagram::bind(&path).unwrap();
    manager.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
    station.set("NOTIFY_SOCKET", path.to_str().unwrap());
    station.set("WATCHDOG_USEC", "400000");
    let mut shell = station.command("sh");
    let mut daemon = shell.args(["-c", "WATCHDOG_PID=$$ exec automapd 2>/dev/null"]).spawn().unwrap();
    let mut heard = String::new();
    while !(heard.contains("READY=1") && heard.contains("WATCHDOG=1")) {
        let mut message = [0; 64];
        let length = manager.recv(&mut message).unwrap();
        heard.push_str(&String::from_utf8_lossy(&message[..length]));
    }
    drop((lock, manager));
    assert_eq!(station.json(&["status"])["daemon"]["pid"], daemon.id());
    daemon.kill().and_then(|()| daemon.wait()).unwrap();
}

#[test]
fn bad_requests_are_refused_and_the_daemon_goes_on() {
    let (station, _) = Station::with_correction();
    let _daemon = station.daemon();
    let oversized = "x".repeat(5 << 20);
    for (request, refusal) in [
        (oversized.as_str(), "limit of 4 MiB"),
        ("{\"version\":9,\"request\":1}", "protocol 1"),
        ("[[", "not understood"),
    ] {
        let mut stream = UnixStream::connect(station.state().join("daemon.sock")).unwrap();
        let _ = writeln!(stream, "{request}");
        let mut answer = String::new();
        BufReader::new(stream).read_line(&mut answer).unwrap();
        assert!(answer.contains(refusal), "{answer}");
    }
    assert_eq!(items(&station.cards()).len(), 1);
}

#[test]
fn what_a_daemon_has_read_in_a_long_scan_is_there_without_it() {
    let station = Station::with_history(800, 0);
    let daemon = station.daemon();
    station.ok(&["scan"]);
    station.commit(CORRECTION_PATH, CORRECTION);
    let fact = station.promote(&station.card("newquay"), &[]);
    assert_eq!(column(&station.json(&["search", "gauge"]), "path"), [&fact, CORRECTION_PATH]);
    let statuses = station.statuses();
    drop(daemon);
    assert_eq!((statuses.len(), station.alerts("catalog").len(), station.statuses()), (801, 0, statuses));
}

#[test]
fn a_deep_state_folder_still_has_a_socket() {
    let mut station = Station::new();
    station.set("AUTOMAP_STATE_DIR", station.home.join("deep/".repeat(30)).to_str().unwrap());
    let daemon = station.daemon();
    assert_eq!(station.json(&["status"])["daemon"]["pid"], daemon.child.id());
}

#[test]
fn the_log_is_filtered_and_followed() {
    let (station, _) = Station::with_correction();
    assert_eq!(column(&station.json(&["log", "--since", "1h"]), "kind"), ["correction"]);
    assert_eq!(station.ok(&["log", "--since", &in_days(1)]), "");
    let _daemon = station.daemon();
    let mut follower = station
        .command("automap")
        .args(["log", "--follow"])
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().contains("newquay"));
    station.commit("LOG/1.md", decision(1));
    assert!(lines.next().unwrap().contains("berth 1 "));
    follower.kill().and_then(|()| follower.wait()).unwrap();
}

#[test]
fn a_command_says_at_once_that_a_signal_has_stopped_the_daemon() {
    let station = Station::new();
    let daemon = station.daemon();
    daemon.signal(Signal::STOP);
    let remedy = format!("kill -CONT {}", daemon.child.id());
    let status = format!("/proc/{}/status", daemon.child.id());
    wait_for("the stop", || std::fs::read_to_string(&status).unwrap().contains("(stopped)"));
    let refused = station.run(&["list"]);
    assert!(refused.code == Some(1) && refused.stderr.contains(&remedy), "{refused:?}");
    daemon.signal(Signal::CONT);
    station.ok(&["list"]);
}
