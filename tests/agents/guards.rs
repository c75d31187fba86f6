//! Guards refuse a call or hold a turn, and only on a fact in force.

use serde_json::json;

use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::*;

const BUN: &str = "Packages are installed with bun.";

#[test]
fn a_command_is_refused_wherever_it_runs_and_never_where_it_is_only_a_word() {
    let station = Station::new();
    let fact = station.add_fact(BUN, &["--never-run", "yarn"]);
    let agent = station.session_in(&station.project("tides"));
    assert!(agent.call("Bash", json!({"command": "yarn add rope"})).unwrap().contains(BUN));
    for line in ["cd web && sudo env CI=1 timeout 9 yarn", "echo $(yarn bin)", "bash -c 'ls | yarn'"] {
        assert!(agent.refuses(line), "{line}");
    }
    for line in ["grep -r yarn .", "git commit -m 'Drop yarn'", "cat <<END\nyarn add\nEND"] {
        assert!(!agent.refuses(line), "{line}");
    }
    assert!(station.ok(&["memory", "list"]).contains("told 0, stopped 4, broken 0, repeated 0"));
    station.ok(&["memory", "retire", &fact]);
    assert!(!agent.refuses("yarn"));
}

#[test]
fn paths_and_phrases_are_guarded_in_file_tools_patches_and_redirections() {
    let station = Station::new();
    let fact = station.add_fact("The charts are generated, and the host is newquay.", &[]);
    station.promote(&fact, &["--never-touch", "charts/**", "--retire", "oldpier"]);
    let agent = station.session_in(&station.project("tides").join("src"));
    let edit = |old: &str, new: &str| {
        agent.call("Edit", json!({"file_path": "a.sh", "old_string": old, "new_string": new}))
    };
    assert!(edit("ssh newquay", "ssh oldpier").is_some() && edit("ssh oldpier", "ssh newquay").is_none());
    assert!(agent.call("Write", json!({"file_path": "../charts/a.svg", "content": ""})).is_some());
    assert!(
        agent
            .call(
                "apply_patch",
                json!({"command": "*** Begin Patch\n*** Delete File: ../charts/a.svg\n*** End Patch"})
            )
            .is_some()
    );
    assert!(agent.refuses("date > ../charts/stamp") && agent.refuses("git commit -m 'Copy to oldpier'"));
    assert!(
        !agent.refuses("cat ../charts/a.svg > /tmp/charts/a.svg") && !agent.refuses("date > charts/stamp")
    );
    station.promote(&fact, &["--unguard"]);
    assert!(!agent.refuses("date > ../charts/stamp"));
}

#[test]
fn a_turn_is_held_once_if_its_check_has_not_passed_since_the_last_edit() {
    let station = Station::new();
    station.add_fact("Run the tests before you finish.", &["--run-before-done", "cargo test"]);
    let mut agent = station.session_in(&station.project("tides"));
    let write = |name: &str| json!({"file_path": format!("src/{name}.rs"), "content": ""});
    let mut transcript = Transcript::new(&station, "one");
    transcript.folder.clone_from(&agent.folder);
    agent.transcript.clone_from(&transcript.path);
    let is_held = || agent.send("Stop", json!({"stop_hook_active": false}))["decision"] == "block";
    assert!(!is_held(), "nothing was edited");
    agent.call("Write", write("a"));
    assert!(!agent.refuses("cargo test --workspace") && !is_held());
    agent.call("Write", write("a"));
    assert_eq!([is_held(), is_held()], [true, false]);

    agent.prompt("Go on.");
    transcript.prompt("Go on.");
    assert!(!is_held(), "this turn has edited nothing");
    transcript.call("Write", write("b"));
    transcript.call("Bash", json!({"command": "cargo test"}));
    transcript.record(json!({"type": "user", "message": {"content": [{"type": "tool_result", "is_error": true, "content": "Exit code 101"}]}}));
    assert_eq!([is_held(), is_held()], [true, false], "calls that only the transcript shows");
    agent.call("Write", write("c"));
    assert!(agent.send("Stop", json!({"stop_hook_active": true})).is_null());
}

