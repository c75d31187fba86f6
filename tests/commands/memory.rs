//! Permanent memory stays small and current.

use crate::support::*;

#[test]
fn the_indexes_keep_their_budget_and_compacting_drops_no_fact() {
    let station = Station::new();
    let rules = (0..60).map(|number| {
        format!(
            "Decision: berth {number} is kept for the lifeboat, {}whatever the weather.\n\n",
            "and stays clear of ropes, ".repeat(8)
        )
    });
    station.commit("LOG/1.md", rules.collect::<String>());
    station.ok(&["promote", "--all", "--yes"]);
    let check = || {
        let names = station.files_in("MEMORY/permanent");
        let (indexes, facts): (Vec<_>, Vec<_>) = names.iter().partition(|name| name.starts_with("MEMORY"));
        let pages: Vec<String> =
            indexes.iter().map(|name| station.read(&format!("MEMORY/permanent/{name}"))).collect();
        assert!(pages.iter().all(|page| page.len() <= 15_000 && page.lines().count() <= 200));
        assert!(
            pages
                .concat()
                .lines()
                .filter_map(|line| line.split_once(") — "))
                .all(|(_, hook)| hook.chars().count() <= 150)
        );
        assert!(
            names.iter().filter(|name| *name != "MEMORY.md").all(|name| pages
                .concat()
                .matches(&format!("({name})"))
                .count()
                == 1)
        );
        (indexes.len(), facts.len())
    };
    assert_eq!(check(), (2, 60));
    station.ok(&["memory", "compact"]);
    assert_eq!(check(), (1, 60));
}

#[test]
fn a_reversal_is_shown_beside_the_fact_and_superseding_forgets_it() {
    let station = Station::new();
    let old = station.add_fact("The gate is locked at 18:00 every evening.", &[]);
    let new = text(&station.json(&["add", "The gate is locked at 20:00 every evening."])["id"]).to_owned();
    assert!(station.ok(&["show", &new]).contains("likely reversal:\n  kept: The gate is locked at 18:00"));
    station.promote(&new, &["--supersedes", &old]);
    for served in
        [station.story("Heron"), station.ok(&["search", "gate"]), station.read("MEMORY/permanent/MEMORY.md")]
    {
        assert!(served.contains("20:00") && !served.contains("18:00"), "{served}");
    }
    assert!(
        station
            .ok(&["search", "gate", "--all"])
            .contains("superseded by MEMORY/permanent/the-gate-is-locked-at-20-00")
    );
    station.ok(&["undo"]);
    assert_eq!([station.status(&old), station.status(&new)], ["promoted", "staged"]);
}

#[test]
fn an_old_fact_carries_its_age_everywhere_until_it_is_confirmed() {
    let mut station = Station::new();
    let id = station.add_fact("The gate is locked at night.", &[]);
    station.add_fact("The ferry is away for repairs.", &["--expires", "30d"]);
    station.set("AUTOMAP_NOW", &in_days(100));
    let shown = || {
        station.ok(&["scan"]);
        [
            station.story("Heron"),
            station.ok(&["search", "gate"]),
            station.ok(&["memory", "list"]),
            station.ok(&["show", &id]),
            station.read("MEMORY/permanent/MEMORY.md"),
        ]
    };
    assert!(
        shown()
            .iter()
            .all(|text| text.contains("days old: verify before relying on this") && !text.contains("ferry")),
        "{:#?}",
        shown()
    );
    station.ok(&["memory", "confirm", &id]);
    assert!(shown().iter().all(|text| !text.contains("verify before")));
    station.ok(&["verify"]);
}

#[test]
fn facts_rise_with_use_and_pinned_ones_stay() {
    let station = Station::new();
    let pinned = station.add_fact("The gate is locked at night.", &["--pin"]);
    let cited = station.add_fact("The crane needs two people.", &[]);
    let idle = station.add_fact("The flag is lowered at dusk.", &[]);
    let order = || station.json(&["story", "--crew", "Heron"])["facts"].clone();
    assert_eq!(order(), serde_json::json!([pinned, idle, cited]));
    station.commit("LOG/1.md", format!("Waited for a second pair of hands, as fact {} says.\n", &cited[..8]));
    (0..10).for_each(|_| assert_eq!(order(), serde_json::json!([pinned, cited, idle])));
    assert_eq!(station.json(&["memory", "stats"])["retire"], serde_json::json!([idle]));
    station.ok(&["memory", "useful", &idle]);
    assert_eq!(station.json(&["memory", "stats"])["retire"], serde_json::json!([]));
}

#[test]
fn a_scope_limits_who_is_briefed() {
    let station = Station::new();
    station.add_fact("Sign the fuel book.", &["--for-crew", "Otter"]);
    station.add_fact("Depths are in metres.", &["--for-project", "charts"]);
    assert!(station.story("otter").contains("fuel book") && !station.story("Heron").contains("fuel book"));
    let in_project =
        |project| station.ok(&["story", "--crew", "Heron", "--project", project]).contains("metres");
    assert!(in_project("/srv/charts") && !in_project("tides"));
}

#[test]
fn files_that_were_there_before_are_sources_and_stay() {
    let station = Station::new();
    station.commit("MEMORY/permanent/MEMORY.md", decision(1));
    station.write("MEMORY/permanent/notes.md", "mine");
    station.promote(&station.card("berth"), &[]);
    assert_eq!(
        [station.read("MEMORY/permanent/MEMORY.md"), station.read("MEMORY/permanent/notes.md")],
        [decision(1), "mine".into()]
    );
    assert!(station.read("MEMORY/permanent/MEMORY.local.md").contains("berth 1"));
    station.ok(&["verify"]);
}

#[test]
fn a_fact_keeps_the_reason_that_its_document_gives() {
    for reason in ["## Why\n\nThe October hour *repeats*.", "**Rationale:** The October hour repeats."] {
        let station = Station::new();
        station.commit("RELAY/DECISION_003_Tides.md", format!("# Tides are stored in UTC\n\n## Decision\n\nEvery table is in UTC.\n\n## Scope\n\nAll.\n\n{reason}\n"));
        let id = station.card("UTC");
        assert!(
            !station
                .ok(&["promote", &id, "--dry-run", "--no-quote", "--text", "Use UTC."])
                .contains("October")
        );
        assert!(station.read(&station.promote(&id, &[])).contains("**Why:** The October hour repeats."));
    }
}

#[test]
fn the_operator_hears_which_phrases_end_with_a_fact_and_which_topic_is_undone() {
    let (station, id) = Station::with_correction();
    station.promote(&id, &["--retire", "oldpier"]);
    assert!(station.ok(&["memory", "retire", &id]).contains("It retired \"oldpier\""));
    station.ok(&["skip", "--topic", "the fax", "--until", "7d"]);
    assert!(station.ok(&["undo"]).contains("skip undone: the fax"));
}
