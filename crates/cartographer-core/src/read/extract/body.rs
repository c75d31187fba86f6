//! Finds the signals in a document that is not one signal as a whole, block by block.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::approval::Approval;
use super::evidence::{Case, Clue, Evidence, Explanation};
use super::identity::Identity;
use super::outline::{FEWEST_WORDS, Outline};
use super::pair::{Pair, pair_title};
use super::parts::Parts;
use super::table::Columns;
use super::wording::{self, tidy};
use crate::base::kind::Kind;
use crate::base::text::{pattern, shorten, speaker};
use crate::language::label::{self, numbering};
use crate::model::signal::Signal;
use crate::read::document::blocks::{LEAD_IN, Shape};
use crate::read::document::{Document, MAX_SIGNALS, Refusal};
use crate::read::rules::{Place, Rules, Tokens};

const QUOTED_SHARE: f64 = 0.6;

#[derive(Default)]
pub(super) struct Findings {
    pub(super) signals: Vec<Signal>,
    /// Titles of entries that await a ruling.
    pub(super) proposals: Vec<String>,
    pub(super) explanations: Vec<Explanation>,
}

pub(super) struct Reader<'a> {
    document: &'a Document<'a>,
    rules: &'a Rules,
    identity: &'a Identity<'a>,
    explain: bool,
    outline: Outline<'a>,
    /// Those of the current table.
    columns: Columns,
    /// Blocks before these are part of a durable signal, or a phase, already.
    durable_until: usize,
    phase_until: usize,
    findings: Findings,
}

impl<'a> Reader<'a> {
    pub(super) fn read(
        document: &'a Document<'a>,
        rules: &'a Rules,
        identity: &'a Identity<'a>,
        explain: bool,
    ) -> Result<Findings, Refusal> {
        let mut reader = Self {
            document,
            rules,
            identity,
            explain,
            outline: Outline::new(document, rules, identity),
            columns: Columns::default(),
            durable_until: 0,
            phase_until: 0,
            findings: Findings::default(),
        };
        for block in 0..document.blocks.len() {
            match document.blocks[block].shape {
                _ if Some(block) == document.header.title_block => {}
                Shape::Code | Shape::Item { ticked: Some(false), .. } => {
                    reader.pass_over(block, "code and open tasks state nothing")
                }
                Shape::Columns => reader.columns = Columns::read(document.source(block), rules),
                Shape::Heading(_) if !document.header.blocks.contains(&block) => reader.heading(block),
                _ => reader.text(block),
            }
            if reader.findings.signals.len() > MAX_SIGNALS {
                return Err(Refusal::TooManySignals);
            }
        }
        Ok(reader.findings)
    }

    fn heading(&mut self, block: usize) {
        let document = self.document;
        let rules = self.rules;
        let source = document.source(block);
        let tokens = rules.tokens(source);
        let under = document.under(block);
        let inherited = self.outline.open(block, &tokens);
        let mut evidence =
            Evidence { layout: inherited, doubts: self.outline.doubts(block), ..Evidence::default() };
        for place in [Place::Heading].into_iter().chain(self.identity.is_log.then_some(Place::LogHeading)) {
            evidence.layout.extend(rules.cues(place, &tokens).iter().filter_map(|hit| Clue::of(hit.rule)));
        }
        if document.blocks[block].level() == Some(LEAD_IN) && !self.outline.lists(block) {
            // "Ines decided the following:" is a sentence and a heading at once.
            evidence.cues = rules.cues(Place::Sentence, &tokens);
            evidence.cues.extend(rules.cues(Place::Label, &tokens));
        }
        if evidence.is_empty() {
            return self.pass_over(block, "no rule matched");
        }
        evidence.sentence_doubts = rules.doubts(Place::Sentence, &tokens);
        evidence.doubts.extend(
            under
                .clone()
                .next()
                .filter(|first| Approval::stated_in(document.source(*first), Kind::Decision, rules).is_none())
                .iter()
                .flat_map(|first| rules.doubts(Place::Label, &rules.tokens(document.source(*first))))
                .map(|hit| hit.rule),
        );
        evidence.doubts.extend(rules.doubts(Place::Heading, &tokens).iter().map(|hit| hit.rule));
        let is_bare = under.is_empty() && tokens.tokens.len() < FEWEST_WORDS + 2;
        if let Some(case) =
            self.passing(evidence.durable_case()).filter(|_| block >= self.durable_until && !is_bare)
        {
            self.entry(block, under.clone(), &case);
        }
        if let Some(case) = self.passing(evidence.case(Kind::Phase)) {
            let bytes = document.span(document.blocks[block].bytes.start, block..under.end.min(block + 2));
            self.findings.signals.push(document.signal(&case, &label::statement(source), bytes));
            self.phase_until = under.end;
        }
        self.record(block, &evidence);
    }

