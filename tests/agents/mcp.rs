//! The MCP server, through the official SDK's client.

use rmcp::ServiceExt;
use rmcp::model::CallToolRequestParams;
use rmcp::transport::TokioChildProcess;
use serde_json::{Value, json};

use crate::support::transcript::{SETTINGS, Transcript};
use crate::support::*;

#[tokio::test]
async fn agents_read_and_propose_and_cannot_rule() {
    let (station, id) = Station::with_correction();
    station.promote(&id, &["--retire", "oldpier"]);
    station.configure(SETTINGS);
    let transcript = Transcript::new(&station, "one");
    transcript.prompt("No, that is wrong. Use fathoms for the gauge.");
    transcript.compact_to("We looked at the chart.");
    station.card("fathoms");
    let mut server = tokio::process::Command::from(station.command("automap"));
    server.arg("mcp");
    let client = ().serve(TokioChildProcess::new(server).unwrap()).await.unwrap();
    let call = async |name: &'static str, arguments: Value| {
        let result = client
            .call_tool(
                CallToolRequestParams::new(name).with_arguments(arguments.as_object().unwrap().clone()),
            )
            .await;
        result
            .map(|result| (result.is_error == Some(true), text(&json!(result.content)[0]["text"]).to_owned()))
    };
    let calls = [
        ("map", json!({}), "# Fleet map"),
        ("story", json!({"crew": "Otter"}), "host is newquay"),
        ("lace", json!({"crew": "Otter"}), "own last session"),
        ("answer_lace", json!({"crew": "Otter", "answers": {"next step": "mend the pump"}}), "mend the pump"),
        ("search", json!({"query": "gauge", "limit": " 5"}), "MEMORY/permanent/"),
        ("read_memory", json!({"id": id}), "**Why:**"),
        ("mark_useful", json!({"id": id}), "Marked useful"),
        ("check", json!({"text": "ssh oldpier"}), "\"phrase\":\"oldpier\""),
        ("sheet", json!({"crew": "Otter"}), "WAKE LINE"),
        ("propose_card", json!({"text": "The crane needs two people."}), "is staged"),
        ("identity", json!({"crew": "Otter"}), "Standing corrections"),
        ("rotations", json!({}), "\"kind\":\"instruction\""),
        ("once", json!({"key": "invoice"}), "\"done\":false"),
        ("cycle", json!({"name": "watch", "crew": "Otter", "done": "look"}), "\"next\":\"log\""),
        ("memory_audit", json!({}), "[]"),
    ];
    let tools = client.list_all_tools().await.unwrap();
    let offered: Vec<&str> = tools.iter().map(|tool| &*tool.name).collect();
    let writers = tools.iter().filter(|tool| tool.annotations.as_ref().unwrap().read_only_hint != Some(true));
    assert_eq!(
        writers.map(|tool| &*tool.name).collect::<Vec<_>>(),
        ["propose", "sift", "answer_lace", "mark_useful", "propose_card", "cycle"]
    );
    assert!(call("search", json!({"query": "gauge", "limit": "few"})).await.unwrap().0);
    assert_eq!(offered[2..], calls.each_ref().map(|(name, ..)| *name));
    assert!(call("sift", json!({})).await.unwrap().0, "the operator has not allowed it");
    assert!(
        !call("propose", json!({"quote": "Flags go up at eight.", "wording": "Raise the flags at eight."}))
            .await
            .unwrap()
            .0
    );
    station.configure(&format!(
        "{}[reader]\nmcp = true\n[cycles]\nwatch = ['look', 'log']",
        transcript::SETTINGS
    ));
    assert!(call("sift", json!({})).await.unwrap().1.contains("fathoms"));
    for (name, arguments, expected) in calls {
        let (is_error, answer) = call(name, arguments).await.unwrap();
        assert!(!is_error && answer.contains(expected) && !answer.contains("fathoms"), "{name}: {answer}");
    }
    assert!(call("promote", json!({"id": id})).await.is_err());
    assert!(
        call("story", json!({})).await.unwrap().0
            && call("check", json!({"paths": ["../.gitconfig"]})).await.unwrap().0
    );

    // The server is idle and alive, so these would hang if it held the catalog.
    assert_eq!(station.status(&station.card("crane")), "staged");
    assert_eq!(station.json(&["memory", "list"])[0]["used"], 2);
    client.cancel().await.unwrap();
}
