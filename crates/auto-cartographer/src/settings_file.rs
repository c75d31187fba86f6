//! Changes another program's settings, in JSON or TOML, and keeps their comments and layout.

use std::path::{Path, PathBuf};

use cartographer_core::{Error, Explain, Result};
use cartographer_engine::files;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde_json::{Map, Value, json};

use crate::installation::read_settings;

const REMEDY: &str = "mend it, then try again";

pub(crate) fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "toml")
}

/// Settings are often a link into a dotfiles repository, and must stay one.
pub(crate) fn real(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}

fn parse_json(text: &str, path: &Path) -> Result<(CstRootNode, Value)> {
    let what = format!("{} is not a JSON object, so it is left alone", path.display());
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        ..ParseOptions::default()
    };
    let root = CstRootNode::parse(text, &options).explain(&what, REMEDY)?;
    let value = root.object_value_or_create().and_then(|object| object.to_serde_value());
    value.map(|value| (root, value)).ok_or_else(|| Error::new(what, REMEDY))
}

/// What `text` says, in the syntax that the name `path` stands for.
pub(crate) fn parse(text: &str, path: &Path) -> Result<Value> {
    if is_toml(path) {
        toml::from_str(text).explain(format!("{} is not valid TOML", path.display()), REMEDY)
    } else {
        Ok(parse_json(text, path)?.1)
    }
}

/// An empty object if there is no such file.
pub(crate) fn read(path: &Path) -> Result<Value> {
    parse(&read_settings(path)?.unwrap_or_default(), path)
}

/// Applies `change`, which gives `None` where the file's shape is not the expected one.
pub(crate) fn edit_json(
    path: &Path,
    change: impl FnOnce(&mut Map<String, Value>) -> Option<()>,
) -> Result<()> {
    let path = &real(path);
    let (root, before) = parse_json(&read_settings(path)?.unwrap_or_default(), path)?;
    let mut after = before.clone();
    after.as_object_mut().and_then(change).ok_or_else(|| {
        Error::new(format!("{} has an unexpected shape, so it is left alone", path.display()), REMEDY)
    })?;
    if after == before {
        return Ok(());
    }
    root.value().into_iter().for_each(|node| _ = rewrite(&node, &after));
    files::replace(path, root.to_string().as_bytes())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

/// Makes `node` say `wanted` with the fewest changes; `false` if it has to be replaced whole.
fn rewrite(node: &CstNode, wanted: &Value) -> bool {
    if node.to_serde_value().as_ref() == Some(wanted) {
        return true;
    }
    if let Some((object, fields)) = node.as_object().zip(wanted.as_object()) {
        let is_gone = |name: Option<String>| name.is_none_or(|name| !fields.contains_key(&name));
        object
            .properties()
            .into_iter()
            .filter(|field| is_gone(field.decoded_name()))
            .for_each(|field| field.remove());
        for (name, value) in fields {
            match object.get(name) {
                Some(field) if field.value().is_some_and(|node| rewrite(&node, value)) => {}
                Some(field) => field.set_value(input(value)),
                None => _ = object.append(name, input(value)),
            }
        }
        return true;
    }
    let Some((array, items)) = node.as_array().zip(wanted.as_array()) else { return false };
    let mut present = array.elements().into_iter().peekable();
    for (position, item) in items.iter().enumerate() {
        let value = |node: &CstNode| node.to_serde_value().unwrap_or(json!(null));
        while let Some(unwanted) = present.next_if(|node| !items[position..].contains(&value(node))) {
            unwanted.remove();
        }
        if present.next_if(|node| value(node) == *item).is_none() {
            array.insert(position, input(item));
        }
    }
    present.for_each(CstNode::remove);
    true
}
