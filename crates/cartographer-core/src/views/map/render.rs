//! Draws the map as Markdown and as HTML.

use jiff::Timestamp;
use minijinja::{AutoEscape, Environment, Value};

use super::FleetMap;
use crate::base::kind::Phase;
use crate::base::text::{RENDER_MARK, count, link_target, markdown, shorten};
use crate::base::time::{DAY, HOUR, age, ago, clock};
use crate::base::{Explain, Result};

/// The timeline reaches back to the oldest of this many recent signals, within these bounds.
const TIMELINE_SIGNALS: usize = 24;
const SHORTEST_SPAN: i64 = 6 * HOUR;
const LONGEST_SPAN: i64 = 30 * DAY;

impl FleetMap {
    /// The map as Markdown, in under 200 lines.
    pub fn markdown(&self) -> Result<String> {
        self.render(include_str!("map.md.jinja"), AutoEscape::None)
    }

    /// The map as one HTML page.
    pub fn html(&self) -> Result<String> {
        self.render(include_str!("map.html.jinja"), AutoEscape::Html)
    }

    fn render(&self, template: &str, escape: AutoEscape) -> Result<String> {
        let now = self.drawn;
        let oldest =
            self.timeline.iter().take(TIMELINE_SIGNALS).next_back().map_or(0, |moment| age(moment.at, now));
        let span = (oldest + oldest / 20).clamp(SHORTEST_SPAN, LONGEST_SPAN);
        let time = |value: Option<String>| value.and_then(|text| text.parse::<Timestamp>().ok());
        let mut environment = Environment::new();
        environment.set_trim_blocks(true);
        environment.set_lstrip_blocks(true);
        environment.set_keep_trailing_newline(true);
        environment.set_auto_escape_callback(move |_| escape);
        environment.add_filter("md", |text: Option<String>, limit: Option<usize>| {
            markdown(&shorten(&text.unwrap_or("?".into()), limit.unwrap_or(400)))
        });
        environment.add_filter("link", |path: String| Value::from_safe_string(link_target(&path)));
        environment
            .add_filter("head", |text: String, length: usize| text.chars().take(length).collect::<String>());
        environment.add_filter("counted", |number: usize, noun: String| count(number, &noun));
        environment.add_filter("phase", |phase: Option<String>| {
            phase.and_then(|phase| phase.parse().ok()).map_or("unknown", Phase::name)
        });
        environment
            .add_filter("ago", move |at: Option<String>| time(at).map_or("never".into(), |at| ago(at, now)));
        environment.add_filter("clock", move |at: Option<String>| time(at).map(clock));
        // From 0 at the timeline's left edge to 100 at its right; below 0 is off the edge.
        environment.add_filter("position", move |at: Option<String>| {
            time(at).map_or(-1, |at| 100 - 100 * age(at, now) / span)
        });
        // Only the page's own script may run, whatever a document holds.
        environment.add_global(
            "nonce",
            crate::base::Id::of("nonce", &[&now.as_nanosecond().to_string(), &self.bridge.path]).to_string(),
        );
        environment.add_global("script", Value::from_safe_string(include_str!("map.js").to_owned()));
        environment.add_global("mark", Value::from_safe_string(format!("{RENDER_MARK} map -->")));
        environment.add_global(
            "timeline_start",
            ago(Timestamp::UNIX_EPOCH, Timestamp::from_second(span).unwrap_or_default()),
        );
        environment.render_str(template, self).explain("cannot draw the map", "report this as a bug")
    }
}