    /// A heading and what stands under it, as one signal.
    fn entry(&mut self, heading: usize, under: Range<usize>, case: &Case<'_>) {
        let document = self.document;
        let source = self.document.source(heading);
        let parts = Parts::of(document, under.clone(), self.rules);
        match parts.approval(case.lead.kind) {
            Some(Approval::Proposed) => self.findings.proposals.push(shorten(&label::statement(source), 100)),
            Some(Approval::Postponed | Approval::Withdrawn) => {}
            // The items of its "Key decisions" are the signals.
            _ if self.outline.holds_a_list(under.clone()) => return,
            _ => {
                let start = document.blocks[heading].bytes.start + numbering(source);
                let mut bytes = document.span(start, heading..under.end);
                bytes.end =
                    bytes.end.max(under.clone().next().map_or(0, |first| document.blocks[first].bytes.end));
                let (title, gist) = parts.worded(source);
                let mut signal = document.signal(case, &title, bytes);
                signal.gist = Some(gist);
                signal.why = parts.reason();
                document.add_forms(&mut signal, under.clone(), self.rules);
                self.findings.signals.push(signal);
            }
        }
        self.durable_until = under.end;
    }

    fn text(&mut self, block: usize) {
        let document = self.document;
        let rules = self.rules;
        let source = document.source(block);
        let tokens = rules.tokens(source);
        let mut evidence = Evidence { cues: rules.cues(Place::Sentence, &tokens), ..Evidence::default() };
        if document.header.blocks.contains(&block) {
            evidence.cues.retain(|hit| hit.rule.kind.is_some_and(|kind| !kind.is_durable()));
        }
        evidence.cues.extend(rules.cues(Place::Label, &tokens));
        evidence.cues.extend(self.spoken_by_operator(source, &tokens));
        let is_row = document.blocks[block].shape == Shape::Row;
        let listed = self.outline.entry_clues(block, &tokens);
        let is_listed = listed.iter().any(|clue| clue.weight >= rules.threshold);
        evidence.layout.extend(listed);
        evidence.layout.extend(self.columns.clue(source, rules).filter(|_| is_row));
        evidence.layout.extend(self.quoted(source));
        let pair = Pair::at(document, block, &self.columns.sides, rules);
        evidence.layout.extend(pair.as_ref().map(|pair| pair.clue));
        if evidence.is_empty() {
            return self.pass_over(block, "no rule matched");
        }
        if is_link(source) {
            return self.pass_over(block, "a link, which states nothing");
        }
        if is_placeholder(source) {
            return self.pass_over(block, "a template's placeholder, or struck out");
        }
        evidence.sentence_doubts = rules.doubts(Place::Sentence, &tokens);
        // A lesson is often about what would have happened.
        if is_listed && evidence.layout.iter().all(|clue| clue.kind == Kind::Correction) {
            evidence.sentence_doubts.retain(|hit| !hit.rule.against.contains(&Kind::Decision));
        }
        evidence.doubts = self.outline.doubts(block);
        evidence.doubts.extend(rules.doubts(Place::Label, &tokens).iter().map(|hit| hit.rule));

        if is_row && !self.columns.is_settled(source, rules) {
            evidence.layout.clear();
            evidence.cues.retain(|hit| hit.rule.kind.is_some_and(|kind| !kind.is_durable()));
        }
        let durable = evidence.durable_case().filter(|_| block >= self.durable_until);
        let phase = evidence.case(Kind::Phase).filter(|_| block >= self.phase_until);
        let compression = self.passing(evidence.case(Kind::Compression));
        // A full context under "What went wrong" is that, and no lesson as well.
        let durable = durable.filter(|case| compression.is_none() || !case.sentences.is_empty());
        for case in [durable, compression, phase] {
            let Some(case) = self.passing(case) else { continue };
            let from = tokens.sentences.get(case.sentences.start).map_or(0, |sentence| sentence.bytes.start);
            let mut signal = document.signal(
                &case,
                &wording::opening(&source[from..]),
                document.around(block, &tokens, &case),
            );
            if case.lead.kind.is_durable() {
                self.durable_until = self.outline.entry_end(block);
                if is_row {
                    self.columns.word(&mut signal, source, rules);
                } else if is_listed || from == 0 {
                    let blocks = block..self.durable_until.max(document.with_its_list(block));
                    let gist = document.said(blocks.clone());
                    signal.why = Parts::of(document, block + 1..blocks.end, rules).reason();
                    signal.retitle(&wording::point(&gist, rules));
                    signal.gist = Some(gist).filter(|_| is_listed || blocks.len() > 1);
                }
                document.add_forms(&mut signal, block..self.durable_until, rules);
            }
            if let Some(pair) = pair.as_ref().filter(|_| case.lead.kind == Kind::Correction) {
                let bytes = document.blocks[block].bytes.start..document.blocks[pair.last].bytes.end;
                signal = document.signal(&case, &pair_title(&pair.wrong, &pair.right), bytes);
                signal.wrong = Some(tidy(&pair.wrong));
                signal.right = Some(tidy(&pair.right));
                self.durable_until = self.durable_until.max(pair.last + 1);
            }
            self.findings.signals.push(signal);
        }
        self.record(block, &evidence);
    }

