//! Documents as people and agents write them, as many as are needed.

use std::path::Path;

use crate::bridge::Prose;

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
/// One in this many of the long words is changed, so that a second copy makes cards of its own.
const CHANGED_WORDS: usize = 5;

pub(crate) struct Texts {
    /// Each with its path, since a name such as `decisions.md` changes how it is read.
    documents: Vec<(String, String)>,
    given: usize,
    prose: Prose,
}

impl Texts {
    /// The Markdown files in `folder`, or else this repository's manual and samples.
    pub(crate) fn of(folder: Option<&str>) -> Self {
        let folders =
            folder.map_or(vec!["docs", "accuracy/documents", "examples/bridge"], |folder| vec![folder]);
        let mut documents = Vec::new();
        for folder in folders.into_iter().map(|folder| Path::new(REPOSITORY).join(folder)) {
            for entry in walkdir::WalkDir::new(&folder).sort_by_file_name() {
                let path = entry.unwrap().into_path();
                if path.extension().is_some_and(|extension| extension == "md") {
                    let text = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
                    documents.push((path.strip_prefix(&folder).unwrap().display().to_string(), text));
                }
            }
        }
        assert!(!documents.is_empty(), "there is no Markdown file in {folder:?}");
        Self { documents, given: 0, prose: Prose::new() }
    }

    /// A path and a text that have not been given before.
    pub(crate) fn next(&mut self) -> (String, String) {
        let (path, text) = &self.documents[self.given % self.documents.len()];
        let path = format!("LOG/{}/{path}", self.given / self.documents.len());
        self.given += 1;
        let mut changed = String::with_capacity(text.len());
        for word in text.split(' ') {
            let is_long = word.len() > 5 && word.bytes().all(|byte| byte.is_ascii_lowercase());
            changed.push_str(if is_long && self.prose.one_in(CHANGED_WORDS) {
                self.prose.word()
            } else {
                word
            });
            changed.push(' ');
        }
        (path, changed)
    }
}
