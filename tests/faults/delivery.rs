//! A verdict holds whatever is checked out, reaches the other stations, and says so when it has not.

use crate::support::*;

const FACT: &str = "The crane needs two people.";

fn is_briefed(station: &Station) -> bool {
    station.story("Tern").contains(FACT)
}

#[test]
fn a_verdict_from_a_deleted_branch_holds_and_reaches_the_main_branch() {
    let (_remote, [desk, pier]) = Station::fleet(["DESK", "PIER"]);
    desk.git(&["switch", "--quiet", "--create", "topic"]);
    desk.git(&["push", "--quiet", "--set-upstream", "origin", "topic"]);
    desk.add_fact(FACT, &[]);
    desk.ok(&["sync"]);
    assert_eq!(desk.alerts("outbox").len(), 0);
    desk.git(&["switch", "--quiet", "main"]);
    desk.git(&["branch", "--quiet", "-D", "topic"]);
    desk.git(&["push", "--quiet", "origin", "--delete", "topic"]);

    assert!(is_briefed(&desk) && desk.alerts("outbox")[0].contains("not committed"));
    desk.ok(&["sync"]);
    pier.ok(&["scan"]);
    assert!(is_briefed(&pier));
}

#[test]
fn a_verdict_given_or_seen_upstream_holds_in_every_checkout() {
    let (_remote, stations) = Station::fleet(["DESK", "PIER"]);
    stations.iter().for_each(|station| drop(station.git(&["branch", "older"])));
    stations[0].add_fact(FACT, &["--retire", "alone"]);
    stations[0].ok(&["sync"]);
    stations[1].ok(&["scan"]);
    for station in &stations {
        station.git(&["worktree", "add", "--quiet", "--detach", "../linked", "older"]);
        assert!(station.ok(&["story", "--crew", "Tern", "--bridge", "../linked"]).contains(FACT));
        for checkout in [&["older"][..], &["--detach", "older"]] {
            station.git(&[&["switch", "--quiet"], checkout].concat());
            station.write("../draft.md", "Work the crane alone.");
            assert!(is_briefed(station), "{checkout:?}");
            assert_eq!(station.run(&["check", "../draft.md"]).code, Some(1));
            assert_eq!(station.json(&["alerts"]), serde_json::json!([]));
        }
    }
}

#[test]
fn an_operation_that_the_first_release_filed_under_a_lost_branch_comes_back() {
    let (_remote, [desk]) = Station::fleet(["DESK"]);
    desk.add_fact(FACT, &[]);
    let name = &desk.files_in("MEMORY/ledger")[0];
    let outbox = desk.state().join("outbox");
    std::fs::create_dir_all(outbox.join("sent/0a1b2c3d")).unwrap();
    std::fs::rename(outbox.join(name), outbox.join("sent/0a1b2c3d").join(name)).unwrap();
    desk.git(&["reset", "--quiet", "--hard", "origin/main"]);
    assert!(is_briefed(&desk) && desk.ok(&["sync"]).contains("Pushed 1 commit"));
}

#[test]
fn a_hook_that_reformats_json_voids_nothing_and_leaves_nothing_behind() {
    const SQUEEZE: &str = r#"for file in MEMORY/ledger/*.json; do
        tr -d '\n' < $file | sed 's/   */\t/g' > .git/new; cmp -s .git/new $file || { cp .git/new $file; ACTION; }; done"#;
    for action in ["git add $file", "exit 1"] {
        let (_remote, [desk, pier]) = Station::fleet(["DESK", "PIER"]);
        desk.install_hook("pre-commit", &SQUEEZE.replace("ACTION", action));
        desk.add_fact(FACT, &[]);
        assert!(desk.ok(&["sync"]).contains("Pushed 1 commit"));
        assert_eq!(desk.git(&["status", "--porcelain"]), "");

        pier.git(&["pull", "--quiet"]);
        let path = format!("MEMORY/ledger/{}", pier.files_in("MEMORY/ledger")[0]);
        assert!(!pier.read(&path).contains('\n') && is_briefed(&pier));
        pier.ok(&["verify"]);
        pier.commit(&path, pier.read(&path).replacen('{', "{\"more\": 1,", 1));
        assert_eq!(pier.run(&["verify"]).code, Some(1));
    }
}

#[test]
fn the_curator_commits_memory_on_one_branch_so_that_branches_merge() {
    for main in ["main", "harbour"] {
        let station = Station::empty();
        station.git(&["init", "--quiet", "--initial-branch", main]);
        station.commit(".automap.toml", "curator = 'DESK'");
        station.add_fact("Berth 1 is closed.", &[]);
        station.git(&["switch", "--quiet", "--create", "crane"]);
        station.add_fact(FACT, &[]);
        assert!(is_briefed(&station) && station.alerts("outbox").is_empty());
        station.git(&["switch", "--quiet", main]);
        station.add_fact("Berth 2 is closed.", &[]);
        station.git(&["merge", "--quiet", "--no-edit", "crane"]);
        station.ok(&["sync"]);
        assert_eq!(station.git(&["show", "HEAD:MEMORY/permanent/MEMORY.md"]).matches("\n- ").count(), 3);
        station.ok(&["verify"]);
    }
}

