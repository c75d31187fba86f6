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
