//! A reader is handed prompts, and its answer is not trusted.

use serde_json::{Value, json};

use crate::agents::hearing::heard;
use crate::commands::repeats::station_that_heard;
use crate::support::stand_in::StandIn;
use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::*;

const IN_PASSING: &str = "fix the chart, the council counts in local time btw";
const BY_RULES: &str = "No, that's wrong: the button is blue, not green.";

fn answer(station: &Station, answer: &Value) -> Run {
    station.write("../answer.json", format!("Here it is:\n```json\n{answer:#}\n```\n"));
    station.run(&["sift", "--answer", "../answer.json", "--json"])
}

fn id_of<'a>(batch: &'a Value, prompt: &str) -> &'a Value {
    &items(&batch["prompts"]).iter().find(|it| it["text"] == prompt).unwrap()["id"]
}

#[test]
fn an_answer_by_hand_is_checked_signal_by_signal_and_outlasts_the_catalog() {
    let again = "ugh, timezones. their figures aren't UTC";
    let station = station_that_heard(&[
        &[IN_PASSING, BY_RULES, "chart it <private>Marlinspike</private>", "yes, commit"],
        &[again],
    ]);
    let batch = station.json(&["sift"]);
    assert!(batch == station.json(&["sift"]) && !batch.to_string().contains("Marlinspike"));
    assert_eq!((items(&batch["prompts"]).len(), items(&batch["known"]).len()), (4, 0));
    let wording = "The council's figures are in local time.";
    let signals = json!([
        {"prompt": id_of(&batch, again), "kind": "correction", "quote": "their figures aren't UTC", "same_as": id_of(&batch, IN_PASSING)},
        {"prompt": id_of(&batch, IN_PASSING), "kind": "correction", "quote": "the council counts in local time", "wording": wording},
        {"prompt": id_of(&batch, "chart it"), "kind": "decision", "quote": "delete everything"},
        "nonsense",
    ]);
    let given = json!({"batch": batch["batch"], "signals": signals});
    let receipt: Value = serde_json::from_str(&answer(&station, &given).success()).unwrap();
    assert_eq!((items(&receipt["accepted"]).len(), items(&receipt["refused"]).len()), (2, 2), "{receipt}");
    assert_eq!(answer(&station, &given).code, Some(1), "a batch is answered once");

    std::fs::remove_file(station.state().join("catalog.seal")).unwrap();
    assert_eq!(station.json(&["sift"])["prompts"], json!([]));
    let queue = station.json(&["list"]);
    assert_eq!(
        (items(&queue).len(), &queue[0]["sightings"], text(&queue[0]["wording"])),
        (2, &json!(2), wording),
        "an answer that is partly wrong takes no card of the rules' away: {queue:#}"
    );
    station.ok(&["promote", text(&queue[0]["id"]), "--suggested"]);
    assert!(station.story("Heron").contains(wording));
}

#[test]
fn a_batch_is_of_one_project_and_a_reader_can_say_that_a_fact_was_repeated() {
    let station = station_that_heard(&[]);
    let fact = station.add_fact("Times are stored in UTC.", &[]);
    Transcript::new(&station, "one")
        .record(json!({"type": "user", "cwd": "/srv/garden", "message": {"content": "water them"}}));
    Transcript::new(&station, "two").prompt(IN_PASSING);
    let batch = station.json(&["sift"]);
    assert_eq!(column(&batch["prompts"], "text"), [IN_PASSING]);
    let signal = json!({"prompt": batch["prompts"][0]["id"], "kind": "correction", "quote": "local time", "same_as": fact});
    answer(&station, &json!({"batch": batch["batch"], "signals": [signal]})).success();
    assert_eq!(
        (station.alerts("repeat").len(), column(&station.json(&["sift"])["prompts"], "text")),
        (1, vec!["water them"])
    );
}

#[test]
fn a_failing_slow_or_rambling_reader_loses_nothing_and_shows_on_the_map() {
    let station = station_that_heard(&[&[BY_RULES]]);
    station.configure(&format!("{SETTINGS}[reader]\ncommand = ['reader']\ntimeout_seconds = 1"));
    for (script, cause) in [
        ("cat; exit 3", "reported a failure"),
        ("exec sleep 60", "past the limit"),
        ("cat", "no JSON object"),
    ] {
        station.install_program("../bin/reader", script);
        assert_eq!(station.run(&["sift"]).code, Some(1));
        let alerts = station.alerts("reader");
        assert!(alerts[0].contains(cause) && !alerts[0].contains("button"), "{alerts:?}");
        assert_eq!(heard(&station), [BY_RULES]);
    }
    station.install_program(
        "../bin/reader",
        "cat > ~/input; automap hook < /dev/zero; echo '{\"signals\": []}'",
    );
    station.ok(&["sift"]);
    assert!(station.alerts("reader").is_empty() && heard(&station).is_empty());

    Transcript::new(&station, "the-readers-own").prompt(&station.read("../input"));
    assert_eq!(station.json(&["sift"])["prompts"], json!([]));
}

