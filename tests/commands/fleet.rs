//! The map says only what is so, and stations need no chores.

use serde_json::json;

use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::*;

const TEAM: &str = "operator = 'Mara'\n[crew.Heron]\n[crew.Otter]\n";

fn waiting(station: &Station) -> Vec<String> {
    items(&station.json(&["map"])["waiting"])
        .iter()
        .map(|it| format!("{}: {}", text(&it["from"]), text(&it["text"])))
        .collect()
}

fn crew(station: &Station) -> Vec<String> {
    let mut names: Vec<String> =
        column(&station.json(&["map"])["crew"], "name").into_iter().map(Into::into).collect();
    names.sort();
    names
}

#[test]
fn a_request_waits_until_it_is_answered_superseded_or_dismissed() {
    let station = Station::new();
    station.configure(&format!("{TEAM}[alerts]\ncommand = ['notify']"));
    station.install_program("../bin/notify", "cat >> ~/notified; echo \"$@\" >> ~/notified");
    station.ok(&["scan"]);
    station.commit("MAIL/1.md", "# Dredging\n\nFrom: Heron\nTo: Mara\n\nThe silt is back. I need your go to dredge the channel by Monday.\n");
    station.commit("MAIL/2.md", "# Rope\n\nFrom: Heron\nTo: Otter\n\nCould you splice the rope?\n");
    station.commit(
        "MAIL/3.md",
        "# Paint\n\nFrom: Otter\nTo: Mara\n\nThe hut is painted. I do not need your approval for the trim.\n",
    );
    station.commit("WAKE/WAKE_Otter_1.md", "# Handoff\n\nFrom: Otter\n\n## Waiting on Mara\n\n- The colour of the buoys\n\n## Next\n\n- Can you oil the winch?\n");
    station
        .commit("RELAY/PROPOSAL_Fuel.md", "# PROPOSAL: sell fuel on Sundays\n\nFrom: Otter\n\nWe could.\n");
    let map = station.json(&["map"]);
    assert_eq!(column(&map["waiting"], "kind"), ["request", "request", "proposal"], "{:#}", map["waiting"]);
    assert_eq!(
        (&map["waiting"][0]["deadline"], &map["waiting"][0]["source"]),
        (&json!("Monday"), &json!("MAIL/1.md:6"))
    );
    assert!(station.ok(&["status"]).starts_with("Waiting"));
    wait_for("the notification", || station.read("../notified").contains("dredge"));

    station.ok(&["dismiss", text(&map["waiting"][2]["id"])]);
    station.commit("MAIL/4.md", "# Lunch\n\nFrom: Mara\nTo: Heron\n\nLunch is at one.\n");
    assert_eq!(waiting(&station).len(), 2);
    station.commit("MAIL/5.md", "# The channel\n\nFrom: Mara\nTo: Heron\n\nYes, dredge it.\n");
    assert_eq!(waiting(&station), ["Otter: The colour of the buoys"]);
    station.commit("WAKE/WAKE_Otter_2.md", "# Handoff\n\nFrom: Otter\n\nThe buoys are red.\n");
    assert_eq!(waiting(&station), [""; 0]);
}

#[test]
fn a_session_waits_at_a_question_or_a_permission_without_its_words() {
    let station = Station::new();
    station.configure(SETTINGS);
    let transcript = Transcript::new(&station, "one");
    transcript.prompt("mend the gate");
    transcript.reply("opus", "Which hinge, Marlinspike?", 1000);
    assert_eq!(waiting(&station), ["Heron: Its session stands at a question"]);
    assert!(!station.map_file().contains("Marlinspike"));
    transcript.prompt("the upper one");
    assert_eq!(waiting(&station), [""; 0]);
    let mut agent = station.session_in(&station.home);
    agent.session = "one";
    agent.send("Notification", json!({"notification_type": "permission_prompt"}));
    assert_eq!(waiting(&station), ["Heron: Its session stands at a permission prompt"]);
}

