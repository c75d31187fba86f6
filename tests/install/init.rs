//! `init`, `doctor`, `demo`, the settings and the manual.

use std::os::unix::fs::PermissionsExt;

use crate::support::*;

#[test]
fn init_makes_a_new_bridge_and_overwrites_nothing_in_an_old_one() {
    let station = Station::empty();
    station.configure("# mine\n[map]\nidle_minutes = 5\n");
    station.ok(&["init", ".", "--curator"]);
    assert_eq!(
        station.files_in("."),
        [".automap.toml", ".git", "ENGINE", "MAIL", "MEMORY", "RELAY", "STATUS", "WAKE"]
    );
    assert!(station.read("../.config/automap/config.toml").contains("# mine"));
    assert_eq!(station.state().metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert!(
        Run::of(station.command("automap").current_dir("/").arg("status"), "")
            .success()
            .contains(station.bridge.to_str().unwrap())
    );

    let (old, _) = Station::with_correction();
    assert!(old.ok(&["init"]).contains("1 card"));
    assert_eq!(
        (old.git(&["status", "--porcelain"]).as_str(), old.files_in(".")),
        ("", [".git", "RELAY", "STATUS"].map(String::from).to_vec())
    );
}

#[test]
fn init_installs_a_unit_with_the_real_binary_and_starts_it() {
    let station = Station::new();
    station.install_program("../bin/systemctl", "echo \"$@\" >> ~/calls");
    assert!(station.ok(&["init", "--systemd", "--state-dir", "../100% $tate"]).contains("enable-linger"));
    let unit = station.read("../.config/systemd/user/automapd.service");
    assert!(
        unit.contains(&format!("ExecStart=\"{}\"", env!("CARGO_BIN_EXE_automapd")))
            && unit.contains("100%% $$tate")
            && unit.contains("Type=notify"),
        "{unit}"
    );
    assert_eq!(
        station.read("../calls"),
        "--user daemon-reload\n--user enable automapd.service\n--user restart automapd.service\n"
    );
    assert!(
        station.run(&["doctor"]).stdout.contains("the unit is installed, and no daemon serves this bridge")
    );
}

#[test]
fn doctor_names_the_cause_and_the_remedy() {
    let (_remote, [station]) = Station::fleet(["DESK"]);
    let daemon = station.daemon();
    assert!(station.ok(&["doctor"]).contains("fetching from inside the service works"));
    drop(daemon);
    station.configure("[map]\nschedule = '0 0 30 2 *'");
    let run = station.run(&["doctor"]);
    assert!(
        run.code == Some(1)
            && run.stdout.contains("never fires")
            && run.stdout.contains("fix: write a cron expression"),
        "{run:?}"
    );
}

#[test]
fn init_refuses_settings_that_are_not_a_regular_file() {
    let station = Station::new();
    let socket = station.home.join("socket");
    let _listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    let run = station.run(&["init", "--config", socket.to_str().unwrap()]);
    assert!(run.code == Some(1) && run.stderr.contains("not a regular file") && !socket.is_file(), "{run:?}");
}

#[test]
fn a_broken_bridge_file_leaves_its_last_good_settings_in_force() {
    let station = Station::new();
    station.commit(".automap.toml", "folders = ['docs']");
    station.commit("docs/1.md", decision(1));
    station.ok(&["scan"]);
    station.commit(".automap.toml", "garbage [[");
    let run = station.run(&["list"]);
    assert!(
        run.stdout.contains("berth 1")
            && run.stderr.contains("not valid TOML")
            && station.alerts("settings").len() == 1,
        "{run:?}"
    );
}

#[test]
fn later_layers_of_settings_win() {
    let mut station = Station::new();
    let schedule = |station: &Station| station.json(&["settings"])["map"]["schedule"].clone();
    assert_eq!(schedule(&station), "*/5 * * * *");
    station.write(".automap.toml", "[map]\nschedule = '1 * * * *'");
    assert_eq!(schedule(&station), "1 * * * *");
    station.configure("\u{feff}[map]\r\nschedule = '2 * * * *'\r\n");
    assert_eq!(schedule(&station), "2 * * * *");
    station.set("AUTOMAP__MAP__SCHEDULE", "3 * * * *");
    assert_eq!(schedule(&station), "3 * * * *");
    assert_eq!(station.json(&["--station", "PIER", "settings"])["station"], "PIER");
}

#[test]
fn the_demo_runs_the_loop_and_leaves_a_fleet_to_try() {
    let station = Station::empty();
    let shown = station.ok(&["demo", "--dir", "demo"]);
    assert!(
        ["newquay", "write the SHEET now", "used the retired phrase", "dead-path", "STATUS/AUTOMAP.md"]
            .iter()
            .all(|part| shown.contains(part)),
        "{shown}"
    );
    let map = station.json(&["map", "--config", "demo/desk/config.toml"]);
    assert_eq!(
        [
            items(&map["crew"]).len(),
            items(&map["stations"]).len(),
            items(&map["sessions"]).len(),
            items(&map["awaiting_ruling"]).len()
        ],
        [3, 3, 2, 1]
    );
    assert!(!station.home.join(".local").exists() && !station.home.join(".config").exists());
}

#[test]
fn help_shows_one_person_a_dozen_commands_at_most_and_none_of_a_fleets_words() {
    let station = Station::empty();
    let commands = |help: &str| -> Vec<String> {
        let rows = help.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        rows.filter(|word| word.starts_with(char::is_lowercase)).map(str::to_owned).collect()
    };
    let front = station.ok(&["--help"]);
    assert!(commands(&front).len() <= 12 && front.contains("guard"), "{front}");
    for page in commands(&front).iter().map(|name| station.ok(&[name, "--help"])).chain([front]) {
        let page = page.to_lowercase();
        assert!(!["crew", "station", "bridge", " lace"].iter().any(|word| page.contains(word)), "{page}");
    }
    let all = station.ok(&["help", "--all"]);
    assert!(commands(&all).contains(&"lace".into()) && all.contains("--bridge"));
    assert!(station.ok(&["help", "list", "--all"]).contains("--crew"));
}

#[test]
fn completions_man_pages_and_the_reference_match_the_command_line() {
    let station = Station::empty();
    assert!(station.ok(&["completions", "bash"]).contains("--supersedes"));
    station.ok(&["man", "--dir", "man"]);
    assert!(
        ["automap.1", "automap-memory-retire.1", "automapd.1"]
            .iter()
            .all(|page| station.read(&format!("man/{page}")).contains(".TH"))
    );
    assert_eq!(
        station.ok(&["man", "--markdown"]),
        include_str!("../../docs/commands.md"),
        "run: automap man --markdown > docs/commands.md"
    );
}

#[test]
fn a_newcomer_is_told_why_nothing_is_read_and_which_bridge_is_meant() {
    let station = Station::new();
    station.commit("docs/1.md", decision(1));
    assert!(station.ok(&["init"]).contains("none is committed in MAIL, WAKE"));
    assert!(station.ok(&["init", "../second"]).contains("as the default"));
    assert!(station.run(&["list"]).stderr.contains("this is about the configured bridge"));
    assert_eq!(station.run(&["list", "--bridge", "."]).stderr, "");
}

#[test]
fn the_unit_gives_the_daemon_the_users_path() {
    let mut station = Station::new();
    station.install_program("../100% tools/systemctl", "");
    station.set("PATH", &format!("{}/100% tools:.:/usr/bin", station.home.display()));
    station.ok(&["init", "--systemd"]);
    let line = format!(
        "\nEnvironment=\"PATH={}/100%% tools:/usr/bin:/usr/local/bin:/bin\"\n",
        station.home.display()
    );
    assert!(station.read("../.config/systemd/user/automapd.service").contains(&line));
}
