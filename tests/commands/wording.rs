//! Words reach the next agent as they were typed.

use serde_json::json;

use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::*;

#[test]
fn code_from_any_source_is_whole_in_the_fact_its_file_the_index_and_the_story() {
    let station = Station::new();
    station.configure(SETTINGS);
    let typed = [
        "cargo test | tail -3",
        "pkg/__main__.py",
        "docs/**/*.md",
        "ls | wc -l",
        "Vec<u8> & depth < 2",
        "sort | uniq",
        "rows[2](left)",
    ];
    station.commit(
        "LOG/1.md",
        format!("**Decision:** check with `{}`.\n\nDecision: start from {}.\n", typed[0], typed[1]),
    );
    station
        .commit("RELAY/DECISION_Lint.md", format!("# Lint `{}` on every push\n\nIt is quick.\n", typed[2]));
    station.commit(
        "LOG/2.md",
        "# Day\n\n| Wrong | Right |\n|---|---|\n| Count by eye | Count with `ls \\| wc -l` |\n",
    );
    Transcript::new(&station, "one").prompt(&format!("From now on use {}", typed[4]));
    station.git(&[
        "commit",
        "--quiet",
        "--allow-empty",
        "--message",
        "Decision: names go through sort | uniq",
    ]);
    station.ok(&["add", &format!("Call {} first.", typed[6])]);
    station.ok(&["promote", "--all", "--yes"]);

    let facts = station.json(&["memory", "list"]);
    let files: String = column(&facts, "path")
        .iter()
        .map(|path| station.read(path).split("**Why:**").next().unwrap().to_owned())
        .collect();
    let outputs = [
        column(&facts, "text").concat(),
        column(&facts, "title").concat(),
        station.story("Tern"),
        files,
        station.read("MEMORY/permanent/MEMORY.md"),
    ];
    for output in outputs.map(|output| output.replace('`', "")) {
        assert!(typed.iter().all(|code| output.contains(code)), "{output}");
    }
    assert_eq!(station.json(&["verify"])["rewritten"], json!([]));
}

#[test]
fn verify_names_a_stored_fact_whose_code_was_altered_and_leaves_it_as_it_is() {
    let station = Station::new();
    let id =
        station.add_fact("Check with `cargo test | tail`.", &["--text", "Check with cargo test · tail."]);
    let report = station.json(&["verify"]);
    assert_eq!(
        json!([report["ok"], report["rewritten"][0]["fact"], report["rewritten"][0]["typed"]]),
        json!([true, id, ["cargo test | tail"]])
    );
    assert!(station.ok(&["verify"]).contains("--edit") && station.story("Tern").contains("test · tail"));
}

#[test]
fn an_open_fence_and_a_noncharacter_leave_the_memory_file_whole() {
    let station = Station::new();
    let said = "Start the pump \u{fffe} with:\n\n```sh\npump --on";
    let id = station.add_fact(said, &["--text", said]);
    let file = station.read(text(&station.json(&["memory", "show", &id])["path"]));
    let parts = [
        "description: \"Start the pump \\ufffe",
        "\npump --on\n```\n\n**Why:**",
        "> pump --on\n> ```\n\n<!--",
    ];
    assert!(parts.iter().all(|part| file.contains(part)), "{file}");
}

#[test]
fn leaving_the_editor_without_saving_promotes_nothing() {
    let (mut station, id) = Station::with_correction();
    station.set("EDITOR", "true");
    assert!(station.run(&["promote", &id, "--edit"]).stderr.contains("not saved"));
    assert_eq!(station.status(&id), "staged");
    station.set("EDITOR", "touch");
    station.ok(&["promote", &id, "--edit"]);
    assert_eq!(station.status(&id), "promoted");
}

#[test]
fn a_file_that_does_not_decode_is_reported_with_the_line_and_the_remedy() {
    let station = Station::new();
    station.configure(SETTINGS);
    let western = b"# Day\n\nDecision: the caf\xe9 opens at six.\n";
    station.commit("LOG/1.md", western);
    station.commit("ENGINE/pump", b"\x7fELF\0\0\0\0\xff");
    station.write("../sessions/log.txt", western);
    for command in ["extract", "check"] {
        let run = station.run(&[command, "LOG/1.md"]);
        assert!(
            run.code == Some(1)
                && run.stderr.contains("line 3 is not valid UTF-8")
                && run.stderr.contains("save it as UTF-8"),
            "{run:?}"
        );
    }
    assert_eq!(
        station.alerts("unread"),
        ["1 document skipped: LOG/1.md (line 3 is not valid UTF-8; save it as UTF-8)"]
    );
    assert!(station.alerts("transcript")[0].contains("not valid UTF-8"));
    station.write("../.config/automap/config.toml", b"operator = 'In\xe9s'");
    assert!(station.run(&["list"]).stderr.contains("config.toml: line 1 is not valid UTF-8"));
}
