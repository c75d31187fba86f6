//! Several stations, which agree through the bridge alone.

use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::*;

const EVERY_SECOND: &str = "[map]\nschedule = '* * * * * *'\n[sync]\npublish = true\n";

#[test]
fn three_daemons_converge_after_an_outage_and_a_disagreement() {
    let (_remote, stations) = Station::fleet(["DESK", "PIER", "MAST"]);
    let [desk, pier, mast] = &stations;
    desk.commit(CORRECTION_PATH, CORRECTION);
    desk.pull_and_push();
    stations.iter().for_each(|station| station.configure(EVERY_SECOND));
    let _daemons = stations.each_ref().map(Station::daemon);
    wait_for("the fetched card", || {
        mast.map_file().contains("newquay") && pier.map_file().contains("newquay")
    });
    assert_eq!((mast.read(CORRECTION_PATH), mast.read(".git/FETCH_HEAD")), Default::default());
    assert_eq!(mast.git(&["rev-parse", "origin/main"]), mast.git(&["rev-parse", "HEAD"]));

    let url = mast.git(&["remote", "get-url", "origin"]);
    mast.git(&["remote", "set-url", "origin", "/nowhere.git"]);
    wait_for("the outage", || mast.map_file().contains("Offline"));
    assert_eq!(mast.alerts("remote").len(), 0, "offline is a state");
    let contested = desk.card("newquay");
    std::thread::scope(|scope| {
        for (number, station) in stations.iter().enumerate() {
            scope.spawn(move || {
                station.commit(&format!("LOG/{number}.md"), decision(number));
                station.ok(&[
                    if number == 1 { "reject" } else { "promote" },
                    &station.card(&format!("berth {number} ")),
                ]);
            });
        }
    });
    desk.promote(&contested, &[]);
    mast.ok(&["reject", &contested]);
    mast.git(&["remote", "set-url", "origin", &url]);
    stations.iter().chain(&stations).for_each(Station::pull_and_push);

    for station in &stations {
        assert_eq!(
            (station.statuses(), station.git(&["status", "--porcelain"])),
            (desk.statuses(), String::new())
        );
        assert_eq!((station.statuses().len(), station.status(&contested).as_str()), (4, "contested"));
        assert!(!station.story("Tern").contains("newquay"));
        wait_for("every heartbeat", || {
            items(&station.json(&["map"])["stations"]).iter().filter(|it| it["heartbeat"].is_string()).count()
                == 3
        });
    }
    pier.promote(&contested, &[]);
    pier.ok(&["sync"]);
    wait_for("the new verdict", || mast.status(&contested) == "promoted");
    assert!(!desk.git(&["log", "--format=%s"]).contains("Heartbeat"));
}

#[test]
fn sync_asks_for_leave_to_carry_other_commits() {
    let (_remote, [desk, pier]) = Station::fleet(["DESK", "PIER"]);
    desk.commit(CORRECTION_PATH, CORRECTION);
    let id = desk.card("newquay");
    desk.ok(&["reject", &id]);
    let refused = desk.run(&["sync"]);
    assert!(refused.code == Some(1) && refused.stderr.contains("Add a document (Ines)"), "{refused:?}");
    assert!(desk.ok(&["sync", "--with-others"]).contains("Pushed 2 commits"));
    pier.ok(&["scan"]);
    assert_eq!(pier.status(&id), "rejected");
}

#[test]
fn a_further_branch_gives_cards_but_no_verdicts() {
    let (_remote, [desk, pier]) = Station::fleet(["DESK", "PIER"]);
    pier.git(&["switch", "--quiet", "--create", "agents/one"]);
    pier.commit("LOG/1.md", decision(1));
    pier.ok(&["reject", &pier.card("berth")]);
    pier.git(&["push", "--quiet", "origin", "HEAD"]);
    desk.configure("[sync]\nbranches = ['agents/*']");
    desk.ok(&["scan"]);
    assert_eq!(column(&desk.cards(), "status"), ["staged"]);
}

