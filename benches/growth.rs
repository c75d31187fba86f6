//! What each job costs at its usual size, and at ten times that.

use std::fmt::Write;

use crate::bridge::{self, Prose};
use crate::probe::measure;
use crate::support::{Station, decision, text};
use crate::texts::Texts;
use crate::{ledger, sessions};

/// Seconds, and peak megabytes.
type Cost = (f64, u64);

fn cost(station: &Station, arguments: &[&str]) -> Cost {
    measure(station.command("automap").args(arguments))
}

fn scan(station: Station) -> Cost {
    cost(&station, &["scan"])
}

fn one_commit(files: usize, text: impl Fn(usize) -> String) -> Station {
    let files = (0..files).map(|number| (format!("LOG/{}/{number}.md", number / 500), text(number)));
    bridge::of_commits([files.collect()].into_iter())
}

fn cards_from_one_template(cards: usize) -> Cost {
    let name = |number: usize| {
        number
            .to_string()
            .bytes()
            .map(|digit| format!("{}a", char::from(b"bdfgklmnpr"[usize::from(digit - b'0')])))
            .collect::<String>()
    };
    scan(one_commit(cards, |number| {
        format!("Decision: the {} ferry always leaves from the north quay.\n", name(number))
    }))
}

/// Each commit adds an entry to one file, whose lines begin with `mark`.
fn journal(commits: usize, top: &str, mark: &str, is_newest_first: bool) -> Cost {
    let (mut prose, mut entries) = (Prose::new(), String::new());
    let commit = |number: usize| {
        let mut entry = mark.to_owned();
        prose.sentence(&mut entry);
        let is_row = mark.starts_with('|');
        writeln!(entry, "{}", if is_row { format!("| {number} |") } else { format!("Entry {number}.") })
            .unwrap();
        entries.insert_str(if is_newest_first { 0 } else { entries.len() }, &entry);
        vec![("LOG/journal.md".to_owned(), format!("# Journal\n\n{top}{entries}"))]
    };
    scan(bridge::of_commits((0..commits).map(commit)))
}

fn check_of_a_journal(lines: usize) -> Cost {
    let journal =
        (0..lines).map(|number| format!("- Buoy {number} reports to oldpier.\n")).collect::<String>();
    let station = one_commit(1, |_| journal.clone());
    station.add_fact("The gauge host is newquay.", &["--retire", "oldpier"]);
    cost(&station, &["check"])
}

fn with_ledger(facts: usize, rejections: usize) -> Station {
    let station = one_commit(facts + rejections + 1, decision);
    ledger::fill(&station, facts, rejections);
    station
}

fn verdict(operations: usize) -> Cost {
    let station = with_ledger(operations / 10, operations - operations / 10);
    cost(&station, &["reject", text(&station.json(&["list"])[0]["id"])])
}

fn row(job: &str, usual: usize, mut cost: impl FnMut(usize) -> Cost) {
    let [(seconds, peak), (more_seconds, more_peak)] = [usual, 10 * usual].map(&mut cost);
    println!(
        "| {job} | {usual} | {seconds:.2} s, {peak} MB | {more_seconds:.2} s, {more_peak} MB | {:.1} |",
        more_seconds / seconds
    );
}

pub(crate) fn run(texts: &mut Texts) {
    println!("| Job | Usual size | At that size | At ten times | Times as long |\n|---|---|---|---|---|");
    row("`scan`: commits", 1000, |commits| scan(bridge::of_texts(commits, texts)));
    row("`scan`: files in one commit", 10_000, |files| {
        scan(one_commit(files, |number| format!("Buoy {number} is lit.\n")))
    });
    row("`scan`: cards from one template", 500, cards_from_one_template);
    row("`scan`: commits to a journal of bullets", 200, |commits| journal(commits, "", "- ", false));
    row("`scan`: the same, of log lines", 200, |commits| journal(commits, "", "2026-03-04 10:15 ", false));
    row("`scan`: the same, of one table", 200, |commits| {
        journal(commits, "| Note | Entry |\n|---|---|\n", "| ", false)
    });
    row("`scan`: the same, newest first", 200, |commits| journal(commits, "", "\n## Watch\n\n", true));
    row("`check`: old uses of a phrase in a journal", 2000, check_of_a_journal);
    row("A verdict: ledger operations", 200, verdict);
    row("`scan` with its audit: facts and guards", 200, |facts| scan(with_ledger(facts, 1)));
    row("`scan`: sessions of 100 KB", 300, |count| scan(sessions::generate(count, 100 << 10, texts).0));
    row("`scan`: megabytes of one transcript", 50, |size| scan(sessions::generate(1, size << 20, texts).0));
}
