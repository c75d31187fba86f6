//! A project is a repository, whatever its folders are called.

use std::path::Path;

use crate::support::*;

const FACT: &str = "Soundings are kept in the survey database.";

fn is_briefed(station: &Station, folder: &Path) -> bool {
    station.session_in(folder).start("startup").contains(FACT)
}

#[test]
fn subfolders_work_trees_and_clones_are_one_project_and_a_namesake_is_not() {
    let station = Station::new();
    let (own, namesake) = (station.project("survey/api"), station.project("ferry/api"));
    station.git(&["-C", own.to_str().unwrap(), "worktree", "add", "--quiet", "../../fix"]);
    station.git(&["clone", "--quiet", own.to_str().unwrap(), "../copy"]);
    station.add_fact(FACT, &["--for-project", "../survey/api/src", "--never-run", "sqlite3"]);
    for folder in [own.join("src"), station.home.join("fix"), station.home.join("copy")] {
        assert!(
            is_briefed(&station, &folder) && station.session_in(&folder).refuses("sqlite3"),
            "{folder:?}"
        );
    }
    assert!(!is_briefed(&station, &namesake) && !station.session_in(&namesake).refuses("sqlite3"));
}

#[test]
fn another_station_knows_a_project_by_its_remote_in_any_spelling() {
    let (_remote, [desk, pier]) = Station::fleet(["DESK", "PIER"]);
    let with_remote = |station: &Station, path: &str, url: &str| {
        let folder = station.project(path);
        station.git(&["-C", folder.to_str().unwrap(), "remote", "add", "origin", url]);
        folder
    };
    with_remote(&desk, "survey", "git@forge.example:Harbour/survey.git");
    desk.add_fact(FACT, &["--for-project", "../survey"]);
    desk.ok(&["sync"]);
    pier.git(&["pull", "--quiet"]);
    assert!(is_briefed(&pier, &with_remote(&pier, "work", "https://ines@forge.example/harbour/survey")));
    assert!(!is_briefed(&pier, &with_remote(&pier, "survey", "https://forge.example/ferry/survey")));
}

#[test]
fn a_bare_name_and_a_folder_outside_git_are_scopes_too() {
    for scope in ["survey", "../survey"] {
        let station = Station::new();
        station.write("../survey/notes/a.txt", "");
        let fact = station.add_fact(FACT, &["--for-project", scope]);
        assert!(
            is_briefed(&station, &station.home.join("survey/notes")) && !is_briefed(&station, &station.home)
        );
        station.promote(&fact, &["--everywhere"]);
        assert!(is_briefed(&station, &station.home));
    }
}

#[test]
fn a_bare_name_that_no_repository_here_has_gets_a_note() {
    let station = Station::new();
    station.session_in(&station.project("survey")).start("startup");
    let fact = station.add_fact(FACT, &[]);
    let note = |name| station.run(&["promote", &fact, "--for-project", name]).stderr;
    assert!(note("suvrey").contains("not among the repositories seen here (survey)"));
    assert_eq!(note("Survey"), "");
}

#[test]
fn check_judges_a_file_by_its_own_project_and_not_by_the_bridges_history() {
    let station = Station::new();
    station.configure("bridge = '~/bridge'");
    station.commit("LOG/a.md", "Copy it to oldpier.\n");
    station.commit(CORRECTION_PATH, CORRECTION);
    station.promote(&station.card("newquay"), &["--retire", "oldpier"]);
    let projects = [station.project("survey"), station.project("ferry")];
    station.add_fact(FACT, &["--for-project", "../survey", "--retire", "fathoms"]);
    let found = projects.map(|project| {
        station
            .write(project.join("LOG/a.md").to_str().unwrap(), "Copy it to oldpier.\nGive it in fathoms.\n");
        station.git(&["-C", project.to_str().unwrap(), "add", "."]);
        ["LOG/a.md", "--staged"].map(|what| {
            Run::of(station.command("automap").current_dir(&project).args(["check", what]), "")
                .stdout
                .matches("is retired")
                .count()
        })
    });
    assert_eq!(found, [[2, 2], [1, 1]]);
}

