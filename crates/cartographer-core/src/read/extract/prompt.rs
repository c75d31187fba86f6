//! Finds what may last in what the operator typed, and tells it from what only steers the task at hand.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::evidence::{Case, Evidence};
use super::wording::{contrast, opening};
use crate::base::kind::Kind;
use crate::base::text::{pattern, without_own_output};
use crate::language::tokens::class;
use crate::model::signal::{Lines, Signal};
use crate::read::rules::{Place, Rules, Tokens};

const PLAIN: f64 = 0.8;
/// A paragraph this short is quoted whole, unless part of it is an outburst.
const SHORT_CHARS: usize = 200;
/// In a longer prompt the rest is pasted material, or a brief that is not about the last turn.
const TYPED_BYTES: usize = 2500;
const MOST_PARAGRAPHS: usize = 12;
/// A long prompt that comes again is a template.
const LONGEST_WITH_REMARKS: usize = 600;
/// In such a prompt, cues meet by chance more often.
const SHARE_IN_A_BRIEF: f64 = 0.8;
const REMARK_WORDS: Range<usize> = 2..30;

/// The paragraphs that the operator wrote, rather than pasted or quoted.
fn typed_paragraphs(prompt: &str) -> impl Iterator<Item = &str> {
    let unfenced = prompt.split("```").step_by(2).flat_map(|part| part.split("\n\n"));
    let typed = unfenced.map(|paragraph| before_paste(after_quotation(paragraph)));
    typed
        .filter(|paragraph| !paragraph.is_empty() && !paragraph.starts_with(['>', '{', '<']))
        .take(if prompt.len() > TYPED_BYTES { 1 } else { MOST_PARAGRAPHS })
        .map(|paragraph| &paragraph[..paragraph.floor_char_boundary(TYPED_BYTES)])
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

/// Whether it is a line of a log, a trace, a diff or a terminal.
pub(crate) fn is_pasted(line: &str) -> bool {
    before_paste(line).is_empty()
}

/// What comes before the first such line.
fn before_paste(paragraph: &str) -> &str {
    static PASTED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?mx) ^[\ \t]* (?: \[?[0-9]{4}-[0-9]{2}-[0-9]{2}[T\ ][0-9]{2}: | \[?[0-9]{2}:[0-9]{2}:[0-9]{2} | [A-Z][a-z]{2}\ +[0-9]+\ [0-9]{2}:[0-9]{2}:
            | \[?(?:ERROR|WARN|WARNING|INFO|DEBUG|TRACE|FATAL|FAILED|FAIL)[\]:\ ] | (?:error|warning|fatal|hint|remote|note)(?:\[[A-Z0-9]+\])?:\ .*\n[\ \t]*(?:-->|hint:|remote:)
            | Traceback\  | at\ [^\ ]+\ \( | [$❯⏺⎿│]\  | diff\ --git | @@\  | npm\ (?:ERR|WARN|error) | [^\ :]+\.[a-z]{1,4}:[0-9]+: )",
        )
    });
    paragraph[..PASTED.find(paragraph).map_or(paragraph.len(), |found| found.start())].trim_end()
}

/// A prompt's strongest signal however weak, and one of the other kind if a further paragraph is as plain.
pub(crate) fn read_prompt(rules: &Rules, prompt: &str, lines: Lines) -> Vec<Signal> {
    let prompt = without_own_output(prompt);
    let mut signals: Vec<Signal> =
        typed_paragraphs(&prompt).filter_map(|paragraph| read_paragraph(rules, paragraph, lines)).collect();
    for signal in signals.iter_mut().filter(|_| prompt.len() > LONGEST_WITH_REMARKS) {
        signal.confidence = (100.0 * signal.confidence * SHARE_IN_A_BRIEF).round() / 100.0;
    }
    signals.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    let other_kind =
        signals.iter().position(|signal| signal.kind != signals[0].kind && signal.confidence >= PLAIN);
    let ranked = signals.into_iter().enumerate();
    ranked.filter(|(rank, _)| *rank == 0 || Some(*rank) == other_kind).map(|(_, signal)| signal).collect()
}

fn read_paragraph(rules: &Rules, text: &str, lines: Lines) -> Option<Signal> {
    let tokens = rules.tokens(text);
    let evidence = Evidence {
        cues: rules.cues(Place::Prompt, &tokens),
        sentence_doubts: rules.doubts(Place::Prompt, &tokens),
        ..Evidence::default()
    };
    let mut case = evidence.durable_case()?;
    // Pushback and a general statement together are what makes a correction last.
    let other_kind = if case.lead.kind == Kind::Correction { Kind::Decision } else { Kind::Correction };
    let is_near = |other: &Case<'_>| {
        other.sentences.start <= case.sentences.end && case.sentences.start <= other.sentences.end
    };
    if let Some(other) = evidence.case(other_kind).filter(is_near) {
        case.confidence = (1.0 - (1.0 - case.confidence) * (1.0 - other.confidence)).min(0.98);
        case.sentences =
            case.sentences.start.min(other.sentences.start)..case.sentences.end.max(other.sentences.end);
    }
    let quote = text[carrying_part(text, &tokens, case.sentences.clone(), rules)?].trim();
    let mut signal = prompt_signal(case.lead.kind, quote, lines, case.confidence, case.lead.id, rules);
    // A short paragraph may open with a request that has nothing to do with the rule.
    let rule = tokens
        .sentences
        .get(case.sentences.start)
        .filter(|first| case.sentences.start > 0 && first.tokens.len() > 3);
    let rule = rule.map(|first| text[first.bytes.start..].trim()).filter(|rule| {
        case.lead.kind == Kind::Decision && quote.ends_with(rule) && rules.opens("task", &rules.tokens(quote))
    });
    let rule = without_aside(rule.unwrap_or(quote))?;
    // Nor is the reproach before it.
    let is_reproach = |(opening, _): &(&str, &str)| {
        ["told you", "i said"].iter().any(|words| opening.to_lowercase().ends_with(words))
    };
    let rule = rule
        .split_once([':', ','])
        .filter(is_reproach)
        .filter(|(_, rest)| rest.split(' ').count() > 3)
        .map_or_else(|| rule.clone(), |(_, rest)| as_rule(rest));
    if rule != quote {
        signal.title = opening(&rule);
        signal.gist = Some(rule);
    }
    Some(signal)
}