#[test]
fn the_teams_own_files_come_before_its_bylines() {
    let station = Station::new();
    station.commit("RELAY/a.md", "# Tides\n\n**Filed by:** ◇ Heron 4.5 Sonnet · branch `claude/tides`\n");
    station.commit("RELAY/b.md", "# Written by: HERON — Dog Watch, Thirdday 040826\n\nCalm.\n");
    station.commit("agents/wren/IDENTITY.md", "# Identity\n\n- **Name:** Wren\n- **Role:** keeps the charts\n\n## Values\n\n- Never guess a depth.\n");
    station.commit("templates/agents/blank/charter.md", "- **Name:** Blank\n");
    assert_eq!(crew(&station), ["Heron", "Wren"]);
    let identity = station.json(&["identity", "--crew", "Wren"]);
    assert_eq!(
        (column(&identity["role"], "text"), column(&identity["values"], "text")),
        (vec!["keeps the charts"], vec!["Never guess a depth."])
    );
    assert_eq!(station.cards(), json!([]), "a file outside `folders` is read for its names alone");

    station.commit("ROSTER.md", "# Roster\n\n| Name | Role |\n|---|---|\n| tide-app | Tables |\n| tide-cli | Tools |\n| {Name} | {Role} |\n");
    station.commit("RELAY/c.md", "# Flags\n\nFrom: tide-cli\n\nAdded flags.\n");
    let map = station.json(&["map"]);
    assert_eq!(
        (column(&map["crew"], "name"), &map["crew"][0]["working_on"]),
        (vec!["tide-cli", "tide-app"], &json!("Flags"))
    );
}

#[test]
fn a_story_has_the_next_action_until_a_commit_has_done_it() {
    let station = Station::new();
    station.configure(TEAM);
    station.write("MAIL/old.md", "# Old news\n\nFrom: Heron\nTo: Otter\n\nHello.\n");
    station.git(&["add", "."]);
    station.git(&["commit", "-qm", "mail", "--date", "2020-01-01T00:00:00Z"]);
    station.commit("WAKE/handoff.md", "---\nagent: Heron\nnext-action: add the slipway sensor to the gauge table\n---\n# Handoff\n\n## Read first\n\n- RELAY/gauges.md\n\n## Notes\n\nDo not overwrite the calibration file.\n");
    let story = station.story("Heron");
    for line in
        ["Next action: add the slipway sensor", "Read first: RELAY/gauges.md", "Take care: Do not overwrite"]
    {
        assert!(story.contains(line), "{story}");
    }
    assert!(
        station.ok(&["sheet", "--crew", "Heron"]).contains("- add the slipway sensor")
            && !station.story("Otter").contains("Old news")
    );
    station.write("gauges.csv", "slipway");
    station.git(&["add", "."]);
    station.git(&["commit", "-qm", "feat: add the slipway sensor to the gauge table"]);
    assert!(!station.story("Heron").contains("Next action"));
}

#[test]
fn a_topic_that_keeps_coming_back_is_listed_until_something_covers_it() {
    let station = Station::new();
    for (day, thought) in [
        "I wonder why the north pontoon creaks.",
        "The north pontoon was loud again.",
        "Not sure what moves the north pontoon.",
    ]
    .iter()
    .enumerate()
    {
        station.commit(
            &format!("LOG/2026-05-0{}.md", day + 1),
            format!("# 2026-05-0{}\n\nChecked the fuel pump. {thought}\n", day + 1),
        );
    }
    let topics = station.json(&["map"])["recurring"].clone();
    assert_eq!((column(&topics, "words"), items(&topics[0]["sources"]).len()), (vec!["north pontoon"], 3));
    station.commit("RELAY/pontoon.md", "# Why the north pontoon creaks\n\nA loose pin.\n");
    assert_eq!(station.json(&["map"])["recurring"], json!([]));
}

