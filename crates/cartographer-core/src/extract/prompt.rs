//! Finds a correction or a standing decision in what the operator typed.

use super::evidence::Evidence;
use super::wording::{contrast, opening};
use crate::rules::{Place, Rules};
use crate::signal::{Kind, Lines, Signal};

const PLAIN: f64 = 0.8;
const COMFORTABLE: usize = 600;
/// In a longer prompt the rest is pasted material, or a brief that is not about the last turn.
const TYPED_BYTES: usize = 2500;

/// A prompt gives its strongest signal, and one of the other kind if a further paragraph is as plain.
pub(crate) fn read_prompt(rules: &Rules, prompt: &str, lines: Lines) -> Vec<Signal> {
    let prompt = crate::text::without_own_output(prompt);
    let is_long = prompt.len() > TYPED_BYTES;
    let unfenced = prompt.split("```").step_by(2).flat_map(|part| part.split("\n\n"));
    let typed = unfenced
        .map(after_quotation)
        .filter(|paragraph| !paragraph.is_empty() && !paragraph.starts_with(['>', '{', '<']));
    let signals = typed.take(if is_long { 1 } else { 12 }).filter_map(|paragraph| {
        read_paragraph(rules, &paragraph[..paragraph.floor_char_boundary(TYPED_BYTES)], lines)
    });
    let mut signals: Vec<Signal> = signals.collect();
    signals.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    let other_kind =
        signals.iter().position(|signal| signal.kind != signals[0].kind && signal.confidence >= PLAIN);
    signals
        .into_iter()
        .enumerate()
        .filter(|(rank, _)| *rank == 0 || Some(*rank) == other_kind)
        .map(|(_, signal)| signal)
        .collect()
}

fn read_paragraph(rules: &Rules, text: &str, lines: Lines) -> Option<Signal> {
    let tokens = rules.tokens(text);
    let evidence = Evidence {
        cues: rules.cues(Place::Prompt, &tokens),
        sentence_doubts: rules.doubts(Place::Prompt, &tokens),
        ..Evidence::default()
    };
    let case = evidence.durable_case().filter(|case| case.confidence >= rules.threshold)?;
    let from = tokens.sentences.get(case.sentences.start)?.bytes.start;
    let to = tokens.sentences.get(case.sentences.end).map_or(text.len(), |next| next.bytes.end);
    let quote = if text.len() <= COMFORTABLE { text } else { text[from..to].trim() };
    let title = opening(if text.len() <= 100 { text } else { &text[from..] });
    let mut signal = Signal::new(
        case.lead.kind,
        if title.is_empty() { quote } else { &title },
        quote,
        lines,
        case.confidence,
        case.lead.id,
    );
    super::appraise(&mut signal, None, rules);
    if signal.kind == Kind::Correction {
        (signal.wrong, signal.right) = contrast(quote).unzip();
    }
    Some(signal)
}

/// People quote the agent with `>` and answer on the next line.
fn after_quotation(paragraph: &str) -> &str {
    let mut rest = paragraph.trim();
    while rest.starts_with('>')
        && let Some((_, answer)) = rest.split_once('\n')
    {
        rest = answer.trim_start();
    }
    rest
}
