//! `automap once`, under races and kills.

use std::process::{Child, Stdio};

use crate::support::*;

/// Adds a line to a file, so that the lines count the runs.
fn sending(counter: &Station) -> String {
    format!("echo sent >> '{}/sent'", counter.home.display())
}

fn runs(counter: &Station) -> usize {
    counter.read("../sent").lines().count()
}

fn once(station: &Station, key: &str, script: &str) -> Option<i32> {
    station.run(&["once", key, "--", "sh", "-c", script]).code
}

fn start(station: &Station, key: &str, script: &str) -> Child {
    station
        .command("automap")
        .args(["once", key, "--", "sh", "-c", script])
        .stdin(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

fn state(station: &Station, key: &str) -> String {
    let answer: serde_json::Value =
        serde_json::from_str(&station.run(&["once", key, "--json"]).stdout).unwrap();
    text(&answer["state"]).to_owned()
}

#[test]
fn of_racing_processes_on_two_clones_one_runs_the_command() {
    let (remote, stations) = Station::fleet(["DESK", "PIER"]);
    stations[0].write("MAIL/draft.md", "unsent");
    let work = |station: &Station| {
        [&["status", "--porcelain"][..], &["branch", "--all", "--verbose"]].map(|it| station.git(it))
    };
    let before = stations.each_ref().map(work);
    for round in 1..=4 {
        let key = format!("letter {round}: ../*");
        let racers: Vec<Child> =
            stations.iter().cycle().take(6).map(|station| start(station, &key, &sending(&remote))).collect();
        let codes: Vec<_> =
            racers.into_iter().map(|mut racer| racer.wait().unwrap().code().unwrap()).collect();
        assert!(
            runs(&remote) == round && codes.contains(&0) && codes.iter().all(|code| *code <= 1),
            "{codes:?}"
        );
        assert!(stations.iter().all(|station| once(station, &key, "exit 9") == Some(0)
            && station.run(&["once", &key]).code == Some(0)));
    }
    assert_eq!(stations.each_ref().map(work), before);
    assert_eq!(column(&stations[1].json(&["once", "--list"]), "state"), ["done"; 4]);
    assert!(stations[1].story("Otter").contains("Not to be repeated: `letter 4"));
}

#[test]
fn a_failure_frees_the_key_and_so_does_time() {
    let (remote, [desk, mut pier]) = Station::fleet(["DESK", "PIER"]);
    assert_eq!(
        (once(&desk, "bill", "exit 7"), desk.run(&["once", "bill", "--", "/no/such/program"]).code),
        (Some(7), Some(127))
    );
    assert_eq!(pier.run(&["once", "bill"]).code, Some(1));
    desk.ok(&["once", "bill", "--for", "24h", "--", "sh", "-c", &sending(&remote)]);
    assert_eq!((once(&pier, "bill", &sending(&remote)), runs(&remote)), (Some(0), 1));
    pier.set("AUTOMAP_NOW", &in_days(2));
    assert_eq!(state(&pier, "bill"), "expired");
    assert_eq!((once(&pier, "bill", &sending(&remote)), runs(&remote)), (Some(0), 2));
}

#[test]
fn a_kill_at_any_step_never_leads_to_a_second_run() {
    // The git call at which the process dies, whether that call still gets through, and what then holds.
    for (call, gets_through, ran, after) in [
        (1, true, 0, "free"),
        (2, false, 0, "free"),
        (2, true, 0, "free"),
        (3, false, 1, "done"),
        (3, true, 1, "done"),
    ] {
        let (remote, [desk, pier]) = Station::fleet(["DESK", "PIER"]);
        let git = "PATH=${PATH#*:} git \"$@\"";
        let last = if gets_through { git } else { "" };
        desk.install_program("../bin/git", &format!("echo >> ~/calls\nif [ $(wc -l < ~/calls) = {call} ]; then\n{last}\nkill -9 $PPID\nelse\n{git}\nfi"));
        assert_eq!((once(&desk, "mail", &sending(&remote)), runs(&remote)), (None, ran), "call {call}");
        if (call, gets_through) == (3, false) || (call, gets_through) == (2, true) {
            assert_eq!(
                (once(&pier, "mail", &sending(&remote)), runs(&remote)),
                (Some(1), ran),
                "the claim stands until DESK is heard"
            );
        }
        desk.ok(&["scan"]);
        assert_eq!(state(&pier, "mail"), after, "call {call}");
        assert_eq!(
            (once(&pier, "mail", &sending(&remote)), once(&desk, "mail", &sending(&remote)), runs(&remote)),
            (Some(0), Some(0), 1)
        );
    }
}

#[test]
fn a_run_that_is_killed_is_in_doubt_until_the_operator_settles_it() {
    let (remote, [mut desk, pier]) = Station::fleet(["DESK", "PIER"]);
    let mut running = start(&desk, "mail", &format!("{}; cat", sending(&remote)));
    wait_for("the run", || runs(&remote) == 1);
    assert_eq!(
        (state(&desk, "mail"), once(&pier, "mail", "true"), desk.alerts("once").len()),
        ("running".into(), Some(1), 0)
    );
    running.kill().and_then(|()| running.wait()).unwrap();
    assert!(desk.alerts("once")[0].contains("`mail` is in doubt"));
    assert_eq!(
        (once(&desk, "mail", &sending(&remote)), once(&pier, "mail", &sending(&remote)), runs(&remote)),
        (Some(1), Some(1), 1)
    );
    assert!(pier.alerts("once").len() == 1 && pier.map_file().contains("mail, **in doubt** on DESK"));
    pier.ok(&["once", "mail", "--settle", "again"]);
    assert_eq!((once(&desk, "mail", "kill -9 $$"), state(&pier, "mail")), (Some(137), "doubt".into()));
    pier.ok(&["once", "mail", "--settle", "done"]);
    assert_eq!((once(&desk, "mail", "exit 9"), desk.alerts("once").len()), (Some(0), 0));
    desk.set("CLAUDECODE", "1");
    assert_eq!(desk.run(&["once", "mail", "--settle", "again"]).code, Some(1));
}

#[test]
fn offline_it_refuses_unless_told_and_later_owns_up_to_a_second_run() {
    let (remote, [desk, pier]) = Station::fleet(["DESK", "PIER"]);
    let url = desk.git(&["remote", "get-url", "origin"]);
    desk.git(&["remote", "set-url", "origin", "/nowhere"]);
    let refused = desk.run(&["once", "both", "--", "sh", "-c", &sending(&remote)]);
    assert!(
        refused.code == Some(1) && refused.stderr.contains("--local") && runs(&remote) == 0,
        "{refused:?}"
    );
    for key in ["both", "alone", "alone"] {
        desk.ok(&["once", key, "--local", "--", "sh", "-c", &sending(&remote)]);
    }
    assert_eq!((once(&pier, "both", &sending(&remote)), runs(&remote)), (Some(0), 3));
    desk.git(&["remote", "set-url", "origin", &url]);
    desk.ok(&["sync"]);
    pier.ok(&["scan"]);
    assert_eq!(state(&pier, "alone"), "done");
    assert!(
        matches!(&pier.alerts("once")[..], [twice] if twice.contains("`both` was done on DESK and on PIER"))
    );
}

#[test]
fn a_bridge_without_a_remote_is_its_own_authority() {
    let station = Station::new();
    let key = "deploy with SMTP_PASS=q7Zk2mP9xW4r";
    assert_eq!(
        (once(&station, key, &sending(&station)), once(&station, key, &sending(&station)), runs(&station)),
        (Some(0), Some(0), 1)
    );
    assert!(!station.git(&["log", "--all"]).contains("q7Zk") && station.git(&["branch"]).is_empty());
    assert_eq!(station.run(&["once", " ", "--", "true"]).code, Some(2));
}

#[test]
fn a_station_remembers_what_it_did_when_the_remote_moves_or_is_renamed() {
    let (remote, [desk]) = Station::fleet(["DESK"]);
    once(&desk, "bill", &sending(&remote));
    desk.git(&["init", "--quiet", "--bare", "../new.git"]);
    for change in [&["remote", "set-url", "origin", "../new.git"][..], &["remote", "rename", "origin", "hub"]]
    {
        desk.git(change);
        desk.ok(&["scan"]);
        assert_eq!((once(&desk, "bill", &sending(&remote)), runs(&remote)), (Some(0), 1));
    }
}

#[test]
fn the_printed_remedy_frees_the_key_in_doubt_and_not_one_that_is_masked_alike() {
    let station = Station::new();
    let [finished, cut_off] =
        ["q7Zk2mP9xW4r", "h3Lp8vT1nC6s"].map(|secret| format!("deploy SMTP_PASS={secret}"));
    once(&station, &finished, &sending(&station));
    let said = station.run(&["once", &cut_off, "--", "sh", "-c", "kill -9 $$"]).stderr;
    let remedy = said.split('`').find(|part| part.ends_with("--settle done")).unwrap();
    Run::of(station.command("sh").args(["-c", &remedy.replace("done", "again")]), "").success();
    assert_eq!((state(&station, &finished), state(&station, &cut_off)), ("done".into(), "free".into()));
}
