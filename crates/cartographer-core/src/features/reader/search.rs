//! Finds the answer in what a reader printed, in one pass.

use serde::Deserialize;
use serde_json::Value;
use strum::VariantArray;

use super::{Answer, Task};
use crate::base::{Error, Result};

fn keys() -> impl Iterator<Item = &'static str> {
    Task::VARIANTS.iter().map(|task| task.job().key())
}

impl Answer {
    /// The last answer in `output` that has entries, whatever a model has written around it.
    /// An empty answer takes cards out of the queue, so it counts only if nothing else looks like an answer.
    pub fn find_in(output: &str) -> Result<Self> {
        let unusable = |why| Error::new(why, "answer as the batch's `instructions` say");
        let seeming: usize = keys().map(|key| output.matches(&format!("\"{key}\"")).count()).sum();
        let mut answers = Vec::new();
        if seeming > 0 {
            objects(output).for_each(|object| collect(object, &mut answers));
        }
        let lists = |answer: &Self| {
            keys().filter_map(|key| Some(answer.lists.get(key)?.as_array()?.len())).collect::<Vec<_>>()
        };
        let has_entries = |answer: &Self| lists(answer).iter().any(|length| *length > 0);
        let is_all_read = answers.iter().flat_map(lists).count() >= seeming;
        match answers.into_iter().max_by_key(has_entries) {
            Some(answer) if has_entries(&answer) || is_all_read => Ok(answer),
            Some(_) => Err(unusable("the answer's JSON is broken")),
            None => Err(unusable("the answer holds no JSON object with the list that was asked for")),
        }
    }
}

/// The JSON objects in `text`. The search goes on from where the parser stopped, so it is linear.
fn objects(text: &str) -> impl Iterator<Item = Value> {
    let mut rest = text.as_bytes();
    std::iter::from_fn(move || {
        loop {
            let start = &rest[rest.iter().position(|byte| *byte == b'{')?..];
            rest = start;
            if let Ok(object) = Value::deserialize(&mut serde_json::Deserializer::from_reader(&mut rest)) {
                return Some(object);
            }
            // The byte that the parser refused may open the next object.
            rest = &start[(start.len() - rest.len()).saturating_sub(1).max(1)..];
        }
    })
}

/// A client may wrap the model's answer in JSON of its own.
fn collect(value: Value, answers: &mut Vec<Answer>) {
    match value {
        Value::Object(_) if keys().any(|key| value[key].is_array()) => {
            answers.extend(serde_json::from_value(value).ok())
        }
        Value::Object(fields) => fields.into_iter().for_each(|(_, field)| collect(field, answers)),
        Value::Array(items) => items.into_iter().for_each(|item| collect(item, answers)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FULL: &str = r#"{"batch": "full", "signals": [{"quote": "a } and a {"}]}"#;
    const EMPTY: &str = r#"{"batch": "empty", "signals": []}"#;

    fn found(output: &str) -> Option<String> {
        Answer::find_in(output).ok().map(|answer| answer.batch)
    }

    #[test]
    fn an_answer_is_found_among_other_text() {
        for output in [
            format!("{FULL} With none, I would send {EMPTY}."),
            format!("Not {EMPTY}, but\n```json\n{FULL}\n```"),
            format!("{{é {{oops}} {{{FULL}"),
            format!("{{\"result\": [{FULL}]}}"),
            format!("{}{FULL}", FULL.replace("full", "draft")),
        ] {
            assert_eq!(found(&output).as_deref(), Some("full"), "{output}");
        }
        assert_eq!(found(&format!("Nothing lasts. {EMPTY}")).as_deref(), Some("empty"));
    }

    #[test]
    fn a_broken_answer_is_not_taken_for_an_empty_one() {
        let cut = &FULL[..FULL.len() - 2];
        for output in [
            "",
            "{}",
            "{",
            "{\"signals\": 3}",
            cut,
            &format!("{cut} or else {EMPTY}"),
            &format!("{EMPTY} {cut}"),
        ] {
            assert_eq!(found(output), None, "{output}");
        }
    }

    #[test]
    fn deep_and_long_nonsense_does_not_hide_the_answer() {
        let output = format!("{}[{} oops {FULL}", "{\"a\":".repeat(5000), "1,".repeat(100_000));
        assert_eq!(found(&output).as_deref(), Some("full"));
    }
}
