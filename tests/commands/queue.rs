//! What the queue opens with, how cards on one subject are settled, and how backlog is cleared.

use crate::support::*;

fn titles(station: &Station) -> Vec<String> {
    column(&station.json(&["list"]), "title").into_iter().map(str::to_owned).collect()
}

fn commit_days_ago(station: &mut Station, days: i64, path: &str, text: &str) {
    station.set("GIT_AUTHOR_DATE", &in_days(-days));
    station.commit(path, text);
}

#[test]
fn the_operators_word_a_rule_and_recency_rank_high_and_what_is_superseded_ranks_last() {
    let mut station = Station::new();
    let documents = [
        (1, "RELAY/DECISION_1_Ice.md", "# DECISION: Ice must never be sold after dark\n"),
        (
            1,
            "RELAY/DECISION_2_Fuel.md",
            "# DECISION: The fuel dock moved to the north mole\n\nSupersedes: DECISION_1_Ice.md\n",
        ),
        (200, "RELAY/DECISION_3_Flags.md", "# DECISION: Old flags were given to the school\n"),
        (1, "RELAY/DECISION_4_Ropes.md", "# DECISION: Ropes must always be coiled clockwise\n"),
        (1, "RELAY/DECISION_5_Crane.md", "# DECISION: The crane must never lift people\n\nAuthority: Ines\n"),
    ];
    documents.into_iter().for_each(|(days, path, text)| commit_days_ago(&mut station, days, path, text));
    let words = ["crane", "Ropes", "fuel", "flags", "Ice"];
    let titles = titles(&station);
    assert!(titles.iter().zip(words).all(|(title, word)| title.contains(word)), "{titles:#?}");
}

#[test]
fn one_verdict_settles_a_subject_and_one_undo_takes_it_back() {
    let mut station = Station::new();
    commit_days_ago(&mut station, 9, "LOG/1.md", "Decision: the nightly harbour backup runs at 02:00.\n");
    commit_days_ago(&mut station, 5, "LOG/2.md", "Decision: mooring invoices go out monthly.\n");
    commit_days_ago(&mut station, 2, "LOG/3.md", "Decision: run the harbour backup nightly, at 03:00.\n");
    let (old, new) = (station.card("02:00"), station.card("03:00"));
    let listed = station.ok(&["list"]);
    assert!(listed.contains("03:00 (+1 earlier)") && !listed.contains("02:00"), "{listed}");
    assert_eq!(column(&station.json(&["list"]), "id")[..2], [&new, &old], "scripts get every card");

    station.ok(&["promote", &new, "--subject"]);
    assert_eq!([station.status(&new), station.status(&old)], ["promoted", "rejected"]);
    station.ok(&["undo"]);
    assert_eq!(titles(&station).len(), 3);
    station.ok(&["reject", &old, "--subject"]);
    assert_eq!(titles(&station), ["mooring invoices go out monthly"]);
}

#[test]
fn a_long_table_neither_fills_the_first_screen_nor_outlasts_one_rejection() {
    let station = Station::new();
    station.commit("LOG/crane.md", "Decision: the crane needs two people.\n");
    let row =
        |berth: usize| format!("| Berth {berth} is let by the day | {} |\n", ["Accepted", "Open"][berth % 2]);
    let rows: String = (0..60).map(row).collect();
    station.commit("RELAY/berths.md", format!("# Berths\n\n| Decision | Status |\n|---|---|\n{rows}"));
    let listed = station.ok(&["list"]);
    assert!(listed.contains("20 of 31 cards shown; 11 remain"), "{listed}");
    assert!(listed.lines().take(2).any(|line| line.contains("crane")), "{listed}");

    station.ok(&["reject", "--source", "RELAY/*.md", "--yes"]);
    assert_eq!((titles(&station).len(), station.files_in("MEMORY/ledger").len()), (1, 1));
    station.ok(&["undo"]);
    assert_eq!(titles(&station).len(), 31);
}

#[test]
fn a_fact_from_an_entry_has_its_statement_remedy_and_reason_and_no_captions() {
    let station = Station::new();
    station.commit(
        "LOG/lessons.md",
        "# Lessons\n\n## 2026-03-02: Gauge clocks\n\n**By:** Otter\n**Lesson:** The gauges &amp; buoys keep local time.\n\
         **Why:** They were set up by the council.\n**Fix:** Convert each reading to *UTC* on import.\n",
    );
    let plan = station.json(&["promote", &station.card("Gauge clocks"), "--dry-run"]);
    let card = &plan["cards"][0];
    assert_eq!(card["title"], "Gauge clocks: The gauges & buoys keep local time");
    assert_eq!(
        card["text"],
        "Gauge clocks. The gauges & buoys keep local time. What to do: Convert each reading to UTC on import."
    );
    assert!(text(&card["publishes"]).contains("They were set up by the council."), "{card}");
}

#[test]
fn a_long_title_ends_with_a_clause() {
    let station = Station::new();
    let rule = "the pilot boat is always fuelled before the evening shift begins, whoever had it last";
    station.commit(
        "LOG/1.md",
        format!("Decision: {rule}, because {}.\n", "the night crew cannot open the pump and ".repeat(4)),
    );
    assert_eq!(titles(&station), [rule]);
}
