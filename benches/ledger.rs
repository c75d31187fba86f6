//! Fills a ledger. Giving thousands of verdicts one by one would take longer than all that is measured.

use cartographer_core::base::Id;
use serde_json::Value;

use crate::support::{Station, column};

/// Promotes `facts` cards, each with a guard of its own, and rejects `rejections`, each in one operation.
pub(crate) fn fill(station: &Station, facts: usize, rejections: usize) {
    let cards = station.json(&["list", "--kind", "decision"]);
    let cards = column(&cards, "id");
    let copy = |ids: &[&str], verdict: &[&str]| {
        let plan = station.json(&[verdict, &ids[..1]].concat());
        let names = station.files_in("MEMORY/ledger");
        let mut operations = names.iter().map(|name| station.read(&format!("MEMORY/ledger/{name}")));
        let pattern =
            operations.find(|operation| operation.contains(ids[0])).unwrap_or_else(|| panic!("{plan}"));
        for (number, id) in ids.iter().enumerate().skip(1) {
            let text = pattern.replace(ids[0], id).replace("dredger", &format!("dredger{number}"));
            let mut operation: Value = serde_json::from_str(&text).unwrap();
            operation["rulings"][0]["targets"][0]["place"].take();
            let text = format!("{operation:#}\n");
            station.write(
                &format!("MEMORY/ledger/20260101T000000Z-{}.json", Id::of("operation/1", &[&text])),
                text,
            );
        }
    };
    let wording =
        ["--text", "Leave the dredger alone: it silts up the channel.", "--title", "Leave the dredger alone"];
    copy(
        &cards[..facts],
        &[&["promote", "--never-run", "dredger start", "--retire", "dredger bay"], &wording[..]].concat(),
    );
    copy(&cards[facts..facts + rejections], &["reject"]);
    station.git(&["add", "MEMORY/ledger"]);
    station.git(&["commit", "--quiet", "--message", "Add verdicts"]);
    station.ok(&["scan"]);
}

/// Keeps each text as a fact with its guard records, in an operation of its own.
pub(crate) fn promote_all(station: &Station, facts: impl Iterator<Item = (String, Value)>) {
    let id = station.add_fact("Leave the dredger alone.", &[]);
    let pattern = station.read(&format!("MEMORY/ledger/{}", station.files_in("MEMORY/ledger")[0]));
    for (text, guards) in facts {
        let own = pattern
            .replace(&id, &Id::of("fact", &[&text]).to_string())
            .replace("Leave the dredger alone", text.trim_end_matches('.'));
        let mut operation: Value = serde_json::from_str(&own).unwrap();
        if guards != serde_json::json!([]) {
            operation["rulings"][0]["fact"]["guards"] = guards;
        }
        let text = format!("{operation:#}\n");
        station
            .write(&format!("MEMORY/ledger/20260101T000000Z-{}.json", Id::of("operation/1", &[&text])), text);
    }
    station.git(&["add", "MEMORY/ledger"]);
    station.git(&["commit", "--quiet", "--message", "Add verdicts"]);
}
