//! Tells whether a text still holds a statement, in whatever words.

use std::sync::LazyLock;

use regex::Regex;

use super::negation::first_denial;
use crate::base::Id;
use crate::base::text::pattern;
use crate::language::terms::{terms, weight};

/// The share of a statement's words that one sentence has to have, or two in a row.
const IN_ONE_SENTENCE: f32 = 0.6;
const IN_TWO_SENTENCES: f32 = 0.8;
/// "Finished" is said of many things, so a report has to name the work more fully.
const IN_A_REPORT: f32 = 0.7;
const LONGEST_TEXT: usize = 64 << 10;

static FINISHED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?-u:\b)(?:done|finished|completed?|fixed|resolved|closed|merged|shipped|landed|delivered|sent)(?-u:\b)|\[x\]|✅|✓|~~",
    )
});
static UNFINISHED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)\b(?:not|never|nobody|no one|neither|failed to|tried to|unable|yet|still|until|once|when|if|will|should|must|needs?|needed|almost|nearly|half|partly|partially|todo|to be|by (?:tomorrow|\w+day))\b|n't\b|\?|\[ \]",
    )
});

/// What follows these says why or when, which a report of the work leaves out.
static AFTERTHOUGHT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r" (?:before|after|because|so|once|when|until|[—–-]) |[,;] | \("));

static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r" (?:to|on|in|for) (?:the )?([^ ]+)"));

/// Where or for what a piece of work is done.
fn places(text: &str) -> Vec<u32> {
    PLACE.captures_iter(text).flat_map(|found| terms(&found[1])).map(|term| hash(&term)).collect()
}

fn hash(term: &str) -> u32 {
    Id::of("term", &[term]).number() as u32
}

#[derive(Debug)]
struct Sentence {
    terms: Vec<u32>,
    is_denial: bool,
    /// It says that something is finished.
    is_report: bool,
    /// The verbs that it has in the past tense, unless it says that work is left.
    deeds: Vec<u32>,
    places: Vec<u32>,
}

/// The words of each sentence of a text, as hashes.
#[derive(Debug, Default)]
pub(crate) struct Gist(Vec<Sentence>);

/// A statement that is looked for.
pub(crate) struct Claim {
    terms: Vec<(u32, f32)>,
    /// With another number, it is another statement.
    numbers: Vec<u32>,
    is_denial: bool,
    /// The first word, which in a task is its verb.
    lead: Option<u32>,
    places: Vec<u32>,
}

impl Claim {
    pub(crate) fn of_task(text: &str) -> Self {
        let end = AFTERTHOUGHT
            .find_iter(text)
            .map(|found| found.start())
            .find(|end| terms(&text[..*end]).len() > 1);
        Self::of(&text[..end.unwrap_or(text.len())])
    }
    pub(crate) fn of(text: &str) -> Self {
        let text = text.replace('’', "'");
        let mut own = terms(&text);
        let lead = own.first().map(|term| hash(term));
        own.retain(|term| !["avoid", "rememb"].contains(&term.as_str()));
        own.sort();
        own.dedup();
        let numbers = own.iter().filter(|term| term.starts_with(|c: char| c.is_ascii_digit()));
        Self {
            lead,
            places: places(&text),
            numbers: numbers.map(|term| hash(term)).collect(),
            terms: own.iter().map(|term| (hash(term), weight(term))).collect(),
            is_denial: first_denial(&text).is_some_and(|at| at < text.len() / 3),
        }
    }

    fn share_in(&self, sentences: &[Sentence]) -> f32 {
        let has = |term: &u32| sentences.iter().any(|sentence| sentence.terms.binary_search(term).is_ok());
        let found: f32 = self.terms.iter().filter(|(term, _)| has(term)).map(|(_, weight)| weight).sum();
        let all: f32 = self.terms.iter().map(|(_, weight)| weight).sum();
        if found > 0.0 && self.numbers.iter().all(has) { found / all } else { 0.0 }
    }
}

