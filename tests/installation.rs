//! The programs as users install them, away from the checkout.

use std::os::unix::net::UnixDatagram;
use std::path::Path;
use std::process::Command;

use crate::support::*;

const WORKSPACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
/// The workspace's own target folder, where most dependencies are built already.
const BUILD: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/..");

fn run(program: &str, folder: impl AsRef<Path>, arguments: &[&str]) {
    Run::of(Command::new(program).current_dir(folder).env("CARGO_TARGET_DIR", BUILD).args(arguments), "")
        .success();
}

/// A station whose programs `cargo install` has built from `source`.
fn install(folder: &Path, source: &[&str]) -> Station {
    let mut station = Station::new();
    let root = station.home.join("installed");
    let install = ["install", "--locked", "--debug", "--root", root.to_str().unwrap()];
    run(env!("CARGO"), folder, &[&install, source].concat());
    station.binaries = root.join("bin");
    station
}

fn assert_demo_and_service_work(station: &Station) {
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