#[test]
fn each_agent_is_refused_in_its_own_dialect() {
    let station = Station::new();
    station.add_fact(BUN, &["--never-run", "yarn"]);
    let mut agent = station.session_in(&station.home);
    agent.agent = "gemini";
    let call = json!({"tool_name": "run_shell_command", "tool_input": {"command": "yarn"}});
    assert_eq!(agent.send("BeforeTool", call)["decision"], "deny");
    assert!(agent.send("PreCompress", json!({})).is_null() && !station.ok(&["log"]).contains("compacted"));
    agent.agent = "codex";
    assert!(agent.refuses("yarn"));
}

#[test]
fn a_guard_needs_no_catalog_and_follows_a_pull() {
    let (_remote, [desk, pier]) = Station::fleet(["DESK", "PIER"]);
    let daemon = pier.daemon();
    pier.ok(&["scan"]);
    daemon.signal(rustix::process::Signal::STOP);
    let agent = pier.session_in(&pier.home);
    assert!(!agent.refuses("yarn"));
    desk.add_fact(BUN, &["--never-run", "yarn"]);
    desk.ok(&["sync"]);
    pier.git(&["pull", "--quiet"]);
    assert!(agent.refuses("yarn"));
}

#[test]
fn a_suggested_guard_is_tried_on_the_past_and_then_patrols_agents_without_hooks() {
    let station = Station::new();
    station.configure(SETTINGS);
    let transcript = Transcript::new(&station, "one");
    transcript.call("Bash", json!({"command": "yarn add rope"}));
    transcript.prompt("No, always use bun, not yarn.");
    let card = station.card("bun");
    let shown = station.ok(&["promote", &card]);
    assert!(
        ["--never-run yarn", "stopped an agent 1 time", "yarn add rope"]
            .iter()
            .all(|part| shown.contains(part)),
        "{shown}"
    );
    station.promote(&card, &["--never-run", "yarn"]);
    assert!(station.alerts("relapse").is_empty(), "the past is no relapse");

    let mut agent = station.session_in(&transcript.folder);
    agent.session = "hooked";
    Transcript::new(&station, "hooked").call("Bash", json!({"command": "yarn why"}));
    assert!(
        agent.refuses("yarn why") && station.alerts("relapse").is_empty(),
        "what was stopped is no relapse"
    );
    transcript.call("Bash", json!({"command": "yarn add anchor"}));
    assert!(station.alerts("relapse")[0].contains("ran `yarn`") && !station.map_file().contains("anchor"));
    assert!(
        station.map_file().contains("told 0, stopped 1, broken 1, repeated by you 0"),
        "{}",
        station.map_file()
    );
}

#[test]
fn a_pattern_that_cannot_work_is_refused_with_its_remedy() {
    let (station, card) = Station::with_correction();
    for flags in [["--never-run", "a | b"], ["--never-touch", "a/{b"], ["--run-before-done", " "]] {
        let run = station.run(&["promote", &card, flags[0], flags[1]]);
        assert!(run.code == Some(2) && run.stderr.contains(flags[0]), "{run:?}");
    }
    assert_eq!(station.status(&card), "staged");
}

#[test]
fn two_facts_that_forbid_one_command_share_the_reason() {
    let station = Station::new();
    station.add_fact(BUN, &["--never-run", "yarn"]);
    station.add_fact("The build server has no yarn.", &["--never-run", "yarn"]);
    let refusal =
        station.session_in(&station.project("tides")).call("Bash", json!({"command": "yarn"})).unwrap();
    assert!(refusal.contains(BUN) && refusal.contains("The build server"), "{refusal}");
    assert_eq!(refusal.matches("was not run").count(), 1);
}

