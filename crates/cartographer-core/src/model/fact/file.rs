//! A fact as a Markdown file in Claude Code's memory format.

use jiff::Timestamp;

use super::{Fact, FactType, Provenance};
use crate::base::kind::Kind;
use crate::base::text::{
    RENDER_MARK, as_committed, clean, file_name, literal, plain, prose, shorten, slug, yaml,
};
use crate::base::time::day;
use crate::base::{Id, Settings};
use crate::model::signal::Lines;

/// Where the facts are drawn, in the bridge.
pub const MEMORY_FOLDER: &str = "MEMORY/permanent";
const WHY: &str = "**Why:**";
const SOURCE: &str = "**Source:**";

fn seal_line(name: &str, body: &str) -> String {
    format!("{RENDER_MARK} {} -->", Id::of("seal/1", &[&name.replace(".local.", "."), body]))
}

/// Ends a rendered file with a hash of its name and text. A file that only lags the ledger, or
/// that another version drew, still matches its seal; an edited one does not.
pub(crate) fn seal(name: &str, body: &str) -> String {
    format!("{body}\n{}\n", seal_line(name, body))
}

/// Whether the file at `path` is as it was drawn, line endings aside.
pub fn is_sealed(path: &str, bytes: &[u8]) -> bool {
    let text = as_committed(bytes);
    text.trim_end().rsplit_once('\n').is_some_and(|(body, last)| last == seal_line(file_name(path), body))
}

impl Fact {
    pub(crate) fn file(&self) -> String {
        // The name comes from the ledger, where anybody could have put a path.
        format!("{}.md", slug(&self.name, 120))
    }

    /// The path of its file in the bridge.
    pub fn path(&self) -> String {
        format!("{MEMORY_FOLDER}/{}", self.file())
    }

    /// What its line in the index says after the title.
    pub(crate) fn hook(&self) -> String {
        let text = plain(&self.text);
        // The link already says the title.
        let beyond_title = text.strip_prefix(&self.title).and_then(|rest| rest.strip_prefix(". "));
        beyond_title.unwrap_or(&text).to_owned()
    }

    pub(crate) fn render(&self, settings: &Settings, now: Timestamp) -> String {
        let mut lines = vec![
            "---".to_owned(),
            format!("name: {}", slug(&self.name, 120)),
            format!("description: {}", yaml(&self.title)),
            "metadata:".to_owned(),
            format!("  type: {}", self.fact_type),
            format!("  id: \"{}\"", self.id),
            format!("  scope: {}", yaml(&self.scope())),
            format!("  confirmed: {}", day(self.confirmed)),
        ];
        lines.extend(self.expires.map(|expiry| format!("  expires: {}", day(expiry))));
        lines.extend(self.pinned.then(|| "  pinned: true".to_owned()));
        lines.extend(["---".to_owned(), String::new(), prose(&self.text)]);
        let mut paragraph = |text: String| lines.extend([String::new(), text]);
        paragraph(prose(&format!("{WHY} {}", self.why)));
        let retired: Vec<String> =
            self.retires.iter().map(|phrase| format!("\"{}\"", literal(phrase))).collect();
        let avoid =
            if retired.is_empty() { String::new() } else { format!(" Do not use {}.", retired.join(" or ")) };
        let checks: String = self
            .guards()
            .skip(self.retires.len())
            .map(|guard| format!(" Guard: {}.", literal(&guard.to_string())))
            .collect();
        paragraph(format!("**How to apply:** This holds for {}.{avoid}{checks}", literal(&self.scope())));
        if let Some(caution) = self.caution(settings, now) {
            paragraph(format!("**Caution:** {caution}."));
        }
        paragraph(format!("{SOURCE} {}", literal(&self.source.to_string())));
        if !self.quote.is_empty() {
            let quoted: Vec<String> =
                prose(&self.quote).lines().map(|line| format!("> {line}").trim_end().to_owned()).collect();
            paragraph(prose(&quoted.join("\n")));
        }
        seal(&self.file(), &(lines.join("\n") + "\n"))
    }

    /// Takes over the title, text and reason of an edited file.
    pub(crate) fn adopt(&mut self, content: &str) {
        let content = clean(content).replace("&lt;", "<");
        let (front, body) = content
            .strip_prefix("---\n")
            .and_then(|rest| rest.split_once("\n---\n"))
            .unwrap_or(("", &content));
        let value = |key: &str| front.lines().find_map(|line| line.trim().strip_prefix(key)).map(str::trim);
        let title = value("description:")
            .map(|title| serde_json::from_str(title).unwrap_or_else(|_| title.to_owned()));
        self.title = title.map_or_else(
            || self.title.clone(),
            |title: String| shorten(&clean(&title), crate::base::text::LONGEST_TITLE),
        );
        self.fact_type =
            value("type:").and_then(|name| name.parse::<FactType>().ok()).unwrap_or(self.fact_type);

        let mut text = Vec::new();
        let mut is_past_source = false;
        for paragraph in body.split("\n\n") {
            let own: Vec<&str> = paragraph
                .lines()
                .filter(|line| !(line.starts_with(RENDER_MARK) || is_past_source && line.starts_with('>')))
                .collect();
            let own = own.join("\n").trim().to_owned();
            is_past_source |= own.starts_with(SOURCE);
            let is_drawn = ["**How to apply:** This holds for", "**Caution:**", SOURCE]
                .iter()
                .any(|start| own.starts_with(start));
            match own.strip_prefix(WHY) {
                Some(why) => why.trim().clone_into(&mut self.why),
                None if own.is_empty() || is_drawn => {}
                None => text.push(own),
            }
        }
        self.text = if text.is_empty() { self.title.clone() } else { text.join("\n\n") };
    }

    /// A fact from a file that somebody put into the folder.
    pub(crate) fn from_file(path: &str, content: &str, now: Timestamp) -> Self {
        let mut draft = Self::new(Id::of("fact/1", &[path, content]), Kind::Decision, "", now);
        draft.why = "The operator accepted this file into memory.".into();
        draft.adopt(content);
        let title =
            if draft.title.is_empty() { shorten(&plain(&draft.text), 100) } else { draft.title.clone() };
        let source =
            Provenance { path: "(accepted file)".into(), lines: Lines(1, 1), ..Provenance::default() };
        Self { name: Self::new(draft.id, draft.kind, &title, now).name, title, source, ..draft }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fact() -> Fact {
        let mut fact =
            Fact::new(Id::of("test", &[]), Kind::Correction, "Use \"UTC\": <always>", Timestamp::UNIX_EPOCH);
        fact.text = "Store times in UTC.".into();
        fact.why = "Tides.".into();
        fact.quote = "one\n\ntwo".into();
        fact
    }

    #[test]
    fn the_seal_forgives_line_endings_and_nothing_else() {
        let fact = fact();
        let text = fact.render(&Settings::default(), Timestamp::UNIX_EPOCH);
        assert!(is_sealed(&fact.path(), text.replace('\n', "\r\n").as_bytes()));
        assert!(!is_sealed(&fact.path(), text.replace("UTC.", "CET.").as_bytes()));
        assert!(!is_sealed(&fact.path(), format!("{text}more\n").as_bytes()));
        assert!(!is_sealed("copy.md", text.as_bytes()));
    }

    #[test]
    fn adopting_keeps_the_edit_and_drops_what_was_drawn() {
        let mut edited = fact();
        edited.adopt(&(fact().render(&Settings::default(), Timestamp::UNIX_EPOCH) + "Logs too.\n"));
        assert_eq!(edited, Fact { text: "Store times in UTC.\n\nLogs too.".into(), ..fact() });
    }
}