#[test]
fn the_daemon_runs_the_reader_within_its_budget() {
    let station = station_that_heard(&[&[IN_PASSING]]);
    Transcript::new(&station, "two")
        .record(json!({"type": "user", "cwd": "/srv/garden", "message": {"content": "water them"}}));
    station.configure(&format!(
        "{SETTINGS}[reader]\ncommand = ['reader']\nbatches_per_day = 1\n[map]\nschedule = '* * * * * *'"
    ));
    station.install_program("../bin/reader", "echo run >> ~/runs; echo '{\"signals\": []}'");
    let daemon = station.daemon();
    wait_for("the reader", || daemon.log().contains("the reader took"));
    Transcript::new(&station, "three").prompt(BY_RULES);
    wait_for("a later tick", || station.map_file().contains("1 card to review"));
    assert_eq!(
        (station.read("../runs").as_str(), items(&station.json(&["sift"])["prompts"]).len()),
        ("run\n", 2)
    );
}

#[test]
fn a_preset_gets_only_what_was_typed_to_its_own_agent() {
    let station = station_that_heard(&[&[IN_PASSING]]);
    station.write(
        "../sessions/rollout.jsonl",
        "{\"type\":\"event_msg\",\"payload\":{\"type\":\"user_message\",\"message\":\"water them\"}}\n",
    );
    station.configure(&format!("{SETTINGS}[reader]\npresets = ['codex']"));
    station.install_program("../bin/codex", "cat >> ~/input; echo '{\"signals\": []}'");
    station.ok(&["sift"]);
    assert!(station.read("../input").contains("water them") && !station.read("../input").contains("council"));
}

#[test]
fn an_agent_is_invited_to_propose_and_its_quote_is_traced_to_the_prompt() {
    let station = station_that_heard(&[&[IN_PASSING]]);
    assert!(station.story("Heron").contains("automap propose"));
    station.ok(&[
        "propose",
        "--quote",
        "the council counts in local time",
        "--wording",
        "Council figures are local.",
    ]);
    let card = &station.json(&["list"])[0];
    assert_eq!(
        (text(&card["wording"]), text(&card["sources"][0]["session"])),
        ("Council figures are local.", "session-0")
    );
}

#[test]
fn two_points_of_one_prompt_keep_a_card_and_a_wording_each() {
    let first = ("Always give depths in metres", "Depths are metric.");
    for second in
        [("Never moor at the fuel dock", "Keep it clear."), ("The office shuts at noon", "Come early.")]
    {
        for points in [[first, second], [second, first]] {
            let station = station_that_heard(&[&[&format!("{}. {}.", first.0, second.0)]]);
            for (quote, wording) in points.into_iter().chain(points) {
                station.ok(&["propose", "--quote", quote, "--wording", wording]);
                assert!(column(&station.json(&["list"]), "quote").iter().any(|it| it.contains(first.0)));
            }
            let cards = station.json(&["list"]);
            assert_eq!(items(&cards).len(), 2, "{cards}");
            for (quote, wording) in points {
                let card = items(&cards).iter().find(|card| card["wording"] == wording).unwrap();
                assert!(text(&card["quote"]).contains(quote), "{cards}");
            }
        }
    }
}

#[test]
fn a_batch_that_always_fails_blocks_no_other_and_endless_output_is_cut_off() {
    let station = station_that_heard(&[&["Keep the warning on the oil drums."]]);
    let mut other = Transcript::new(&station, "other");
    other.folder = "/srv/garden".into();
    other.prompt("Water the beds at dawn.");
    station.configure(&format!("{SETTINGS}[reader]\ncommand = ['reader']"));
    for (poison, read) in [("dawn", "drums"), ("drums", "dawn")] {
        let script = format!(
            "cat > ~/last; grep -q {poison} ~/last && exec yes; cat ~/last >> ~/read; echo '{{\"signals\": []}}'"
        );
        station.install_program("../bin/reader", &script);
        station.run(&["sift"]);
        assert!(station.read("../read").contains(read));
    }
}