#[test]
fn an_agents_shell_cannot_weaken_a_guard_and_is_told_how_the_operator_can() {
    let mut station = Station::new();
    let id = station.add_fact("Use bun.", &["--never-run", "yarn"]);
    station.set("CLAUDECODE", "1");
    for way in [
        &["memory", "retire", &id][..],
        &["promote", &id, "--unguard"],
        &["promote", &id, "--for-crew", "Nobody"],
        &["reject", &id],
        &["undo"],
    ] {
        let run = station.run(way);
        assert!(run.code == Some(1) && run.stderr.contains("operator"), "{way:?}: {run:?}");
    }
    assert!(station.session_in(&station.home).refuses("yarn add zod"));
}

#[test]
fn a_guard_that_begins_with_a_variable_holds_only_with_that_variable() {
    let station = Station::new();
    station.add_fact("The commit hooks stay on.", &["--never-run", "HUSKY=0 git commit"]);
    let session = station.session_in(&station.home);
    let lines = ["HUSKY=0 git commit -m x", "env HUSKY=0 git commit", "HUSKY=1 git commit", "git commit"];
    assert_eq!(lines.map(|line| session.refuses(line)), [true, true, false, false]);
}

#[test]
fn the_common_rules_need_no_json() {
    let station = Station::new();
    let agent = station.session_in(&station.project("tides"));
    let shell = |line: &str| ("Bash", json!({"command": line}));
    let write = |path: &str, text: &str| ("Write", json!({"file_path": path, "content": text}));
    for (flags, stopped, passed) in [
        (
            &["--never-write", "console.log(", "--in", "src/**"][..],
            write("src/a.ts", "console.log(1)"),
            write("a.ts", "console.log(1)"),
        ),
        (&["--never-write", "—", "--in", "*.md"], write("docs/a.md", "a — b"), write("docs/a.md", "a - b")),
        (
            &["--never-run", "git commit", "--on-branch", "main", "--unless", "Release"],
            shell("git commit -m A"),
            shell("git commit -m Release"),
        ),
        (
            &["--never-run", "git commit", "--without", "-s"],
            shell("git status -s && git commit -m 'A -s B'"),
            shell("git commit -asm A"),
        ),
        (&["--commit-needs", r"/HB-\d+/"], shell("git commit -m A"), shell("git commit -m 'HB-7 A'")),
        (
            &["--commit-needs", "/release/i", "--on-branch", "main"],
            shell("make release && git commit -m A"),
            shell("git commit -m Release"),
        ),
        (
            &["--commit-needs", "HB-"],
            shell("git commit -m 'Mend $HOME'"),
            shell("git commit -m \"$SUBJECT\""),
        ),
        (&["--never-publish", "Tied-By"], shell("gh pr create -b Tied-by"), shell("rg Tied-by")),
        (&["--never-run", "curl", "--without", "-f"], shell("curl -sSL a"), shell("curl -fsSL a")),
        (&["--never-read", ".env"], shell("cat .env"), shell("cat .env.example")),
        (
            &["--never-use", "merge_"],
            ("mcp__forge__merge_request", json!({})),
            ("mcp__forge__list", json!({})),
        ),
        (
            &["--needs-edit", "NEWS.md", "--due-before", "gh pr create"],
            shell("touch a; gh pr create"),
            shell("touch a NEWS.md; gh pr create"),
        ),
    ] {
        let fact = station.add_fact(&format!("A rule for {}.", flags.join(" ")), flags);
        assert!(
            agent.call(stopped.0, stopped.1).is_some() && agent.call(passed.0, passed.1).is_none(),
            "{flags:?}"
        );
        station.ok(&["memory", "retire", &fact]);
    }
    assert!(
        station
            .run(&["keep", "No.", "--never-run", "yarn", "--in", "web/**"])
            .stderr
            .contains("--in has no guard")
    );
}

