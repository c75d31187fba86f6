//! Changes JSON, with or without comments, and leaves the rest of its text alone.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde_json::{Value, json};

fn tree(text: &str) -> Result<(CstRootNode, Value), String> {
    // OpenClaw's settings are JSON5, whose names need no quotes.
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let root = CstRootNode::parse(text, &options).map_err(|cause| cause.to_string())?;
    let value = root.object_value_or_create().and_then(|object| object.to_serde_value());
    value.map(|value| (root, value)).ok_or_else(|| "it holds another kind of value".into())
}

pub(super) fn parse(text: &str) -> Result<Value, String> {
    Ok(tree(text)?.1)
}

pub(super) fn saying(text: &str, wanted: &Value) -> Result<String, String> {
    let (root, _) = tree(text)?;
    root.value().into_iter().for_each(|node| _ = rewrite(&node, wanted));
    Ok(root.to_string())
}

pub(super) fn comments(text: &str) -> Vec<String> {
    fn within(node: CstNode) -> Vec<String> {
        match node.as_comment() {
            Some(comment) => vec![comment.to_string()],
            None => node.children().into_iter().flat_map(within).collect(),
        }
    }
    tree(text).into_iter().flat_map(|(root, _)| root.children()).flat_map(within).collect()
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
