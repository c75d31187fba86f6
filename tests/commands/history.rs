//! One signal, one card, whatever git does to it.

use crate::support::*;

#[test]
fn a_rename_a_copy_new_line_ends_an_edit_and_an_amend_make_no_second_card() {
    let (station, id) = Station::with_correction();
    let expected = [(id.clone(), "staged".to_owned())];
    station.git(&["mv", CORRECTION_PATH, "RELAY/CORRECTION_Moved.md"]);
    station.git(&["commit", "--quiet", "--message", "Move"]);
    station.commit("MAIL/CORRECTION_Copy.md", CORRECTION.replace('\n', "\r\n"));
    station.commit(
        "RELAY/CORRECTION_Moved.md",
        CORRECTION.replace(
            "The gauge reports",
            "Read this before you touch any of the upload scripts, please.\n\nThe gauge reports",
        ) + "\nMore.\n",
    );
    assert_eq!(station.statuses(), expected);
    station.git(&["commit", "--quiet", "--amend", "--message", "Reworded"]);
    assert_eq!(station.statuses(), expected);
    assert_eq!(station.cards()[0]["source_gone"], false);
}

#[test]
fn after_a_rebase_and_a_gc_the_card_cites_the_commit_that_exists() {
    let station = Station::new();
    station.commit("ENGINE/a.md", "a");
    station.git(&["switch", "--quiet", "--create", "topic"]);
    station.commit("LOG/1.md", decision(1));
    let id = station.card("berth 1 ");
    station.git(&["switch", "--quiet", "main"]);
    station.commit("ENGINE/b.md", "b");
    station.git(&["rebase", "--quiet", "main", "topic"]);
    station.git(&["reflog", "expire", "--expire=now", "--all"]);
    station.git(&["gc", "--quiet", "--prune=now"]);
    let card = &station.json(&["show", &id])[0];
    assert_eq!(column(&card["sources"], "commit"), [station.git(&["rev-parse", "HEAD"])]);
}

#[test]
fn an_overwritten_signal_is_found_and_its_source_is_gone_until_it_is_back() {
    let station = Station::new();
    station.commit("STATUS/now.md", decision(1));
    let first = station.git(&["rev-parse", "HEAD"]);
    station.commit("STATUS/now.md", "# Notes\n\nAll quiet.\n");
    let id = station.card("berth 1 ");
    assert!(
        station
            .ok(&["show", &id])
            .contains(&format!("STATUS/now.md:3 @ {} (the source is gone)", &first[..7]))
    );
    station.git(&["switch", "--quiet", "--detach", &first]);
    assert_eq!(station.cards()[0]["source_gone"], false);
}

#[test]
fn merges_commit_messages_and_any_letter_case_are_read() {
    let station = Station::new();
    station.commit("log/1.md", decision(1));
    station.git(&["switch", "--quiet", "--create", "topic"]);
    station.commit("Mail/deep/2.txt", decision(2));
    station.git(&["switch", "--quiet", "main"]);
    station.commit("src/3.md", decision(3));
    station.git(&[
        "merge",
        "--quiet",
        "topic",
        "--message",
        "Decision: berth 4 is closed for good | Heron DESK 041226",
    ]);
    let cards = station.cards();
    assert_eq!(items(&cards).len(), 3, "{cards:#}");
    let from_message = &station.json(&["show", &station.card("berth 4")])[0];
    assert_eq!(
        [&from_message["crew"], &from_message["station"], &from_message["quote"]],
        ["Heron", "DESK", "Decision: berth 4 is closed for good"]
    );
}

#[test]
fn linked_shallow_bare_partial_and_split_repositories_work() {
    let station = Station::new();
    station.commit("LOG/1.md", decision(0));
    station.commit("LOG/1.md", decision(1));
    station.git(&["config", "uploadpack.allowFilter", "true"]);
    station.git(&["update-index", "--split-index"]);
    let url = format!("file://{}", station.bridge.display());
    station.git(&["worktree", "add", "--quiet", "../linked"]);
    station.git(&["clone", "--quiet", "--depth=1", &url, "../shallow"]);
    station.git(&["clone", "--quiet", "--bare", &url, "../bare"]);
    station.git(&["clone", "--quiet", "--filter=blob:none", &url, "../partial"]);
    for (bridge, cards, note) in [
        (".", 2, ""),
        ("../linked", 2, ""),
        ("../shallow", 1, "shallow"),
        ("../bare", 2, "bare"),
        ("../partial", 1, "partial"),
    ] {
        assert!(station.ok(&["scan", "--bridge", bridge]).contains(note), "{bridge}");
        let listed = station.json(&["list", "--all", "--bridge", bridge]);
        assert_eq!(items(&listed).len(), cards, "{bridge}");
        station.ok(&["promote", "--match", "berth 1 ", "--yes", "--bridge", bridge]);
        assert_eq!(items(&station.json(&["memory", "list", "--bridge", bridge])).len(), 1, "{bridge}");
        assert_eq!(station.json(&["map", "--bridge", bridge])["alerts"], serde_json::json!([]), "{bridge}");
    }
    station.git(&["-C", "../shallow", "fetch", "--quiet", "--unshallow"]);
    assert_eq!(items(&station.json(&["list", "--all", "--bridge", "../shallow"])).len(), 2);
}

