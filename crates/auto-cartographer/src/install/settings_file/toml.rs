//! Changes TOML, and leaves the rest of its text alone.

use serde_json::Value;
use toml_edit::visit::{self, Visit};
use toml_edit::{Array, Decor, DocumentMut, Item, RawString, Table, TableLike};

/// The message leaves out the line that is at fault, which may hold a token.
pub(super) fn parse(text: &str) -> Result<Value, String> {
    ::toml::from_str(text).map_err(|cause| {
        let start = cause.span().map_or(0, |span| span.start);
        let line = 1 + text.bytes().take(start).filter(|byte| *byte == b'\n').count();
        format!("{} on line {line}", cause.message())
    })
}

pub(super) fn saying(text: &str, wanted: &Value) -> Result<String, String> {
    let before = parse(text)?;
    edited(text, |document| rewrite(document.as_table_mut(), &before, wanted))
}

pub(super) fn edited(text: &str, change: impl FnOnce(&mut DocumentMut)) -> Result<String, String> {
    let mut document = text.parse::<DocumentMut>().map_err(|cause| cause.message().to_owned())?;
    change(&mut document);
    let changed = document.to_string();
    // The library ends every line with a bare line feed.
    let has_crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    Ok(if has_crlf { changed.replace("\r\n", "\n").replace('\n', "\r\n") } else { changed })
}

#[derive(Default)]
struct Comments(Vec<String>);

impl Comments {
    fn within(&mut self, space: &RawString) {
        let lines = space.as_str().unwrap_or_default().lines().map(str::trim);
        self.0.extend(lines.filter(|line| line.starts_with('#')).map(str::to_owned));
    }

    fn around(&mut self, decor: &Decor) {
        decor.prefix().into_iter().chain(decor.suffix()).for_each(|space| self.within(space));
    }
}

impl<'a> Visit<'a> for Comments {
    fn visit_table(&mut self, table: &'a Table) {
        self.around(table.decor());
        visit::visit_table(self, table);
    }

    fn visit_table_like(&mut self, table: &'a dyn TableLike) {
        table.iter().filter_map(|(name, _)| table.key(name)).for_each(|key| self.around(key.leaf_decor()));
        visit::visit_table_like(self, table);
    }

    fn visit_value(&mut self, value: &'a toml_edit::Value) {
        self.around(value.decor());
        value.as_array().into_iter().for_each(|list| self.within(list.trailing()));
        visit::visit_value(self, value);
    }
}

pub(super) fn comments(text: &str) -> Vec<String> {
    let mut comments = Comments::default();
    if let Ok(document) = text.parse::<DocumentMut>() {
        comments.visit_document(&document);
        comments.within(document.trailing());
    }
    comments.0
}

fn item(value: &Value) -> Item {
    match value {
        Value::Null => Item::None,
        Value::Bool(value) => toml_edit::value(*value),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => toml_edit::value(whole),
            None => toml_edit::value(number.as_f64().unwrap_or_default()),
        },
        Value::String(text) => toml_edit::value(text),
        Value::Array(values) => toml_edit::value(
            values.iter().filter_map(|value| item(value).into_value().ok()).collect::<Array>(),
        ),
        Value::Object(fields) => {
            let mut table: Table = fields.iter().map(|(key, value)| (key, item(value))).collect();
            table.set_implicit(true);
            Item::Table(table)
        }
    }
}

/// Makes `table`, which says `before`, say `wanted`.
fn rewrite(table: &mut dyn TableLike, before: &Value, wanted: &Value) {
    let gone = before.as_object().into_iter().flatten().filter(|(key, _)| wanted.get(key).is_none());
    gone.for_each(|(key, _)| _ = table.remove(key));
    for (key, value) in wanted.as_object().into_iter().flatten().filter(|(key, value)| before[key] != **value)
    {
        let Some(present) = table.get_mut(key) else {
            table.insert(key, item(value));
            continue;
        };
        if let Some(inner) = present.as_table_like_mut().filter(|_| value.is_object()) {
            rewrite(inner, &before[key], value);
        } else if let (Some(list), Some(old), Some(new)) =
            (present.as_array_mut(), before[key].as_array(), value.as_array())
        {
            let (mut old, mut new) = (old.iter(), new.iter().peekable());
            list.retain(|_| old.next().is_some_and(|old| new.next_if_eq(&old).is_some()));
            list.extend(new.filter_map(|value| item(value).into_value().ok()));
        } else {
            *present = item(value);
        }
    }
}
