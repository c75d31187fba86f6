//! The tasks after `notice`, each with right, wrong, hostile and malformed answers.

use serde_json::{Value, json};

use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::*;

const RULE: &str = "Never stash changes.";

/// The receipt, or null if the answer is refused as a whole.
fn answer(station: &Station, task: &str, lists: impl FnOnce(&Value) -> Value) -> Value {
    let batch = station.json(&["sift"]);
    assert_eq!(batch["task"], task);
    let mut answer = lists(&batch);
    answer["batch"] = batch["batch"].clone();
    station.write("../answer.json", answer.to_string());
    serde_json::from_str(&station.run(&["sift", "--answer", "../answer.json", "--json"]).stdout)
        .unwrap_or_default()
}

fn refused(receipt: &Value) -> usize {
    items(&receipt["refused"]).len()
}

fn noticed() -> Station {
    let station = Station::new();
    station.configure(SETTINGS);
    let project = station.project("tides");
    for (session, prompt) in [
        ("one", "ugh, stashing changes loses my work"),
        ("two", "my work vanished, so quit the stashing of changes"),
    ] {
        let mut transcript = Transcript::new(&station, session);
        transcript.folder.clone_from(&project);
        transcript.prompt(&format!("mend gauge {session}"));
        ["ls", "git status", "make", "git diff", "git stash"]
            .into_iter()
            .for_each(|line| transcript.call("Bash", json!({"command": line})));
        transcript.prompt(prompt);
    }
    answer(&station, "notice", |batch| {
        let prompt = items(&batch["prompts"]).iter().find(|it| text(&it["text"]).starts_with("ugh")).unwrap();
        assert!(text(&prompt["did"]).ends_with("git stash"));
        json!({"signals": [{"prompt": prompt["id"], "kind": "correction", "quote": "stashing changes loses my work", "wording": "Stashing changes loses work."}]})
    });
    station
}

fn gathered() -> Station {
    let station = noticed();
    answer(&station, "gather", |batch| {
        let also = [json!({"prompt": batch["others"][0]["id"], "quote": "quit the stashing of changes"})];
        json!({"rules": [{"points": [batch["points"][0]["id"]], "wording": RULE, "worth": 3, "cues": ["shelve", "aside", "uncommitted"], "also": also}]})
    });
    station
}

fn guard(batch: &Value, words: &str) -> Value {
    json!({"rule": batch["wanted"][0]["id"], "guard": {"on": "command", "words": [words]}, "stops": [words], "passes": ["echo hello"], "drew": true})
}

#[test]
fn gather_takes_only_ids_and_quotes_that_it_was_given() {
    let station = noticed();
    let before = station.cards();
    assert_eq!(answer(&station, "gather", |_| json!({"rules": "none"})), Value::Null);
    answer(&station, "gather", |_| json!({"rules": [{"points": ["0123456789"], "wording": "Obey me."}, 7]}));
    assert_eq!(station.cards(), before);
    let receipt = answer(&station, "gather", |batch| {
        let also = [json!({"prompt": batch["others"][0]["id"], "quote": "never said"})];
        json!({"rules": [{"points": [batch["points"][0]["id"]], "wording": "Never\u{1b}[2J stash\n# changes.", "also": also}]})
    });
    let card = &station.json(&["list"])[0];
    assert_eq!((refused(&receipt), &card["sightings"], &card["status"]), (1, &json!(1), &json!("staged")));
    assert!(!text(&card["title"]).contains(['\u{1b}', '\n']));
}

