//! The programs as users install them, away from the checkout.

use std::os::unix::net::UnixDatagram;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use serde_json::json;

use crate::support::transcript::Transcript;
use crate::support::*;

const WORKSPACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
/// The workspace's own target folder, where most dependencies are built already.
const BUILD: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/..");

/// `cargo install` moves the programs out of that folder, so only one may run at a time.
static PROGRAMS: Mutex<()> = Mutex::new(());

fn run(program: &str, folder: impl AsRef<Path>, arguments: &[&str]) {
    Run::of(Command::new(program).current_dir(folder).env("CARGO_TARGET_DIR", BUILD).args(arguments), "")
        .success();
}

/// A station whose programs `cargo install` has built from `source`.
fn install(folder: &Path, source: &[&str]) -> Station {
    let mut station = Station::new();
    let _moving = PROGRAMS.lock();
    let root = station.home.join("installed");
    let install = ["install", "--locked", "--debug", "--root", root.to_str().unwrap()];
    run(env!("CARGO"), folder, &[&install, source].concat());
    station.binaries = root.join("bin");
    station
}

/// From a home with an agent and no bridge to a refused command, by the hook that `setup` has installed.
fn assert_first_screen_works(binaries: &Path) {
    let mut station = Station::empty();
    station.binaries = binaries.to_owned();
    station.install_program("../bin/systemctl", "");
    let transcript = Transcript::new(&station, "one");
    transcript.prompt("No, use bun, not yarn.");
    station.write("../.claude/projects/harbour/one.jsonl", std::fs::read(transcript.path).unwrap());
    assert!(station.ok(&["setup", "--yes"]).contains("staged 1 card"));
    station.promote(&station.card("bun"), &["--never-run", "yarn"]);

    let settings: serde_json::Value =
        serde_json::from_str(&station.read("../.claude/settings.json")).unwrap();
    let hook = text(&settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]);
    assert!(hook.starts_with(binaries.to_str().unwrap()), "{hook}");
    let call = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "yarn add zod"}});
    let answer = Run::of(station.command("sh").args(["-c", hook]), &call.to_string()).success();
    assert!(answer.contains("deny") && answer.contains("bun, not yarn"), "{answer}");
}

fn assert_demo_and_service_work(station: &Station) {
    assert_first_screen_works(&station.binaries);
    let demo = station.ok(&["demo", "--dir", "../demo"]);
    assert!(demo.contains("used the retired phrase \"oldpier\""), "{demo}");

    station.install_program("../bin/systemctl", "");
    station.ok(&["init", "--systemd"]);
    let unit = station.read("../.config/systemd/user/automapd.service");
    let words = shlex::split(unit.lines().find_map(|line| line.strip_prefix("ExecStart=")).unwrap()).unwrap();
    assert_eq!(Path::new(&words[0]), station.binaries.join("automapd"));

    let socket = station.home.join("manager");
    let manager = UnixDatagram::bind(&socket).unwrap();
    manager.set_nonblocking(true).unwrap();
    let mut service = station.command(&words[0]);
    let _daemon = station.start(service.args(&words[1..]).env("NOTIFY_SOCKET", socket).current_dir("/"));
    let mut message = [0; 64];
    wait_for("readiness", || manager.recv(&mut message).is_ok() && message.starts_with(b"READY=1"));
    station.commit(CORRECTION_PATH, CORRECTION);
    wait_for("the card on the map", || station.map_file().contains("newquay"));
}

#[test]
#[ignore = "builds the last commit afresh"]
fn from_a_git_url() {
    let folder = tempfile::tempdir().unwrap();
    // Cargo names its checkout after the URL, so a fixed one leaves it just one.
    let url = format!("file://{}", Path::new(WORKSPACE).canonicalize().unwrap().display());
    assert_demo_and_service_work(&install(folder.path(), &["--git", &url, "auto-cartographer"]));
}

#[test]
#[ignore = "builds the packaged crates afresh"]
fn from_the_packaged_crates() {
    let folder = tempfile::tempdir().unwrap();
    let package = |name: &str| format!("{name}-{}", env!("CARGO_PKG_VERSION"));
    run(env!("CARGO"), WORKSPACE, &["package", "--workspace", "--locked", "--no-verify", "--allow-dirty"]);
    let libraries = ["cartographer-core", "cartographer-engine"];
    for name in libraries.into_iter().chain(["auto-cartographer"]) {
        run("tar", &folder, &["-xzf", &format!("{BUILD}/package/{}.crate", package(name))]);
    }
    // The unpacked libraries stand in for the registry's.
    let patches = libraries.map(|name| format!("{name}.path = '{}'\n", package(name))).concat();
    // A package has no profiles, and under others every dependency would be built again.
    let manifest = std::fs::read_to_string(format!("{WORKSPACE}/Cargo.toml")).unwrap();
    let profiles = &manifest[manifest.find("[profile.dev]").unwrap()..];
    std::fs::create_dir(folder.path().join(".cargo")).unwrap();
    std::fs::write(
        folder.path().join(".cargo/config.toml"),
        format!("[patch.crates-io]\n{patches}{profiles}"),
    )
    .unwrap();
    let programs = folder.path().join(package("auto-cartographer"));
    run(env!("CARGO"), &programs, &["update", "--workspace"]);
    let station = install(&programs, &["--path", "."]);
    drop(folder);
    assert_demo_and_service_work(&station);
}

#[test]
#[ignore = "needs dpkg-dev"]
fn from_the_tarball_and_the_deb() {
    let mut station = install(Path::new(WORKSPACE), &["--path", "crates/auto-cartographer"]);
    let folder = station.home.clone();
    let mut build = station.command(&format!("{WORKSPACE}/packaging/build"));
    let built = Run::of(build.arg("--from").arg(&station.binaries).arg("--to").arg(&folder), "").success();
    let [tarball, deb] = built.lines().collect::<Vec<_>>()[..] else { panic!("{built}") };
    std::fs::create_dir(folder.join("local")).unwrap();
    run("tar", &folder, &["-xzf", tarball, "-C", "local", "--strip-components=1"]);
    run("dpkg-deb", &folder, &["--extract", deb, "root"]);
    for (prefix, units) in [("local", "share"), ("root/usr", "lib")] {
        let prefix = folder.join(prefix);
        let unit = std::fs::read_to_string(prefix.join(units).join("systemd/user/automapd.service")).unwrap();
        assert!(unit.contains("ExecStart=/usr/bin/env automapd") && !unit.contains('@'), "{unit}");
        for file in
            ["man/man1/automap-promote.1.gz", "man/man1/automapd.1.gz", "bash-completion/completions/automap"]
        {
            assert!(prefix.join("share").join(file).is_file(), "{file}");
        }
        station.binaries = prefix.join("bin");
        assert_first_screen_works(&station.binaries);
    }
    assert_demo_and_service_work(&station);
}
