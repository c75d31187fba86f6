//! The queue: grouping, filters, rank and expiry.

use crate::support::*;

#[test]
fn restatements_gather_and_a_verdict_covers_later_ones() {
    let station = Station::new();
    station.commit("LOG/1.md", decision(1));
    station.commit("LOG/2.md", decision(2));
    station
        .commit("MAIL/1.md", letter("Heron", "ALL", "From now on berth 1 is always kept for the lifeboat!"));
    let id = station.card("berth 1 ");
    assert_eq!(station.cards()[0]["sightings"], 2, "what recurs ranks first");
    station.ok(&["reject", &id]);
    station
        .commit("MAIL/2.md", letter("Otter", "ALL", "Rule: berth 1 must be kept for the lifeboat, as ever."));
    assert_eq!(column(&station.json(&["list"]), "title"), ["berth 2 is kept for the lifeboat"]);
}

#[test]
fn filters_pick_cards_for_list_and_for_bulk_verdicts() {
    let (station, _) = Station::with_correction();
    station.commit(
        "MAIL/1.md",
        letter("Heron", "ALL", "Decision: berth 1 is closed.\n\nFrom now on the crane needs two people."),
    );
    let count = |filter: &[&str]| items(&station.json(&[&["list"], filter].concat())).len();
    assert_eq!(
        [
            count(&["--kind", "decision"]),
            count(&["--crew", "otter"]),
            count(&["--min-confidence", "0.8"]),
            count(&["--before", "1d"]),
            count(&["--since", "1d"])
        ],
        [2, 1, 2, 0, 3]
    );

    assert_eq!(station.run(&["reject", "--kind", "decision"]).code, Some(2), "nobody is there to ask");
    assert!(station.ok(&["reject", "--kind", "decision", "--dry-run"]).contains("Dry run on 2 cards"));
    assert_eq!(count(&[]), 3);
    station.ok(&["reject", "--kind", "decision", "--yes"]);
    assert_eq!((count(&["--status", "rejected"]), station.files_in("MEMORY/ledger").len()), (2, 1));
}

#[test]
fn past_verdicts_on_a_rule_move_its_cards() {
    let station = Station::new();
    (1..=4).for_each(|number| station.commit(&format!("LOG/{number}.md"), decision(number)));
    station.commit("LOG/crane.md", "# Notes\n\nInes decided that the crane needs two people.\n");
    assert_eq!(station.json(&["list"])[0]["rule"], "decision.label");
    (1..=3).for_each(|number| drop(station.ok(&["reject", &station.card(&format!("berth {number} "))])));
    assert_eq!(station.json(&["list"])[0]["rule"], "decision.ruled");
}

#[test]
fn compression_ranks_last_gathers_and_expires_and_phases_wait_for_a_setting() {
    let mut station = Station::new();
    station.commit("LOG/day.md", "# Log\n# Session: DESK_Heron_1\n\n- Session started at 09:00\n- Buffer: 72%\n- Buffer: 85%\n- From now on the crane needs two people.\n");
    assert_eq!(column(&station.cards(), "kind"), ["decision", "compression"]);
    assert_eq!(items(&station.cards()[1]["sources"]).len(), 2);
    assert!(station.ok(&["log"]).contains("phase") && station.map_file().contains("phase CONTACT"));
    station.configure("[cards]\nstage_phases = true");
    assert_eq!(items(&station.cards()).len(), 3);
    station.set("AUTOMAP_NOW", &in_days(8));
    assert_eq!(column(&station.cards(), "status"), ["staged", "expired", "expired"]);
}

#[test]
fn a_proposal_awaits_its_ruling_and_is_no_card() {
    let station = Station::new();
    let text = "# DECISION 007 — Dinghies pay half\n# Status: CANDIDATE\n\nDinghies under three metres pay half the fee.\n";
    station.commit("RELAY/DECISION_007_CANDIDATE.md", text);
    assert_eq!(station.statuses(), []);
    let awaiting = || column(&station.json(&["map"])["awaiting_ruling"], "title").join("|");
    assert_eq!(awaiting(), "Dinghies pay half");
    assert!(station.ok(&["status"]).contains("Dinghies pay half"));
    station.commit("RELAY/DECISION_007_CANONICAL_Fees.md", text.replace("CANDIDATE", "CANONICAL"));
    assert_eq!(awaiting(), "");
    assert_eq!(column(&station.cards(), "quote"), ["Dinghies under three metres pay half the fee."]);
}

#[test]
fn a_verdict_holds_when_other_rules_quote_its_place_differently() {
    let station = Station::new();
    let filler = "The harbour was busy all day long. ".repeat(20);
    station.commit(
        "LOG/1.md",
        format!(
            "# Notes\n\nFrom now on the crane needs two people. {filler}Ab sofort gilt das Kranverbot.\n"
        ),
    );
    station.ok(&["reject", &station.card("crane")]);
    station.configure("[rules]\noff = ['decision.onward']\n[[rules.rule]]\nid = 'german'\nkind = 'decision'\nphrases = ['ab sofort gilt']");
    assert_eq!(station.status(&station.card("Kranverbot")), "rejected");
}

#[test]
fn a_date_in_a_name_is_not_the_number_of_a_decision() {
    let station = Station::new();
    for (number, ruled) in
        [("2026-01-09", "2026-02-01"), ("09-01-2026", "09-02-2026"), ("12_031326", "12_040126")]
    {
        station.commit(
            &format!("RELAY/CANDIDATE_DECISION_{number}_Ice.md"),
            format!("# Sell ice {number}\n\nStatus: proposed\n"),
        );
        station
            .commit(&format!("RELAY/DECISION_{ruled}_Crane.md"), "# The crane needs two people\n\nAlways.\n");
    }
    let map = station.json(&["map"]);
    let mut open = column(&map["awaiting_ruling"], "title");
    open.sort_unstable();
    assert_eq!(open, ["Sell ice 09-01-2026", "Sell ice 2026-01-09"]);
}