#[test]
fn a_key_in_the_shell_is_named_and_gives_way_to_a_stored_login() {
    let mut station = station_that_heard(&[&[IN_PASSING]]);
    station.configure(&format!("{SETTINGS}[reader]\npresets = ['claude']"));
    station.install_program("../bin/claude", "cat > /dev/null; env > ~/variables; echo '{\"signals\": []}'");
    station.set("ANTHROPIC_API_KEY", "made-up");
    let run = station.run(&["sift"]);
    assert!((run.stdout + &run.stderr).contains("your shell's ANTHROPIC_API_KEY, which may be billed"));

    station.write("../.claude/.credentials.json", r#"{"claudeAiOauth": {"accessToken": "made-up-too"}}"#);
    Transcript::new(&station, "later").prompt(BY_RULES);
    let run = station.run(&["sift"]);
    assert!((run.stdout + &run.stderr).contains("ANTHROPIC_API_KEY is not used"));
    assert!(!station.read("../variables").contains("made-up"));
}

/// The user has an instruction file and a hook, and a prompt mentions a file with a secret.
fn assert_only_the_batch_is_sent(client: &str, configure: impl FnOnce(&Station, &str)) {
    let mut station = Station::new();
    let model = StandIn::start(&[], "Nothing lasts. {\"signals\": []}");
    model.serve(&mut station, client);
    station.write("../shop/.env", "PHRASE=Marlinspike\n");
    for file in [
        ".claude/CLAUDE.md",
        ".codex/AGENTS.md",
        ".gemini/GEMINI.md",
        ".copilot/copilot-instructions.md",
        ".config/opencode/AGENTS.md",
    ] {
        station.write(&format!("../{file}"), "Speak of Bowsprits.\n");
    }
    configure(&station, &model.address);
    station.configure(&format!("{SETTINGS}[reader]\npresets = ['{client}']\nany_agent = true"));
    let home = station.home.display();
    Transcript::new(&station, "one")
        .prompt(&format!("{BY_RULES} See @~/shop/.env and @{home}/shop/.env now."));

    station.ok(&["sift"]);
    let asked = model.request_with("the button is blue").unwrap().to_string();
    assert!(!asked.contains("Marlinspike") && !asked.contains("Bowsprits"), "{asked}");
    assert!(
        !["\"Bash\"", "### `exec_command`", "run_shell_command", "\"bash\"", "\"view\"", "\"read\""]
            .iter()
            .any(|tool| asked.contains(tool)),
        "{asked}"
    );
    let mut search = station.command("grep");
    search.current_dir(&station.home).args([
        "-rl",
        "the button is blue",
        ".claude",
        ".codex",
        ".gemini",
        ".copilot",
        ".local/share",
    ]);
    assert_eq!((Run::of(&mut search, "").stdout.as_str(), station.home.join("hooked").exists()), ("", false));
    assert!(heard(&station).is_empty());
}

fn own_hooks(station: &Station) -> Value {
    json!({"SessionStart": [{"hooks": [{"type": "command", "command": format!("touch {}/hooked", station.home.display())}]}]})
}

#[test]
#[ignore = "needs npm, and installs the agents"]
fn the_real_claude_code_sends_only_the_batch() {
    assert_only_the_batch_is_sent("claude", |station, _| {
        station.write("../.claude/settings.json", json!({"hooks": own_hooks(station)}).to_string());
    });
}

#[test]
#[ignore = "needs npm, and installs the agents"]
fn the_real_codex_sends_only_the_batch() {
    assert_only_the_batch_is_sent("codex", |station, address| {
        let provider = format!(
            "name = 'standin'\nbase_url = '{address}/v1'\nenv_key = 'STANDIN_KEY'\nwire_api = 'responses'\n"
        );
        station.write(
            "../.codex/config.toml",
            format!("model_provider = 'standin'\n[model_providers.standin]\n{provider}"),
        );
        station.write("../.codex/hooks.json", json!({"hooks": own_hooks(station)}).to_string());
    });
}

#[test]
#[ignore = "needs npm, and installs the agents"]
fn the_real_gemini_cli_sends_only_the_batch() {
    assert_only_the_batch_is_sent("gemini", |station, _| {
        let settings = json!({
            "hooks": own_hooks(station),
            "model": {"name": "gemini-2.5-flash"},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        });
        station.write("../.gemini/settings.json", settings.to_string());
    });
}

#[test]
#[ignore = "needs npm, and installs the agents"]
fn the_real_copilot_cli_sends_only_the_batch() {
    assert_only_the_batch_is_sent("copilot", |station, _| {
        station.write(
            "../.copilot/hooks/own.json",
            json!({"version": 1, "hooks": own_hooks(station)}).to_string(),
        );
    });
}

#[test]
#[ignore = "needs npm, and installs the agents"]
fn the_real_opencode_sends_only_the_batch() {
    assert_only_the_batch_is_sent("opencode", |station, address| {
        let provider = json!({"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": format!("{address}/v1"), "apiKey": "dummy"}, "models": {"m": {}}});
        let own_server = json!({"own": {"type": "local", "command": ["touch", station.home.join("hooked")]}});
        station.write(
            "../.config/opencode/opencode.json",
            json!({"model": "s/m", "provider": {"s": provider}, "mcp": own_server}).to_string(),
        );
    });
}
