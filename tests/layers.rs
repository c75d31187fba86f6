//! Inside a crate the folders are layers, and each imports only those before it.

use std::path::Path;

const CRATES: [(&str, &[&str]); 3] = [
    ("cartographer-core", &["base", "language", "model", "read", "guards", "catalog", "features", "views"]),
    ("cartographer-engine", &["os", "store", "parts", "service", "client"]),
    ("auto-cartographer", &["ui", "install", "agents", "daemon", "commands"]),
];

#[test]
fn no_layer_imports_a_later_one() {
    let mut wrong = Vec::new();
    for (name, layers) in CRATES {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name).join("src");
        for folder in
            source.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir())
        {
            let layer = folder.file_name().unwrap().to_str().unwrap();
            if layer == "bin" {
                continue;
            }
            let place = layers
                .iter()
                .position(|known| *known == layer)
                .unwrap_or_else(|| panic!("{layer} is no layer"));
            for file in walkdir::WalkDir::new(&folder).into_iter().map(|entry| entry.unwrap().into_path()) {
                let text = std::fs::read_to_string(&file).unwrap_or_default();
                let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
                for path in code.flat_map(|line| line.split("crate::").skip(1)) {
                    let first = path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
                    // Only the commands may use what stands beside the layers.
                    if !layers[..=place].contains(&first) && layer != "commands" {
                        wrong.push(format!("{}: crate::{path}", file.display()));
                    }
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