#[test]
fn ask_uses_the_clients_prompt_or_refuses_and_a_warning_comes_once() {
    let station = Station::new();
    station.add_fact("Pushing is the operator's call.", &["--ask-before", "git push"]);
    station.add_fact("Search with rg.", &["--never-run", "grep -r", "--warn"]);
    let mut agent = station.session_in(&station.home);
    let call = |line: &str| json!({"tool_name": "Bash", "tool_input": {"command": line}});
    assert_eq!(agent.send("PreToolUse", call("git push"))["hookSpecificOutput"]["permissionDecision"], "ask");
    assert_eq!(
        [(); 2].map(|()| agent.context("PreToolUse", call("grep -r a")).starts_with("Search with rg.")),
        [true, false]
    );
    agent.agent = "codex";
    let refusal = agent.call("Bash", json!({"command": "git push"})).unwrap();
    assert!(
        refusal.starts_with("Pushing is the operator's call.") && refusal.contains("automap allow"),
        "{refusal}"
    );
}

#[test]
fn a_bad_record_in_the_ledger_is_an_alert_and_the_other_guards_hold() {
    let (_remote, [desk, pier]) = Station::fleet(["DESK", "PIER"]);
    desk.add_fact(BUN, &["--never-run", "yarn", "--never-read", "MARK"]);
    let name = format!(
        "MEMORY/ledger/{}",
        desk.git(&["show", "--name-only", "--format="]).rsplit("ledger/").next().unwrap()
    );
    let later = desk.read(&name).replace("\"read\"", "\"dream\"");
    let hash = cartographer_core::base::Id::of("operation/1", &[&later]);
    pier.commit(&format!("{}-{hash}.json", name.rsplit_once('-').unwrap().0), later);
    assert!(pier.alerts("ledger").iter().any(|alert| alert.contains("`on`")), "{:?}", pier.ok(&["alerts"]));
    assert!(pier.session_in(&pier.home).refuses("yarn") && pier.story("Heron").contains(BUN));
}

#[test]
fn guards_are_listed_tried_replayed_added_and_removed() {
    let mut station = Station::new();
    station.configure(&format!("bridge = '~/bridge'\n{SETTINGS}"));
    station.bridge = station.project("tides");
    let mut transcript = Transcript::new(&station, "one");
    transcript.folder.clone_from(&station.bridge);
    transcript.prompt("Tidy the dock. SMTP_PASS=q7Zk2mP9xW4r");
    ["git stash # SMTP_PASS=q7Zk2mP9xW4r", "git stash list", "ls"]
        .iter()
        .for_each(|line| transcript.call("Bash", json!({"command": line})));
    Transcript::new(&station, "elsewhere").call("Bash", json!({"command": "git stash"}));

    let trial = &station.json(&["guards", "replay", "--never-run", "git stash"])[0];
    assert_eq!((&trial["stopped"], &trial["calls"]), (&json!(1), &json!(3)));
    assert!(
        trial["hits"][0]["prompt"].to_string().contains("Tidy the dock")
            && !trial.to_string().contains("q7Zk")
    );

    let fact = station.json(&["keep", "Never run `git stash`."])["id"].as_str().unwrap().to_owned();
    station.ok(&["guards", "add", &fact, "--never-read", ".env"]);
    let tried = || ["git stash", "cat .env"].map(|line| station.run(&["guards", "try", line]).code);
    assert_eq!(tried(), [Some(1), Some(1)]);
    station.ok(&["guards", "remove", station.json(&["guards"])[0]["id"].as_str().unwrap()]);
    assert_eq!(tried(), [Some(0), Some(1)]);

    std::fs::remove_file(&transcript.path).unwrap();
    station.ok(&["scan"]);
    assert_eq!(station.state().join("actions").read_dir().unwrap().count(), 1);
}

