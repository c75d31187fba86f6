use crate::support::*;

fn library() -> Station {
    let (station, _) = Station::with_correction();
    station.commit(
        "MAIL/1.md",
        letter(
            "Heron",
            "ALL",
            "Chatter about the gauge and its host; see RELAY/CORRECTION_GaugeHost_Otter.md.",
        ),
    );
    station.commit("ENGINE/WinterMooringFees.md", "# Money\n\nBoats that stay are charged monthly.\n");
    station
}

fn paths(station: &Station, arguments: &[&str]) -> Vec<String> {
    column(&station.json(&[&["search"], arguments].concat()), "path").into_iter().map(String::from).collect()
}

#[test]
fn facts_rank_above_signals_and_signals_above_chatter() {
    let station = library();
    let fact = station.promote(&station.card("newquay"), &[]);
    assert_eq!(paths(&station, &["which host has the gauge?"]), [&fact, CORRECTION_PATH, "MAIL/1.md"]);
    let hit = &station.json(&["search", "jetty", "--type", "document"])[0];
    assert!(
        text(&hit["snippet"]).contains("jetty")
            && hit["crew"] == "Otter"
            && hit["cited_by"][0] == "MAIL/1.md",
        "{hit:#}"
    );
    assert_eq!(paths(&station, &["gauge", "--crew", "heron"]), ["MAIL/1.md"]);
    assert_eq!(paths(&station, &["gauge", "--folder", "RELAY", "--limit", "1"]), [CORRECTION_PATH]);
}

#[test]
fn stems_and_file_names_match_and_punctuation_is_no_syntax() {
    let station = library();
    for query in ["charging", "moorings", "fee:* AND (\"boat", "^~[winter]!", "--charge -5"] {
        assert_eq!(paths(&station, &[query]), ["ENGINE/WinterMooringFees.md"], "{query}");
    }
    assert_eq!(paths(&station, &["?!"]).len(), 0);
}

#[test]
fn the_index_follows_the_bridge_and_mends_itself() {
    let station = library();
    assert_eq!(paths(&station, &["monthly"]).len(), 1);
    station.commit("ENGINE/WinterMooringFees.md", "# Money\n\nBoats that stay are charged weekly.\n");
    assert_eq!((paths(&station, &["monthly"]).len(), paths(&station, &["weekly"]).len()), (0, 1));
    for entry in std::fs::read_dir(station.state().join("search")).unwrap().map(|entry| entry.unwrap().path())
    {
        if entry.extension().is_some_and(|extension| extension == "idx" || extension == "term") {
            std::fs::write(entry, "damaged").unwrap();
        }
    }
    assert_eq!(paths(&station, &["weekly"]).len(), 1);
    assert!(
        station.ok(&["status"]).contains("search 3 of 3")
            && station.map_file().contains("Search index: 3 of 3")
    );
}

#[cfg(feature = "semantic")]
#[test]
fn the_real_model_finds_a_paraphrase_that_shares_no_word() {
    let mut station = library();
    // The model's cache outlives the test, and a mirror or proxy is named by these.
    station.set("HF_HOME", concat!(env!("CARGO_TARGET_TMPDIR"), "/models"));
    let is_for_hub = |name: &str| {
        name.starts_with("HF_HUB_")
            || name.starts_with("SSL_CERT")
            || name.to_lowercase().ends_with("_proxy")
            || name == "HF_ENDPOINT"
    };
    std::env::vars()
        .filter(|(name, _)| is_for_hub(name))
        .for_each(|(name, value)| station.set(&name, &value));
    station.set("AUTOMAP__SEARCH__MODEL", "sentence-transformers/all-MiniLM-L6-v2");
    let scanned = station.ok(&["scan"]);
    assert!(scanned.contains("semantic 3 of 3"), "{scanned}");
    assert_eq!(paths(&station, &["cost of keeping a yacht here"])[0], "ENGINE/WinterMooringFees.md");
    station.set("AUTOMAP__SEARCH__MODEL", "/nowhere");
    assert!(station.ok(&["scan"]).contains("cannot load the model"));
    assert_eq!(paths(&station, &["monthly"]).len(), 1);
}

#[test]
fn one_passage_with_all_the_words_beats_a_file_that_has_them_apart() {
    let station = Station::new();
    let filler = "The tide came in and went out, and the gulls kept to the roof.\n".repeat(30);
    let apart = ["winch", "grease", "bearing"]
        .map(|word| format!("## Day\n\nThe {word}, the {word}.\n{filler}"))
        .concat();
    station.commit("LOG/apart.md", apart);
    station.commit(
        "LOG/together.md",
        format!("{filler}{filler}\n## Upkeep\n\nWe grease the winch bearing.\n\n## Later\n{filler}{filler}"),
    );
    assert_eq!(paths(&station, &["grease for the winch bearing"]), ["LOG/together.md", "LOG/apart.md"]);
    station.commit("LOG/code.md", "We call purgeStaleBerths at night.\n");
    assert_eq!(paths(&station, &["stale berth"]), ["LOG/code.md"]);
}

#[test]
fn the_current_statement_comes_before_the_one_that_it_superseded() {
    for link in ["[the old rule](0003-ferry-tickets.md)", "ADR-3"] {
        let station = Station::new();
        station.commit(
            "RELAY/0003-ferry-tickets.md",
            "# Ferry tickets on paper\n\nFerry tickets are paper tickets.\n",
        );
        station.commit(
            "RELAY/0009-passes.md",
            format!("# Passes\n\n**Supersedes:** {link}\n\nThe ferry takes a card.\n"),
        );
        let hits = station.json(&["search", "paper ferry tickets"]);
        assert_eq!(column(&hits, "path"), ["RELAY/0009-passes.md", "RELAY/0003-ferry-tickets.md"]);
        assert_eq!(hits[1]["superseded_by"][0], "RELAY/0009-passes.md");
    }
}

#[test]
fn a_korean_noun_is_found_whatever_particle_it_has() {
    let station = Station::new();
    station.commit("LOG/1.md", "등대에서는 밤마다 API를 점검합니다.\n");
    station.commit("LOG/2.md", "배가 부두에 들어옵니다.\n");
    for (query, path) in [
        ("등대", "LOG/1.md"),
        ("등대를", "LOG/1.md"),
        ("api", "LOG/1.md"),
        ("배", "LOG/2.md"),
        ("부두는", "LOG/2.md"),
    ] {
        assert_eq!(paths(&station, &[query]), [path], "{query}");
    }
    assert_eq!(paths(&station, &["창고에서는"]).len(), 0);
}

#[test]
fn a_large_first_scan_leaves_the_index_to_the_first_search_and_says_so() {
    let station = Station::with_history(1010, 0);
    station.ok(&["scan"]);
    assert!(station.map_file().contains("The search index is behind"));
    assert_eq!(paths(&station, &["berth 1005"])[0], "LOG/1005.md");
    assert!(station.ok(&["scan"]).contains("search 1010 of 1010"));
}