#[test]
fn no_gitignore_gets_a_render_committed() {
    let negations = [
        (".gitignore", "!*.md"),
        (".gitignore", "!STATUS/AUTOMAP.html"),
        ("MEMORY/.gitignore", "!*"),
        ("STATUS/.gitignore", "!*"),
        ("MEMORY/permanent/.gitignore", "!*.md"),
    ];
    for (path, negation) in negations {
        let station = Station::new();
        station.add_fact(FACT, &[]);
        station.commit(path, negation);
        station.write("STATUS/pier.md", "All quiet.");
        let map = station.json(&["scan"])["map"].clone();
        station.git(&["add", "--all"]);
        assert_eq!(station.git(&["diff", "--cached", "--name-only"]), "STATUS/pier.md", "{path}");
        assert!(station.read(text(&map)).contains("# Fleet map"));
        station.ok(&["verify"]);
    }
}

#[test]
fn a_sparse_checkout_commits_its_verdicts_and_stays_sparse() {
    let station = Station::new();
    station.commit("MAIL/1.md", "Hello.");
    station.commit(".automap.toml", "curator = 'DESK'");
    let first = station.add_fact("Berth 1 is closed.", &[]);
    station.git(&["sparse-checkout", "set", "--cone", "MAIL"]);
    station.add_fact(FACT, &[]);
    station.ok(&["memory", "retire", &first]);
    assert_eq!(station.git(&["ls-tree", "--name-only", "HEAD", "MEMORY/ledger/"]).lines().count(), 3);
    assert_eq!(station.git(&["ls-tree", "--name-only", "HEAD", "MEMORY/permanent/"]).lines().count(), 2);
    assert_eq!(station.git(&["status", "--porcelain"]), "");
    assert_eq!(station.git(&["sparse-checkout", "list"]), "MAIL");
    station.ok(&["verify"]);
}

#[test]
fn a_command_that_is_killed_before_its_commit_raises_the_alert() {
    let (station, id) = Station::with_correction();
    let _daemon = station.daemon();
    station
        .install_hook("pre-commit", "until [ -s ~/pid ]; do sleep 0.1; done; kill -9 $(cat ~/pid); exit 1");
    Run::of(station.command("sh").args(["-c", &format!("echo $$ > ~/pid; exec automap promote {id}")]), "");
    wait_for("the alert", || station.map_file().contains("1 verdict kept here and not committed"));
}

#[test]
fn a_refused_push_is_an_alert_until_the_verdicts_are_upstream() {
    let (_remote, [desk]) = Station::fleet(["DESK"]);
    desk.install_hook("pre-push", "echo not on a Friday; exit 1");
    desk.add_fact(FACT, &[]);
    assert_eq!(desk.run(&["sync"]).code, Some(1));
    assert!(desk.alerts("outbox")[0].contains("not on a Friday"));
    desk.git(&["push", "--quiet", "--no-verify"]);
    assert_eq!(desk.alerts("outbox").len(), 0);
}

#[test]
fn a_heartbeat_does_not_run_the_users_pre_push_hook() {
    let (_remote, [desk]) = Station::fleet(["DESK"]);
    desk.configure("[sync]\npublish = true");
    desk.install_hook("pre-push", "touch ~/ran");
    desk.ok(&["scan"]);
    assert!(
        desk.git(&["ls-remote", "origin"]).contains("refs/automap/stations/desk")
            && !desk.home.join("ran").exists()
    );
}

#[test]
fn a_damaged_file_in_the_outbox_is_mended_from_head_or_else_reported() {
    let station = Station::new();
    station.commit("MAIL/1.md", "Hello.");
    station.add_fact(FACT, &[]);
    let name = station.files_in("MEMORY/ledger").remove(0);
    let damage = || std::fs::write(station.state().join("outbox").join(&name), "{").unwrap();
    damage();
    station.ok(&["sync"]);
    station.git(&["reset", "--quiet", "--hard", "HEAD~1"]);
    assert!(is_briefed(&station));

    damage();
    let sync = station.run(&["sync"]);
    assert!(sync.code == Some(1) && sync.stderr.contains(&format!("{name} is damaged")), "{sync:?}");
    assert!(station.alerts("outbox")[0].contains(&name));
}

#[test]
fn a_signing_key_that_asks_for_its_passphrase_fails_the_commit_and_keeps_the_verdict() {
    let station = Station::new();
    let signer = station.home.join("signer");
    std::fs::write(&signer, "#!/bin/sh\nread -r passphrase </dev/tty\nexit 1\n").unwrap();
    std::fs::set_permissions(&signer, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    station.git(&["config", "commit.gpgsign", "true"]);
    station.git(&["config", "gpg.program", signer.to_str().unwrap()]);
    let kept = station.run(&["keep", FACT, "--everywhere"]);
    assert!(kept.stderr.contains("passphrase"), "{kept:?}");
    assert!(is_briefed(&station));
}
