//! The review screen, in a real terminal.

use crate::support::*;

/// A tmux server of the test's own, with `automap review` in a window of 80 by 24.
struct Terminal<'a>(&'a Station);

impl<'a> Terminal<'a> {
    fn open(station: &'a Station) -> Self {
        let terminal = Self(station);
        let script = "stty -g > ~/before; sh -c 'echo $$ > ~/pid; exec automap review'; stty -g > ~/after; echo ended; exec cat";
        terminal.tmux(&["new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", script]).success();
        terminal.shows("p promote");
        terminal
    }

    fn tmux(&self, arguments: &[&str]) -> Run {
        Run::of(self.0.command("tmux").arg("-S").arg(self.0.home.join("tmux")).args(arguments), "")
    }

    #[track_caller]
    fn shows(&self, text: &str) {
        wait_for(text, || self.tmux(&["capture-pane", "-p"]).stdout.contains(text));
    }

    #[track_caller]
    fn press(&self, keys: &[&str], then_shows: &str) {
        self.tmux(&[&["send-keys"], keys].concat()).success();
        self.shows(then_shows);
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

#[test]
fn without_a_terminal_it_names_the_other_commands() {
    let run = Station::new().run(&["review"]);
    assert!(run.code == Some(2) && run.stderr.contains("automap list"), "{run:?}");
}

#[test]
#[ignore = "needs tmux"]
fn each_key_rules_and_the_whole_review_is_one_commit() {
    let (mut station, correction) = Station::with_correction();
    (1..=4).for_each(|number| station.commit(&format!("LOG/{number}.md"), decision(number)));
    station.set("EDITOR", "sed -i s/lifeboat/pilot/");
    let terminal = Terminal::open(&station);
    terminal.shows("x: promote and retire \"oldpier\"");
    terminal.press(&["x", "Enter"], "1 of 4 cards");
    terminal.press(&["/", "2.md", "Enter"], "1 of 1 card with");
    terminal.press(&["r"], "rejected: berth 2");
    terminal.press(&["u"], "reject undone");
    terminal.press(&["e"], "promoted: berth 2 is kept for the pilot");
    terminal.press(&["Escape"], "1 of 3 cards");
    terminal.press(&["v"], "publishes exactly this");
    terminal.press(&["s", "p", "r", "q"], "Committed as");
    terminal.shows("ended");
    assert_eq!(
        column(&station.cards(), "status"),
        ["skipped", "promoted", "promoted", "promoted", "rejected"]
    );
    assert_eq!(station.json(&["show", &correction])[0]["fact"]["retires"][0], "oldpier");
    assert_eq!(station.git(&["log", "--format=%s", "--grep=^automap"]), "automap: record 7 verdicts");
    assert_eq!(station.read("../before"), station.read("../after"));
}

#[test]
#[ignore = "needs tmux"]
fn a_prompts_card_is_offered_for_its_own_project_and_with_its_guard() {
    let station = Station::new();
    station.configure(transcript::SETTINGS);
    let mut session = transcript::Transcript::new(&station, "one");
    session.folder = station.project("tides");
    session.call("Bash", serde_json::json!({"command": "yarn add rope"}));
    session.prompt("No, always use bun, not yarn.");
    let terminal = Terminal::open(&station);
    assert!(!terminal.tmux(&["capture-pane", "-p"]).stdout.contains("retire"));
    terminal.press(&["p"], "Enter: only in tides");
    terminal.press(&["Enter"], "yarn add rope");
    terminal.press(&["y", "q"], "Committed as");
    assert!(station.ok(&["memory", "list"]).contains("[all crew in project tides] [never run `yarn`]"));
}

#[test]
#[ignore = "needs tmux"]
fn a_signal_restores_the_terminal_and_keeps_the_verdicts() {
    let (station, id) = Station::with_correction();
    let terminal = Terminal::open(&station);
    terminal.press(&["r"], "rejected");
    Run::of(station.command("sh").args(["-c", "kill $(cat ~/pid)"]), "").success();
    terminal.shows("ended");
    assert_eq!(
        (station.read("../before"), station.status(&id).as_str()),
        (station.read("../after"), "rejected")
    );
}