    /// In a pasted chat, the operator's turns are read as prompts.
    fn spoken_by_operator(&self, source: &str, tokens: &Tokens) -> Vec<crate::read::rules::Hit<'a>> {
        let Some((true, said)) = speaker(source) else { return Vec::new() };
        let mut hits = self.rules.cues(Place::Prompt, &self.rules.tokens(said));
        hits.retain(|hit| hit.sentence < tokens.sentences.len() && hit.rule.weight >= 0.7);
        hits
    }

    /// Quoted words that would be a signal if the operator typed them. Anybody may be quoted, so they are not enough alone.
    fn quoted(&self, source: &str) -> Option<Clue<'a>> {
        let quotations =
            source.split(['"', '“', '”']).skip(1).step_by(2).filter(|words| words.len() > 20).take(4);
        let hits: Vec<_> =
            quotations.flat_map(|words| self.rules.cues(Place::Prompt, &self.rules.tokens(words))).collect();
        Clue::strongest(&hits).map(|clue| Clue { weight: clue.weight * QUOTED_SHARE, ..clue })
    }

    fn passing(&self, case: Option<Case<'a>>) -> Option<Case<'a>> {
        let least =
            |kind: Kind| if kind.is_durable() { self.rules.document_floor } else { self.rules.threshold };
        case.filter(|case| case.confidence >= least(case.lead.kind))
    }

    fn pass_over(&mut self, block: usize, reason: &str) {
        if self.explain {
            self.explanation(block, 0.0, vec![reason.to_owned()]);
        }
    }

    fn record(&mut self, block: usize, evidence: &Evidence<'_>) {
        if self.explain {
            let cases =
                [evidence.durable_case(), evidence.case(Kind::Compression), evidence.case(Kind::Phase)];
            self.explanation(
                block,
                cases.iter().flatten().map(|case| case.confidence).fold(0.0, f64::max),
                evidence.reasons(),
            );
        }
    }

    fn explanation(&mut self, block: usize, confidence: f64, mut reasons: Vec<String>) {
        let lines = self.document.lines(&self.document.blocks[block].bytes);
        let passed = self.findings.signals.iter().rev().take(3).any(|signal| signal.lines.overlaps(lines));
        if block < self.durable_until && (confidence >= self.rules.threshold) != passed {
            reasons.push("part of an entry that was judged as a whole".into());
        }
        self.findings.explanations.push(Explanation {
            lines,
            text: shorten(self.document.source(block), 70),
            passed,
            confidence,
            reasons,
        });
    }
}

fn is_placeholder(source: &str) -> bool {
    let value = source.split_once(':').map_or(source, |(_, value)| value).trim_matches(['*', ' ']);
    let is_wrapped = |open, close| value.starts_with(open) && value.ends_with(close);
    is_wrapped("<", ">")
        || is_wrapped("[", "]")
        || is_wrapped("{", "}")
        || (is_wrapped("~~", "~~") && value.matches("~~").count() == 2)
        || value == "..."
        || value == "…"
}

/// An entry of an index is the name of another document.
fn is_link(entry: &str) -> bool {
    static LINK: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\A[-*+0-9. ]*(?:\[[^\]]+\]\([^)]+\)|\[\[[^\]]+\]\])[. ]*\z"));
    LINK.is_match(entry.trim())
}
