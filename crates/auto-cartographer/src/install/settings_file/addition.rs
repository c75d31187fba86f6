//! What has to be known about one settings file to take out exactly what was added to it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use cartographer_core::base::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Syntax;
use super::layout::Layout;

/// Removes entries from what a file says. The lists and tables that this empties are seen to afterwards.
pub(crate) type Removal = fn(&mut Value);

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Addition {
    pub(super) syntax: Syntax,
    /// There was no such file.
    pub(super) is_new: bool,
    /// The words that were added to lists, by the list's JSON pointer. Nothing else marks them as automap's.
    pub(super) words: BTreeMap<String, Vec<String>>,
    /// The pointers of the user's own empty lists and tables that were filled.
    were_empty: BTreeSet<String>,
    layout: Option<Layout>,
}

fn is_empty(value: &Value) -> bool {
    value.as_object().is_some_and(serde_json::Map::is_empty) || value.as_array().is_some_and(Vec::is_empty)
}

fn pointer(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// The pointers of what is empty in `own`, and no longer in `filled`.
fn filled_places(own: &Value, filled: &Value, at: &str) -> Vec<String> {
    if is_empty(own) && own != filled {
        return vec![at.to_owned()];
    }
    let fields = own.as_object().into_iter().flatten();
    fields.flat_map(|(key, field)| filled_places(field, &filled[key], &pointer(at, key))).collect()
}

impl Addition {
    pub(super) fn new(syntax: Syntax, is_new: bool) -> Self {
        Self { syntax, is_new, ..Self::default() }
    }

    /// Drops the lists and tables that were only there for what has been removed from `before`.
    fn prune(&self, settings: &mut Value, before: &Value, at: &str) {
        let Some(fields) = settings.as_object_mut() else { return };
        fields.retain(|key, field| {
            let at = pointer(at, key);
            *field == before[key] || {
                self.prune(field, &before[key], &at);
                !is_empty(field) || self.were_empty.contains(&at)
            }
        });
    }

    /// `text` without the added words, and without what `removal` removes.
    pub(super) fn taken_out(&self, text: &str, removal: Removal, path: &Path) -> Result<String> {
        let before = self.syntax.parse(text, path)?;
        let mut settings = before.clone();
        removal(&mut settings);
        for (list, words) in &self.words {
            if let Some(list) = settings.pointer_mut(list).and_then(Value::as_array_mut) {
                list.retain(|known| words.iter().all(|word| known != word));
            }
        }
        if settings == before {
            return Ok(text.to_owned());
        }
        self.prune(&mut settings, &before, "");
        let text = self.syntax.saying(text, &settings, path)?;
        Ok(self.layout.as_ref().and_then(|layout| layout.restore(&text)).unwrap_or(text))
    }

    /// Notes the way back from `edited` to `own`, which is the same file with nothing of automap's.
    pub(super) fn note(&mut self, own: &str, edited: &str, removal: Removal, path: &Path) -> Result<()> {
        let filled = filled_places(&self.syntax.parse(own, path)?, &self.syntax.parse(edited, path)?, "");
        self.were_empty = filled.into_iter().collect();
        self.layout = None;
        self.layout = Layout::between(&self.taken_out(edited, removal, path)?, own);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn remove_server(settings: &mut Value) {
        settings
            .get_mut("servers")
            .and_then(Value::as_object_mut)
            .map(|servers| servers.shift_remove("ours"));
    }

    /// What is left of `own` after an addition, the user's `later` edit, and the removal.
    fn round_trip(syntax: Syntax, own: &str, later: impl Fn(String) -> String) -> String {
        let path = Path::new("settings");
        let mut wanted = syntax.parse(own, path).unwrap();
        wanted["servers"]["ours"] = json!({"command": "automap", "args": ["mcp"]});
        let edited = syntax.saying(own, &wanted, path).unwrap();
        let mut addition = Addition::new(syntax, false);
        addition.note(own, &edited, remove_server, path).unwrap();
        assert!(!serde_json::to_string(&addition).unwrap().contains("s3cret"));
        addition.taken_out(&later(edited), remove_server, path).unwrap()
    }

    #[test]
    fn an_untouched_file_comes_back_byte_for_byte() {
        let json = [
            "",
            "{}",
            "// only a comment\n",
            r#"{"token":"s3cret","servers":{}}"#,
            "{\r\n\t\"servers\": {\"own\": {}}, // mine\r\n\t\"deny\": [],\r\n}",
            "{\n  \"größe\": 1e3 // s3cret\n}\n",
            "{\n  \"servers\": {\n    // none yet\n  }\n}\n",
        ];
        let toml = [
            "",
            "# only a comment\n",
            "token = 's3cret'",
            "a = 1\r\n\r\n[servers]\r\n# last\r\n",
            "servers = { own = { command = 'x' } }\n",
            "servers.own.command = 'x'\nwhen = 2026-01-02\n",
            "[servers.own]\ncommand = 'x'\n\n[other]\nlimit = inf\n",
        ];
        for (syntax, texts) in [(Syntax::Json, json), (Syntax::Toml, toml)] {
            texts.into_iter().for_each(|own| assert_eq!(round_trip(syntax, own, |text| text), own));
        }
    }

    #[test]
    fn a_later_comment_stays_even_inside_what_is_removed() {
        let comment = |text: String| text.replace("[servers.ours]", "# above\n[servers.ours] # beside");
        assert_eq!(round_trip(Syntax::Toml, "a = 1\n", comment), "a = 1\n# above\n# beside\n");
        let comment = |text: String| text.replace("\"ours\"", "// later\n\"ours\"");
        let left = round_trip(Syntax::Json, "{\n  \"a\": 1\n}\n", comment);
        assert!(left.contains("// later") && !left.contains("servers"), "{left}");
    }

    #[test]
    fn an_empty_table_of_the_users_stays_after_a_later_edit() {
        let own = "{\n  \"a\": 1,\n  \"servers\": {}\n}\n";
        let left = round_trip(Syntax::Json, own, |text| text.replace('1', "2"));
        assert_eq!(serde_json::from_str::<Value>(&left).unwrap(), json!({"a": 2, "servers": {}}));
    }
}
