//! The path to this program that will still lead to it after an upgrade.
//!
//! Package managers put each version in a folder of its own, and point a link or a script at the current one.

use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use cartographer_core::base::Result;

use super::own_program;

const NAME: &str = "automap";
/// Where Nix and others link programs, from the home folder unless absolute. A shell may lack them in its `PATH`.
const LINK_FOLDERS: [&str; 6] = [
    ".nix-profile/bin",
    ".local/state/nix/profile/bin",
    ".local/bin",
    "/run/current-system/sw/bin",
    "/nix/var/nix/profiles/default/bin",
    "/usr/local/bin",
];
const MAX_SCRIPT_BYTES: u64 = 64 << 10;
const NIX_HASH_LENGTH: usize = 32;

pub(crate) fn is_program(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// As in `1.2.0`, `automap-0.2`, `v3` and a folder of the Nix store.
fn names_a_version(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    let is_dotted = |three: &[u8]| matches!(three, [b'0'..=b'9', b'.', b'0'..=b'9']);
    name.as_bytes().windows(3).any(is_dotted)
        || name.trim_start_matches('v').parse::<u64>().is_ok()
        || name.split_once('-').is_some_and(|(hash, _)| hash.len() == NIX_HASH_LENGTH)
}

fn versions_in(path: &Path) -> usize {
    path.iter().filter(|name| names_a_version(name)).count()
}

/// Whether `path` is `real`, a link to it, or a script that names it.
fn leads_to(path: &Path, real: &Path) -> bool {
    let is_wrapper = || {
        let mut script = String::new();
        fs::File::open(path).and_then(|file| file.take(MAX_SCRIPT_BYTES).read_to_string(&mut script)).is_ok()
            && script.starts_with("#!")
            && script.contains(&*real.to_string_lossy())
    };
    is_program(path) && (path.canonicalize().is_ok_and(|target| target == real) || is_wrapper())
}

/// What may stand for the versioned folders above `real`: a link beside one, such as `latest`, or a `bin` further up.
fn links_near(real: &Path) -> Vec<PathBuf> {
    let mut links = Vec::new();
    for version in real.ancestors().filter(|path| path.file_name().is_some_and(names_a_version)) {
        let above = || version.ancestors().skip(1);
        links.extend(above().map(|prefix| prefix.join("bin").join(NAME)));
        let inside = real.strip_prefix(version).unwrap_or(real);
        // Homebrew has `opt/PACKAGE` for `Cellar/PACKAGE/VERSION`, even where nothing is linked into `bin`.
        let package = version.parent().and_then(Path::file_name).unwrap_or_default();
        let opt = above().nth(2).map(|prefix| prefix.join("opt").join(package));
        let siblings = above().take(1).flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
        let mut folders: Vec<PathBuf> = siblings.chain(opt).filter(|path| path.is_symlink()).collect();
        folders.sort();
        links.extend(folders.iter().map(|folder| folder.iter().chain(inside).collect::<PathBuf>()));
    }
    links
}

/// The shim of mise or asdf, which picks the version each time. It lies beside their folder `installs`.
fn shim_for(real: &Path) -> Option<PathBuf> {
    let installs = real.ancestors().find(|folder| folder.ends_with("installs"))?;
    Some(installs.with_file_name("shims").join(real.file_name()?)).filter(|shim| is_program(shim))
}

/// Of the ways to `real`, the one that names the fewest versions; among equals, the first link.
fn most_lasting(real: &Path, known: impl Iterator<Item = PathBuf>) -> PathBuf {
    let ways = known.chain(links_near(real)).filter(|path| path.is_absolute() && leads_to(path, real));
    let ways = ways.chain(shim_for(real)).chain([real.to_owned()]);
    ways.min_by_key(|path| (versions_in(path), path == real)).unwrap_or_else(|| real.to_owned())
}

pub(crate) fn lasting_program() -> Result<PathBuf> {
    let own = own_program()?;
    let real = own.canonicalize().unwrap_or(own);
    let started_as = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let names = [Some(OsStr::new(NAME)), started_as.file_name()];
    let home = std::env::home_dir().unwrap_or_default();
    let nix_profile =
        std::env::var_os("USER").map(|user| Path::new("/etc/profiles/per-user").join(user).join("bin"));
    let in_folders = |folders: Vec<PathBuf>| {
        folders.into_iter().flat_map(|folder| names.into_iter().flatten().map(move |name| folder.join(name)))
    };
    let on_path = in_folders(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect());
    let usual = in_folders(LINK_FOLDERS.iter().map(|folder| home.join(folder)).chain(nix_profile).collect());
    Ok(most_lasting(&real, on_path.chain(std::path::absolute(&started_as)).chain(usual)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The path that is chosen for `real`, among links (`name -> target`) and scripts (`name: text`).
    fn chosen(real: &str, others: &[&str], known: &[&str]) -> String {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let place = |name: &str| {
            fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            root.join(name)
        };
        for other in [format!("{real}: ")].iter().map(String::as_str).chain(others.iter().copied()) {
            if let Some((name, target)) = other.split_once(" -> ") {
                std::os::unix::fs::symlink(root.join(target), place(name)).unwrap();
            } else if let Some((name, text)) = other.split_once(": ") {
                fs::write(place(name), format!("#!/bin/sh\nexec {}/{text}", root.display())).unwrap();
                fs::set_permissions(place(name), fs::Permissions::from_mode(0o755)).unwrap();
            }
        }
        let path = most_lasting(&root.join(real), known.iter().map(|name| root.join(name)));
        path.strip_prefix(&root).unwrap().display().to_string()
    }

    #[test]
    fn each_package_manager_gets_the_path_that_it_keeps_current() {
        let brew = "Cellar/automap/1.0/bin/automap";
        assert_eq!(chosen(brew, &[&format!("bin/automap -> {brew}")], &[brew]), "bin/automap");
        assert_eq!(chosen(brew, &["opt/automap -> Cellar/automap/1.0"], &[]), "opt/automap/bin/automap");
        assert_eq!(chosen(brew, &[&format!("own/automap: {brew}")], &["own/automap"]), "own/automap");

        let store = "store/0c2kq8w5z7d1xg4r9m6vbn3hjf0ys5pa-automap";
        let nix = format!("{store}/bin/automap");
        let known = [nix.as_str(), "profile/bin/automap"];
        assert_eq!(chosen(&nix, &[&format!("profile -> {store}")], &known), "profile/bin/automap");

        let mise = "installs/automap/1.2.0/automap";
        let links = [
            "installs/automap/1 -> installs/automap/1.2.0",
            "installs/automap/latest -> installs/automap/1.2.0",
        ];
        assert_eq!(chosen(mise, &links, &[mise]), "installs/automap/latest/automap");
        assert_eq!(chosen(mise, &["shims/automap: asdf"], &[mise]), "shims/automap");
    }

    #[test]
    fn another_program_of_the_same_name_is_never_chosen() {
        assert_eq!(chosen("1.0/automap", &["bin/automap: other"], &["bin/automap"]), "1.0/automap");
    }
}
