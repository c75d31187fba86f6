//! Keeps the facts in one marked block of an agent's instruction file.

use crate::base::text::{BEGIN, END, prose};
use crate::base::{Error, Result};
use crate::guards::ActiveFact;
use crate::model::guard::Guard;
use crate::read::instructions::GUARDS_MARK;

fn block(rules: &[&ActiveFact]) -> String {
    let line = |rule: &&ActiveFact| {
        // A fact's words must not end the block, and a word after an at sign would import a file.
        let text = prose(&rule.text).replace("automap:", "automap :");
        let text = format!(" {text}").replace(" @", " \\@");
        let records: Vec<_> = rule.guards().map(Guard::to_json).collect();
        // Nothing in a record may end the comment, the block, or import a file.
        let json = serde_json::json!(records)
            .to_string()
            .replace('>', "\\u003e")
            .replace('@', "\\u0040")
            .replace("automap:", "automap\\u003a");
        let guards = if records.is_empty() { String::new() } else { format!(" {GUARDS_MARK}{json} -->") };
        format!("-{text} (fact {}){guards}\n", rule.id.short())
    };
    let lines = if rules.is_empty() { "None yet.\n".to_owned() } else { rules.iter().map(line).collect() };
    format!(
        "<!-- {BEGIN} facts; `automap export` rewrites this block -->\n## Corrections and decisions that the operator has confirmed\n\n{lines}<!-- {END} facts -->\n"
    )
}

/// `text` with the facts in its block, or in a new one at its end. All else stays as it is.
pub fn with_block(text: &str, rules: &[&ActiveFact]) -> Result<String> {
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
