//! One station for a test: its own home, git identity, bridge and clock.

mod hooked;
mod import;
pub(crate) mod stand_in;
mod station;
pub(crate) mod transcript;

use serde_json::Value;

pub(crate) use import::Import;
pub(crate) use station::{Daemon, Run, Station, wait_for};

pub(crate) const CORRECTION: &str = "# CORRECTION: the gauge host is newquay, not oldpier\n\n**Filed by:** ◆ Otter (Sonnet) · PIER\n\nThe gauge reports to newquay. The machine called oldpier was sold with the old jetty.\n";
pub(crate) const CORRECTION_PATH: &str = "RELAY/CORRECTION_GaugeHost_Otter.md";

/// A document with one decision, which no other `number` restates.
pub(crate) fn decision(number: usize) -> String {
    format!("# Notes\n\nDecision: berth {number} is kept for the lifeboat.\n")
}

/// A letter from a crew member on DESK.
pub(crate) fn letter(from: &str, to: &str, body: &str) -> String {
    format!("# MAIL: a letter from {from}\n# From: ◈ {from} (Opus) | DESK\n# To: {to}\n\n{body}\n")
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

pub(crate) fn items(value: &Value) -> &Vec<Value> {
    value.as_array().unwrap_or_else(|| panic!("{value} is not an array"))
}

/// The string `field` of each item.
pub(crate) fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    items(list).iter().map(|item| text(&item[field])).collect()
}

pub(crate) fn in_days(days: i64) -> String {
    (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(24 * days)).to_string()
}

impl Station {
    /// A bridge with the sample correction in it, and that card's id.
    pub(crate) fn with_correction() -> (Self, String) {
        let station = Self::new();
        station.commit(CORRECTION_PATH, CORRECTION);
        let id = station.card("newquay");
        (station, id)
    }

    /// A bridge whose every commit adds a document with a decision and `chatter` paragraphs more.
    pub(crate) fn with_history(commits: usize, chatter: usize) -> Self {
        let station = Self::new();
        let chatter = "\nThe tide came in and went out, and the gulls kept to the roof.\n".repeat(chatter);
        let mut import = Import::start(&station);
        for number in 0..commits {
            import.begin_commit(1_700_000_000 + number as i64, "Notes");
            import.file(&format!("LOG/{number}.md"), &(decision(number) + &chatter));
        }
        import.finish();
        station.git(&["reset", "--quiet", "--hard"]);
        station
    }

    pub(crate) fn cards(&self) -> Value {
        self.json(&["list", "--all"])
    }

    /// The id of the one card whose title or quote holds `words`.
    pub(crate) fn card(&self, words: &str) -> String {
        let cards = self.json(&["list", "--all", "--match", words]);
        assert_eq!(items(&cards).len(), 1, "cards with {words}: {cards:#}");
        text(&cards[0]["id"]).to_owned()
    }

    pub(crate) fn status(&self, id: &str) -> String {
        text(&self.json(&["show", id])[0]["status"]).to_owned()
    }

    /// Ids and statuses, in an order that does not depend on rank.
    pub(crate) fn statuses(&self) -> Vec<(String, String)> {
        let cards = self.cards();
        let mut standings: Vec<_> = items(&cards)
            .iter()
            .map(|card| (text(&card["id"]).to_owned(), text(&card["status"]).to_owned()))
            .collect();
        standings.sort();
        standings
    }

    /// The messages of the alerts of one kind.
    pub(crate) fn alerts(&self, kind: &str) -> Vec<String> {
        let map = self.json(&["map"]);
        items(&map["alerts"])
            .iter()
            .filter(|alert| alert["kind"] == kind)
            .map(|alert| text(&alert["message"]).to_owned())
            .collect()
    }

    pub(crate) fn story(&self, crew: &str) -> String {
        self.ok(&["story", "--crew", crew])
    }

    /// Promotes a card, and gives the path of its fact.
    pub(crate) fn promote(&self, id: &str, options: &[&str]) -> String {
        let promoted = self.json(&[&["promote", id], options].concat());
        text(&items(&promoted["cards"]).last().unwrap()["path"]).to_owned()
    }

    /// Adds a card by hand and promotes it; gives its id.
    pub(crate) fn add_fact(&self, fact: &str, options: &[&str]) -> String {
        let id = text(&self.json(&["add", fact])["id"]).to_owned();
        self.promote(&id, options);
        id
    }

    pub(crate) fn install_hook(&self, name: &str, script: &str) {
        self.install_program(&format!(".git/hooks/{name}"), script);
    }

    pub(crate) fn install_program(&self, path: &str, script: &str) {
        self.write(path, format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(self.bridge.join(path), std::os::unix::fs::PermissionsExt::from_mode(0o755))
            .unwrap();
    }

    /// The names of the files in a folder of the bridge.
    pub(crate) fn files_in(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.bridge.join(folder)).into_iter().flatten();
        let mut names: Vec<String> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// A bare remote with one commit, and a clone of it for each name.
    pub(crate) fn fleet<const N: usize>(names: [&str; N]) -> (Self, [Self; N]) {
        let remote = Self::new();
        remote.commit("ENGINE/README.md", "# Tools\n");
        remote.git(&["clone", "--quiet", "--bare", ".", "../remote.git"]);
        let stations = names.map(|name| {
            let mut station = Self::empty();
            station.set("AUTOMAP_STATION", name);
            station.git(&["clone", "--quiet", &format!("file://{}/remote.git", remote.home.display()), "."]);
            station
        });
        (remote, stations)
    }

    pub(crate) fn pull_and_push(&self) {
        self.git(&["pull", "--quiet", "--rebase"]);
        self.git(&["push", "--quiet"]);
    }
}
