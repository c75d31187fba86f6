//! The state of things in a few lines, and alerts.

use cartographer_core::base::text::count;
use cartographer_core::base::time::ago;
use cartographer_core::base::{Result, short_commit};
use cartographer_core::model::alert::Alert;
use cartographer_core::views::map::FleetMap;
use cartographer_engine::{Client, Home};
use jiff::Timestamp;
use serde_json::json;

use crate::ui::output::{Exit, Output, rows, say};

pub(crate) fn alert_row(alert: &Alert) -> String {
    format!(
        "{}  {:<10} {}{}\n{:21}fix: {}",
        alert.id.short(),
        alert.kind,
        alert.message,
        if alert.silenced { " (silenced)" } else { "" },
        "",
        alert.remedy
    )
}

pub(crate) fn summarise(map: &FleetMap, home: &Home, out: Output) {
    let bridge = &map.bridge;
    let queue = &map.queue;
    let coverage = &map.coverage;
    let summary = json!({
        "station": map.station, "daemon": {"running": coverage.daemon.is_some(), "pid": coverage.daemon}, "bridge": bridge,
        "state_dir": home.state.to_string_lossy(), "map": home.render_root().join(&map.path).to_string_lossy(),
        "waiting": map.waiting, "queue": queue, "facts": map.facts, "alerts": map.alerts, "coverage": coverage,
    });
    out.report(&summary, |_| {
        let upstream = bridge
            .upstream
            .as_ref()
            .map(|upstream| format!(", {} ahead of and {} behind {upstream}", bridge.ahead, bridge.behind))
            .unwrap_or_default();
        let offline = bridge
            .remote
            .trouble()
            .map(|trouble| {
                format!(
                    " ({trouble}; last reached {})",
                    bridge.remote.last_reached.map_or("never".into(), |at| ago(at, map.drawn))
                )
            })
            .unwrap_or_default();
        let indexes: Vec<String> = coverage
            .indexes
            .iter()
            .map(|index| format!("{} {} of {}", index.kind, index.indexed, index.total))
            .collect();
        let compression = if queue.compression > 0 {
            format!(", {} on compression", queue.compression)
        } else {
            String::new()
        };
        let contested =
            if queue.contested > 0 { format!(", {} contested", queue.contested) } else { String::new() };
        for wait in map.waiting.iter().take(8) {
            let deadline =
                wait.deadline.as_ref().map(|deadline| format!(", by {deadline}")).unwrap_or_default();
            say!(
                "Waiting  {}  {}: {}\n{:19}{}{deadline}; {}",
                wait.id.short(),
                wait.from,
                wait.text,
                "",
                ago(wait.since, map.drawn),
                wait.source
            );
        }
        let daemon = coverage
            .daemon
            .map_or("the daemon is not running".into(), |pid| format!("the daemon is running, pid {pid}"));
        if home.is_private() {
            say!("Facts    in {}\nService  {daemon}", bridge.path);
        } else {
            say!(
                "Bridge   {} at {} on {}{upstream}{offline}",
                bridge.path,
                bridge.head.as_deref().map_or("no commit", short_commit),
                bridge.branch.as_deref().unwrap_or("a detached HEAD")
            );
            say!("Station  {}; {daemon}", map.station);
        }
        say!(
            "Read     {} and {}; {} to go",
            count(coverage.documents, "document"),
            count(coverage.transcripts, "transcript"),
            count(coverage.commits_to_read, "commit")
        );
        say!(
            "Queue    {} ({}, {}{compression}){contested}",
            count(queue.staged, "card"),
            count(queue.corrections, "correction"),
            count(queue.decisions, "decision")
        );
        say!(
            "Memory   {}; {} uncommitted, {} unpushed",
            count(map.facts, "fact"),
            count(bridge.verdicts_uncommitted, "verdict"),
            if bridge.upstream.is_some() { bridge.verdicts_unpushed } else { 0 }
        );
        say!("Indexes  {}\nMap      {}", indexes.join(", "), home.render_root().join(&map.path).display());
        for line in coverage
            .notes
            .iter()
            .map(|note| format!("Note     {note}"))
            .chain(map.alerts.iter().take(8).map(alert_row))
        {
            say!("{line}");
        }
    });
}

pub(crate) fn silence(
    client: &mut Client,
    ids: Vec<String>,
    until: Option<Timestamp>,
    out: Output,
) -> Result<Exit> {
    let verb = if until.is_some() { "snoozed" } else { "acknowledged" };
    out.report(&client.silence(ids, until)?, |alerts| {
        rows(alerts, "", |alert| format!("{}  {verb}: {}", alert.id.short(), alert.message))
    });
    Ok(Exit::Success)
}
