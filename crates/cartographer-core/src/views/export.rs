//! Keeps the facts in one marked block of an agent's instruction file.

use crate::base::text::{BEGIN, END, prose};
use crate::base::{Error, Result};
use crate::guards::Rule;

fn block(rules: &[&Rule]) -> String {
    let line = |rule: &&Rule| {
        // A fact's words must not end the block, and a word after an at sign would import a file.
        let text = prose(&rule.text).replace("automap:", "automap :");
        let text = format!(" {text}").replace(" @", " \\@");
        format!("-{text} (fact {})\n", rule.id.short())
    };
    let lines = if rules.is_empty() { "None yet.\n".to_owned() } else { rules.iter().map(line).collect() };
    format!(
        "<!-- {BEGIN} facts; `automap export` rewrites this block -->\n## Corrections and decisions that the operator has confirmed\n\n{lines}<!-- {END} facts -->\n"
    )
}

/// `text` with the facts in its block, or in a new one at its end. All else stays as it is.
pub fn with_block(text: &str, rules: &[&Rule]) -> Result<String> {
    let is_marker = |line: &str, marker: &str| line.trim_start().starts_with(&format!("<!-- {marker} facts"));
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut block = Some(block(rules).replace('\n', line_end));
    let mut kept = String::new();
    let mut lines = text.split_inclusive('\n');
    while let Some(line) = lines.next() {
        if !is_marker(line, BEGIN) {
            kept.push_str(line);
        } else if lines
            .find(|line| is_marker(line, END) || is_marker(line, BEGIN))
            .is_some_and(|line| is_marker(line, END))
        {
            kept.extend(block.take());
        } else {
            return Err(Error::new(
                "the block of facts has lost its end, so the file is left alone",
                format!("put `<!-- {END} facts -->` back below the facts, or remove the block"),
            ));
        }
    }
    if let Some(block) = block {
        let breaks = if kept.is_empty() { 0 } else { 2 - usize::from(kept.ends_with('\n')) };
        kept = kept + &line_end.repeat(breaks) + &block;
    }
    Ok(kept)
}
