//! Finds a correction or a standing decision in what the operator typed.

use super::evidence::Evidence;
use super::wording::{contrast, opening};
use crate::rules::{Place, Rules};
use crate::signal::{Kind, Lines, Signal};

const COMFORTABLE: usize = 600;
/// In a longer prompt the rest is pasted material, or a brief that is not about the last turn.
const TYPED_BYTES: usize = 2500;

/// One prompt gives at most one signal.
pub(crate) fn read_prompt(rules: &Rules, prompt: &str, lines: Lines) -> Option<Signal> {
    let prompt = crate::text::without_own_output(prompt);
    let is_long = prompt.len() > TYPED_BYTES;
    let unfenced = prompt.split("```").step_by(2).flat_map(|part| part.split("\n\n"));
    let typed = unfenced
        .map(str::trim)
        .filter(|paragraph| !paragraph.is_empty() && !paragraph.starts_with(['>', '{', '<']));
    let signals = typed.take(if is_long { 1 } else { 12 }).filter_map(|paragraph| {
        read_paragraph(rules, &paragraph[..paragraph.floor_char_boundary(TYPED_BYTES)], lines)
    });
    signals.reduce(|best, signal| if signal.confidence > best.confidence { signal } else { best })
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
    if signal.kind == Kind::Correction {
        (signal.wrong, signal.right) = contrast(quote).unzip();
    }
    Some(signal)
}
