//! `automap memory audit`.

use serde_json::Value;

use crate::support::*;

fn found(station: &Station, kind: &str) -> Vec<Value> {
    items(&station.json(&["memory", "audit"]))
        .iter()
        .filter(|finding| finding["kind"] == kind)
        .cloned()
        .collect()
}

fn settle(station: &Station, finding: &Value) {
    Run::of(station.command("sh").env("EDITOR", "touch").args(["-c", text(&finding["command"])]), "")
        .success();
}

#[test]
fn a_path_is_dead_only_where_this_station_can_tell() {
    let station = Station::new();
    let project = station.project("harbour");
    station.commit("tools/tide.sh", "date");
    let in_bridge = station.add_fact("Run tools/tide.sh before each forecast.", &[]);
    let in_project =
        station.add_fact("Read src/README.md first.", &["--for-project", project.to_str().unwrap()]);
    station.add_fact("Charts and/or tables go through Node.js, as web/build.js does.", &[]);
    station.add_fact("The lamp is set in tools/lamp.toml.", &["--for-project", "lighthouse"]);
    assert_eq!(found(&station, "dead-path").len(), 0);
    for folder in [&station.bridge, &project] {
        station.git(&[
            "-C",
            folder.to_str().unwrap(),
            "rm",
            "-r",
            "--quiet",
            "--ignore-unmatch",
            "tools",
            "src",
        ]);
        station.git(&["-C", folder.to_str().unwrap(), "commit", "--quiet", "--message", "Tidy"]);
    }
    let head = station.git(&["rev-parse", "HEAD"]);
    let dead = found(&station, "dead-path");
    assert_eq!(
        dead.iter().map(|finding| text(&finding["facts"][0])).collect::<Vec<_>>(),
        [&in_bridge, &in_project]
    );
    assert!(
        station.map_file().contains("2 proposals (dead-path)")
            && station.story("Heron").contains("names tools/tide.sh, which has gone")
    );
    assert_eq!(station.git(&["rev-parse", "HEAD"]), head, "it only proposes");
    settle(&station, &dead[0]);
    assert!(station.map_file().contains("1 proposal (dead-path)"));
}

#[test]
fn each_finding_is_settled_by_its_own_command() {
    let station = Station::new();
    let facts = [
        "The gauge host is oldpier.",
        "The gauge host is newquay.",
        "Lock the harbour gate at night.",
        "At night the harbour gate must be locked.",
        "Never hard-code the tide height.",
        "Do not hard-code berth numbers.",
        "Never hard-code a ferry's fare.",
    ]
    .map(|fact| station.add_fact(fact, &[]));
    station.add_fact("Use tabs for indentation.", &["--for-project", "ferry"]);
    station.add_fact("Use spaces for indentation.", &["--for-project", "lighthouse"]);
    let findings = station.json(&["memory", "audit"]);
    assert_eq!(column(&findings, "kind"), ["contradiction", "duplicate", "similar"]);
    assert_eq!(
        items(&findings).iter().flat_map(|finding| items(&finding["facts"])).map(text).collect::<Vec<_>>(),
        facts
    );
    items(&findings).iter().for_each(|finding| settle(&station, finding));
    assert!(
        station.ok(&["memory", "audit"]).contains("nothing to change")
            && station.story("Heron").contains("newquay")
    );
}

#[test]
fn a_fact_is_unused_by_the_time_since_its_last_use() {
    let mut station = Station::new();
    let [idle, useful] =
        ["Flags go up at eight.", "The crane needs two people."].map(|fact| station.add_fact(fact, &[]));
    station.add_fact("The gate is locked at night.", &["--pin"]);
    station.set("AUTOMAP_NOW", &in_days(60));
    station.ok(&["memory", "useful", &useful]);
    station.set("AUTOMAP_NOW", &in_days(100));
    assert_eq!(
        found(&station, "unused").iter().map(|finding| text(&finding["facts"][0])).collect::<Vec<_>>(),
        [&idle]
    );
    station.set("AUTOMAP_NOW", &in_days(200));
    assert_eq!(found(&station, "unused").len(), 2);
}
