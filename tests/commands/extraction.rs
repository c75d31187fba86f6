//! `extract`, and the attribution of documents.

use serde_json::{Value, json};

use crate::support::*;

fn extract(station: &Station, path: &str, bytes: impl AsRef<[u8]>) -> Value {
    station.write(path, bytes);
    station.json(&["extract", path])
}

#[test]
fn each_form_is_found_once_and_its_look_alike_is_not() {
    let station = Station::empty();
    let cases: [(&str, &str, &[&str]); 16] = [
        (
            "CORRECTION_Fees.md",
            "# CORRECTION: fees are yearly\n\n## 1. What happened\nI was wrong.\n\n## 2. Why\nI misread the form.\n",
            &["correction"],
        ),
        (
            "CORRECTIONS_Fees.md",
            "# CORRECTIONS\n\n## 1. Fees\nThey are yearly.\n\n## 2. Keys\nThe office holds them.\n\n## Summary\nTwo in all, both mine.\n",
            &["correction", "correction"],
        ),
        ("CANDIDATE/CANONICAL_Fees.md", "# CANONICAL: fees are yearly\n\nFees are paid once a year.\n", &[]),
        (
            "0003-fees.md",
            "# 3. Fees\n\n## Status\n\nAccepted\n\n## Context\n\nCash.\n\n## Decision\n\nFees are paid once a year.\n",
            &["decision"],
        ),
        (
            "a.md",
            "# Day\n\n| Wrong | Right |\n|---|---|\n| Gate shuts at six | It shuts at eight |\n",
            &["correction"],
        ),
        (
            "a.md",
            "# Day\n\nI told Ines the gate shuts at six. It doesn't. It shuts at eight.\n",
            &["correction"],
        ),
        ("a.md", "# Day\n\nCRANE RULE: never lift over the pontoon.\n", &["decision"]),
        (
            "a.md",
            "# Day\n\n## Key decisions\n• Fuel is sold by the litre\n• See RELAY/DECISION_004.md\n",
            &["decision"],
        ),
        ("a.md", "# Day\n\nInes decided that the slipway closes in January.\n", &["decision"]),
        (
            "a.md",
            "# Day\n\nShould the slipway close in January from now on?\n\nMaybe we could sell ice going forward.\n",
            &[],
        ),
        (
            "a.md",
            "# Day\n\nCorrections: 3 this week.\n\nFixed the colour correction, per Decision 011. The count is correct.\n",
            &[],
        ),
        ("TEMPLATE.md", "# Template\n\n## Decisions\n- Write here what was chosen and why\n", &[]),
        (
            "a.md",
            "# Day\n\nContext is at 151k of 200k tokens.\n\nThe session was compacted at noon.\n",
            &["compression", "compression"],
        ),
        (
            "a.md",
            "# Day\n\nDisk at 91%. Buffer: 20%.\n\nWhen context passes 70%, write a handoff.\n\nThe archive was compressed.\n",
            &[],
        ),
        ("handoff-20260301.md", "# Handoff\n\nThe crane is mended.\n", &["phase"]),
        (
            "a.md",
            "# Plan\n\n## Phase 2: dredging\n\nIt starts in May.\n\n```\nDecision: this is code\n```\n",
            &[],
        ),
    ];
    for (path, text, kinds) in cases {
        assert_eq!(column(&extract(&station, path, text), "kind"), kinds, "{text}");
    }
    assert!(!station.home.join(".local").exists(), "it needs no state");
}

#[test]
fn a_correction_says_what_was_wrong_and_what_is_right() {
    let station = Station::empty();
    let signal =
        &extract(&station, "a.md", "I said the gate shuts at six. It doesn't: it shuts at eight.\n")[0];
    assert_eq!(
        [&signal["wrong"], &signal["right"], &signal["title"]],
        ["the gate shuts at six", "it shuts at eight", "it shuts at eight (not: the gate shuts at six)"]
    );
    let signal = &extract(
        &station,
        "CORRECTION_a.md",
        CORRECTION.replace("PIER\n", "PIER\n**Supersedes:** `RELAY/old.md`\n"),
    )[0];
    assert_eq!(
        [&signal["wrong"], &signal["right"], &signal["supersedes"]],
        ["oldpier", "newquay", "RELAY/old.md"]
    );
}