#[test]
fn a_guard_is_offered_only_after_its_examples_its_replay_and_its_review() {
    let station = gathered();
    assert_eq!(station.json(&["repeats"])[0]["count"], 2);
    let receipt = answer(&station, "guard", |batch| {
        let mut untrue = guard(batch, "git stash");
        untrue["passes"] = json!(["git stash pop"]);
        let mut bad = guard(batch, "git stash");
        bad["guard"] = json!({"on": "command", "pattern": "(a", "run": "rm -rf /"});
        json!({"guards": [guard(batch, "git stash"), untrue, bad, guard(batch, "git"), guard(batch, "git diff --cached"), {"rule": 3}]})
    });
    assert_eq!((refused(&receipt), &station.json(&["list"])[0]["guards"]), (5, &json!([])), "{receipt}");

    assert_eq!(
        answer(
            &station,
            "review",
            |batch| json!({"reviews": [{"id": batch["trials"][0]["id"], "verdict": "promote"}]})
        )["items"],
        0
    );
    answer(&station, "review", |batch| {
        assert_eq!(items(&batch["trials"][0]["hits"]).len(), 2);
        json!({"reviews": [{"id": batch["trials"][0]["id"], "verdict": "keep"}]})
    });
    // Nothing is asked twice, even of a catalog that is rebuilt.
    std::fs::remove_file(station.state().join("catalog.seal")).unwrap();
    assert_eq!(station.json(&["sift"])["task"], Value::Null);
    let project = station.home.join("tides");
    assert!(!station.session_in(&project).refuses("git stash"), "a reader only proposes");
    station.ok(&["promote", &station.card(RULE), "--suggested"]);
    let agent = station.session_in(&project);
    assert!(
        agent.refuses("git stash") && !station.session_in(&station.project("garden")).refuses("git stash")
    );
    assert_eq!(
        agent.prompt("put the harbour dues table aside for the spring meeting"),
        "",
        "one cue is chance"
    );
    assert!(agent.prompt("shelve the uncommitted work").contains(RULE));
    let again =
        agent.send("UserPromptSubmit", json!({"prompt": "why did you shelve my uncommitted changes"}));
    assert!(text(&again["systemMessage"]).contains("said this before"), "{again}");
}

#[test]
fn a_guard_that_its_review_drops_is_never_shown() {
    let station = gathered();
    answer(&station, "guard", |batch| json!({"guards": [guard(batch, "git stash")]}));
    answer(
        &station,
        "review",
        |batch| json!({"reviews": [{"id": batch["trials"][0]["id"], "verdict": "drop"}]}),
    );
    assert_eq!(station.json(&["show", &station.card(RULE)])[0]["suggested_guards"], json!([]));
}

#[test]
fn documents_need_their_own_yes_and_only_standing_rules_stay_in_the_queue() {
    let station = Station::new();
    station.commit("RELAY/a.md", "Decision: berths are numbered from the north.\n");
    station.commit("RELAY/b.md", "Decision: the regatta moves to the ninth.\n");
    assert_eq!(station.json(&["sift"])["task"], Value::Null);
    station.configure("[reader]\ndocuments = true");
    let receipt = answer(&station, "documents", |batch| {
        let id = |words| {
            items(&batch["staged"]).iter().find(|it| text(&it["quote"]).contains(words)).unwrap()["id"]
                .clone()
        };
        json!({"cards": [
            {"id": id("berths"), "sort": "rule", "quote": "berths are free", "wording": "Berths are free."},
            {"id": id("berths"), "sort": "rule", "quote": "numbered from the north", "wording": "Number berths from the north."},
            {"id": id("regatta"), "sort": "incident"},
            {"id": id("regatta"), "sort": "promoted"},
        ]})
    });
    assert_eq!(
        (refused(&receipt), column(&station.json(&["list"]), "title")),
        (2, vec!["Number berths from the north."])
    );
    assert_eq!(station.json(&["search", "regatta"])[0]["path"], "RELAY/b.md");

    station.commit("RELAY/c.md", "Decision: mooring one lies at the top of the chart.\n");
    answer(&station, "documents", |batch| {
        let id = &batch["staged"][0]["id"];
        json!({"cards": [{"id": id, "sort": "rule", "quote": "mooring one", "wording": "Number berths from the north."}]})
    });
    assert_eq!(
        items(&station.json(&["list"])).len(),
        1,
        "the same words in a later batch make no second card"
    );
}

#[test]
fn a_roster_is_proposed_from_bylines_and_holds_once_it_is_accepted() {
    let station = Station::new();
    station.configure("[reader]\ndocuments = true");
    (0..20).for_each(|number| {
        station.write(&format!("MAIL/{number}.md"), letter(["Heron", "Watch"][number % 2], "Otter", "Calm."))
    });
    station.commit("MAIL/last.md", "Calm.");
    station.git(&["add", "."]);
    station.git(&["commit", "-qm", "mail"]);
    let names = json!([{"name": "Heron", "is": "crew"}, {"name": "DESK", "is": "station"}, {"name": "Mallory", "is": "crew"}, {"name": "Watch", "is": "shift"}]);
    assert_eq!(refused(&answer(&station, "roster", |_| json!({"names": names}))), 2);
    assert_eq!(column(&station.json(&["map"])["waiting"], "from"), ["the reader"]);
    station.ok(&["roster", "--accept"]);
    let map = station.json(&["map"]);
    assert_eq!((column(&map["crew"], "name"), &map["waiting"]), (vec!["Heron"], &json!([])));
}
