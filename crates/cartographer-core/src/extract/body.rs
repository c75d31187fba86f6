//! Finds the signals in a document that is not one signal as a whole, block by block.

use std::ops::Range;

use super::evidence::{Case, Clue, Evidence, Explanation};
use super::identity::{Approval, Identity};
use super::pair::{Pair, Side, pair_title};
use super::wording::{self, numbering, tidy};
use crate::document::blocks::{LEAD_IN, Shape};
use crate::document::{Document, MAX_SIGNALS, Refusal, field};
use crate::rules::{Place, Rule, Rules, Tokens};
use crate::signal::{Kind, Signal};
use crate::text::{shorten, speaker, table_cells};

/// A listed entry shorter than this names a topic, and states nothing.
const FEWEST_WORDS: usize = 4;
const QUOTED_SHARE: f64 = 0.6;

/// What a heading says about the blocks under it.
#[derive(Clone, Default)]
struct Section<'a> {
    lists: Option<Clue<'a>>,
    doubts: Vec<&'a Rule>,
    has_list: bool,
}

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
    /// By the index of the heading's block.
    sections: Vec<Section<'a>>,
    has_numbered_entries: bool,
    /// The sides that the columns of the current table stand for.
    columns: Vec<Option<Side>>,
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
        let is_numbered =
            |block: usize| document.blocks[block].level().is_some() && is_numbered(document.source(block));
        let mut reader = Self {
            document,
            rules,
            identity,
            explain,
            sections: vec![Section::default(); document.blocks.len()],
            has_numbered_entries: identity.register.is_some_and(|clue| clue.weight >= rules.threshold)
                && document.body().any(is_numbered),
            columns: Vec::new(),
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
                Shape::Columns => {
                    reader.columns = table_cells(document.source(block))
                        .iter()
                        .map(|cell| Side::of_label(cell, rules))
                        .collect()
                }
                Shape::Heading(_) if !document.header.blocks.contains(&block) => reader.heading(block),
                _ => reader.text(block),
            }
            if reader.findings.signals.len() > MAX_SIGNALS {
                return Err(Refusal::TooManySignals);
            }
        }
        Ok(reader.findings)
    }

    fn section(&self, block: usize) -> Option<&Section<'a>> {
        self.document.blocks[block]
            .heading
            .filter(|heading| *heading >= self.document.body().start)
            .map(|heading| &self.sections[heading])
    }

    fn inherited_doubts(&self, block: usize) -> Vec<&'a Rule> {
        self.section(block).map_or(&self.identity.doubts, |section| &section.doubts).clone()
    }

    fn heading(&mut self, block: usize) {
        let document = self.document;
        let rules = self.rules;
        let source = document.source(block);
        let tokens = rules.tokens(source);
        let under = document.under(block);
        let mut doubts = self.inherited_doubts(block);
        doubts.extend(rules.doubts(Place::Section, &tokens).iter().map(|hit| hit.rule));
        let has_list = under.clone().any(|inner| document.blocks[inner].shape != Shape::Paragraph);
        let lists = Clue::strongest(&rules.cues(Place::Section, &tokens));
        let mut evidence = Evidence { doubts: doubts.clone(), ..Evidence::default() };
        for place in [Place::Heading].into_iter().chain(self.identity.is_log.then_some(Place::LogHeading)) {
            evidence.layout.extend(rules.cues(place, &tokens).iter().filter_map(|hit| Clue::of(hit.rule)));
        }
        if lists.is_none() && !rules.has("aside_heading", &tokens) || is_numbered(source) {
            let is_entry = if self.has_numbered_entries { is_numbered(source) } else { !has_list };
            let from_register = self
                .identity
                .register
                .filter(|_| is_entry && document.blocks[block].level() != Some(LEAD_IN));
            evidence.layout.extend(self.section(block).and_then(|section| section.lists).or(from_register));
        }
        self.sections[block] = Section { lists, doubts, has_list };
        if document.blocks[block].level() == Some(LEAD_IN) && lists.is_none() {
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
                .iter()
                .flat_map(|first| rules.doubts(Place::Label, &rules.tokens(document.source(*first))))
                .map(|hit| hit.rule),
        );
        let is_bare = under.is_empty() && tokens.tokens.len() < FEWEST_WORDS + 2;
        if let Some(case) =
            self.passing(evidence.durable_case()).filter(|_| block >= self.durable_until && !is_bare)
        {
            self.entry(block, under.clone(), &case);
        }
        if let Some(case) = self.passing(evidence.case(Kind::Phase)) {
            let bytes = document.span(document.blocks[block].bytes.start, block..under.end.min(block + 2));
            self.findings.signals.push(document.signal(&case, &wording::statement(source), bytes));
            self.phase_until = under.end;
        }
        self.record(block, &evidence);
    }

    /// A heading and what stands under it, as one signal.
    fn entry(&mut self, heading: usize, under: Range<usize>, case: &Case<'_>) {
        let document = self.document;
        let source = self.document.source(heading);
        let is_caption = |block: &usize| {
            let text = document.source(*block);
            field(text)
                .is_some_and(|(key, _)| ["date", "status", "by", "who", "source"].contains(&key.as_str()))
                || (text.len() < 40 && text.starts_with(['*', '_']) && text.ends_with(['*', '_']))
        };
        let mut sides = under.clone().filter(|block| {
            Side::of_block(document.source(*block), self.rules).is_some_and(|(side, _)| !side.is_former())
        });
        let stating = sides.next().or_else(|| under.clone().find(|block| !is_caption(block)));
        let body = stating.map_or("", |block| document.source(block));
        let title =
            wording::headed(source, Side::of_block(body, self.rules).as_ref().map_or(body, |(_, text)| text));
        let approval = under
            .clone()
            .filter(is_caption)
            .find_map(|block| Approval::of(&status_text(document.source(block)), self.rules));
        self.durable_until = under.end;
        match approval {
            Some(Approval::Proposed) => {
                self.findings.proposals.push(shorten(&wording::statement(source), 100))
            }
            Some(Approval::Withdrawn) => {}
            _ => {
                let start = document.blocks[heading].bytes.start + numbering(source);
                let mut bytes = document.span(start, heading..under.end);
                bytes.end =
                    bytes.end.max(under.clone().next().map_or(0, |first| document.blocks[first].bytes.end));
                let mut signal = document.signal(case, &title, bytes);
                document.add_forms(&mut signal, under, self.rules);
                self.findings.signals.push(signal);
            }
        }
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
        evidence.layout.extend(self.listed(block, &tokens));
        evidence.layout.extend(self.quoted(source));
        let pair = Pair::at(document, block, &self.columns, rules);
        evidence.layout.extend(pair.as_ref().map(|pair| pair.clue));
        if evidence.is_empty() {
            return self.pass_over(block, "no rule matched");
        }
        if is_placeholder(source) {
            return self.pass_over(block, "a template's placeholder, or struck out");
        }
        evidence.sentence_doubts = rules.doubts(Place::Sentence, &tokens);
        evidence.doubts = self.inherited_doubts(block);
        evidence.doubts.extend(rules.doubts(Place::Label, &tokens).iter().map(|hit| hit.rule));

        let durable = evidence.durable_case().filter(|_| block >= self.durable_until);
        let phase = evidence.case(Kind::Phase).filter(|_| block >= self.phase_until);
        for case in [durable, evidence.case(Kind::Compression), phase] {
            let Some(case) = self.passing(case) else { continue };
            let from = tokens.sentences.get(case.sentences.start).map_or(0, |sentence| sentence.bytes.start);
            let mut signal = document.signal(
                &case,
                &wording::opening(&source[from..]),
                document.around(block, &tokens, &case),
            );
            if case.lead.kind.is_durable() {
                self.durable_until = document.under(block).end.max(block + 1);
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
    fn spoken_by_operator(&self, source: &str, tokens: &Tokens) -> Vec<crate::rules::Hit<'a>> {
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

    /// The clue that a block inherits by standing in a list of corrections or decisions.
    fn listed(&self, block: usize, tokens: &Tokens) -> Option<Clue<'a>> {
        let section = self.section(block);
        let in_register = self.identity.register.filter(|_| {
            (!self.has_numbered_entries
                || section.is_none() && self.document.blocks[block].shape == Shape::Row)
                && block >= self.document.body().start
        });
        let is_aside = || {
            self.document.blocks[block].heading.is_some_and(|heading| {
                section.is_some() && self.rules.says("aside_heading", self.document.source(heading))
            })
        };
        let clue =
            section.and_then(|section| section.lists).or_else(|| in_register.filter(|_| !is_aside()))?;
        let source = self.document.source(block);
        let is_entry = match self.document.blocks[block].shape {
            Shape::Item { nested, .. } => !nested,
            Shape::Paragraph => {
                let is_first =
                    self.document.blocks[block].heading.is_some_and(|heading| heading + 1 == block);
                source.starts_with("**") && !source.ends_with(':')
                    || is_numbered(source)
                    || is_first && section.is_some_and(|section| !section.has_list)
            }
            _ => true,
        };
        let share = if is_entry { 1.0 } else { 0.5 };
        (tokens.tokens.len() >= FEWEST_WORDS).then_some(Clue { weight: clue.weight * share, ..clue })
    }

    fn passing(&self, case: Option<Case<'a>>) -> Option<Case<'a>> {
        case.filter(|case| case.confidence >= self.rules.threshold)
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

/// `3. Topic`, `SL-02 Topic`, `2026-01-14 Topic` or `Error 2 — topic`.
pub(super) fn is_numbered(heading: &str) -> bool {
    let heading = heading.trim_start_matches('*');
    let mut words = heading.split(' ').map(|word| word.trim_matches(['#', ':', '.', '*']));
    let is_counted = words.next().is_some_and(|noun| noun.len() > 2)
        && words.next().is_some_and(|word| word.len() <= 3 && word.parse::<u16>().is_ok());
    numbering(heading) > 0 || is_counted
}

fn status_text(caption: &str) -> String {
    field(caption).map_or_else(
        || caption.replace(['*', '_'], ""),
        |(key, value)| if key == "status" { value } else { String::new() },
    )
}

fn is_placeholder(source: &str) -> bool {
    let value = source.split_once(':').map_or(source, |(_, value)| value).trim_matches(['*', ' ']);
    let is_wrapped = |open, close| value.starts_with(open) && value.ends_with(close);
    is_wrapped("<", ">")
        || is_wrapped("[", "]")
        || is_wrapped("{", "}")
        || is_wrapped("~~", "~~")
        || value == "..."
        || value == "…"
}