#[test]
fn only_the_hook_command_forgives_a_usage_error() {
    let station = Station::new();
    let code = |words: &str| station.run(&words.split(' ').collect::<Vec<_>>()).code.unwrap();
    assert_eq!(
        [
            "hook --what",
            "--station list hook --what",
            "--what hook",
            "show hook --what",
            "--station hook map --what"
        ]
        .map(code),
        [0, 0, 0, 2, 2]
    );
}

#[test]
fn an_empty_or_broken_git_entry_makes_no_repository() {
    for (entry, text) in [(".git/.keep", ""), (".git/HEAD", "junk"), (".git", ""), (".git", "gitdir: /gone")]
    {
        let station = Station::new();
        station.write(&format!("../scratch/{entry}"), text);
        let [survey, ferry] = ["survey", "ferry"].map(|name| {
            station.write(&format!("../scratch/{name}/a.txt"), "");
            station.home.join("scratch").join(name)
        });
        station.add_fact(FACT, &["--for-project", "../scratch/survey"]);
        assert!(is_briefed(&station, &survey) && !is_briefed(&station, &ferry), "{entry}: {text}");
    }
}

#[test]
fn a_repository_in_any_format_is_known_by_its_remote_or_its_root() {
    for format in ["--object-format=sha256", "--ref-format=reftable"] {
        let station = Station::new();
        let git = |words: &str| station.git(&words.split(' ').collect::<Vec<_>>());
        // Reftable came with git 2.45.
        if Run::of(station.command("git").args(["init", format, "../survey"]), "").code != Some(0) {
            continue;
        }
        git("-C ../survey commit --allow-empty -m Begin");
        git("-C ../survey worktree add ../fix");
        station.add_fact(FACT, &["--for-project", "../fix"]);
        assert!(is_briefed(&station, &station.home.join("survey")), "{format}");

        git(&format!("init {format} ../ferry"));
        git("-C ../ferry config url.git@forge.example:.insteadOf forge:");
        git("-C ../ferry remote add origin forge:harbour/ferry");
        station.project("copy");
        git("-C ../copy remote add origin https://forge.example/harbour/ferry");
        station.add_fact("Use bun.", &["--for-project", "../copy", "--never-run", "yarn"]);
        assert!(station.session_in(&station.home.join("ferry")).refuses("yarn"), "{format}");
        assert!(!is_briefed(&station, &station.home.join("ferry")), "{format}");
    }
}

#[test]
#[ignore = "needs root"]
fn another_users_repository_is_known_by_its_root_too() {
    let station = Station::new();
    let own = station.project("survey");
    station.git(&["clone", "--quiet", own.to_str().unwrap(), "../theirs"]);
    Run::of(station.command("chown").args(["-R", "65534", "../theirs"]), "").success();
    station.add_fact(FACT, &["--for-project", "../survey"]);
    assert!(is_briefed(&station, &station.home.join("theirs")));
}

#[test]
fn a_rule_typed_in_a_work_tree_that_has_gone_belongs_to_the_repository() {
    let station = Station::new();
    station.configure(crate::support::transcript::SETTINGS);
    let project = station.project("tides");
    let git = |arguments: &[&str]| station.git(&[&["-C", project.to_str().unwrap()], arguments].concat());
    git(&["worktree", "add", "--quiet", "../spur"]);
    let mut transcript = crate::support::transcript::Transcript::new(&station, "one");
    transcript.folder = station.home.join("spur");
    transcript.prompt("No, never give depths in feet.");
    let card = station.card("feet");
    git(&["worktree", "remove", "../spur"]);
    station.promote(&card, &["--for-project", transcript.folder.to_str().unwrap()]);
    assert!(station.session_in(&project).start("startup").contains("depths in feet"));
    assert!(!station.session_in(&station.project("garden")).start("startup").contains("depths in feet"));
}
