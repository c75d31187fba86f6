//! The rules that people have written already.

use serde_json::json;

use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::*;

const RULES: &str = "# Rules\n\n- Never run `git stash`.\n- Prefer short functions.\n\n@docs/more.md\n";

#[test]
fn a_written_rule_that_was_broken_is_offered_with_its_guard_and_not_told_twice() {
    let station = Station::new();
    station.configure(SETTINGS);
    let project = station.project("tides");
    station.write("../tides/CLAUDE.md", RULES);
    station.write("../tides/docs/more.md", "- Never edit `dist/**`.\n");
    let folder = project.to_str().unwrap();
    station.git(&["-C", folder, "add", "."]);
    station.git(&["-C", folder, "commit", "-qm", "rules", "--date", "2021-01-01T00:00:00Z"]);
    let mut transcript = Transcript::new(&station, "one");
    transcript.folder.clone_from(&project);
    transcript.prompt("mend the gauge");
    ["ls", "make", "git stash", "git diff"]
        .into_iter()
        .for_each(|line| transcript.call("Bash", json!({"command": line})));
    transcript.prompt("now git stash the rest");
    transcript.call("Bash", json!({"command": "git stash"}));

    let rows = station.json(&["import", folder]);
    assert_eq!(items(&rows).iter().map(|row| row["broken"].clone()).collect::<Vec<_>>(), [1, 0], "{rows:#}");
    assert_eq!(
        (station.json(&["import", folder]), station.read("../tides/CLAUDE.md")),
        (rows.clone(), RULES.into())
    );
    station.ok(&["promote", text(&rows[0]["card"]), "--suggested"]);
    let agent = station.session_in(&project);
    assert!(agent.refuses("git stash") && !agent.start("startup").contains("git stash"));
    assert!(station.ok(&[]).contains("1 call"), "{}", station.ok(&[]));

    station.write("../tides/CLAUDE.md", "# Rules\n");
    assert!(
        station.run(&["memory", "audit"]).stdout.contains("CLAUDE.md")
            && agent.start("startup").contains("git stash")
    );
}

#[test]
fn a_teammate_is_offered_the_guards_of_an_export() {
    let [own, theirs] = [Station::new(), Station::new()];
    own.ok(&["export", "../AGENTS.md", "--keep-current"]);
    own.add_fact("Charts are generated.", &["--never-touch", "charts/**"]);
    let project = theirs.project("tides");
    theirs.write("../tides/AGENTS.md", own.read("../AGENTS.md"));
    let rows = theirs.json(&["import", project.to_str().unwrap()]);
    assert_eq!(rows[0]["guards"], json!([{"on": "write", "paths": ["charts/**"]}]));
    assert!(!theirs.session_in(&project).refuses("rm charts/a"));
}
