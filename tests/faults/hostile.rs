//! Text from agents is data, and size has limits.

use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::*;

#[test]
fn nothing_comes_out_live() {
    let station = Station::new();
    station.configure(SETTINGS);
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let payload = format!(
        "{token} https://ana:hunter22@host \x1b[31m<script>alert(1)</script> | [x](javascript:y) ../../up"
    );
    let path = format!("WAKE/SHEET_<img src=x>|\x1b[2J{token}.md");
    station.write(&path, format!("# SHEET {payload}\n# From: ◈ Heron (Opus)\n\nDecision: ../../{payload}\n\n## WAKE LINE\n{payload}\n\n## Open items\n- {payload}\n"));
    station.git(&["add", "."]);
    station.git(&[
        "commit",
        "--quiet",
        "--author=M|al\x1b[1mlow <m@x>",
        "--message",
        &format!("Rule: never {payload} | Heron DESK"),
    ]);
    Transcript::new(&station, "one").prompt(&format!("That's wrong, use {payload}"));
    station.ok(&["promote", "--all", "--yes"]);
    station.ok(&["sheet", "--crew", "../Heron", "--write"]);

    let commands: [&[&str]; 9] = [
        &["story", "--crew", "Heron"],
        &["list", "--all"],
        &["list", "--all", "--json"],
        &["map", "--json"],
        &["log"],
        &["search", "host"],
        &["documents"],
        &["extract", &path],
        &["show", &station.statuses()[0].0],
    ];
    let rendered = ["STATUS", "MEMORY/permanent"]
        .into_iter()
        .flat_map(|folder| station.files_in(folder).into_iter().map(move |name| format!("{folder}/{name}")));
    let rendered: Vec<String> =
        rendered.map(|path| station.read(&path)).chain([station.ok(&["sheet", "--crew", "Heron"])]).collect();
    let stored = walkdir::WalkDir::new(station.state())
        .into_iter()
        .filter_map(|entry| std::fs::read(entry.unwrap().path()).ok());
    for output in commands.map(|arguments| station.ok(arguments)).iter().chain(&rendered) {
        assert!(
            !["a1B2", "hunter22", "\x1b", "\\u001b"].iter().any(|live| output.contains(live)),
            "{output}"
        );
    }
    assert!(
        stored
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
            .all(|text| !text.contains("a1B2") && !text.contains("hunter22"))
    );
    for text in rendered.iter().filter(|text| !text.starts_with("<!doctype")) {
        let mut html = String::new();
        pulldown_cmark::html::push_html(
            &mut html,
            pulldown_cmark::Parser::new_ext(text, pulldown_cmark::Options::ENABLE_TABLES),
        );
        assert!(!["<script", "<img", "href=\"javascript"].iter().any(|live| html.contains(live)), "{text}");
    }
    assert!(
        rendered[0].matches("<script").count() == 1
            && rendered[0].contains("<script nonce=")
            && !rendered[0].contains("<img")
            && rendered[0].starts_with("<!doctype")
    );
    let row = station.map_file().lines().find(|line| line.starts_with("| Heron")).unwrap().replace("\\|", "");
    assert_eq!((row.matches('|').count(), station.files_in("WAKE").len()), (7, 2));
}

#[test]
fn no_write_follows_a_link_out_of_the_bridge() {
    let (station, id) = Station::with_correction();
    let outside = station.home.join("outside");
    std::fs::create_dir(&outside).unwrap();
    std::fs::remove_dir_all(station.bridge.join("STATUS")).unwrap();
    ["STATUS", "MEMORY", "WAKE"]
        .iter()
        .for_each(|folder| std::os::unix::fs::symlink(&outside, station.bridge.join(folder)).unwrap());
    assert!(station.run(&["promote", &id]).stderr.contains("leads out of the bridge"));
    assert_eq!(station.run(&["sheet", "--crew", "Otter", "--write"]).code, Some(1));
    assert_eq!((station.alerts("render").len(), station.files_in("../outside").len()), (2, 0));
}

#[test]
fn oversized_input_is_refused_under_a_memory_cap_and_the_rest_is_read() {
    let station = Station::new();
    let cases = [
        ("deep", format!("{} deep\n", ">".repeat(50_000)), "nest deeper"),
        ("line", "Decision: long ".repeat(350_000), "1 MiB"),
        (
            "many",
            (0..100_000).map(|number| format!("- Decision: berth {number} is shut.\n")).collect(),
            "5,000 signals",
        ),
        ("large", "word\n".repeat(2_000_000), "8 MiB"),
    ];
    let capped = |command: &str| {
        Run::of(station.command("sh").args(["-c", &format!("ulimit -d 400000; exec automap {command}")]), "")
    };
    for (name, text, limit) in &cases {
        station.write(&format!("LOG/{name}.md"), text);
        let run = capped(&format!("extract LOG/{name}.md"));
        assert!(run.code == Some(1) && run.stderr.contains(limit), "{name}: {run:?}");
    }
    station.write("LOG/fine.md", decision(1));
    station.git(&["add", "."]);
    station.git(&["commit", "--quiet", "--message", "Import"]);
    assert!(capped("scan").success().contains("4 documents skipped"));
    assert_eq!(station.statuses().len(), 1);
}

#[test]
fn private_text_is_dropped_at_every_door_and_a_token_as_user_is_masked() {
    let station = Station::new();
    let private = "<private>Marlinspike</private>";
    station.add_fact("No work on Fridays.", &["--text", &format!("No work on Fridays. {private}")]);
    station.ok(&["add", "Depths are metric.", "--title", &format!("Depths {private}")]);
    station.ok(&[
        "propose",
        "--quote",
        &format!("Keep the dock clear {private}"),
        "--wording",
        &format!("Keep clear {private}"),
    ]);
    station.ok(&["once", &format!("mail {private}"), "--", "true"]);
    station.ok(&["add", "Clone https://Marlinspike8f3a61c09d7e4b52a6f1@forge.example/tides.git first."]);
    let mut search = station.command("grep");
    assert_eq!(Run::of(search.args(["-ril", "Marlinspike"]).arg(&station.home), "").stdout, "");
    assert!(!station.git(&["log", "--all", "--patch"]).contains("Marlinspike"));
}

#[test]
fn a_remedy_that_is_pasted_into_a_shell_runs_nothing_from_a_name() {
    let mut station = Station::new();
    station.configure("[cycles]\nrounds = ['water', 'report']");
    let crew = "Night Heron; touch pasted #";
    station.ok(&["cycle", "rounds", "--crew", crew, "--done", "water"]);
    station.set("AUTOMAP_NOW", &in_days(1));
    let map = station.json(&["map"]);
    let alert = items(&map["alerts"]).iter().find(|alert| alert["kind"] == "cycle").unwrap();
    let pasted = text(&alert["remedy"]).split('`').nth(1).unwrap();
    Run::of(station.command("sh").args(["-c", pasted]), "").success();
    assert!(station.alerts("cycle").is_empty() && !station.bridge.join("pasted").exists());
}
