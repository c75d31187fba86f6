//! Reads a document for its signals and for what the map needs to know of it.

mod approval;
mod body;
mod evidence;
mod identity;
mod outline;
mod pair;
mod parts;
mod passage;
mod prompt;
mod resume;
mod table;
mod wording;

use approval::Approval;
use body::{Findings, Reader};
use evidence::{Case, Clue, Evidence};
use identity::Identity;
use parts::Parts;
use serde::{Deserialize, Serialize};

use crate::base::Id;
use crate::base::kind::{Kind, Phase};
use crate::base::text::{is_render, shorten, without_own_output};
use crate::language::{label, names, normalise};
use crate::model::signal::Signal;
use crate::read::document::{
    Byline, Declared, Document, Handoff, Refusal, Request, Theme, cited_files, dates, is_status_file,
};
use crate::read::rules::{LayoutRule, Place, Rules};

pub use evidence::Explanation;
pub use prompt::{as_rule, stated_rule};
pub(crate) use prompt::{is_pasted, prompt_signal, read_prompt, remarks};
pub(crate) use resume::Resume;
pub(crate) use wording::contrast;

/// Raised whenever the same text would be read differently.
pub const EXTRACTOR: u32 = 4;

/// What sort of document something is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// A correction or decision, or a list of them.
    Ruling,
    /// It awaits a ruling.
    Proposal,
    /// It closes a session.
    Handoff,
    /// It has recipients.
    Mail,
    /// A copy of the product's own output.
    Render,
    /// None of these.
    #[default]
    Other,
}

/// All that one document gives.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// Its heading, or the words of its file name.
    pub title: String,
    /// What sort of document it is.
    pub role: Role,
    /// Who wrote it, where, when and to whom.
    pub byline: Byline,
    /// What it states.
    pub signals: Vec<Signal>,
    /// Why each block passed or failed, if that was asked for.
    pub explanations: Vec<Explanation>,
    pub(crate) proposals: Vec<String>,
    /// What a proposal's status says that it waits for.
    pub(crate) awaits: Option<String>,
    pub(crate) supersedes: Option<String>,
    pub(crate) is_withdrawn: bool,
    pub(crate) handoff: Option<Handoff>,
    pub(crate) cites: Vec<String>,
    /// A proposal and its canonical version share at least one of these.
    pub(crate) topics: Vec<Id>,
    /// Names the session that the document comes from, in a way that survives a rename.
    pub(crate) occasion: String,
    pub(crate) resume: Option<Resume>,
    pub(crate) requests: Vec<Request>,
    pub(crate) declares: Vec<Declared>,
    pub(crate) themes: Vec<Theme>,
}

/// Reads decoded text. `subject` is that of the commit that brought it, if there is one.
pub fn read_document(
    rules: &Rules,
    path: &str,
    text: &str,
    subject: &str,
    explain: bool,
) -> Result<Reading, Refusal> {
    if is_render(text) {
        return Ok(Reading { role: Role::Render, ..Reading::default() });
    }
    let foreign = without_own_output(text);
    let document = Document::parse(path, &foreign)?;
    let mut identity = Identity::read(&document, rules);
    if identity.single.is_some() && has_several_entries(&document, rules) {
        identity.register = identity.register.or(identity.single.take());
    }
    let byline = Byline::read(&document, subject);
    let supersedes = document
        .header
        .first(&["supersedes", "replaces"])
        .filter(|value| !rules.says("nothing", value) || value.contains('.'))
        .map(|value| shorten(value, 300));
    let is_typed =
        identity.single.is_some() || identity.register.is_some_and(|clue| clue.weight >= rules.threshold);
    let mut findings = match identity.single {
        Some(clue) => whole(&document, rules, &identity, clue),
        None => Reader::read(&document, rules, &identity, explain)?,
    };
    let is_unsettled =
        identity.approval != Approval::InForce && (is_typed || is_named_candidate(&document, rules));
    let is_proposal = is_unsettled && identity.approval == Approval::Proposed;
    if is_unsettled {
        withhold(&mut findings, identity.approval);
    }
    if is_proposal {
        findings.proposals = vec![shorten(&label::statement(&document.title()), 100)];
    }
    let handoff = identity.is_handoff.then(|| {
        mark_close(&document, rules, &mut findings.signals);
        Handoff::read(&document, rules)
    });
    for signal in findings.signals.iter_mut().filter(|signal| is_typed && signal.kind.is_durable()) {
        signal.supersedes.clone_from(&supersedes);
    }
    let authority = document.header.first(&["authority", "requested by", "decided by", "deciders"]);
    for signal in &mut findings.signals {
        appraise(signal, authority.filter(|_| is_typed), rules);
    }
    let role = match () {
        () if is_proposal => Role::Proposal,
        () if is_typed && identity.approval == Approval::InForce => Role::Ruling,
        () if handoff.is_some() => Role::Handoff,
        () if !byline.to.is_empty() => Role::Mail,
        () => Role::Other,
    };
    let is_template = identity.doubts.iter().any(|rule| rule.weight >= 1.0);
    let is_letter = role == Role::Mail || role == Role::Other && path.to_lowercase().starts_with("mail/");
    let may_ask = !is_template && (is_status_file(path) || is_letter || role == Role::Handoff);
    let is_journal = !is_template && (identity.is_log || identity.is_reflection || identity.is_retrospective);
    Ok(Reading {
        requests: if may_ask { Request::all_in(&document, rules, is_letter) } else { Vec::new() },
        declares: Declared::all_in(&document, rules),
        themes: if is_journal { Theme::all_in(&document, identity.is_reflection) } else { Vec::new() },
        title: shorten(&document.title(), 120),
        role,
        signals: findings.signals,
        explanations: findings.explanations,
        proposals: findings.proposals,
        awaits: identity.status.as_deref().filter(|_| is_proposal).and_then(approval::awaited),
        supersedes,
        is_withdrawn: identity.approval == Approval::Withdrawn,
        cites: cited_files(&foreign),
        topics: if is_typed || is_proposal { topics(&document) } else { Vec::new() },
        occasion: occasion(&document, &byline),
        resume: (identity.single.is_none() && handoff.is_none()).then(|| Resume::find(&document)).flatten(),
        handoff,
        byline,
    })
}