#[test]
fn stations_that_work_apart_merge_cleanly_with_a_curator_and_without() {
    for has_curator in [false, true] {
        let (_remote, stations) = Station::fleet(["DESK", "PIER"]);
        let [desk, pier] = &stations;
        desk.commit(".automap.toml", if has_curator { "curator = 'DESK'" } else { "" });
        let confirmed = desk.add_fact("Berth 1 is closed.", &[]);
        let retired = desk.add_fact("Berth 2 is closed.", &[]);
        stations.iter().for_each(Station::pull_and_push);
        for (number, station) in stations.iter().enumerate() {
            station.ok(&["memory", "confirm", &confirmed]);
            station.add_fact(&format!("Crane {number} is mended."), &[]);
            station.add_fact(&format!("Hoist {number} is sold."), &[]);
            station.ok(&["undo"]);
        }
        pier.ok(&["memory", "retire", &retired]);
        stations.iter().chain(&stations).for_each(Station::pull_and_push);
        stations.iter().for_each(|station| drop(station.ok(&["verify"])));
        assert_eq!(desk.alerts("outbox").concat().contains("behind the ledger"), has_curator);
        desk.ok(&["sync"]);
        pier.pull_and_push();
        for station in &stations {
            assert_eq!(station.alerts("integrity").len() + station.alerts("contested").len(), 0);
            assert_eq!(
                (
                    station.files_in("MEMORY/permanent").len(),
                    station.git(&["status", "--porcelain"]).as_str()
                ),
                (4, "")
            );
            assert_eq!(station.git(&["ls-files", "MEMORY/permanent"]).is_empty(), !has_curator);
        }
        assert_eq!(desk.read("MEMORY/permanent/MEMORY.md"), pier.read("MEMORY/permanent/MEMORY.md"));
    }
}

#[test]
fn the_loop_closes_from_a_transcript_to_another_station_and_back() {
    let (remote, [desk, pier]) = Station::fleet(["DESK", "PIER"]);
    desk.configure(&format!("{EVERY_SECOND}{SETTINGS}"));
    pier.configure(EVERY_SECOND);
    let transcript = Transcript::new(&desk, "one");
    let _daemons = [desk.daemon(), pier.daemon()];
    transcript.reply("opus", "I uploaded the readings to the usual place.", 50_000);
    transcript.prompt("No, the gauge host is newquay, not oldpier.");
    wait_for("the card", || desk.map_file().contains("1 card to review"));
    wait_for("the session on the other map", || pier.map_file().contains("Heron on DESK"));
    let published = || remote.git(&["--git-dir=../remote.git", "log", "--all", "--patch"]);
    assert!(!published().contains("newquay"));

    desk.promote(&desk.card("newquay"), &["--retire", "oldpier"]);
    desk.ok(&["sync"]);
    assert!(!published().contains("usual place") && !published().contains("sessions/harbour"));
    let start = r#"{"hook_event_name": "SessionStart", "session_id": "two", "source": "startup"}"#;
    wait_for("the briefing", || {
        Run::of(pier.command("automap").args(["hook", "--crew", "Otter"]), start)
            .success()
            .contains("the gauge host is newquay")
    });

    pier.git(&["pull", "--quiet", "--rebase"]);
    pier.commit("MAIL/1.md", letter("Otter", "Heron", "The readings are on oldpier."));
    pier.git(&["push", "--quiet"]);
    wait_for("the relapse", || {
        desk.map_file().contains("Otter used the retired phrase \"oldpier\" in MAIL/1.md:5")
    });
    assert!(desk.map_file().contains(": 1 relapse"));
}

#[test]
fn a_heartbeat_is_published_whatever_the_state_folder_is_called() {
    let (_remote, [desk, pier]) = Station::fleet(["DESK", "PIER"]);
    desk.configure("state_dir = 'a:\"b'\n[sync]\npublish = true");
    desk.ok(&["scan"]);
    pier.ok(&["scan"]);
    assert_eq!(column(&pier.json(&["map"])["stations"], "name"), ["PIER", "DESK"]);
}
