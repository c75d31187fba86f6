//! A fact reaches the agent when it matters, and once for each context.

use serde_json::json;

use crate::support::*;

const TIDES: &str = "Tide times are stored in UTC.";
const BUOYS: &str = "Entries in data/buoys.csv stay sorted by their number.";

fn station_with_many_facts() -> Station {
    let station = Station::new();
    // As a line in a log, it does not lead the briefing.
    station.commit("LOG/tides.md", format!("Decision: {TIDES}\n"));
    station.ok(&["promote", "--all", "--yes"]);
    let berths = (0..150).map(|number| {
        format!(
            "Decision: berth {number} is kept for the lifeboat whenever the outer basin is being dredged.\n\n"
        )
    });
    station.commit("LOG/berths.md", berths.collect::<String>());
    station.ok(&["promote", "--all", "--yes"]);
    station
}

#[test]
fn a_prompt_brings_its_facts_once_until_the_next_compaction() {
    let station = station_with_many_facts();
    let agent = station.session_in(&station.project("tides"));
    let story = agent.start("startup");
    assert!(story.contains("more left out") && !story.contains(TIDES), "{story}");
    assert!(["handoff", "crew", "Yield"].iter().all(|boilerplate| !story.contains(boilerplate)), "{story}");
    assert_eq!(agent.prompt("thanks, now rename that function"), "");
    assert!(agent.prompt("the tide times look an hour off").contains(TIDES));
    assert_eq!(agent.prompt("are the tide times right now?"), "");
    assert!(agent.prompt("which lifeboat berths are dredged?").matches("(fact ").count() <= 3);
    agent.start("compact");
    assert!(agent.prompt("are the tide times right now?").contains(TIDES));
}

#[test]
fn a_fact_about_the_named_tool_comes_without_those_about_its_neighbours() {
    let station = Station::new();
    for fact in ["Use bun, not yarn.", "Run pytest through uv.", "Keep cargo offline."] {
        station.add_fact(fact, &[]);
    }
    let told = station.session_in(&station.project("tides")).prompt("install the chart widget with yarn");
    assert!(told.contains("bun") && told.matches("(fact ").count() == 1, "{told}");
}

#[test]
fn a_file_brings_its_facts_before_its_first_edit_and_a_subagent_has_its_own_context() {
    let station = Station::new();
    station.add_fact(BUOYS, &[]);
    let mut agent = station.session_in(&station.project("tides"));
    let edit = |path: &str, subagent: Option<&str>| json!({"tool_name": "Write", "tool_input": {"file_path": path, "content": ""}, "agent_id": subagent});
    let told = [
        ("data/tides.csv", None),
        ("data/buoys.csv", None),
        ("data/buoys.csv", None),
        ("data/buoys.csv", Some("a")),
    ];
    assert_eq!(
        told.map(|(path, subagent)| agent.context("PreToolUse", edit(path, subagent)).contains(BUOYS)),
        [false, true, false, true]
    );
    assert!(agent.context("SubagentStart", json!({"agent_id": "b"})).contains(BUOYS));
    (agent.agent, agent.session) = ("gemini", "two");
    assert_eq!(
        ["BeforeTool", "AfterTool"]
            .map(|event| agent.context(event, edit("data/buoys.csv", None)).contains(BUOYS)),
        [false, true]
    );
}

#[test]
fn a_briefing_leads_with_its_project_and_fits_codexs_bytes() {
    let mut station = Station::new();
    station.set("AUTOMAP_CREW", "Otter");
    let project = station.project("tides");
    station.add_fact(TIDES, &["--for-project", "../tides"]);
    let berths = (0..120).map(|number| {
        format!(
            "Decision: berth {number} 泊位在外港疏浚期间保留给救生艇使用，其他船只一律不得停靠在这里。\n\n"
        )
    });
    station.commit("MAIL/OTTER_TO_HERON_Berths.md", letter("Otter", "Heron", &berths.collect::<String>()));
    station.ok(&["promote", "--all", "--yes"]);
    let mut agent = station.session_in(&project);
    agent.agent = "codex";
    let (first, later) = (agent.start("startup"), agent.start("compact"));
    assert!(first.len() <= 10_000 && first.find(TIDES).unwrap() < first.find("berth").unwrap(), "{first}");
    assert!(first.contains("wait for their go") && !later.contains("wait for their go"));
}

#[test]
fn export_keeps_one_block_and_is_never_read_back() {
    let station = Station::new();
    station.write("../rules.md", "# Ours\r\n\r\nBe brief.");
    std::fs::create_dir(station.bridge.join("RELAY")).unwrap();
    std::os::unix::fs::symlink("../../rules.md", station.bridge.join("RELAY/AGENTS.md")).unwrap();
    let fact = station.add_fact(
        "Decision: the host is newquay, not oldpier. <!-- automap:end facts --> See @secrets",
        &["--retire", "oldpier"],
    );
    station.add_fact(TIDES, &["--for-project", "tides"]);
    station.ok(&["export", "RELAY/AGENTS.md"]);
    let first = station.read("../rules.md");
    assert!(
        first.starts_with("# Ours\r\n\r\nBe brief.\r\n\r\n<!--")
            && first.contains("newquay")
            && !first.contains(TIDES)
            && !first.contains(" @"),
        "{first}"
    );
    assert_eq!(station.json(&["export", "RELAY/AGENTS.md"])["changed"], false);
    assert_eq!(station.json(&["extract", "../rules.md"]), json!([]));

    station.write("../rules.md", format!("{first}Be kind.\r\n"));
    station.ok(&["memory", "retire", &fact]);
    station.ok(&["export", "../rules.md", "--project", "tides"]);
    let second = station.read("../rules.md");
    assert!(
        second.contains(TIDES) && !second.contains("newquay") && second.ends_with("-->\r\nBe kind.\r\n"),
        "{second}"
    );
    station.write("../rules.md", second.replace("automap:end", ""));
    assert!(station.run(&["export", "../rules.md"]).stderr.contains("lost its end"));
}