/// "Add this to AGENTS.md" says that a rule lasts, and is no part of it. `None` if little else is said.
fn without_aside(text: &str) -> Option<String> {
    static ASIDE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)(?:(?:,|\band|\balso|\bplease|\bcan you) +)*\b(?:add|put|write|save|note|record|update|edit)\b[^.:]{0,40}?\b(?:claude|agents|gemini)\.md\b[ :,.?]*(?:(?:to say |so )?that +)?",
        )
    });
    let rest = if text.to_lowercase().contains(".md") { ASIDE.replace(text, "") } else { text.into() };
    (rest == text || rest.split_whitespace().count() > 2).then(|| rest.trim().to_owned())
}

/// The bytes of the sentences that carry the rule.
fn carrying_part(text: &str, tokens: &Tokens, cued: Range<usize>, rules: &Rules) -> Option<Range<usize>> {
    let sentences = &tokens.sentences;
    let is_outburst = |at: &usize| {
        let sentence = &text[sentences[*at].bytes.clone()];
        rules.says("outburst", sentence) && !rules.says("rule_wording", sentence)
            || sentences[*at].tokens.len() < 4 && (sentence.contains("!!") || sentence.contains("?!"))
    };
    if text.chars().count() <= SHORT_CHARS && !(0..sentences.len()).any(|at| is_outburst(&at)) {
        return Some(0..text.len());
    }
    // After a bare "No." or an outburst, the rule is in the next sentence.
    let carries = |at: &usize| sentences[*at].tokens.len() >= 3 && !is_outburst(at);
    let first = (cued.start..sentences.len()).find(carries).unwrap_or(cued.start);
    let last = (first..cued.end.max(first + 1)).take_while(|at| !is_outburst(at)).last().unwrap_or(first);
    Some(sentences.get(first)?.bytes.start..sentences[last].bytes.end)
}

/// A signal that quotes part of a prompt.
pub(crate) fn prompt_signal(
    kind: Kind,
    quote: &str,
    lines: Lines,
    confidence: f64,
    rule: &str,
    rules: &Rules,
) -> Signal {
    let title = opening(quote);
    let mut signal =
        Signal::new(kind, if title.is_empty() { quote } else { &title }, quote, lines, confidence, rule);
    super::appraise(&mut signal, None, rules);
    if kind == Kind::Correction {
        (signal.wrong, signal.right) = contrast(quote).unzip();
    }
    signal
}

/// The sentences that would be worth a card if they were said again: they make a point, and are no chore.
pub(crate) fn remarks<'a>(rules: &Rules, prompt: &'a str) -> Vec<&'a str> {
    let sentences_of = |line: &'a str| {
        rules.tokens(line).sentences.into_iter().map(move |sentence| line[sentence.bytes].trim())
    };
    let makes_a_point = |sentence: &&str| {
        let tokens = rules.tokens(sentence);
        let words =
            tokens.tokens.iter().filter(|token| token.class & (class::WORD | class::CODE) != 0).count();
        REMARK_WORDS.contains(&words) && rules.has("point", &tokens) && !rules.has("chore", &tokens)
    };
    let paragraphs = typed_paragraphs(prompt)
        .filter(|_| prompt.len() <= LONGEST_WITH_REMARKS && !prompt.contains(crate::base::text::BEGIN));
    // The steps of a list are a brief, which a script may fill in again and again.
    let is_step = |line: &&str| {
        line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(['.', ')'])
    };
    paragraphs
        .flat_map(str::lines)
        .filter(|line| !is_step(line))
        .flat_map(sentences_of)
        .filter(makes_a_point)
        .collect()
}

/// The words of a prompt that carry a rule, and the rule as it would be kept.
pub fn stated_rule(rules: &Rules, prompt: &str) -> Option<(String, String)> {
    let signals = read_prompt(rules, &crate::base::text::clean(prompt), Lines::default());
    let signal = signals.into_iter().find(|signal| signal.confidence >= rules.threshold)?;
    let rule = as_rule(signal.gist.as_ref().unwrap_or(&signal.quote));
    Some((signal.quote, rule))
}

/// A quote without the words that only answer the last turn.
pub fn as_rule(quote: &str) -> String {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^(?:(?:no+|nope|wait|stop|again|ok(?:ay)?|ugh|hey|btw|that['’]s wrong|remember)[,.:!]+ *|(?:also|and|but|please|from now on|going forward),? +)+",
        )
    });
    let rule = super::wording::as_sentence(OPENING.replace(quote.trim(), "").trim());
    let first = rule.split(' ').next().unwrap_or("");
    // Any other word may be the name of a program.
    if ["never", "always", "don't", "do", "stop", "use", "ask", "no", "the", "we"].contains(&first) {
        crate::language::names::title_case(first) + &rule[first.len()..]
    } else {
        rule
    }
}