/// Reads a commit message, without the signature at the end of its subject.
pub(crate) fn read_message(rules: &Rules, message: &str) -> Result<Vec<Signal>, Refusal> {
    let (subject, body) = message.split_once('\n').unwrap_or((message, ""));
    let text = format!("{}\n{body}", without_signature(subject));
    let text = without_own_output(&text);
    let document = Document::parse("", &text)?;
    let mut signals = Reader::read(&document, rules, &Identity::default(), false)?.signals;
    signals.iter_mut().for_each(|signal| appraise(signal, None, rules));
    // The shortened subject is not the source's, so a quote that runs on from it keeps one line.
    for signal in signals.iter_mut().filter(|signal| !message.contains(&signal.quote)) {
        signal.quote = signal.quote.lines().next().unwrap_or("").to_owned();
        signal.lines.1 = signal.lines.0;
    }
    Ok(signals)
}

/// Notes what makes a card worth more than others of the same confidence.
fn appraise(signal: &mut Signal, authority: Option<&str>, rules: &Rules) {
    if signal.kind.is_durable() {
        signal.is_rule = rules.says("rule_wording", &signal.title);
        signal.is_operators = authority.is_some() || rules.says("operators_word", &signal.quote);
    }
}

/// `Fix the tide table | Heron DESK 041226` is signed. `Run make test | tee log` is not.
fn without_signature(subject: &str) -> &str {
    let is_signature = |tail: &str| {
        !tail.contains('`')
            && (!tail.starts_with(char::is_lowercase) || Byline::of_subject(subject).crew.is_some())
    };
    subject.rsplit_once(" | ").filter(|(_, tail)| is_signature(tail)).map_or(subject, |(said, _)| said)
}

fn whole(document: &Document<'_>, rules: &Rules, identity: &Identity<'_>, clue: Clue<'_>) -> Findings {
    let doubts = identity.doubts.iter().copied().filter(|rule| rule.weight >= 0.5).collect();
    let evidence = Evidence { layout: vec![clue], doubts, ..Evidence::default() };
    let mut findings = Findings::default();
    let Some((case, bytes)) = evidence.durable_case().zip(document.key_passage(rules)) else {
        return findings;
    };
    let body = &document.text[bytes.clone()];
    let header = &document.header;
    let heading = header.title_block.map(|block| document.source(block)).or(header.title.as_deref());
    let parts = Parts::of(document, 0..document.blocks.len(), rules);
    let (title, gist) = parts.worded(heading.unwrap_or(""));
    let mut signal = document.signal(&case, &title, bytes);
    signal.whole = true;
    signal.gist = Some(gist);
    signal.why = parts.reason();
    document.add_forms(&mut signal, 0..document.blocks.len(), rules);
    let passed = case.confidence >= rules.threshold;
    let mut reasons = evidence.reasons();
    reasons.push("the document is one signal, so its blocks are not judged apart".into());
    findings.explanations.push(Explanation {
        lines: signal.lines,
        text: shorten(body, 70),
        passed,
        confidence: case.confidence,
        reasons,
    });
    findings.signals.extend((case.confidence >= rules.document_floor).then_some(signal));
    findings
}

