//! The rules that people have written into instruction files, such as AGENTS.md.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::document::Document;
use super::document::blocks::Shape;
use crate::base::text::{BEGIN, END, as_typed, clean, pattern, without_own_output};
use crate::language::negation::first_denial;
use crate::model::guard::Guard;
use crate::model::signal::Lines;

/// Opens the comment in which an exported fact carries its guards.
pub(crate) const GUARDS_MARK: &str = "<!-- guards: ";
/// A longer paragraph is an explanation, of which only single sentences are rules.
const LONGEST_RULE: usize = 400;

static ORDERS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi-u) \b(?: never | always | must | should | shall | do\ not | don't | avoid | prefer | forbidden | prohibited | not\ allowed | make\ sure | ensure )\b
        | (?: ^ | [.:,;]\ ) (?u:[^a-z`])* (?: use | run | keep | write | add | no | ask | follow | put | name | update | commit | only ) \ ",
    )
});
/// What stands under such a heading is a rule, however it is worded.
static RULE_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)\b(?:rules?|conventions?|guidelines?|style|standards?|polic(?:y|ies))\b")
});
static BAN_HEADING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^\W*(?:never(?: do)?|don['’]ts?|do not|avoid|forbidden)\W*$"));

/// One rule of an instruction file.
#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    /// Its words, on one line.
    pub text: String,
    /// Where they stand.
    pub lines: Lines,
    /// The word that a heading puts before it, as in a list under "Never".
    pub lead: &'static str,
    /// The guards that an export has given it.
    pub guards: Vec<Guard>,
}

/// The files that `text` takes in with `@path`.
pub fn imports(text: &str) -> impl Iterator<Item = &str> {
    let outside_code = text.split("```").step_by(2).flat_map(|part| part.split('`').step_by(2));
    let names = outside_code.flat_map(str::split_whitespace).filter_map(|word| word.strip_prefix('@'));
    names.map(|name| name.trim_end_matches(['.', ',', ')'])).filter(|name| name.ends_with(".md"))
}

/// The globs of the front matter, which limit a file's rules to some paths.
pub fn paths_in(text: &str) -> Vec<String> {
    let Some((front, _)) = text.strip_prefix("---").and_then(|rest| rest.split_once("\n---")) else {
        return Vec::new();
    };
    let mut lines = front
        .lines()
        .skip_while(|line| !["paths:", "globs:", "applyTo:"].iter().any(|key| line.starts_with(key)));
    let first = lines.next().and_then(|line| line.split_once(':')).map(|(_, value)| value);
    let values = first.into_iter().chain(lines.map_while(|line| line.trim().strip_prefix("- ")));
    let mut depth = 0;
    let mut is_separator = move |c: char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    };
    let globs = values.flat_map(|value| {
        value
            .split(&mut is_separator)
            .map(|glob| glob.trim_matches([' ', '"', '\'', '[', ']']).to_owned())
            .collect::<Vec<_>>()
    });
    globs.filter(|glob| !glob.is_empty() && glob != "**" && !front.contains("alwaysApply: true")).collect()
}

/// The facts in the block that `export` keeps.
fn exported(text: &str) -> impl Iterator<Item = Instruction> {
    let block = (1..)
        .zip(text.lines())
        .skip_while(|(_, line)| !line.contains(BEGIN))
        .take_while(|(_, line)| !line.contains(END));
    block.filter_map(|(number, line)| {
        let (words, rest) = line.strip_prefix("- ")?.rsplit_once(" (fact ")?;
        let records: Vec<Value> =
            serde_json::from_str(rest.split_once(GUARDS_MARK)?.1.trim_end().strip_suffix("-->")?).ok()?;
        let guards = records.iter().filter_map(|record| Guard::from_json(record).ok()).collect();
        Some(Instruction { text: words.replace("\\@", "@"), lines: Lines(number, number), lead: "", guards })
    })
}

/// Descriptions, code and tables are left out.
pub fn rules_in(text: &str) -> Vec<Instruction> {
    let text = clean(text);
    let own = without_own_output(&text);
    let Ok(document) = Document::parse("", &own) else { return Vec::new() };
    let mut rules = Vec::new();
    for (number, block) in document.blocks.iter().enumerate() {
        let is_item = matches!(block.shape, Shape::Item { .. });
        let heading = block.heading.map_or("", |heading| document.source(heading));
        let words = as_typed(document.source(number));
        if !(is_item || block.shape == Shape::Paragraph) || words.ends_with(':') {
            continue;
        }
        let lead = if is_item && BAN_HEADING.is_match(heading) && first_denial(&words).is_none_or(|at| at > 2)
        {
            "Never "
        } else {
            ""
        };
        let is_listed = is_item && (RULE_HEADING.is_match(heading) || !lead.is_empty());
        let parts: Vec<&str> =
            if words.len() > LONGEST_RULE { words.split_inclusive(". ").collect() } else { vec![&words] };
        let found = parts.into_iter().filter(|part| {
            part.len() <= LONGEST_RULE && part.contains(' ') && (is_listed || ORDERS.is_match(part))
        });
        rules.extend(found.map(|part| Instruction {
            text: part.trim().to_owned(),
            lines: document.lines(&block.bytes),
            lead,
            guards: Vec::new(),
        }));
    }
    rules.into_iter().chain(exported(&text)).collect()
}

/// The correction in one of Claude Code's own memory files, if that is what it holds.
pub fn remembered_correction(text: &str) -> Option<Instruction> {
    let text = clean(text);
    let (front, body) = text.strip_prefix("---")?.split_once("\n---\n")?;
    front
        .lines()
        .find(|line| line.trim().strip_prefix("type:").is_some_and(|kind| kind.trim() == "feedback"))?;
    let paragraph = body
        .split("\n\n")
        .map(str::trim)
        .find(|paragraph| !paragraph.is_empty() && !paragraph.starts_with('#'))?;
    let first = text[..text.rfind(paragraph)?].matches('\n').count() + 1;
    Some(Instruction {
        text: as_typed(paragraph),
        lines: Lines(first, first + paragraph.matches('\n').count()),
        lead: "",
        guards: Vec::new(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orders_are_rules_and_descriptions_are_not() {
        let text = "# Tides\n\nThe app draws tide tables. It lives in `src/`.\n\nYou **must** round to centimetres.\n\n\
                    ## Style\n- Tabs, width four\n\n## Never\n- Edit `db/schema.sql`\n- Don't push\n\n```\nnever run this\n```\n";
        let rules: Vec<String> =
            rules_in(text).iter().map(|rule| format!("{} {}{}", rule.lines, rule.lead, rule.text)).collect();
        assert_eq!(
            rules,
            [
                "5 You must round to centimetres.",
                "8 Tabs, width four",
                "11 Never Edit `db/schema.sql`",
                "12 Don't push"
            ]
        );
    }

    #[test]
    fn each_clients_front_matter_gives_its_paths() {
        for front in [
            "paths:\n  - \"src/*.{ts,js}\"\n  - api/**\nother: 1",
            "globs: src/*.{ts,js}, api/**",
            "applyTo: \"src/*.{ts,js},api/**\"",
        ] {
            assert_eq!(paths_in(&format!("---\n{front}\n---\n")), ["src/*.{ts,js}", "api/**"]);
        }
    }
}
