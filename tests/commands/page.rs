//! The map's page in a real browser: `cargo test --test end_to_end -- --ignored page::`.

use crate::support::*;

#[test]
#[ignore = "needs Chromium, and `npm install`"]
fn it_works_by_keyboard_on_a_phone_in_the_dark() {
    let (station, _) = Station::with_correction();
    station.configure("operator = 'Mara'");
    station.commit("MAIL/1.md", "# Silt\n\nFrom: Heron\nTo: Mara\n\nI need your go to dredge <img src=x onerror=document.title=1> the channel.\n");
    station.add_fact("The gate is locked at night.", &["--never-run", "gate open"]);
    station.ok(&["scan"]);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/page.mjs");
    Run::of(station.command("node").arg(script).arg(station.bridge.join("STATUS/AUTOMAP.html")), "")
        .success();
}
