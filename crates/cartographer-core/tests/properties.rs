//! Seeded property tests. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` widen them.

use std::sync::LazyLock;

use cartographer_core::base::Settings;
use cartographer_core::base::kind::Kind;
use cartographer_core::base::text::{clean, decode};
use cartographer_core::catalog::{Catalog, Origin};
use cartographer_core::features::cards::Filter;
use cartographer_core::features::intake;
use cartographer_core::features::planner::Planner;
use cartographer_core::features::snapshot::Snapshot;
use cartographer_core::model::ledger::{Intent, Ledger, LedgerFile, Via};
use cartographer_core::read::document::{Byline, passages};
use cartographer_core::read::extract::read_document;
use cartographer_core::read::rules::Rules;
use cartographer_core::read::transcript::{FileKind, Session};
use cartographer_core::views::memory_index;
use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

static SETTINGS: LazyLock<Settings> = LazyLock::new(Settings::default);
static RULES: LazyLock<Rules> = LazyLock::new(|| Rules::new(&SETTINGS).unwrap());

const PIECES: &[&str] = &[
    "\n",
    "\n",
    "\n\n",
    "\n\n",
    " ",
    "# ",
    "## ",
    "- ",
    "1. ",
    "• ",
    "> ",
    "    ",
    "**",
    "`",
    "```",
    "|",
    "|---|---|",
    "---",
    "===",
    "[ ] ",
    ":",
    ". ",
    "?",
    "\"",
    "é",
    "今後",
    "◈ ",
    "—",
    "→",
    "❌ ",
    "✅ ",
    "~~",
    "Decisions",
    "Decision: ",
    "CORRECTION",
    "Corrections",
    "Wrong: ",
    "Right: ",
    "From: ",
    "Status: ",
    "To: ",
    "Heron (Opus)",
    " TO ",
    "031226",
    "09:30",
    "I was wrong",
    "I said the gate is shut",
    "it isn't",
    "from now on",
    "the berth is kept clear",
    ", not ",
    "Buffer: 80%",
    "Session closed",
    "WAKE LINE",
    "user: ",
    "token=",
    "<b>",
    "automap:begin",
    "\t",
    "\r\n",
];

fn markdown() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 0..60).prop_map(|pieces| pieces.concat())
}

fn seeded() -> ProptestConfig {
    let config = ProptestConfig::default();
    let rng_seed = if config.rng_seed == RngSeed::Random { RngSeed::Fixed(7) } else { config.rng_seed };
    ProptestConfig { rng_seed, failure_persistence: None, ..config }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_quote_stands_on_its_lines(text in markdown(), path in prop::sample::select(&["a.md", "CORRECTION_a.md", "DECISIONS.md", "WAKE/A_TO_B.md", "LOG/_TO_"][..])) {
        let text = decode(text.as_bytes()).unwrap();
        let lines: Vec<&str> = text.split('\n').collect();
        for signal in read_document(&RULES, path, &text, "x | é", true).unwrap().signals {
            prop_assert!(lines[signal.lines.0 - 1..signal.lines.1].join("\n").contains(&signal.quote), "{signal:?}");
            prop_assert!(!signal.quote.is_empty() && (1..=160).contains(&signal.title.chars().count()), "{signal:?}");
        }
        passages(&text);
    }

    #[test]
    fn any_bytes_decode_to_clean_text_or_to_nothing(bytes in prop::collection::vec(any::<u8>(), 0..300)) {
        if let Some(text) = decode(&bytes) {
            prop_assert_eq!(clean(&text), text.clone());
            prop_assert!(read_document(&RULES, "a.md", &text, "", false).is_ok());
        }
    }

    #[test]
    fn a_prompts_quote_is_in_the_prompt(prompt in markdown()) {
        let record = serde_json::json!({"type": "user", "message": {"content": prompt}}).to_string();
        let mut session = Session::default();
        let heard = [session.read_line(FileKind::JSON_LINES, &record, &RULES, &SETTINGS), session.read_line(FileKind::JSON_LINES, &prompt, &RULES, &SETTINGS), session.read_line(FileKind::PLAIN, &prompt, &RULES, &SETTINGS)];
        for signal in heard.iter().flat_map(|heard| &heard.signals) {
            prop_assert!(clean(&prompt).contains(&signal.quote), "{signal:?}");
        }
    }

    /// Three stations rule on three cards, and now and then one of them sees all that there is.
    #[test]
    fn any_order_of_ledger_files_gives_the_same_statuses(steps in prop::collection::vec((0..3_usize, 0..3_usize, 0..7_u8), 1..20), order in any::<u64>()) {
        let mut catalog = Catalog::default();
        let now = Timestamp::UNIX_EPOCH;
        let cards = [1, 2, 3].map(|number| intake::add_card(&mut catalog, Kind::Decision, &format!("Berth {number} is shut."), None, Origin::Hand, Byline::default(), now).unwrap().to_string());
        let mut known: [Vec<LedgerFile>; 3] = Default::default();
        for (station, card, action) in steps {
            let ids = vec![cards[card].clone()];
            let intent = match action {
                0 => Intent::Promote { ids, wording: Box::default() },
                1 => Intent::Reject { ids },
                2 => Intent::Skip { ids, topic: None, until: Timestamp::MAX, why: None },
                3 => Intent::Undo { id: None },
                4 => Intent::Retire { ids, why: None },
                _ => {
                    known[station] = known.concat();
                    known[station].sort_by_key(LedgerFile::id);
                    known[station].dedup();
                    continue;
                }
            };
            let ledger = Ledger::replay(&known[station]);
            let plan = Planner::new(&Snapshot::new(&catalog, &ledger, &SETTINGS, "", now)).plan(&intent, &station.to_string(), Via::Script, None);
            known[station].extend(plan.ok().and_then(|plan| plan.file));
        }
        let statuses = |files: &[LedgerFile]| {
            let ledger = Ledger::replay(files);
            let filter = Filter { all: true, ..Filter::default() };
            let snapshot = Snapshot::new(&catalog, &ledger, &SETTINGS, "", now);
            (filter.pick(snapshot.cards()).map(|card| (card.id, card.status)).collect::<Vec<_>>(), memory_index::files(snapshot.memory(), &Default::default()))
        };
        let mut shuffled = known.concat();
        shuffled.sort_by_key(|file| file.id().number().wrapping_mul(order | 1));
        prop_assert_eq!(statuses(&known.concat()), statuses(&shuffled));
    }
}