#[test]
fn a_yield_and_a_cycle_follow_the_crew_member_and_end_with_the_operator() {
    let (_remote, [mut desk, mut pier]) = Station::fleet(["desk", "pier"]);
    let slow = jiff::Timestamp::now() - jiff::SignedDuration::from_mins(2);
    pier.set("AUTOMAP_NOW", &slow.to_string());
    for station in [&desk, &pier] {
        station.configure(&format!("{TEAM}[cycles]\nround = ['read', 'write', 'rest']"));
    }
    desk.set("CLAUDECODE", "1");
    desk.ok(&["cycle", "round", "--crew", "Heron", "--done", "read"]);
    assert_eq!(pier.json(&["cycle", "round", "--crew", "Heron"])["next"], "write");
    pier.ok(&["cycle", "round", "--crew", "Heron", "--done", "write"]);
    assert_eq!(
        desk.json(&["cycle", "round", "--crew", "Heron"])["next"],
        "rest",
        "a slow clock loses nothing"
    );

    let state = |checks: &serde_json::Value, name: &str| {
        items(checks).iter().find(|it| it["check"] == name).unwrap()["state"].clone()
    };
    let checks = desk.json(&[
        "lace",
        "--crew",
        "Heron",
        "--answer",
        "next step=oil the winch",
        "--yield",
        "I resume the winch.",
    ]);
    assert_eq!([state(&checks, "next step"), state(&checks, "synthesis")], ["tied", "waiting"]);
    assert_eq!(desk.run(&["lace", "--crew", "Heron", "--confirm"]).code, Some(1));
    assert_eq!(desk.run(&["lace", "--crew", "Heron", "--answer", "weather=fine"]).code, Some(2));
    pier.ok(&["scan"]);
    assert_eq!(waiting(&pier), ["Heron: I resume the winch."]);
    pier.ok(&["lace", "--crew", "Heron", "--confirm"]);
    desk.ok(&["scan"]);
    assert_eq!(waiting(&desk), [""; 0]);

    pier.configure(&format!("{TEAM}[upkeep]\nconfirm_lace = false"));
    assert_eq!(state(&pier.json(&["lace", "--crew", "Otter", "--yield", "Ready."]), "synthesis"), "tied");
}

#[test]
fn verdicts_are_delivered_from_a_branch_that_is_behind_and_nothing_else_is() {
    let (remote, [desk, pier]) = Station::fleet(["desk", "pier"]);
    desk.configure("[sync]\npush_verdicts = true");
    desk.add_fact("The gate is locked at night.", &[]);
    pier.commit("RELAY/draft.md", "Not ready.\n");
    pier.write("RELAY/draft.md", "Still not ready.\n");
    pier.add_fact("Dues are yearly.", &[]);
    let before = [pier.git(&["rev-parse", "HEAD"]), pier.git(&["status", "--porcelain"])];
    assert_eq!([&pier.json(&["sync"])["pushed"], &pier.json(&["sync"])["pushed"]], [1, 0]);
    assert_eq!([pier.git(&["rev-parse", "HEAD"]), pier.git(&["status", "--porcelain"])], before);
    desk.add_fact("The slip is tidal.", &[]);
    let upstream = remote.git(&["-C", "../remote.git", "ls-tree", "-r", "--name-only", "main"]);
    assert!(upstream.matches("MEMORY/ledger/").count() == 3 && !upstream.contains("draft"), "{upstream}");
    pier.git(&["pull", "-q", "--rebase", "--autostash"]);
    pier.ok(&["verify"]);
}

#[test]
fn a_proposal_that_is_put_off_or_awaits_a_crew_member_does_not_wait_on_the_operator() {
    let station = Station::new();
    station.configure(TEAM);
    for (topic, status) in [
        ("fuel", "Proposed, awaiting Heron's review"),
        ("ice", "Deferred until the spring"),
        ("bait", "Pending approval, proposed by Otter"),
        ("rope", "Pending a go from Heron and Mara"),
    ] {
        let proposal = format!("# Sell {topic}\n\nFrom: Otter\nStatus: {status}\n\nWe could.\n");
        station.commit(&format!("RELAY/PROPOSAL_{topic}.md"), proposal);
    }
    let mut waits = waiting(&station);
    waits.sort();
    assert_eq!(waits, ["bait", "rope"].map(|it| format!("Otter: Proposal awaiting a ruling: Sell {it}")));
}

#[test]
fn what_happened_since_has_unsigned_commits_and_a_pruning_is_not_the_authors_work() {
    let mut station = Station::new();
    station.configure(TEAM);
    station.set("GIT_AUTHOR_DATE", "2026-03-01T10:00:00Z");
    station.write("LOG/otter.md", "# Nets\n\nFrom: Otter\n\nThe nets are dry.\n");
    station.git(&["add", "LOG"]);
    station.commit("LOG/heron.md", "# Tides\n\nFrom: Heron\n\nThe tide is in.\nThe gulls are out.\n");
    station.set("GIT_AUTHOR_DATE", "2026-03-09T10:00:00Z");
    station.write("LOG/heron.md", "# Tides\n\nFrom: Heron\n\nThe tide is in.\n");
    station.git(&["commit", "--quiet", "--all", "--message", "Tidy the log"]);
    let story = station.story("Heron");
    assert!(story.contains("Others, 1 commit: Tidy the log") && !story.contains("Nets"), "{story}");
}

