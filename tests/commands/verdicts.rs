//! An acknowledged verdict is never lost, and a refused one changes nothing.

use crate::support::*;

#[test]
fn a_session_at_the_command_line() {
    let mut station = Station::new();
    for (name, value) in [
        ("AUTOMAP_NOW", "2026-03-12T10:00:00Z"),
        ("GIT_AUTHOR_DATE", "2026-03-12T09:00:00Z"),
        ("GIT_COMMITTER_DATE", "2026-03-12T09:00:00Z"),
    ] {
        station.set(name, value);
    }
    station.commit(CORRECTION_PATH, CORRECTION);
    station.commit("LOG/1.md", decision(1));
    let correction = station.card("newquay");
    let other = station.card("berth");
    let commands: [&[&str]; 12] = [
        &["list"],
        &["show", &correction[..4]],
        &["promote", &correction[..4], "--retire", "oldpier"],
        &["promote", &correction[..4]],
        &["reject", &other[..4]],
        &["undo"],
        &["list", "--all"],
        &["memory", "show", &correction[..4]],
        &["promote", "zzz"],
        &["promote"],
        &["skip", &other[..4], "--until", "soon"],
        &["list", "--bridge", "/nowhere"],
    ];
    let transcript = commands.map(|arguments| {
        let run = station.run(arguments);
        format!(
            "$ automap {}\n{}{}[exit {}]\n",
            arguments.join(" "),
            run.stdout,
            run.stderr,
            run.code.unwrap()
        )
    });
    insta::assert_snapshot!(transcript.join("\n"));
}

#[test]
fn undo_walks_back_through_this_stations_operations() {
    let (station, id) = Station::with_correction();
    let fact = station.promote(&id, &[]);
    station.ok(&["reject", &id]);
    assert_eq!(station.read(&fact), "");
    for status in ["promoted", "staged"] {
        station.ok(&["undo"]);
        assert_eq!(
            (station.status(&id).as_str(), station.read(&fact).is_empty()),
            (status, status == "staged")
        );
    }
    assert_eq!(station.run(&["undo"]).code, Some(1));
    assert_eq!(station.files_in("MEMORY/ledger").len(), 4);
}

#[test]
fn one_bad_id_refuses_the_whole_command() {
    let (station, id) = Station::with_correction();
    assert_eq!(station.run(&["promote", &id, "ffffffff"]).code, Some(1));
    assert_eq!((station.status(&id).as_str(), station.files_in("MEMORY/ledger").len()), ("staged", 0));
}

#[test]
fn a_verdict_that_cannot_be_committed_is_kept_and_the_repository_untouched() {
    type Step = fn(&Station);
    let obstacles: [(&str, Step, Step); 4] = [
        (
            "no commits today",
            |it| it.install_hook("pre-commit", "echo no commits today; exit 1"),
            |it| it.install_hook("pre-commit", "exit 0"),
        ),
        (
            "HEAD is detached",
            |it| drop(it.git(&["switch", "--quiet", "--detach"])),
            |it| drop(it.git(&["switch", "--quiet", "main"])),
        ),
        (
            "index.lock",
            |it| it.write(".git/index.lock", ""),
            |it| std::fs::remove_file(it.bridge.join(".git/index.lock")).unwrap(),
        ),
        (
            "a merge is in progress",
            |it| {
                it.git(&["switch", "--quiet", "--create", "topic"]);
                it.commit("ENGINE/a.md", "a");
                it.git(&["switch", "--quiet", "main"]);
                it.git(&["merge", "--quiet", "--no-ff", "--no-commit", "topic"]);
            },
            |it| drop(it.git(&["merge", "--abort"])),
        ),
    ];
    for (cause, obstruct, clear) in obstacles {
        let (station, id) = Station::with_correction();
        obstruct(&station);
        let state = || {
            (
                station.git(&["rev-parse", "HEAD"]),
                station.git(&["status", "--porcelain", "--untracked-files=all"]),
            )
        };
        let before = state();
        let run = station.run(&["promote", &id]);
        assert!(
            run.code == Some(0) && run.stderr.contains("1 verdict") && run.stderr.contains(cause),
            "{run:?}"
        );
        assert_eq!((state(), station.status(&id).as_str()), (before, "promoted"), "{cause}");
        assert!(station.alerts("outbox")[0].contains(cause));
        clear(&station);
        station.ok(&["sync"]);
        assert_eq!(
            (station.git(&["ls-files", "MEMORY/ledger"]).lines().count(), station.alerts("outbox").len()),
            (1, 0),
            "{cause}"
        );
    }
}

#[test]
fn it_waits_for_another_processes_index_lock() {
    let (station, id) = Station::with_correction();
    station.write(".git/index.lock", "");
    let mut promoting = station
        .command("automap")
        .args(["promote", &id])
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    wait_for("its first try", || {
        station.files_in("MEMORY/ledger").iter().any(|name| name.ends_with(".json"))
    });
    std::fs::remove_file(station.bridge.join(".git/index.lock")).unwrap();
    assert!(promoting.wait().unwrap().success());
    assert!(station.git(&["log", "-1", "--format=%s"]).starts_with("automap: promote"));
}

#[test]
fn a_hook_may_run_automap_and_a_reset_loses_nothing() {
    let (station, id) = Station::with_correction();
    station.install_hook("pre-commit", "automap list >/dev/null && automap check --staged");
    station.promote(&id, &["--retire", "oldpier"]);
    station.git(&["reset", "--quiet", "--hard", "HEAD~1"]);
    assert_eq!((station.status(&id).as_str(), station.alerts("outbox").len()), ("promoted", 1));
    station.ok(&["verify"]);
    station.add_fact("The crane needs two people.", &[]);
    assert_eq!(station.git(&["ls-files", "MEMORY/ledger"]).lines().count(), 2);
}

#[test]
fn a_verdict_outlives_the_linked_work_tree_that_it_was_given_in() {
    let (station, id) = Station::with_correction();
    station.git(&["worktree", "add", "--quiet", "--detach", "../linked"]);
    station.ok(&["promote", &id, "--bridge", "../linked"]);
    station.git(&["worktree", "remove", "--force", "../linked"]);
    assert_eq!(station.status(&id), "promoted");
}

#[test]
fn the_operator_rewords_by_flags_or_in_an_editor() {
    let (mut station, id) = Station::with_correction();
    station.set("EDITOR", "sed -i 's/newquay/NEWQUAY/'");
    assert!(
        station
            .read(&station.promote(&id, &["--edit"]))
            .contains("description: \"the gauge host is NEWQUAY, not oldpier\"")
    );
    let fact = station.read(
        &station.promote(&id, &["--title", "Gauge host", "--text", "Upload to the new host.", "--no-quote"]),
    );
    assert!(fact.contains("\nUpload to the new host.\n") && !fact.contains("jetty"), "{fact}");
    assert_eq!(station.files_in("MEMORY/permanent").len(), 2);
}

#[test]
fn a_rejection_stores_no_text_and_a_skip_lapses() {
    let (mut station, id) = Station::with_correction();
    station.ok(&["reject", &id]);
    station.ok(&["skip", &id, "--until", "7d"]);
    station.ok(&["skip", "--topic", "selling ice", "--until", "7d", "--why", "no freezer"]);
    assert!(!station.git(&["log", "--patch", "--", "MEMORY"]).contains("newquay"));
    assert!(station.story("Heron").contains("selling ice") && station.status(&id) == "skipped");
    station.set("AUTOMAP_NOW", &in_days(8));
    assert!(!station.story("Heron").contains("selling ice") && station.status(&id) == "staged");
}
