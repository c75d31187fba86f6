//! Writes transcripts in which, as in real ones, tools and their output are nearly everything.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::bridge::Prose;
use crate::probe::{ROUNDS, measure, milliseconds, percentile};
use crate::support::Station;
use crate::support::transcript::{SETTINGS, Transcript};
use crate::texts::Texts;

const CALLS_IN_A_TURN: usize = 12;

fn turn(transcript: &Transcript, texts: &mut Texts, prose: &mut Prose) -> String {
    let mut sentence = || {
        let mut text = String::new();
        prose.sentence(&mut text);
        text
    };
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 50_000, "output_tokens": 200});
    let reply = |part: Value| json!({"type": "assistant", "message": {"model": "opus", "content": [part], "usage": usage}});
    let mut records = vec![json!({"type": "user", "message": {"content": sentence() + &sentence()}})];
    for call in 0..CALLS_IN_A_TURN {
        let (path, text) = texts.next();
        let (tool, input, output) = match call % 4 {
            0 => ("Bash", json!({"command": format!("wc -l '{path}' | tail -1")}), sentence()),
            1 => ("Write", json!({"file_path": path, "content": text}), "Written.".to_owned()),
            _ => ("Read", json!({"file_path": path}), text),
        };
        let result = json!({"type": "tool_result", "tool_use_id": call.to_string(), "content": output});
        records.push(reply(json!({"type": "text", "text": sentence()})));
        records
            .push(reply(json!({"type": "tool_use", "id": call.to_string(), "name": tool, "input": input})));
        records.push(
            json!({"type": "user", "message": {"content": [result]}, "toolUseResult": {"stdout": output}}),
        );
    }
    records.into_iter().map(|record| transcript.line(record)).collect()
}

/// A station with `sessions` transcripts of about `bytes` each, and their paths.
pub(crate) fn generate(sessions: usize, bytes: usize, texts: &mut Texts) -> (Station, Vec<PathBuf>) {
    let station = Station::new();
    station.configure(SETTINGS);
    let mut prose = Prose::new();
    let mut write = |session: usize| {
        let transcript = Transcript::new(&station, &session.to_string());
        let mut written = 0;
        while written < bytes {
            let lines = turn(&transcript, texts, &mut prose);
            transcript.append(&lines);
            written += lines.len();
        }
        transcript.path
    };
    let paths = (0..sessions).map(&mut write).collect();
    (station, paths)
}

pub(crate) fn run(texts: &mut Texts) {
    let (station, paths) = generate(200, 5 << 20, texts);
    let parse = |path: &PathBuf| {
        for line in BufReader::new(std::fs::File::open(path).unwrap()).lines() {
            std::hint::black_box(serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        }
    };
    let (mut parsings, mut scans, mut peak) = (Vec::new(), Vec::new(), 0);
    for _ in 0..ROUNDS {
        parsings.push(milliseconds(|| paths.iter().for_each(parse)) / 1000.0);
        let (seconds, megabytes) = measure(station.command("automap").arg("scan"));
        scans.push(seconds);
        peak = peak.max(megabytes);
        std::fs::remove_dir_all(station.state()).unwrap();
    }
    let [parsing, scan] = [parsings, scans].map(|times| percentile(times, 50));
    println!("a gigabyte of transcripts");
    println!(
        "  scan {scan:.1} s, parsing as JSON {parsing:.1} s, ratio {:.1}, peak {peak} MB",
        scan / parsing
    );
}
