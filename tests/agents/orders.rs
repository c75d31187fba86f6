//! `automap keep` and `automap allow`, typed to an agent.

use serde_json::{Value, json};

use crate::support::{Station, column};

fn shown(answer: &Value) -> &str {
    answer["systemMessage"].as_str().or(answer["reason"].as_str()).unwrap_or("")
}

#[test]
fn a_correction_is_offered_once_kept_with_its_guard_and_allowed_through() {
    let station = Station::new();
    let mut agent = station.session_in(&station.project("tides"));
    let correction = json!({"prompt": "no, never run git stash"});
    assert!(
        shown(&agent.send("UserPromptSubmit", correction.clone()))
            .contains("`automap keep` to keep \"Never run git stash.\" [guard: never run `git stash`]")
    );
    assert_eq!(shown(&agent.send("UserPromptSubmit", correction)), "");
    let kept = agent.send("UserPromptSubmit", json!({"prompt": "automap keep"}));
    assert!(kept["decision"] == "block" && shown(&kept).contains("automap undo"), "{kept}");
    assert!(
        station.alerts("agent-verdict").is_empty()
            && !station.session_in(&station.project("garden")).refuses("git stash")
    );

    agent.session = "two";
    let allow = |words: &str| agent.prompt(words).contains("Make the refused call again");
    assert!(!allow("automap allow") && agent.refuses("git stash") && allow("automap allow"));
    assert_eq!(
        ["git stash pop", "git stash", "git stash"].map(|line| agent.refuses(line)),
        [true, false, true]
    );
    assert!(
        allow("/automap allow --session") && !agent.refuses("git stash") && !agent.refuses("git stash pop")
    );
    assert!(station.ok(&["memory", "list"]).contains("stopped 3 (allowed 2)"));
    agent.session = "three";
    assert!(
        agent.refuses("git stash") && station.run(&["allow"]).code == Some(0) && !agent.refuses("git stash")
    );
}

#[test]
fn only_the_operator_keeps_and_allows() {
    let mut station = Station::new();
    station.add_fact("Use bun.", &["--never-run", "yarn"]);
    let agent = station.session_in(&station.home);
    let refusal = agent.call("Bash", json!({"command": "yarn"})).unwrap();
    for fields in [
        json!({"prompt": "automap allow", "agent_id": "a"}),
        json!({"prompt": refusal}),
        json!({"prompt": "try automap keep Moor here."}),
    ] {
        assert_eq!(shown(&agent.send("UserPromptSubmit", fields)), "");
    }
    station.set("CLAUDECODE", "1");
    station.set("CLAUDE_CODE_ENTRYPOINT", "sdk-cli");
    let agent = station.session_in(&station.home);
    agent.prompt("automap keep Moor here.");
    agent.prompt("automap allow");
    assert_eq!([&["allow"][..], &["keep", "Moor here."]].map(|words| station.run(words).code), [Some(1); 2]);
    assert!(agent.refuses("yarn") && column(&station.json(&["memory", "list"]), "title") == ["Use bun."]);
}

#[test]
fn waiting_cards_are_mentioned_once_a_day_and_a_resumed_context_gets_only_news() {
    let (station, _) = Station::with_correction();
    station.add_fact("Depths are in metres.", &[]);
    let agent = station.session_in(&station.home);
    assert_eq!(
        [(); 2].map(|()| shown(&agent.send("SessionStart", json!({}))).contains("1 card")),
        [true, false]
    );
    assert!(station.ok(&["status", "--line"]).contains("1 card"));
    station.add_fact("The office shuts at noon.", &[]);
    let resumed = agent.start("resume");
    assert!(
        resumed.contains("noon") && !resumed.contains("metres") && agent.start("compact").contains("metres")
    );
}

#[test]
fn a_keep_that_is_sent_twice_gets_the_same_answer_and_makes_one_fact() {
    let station = Station::new();
    let agent = station.session_in(&station.project("tides"));
    agent.prompt("No, never run `git stash` here.");
    let [first, second] = [(); 2].map(|()| agent.send("UserPromptSubmit", json!({"prompt": "automap keep"})));
    assert!(first.to_string().contains("Kept in tides") && first == second, "{first} {second}");
    assert_eq!(station.files_in("MEMORY/ledger").len(), 1);
}