#[test]
fn a_partial_clone_of_an_older_git_is_read_as_far_as_it_goes_and_then_in_full() {
    let (remote, [desk]) = Station::fleet(["DESK"]);
    (0..2).for_each(|number| desk.commit("LOG/1.md", decision(number)));
    desk.git(&["push", "--quiet"]);
    remote.git(&["-C", "../remote.git", "config", "uploadpack.allowFilter", "true"]);
    let partial = Station::empty();
    partial.git(&[
        "clone",
        "--quiet",
        "--filter=blob:none",
        &desk.git(&["remote", "get-url", "origin"]),
        ".",
    ]);
    partial.git(&["config", "extensions.partialClone", "origin"]);
    partial.git(&["config", "--unset", "remote.origin.promisor"]);
    let report = partial.ok(&["scan"]);
    assert!(
        report.contains("1 card")
            && report.contains("1 git object missing")
            && report.contains(&desk.git(&["rev-parse", "--short=7", "HEAD~"])),
        "{report}"
    );
    partial.git(&report.split('`').nth(1).unwrap().split(' ').skip(1).collect::<Vec<_>>());
    let report = partial.ok(&["scan"]);
    assert!(report.contains("2 cards") && !report.contains("partial"), "{report}");
}

#[test]
fn the_fetch_takes_the_upstream_branch_and_no_other_that_begins_alike() {
    let (_remote, [desk, pier]) = Station::fleet(["DESK", "PIER"]);
    desk.configure("[sync]\nbranches = ['absent']");
    pier.commit("LOG/1.md", decision(1));
    pier.git(&["push", "--quiet"]);
    pier.commit("LOG/2.md", decision(2));
    pier.git(&["push", "--quiet", "origin", "HEAD:maintenance"]);
    assert!(
        desk.ok(&["scan"]).contains("1 card") && desk.json(&["map"])["bridge"]["remote"]["offline"].is_null()
    );
    assert_eq!(
        desk.git(&["for-each-ref", "--format=%(refname)", "refs/automap"]),
        "refs/automap/from/origin/heads/main"
    );
}

#[test]
fn a_journal_of_any_layout_and_order_gives_each_entry_one_card_at_its_line() {
    let layouts = [
        ("# Journal\n\n## Log\n\n", "- TEXT\n"),
        (
            "# Journal\n\nKept by the office.\n\n",
            "2026-03-12T10:00:00Z The office met and went through the list. TEXT\n",
        ),
        ("# Journal\n\n| When | Note |\n|---|---|\n", "| today | TEXT |\n"),
        ("# Journal\n\n", "## Entry\n\nTEXT\n\n"),
    ];
    for ((head, entry), is_newest_first) in
        layouts.into_iter().flat_map(|layout| [(layout, false), (layout, true)])
    {
        let station = Station::new();
        station.add_fact("The gauge host is newquay.", &["--retire", "oldpier"]);
        let mut entries =
            entry.replace("TEXT", "Checked the moorings and found nothing to report.").repeat(400);
        let texts = [
            "",
            "From now on the crane needs two people.",
            "A quiet day.",
            "We decided to close berth 7.",
            "Logged in to oldpier.",
            "More quiet.",
        ];
        for text in texts.map(|text| entry.replace("TEXT", text)) {
            entries.insert_str(if is_newest_first { 0 } else { entries.len() }, &text);
            station.commit("LOG/journal.md", format!("{head}{entries}"));
        }
        let (cards, whole) = (station.json(&["list"]), station.json(&["extract", "LOG/journal.md"]));
        let [found, expected] =
            [&cards, &whole].map(|list| std::collections::BTreeSet::from_iter(column(list, "quote")));
        assert!(found == expected && found.len() == 2, "{entry} {is_newest_first}: {found:?} {expected:?}");
        let line_at = |commit: &str, line: usize| {
            station
                .git(&["show", &format!("{commit}:LOG/journal.md")])
                .lines()
                .nth(line - 1)
                .unwrap()
                .to_owned()
        };
        for (card, source) in items(&cards).iter().map(|card| (card, &card["sources"][0])) {
            assert!(
                line_at(text(&source["commit"]), source["lines"][0].as_u64().unwrap() as usize)
                    .contains(text(&card["quote"]))
                    && source["gone"] == false,
                "{card}"
            );
        }
        let alert = station.alerts("relapse").remove(0);
        let line = alert.split("journal.md:").nth(1).unwrap().split('.').next().unwrap().parse().unwrap();
        assert!(line_at("HEAD~", line).contains("oldpier"), "{alert}");
    }
}