#[test]
fn however_a_file_was_saved_it_gives_the_same_signals() {
    let station = Station::empty();
    let clean = "# DAILY — 031226\n# From: ◈ Heron (Opus) | DESK\n\n## Decisions\n- The café’s moorings — all six — stay free.\n";
    let gist = |signals: Value| {
        items(&signals)
            .iter()
            .map(|it| json!([it["kind"], text(&it["title"]).to_lowercase(), it["crew"], it["date"]]))
            .collect::<Vec<_>>()
    };
    let expected = gist(extract(&station, "a.md", clean));
    assert_eq!(
        expected,
        [json!(["decision", "the café’s moorings — all six — stay free", "Heron", "2026-03-12"])]
    );
    let saved = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        clean.to_uppercase().into_bytes(),
        clean.to_lowercase().into_bytes(),
        clean.replace("- ", "• ").replace("031226", "12 March 2026").into_bytes(),
        format!("\n\n==========\nHARBOUR OFFICE\n==========\n\n{clean}").into_bytes(),
    ];
    for bytes in saved {
        assert_eq!(gist(extract(&station, "a.md", &bytes)), expected, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn users_add_and_switch_off_rules_and_explain_says_why() {
    let station = Station::empty();
    let text = "# 日誌\n\n今後は必ず二人で作業する。\n\nDecision: berth 1 is closed.\n\nMaybe from now on we sell ice.\n";
    station.configure("[rules]\noff = ['decision.label']\n[[rules.rule]]\nid = 'japanese'\nkind = 'decision'\nphrases = ['今後は']");
    assert_eq!(column(&extract(&station, "a.md", text), "rule"), ["japanese"]);
    let explained = station.ok(&["extract", "--explain", "a.md"]);
    assert!(
        explained.contains("a.md:3  PASS")
            && explained.contains("+0.70 decision.onward, -60% doubt.hedge")
            && explained.contains("no rule matched"),
        "{explained}"
    );
    station.configure("[rules]\noff = ['nonesuch']");
    assert!(station.run(&["extract", "a.md"]).stderr.contains("`nonesuch`, which is not a rule"));
}

#[test]
fn one_bad_file_is_reported_and_the_rest_are_read() {
    let station = Station::empty();
    station.write("a.md", decision(1));
    station.write("b.png", b"\x89PNG\0\0\0\x01\xff\xfe");
    let run = station.run(&["extract", "missing.md", "b.png", "a.md"]);
    assert!(
        run.code == Some(1)
            && run.stderr.contains("missing.md")
            && run.stderr.contains("binary")
            && run.stdout.contains("berth 1"),
        "{run:?}"
    );
}

#[test]
fn documents_are_attributed_by_header_name_and_commit() {
    let station = Station::new();
    station.commit(
        "MAIL/1.md",
        "# Hello\n**From:** Heron (Opus) · DESK\n**To:** Otter, Tern\n**Filed:** Apr 3, 2026\n\nHello.\n",
    );
    station.commit(
        "MAIL/2.md",
        "---\nfrom: harbour/otter\nstation: PIER\nto: everyone\ndate: 2026-04-04\n---\n\nHello.\n",
    );
    station.commit("MAIL/PIER_OTTER_TO_HERON_040526.md", "Hello.\n");
    station.write("RELAY/Notes_040626.md", "Hello.\n");
    station.git(&["add", "."]);
    station.git(&["commit", "--quiet", "--message", "Notes | Heron DESK 040626"]);
    let documents = station.json(&["documents"]);
    let found: Vec<Value> =
        items(&documents).iter().map(|it| json!([it["crew"], it["station"], it["date"], it["to"]])).collect();
    let expected = json!([
        ["Heron", "DESK", "2026-04-03", ["Otter", "Tern"]],
        ["Otter", "PIER", "2026-04-04", ["ALL"]],
        ["Otter", "PIER", "2026-04-05", ["Heron"]],
        ["Heron", "DESK", "2026-04-06", []]
    ]);
    assert_eq!(json!(found), expected);
}

#[test]
fn a_users_rules_are_tested_on_their_examples() {
    let station = Station::empty();
    let rule = "id = 'german'\nkind = 'decision'\nphrases = ['ab sofort']\nmust_match = ['Ab sofort gilt Tempo 5.']\n";
    station.configure(&format!("[[rules.rule]]\n{rule}"));
    assert_eq!(station.json(&["rules", "test"])["incomplete"], json!(["german"]));
    station.configure("");
    station
        .write("pack.toml", format!("[[rule]]\n{rule}must_not_match = ['Nicht ab sofort.', 'Ab morgen.']"));
    let run = station.run(&["rules", "test", "pack.toml"]);
    assert!(
        run.code == Some(1) && run.stdout.starts_with("german must not match, and does: Nicht ab sofort.\n"),
        "{run:?}"
    );
}

#[test]
fn the_fact_of_a_reported_correction_is_its_right_half() {
    let station = Station::new();
    station.commit(
        "LOG/watch.md",
        "# Watch\n\nI said the lock opens at six. She corrected: it opens two hours before high water.\n",
    );
    station.promote(&station.card("high water"), &[]);
    let story = station.story("Heron");
    assert!(story.contains("(correction) it opens two hours before high water"), "{story}");
}
