//! How long it takes to hear many prompts and group the repeats among them.

use serde_json::json;

use crate::bridge::Prose;
use crate::probe::measure;
use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::{Station, items};

const PROMPTS_IN_A_SESSION: usize = 50;

/// Every prompt makes a point, and one in a hundred repeats that of the session before.
pub(crate) fn write_sessions(station: &Station, prompts: usize) {
    let mut prose = Prose::new();
    let mut point = || {
        format!(
            "the {} is {}",
            [(); 2].map(|()| prose.word().to_owned()).join(" "),
            [(); 5].map(|()| prose.word().to_owned()).join(" ")
        )
    };
    let mut earlier = point();
    for session in 0..prompts / PROMPTS_IN_A_SESSION {
        let transcript = Transcript::new(station, &session.to_string());
        let mut said: Vec<String> = (0..PROMPTS_IN_A_SESSION).map(|_| point()).collect();
        if session % 2 == 1 {
            said[0] = earlier;
        }
        earlier = said[1].clone();
        let line = |prompt| transcript.line(json!({"type": "user", "message": {"content": prompt}}));
        transcript.append(&said.iter().map(line).collect::<String>());
    }
}

pub(crate) fn run() {
    for prompts in [10_000, 100_000] {
        let station = Station::new();
        station.configure(SETTINGS);
        write_sessions(&station, prompts);
        let (seconds, megabytes) = measure(station.command("automap").arg("scan"));
        let (listing, _) = measure(station.command("automap").arg("list"));
        let repeats = items(&station.json(&["repeats"])).len();
        println!(
            "{prompts} prompts: scan {seconds:.1} s, peak {megabytes} MB, {repeats} repeats; list without the daemon {listing:.2} s"
        );
    }
}