impl Gist {
    /// Of a long text, only the start counts.
    pub(crate) fn of(text: &str) -> Self {
        let text = text[..text.floor_char_boundary(LONGEST_TEXT)].replace('’', "'");
        let sentence = |(text, is_under_report): (&str, bool)| {
            let is_settled = !UNFINISHED.is_match(text);
            let past =
                text.split(|c: char| !c.is_alphabetic()).filter(|word| is_settled && word.ends_with("ed"));
            let deeds = past.flat_map(terms).map(|term| hash(&term)).collect();
            let mut terms: Vec<u32> = terms(text).iter().map(|term| hash(term)).collect();
            terms.sort_unstable();
            terms.dedup();
            Sentence {
                terms,
                is_denial: first_denial(text).is_some(),
                is_report: is_settled && (is_under_report || FINISHED.is_match(text)),
                deeds,
                places: places(text),
            }
        };
        let mut is_under_report = false;
        let lines = text.lines().map(|line| {
            let is_heading = line.starts_with('#') || line.trim_end_matches(['*', ' ']).ends_with(':');
            if is_heading {
                is_under_report = line.split_whitespace().count() <= 5
                    && !line.starts_with("# ")
                    && FINISHED.is_match(line)
                    && !UNFINISHED.is_match(line);
            }
            (line, is_under_report && line.starts_with(['-', '*']))
        });
        Self(
            lines
                .flat_map(|(line, is_listed)| line.split(". ").map(move |text| (text, is_listed)))
                .map(sentence)
                .filter(|it| !it.terms.is_empty())
                .collect(),
        )
    }

    /// A commit's subject says what was done, even as an order, unless it speaks of a plan or a part.
    pub(crate) fn of_commit(subject: &str) -> Self {
        static ONLY_BEGUN: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?i-u)\b(?:wip|plan|planning|draft|start|begin|revert|handoff|notes?|propos\w+|investigat\w+|prepar\w+)\b",
            )
        });
        let mut gist = Self::of(subject);
        gist.0.iter_mut().for_each(|sentence| {
            sentence.is_report |= !UNFINISHED.is_match(subject) && !ONLY_BEGUN.is_match(subject)
        });
        gist
    }

    /// "Ran yarn" does not hold "Never run yarn".
    pub(crate) fn holds(&self, claim: &Claim) -> bool {
        [(1, IN_ONE_SENTENCE), (2, IN_TWO_SENTENCES)].into_iter().any(|(length, least)| {
            self.0.windows(length).any(|run| {
                claim.share_in(run) >= least && (!claim.is_denial || run.iter().any(|it| it.is_denial))
            })
        })
    }

    /// Whether it says that this work is finished.
    pub(crate) fn reports_finished(&self, work: &Claim) -> bool {
        let is_report =
            |it: &Sentence| it.is_report || work.lead.is_some_and(|verb| it.deeds.contains(&verb));
        let is_elsewhere = |it: &Sentence| {
            work.places.iter().any(|place| it.terms.binary_search(place).is_err())
                && it.places.iter().any(|place| work.terms.iter().all(|(term, _)| term != place))
        };
        self.0
            .chunks(1)
            .any(|one| is_report(&one[0]) && work.share_in(one) >= IN_A_REPORT && !is_elsewhere(&one[0]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_survives_other_words_but_not_another_number_or_a_lost_ban() {
        let gist = Gist::of(
            "The user asked that depths be given in metres. We ran the dredger script.\nThe gauge listens on port 8080.\n- The tide tables must not be edited by hand",
        );
        for (statement, is_held) in [
            ("Always give depths in metres.", true),
            ("Never edit the tide tables by hand.", true),
            ("Never run the dredger script.", false),
            ("The gauge listens on port 8443.", false),
            ("Paint the buoys yellow.", false),
        ] {
            assert_eq!(gist.holds(&Claim::of(statement)), is_held, "{statement}");
        }
    }

    #[test]
    fn only_a_report_finishes_work() {
        let work = Claim::of_task("Replace the gauge battery before the spring tides");
        for (text, is_finished) in [
            ("Done: replaced the gauge battery.", true),
            ("- [x] Replace the gauge battery", true),
            ("Replacing the gauge battery is not finished.", false),
            ("I will have the gauge battery replaced and done soon.", false),
            ("The gauge chart is finished.", false),
            ("I replaced the gauge's battery at noon.", true),
            ("I looked at replacing the gauge battery.", false),
            ("## Done\n- Replace the gauge battery", true),
            ("## Done\n- Sweep the quay\n## Next\n- Replace the gauge battery", false),
        ] {
            assert_eq!(Gist::of(text).reports_finished(&work), is_finished, "{text}");
        }
        let work = Claim::of_task("Move the tide gauge service to the pier");
        let reports =
            ["Moved the tide gauge service to the mast.", "Nobody has moved the tide gauge service."];
        assert!(reports.iter().all(|text| !Gist::of(text).reports_finished(&work)));
    }
}