fn withhold(findings: &mut Findings, approval: Approval) {
    findings.signals.retain(|signal| !signal.kind.is_durable());
    let reason = match approval {
        Approval::Proposed => "the document awaits a ruling",
        Approval::Postponed => "the document is put off",
        _ => "the document is withdrawn",
    };
    for explanation in findings.explanations.iter_mut().filter(|explanation| explanation.passed) {
        explanation.passed = findings.signals.iter().any(|signal| signal.lines.overlaps(explanation.lines));
        explanation.reasons.push(reason.into());
    }
}

/// "Correction 1", "Correction 2": a list, whatever the file is called.
fn has_several_entries(document: &Document<'_>, rules: &Rules) -> bool {
    let is_entry = |block: &usize| {
        let heading = document.source(*block);
        document.blocks[*block].level().is_some()
            && label::numbering(heading) == 0
            && outline::is_numbered(heading)
            && rules
                .cues(Place::Heading, &rules.tokens(heading))
                .iter()
                .any(|hit| hit.rule.kind.is_some_and(Kind::is_durable))
    };
    document.body().filter(is_entry).nth(1).is_some()
}

/// A draft essay awaits nobody; `CANDIDATE_…` and `PROPOSAL_…` do.
fn is_named_candidate(document: &Document<'_>, rules: &Rules) -> bool {
    let name = names::words(document.path).join(" ").to_lowercase();
    !name.contains("draft") && rules.says("proposal_name", &name)
}

/// A handoff is one close, however often it says so.
fn mark_close(document: &Document<'_>, rules: &Rules, signals: &mut Vec<Signal>) {
    let mut closes = 0;
    signals.retain(|signal| {
        closes += usize::from(signal.phase == Some(Phase::Sheet));
        signal.kind != Kind::Phase || (signal.phase == Some(Phase::Sheet) && closes == 1)
    });
    let lead = Clue { phase: Some(Phase::Sheet), ..Clue::of_layout(LayoutRule::HANDOFF) };
    let opening = document.blocks.get(document.header.title_block.unwrap_or(0));
    if let Some(opening) = opening.filter(|_| closes == 0 && !rules.is_off(lead.id)) {
        let case = Case { lead, confidence: lead.weight, sentences: 0..0 };
        signals.insert(0, document.signal(&case, &document.title(), opening.bytes.clone()));
    }
}

/// The number that `words` begin with, unless it is a year or the start of a date.
fn serial_number(words: &[String]) -> Option<u16> {
    let number = words.first().filter(|word| word.len() <= 4)?.parse().ok()?;
    let date = |from: usize| dates::find(&words[from..words.len().min(3)].join("-"));
    let is_year = (1990..2100).contains(&number);
    let opens_date = date(0).is_some() && date(1).is_none();
    (!is_year && !opens_date).then_some(number)
}

fn topics(document: &Document<'_>) -> Vec<Id> {
    let words: Vec<String> = names::words(document.path).iter().map(|word| word.to_lowercase()).collect();
    let is_serial = |at: &usize| ["decision", "adr", "rule"].contains(&words[*at].as_str());
    let serial = (0..words.len())
        .filter(is_serial)
        .find_map(|at| Some(format!("{} {}", words[at], serial_number(&words[at + 1..])?)));
    let is_label = |word: &str| {
        ["candidate", "canonical", "canon", "draft", "proposal", "proposed", "decision", "standard", "rule"]
            .contains(&word)
    };
    let topic = |words: &mut dyn Iterator<Item = &str>| {
        let kept: Vec<&str> =
            words.filter(|word| !is_label(word) && !word.contains(|c: char| c.is_ascii_digit())).collect();
        (kept.len() >= 2).then(|| kept.join(" "))
    };
    let title = normalise(&document.title());
    let topics = [serial, topic(&mut words.iter().map(String::as_str)), topic(&mut title.split(' '))];
    topics.iter().flatten().map(|topic| Id::of("topic", &[topic])).collect()
}

fn occasion(document: &Document<'_>, byline: &Byline) -> String {
    let code = document
        .header
        .first(&["session"])
        .and_then(|value| value.split(' ').find(|word| word.contains('_')));
    match (code, byline.crew.as_ref().zip(byline.date)) {
        (Some(code), _) => code.to_lowercase(),
        (None, Some((crew, date))) => format!("{crew} {date}"),
        (None, None) => normalise(document.header.title.as_deref().unwrap_or("")),
    }
}
