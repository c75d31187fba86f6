//! Generates bridges: 7 KB documents, and a journal that grows throughout.

use std::fmt::Write as _;
use std::io::Write;

use crate::support::{Import, Station};
use crate::texts::Texts;

const DOCUMENT_BYTES: usize = 7000;
const JOURNAL_EVERY: usize = 10;
const FILES_PER_FOLDER: usize = 500;
const CREW: [&str; 4] = ["Heron", "Otter", "Tern", "Plover"];
/// Half of all words come from here, so that the rules have as much to try as in English.
const COMMON: &str = "the of and to a in is that it was for on I we with as have be at this not are from by but they which you \
    had has were all there been one so if will no when more what can out up about into than only then also after now first";

pub(crate) struct Prose {
    random: fastrand::Rng,
    common: Vec<&'static str>,
    rare: Vec<String>,
}

impl Prose {
    pub(crate) fn new() -> Self {
        let mut random = fastrand::Rng::with_seed(7);
        let syllable = |random: &mut fastrand::Rng| {
            format!(
                "{}{}",
                char::from(random.choice(*b"bdfgklmnprstvz").unwrap()),
                char::from(random.choice(*b"aeiou").unwrap())
            )
        };
        let rare =
            (0..20_000).map(|_| (0..random.usize(2..5)).map(|_| syllable(&mut random)).collect()).collect();
        Self { random, common: COMMON.split_whitespace().collect(), rare }
    }

    /// A word whose frequency falls off with its rank, as in a natural language.
    pub(crate) fn word(&mut self) -> &str {
        &self.rare[(self.rare.len() as f64).powf(self.random.f64()) as usize - 1]
    }

    pub(crate) fn one_in(&mut self, many: usize) -> bool {
        self.random.usize(..many) == 0
    }

    pub(crate) fn sentence(&mut self, text: &mut String) {
        text.push_str("Then");
        for _ in 0..self.random.usize(4..10) {
            let common = self.common[self.random.usize(..self.common.len())];
            write!(text, " {common} {}", self.word()).unwrap();
        }
        text.push_str(". ");
    }

    /// Each document holds one decision.
    fn document(&mut self, number: usize) -> String {
        let from = CREW[number % 4];
        let to = CREW[(number + 1) % 4];
        let mut text = format!(
            "# Notes on {} {number}\n# From: ◈ {from} (Opus) | DESK\n# To: {to}\n\n---\n\nDecision: berth {number} is kept clear. ",
            self.word()
        );
        self.sentence(&mut text);
        while text.len() < DOCUMENT_BYTES {
            write!(text, "\n\n## On {}\n\n", self.word()).unwrap();
            for marker in ["", "", "", "\n\n- ", "\n- ", "\n- ", "\n\n", ""] {
                text.push_str(marker);
                self.sentence(&mut text);
            }
        }
        text
    }
}

/// Every tenth commit appends to the journal, and each of the others adds a document.
pub(crate) fn generate(commits: usize) -> Station {
    let station = Station::new();
    let mut prose = Prose::new();
    let mut import = Import::start(&station);
    // The journal's versions go first and in a row, which lets git store them as differences.
    let mut journal = String::from("# Journal\n");
    for number in (0..commits).step_by(JOURNAL_EVERY) {
        write!(journal, "\n- Decision: buoy {number} is painted {}.", prose.word()).unwrap();
        write!(import.stream, "blob\nmark :{}\ndata {}\n{journal}\n", number + 1, journal.len()).unwrap();
    }
    let start = jiff::Timestamp::now().as_second() - 600 * commits as i64;
    for number in 0..commits {
        let message = format!("Notes {number} | {} DESK", CREW[number % 4]);
        import.begin_commit(start + 600 * number as i64, &message);
        if number % JOURNAL_EVERY == 0 {
            writeln!(import.stream, "M 644 :{} LOG/journal.md", number + 1).unwrap();
        } else {
            let folder = ["MAIL", "RELAY", "LOG", "ENGINE"][number % 4];
            let path = format!("{folder}/{}/Notes_{number}.md", number / (4 * FILES_PER_FOLDER));
            import.file(&path, &prose.document(number));
        }
    }
    settle(&station, import);
    station
}

/// Each commit adds one of `texts`.
pub(crate) fn of_texts(commits: usize, texts: &mut Texts) -> Station {
    of_commits((0..commits).map(|_| vec![texts.next()]))
}

/// Each commit writes these paths and texts.
pub(crate) fn of_commits(commits: impl ExactSizeIterator<Item = Vec<(String, String)>>) -> Station {
    let station = Station::new();
    let mut import = Import::start(&station);
    let start = jiff::Timestamp::now().as_second() - 600 * commits.len() as i64;
    for (number, files) in (0..).zip(commits) {
        import.begin_commit(start + 600 * number, "Notes");
        files.iter().for_each(|(path, text)| import.file(path, text));
    }
    settle(&station, import);
    station
}

fn settle(station: &Station, import: Import) {
    import.finish();
    // Packed as a clone would be.
    station.git(&["repack", "-a", "-d", "-f", "--quiet", "--window=2"]);
    station.git(&["reset", "--quiet", "--hard"]);
    // git hashes again every file that is as new as its index, as it would not in a bridge in use.
    std::thread::sleep(std::time::Duration::from_secs(1));
    station.git(&["update-index", "--refresh", "--force-write-index"]);
}