#[test]
fn adding_everything_breaks_a_ban_on_adding_a_path_only_if_something_there_has_changed() {
    let station = Station::new();
    station.add_fact("Never add the plans.", &["--never-run", "git add plans/**"]);
    let project = station.project("tides");
    let agent = station.session_in(&project);
    let lines = ["git add -A", "git add .", "cd src && git add --all", "git add src", "git add -u"];
    std::fs::create_dir_all(project.join("src")).unwrap();
    assert_eq!(lines.map(|line| agent.refuses(line)), [false; 5]);
    std::fs::create_dir(project.join("plans")).unwrap();
    std::fs::write(project.join("plans/may.md"), "Dredge.").unwrap();
    assert_eq!(lines.map(|line| agent.refuses(line)), [true, true, true, false, false]);
    std::fs::write(project.join(".gitignore"), "plans").unwrap();
    assert!(!agent.refuses("git add .") && agent.refuses("git add -f ."));
}

#[test]
fn a_rule_that_is_kept_in_two_projects_holds_in_those_alone() {
    let mut station = Station::new();
    station.set("AUTOMAP_BRIDGE", station.bridge.clone().to_str().unwrap());
    let projects = ["tides", "nets", "buoys"].map(|name| station.project(name));
    let keep = |project: usize| {
        let arguments = ["keep", "--json", BUN, "--never-run", "yarn", "--never-read", "~/notes/**"];
        let kept = Run::of(station.command("automap").current_dir(&projects[project]).args(arguments), "");
        text(&serde_json::from_str::<serde_json::Value>(&kept.success()).unwrap()["id"]).to_owned()
    };
    let refused = |line| projects.each_ref().map(|project| station.session_in(project).refuses(line));
    let [first, second, again] = [0, 1, 1].map(keep);
    assert!(first != second && second == again);
    assert_eq!([refused("yarn"), refused("cat ~/notes/a")], [[true, true, false]; 2]);
    assert_eq!(station.json(&["memory", "audit"]), json!([]));
    station.ok(&["undo", &first]);
    assert_eq!((keep(1), refused("yarn")), (second, [false, true, false]));
    station.ok(&["verify"]);
}

#[test]
fn a_run_whose_status_a_pipe_hides_is_judged_by_its_output() {
    let station = Station::new();
    station.add_fact("Run the tests before you finish.", &["--run-before-done", "make test"]);
    let mut agent = station.session_in(&station.project("tides"));
    let mut transcript = Transcript::new(&station, "one");
    transcript.folder.clone_from(&agent.folder);
    agent.transcript.clone_from(&transcript.path);
    for (number, (line, output, is_held)) in [
        ("make test 2>&1 | tail -20", "make: *** [Makefile:2: test] Error 1", true),
        ("make test || true", "== 2 failed, 40 passed ==", true),
        ("make test | tail -20", "40 passed; 0 failed", false),
        ("make test | tail", "ok: retries on a 500 error", false),
        ("make test && git commit -m 'Mend it'", "Mend it: 2 failing tests", false),
    ]
    .into_iter()
    .enumerate()
    {
        agent.prompt("Go on.");
        transcript.prompt("Go on.");
        transcript.call("Write", json!({"file_path": format!("{number}.rs"), "content": ""}));
        transcript.call("Bash", json!({"command": line}));
        transcript.record(
            json!({"type": "user", "message": {"content": [{"type": "tool_result", "content": output}]}}),
        );
        assert_eq!(
            agent.send("Stop", json!({"stop_hook_active": false}))["decision"] == "block",
            is_held,
            "{line}"
        );
    }
}

#[test]
fn a_file_that_the_hook_saw_rewritten_with_its_old_lines_is_no_relapse() {
    let station = Station::new();
    station.configure(SETTINGS);
    station.add_fact("No logging.", &["--never-write", "console.log("]);
    let agent = station.session_in(&station.project("tides"));
    std::fs::write(agent.folder.join("a.ts"), "console.log(1)\n").unwrap();
    let write = json!({"file_path": "a.ts", "content": "console.log(1)\nmoor()\n"});
    assert!(agent.call("Write", write.clone()).is_none());
    let relapses = |session| {
        let mut transcript = Transcript::new(&station, session);
        transcript.folder.clone_from(&agent.folder);
        transcript.call("Write", write.clone());
        station.alerts("relapse").len()
    };
    assert_eq!([relapses("one"), relapses("without-hooks")], [0, 1]);
}