#[test]
fn a_letter_to_the_operator_needs_no_name() {
    let station = Station::new();
    station.commit(
        "MAIL/1.md",
        "# Silt\n\nFrom: Heron\nTo: the operator\n\nBLOCKED: I need your go to dredge.\n",
    );
    station.commit("MAIL/Heron_TO_HUMAN_2.md", "# Paint\n\nI need your choice of paint.\n");
    assert_eq!((waiting(&station).len(), crew(&station)), (2, vec!["Heron".to_owned()]));
}

#[test]
fn a_request_is_known_by_its_form_and_by_whom_it_calls_on() {
    let station = Station::new();
    station.configure(TEAM);
    let letters = [
        ("Mara", "Please renew the mooring by 5pm tomorrow.", true),
        ("Mara", "The hull is dry. Which paint do you want?", true),
        ("all", "@Mara please order rope.", true),
        ("Otter", "- [ ] Mara: sign the lease", true),
        ("Otter", "The slip is blocked until Mara pays.", true),
        ("Otter", "| Task | Owner |\n|---|---|\n| Pay the dues | Mara |\n| Oil the winch | Otter |", true),
        ("Mara", "Why did the pump stop? It was dry. Please note that it runs again.", false),
        ("Mara", "> Can you read the gauge?\n\nI have read it.", false),
        ("Mara", "You asked: \"Can you read the gauge?\" I have.", false),
        ("Mara", "I was waiting on your go, and have it.", false),
        ("Otter", "Can you find the owner of this boat? Mara saw it.", false),
        ("Otter, Mara", "Otter, can you splice the rope?", false),
        ("Mara", "## Resolved\n\n- Waiting on Mara for the key", false),
    ];
    for (number, (to, body, _)) in letters.iter().enumerate() {
        station.commit(&format!("MAIL/{number}.md"), format!("# Note\n\nFrom: Heron\nTo: {to}\n\n{body}\n"));
    }
    let waits = station.json(&["map"])["waiting"].take();
    for (number, (_, body, is_request)) in letters.iter().enumerate() {
        let found = column(&waits, "path").into_iter().filter(|path| *path == format!("MAIL/{number}.md"));
        assert_eq!(found.count(), usize::from(*is_request), "{body}");
    }
    assert_eq!(waits[0]["deadline"], "5pm tomorrow");
}

#[test]
fn a_request_outlasts_a_drafted_sheet_and_a_namesakes_handoff() {
    let station = Station::new();
    station.configure(TEAM);
    station.commit(
        "WAKE/Heron/handoff.md",
        "# Handoff\n\n## Questions for Mara\n\n- Do we keep the old buoy?\n",
    );
    station.commit("WAKE/later.md", "# Handoff\n\nFrom: Heron-2\n\n## Open items\n\n- Paint the shed\n");
    assert_eq!(waiting(&station), ["Heron: Do we keep the old buoy?"]);
    let sheet = station.ok(&["sheet", "--crew", "Heron"]);
    station.git(&["rm", "--quiet", "WAKE/Heron/handoff.md"]);
    station.commit("WAKE/SHEET_Heron.md", sheet);
    assert_eq!(waiting(&station), ["Heron: Do we keep the old buoy?"]);
}

#[test]
fn a_roster_leaves_out_people_and_empty_places() {
    let station = Station::new();
    station.commit("ROSTER.md", "- **Heron** — planner\n- **Mara** (human) — in charge\n\n| Name | Status |\n|---|---|\n| TBD | Vacant |\n| Tern | Retired |\n");
    assert_eq!(crew(&station), ["Heron"]);
}

#[test]
fn a_reply_clears_only_what_has_its_whole_title() {
    let station = Station::new();
    station.configure(TEAM);
    station.commit("MAIL/1.md", "# Paint\n\nFrom: Heron\nTo: Mara\n\nCan you order the primer?\n");
    station.commit("RELAY/PROPOSAL_Fuel.md", "# Proposal: sell fuel\n\nFrom: Otter\n\nWe could.\n");
    station.commit("MAIL/2.md", "# Re: Spilt paint\n\nFrom: Mara\nTo: Heron\n\nNever mind.\n");
    assert_eq!(waiting(&station).len(), 2);
    station.commit("MAIL/3.md", "# Re: Proposal: sell fuel\n\nFrom: Mara\nTo: Otter\n\nYes.\n");
    assert_eq!(waiting(&station), ["Heron: Can you order the primer?"]);
}