#[test]
fn a_commit_that_takes_several_steps_is_read_whole_with_its_moves() {
    let station = Station::new();
    let mut import = Import::start(&station);
    import.begin_commit(1_700_000_000, "Import");
    (0..1500).for_each(|number| import.file(&format!("LOG/old/{number}.md"), &decision(number)));
    import.finish();
    station.git(&["reset", "--quiet", "--hard"]);
    station.git(&["mv", "LOG/old", "LOG/new"]);
    station.git(&["commit", "--quiet", "--message", "Move"]);
    let cards = station.json(&["list"]);
    assert!(
        items(&cards).len() == 1500
            && items(&cards).iter().all(|card| text(&card["sources"][0]["path"]).starts_with("LOG/new/"))
    );
}

#[test]
fn a_sha256_repository_is_refused_with_the_remedy() {
    let station = Station::empty();
    station.git(&["init", "--quiet", "--object-format=sha256"]);
    let run = station.run(&["list"]);
    assert!(run.code == Some(1) && run.stderr.contains("--object-format=sha1"), "{run:?}");
}

#[test]
fn a_journal_read_by_its_tail_gives_the_cards_of_the_whole() {
    let station = Station::new();
    let mut journal = format!(
        "# Journal\n\n## Early\n\n{}",
        "- Checked the moorings and found nothing to report.\n".repeat(400)
    );
    let entries = [
        "\n## Decisions\n\n",
        "- Fuel is sold by the litre only.\n",
        "- Dinghies pay half the fee.\n",
        "\n## Later\n\nWrong: the quay is public\n",
        "Right: the quay is private\n",
        "\nA quiet evening.\n",
    ];
    station.commit("LOG/journal.md", &journal);
    for entry in entries {
        journal.push_str(entry);
        station.commit("LOG/journal.md", &journal);
    }
    let cards = station.cards();
    let whole = station.json(&["extract", "LOG/journal.md"]);
    let mut found: Vec<_> = items(&cards)
        .iter()
        .map(|card| (card["sources"][0]["lines"].to_string(), card["quote"].clone()))
        .collect();
    found.sort_by(|a, b| a.0.cmp(&b.0));
    assert_eq!(
        found,
        items(&whole)
            .iter()
            .map(|signal| (signal["lines"].to_string(), signal["quote"].clone()))
            .collect::<Vec<_>>()
    );
    assert_eq!(found.len(), 3);
}

#[test]
fn scanning_commit_by_commit_equals_scanning_at_once() {
    for seed in 0..3 {
        let station = Station::new();
        let mut random = fastrand::Rng::with_seed(seed);
        for step in 0..25 {
            let path = format!("LOG/{}.md", random.usize(..4));
            let number = random.usize(..8);
            let text = match random.usize(..4) {
                0 => format!(
                    "{}\nReminder, from now on berth {number} is kept for the lifeboat.\n",
                    station.read(&path)
                ),
                1 => format!("Nothing at step {step}.\n"),
                _ => format!("{}\nStep {step}.\n", decision(number)),
            };
            station.commit(&path, text);
            station.ok(&["list"]);
        }
        assert_eq!(
            station.cards(),
            station.json(&["list", "--all", "--state-dir", "../at-once"]),
            "seed {seed}"
        );
    }
}

#[test]
fn a_tracked_map_is_left_alone_and_drawn_beside() {
    let station = Station::new();
    station.commit("STATUS/AUTOMAP.md", "somebody's map\n");
    assert!(station.ok(&["scan"]).contains("drawn as STATUS/AUTOMAP.local.md"));
    assert!(station.read("STATUS/AUTOMAP.local.md").starts_with("# Fleet map"));
    assert_eq!(station.git(&["status", "--porcelain"]), "");
}

#[test]
fn the_map_stays_under_200_lines() {
    let station = Station::new();
    for number in 0..40_u8 {
        let name = format!("Crew{}{}", char::from(b'a' + number / 26), char::from(b'a' + number % 26));
        let handoff = format!(
            "# SHEET\n# From: ◈ {name} (Opus) | ST{number}\n\n## WAKE LINE\nCarry on.\n\n## Open items\n- See RELAY/missing{number}.md\n\n{}",
            decision(number.into())
        );
        station.write(&format!("WAKE/SHEET_{number}.md"), handoff);
        station.write(
            &format!("MAIL/{number}.md"),
            letter(&name, "ALL", "Hello.").replace("DESK", &format!("ST{number}")),
        );
        station
            .write(&format!("RELAY/DECISION_{number}_CANDIDATE.md"), "# DECISION — CANDIDATE\n\nAn idea.\n");
    }
    station.git(&["add", "."]);
    station.git(&["commit", "--quiet", "--message", "Import"]);
    assert_eq!(items(&station.json(&["map"])["crew"]).len(), 40);
    assert!(station.map_file().lines().count() < 200, "{}", station.map_file());
}

#[test]
fn in_a_long_walk_two_names_that_are_shown_alike_both_give_their_cards() {
    let station = Station::with_history(20, 0);
    station.write("RELAY/a\tb.md", decision(100));
    station.write("RELAY/a b.md", decision(101));
    station.git(&["add", "."]);
    station.git(&["commit", "--quiet", "--message", "Add both"]);
    assert_eq!(station.statuses().len(), 22);
}
